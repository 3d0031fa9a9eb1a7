#include "process/backend_slot.h"

static void free_build(lf_build *self)
{
    for (int i = 0; i < LF_COUNT(self->backends); i++)
        lf_backend_destroy(&self->backends[i]);
    lf_workload_free(&self->workload);
}

static void end_build(lf_backend_slot *self)
{
    if (self->building)
        pthread_join(self->builder, NULL);
    self->building = false;
    av_frame_free(&self->sample);
}

void lf_slot_init(lf_backend_slot *slot, const lf_slot_options *options)
{
    *slot = (lf_backend_slot){.options = *options};
}

void lf_slot_free(lf_backend_slot *slot)
{
    slot->cancelled = true;
    end_build(slot);
    slot->cancelled = false;
    free_build(&slot->next);
    free_build(&slot->running);
}

static bool create_backends(const lf_backend_slot *self, lf_build *build, lf_error *error)
{
    const lf_slot_options *options = &self->options;
    lf_hardware *hardware = options->hardware;
    const bool on_device = options->kind == LF_BACKEND_GPU;
    lf_plan plan = lf_detectors_plan(build->workload.detectors);
    plan.chain = build->workload.chain;
    plan.unfused = build->workload.unfused;
    plan.makes_device_frames = on_device && options->makes_device_frames;
    const bool isolates = lf_hardware_isolates(hardware, &plan.chain);
    // A frame cannot start before the one whose history it reads has ended.
    const bool overlaps = on_device && options->overlaps && plan.chain.count > 0 &&
                          !lf_chain_has_trait(&plan.chain, LF_READS_HISTORY) &&
                          !hardware->device->info.shares_memory &&
                          !(isolates && hardware->isolation.always);
    for (int i = 0; i < 1 + overlaps; i++) {
        build->backends[i] =
            isolates ? lf_hardware_isolated_backend(hardware, options->kind, &plan,
                                                    options->profile, &self->cancelled, error)
                     : lf_hardware_backend(hardware, options->kind, &plan, options->profile, error);
        if (!build->backends[i])
            return false;
    }
    return true;
}

bool lf_slot_build(lf_backend_slot *slot, const lf_workload *workload, lf_error *error)
{
    lf_slot_free(slot);
    lf_workload_copy(&slot->running.workload, workload);
    const bool ok = create_backends(slot, &slot->running, error);
    if (!ok)
        free_build(&slot->running);
    return ok;
}

// Zeros are no valid picture, and a filter need not be able to take them.
static bool make_gray(lf_frame_pool *pool, const lf_format *format, AVFrame *frame, lf_error *error)
{
    if (!lf_frame_pool_attach(pool, format, frame, error))
        return false;
    const size_t size = lf_layout_of(format).size;
    const uint16_t deep = (uint16_t)format->neutral;
    memset(frame->data[0], format->neutral, size);
    for (size_t i = 0; format->sample_size > 1 && i < size; i += sizeof deep)
        memcpy(frame->data[0] + i, &deep, sizeof deep);
    return true;
}

// Some drivers compile only when a kernel first runs, so a frame goes through. It also shows
// whether a user's filter hangs or crashes.
static bool warm_up(lf_backend *backend, const AVFrame *sample, lf_error *error)
{
    const lf_plan *plan = &backend->plan;
    const int count = plan->pattern_count;
    lf_frame_pool *pool = lf_frame_pool_create((lf_allocator){0}, error);
    lf_peaks *peaks = lf_alloc((size_t)count, sizeof *peaks, error);
    double *limits = lf_alloc((size_t)count, sizeof *limits, error);
    AVFrame *frame = sample ? av_frame_clone(sample) : av_frame_alloc();
    for (int i = 0; limits && i < count; i++)
        limits[i] = 1;
    // Without a region, a chain on hits would skip some of its kernels.
    const lf_rect quarter = {0, 0, (plan->format.width + 1) / 2, (plan->format.height + 1) / 2};
    const lf_regions one = {&(lf_region){.bounds = quarter}, 1, 1};
    lf_table table = {0};
    const lf_filter_request request = {frame, &table, .destinations = LF_TO_HOST};
    const bool ok = pool && peaks && limits && (frame || lf_fail_memory(error)) &&
                    (sample || make_gray(pool, &plan->format, frame, error)) &&
                    lf_table_build(&table, &plan->chain, &plan->format, &one, NULL,
                                   lf_frame_time(frame), error) &&
                    (count == 0 || lf_backend_search(backend, frame, limits, peaks, error)) &&
                    (plan->chain.count == 0 || lf_backend_filter(backend, &request, error));
    lf_error later;
    const bool finished =
        lf_backend_finish(backend, NULL, &(lf_stage_times){0}, ok ? error : &later);
    // Next to nothing was found at these limits, which must not pass for a search of the frame.
    lf_backend_forget(backend);
    for (int i = 0; peaks && i < count; i++)
        free(peaks[i].items);
    free(peaks);
    free(limits);
    lf_table_free(&table);
    av_frame_free(&frame);
    lf_frame_pool_destroy(&pool);
    return ok && finished;
}

static void *build_in_background(void *argument)
{
    lf_backend_slot *self = argument;
    const bool uses_opencl = self->options.kind == LF_BACKEND_GPU ||
                             lf_chain_has_trait(&self->next.workload.chain, LF_FROM_USER);
    self->compiled = create_backends(self, &self->next, &self->error);
    self->built_well = self->compiled && (!uses_opencl || warm_up(self->next.backends[0],
                                                                  self->sample, &self->error));
    if (self->options.kind == LF_BACKEND_GPU && !self->cancelled &&
        lf_hardware_isolates(self->options.hardware, &self->next.workload.chain))
        lf_hardware_start_spare(self->options.hardware);
    self->build_ended = true;
    return NULL;
}

void lf_slot_start_build(lf_backend_slot *slot, const lf_workload *workload, const AVFrame *sample)
{
    if (slot->building || slot->broken)
        return;
    lf_workload_copy(&slot->next.workload, workload);
    const lf_format format = sample ? lf_format_of(sample) : (lf_format){0};
    if (sample && lf_chain_has_trait(&workload->chain, LF_FROM_USER) &&
        lf_format_equal(&format, lf_detectors_format(workload->detectors)))
        slot->sample = av_frame_clone(sample);
    slot->build_ended = false;
    slot->building = pthread_create(&slot->builder, NULL, build_in_background, slot) == 0;
    if (!slot->building) {
        slot->built_well = lf_fail(&slot->error, "cannot start a thread");
        slot->build_ended = true;
    }
}

lf_slot_news lf_slot_collect(lf_backend_slot *slot)
{
    if (!slot->next.workload.detectors || !slot->build_ended)
        return LF_SLOT_UNCHANGED;
    end_build(slot);
    if (slot->built_well)
        FFSWAP(lf_build, slot->running, slot->next);
    free_build(&slot->next);
    return slot->built_well                           ? LF_SLOT_RENEWED
           : slot->error.kind == LF_ERROR_USER_FILTER ? LF_SLOT_REFUSED
                                                      : LF_SLOT_BROKEN;
}

void lf_slot_take_values(lf_backend_slot *slot, const lf_workload *workload)
{
    if (lf_chain_same_kernels(&slot->running.workload.chain, &workload->chain))
        slot->running.workload.chain = workload->chain;
}

bool lf_slot_can_run(const lf_backend_slot *slot, const lf_workload *workload)
{
    return slot->running.backends[0] && lf_format_equal(&slot->running.backends[0]->plan.format,
                                                        lf_detectors_format(workload->detectors));
}

bool lf_slot_is_current(const lf_backend_slot *slot, const lf_workload *workload)
{
    const lf_workload *own = &slot->running.workload;
    return own->detectors == workload->detectors && own->unfused == workload->unfused &&
           lf_chain_same_kernels(&own->chain, &workload->chain);
}

void lf_slot_discard(lf_backend_slot *slot)
{
    free_build(&slot->running);
}

void lf_slot_break(lf_backend_slot *slot, const lf_error *error)
{
    // A build that is under way writes the slot's error, and `error` may be that one.
    const lf_error cause = *error;
    lf_slot_free(slot);
    slot->broken = true;
    slot->error = cause;
}
