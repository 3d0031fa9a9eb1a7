// What a filter sees, in the common subset of C and OpenCL C. The includer defines `sample`, the
// unsigned type of 8 or 16 bits that holds one.

typedef struct {
    sample y, u, v;
} pixel;

// A colour parameter in the frame's own samples. `y` is negative for "auto".
typedef struct {
    int y, u, v;
} color;

typedef struct {
    int black, white, neutral;
} levels;

typedef struct {
    int x, y;
    levels levels;
    color box_color; // of the box that covers this pixel, for a filter that works on boxes
} place;

// A filter's file is FILTER(...) and a body that turns `p` into the pixel that it returns. The
// body finds the parameters in `arg` and the surroundings in `at`. Where several luma samples share
// chroma, the result for the top left one supplies it.
#define FILTER(name, help, traits, parameters) \
    typedef struct {                           \
        parameters int end;                    \
    } name##_arguments;                        \
    static inline pixel filter_##name FILTER_PARAMETERS(name)

#define MAYBE_UNUSED __attribute__((unused))
#define FILTER_PARAMETERS(name) \
    (MAYBE_UNUSED pixel p, MAYBE_UNUSED name##_arguments arg, MAYBE_UNUSED place at)

#define NUMBER(name, initial, min, max, help) int name;
#define COLOR(name, initial, help) color name;

// The lowest luma whose gray level is at least `level`.
static inline sample luma_reaching(int level, levels range)
{
    const int above_black = ((2 * level - 1) * (range.white - range.black) + 509) / 510;
    return (sample)(level > 0 ? range.black + above_black : 0);
}

static inline pixel without_color(sample luma, levels range)
{
    const pixel result = {luma, (sample)range.neutral, (sample)range.neutral};
    return result;
}

static inline pixel painted(color paint)
{
    const pixel result = {(sample)paint.y, (sample)paint.u, (sample)paint.v};
    return result;
}
