#include "detect/matte/edge_fit.h"

enum { REACH = 3, MOST_REACH = 4, TASK_ROWS = 16, LAST_CELL = MATTE_SIDE - 1 };
enum { NO_PERSON = -128, ALL_PERSON = 384 };

// Variances under which colours count for little. Luma has shading, and chroma less noise.
static const float flat_luma = 64, flat_chroma = 16;

// The model's edge is some cells wide, and a real one is not.
static const float steepening = 3;

// Further than this from a half, the mask is sure.
static const float doubt = 0.25F;

// Sums over cells, of colours less 128 and of the mask M.
enum { Y, U, V, M, YY, UU, VV, COUNT, YU, UV, VY, UNUSED, YM, UM, VM, MOMENTS = 16 };

typedef struct {
    float of[MOMENTS];
} moments;

typedef struct {
    lf_matte *matte;
    const float *mask;
    const lf_cell_colors *colors;
    // Whether a cell has a neighbour that may be person, and one that may be background.
    uint8_t near_person[LF_MATTE_CELLS], near_background[LF_MATTE_CELLS];
} fitter;

void lf_spread_maxima(uint8_t *cells, int reach)
{
    uint8_t across[LF_MATTE_CELLS], row[MATTE_SIDE + 2 * MOST_REACH] = {0};
    for (ptrdiff_t y = 0; y < MATTE_SIDE; y++) {
        uint8_t *out = memset(&across[y * MATTE_SIDE], 0, MATTE_SIDE);
        memcpy(&row[reach], &cells[y * MATTE_SIDE], MATTE_SIDE);
        for (int i = 0; i <= 2 * reach; i++)
            for (int x = 0; x < MATTE_SIDE; x++)
                out[x] = FFMAX(out[x], row[x + i]);
    }
    for (int y = 0; y < MATTE_SIDE; y++)
        for (ptrdiff_t near = FFMAX(y - reach, 0); near <= FFMIN(y + reach, LAST_CELL); near++)
            for (int x = 0; x < MATTE_SIDE; x++)
                cells[y * MATTE_SIDE + x] =
                    FFMAX(cells[y * MATTE_SIDE + x], across[near * MATTE_SIDE + x]);
}

static moments sum_column(const fitter *self, int x, int row)
{
    moments sum = {{0}};
    for (int near = FFMAX(row - REACH, 0); x <= LAST_CELL && near <= FFMIN(row + REACH, LAST_CELL);
         near++) {
        const int cell = near * MATTE_SIDE + x;
        const float y = self->colors->planes[0][cell] - 128,
                    u = self->colors->planes[1][cell] - 128,
                    v = self->colors->planes[2][cell] - 128, m = self->mask[cell];
        const float own[MOMENTS] = {y,     u,     v,     m, y * y, u * u, v * v, 1,
                                    y * u, u * v, v * y, 0, y * m, u * m, v * m, 0};
        for (int i = 0; i < MOMENTS; i++)
            sum.of[i] += own[i];
    }
    return sum;
}

static int16_t offset_of(float share)
{
    return (int16_t)((share - 0.5F) * steepening * 256 + 128);
}

static matte_fit solve(moments sum)
{
    float *of = sum.of;
    const float share = 1 / of[COUNT];
    for (int i = 0; i < MOMENTS; i++)
        of[i] *= share;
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
                unit = steepening * 256 * 64;
    return (matte_fit){(short)(y * unit), (short)(u * unit), (short)(v * unit),
                       offset_of(of[M] - y * of[Y] - u * of[U] - v * of[V])};
}

// Most cells near the edge are all on one side of it, and then spare their pixels the work.
static matte_fit simplified(const fitter *self, matte_fit fit, int x, int y)
{
    float lowest = INFINITY, highest = -INFINITY;
    for (int row = FFMAX(y - 1, 0); row <= FFMIN(y + 1, LAST_CELL); row++) {
        for (int cell = row * MATTE_SIDE + FFMAX(x - 1, 0);
             cell <= row * MATTE_SIDE + FFMIN(x + 1, LAST_CELL); cell++) {
            const float sum = (float)fit.y * self->colors->planes[0][cell] +
                              (float)fit.u * self->colors->planes[1][cell] +
                              (float)fit.v * self->colors->planes[2][cell];
            lowest = FFMIN(lowest, sum);
            highest = FFMAX(highest, sum);
        }
    }
    const float base = (float)(fit.offset - 2 * (fit.y + fit.u + fit.v));
    return base + highest / 64 <= 0    ? (matte_fit){.offset = NO_PERSON}
           : base + lowest / 64 >= 256 ? (matte_fit){.offset = ALL_PERSON}
                                       : fit;
}

static void fit_row(const fitter *self, int y)
{
    moments columns[MATTE_SIDE + REACH];
    for (int x = 0, summed = 0, cell = y * MATTE_SIDE; x < MATTE_SIDE; x++, cell++) {
        self->matte->plain[cell] = offset_of(self->mask[cell]);
        if (!self->near_person[cell] || !self->near_background[cell]) {
            self->matte->fits[cell] =
                (matte_fit){.offset = self->near_person[cell] ? ALL_PERSON : NO_PERSON};
            continue;
        }
        const int first = FFMAX(x - REACH, 0);
        for (summed = FFMAX(summed, first); summed <= x + REACH; summed++)
            columns[summed] = sum_column(self, summed, y);
        moments sum = {{0}};
        for (int near = first; near <= x + REACH; near++)
            for (int i = 0; i < MOMENTS; i++)
                sum.of[i] += columns[near].of[i];
        self->matte->fits[cell] = simplified(self, solve(sum), x, y);
    }
}

static void fit_rows(void *context, int task, int thread)
{
    (void)thread;
    for (int y = task * TASK_ROWS; y < (task + 1) * TASK_ROWS; y++)
        fit_row(context, y);
}

static uint8_t kind_of(matte_fit fit)
{
    return fit.y | fit.u | fit.v ? LF_MATTE_EDGE
           : fit.offset <= 0     ? LF_MATTE_BACKGROUND
           : fit.offset >= 256   ? LF_MATTE_PERSON
                                 : LF_MATTE_EDGE;
}

void lf_fit_edges(lf_matte *matte, const float *mask, const lf_cell_colors *colors,
                  lf_workers *workers)
{
    fitter self;
    self.matte = matte;
    self.mask = mask;
    self.colors = colors;
    for (int cell = 0; cell < LF_MATTE_CELLS; cell++) {
        self.near_person[cell] = mask[cell] > 0.5F - doubt;
        self.near_background[cell] = mask[cell] < 0.5F + doubt;
    }
    lf_spread_maxima(self.near_person, REACH - 1);
    lf_spread_maxima(self.near_background, REACH - 1);
    lf_workers_run(workers, fit_rows, &self, MATTE_SIDE / TASK_ROWS);
    // The two pure kinds share no bit, so corners that differ leave an edge.
    uint8_t own[LF_MATTE_CELLS + MATTE_SIDE + 1];
    for (int cell = 0; cell < LF_MATTE_CELLS; cell++)
        own[cell] = kind_of(matte->fits[cell]);
    memset(&own[LF_MATTE_CELLS], 0, MATTE_SIDE + 1);
    for (int cell = 0; cell < LF_MATTE_CELLS; cell++)
        matte->kinds[cell] =
            own[cell] & own[cell + 1] & own[cell + MATTE_SIDE] & own[cell + MATTE_SIDE + 1];
    // No pixel lies beyond the last centres.
    for (int i = 0; i < MATTE_SIDE; i++)
        matte->kinds[i * MATTE_SIDE + LAST_CELL] = matte->kinds[i * MATTE_SIDE + LAST_CELL - 1];
    memcpy(&matte->kinds[LAST_CELL * MATTE_SIDE], &matte->kinds[(LAST_CELL - 1) * MATTE_SIDE],
           MATTE_SIDE);
}
