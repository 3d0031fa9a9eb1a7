#include "search/opencl/tiling.h"

#include "kernels/search/layout.h"

// Lengths are multiples of the first, so that no stage has radix 2 and lines come in whole groups.
enum { LENGTH_UNIT = 32, LONGEST_LINE = 2048, GROUP_ELEMENTS = 1024, MOST_GROUP_LINES = 16 };

// In points of the inverse transform with its sifting.
static const double forward_work = 0.7;
// Of that, what does not grow with the stages, counted in stages.
static const double fixed_stages = 12, usual_stages = 10;

static size_t local_bytes(int elements)
{
    return (size_t)(elements + (elements >> FFT_GAP_SHIFT)) * sizeof(cl_float4);
}

size_t lf_gpu_pass_local_bytes(const lf_gpu_pass *pass)
{
    return local_bytes(pass->group_lines * pass->fft.length);
}

double lf_gpu_tiling_work(lf_size tile, int tiles, int patterns)
{
    const double stages = lf_fft_cost(tile.width) + lf_fft_cost(tile.height) + fixed_stages;
    return (double)tile.width * tile.height * lf_divide_up(tiles, 2) * (forward_work + patterns) *
           stages / (usual_stages + fixed_stages);
}

static int longest_line(const lf_device *device)
{
    cl_ulong room = 0;
    clGetDeviceInfo(device->info.id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof room, &room, NULL);
    int length = LONGEST_LINE;
    // Some drivers keep a little for themselves.
    while (length > 0 && local_bytes(length) + 1024 > room)
        length -= LENGTH_UNIT;
    return length < GROUP_ELEMENTS ? 0 : length;
}

lf_gpu_tiling lf_gpu_tiling_choose(const lf_device *device, const lf_family *family, lf_size patch,
                                   bool in_one_tile)
{
    const int longest = longest_line(device);
    const lf_size least = {family->largest.width + 1 + (in_one_tile ? patch.width : 1),
                           family->largest.height + 1 + (in_one_tile ? patch.height : 1)};
    lf_gpu_tiling best = {0};
    double least_work = INFINITY;
    for (int width = lf_fft_length_from(least.width, LENGTH_UNIT); width <= longest;
         width = lf_fft_length_from(width + 1, LENGTH_UNIT)) {
        for (int height = lf_fft_length_from(least.height, LENGTH_UNIT); height <= longest;
             height = lf_fft_length_from(height + 1, LENGTH_UNIT)) {
            const lf_size tile = {width, height}, step = lf_tile_step(tile, family->largest);
            const double work = lf_gpu_tiling_work(tile, lf_tiles_for(patch, step), family->count);
            if (work < least_work) {
                best = (lf_gpu_tiling){.tile = tile, .step = step};
                least_work = work;
            }
        }
    }
    return best;
}

static bool prepare_pass(lf_gpu_pass *self, lf_commands *commands, int length, int lines,
                         lf_error *error)
{
    self->lines = lines;
    for (self->group_lines = MOST_GROUP_LINES;
         self->group_lines > 1 && self->group_lines * length > GROUP_ELEMENTS;)
        self->group_lines /= 2;
    if (!lf_fft_init(&self->fft, length, LF_FFT_RADIX_8, error))
        return false;
    cl_int4 stages[LF_MOST_FFT_STAGES];
    cl_float2 twiddles[LONGEST_LINE];
    int count = 0;
    for (int i = 0; i < self->fft.stage_count; i++) {
        const lf_fft_stage *stage = &self->fft.stages[i];
        const int spacing = stage->length / stage->radix, legs = stage->radix - 1;
        stages[i] = (cl_int4){
            {stage->radix, spacing, count, lf_divide_up(1 << FFT_RECIPROCAL_SHIFT, spacing)}};
        for (int leg = 0; leg < legs; leg++)
            for (ptrdiff_t butterfly = 0; butterfly < spacing; butterfly++)
                memcpy(&twiddles[count++], &stage->twiddles[2 * (butterfly * legs + leg)],
                       sizeof *twiddles);
    }
    self->stages = lf_cl_buffer(commands, (size_t)self->fft.stage_count * sizeof *stages, stages);
    self->twiddles = lf_cl_buffer(commands, (size_t)count * sizeof *twiddles, twiddles);
    return true;
}

bool lf_gpu_tiling_prepare(lf_gpu_tiling *tiling, lf_commands *commands, lf_error *error)
{
    const lf_size tile = tiling->tile;
    return tiling->rows.lines ||
           (prepare_pass(&tiling->rows, commands, tile.width, tile.height / 2, error) &&
            prepare_pass(&tiling->columns, commands, tile.height, tile.width / 2, error));
}

void lf_gpu_tiling_free(lf_gpu_tiling *tiling)
{
    lf_fft_free(&tiling->rows.fft);
    lf_fft_free(&tiling->columns.fft);
}

void lf_gpu_pass_launch(const lf_gpu_pass *pass, lf_commands *commands, cl_kernel kernel, int pairs,
                        const lf_argument *arguments)
{
    // One for each butterfly of radix 8. A CPU runs them in turn, and is fastest with one.
    const int items = commands->device->info.is_gpu
                          ? lf_round_up(pass->group_lines * pass->fft.length / 8, 32)
                          : 1;
    lf_cl_launch_groups(commands, kernel, (lf_extent){pass->lines / pass->group_lines, pairs},
                        items, arguments);
}
