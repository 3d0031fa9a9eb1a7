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

// The box that covers a pixel, for a filter that works on boxes; otherwise all zeros.
typedef struct {
    color color;
    int x, y, shorter_side;
} covering_box;

#ifdef __OPENCL_VERSION__
#define IN_GLOBAL_MEMORY global
#else
#define IN_GLOBAL_MEMORY
#endif

typedef struct {
    IN_GLOBAL_MEMORY const unsigned *sums;
    int width, height, planes, shift_x, shift_y;
} area_sums;

typedef struct {
    int x, y;
    levels levels;
    covering_box box;
    area_sums area;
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

static inline int between(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

typedef struct {
    unsigned y, u, v, luma_count, chroma_count;
} totals;

static inline unsigned plane_total(area_sums area, int plane, int left, int top, int right,
                                   int bottom)
{
    const int pitch = area.width + 1;
    IN_GLOBAL_MEMORY const unsigned *sums = area.sums + plane * pitch * (area.height + 1);
    return sums[bottom * pitch + right] - sums[bottom * pitch + left] - sums[top * pitch + right] +
           sums[top * pitch + left];
}

// For filters with READS_AREA: the samples of a rectangle as they were before this filter, as far
// as it is in the frame. It must contain the pixel, reach at most AREA_REACH from it, and all that
// is added up must be under 65536 pixels.
static inline totals totals_of(place at, int left, int top, int right, int bottom)
{
    const area_sums area = at.area;
    left = between(left, 0, area.width - 1);
    top = between(top, 0, area.height - 1);
    right = between(right, left + 1, area.width);
    bottom = between(bottom, top + 1, area.height);
    totals result = {plane_total(area, 0, left, top, right, bottom), 0, 0,
                     (unsigned)((right - left) * (bottom - top)), 1};
    if (area.planes == 3) {
        left >>= area.shift_x;
        top >>= area.shift_y;
        right = (right + area.shift_x) >> area.shift_x;
        bottom = (bottom + area.shift_y) >> area.shift_y;
        result.u = plane_total(area, 1, left, top, right, bottom);
        result.v = plane_total(area, 2, left, top, right, bottom);
        result.chroma_count = (unsigned)((right - left) * (bottom - top));
    }
    return result;
}

static inline totals totals_around(place at, int across, int down)
{
    return totals_of(at, at.x - across, at.y - down, at.x + across + 1, at.y + down + 1);
}

static inline totals add_totals(totals a, totals b)
{
    const totals sum = {a.y + b.y, a.u + b.u, a.v + b.v, a.luma_count + b.luma_count,
                        a.chroma_count + b.chroma_count};
    return sum;
}

static inline pixel mean_of(totals sums)
{
    const pixel mean = {(sample)((sums.y + sums.luma_count / 2) / sums.luma_count),
                        (sample)((sums.u + sums.chroma_count / 2) / sums.chroma_count),
                        (sample)((sums.v + sums.chroma_count / 2) / sums.chroma_count)};
    return mean;
}
