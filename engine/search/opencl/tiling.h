// FFT tiles of one size on a device: the choice of that size, and the launch of a pass over them.
#pragma once

#include "device/commands.h"
#include "search/families.h"
#include "search/fft.h"

typedef struct {
    lf_fft fft;
    cl_mem stages, twiddles;
    int lines;       // that a tile has in this direction
    int group_lines; // of those, for one work group
} lf_gpu_pass;

typedef struct {
    lf_size tile, step; // zeros if the patterns are too large
    lf_gpu_pass rows, columns;
} lf_gpu_tiling;

// The one with the least work for a patch of so many positions.
lf_gpu_tiling lf_gpu_tiling_choose(const lf_device *device, const lf_family *family, lf_size patch,
                                   bool in_one_tile);

// Before its first pass. Free it after a failure too.
bool lf_gpu_tiling_prepare(lf_gpu_tiling *tiling, lf_commands *commands, lf_error *error);
void lf_gpu_tiling_free(lf_gpu_tiling *tiling);

// Of so many tiles and patterns, in points that go through the inverse transform and the sifting.
double lf_gpu_tiling_work(lf_size tile, int tiles, int patterns);

// Of a pair.
static inline size_t lf_gpu_tile_bytes(const lf_gpu_tiling *tiling)
{
    return (size_t)tiling->tile.width * (size_t)tiling->tile.height * 2 * sizeof(float);
}

size_t lf_gpu_pass_local_bytes(const lf_gpu_pass *pass);

// What every kernel of transform.cl begins with.
#define LF_PASS_ARGUMENTS(pass)                                                              \
    LF_MEMORY((pass)->stages), LF_MEMORY((pass)->twiddles),                                  \
        LF_VECTOR(cl_int4, (pass)->fft.stage_count, (pass)->fft.length, (pass)->group_lines, \
                  (pass)->lines),                                                            \
    {                                                                                        \
        lf_gpu_pass_local_bytes(pass), NULL                                                  \
    }

// Over so many pairs of tiles.
void lf_gpu_pass_launch(const lf_gpu_pass *pass, lf_commands *commands, cl_kernel kernel, int pairs,
                        const lf_argument *arguments);
