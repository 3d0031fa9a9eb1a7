// Where `flip` and `zoom` take their samples from.

static inline bool flips_across(int direction)
{
    return direction != 1;
}

static inline bool flips_down(int direction)
{
    return direction != 0;
}

// Along one side of the frame, in 65536ths of a luma sample.
typedef struct {
    int origin, step;
} zoom_axis;

// The view is centred on that share of the length, as far as it stays in the frame. Both numbers
// are taken in whole 4096ths, so that every processor agrees.
static inline zoom_axis zoom_axis_of(float factor, float centre, int length)
{
    const int step = (1 << 28) / (int)(factor * 4096 + 0.5f), room = (65536 - step) * length;
    const int wanted = (int)(centre * 4096 + 0.5f) * 16 * length - step * length / 2;
    const zoom_axis axis = {wanted < 0 ? 0 : wanted > room ? room : wanted, step};
    return axis;
}

// The place in a plane of `count` samples that the result's sample `index` shows, in 64ths.
static inline int zoom_position(zoom_axis axis, int shift, int index, int count)
{
    const int position = ((axis.origin >> shift) + index * axis.step + axis.step / 2 - 32256) >> 10;
    const int raised = position < 0 ? 0 : position, last = (count - 1) * 64;
    return raised > last ? last : raised;
}

static inline int zoom_mix(int first, int second, int position)
{
    return (first * (64 - (position & 63)) + second * (position & 63) + 32) >> 6;
}
