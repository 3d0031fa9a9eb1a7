// What a filter sees, in the common subset of C and OpenCL C. Users' filter files are written
// against it (docs/writing-filters.md), so nothing that they can name may change its meaning.
// The includer defines `sample`, the unsigned type of 8 or 16 bits that holds one.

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
    // For built-in filters that conceal, whose `color` is that of the box's rim:
    int width, height;
    color middle;
} covering_box;

#ifdef __OPENCL_VERSION__
#define NOTE_TRAITS(name, traits)
#else
#include "kernels/portable.h"
#define NOTE_TRAITS(name, traits) enum { name##_traits = (traits) };
#endif

// Parameters whose data lies at `offset` among the assets.
typedef struct {
    int offset, width, height;
} picture_parameter;

typedef struct {
    int offset, points, curve_bits;
} cube_parameter;

typedef struct {
    IN_GLOBAL_MEMORY const unsigned char *data[3];
    int stride[3];
} frame_planes;

// The picture as it was before the filter, and what has been prepared from it. It is private to
// the functions below.
typedef struct {
    int planes, extra_bits; // of a sample, beyond 8
    frame_planes now, last_input, last_output;
    bool clear_of_sides;                        // no neighbour lies left or right of the frame
    int chroma_x;                               // the pixel's column of chroma
    IN_GLOBAL_MEMORY const int *table, *record; // see table.h
    IN_GLOBAL_MEMORY const unsigned char *assets;
    IN_GLOBAL_MEMORY const unsigned *area_sums;
    IN_GLOBAL_MEMORY const unsigned *window_sums;
    int window_top, window_pitch;
    int otsu_level;
    float red_weight, blue_weight, chroma_swing;
#ifdef __OPENCL_VERSION__
    frame_planes target; // of a whole kernel
    bool is_everywhere;
    global const unsigned char *matte; // its matte_cells
#endif
#ifdef TILE_PITCH
    local const sample *tile;
    int tile_origin;
#endif
} pass_input;

typedef struct {
    int x, y, width, height;
    int shift_x, shift_y; // 1 where two pixels share their chroma
    int pass;             // of this filter's, from 0
    // Only for users' filters:
    float time;     // in seconds
    int frame;      // since the history began
    pixel original; // as it came into the first pass
    levels levels;
    covering_box box;
    pass_input input;
} place;

// A filter's file is FILTER(...) and a body that turns `p` into the pixel that it returns. The
// body finds the parameters in `arg` and the surroundings in `at`. Where several luma samples share
// chroma, the result for the top left one supplies it.
#define FILTER(name, help, traits, parameters) \
    NOTE_TRAITS(name, traits)                  \
    FILTER_ARGUMENTS(name, parameters)         \
    FILTER_FUNCTION(name)

#define FILTER_ARGUMENTS(name, parameters) \
    typedef struct {                       \
        parameters int never_empty;        \
    } name##_arguments;
#define FILTER_FUNCTION(name) static inline pixel filter_##name FILTER_PARAMETERS(name)
#define MAYBE_UNUSED __attribute__((unused))
#define FILTER_PARAMETERS(name) \
    (MAYBE_UNUSED pixel p, MAYBE_UNUSED name##_arguments arg, MAYBE_UNUSED place at)

#define NUMBER(name, initial, min, max, help) int name;
#define REAL(name, initial, min, max, help) float name;
#define AUTO_NUMBER(name, max, help) int name;
#define AUTO_REAL(name, usual, min, max, help) float name;
#define COLOR(name, initial, help) color name;
#define CHOICE(name, initial, choices, help) int name;
#define PICTURE(name, initial, help) picture_parameter name;
#define CUBE(name, initial, help) cube_parameter name;
#define TEXT(name, help) picture_parameter name;

static inline int between(int value, int low, int high)
{
    const int raised = value < low ? low : value;
    return raised > high ? high : raised;
}

static inline sample valid_luma(int luma, levels range)
{
    return (sample)between(luma, (sample)range.black, (sample)range.white);
}

static inline sample valid_chroma(int chroma, levels range)
{
    return (sample)between(chroma, 0, (sample)(2 * range.neutral - 1));
}

static inline int gray_level(int luma, levels range)
{
    const int span = range.white - range.black;
    return (between(luma - range.black, 0, span) * 510 + span) / (2 * span);
}

// The lowest luma whose gray level is at least `level`.
static inline sample luma_reaching(int level, levels range)
{
    const int above_black = ((2 * level - 1) * (range.white - range.black) + 509) / 510;
    return (sample)(level > 0 ? range.black + above_black : 0);
}

// A difference of gray levels as a difference of luma.
static inline int luma_steps(int gray_levels, levels range)
{
    const int doubled = 2 * gray_levels * (range.white - range.black);
    return (doubled + (doubled < 0 ? -255 : 255)) / 510;
}

// `base` plus a difference of two samples times a factor from 0 to 7, kept from `low` to `high`.
// The factor is taken in whole 4096ths, so that every processor agrees.
static inline sample add_scaled(sample base, int difference, float factor, int low, int high)
{
    const short whole = (short)(factor * 4096 + 0.5f);
    if (sizeof(sample) > 1)
        return (sample)between(base + ((difference * whole + 2048) >> 12), low, high);
    // The same, in 16 bits throughout, which halves the vector instructions.
    const short doubled = (short)((short)(difference * 32) * whole >> 16);
    const short sum = (short)(base + ((short)(doubled + 1) >> 1));
    const short least = (short)low, most = (short)high, raised = (short)(sum < least ? least : sum);
    return (sample)(raised > most ? most : raised);
}

// Rounded down, for a root up to 65535. A device's square root may be a little off either way.
static inline unsigned whole_root(unsigned square)
{
    unsigned root = (unsigned)between((int)sqrt((float)square), 0, 65535);
    root -= root * root > square;
    return root + (square - root * root > 2 * root);
}

static inline pixel without_color(sample luma, levels range)
{
    const pixel result = {luma, (sample)range.neutral, (sample)range.neutral};
    return result;
}

static inline pixel white_if(bool condition, levels range)
{
    const sample white = (sample)range.white, black = (sample)range.black;
    return without_color(condition ? white : black, range);
}

static inline pixel painted(color paint)
{
    const pixel result = {(sample)paint.y, (sample)paint.u, (sample)paint.v};
    return result;
}

static inline sample frame_sample(frame_planes frame, int plane, int x, int y)
{
    return ((IN_GLOBAL_MEMORY const sample *)(frame.data[plane] + y * frame.stride[plane]))[x];
}

static inline sample input_sample(place at, int plane, int x, int y)
{
    return frame_sample(at.input.now, plane, x, y);
}

// For filters with READS_NEIGHBOURS: the picture before this filter, with its edges repeated. The
// CPU's loops allow built-in filters one pixel to either side.
static inline sample luma_near(place at, int right, int down)
{
#ifdef TILE_PITCH
    if (abs(right) <= TILE_HALO && abs(down) <= TILE_HALO)
        return at.input.tile[(at.y + down) * TILE_PITCH + at.x + right - at.input.tile_origin];
#endif
    const int x = at.input.clear_of_sides ? at.x + right : between(at.x + right, 0, at.width - 1);
    return input_sample(at, 0, x, between(at.y + down, 0, at.height - 1));
}

static inline pixel with_chroma_near(sample luma, frame_planes frame, place at, int right, int down)
{
    pixel result = without_color(luma, at.levels);
    if (at.input.planes == 3) {
        const int x = between(at.x + right, 0, at.width - 1) >> at.shift_x;
        const int y = between(at.y + down, 0, at.height - 1) >> at.shift_y;
        result.u = frame_sample(frame, 1, x, y);
        result.v = frame_sample(frame, 2, x, y);
    }
    return result;
}

static inline pixel pixel_near(place at, int right, int down)
{
    return with_chroma_near(luma_near(at, right, down), at.input.now, at, right, down);
}

// For filters with READS_WINDOW: the sum of the luma in the square that reaches the filter's
// `radius` from the pixel, with the picture's edges repeated.
static inline unsigned window_total(place at)
{
    return (at.input.window_sums + (at.y - at.input.window_top) * at.input.window_pitch)[at.x];
}

// For filters with READS_HISTOGRAM: the lowest gray level of the brighter class; see otsu.h.
static inline int otsu_level(place at)
{
    return at.input.otsu_level;
}

typedef struct {
    unsigned y, u, v, luma_count, chroma_count;
} totals;

static inline unsigned plane_total(place at, int plane, int left, int top, int right, int bottom)
{
    const int pitch = at.width + 1;
    IN_GLOBAL_MEMORY const unsigned *sums = at.input.area_sums + plane * pitch * (at.height + 1);
    return sums[bottom * pitch + right] - sums[bottom * pitch + left] - sums[top * pitch + right] +
           sums[top * pitch + left];
}

// For filters with READS_AREA: the samples of a rectangle as they were before this filter, as far
// as it is in the frame. It must contain the pixel, reach at most AREA_REACH from it, and all that
// is added up must be under 65536 pixels.
static inline totals totals_of(place at, int left, int top, int right, int bottom)
{
    left = between(left, 0, at.width - 1);
    top = between(top, 0, at.height - 1);
    right = between(right, left + 1, at.width);
    bottom = between(bottom, top + 1, at.height);
    totals result = {plane_total(at, 0, left, top, right, bottom), 0, 0,
                     (unsigned)((right - left) * (bottom - top)), 1};
    if (at.input.planes == 3) {
        left >>= at.shift_x;
        top >>= at.shift_y;
        right = (right + at.shift_x) >> at.shift_x;
        bottom = (bottom + at.shift_y) >> at.shift_y;
        result.u = plane_total(at, 1, left, top, right, bottom);
        result.v = plane_total(at, 2, left, top, right, bottom);
        result.chroma_count = (unsigned)((right - left) * (bottom - top));
    }
    return result;
}

static inline totals totals_around(place at, int across, int down)
{
    return totals_of(at, at.x - across, at.y - down, at.x + across + 1, at.y + down + 1);
}

// A radius of 0 stands for one that suits the box.
static inline int radius_in_box(int radius, place at)
{
    return radius ? radius : between(at.box.shorter_side / 2, 8, 100);
}

static inline totals add_totals(totals a, totals b)
{
    const totals sum = {a.y + b.y, a.u + b.u, a.v + b.v, a.luma_count + b.luma_count,
                        a.chroma_count + b.chroma_count};
    return sum;
}

// For a quotient that fits a sample. Processors divide floats in vectors, but not integers.
static inline int whole_quotient(unsigned dividend, unsigned divisor)
{
    const float roughly = (float)dividend * (1 / (float)(int)divisor);
    const int rest = (int)(dividend - (unsigned)(int)roughly * divisor);
    return (int)roughly + (rest >= (int)divisor) - (rest < 0);
}

static inline pixel mean_of(totals sums)
{
    const pixel mean = {(sample)whole_quotient(sums.y + sums.luma_count / 2, sums.luma_count),
                        (sample)whole_quotient(sums.u + sums.chroma_count / 2, sums.chroma_count),
                        (sample)whole_quotient(sums.v + sums.chroma_count / 2, sums.chroma_count)};
    return mean;
}
