#include "detect/matte/fitter.h"

#include "core/embed.h"
#include "device/device_frame.h"

LF_EMBED(fitter_layout_source, "kernels/matte_layout.h");
LF_EMBED(fitter_rules_source, "kernels/matte/cells.h");
LF_EMBED(fitter_kernels_source, "kernels/matte/cells.cl");

enum { GROUP_ITEMS = 256 };

typedef struct {
    lf_fitter base;
    matte_grid grid;
    lf_commands *commands; // which own the kernels and the buffers
    cl_kernel steady_mask, fit_edges, take_census;
    cl_mem mask, bands;
    AVBufferPool *pool;
    AVBufferRef *census; // on the host
    lf_handover counting;
} fitter;

#define ARGUMENT(value) ((lf_argument){sizeof(value), &(value)})

static bool fit(lf_fitter *base, const lf_fitter_input *input, lf_matte *matte, lf_error *error)
{
    const fitter *self = (fitter *)base;
    lf_commands *commands = self->commands;
    const matte_grid grid = self->grid;
    if (!(matte->device = lf_device_pool_get(self->pool, commands)))
        return lf_commands_ok(commands, error);
    commands->stage = LF_STAGE_MODEL;
    lf_cl_launch_groups(
        commands, self->steady_mask,
        (lf_extent){grid.columns / STEADY_TILE, grid.rows / STEADY_TILE}, GROUP_ITEMS,
        LF_ARGUMENTS(LF_MEMORY(input->masks.memory), ARGUMENT(input->strips[LF_SHOWN_STRIP]),
                     ARGUMENT(grid), LF_MEMORY(input->colors.memory),
                     LF_MEMORY(input->last_colors.memory), LF_FLOAT(input->memory),
                     ARGUMENT(input->new_bands), LF_MEMORY(self->mask)));
    lf_cl_launch_groups(
        commands, self->fit_edges,
        (lf_extent){lf_divide_up(grid.columns, FIT_TILE), lf_divide_up(grid.rows, FIT_TILE)},
        GROUP_ITEMS,
        LF_ARGUMENTS(LF_MEMORY(self->mask), LF_MEMORY(input->colors.memory), ARGUMENT(grid),
                     LF_MEMORY(lf_device_frame_memory(matte->device))));
    lf_cl_hand_over(commands, &matte->making);
    return lf_commands_ok(commands, error);
}

// It runs beside the chain, and so adds nothing to a frame's time.
static void start_census(lf_fitter *base, const lf_fitter_input *input)
{
    fitter *self = (fitter *)base;
    lf_commands *commands = self->commands;
    const int strips = input->strips[LF_SCOUT_STRIP].pictures > 0 ? LF_STRIPS : 1;
    lf_handover_free(&self->counting);
    lf_cl_launch_groups(
        commands, self->take_census, (lf_extent){lf_band_count(self->grid), strips}, GROUP_ITEMS,
        LF_ARGUMENTS(LF_MEMORY(input->masks.memory), ARGUMENT(input->strips[LF_SHOWN_STRIP]),
                     ARGUMENT(input->strips[LF_SCOUT_STRIP]), ARGUMENT(self->grid),
                     LF_MEMORY(input->colors.memory), LF_MEMORY(input->last_colors.memory),
                     LF_MEMORY(self->bands)));
    lf_cl_read(commands, self->bands, 0, sizeof(lf_census), self->census->data);
    lf_cl_hand_over(commands, &self->counting);
}

static const lf_census *finish_census(lf_fitter *base, lf_error *error)
{
    fitter *self = (fitter *)base;
    return lf_commands_ok(self->commands, error) &&
                   lf_handover_wait(&self->counting, &(lf_stage_times){0}, error)
               ? (const lf_census *)self->census->data
               : NULL;
}

static void destroy(lf_fitter *base)
{
    fitter *self = (fitter *)base;
    lf_error ignored;
    (void)lf_cl_wait(self->commands, &ignored);
    lf_handover_free(&self->counting);
    av_buffer_unref(&self->census);
    av_buffer_pool_uninit(&self->pool);
    free(self);
}

static bool prepare(fitter *self, lf_error *error)
{
    lf_commands *commands = self->commands;
    if (!(self->census = lf_device_host_buffer(commands->device, sizeof(lf_census), error)))
        return false;
    cl_program program =
        lf_cl_program(commands, (const char *[]){fitter_layout_source, fitter_rules_source,
                                                 fitter_kernels_source, NULL});
    self->steady_mask = lf_cl_kernel_of(commands, program, "steady_mask");
    self->fit_edges = lf_cl_kernel_of(commands, program, "fit_edges");
    self->take_census = lf_cl_kernel_of(commands, program, "take_census");
    self->mask = lf_cl_buffer(commands, MATTE_MOST_CELLS * sizeof(float), NULL);
    self->bands = lf_cl_buffer(commands, sizeof(lf_census), NULL);
    return lf_commands_ok(commands, error) &&
           (self->pool = lf_device_pool_create(commands->device, sizeof(matte_cells), error));
}

lf_fitter *lf_device_fitter_create(matte_grid grid, lf_commands *commands, lf_error *error)
{
    fitter *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (fitter){{fit, start_census, finish_census, destroy}, grid, .commands = commands};
    if (prepare(self, error))
        return &self->base;
    destroy(&self->base);
    return NULL;
}
