#include "render/renderer.h"

#include "core/clock.h"
#include "device/device_frame.h"
#include "filter/touches.h"
#include "frame/device_pixels.h"
#include "media/compat.h"
#include "media/original.h"

// A backend, with the frame that it is working on.
typedef struct {
    lf_filter_backend *backend;
    const lf_chain *chain;
    lf_matte *matte; // may be null
    lf_table table;
    AVFrame *unchanged; // the result, where the chain has nothing to do
    bool wants_touches;
    double host_ms;
} lane;

struct lf_renderer {
    lf_renderer_options options;
    lane lanes[2];
    int capacity, oldest, load;
};

void lf_past_advance(lf_past *past)
{
    FFSWAP(lf_chain_history, past->before, past->after);
}

void lf_past_free(lf_past *past)
{
    lf_chain_history_free(&past->before);
    lf_chain_history_free(&past->after);
    lf_coarse_colors_free(&past->colors);
}

static bool gains_by_overlap(const lf_hardware *hardware, const lf_chain *chain)
{
    // A frame cannot start before the one whose history it reads has ended.
    return chain->count > 0 && !lf_chain_has_trait(chain, LF_READS_HISTORY) &&
           !hardware->device->info.shares_memory &&
           !(lf_filter_backend_is_isolated(hardware, chain) && hardware->isolation.always);
}

lf_renderer *lf_renderer_create(const lf_renderer_options *options, lf_backend_kind backend,
                                lf_filter_plan plan, const atomic_bool *cancel, lf_error *error)
{
    lf_renderer *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    const bool on_device = backend == LF_BACKEND_GPU;
    plan.makes_device_frames = on_device && options->makes_device_frames;
    self->options = *options;
    self->capacity =
        1 + (on_device && options->overlaps && gains_by_overlap(options->hardware, &plan.chain));
    for (int i = 0; self && i < self->capacity; i++)
        if (!(self->lanes[i].backend = lf_filter_backend_create(options->hardware, backend, &plan,
                                                                options->profile, cancel, error)))
            lf_renderer_destroy(&self);
    return self;
}

void lf_renderer_destroy(lf_renderer **renderer)
{
    for (int i = 0; *renderer && i < (*renderer)->capacity; i++) {
        lane *own = &(*renderer)->lanes[i];
        lf_filter_backend_destroy(&own->backend);
        lf_table_free(&own->table);
        av_frame_free(&own->unchanged);
    }
    free(*renderer);
    *renderer = NULL;
}

const char *lf_renderer_description(const lf_renderer *renderer)
{
    return renderer->lanes[0].backend->description;
}

int lf_renderer_capacity(const lf_renderer *renderer)
{
    return renderer->capacity;
}

int lf_renderer_load(const lf_renderer *renderer)
{
    return renderer->load;
}

// Brings the history to where the backend reads it, and makes room for this frame's.
static bool prepare_past(const lf_renderer *self, const lf_filter_backend *backend, lf_past *past,
                         lf_error *error)
{
    bool ok = true;
    for (int step = 0; step < backend->plan.chain.count; step++)
        for (int side = 0; ok && side < LF_HISTORY_SIDES; side++)
            ok = lf_picture_make_reachable(
                &past->before.pictures[step][side], backend->reads_device_memory,
                self->options.hardware->device, &backend->plan.format, error);
    if (!ok && backend->reads_device_memory)
        return false;
    if (!ok) {
        lf_warn(self->options.notifier,
                "the filters' history starts afresh, since the device has lost it. %s",
                error->message);
        lf_chain_history_free(&past->before);
    }
    lf_chain_history_free(&past->after);
    past->after.frames = past->before.frames + 1;
    return true;
}

// The host needs the matte if it notes what the steps touch, or passes the frame to a child
// process.
static bool reach_matte(const lf_renderer *self, const lane *own, const lf_render_request *request,
                        lf_error *error)
{
    const bool notes_touches = request->wants.touches && lf_frame_original(request->frame.pixels);
    return !own->matte || (own->backend->reads_device_memory && !notes_touches) ||
           lf_matte_fetch(own->matte, self->options.hardware->device, error);
}

static bool build_table(lane *own, const lf_render_request *request, lf_error *error)
{
    const lf_timed_frame *frame = &request->frame;
    lf_format format = own->backend->plan.format;
    format.is_interlaced = lf_field_order(frame->pixels) != AV_FIELD_PROGRESSIVE;
    return (!lf_chain_has_trait(request->chain, LF_CONCEALS) ||
            lf_coarse_colors_assign(&request->past->colors, frame, request->regions, error)) &&
           lf_table_build(&own->table, request->chain, &format, request->regions,
                          own->matte ? own->matte->host : NULL, frame->time, error);
}

static bool pass_unchanged(lane *own, const lf_render_request *request, lf_error *error)
{
    own->unchanged = av_frame_clone(request->frame.pixels);
    return (own->unchanged || lf_fail_memory(error)) &&
           (!(request->wants.output || request->wants.preview) ||
            lf_frame_move_to_host(own->unchanged, error));
}

bool lf_renderer_submit(lf_renderer *renderer, const lf_render_request *request, lf_error *error)
{
    lane *own = &renderer->lanes[(renderer->oldest + renderer->load++) % renderer->capacity];
    const lf_wants wants = request->wants;
    const bool stays =
        wants.preview && wants.preview_on_device && own->backend->plan.makes_device_frames;
    const bool is_idle = !stays && lf_chain_is_idle(request->chain, request->regions->count);
    own->chain = request->chain;
    own->matte = request->matte;
    own->wants_touches = wants.touches;
    if (!prepare_past(renderer, own->backend, request->past, error))
        return false;
    const double start = lf_now_ms();
    if (!reach_matte(renderer, own, request, error) || !build_table(own, request, error) ||
        (is_idle && !pass_unchanged(own, request, error)))
        return false;
    own->host_ms = lf_now_ms() - start;
    const lf_filter_request work = {.frame = request->frame.pixels,
                                    .upload = request->upload,
                                    .table = &own->table,
                                    .matte = request->matte,
                                    .destinations = (stays ? LF_TO_DEVICE : 0) |
                                                    (!stays || wants.output ? LF_TO_HOST : 0),
                                    .before = &request->past->before,
                                    .after = &request->past->after};
    return is_idle || lf_filter_backend_start(own->backend, &work, error);
}

// While the device made the matte, the host was enqueuing or waiting, and has counted that time.
static bool finish_matte(lf_matte *matte, lf_stage_times *times, lf_error *error)
{
    lf_stage_times making;
    const bool ok = lf_handover_wait(&matte->making, &making, error);
    times->ms[LF_STAGE_HOST] = fmax(times->ms[LF_STAGE_HOST] - lf_total_ms(&making), 0);
    lf_add_times(times, &making);
    return ok;
}

bool lf_renderer_collect(lf_renderer *renderer, lf_picture *picture, lf_stage_times *times,
                         lf_error *error)
{
    lane *own = &renderer->lanes[renderer->oldest];
    renderer->oldest = (renderer->oldest + 1) % renderer->capacity;
    renderer->load--;
    times->ms[LF_STAGE_HOST] += own->host_ms;
    FFSWAP(AVFrame *, picture->host, own->unchanged);
    if ((!picture->host && !lf_filter_backend_finish(own->backend, picture, times, error)) ||
        (own->matte && !finish_matte(own->matte, times, error)))
        return false;
    AVFrame *output = picture->host;
    return !own->wants_touches || !output || !lf_frame_original(output) ||
           lf_frame_note_touches(output, &own->table, own->chain, &own->backend->plan.format,
                                 error);
}
