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
}

void lf_slot_init(lf_backend_slot *slot, const lf_slot_options *options)
{
    *slot = (lf_backend_slot){.options = *options};
}

void lf_slot_free(lf_backend_slot *slot)
{
    end_build(slot);
    free_build(&slot->next);
    free_build(&slot->running);
}

static bool create_backends(const lf_slot_options *options, lf_build *build, lf_error *error)
{
    const bool on_device = options->kind == LF_BACKEND_GPU;
    lf_plan plan = lf_detectors_plan(build->workload.detectors);
    plan.chain = build->workload.chain;
    plan.unfused = build->workload.unfused;
    plan.makes_device_frames = on_device && options->makes_device_frames;
    // A frame cannot start before the one whose history it reads has ended.
    const bool overlaps = on_device && options->overlaps && plan.chain.count > 0 &&
                          !lf_chain_has_trait(&plan.chain, LF_READS_HISTORY) &&
                          !options->hardware->device->info.shares_memory;
    for (int i = 0; i < 1 + overlaps; i++) {
        build->backends[i] =
            lf_hardware_backend(options->hardware, options->kind, &plan, options->profile, error);
        if (!build->backends[i])
            return false;
    }
    return true;
}

bool lf_slot_build(lf_backend_slot *slot, const lf_workload *workload, lf_error *error)
{
    lf_slot_free(slot);
    lf_workload_copy(&slot->running.workload, workload);
    const bool ok = create_backends(&slot->options, &slot->running, error);
    if (!ok)
        free_build(&slot->running);
    return ok;
}

// Some drivers compile only when a kernel first runs, so a blank frame goes through.
static bool warm_up(lf_backend *backend, lf_error *error)
{
    const lf_plan *plan = &backend->plan;
    const int count = plan->pattern_count;
    lf_frame_pool *pool = lf_frame_pool_create((lf_allocator){0}, error);
    lf_peaks *peaks = lf_alloc((size_t)count, sizeof *peaks, error);
    double *limits = lf_alloc((size_t)count, sizeof *limits, error);
    AVFrame *frame = av_frame_alloc();
    for (int i = 0; limits && i < count; i++)
        limits[i] = 1;
    // Without a region, a chain on hits would skip some of its kernels.
    const lf_regions one = {&(lf_region){.bounds = {0, 0, 1, 1}}, 1, 1};
    lf_table table = {0};
    const lf_filter_request request = {frame, &table, .destinations = LF_TO_HOST};
    const bool ok = pool && peaks && limits && (frame || lf_fail_memory(error)) &&
                    lf_frame_pool_attach(pool, &plan->format, frame, error) &&
                    lf_table_build(&table, &plan->chain, &plan->format, &one, 0, error) &&
                    (count == 0 || lf_backend_search(backend, frame, limits, peaks, error)) &&
                    (plan->chain.count == 0 || lf_backend_filter(backend, &request, error));
    lf_error later;
    const bool finished =
        lf_backend_finish(backend, NULL, &(lf_stage_times){0}, ok ? error : &later);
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
    self->built_well =
        create_backends(&self->options, &self->next, &self->error) &&
        (self->options.kind != LF_BACKEND_GPU || warm_up(self->next.backends[0], &self->error));
    self->build_ended = true;
    return NULL;
}

void lf_slot_start_build(lf_backend_slot *slot, const lf_workload *workload)
{
    if (slot->building || slot->broken)
        return;
    lf_workload_copy(&slot->next.workload, workload);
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

void lf_slot_break(lf_backend_slot *slot, const lf_error *error)
{
    // A build that is under way writes the slot's error, and `error` may be that one.
    const lf_error cause = *error;
    lf_slot_free(slot);
    slot->broken = true;
    slot->error = cause;
}
