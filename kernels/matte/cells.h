// From the model's masks to the cells of a matte. The host and the device share these rules; see
// engine/detect/matte/fitter.h. It follows matte_layout.h.
#ifndef MODEL_SIDE

#define MODEL_SIDE 256
#define PICTURE_OVERLAP 32 // in the model's pixels

// The frame's longer side is divided into bands of this many cells.
#define BAND_CELLS 8
#define MOST_BANDS 64

// In cells: how far a change of colour counts, how far a fit looks, and how near to a cell both
// person and background must be for it to get one.
#define CHANGE_REACH 2
#define FIT_REACH 3
#define EDGE_REACH 2

// In levels of luma and chroma together: up to the first a change is noise, and from the second on
// the mask is the model's at once.
#define STILL_CHANGE 8
#define MOVING_CHANGE 20

// The sides of the tiles that a device's work groups take.
#define STEADY_TILE 16
#define FIT_TILE 15

// A bit for each band.
#ifdef __OPENCL_VERSION__
typedef ulong band_set;
#define count_bands(set) ((int)popcount(set))
#else
typedef uint64_t band_set;
#define count_bands __builtin_popcountll
#endif

typedef struct {
    int columns, rows;
    int is_tall;
} matte_grid;

// How the model is shown the frame. Along its longer side, the bands that are in focus get more of
// the model's pixels than the others do. The strip that this gives is cut into square pictures.
typedef struct {
    band_set focus;
    float focused_length, other_length; // of a band, in the model's pixels
    int first_picture, pictures;        // in the batch
} matte_strip;

// Every second cell of every second row counts.
typedef struct {
    int possible, certain; // cells that may be person, and those that clearly are
    int changed;           // since the last frame
} band_census;

// `along` counts along the frame's longer side.
static inline int cell_at(matte_grid grid, int along, int across)
{
    return grid.is_tall ? along * grid.columns + across : across * grid.columns + along;
}

// Where a place along the frame, in bands, lies on the strip.
static inline float place_on_strip(matte_strip strip, int band, float fraction)
{
    const int before = count_bands(strip.focus & (((band_set)1 << band) - 1));
    return (float)before * strip.focused_length + (float)(band - before) * strip.other_length +
           fraction * (strip.focus >> band & 1 ? strip.focused_length : strip.other_length);
}

// The cells at one place along the frame lie between two lines of one of the masks.
typedef struct {
    int first, second; // indexes of the lines' first values
    float weight;      // of the second
    float ceiling;     // 1, or 0 where the mask is not believed
} mask_tap;

static inline int clamped(int value, int last)
{
    return value < 0 ? 0 : value > last ? last : value;
}

static inline mask_tap tap_of(matte_strip strip, matte_grid grid, int along)
{
    const int stride = MODEL_SIDE - PICTURE_OVERLAP, pitch = grid.is_tall ? MODEL_SIDE : 1;
    const float place = place_on_strip(strip, along / BAND_CELLS,
                                       ((float)(along % BAND_CELLS) + 0.5f) / BAND_CELLS);
    const int picture = clamped(((int)place - PICTURE_OVERLAP / 2) / stride, strip.pictures - 1),
              origin = (strip.first_picture + picture) * MODEL_SIDE * MODEL_SIDE;
    const float within = place - (float)(picture * stride) + 0.5f;
    const int line = (int)within;
    // In what is squeezed that much the model finds nobody, but may imagine somebody.
    const bool is_believed = !strip.focus || (strip.focus >> (along / BAND_CELLS) & 1) ||
                             strip.other_length > 0.4f * strip.focused_length;
    const mask_tap tap = {origin + clamped(line - 1, MODEL_SIDE - 1) * pitch,
                          origin + clamped(line, MODEL_SIDE - 1) * pitch, within - (float)line,
                          is_believed ? 1.0f : 0.0f};
    return tap;
}

// What a place along the frame's shorter side adds to the indexes of a tap.
static inline int tap_offset(matte_grid grid, int across)
{
    const int line =
        (2 * across + 1) * MODEL_SIDE / (2 * (grid.is_tall ? grid.columns : grid.rows));
    return grid.is_tall ? line : line * MODEL_SIDE;
}

// From 0 to 1. What is not a number is background.
static inline float tapped(IN_GLOBAL_MEMORY const float *masks, mask_tap tap, int offset)
{
    const float first = masks[tap.first + offset],
                value = first + tap.weight * (masks[tap.second + offset] - first),
                raised = value > 0 ? value : 0;
    return raised < tap.ceiling ? raised : tap.ceiling;
}

// The colours are three planes of `cells` values each: Y, U and V at 8 bits.
static inline int change_of(IN_GLOBAL_MEMORY const float *colors,
                            IN_GLOBAL_MEMORY const float *last, int cells, int cell)
{
    float change = 0;
    for (int at = cell, plane = 0; plane < 3; plane++, at += cells)
        change += fabsf(colors[at] - last[at]);
    return (int)change < MOVING_CHANGE ? (int)change : MOVING_CHANGE;
}

// `change` is the greatest nearby, and `memory` the share of the last mask that stays without any.
static inline float steadied(float last, float fresh, int change, float memory)
{
    const float stillness =
        (float)(MOVING_CHANGE - (change > STILL_CHANGE ? change : STILL_CHANGE)) *
        (1.0f / (MOVING_CHANGE - STILL_CHANGE));
    return fresh + memory * stillness * (last - fresh);
}

static inline float memory_at(float memory, band_set new_bands, int along)
{
    return new_bands >> (along / BAND_CELLS) & 1 ? 0 : memory;
}

static inline void count_cell(band_census *census, float mask, int change)
{
    census->possible += mask > 0.2f;
    census->certain += mask > 0.97f;
    census->changed += change == MOVING_CHANGE;
}

// The rest is a guided filter: around each cell on the mask's edge, it finds the blend of Y, U and
// V that comes closest to the mask. Applied to the frame's own pixels, that puts the edge where
// theirs is.

#define NO_PERSON (-128)
#define ALL_PERSON 384

// The model's edge is some cells wide, and a real one is not.
#define STEEPENING 3.0f

// MATTE_PERSON if the cell may be person, together with MATTE_BACKGROUND if it may be that.
static inline int possible_kinds(float mask)
{
    return (mask > 0.25f ? MATTE_PERSON : 0) | (mask < 0.75f ? MATTE_BACKGROUND : 0);
}

static inline matte_fit flat_fit(int offset)
{
    const matte_fit fit = {0, 0, 0, (short)offset};
    return fit;
}

static inline short offset_of(float share)
{
    return (short)((share - 0.5f) * STEEPENING * 256 + 128);
}

// Sums over cells, of colours less 128 and of the mask M.
enum { Y, U, V, M, YY, UU, VV, COUNT, YU, UV, VY, UNUSED, YM, UM, VM, MOMENTS = 16 };

typedef struct {
    float of[MOMENTS];
} moments;

// Adds the cells of a column that are in reach of the row.
static inline void add_column(moments *sum, IN_GLOBAL_MEMORY const float *mask,
                              IN_GLOBAL_MEMORY const float *colors, matte_grid grid, int x, int row)
{
    const int cells = grid.columns * grid.rows, last = clamped(row + FIT_REACH, grid.rows - 1);
    for (int near = clamped(row - FIT_REACH, last); near <= last; near++) {
        const int cell = near * grid.columns + x;
        const float y = colors[cell] - 128, u = colors[cells + cell] - 128,
                    v = colors[2 * cells + cell] - 128, m = mask[cell];
        const float own[MOMENTS] = {y,     u,     v,     m, y * y, u * u, v * v, 1,
                                    y * u, u * v, v * y, 0, y * m, u * m, v * m, 0};
        for (int i = 0; i < MOMENTS; i++)
            sum->of[i] += own[i];
    }
}

static inline matte_fit solve(moments sum)
{
    // Variances under which colours count for little. Luma has shading, and chroma less noise.
    const float flat_luma = 64, flat_chroma = 16, share = 1 / sum.of[COUNT];
    float of[MOMENTS];
    for (int i = 0; i < MOMENTS; i++)
        of[i] = sum.of[i] * share;
    const float yy = of[YY] - of[Y] * of[Y] + flat_luma, uu = of[UU] - of[U] * of[U] + flat_chroma,
                vv = of[VV] - of[V] * of[V] + flat_chroma, yu = of[YU] - of[Y] * of[U],
                uv = of[UV] - of[U] * of[V], vy = of[VY] - of[V] * of[Y],
                ym = of[YM] - of[Y] * of[M], um = of[UM] - of[U] * of[M],
                vm = of[VM] - of[V] * of[M];
    // Cramer's rule.
    const float first = uu * vv - uv * uv, second = uv * vy - yu * vv, third = yu * uv - uu * vy,
                middle = yu * vy - yy * uv, scale = 1 / (yy * first + yu * second + vy * third);
    const float y = (first * ym + second * um + third * vm) * scale,
                u = (second * ym + (yy * vv - vy * vy) * um + middle * vm) * scale,
                v = (third * ym + middle * um + (yy * uu - yu * yu) * vm) * scale,
                unit = STEEPENING * 256 * 64;
    const matte_fit fit = {(short)(y * unit), (short)(u * unit), (short)(v * unit),
                           offset_of(of[M] - y * of[Y] - u * of[U] - v * of[V])};
    return fit;
}

// Most cells near the edge are all on one side of it, and then spare their pixels the work.
static inline matte_fit simplified(matte_fit fit, IN_GLOBAL_MEMORY const float *colors,
                                   matte_grid grid, int x, int y)
{
    const int cells = grid.columns * grid.rows;
    float lowest = INFINITY, highest = -INFINITY;
    for (int down = -1; down <= 1; down++) {
        for (int right = -1; right <= 1; right++) {
            const int cell = clamped(y + down, grid.rows - 1) * grid.columns +
                             clamped(x + right, grid.columns - 1);
            const float sum = (float)fit.y * colors[cell] + (float)fit.u * colors[cells + cell] +
                              (float)fit.v * colors[2 * cells + cell];
            lowest = lowest < sum ? lowest : sum;
            highest = highest > sum ? highest : sum;
        }
    }
    const float base = (float)(fit.offset - 2 * (fit.y + fit.u + fit.v));
    if (base + highest / 64 <= 0)
        return flat_fit(NO_PERSON);
    return base + lowest / 64 >= 256 ? flat_fit(ALL_PERSON) : fit;
}

// For a cell that has only that kind nearby.
static inline matte_fit pure_fit(int kind)
{
    return flat_fit(kind == MATTE_PERSON ? ALL_PERSON : NO_PERSON);
}

// Of the cell's centre. What lies between four centres has the bits that they share.
static inline unsigned char kind_of(matte_fit fit)
{
    return fit.y | fit.u | fit.v ? MATTE_EDGE
           : fit.offset <= 0     ? MATTE_BACKGROUND
           : fit.offset >= 256   ? MATTE_PERSON
                                 : MATTE_EDGE;
}

#endif
