#include "studio/slot.h"

#include "core/clock.h"

static void end_build(path_slot *self)
{
    if (self->building)
        pthread_join(self->builder, NULL);
    self->building = false;
    av_frame_free(&self->sample);
}

void slot_free(path_slot *slot)
{
    slot->cancelled = true;
    end_build(slot);
    slot->cancelled = false;
    lf_path_free(&slot->next);
    lf_path_free(&slot->running);
}

bool slot_build(path_slot *slot, const lf_workload *workload, lf_error *error)
{
    slot_free(slot);
    lf_workload_copy(&slot->running.workload, workload);
    slot->running.backend = slot->backend;
    const bool ok = lf_path_build(&slot->running, slot->options, NULL, error);
    if (!ok)
        lf_path_free(&slot->running);
    return ok;
}

// Zeros are no valid picture, and a filter need not be able to take them.
static bool make_gray(lf_frame_pool *pool, const lf_format *format, AVFrame *frame, lf_error *error)
{
    if (!lf_frame_pool_attach(pool, format, frame, error))
        return false;
    frame->format = format->pixel_format;
    frame->width = format->width;
    frame->height = format->height;
    const size_t size = lf_layout_of(format).size;
    const uint16_t deep = (uint16_t)format->neutral;
    memset(frame->data[0], format->neutral, size);
    for (size_t i = 0; format->sample_size > 1 && i < size; i += sizeof deep)
        memcpy(frame->data[0] + i, &deep, sizeof deep);
    return true;
}

// Some drivers compile only when a kernel first runs, so a frame goes through. It also shows
// whether a user's filter hangs or crashes.
static bool warm_up(lf_path *path, const AVFrame *sample, lf_error *error)
{
    const lf_format *format = lf_workload_format(&path->workload);
    lf_frame_pool *pool = lf_frame_pool_create((lf_allocator){0}, error);
    AVFrame *frame = sample ? av_frame_clone(sample) : av_frame_alloc();
    // Without a region, a chain on hits would skip some of its kernels.
    lf_region quarter = {.bounds = {0, 0, (format->width + 1) / 2, (format->height + 1) / 2}};
    lf_past past = {0};
    lf_picture picture = {0};
    const lf_render_request request = {.frame = {frame, .time = frame ? lf_frame_time(frame) : 0},
                                       .regions = &(lf_regions){&quarter, 1, 1},
                                       .chain = &path->workload.chain,
                                       .past = &past};
    const bool ok = pool && (frame || lf_fail_memory(error)) &&
                    (sample || make_gray(pool, format, frame, error)) &&
                    lf_renderer_submit(path->renderer, &request, error) &&
                    lf_renderer_collect(path->renderer, &picture, &(lf_stage_times){0}, error);
    // The device may still be reading the frame.
    if (!ok)
        lf_renderer_destroy(&path->renderer);
    lf_picture_free(&picture);
    lf_past_free(&past);
    av_frame_free(&frame);
    lf_frame_pool_destroy(&pool);
    return ok;
}

// Null if they look for nothing.
static const char *name_detectors(const lf_detectors *detectors)
{
    static const char *const names[2][2] = {{NULL, "the network"},
                                            {"the search", "search and network"}};
    const lf_detection_options *options = lf_detectors_setup(detectors)->options;
    return names[options->templates.count > 0]
                [lf_detectors_labels(detectors)->count > options->templates.count];
}

static const char *name_filters(const lf_chain *chain)
{
    return lf_chain_uses_matte(chain) ? "network and filters" : "the filters";
}

// The detectors are a step of their own, so that the user can see which part takes long.
static bool build_next(path_slot *self)
{
    if (!lf_detectors_prepare(self->next.workload.detectors, self->backend, &self->error))
        return false;
    self->part = name_filters(&self->next.workload.chain);
    return lf_path_build(&self->next, self->options, &self->cancelled, &self->error);
}

static void *build_in_background(void *argument)
{
    path_slot *self = argument;
    const bool uses_opencl = self->backend == LF_BACKEND_GPU ||
                             lf_chain_has_trait(&self->next.workload.chain, LF_FROM_USER);
    self->compiled = build_next(self);
    self->built_well =
        self->compiled && (!uses_opencl || warm_up(&self->next, self->sample, &self->error));
    if (self->backend == LF_BACKEND_GPU && !self->cancelled &&
        lf_filter_backend_is_isolated(self->options->hardware, &self->next.workload.chain))
        lf_filter_backend_start_spare(self->options->hardware);
    self->build_ended = true;
    return NULL;
}

void slot_start_build(path_slot *slot, const lf_workload *workload, const AVFrame *sample)
{
    if (slot->building || slot->broken)
        return;
    lf_workload_copy(&slot->next.workload, workload);
    slot->next.backend = slot->backend;
    const lf_format format = sample ? lf_format_of(sample) : (lf_format){0};
    if (sample && lf_chain_has_trait(&workload->chain, LF_FROM_USER) &&
        lf_format_equal(&format, lf_workload_format(workload)))
        slot->sample = av_frame_clone(sample);
    const char *detectors = name_detectors(workload->detectors);
    slot->part = detectors ? detectors : name_filters(&workload->chain);
    slot->building_since_ms = lf_now_ms();
    slot->build_ended = false;
    slot->building = pthread_create(&slot->builder, NULL, build_in_background, slot) == 0;
    if (!slot->building) {
        slot->built_well = lf_fail(&slot->error, "cannot start a thread");
        slot->build_ended = true;
    }
}

slot_news slot_collect(path_slot *slot)
{
    if (!slot->next.workload.detectors || !slot->build_ended)
        return SLOT_UNCHANGED;
    end_build(slot);
    if (slot->built_well)
        FFSWAP(lf_path, slot->running, slot->next);
    lf_path_free(&slot->next);
    return slot->built_well                           ? SLOT_RENEWED
           : slot->error.kind == LF_ERROR_USER_FILTER ? SLOT_REFUSED
                                                      : SLOT_BROKEN;
}

void slot_take_values(path_slot *slot, const lf_workload *workload)
{
    if (lf_chain_same_kernels(&slot->running.workload.chain, &workload->chain))
        slot->running.workload.chain = workload->chain;
}

bool slot_can_run(const path_slot *slot, const lf_workload *workload)
{
    return slot->running.renderer && lf_format_equal(lf_workload_format(&slot->running.workload),
                                                     lf_workload_format(workload));
}

bool slot_is_current(const path_slot *slot, const lf_workload *workload)
{
    const lf_workload *own = &slot->running.workload;
    return own->detectors == workload->detectors && own->unfused == workload->unfused &&
           lf_chain_same_kernels(&own->chain, &workload->chain);
}

void slot_break(path_slot *slot, const lf_error *error)
{
    // A build that is under way writes the slot's error, and `error` may be that one.
    const lf_error cause = *error;
    slot_free(slot);
    slot->broken = true;
    slot->error = cause;
}
