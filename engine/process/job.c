#include "process/job.h"

#include "filter/touches.h"
#include "frame/device_pixels.h"
#include "media/compat.h"
#include "media/original.h"
#include "process/past.h"

bool lf_job_init(lf_job *job, const lf_request *request, lf_error *error)
{
    const AVFrame *pixels = av_frame_clone(request->pixels);
    *job = (lf_job){.request = *request};
    job->request.pixels = pixels;
    if (!pixels)
        return lf_fail_memory(error);
    const double tick = pixels->time_base.num > 0 ? av_q2d(pixels->time_base) : 0;
    job->frame = (lf_timed_frame){pixels, request->index, lf_frame_time(pixels),
                                  (double)LF_FRAME_DURATION(pixels) * tick};
    return true;
}

void lf_job_free(lf_job *job)
{
    av_frame_free((AVFrame **)&job->request.pixels);
    free(job->regions.items);
    free(job->misses.items);
    free(job->breaks.items);
    av_buffer_unref(&job->matte);
    lf_table_free(&job->table);
    lf_picture_free(&job->picture);
    *job = (lf_job){0};
}

static unsigned destinations_of(const lf_request *request, const lf_plan *plan)
{
    const bool stays =
        request->wants_preview && request->previews_on_device && plan->makes_device_frames;
    return stays ? LF_TO_DEVICE | (request->wants_output ? LF_TO_HOST : 0) : LF_TO_HOST;
}

static bool pass_unchanged(lf_job *self, lf_error *error)
{
    const bool is_wanted = self->request.wants_output || self->request.wants_preview;
    self->picture.host = av_frame_clone(self->frame.pixels);
    return (self->picture.host || lf_fail_memory(error)) &&
           (!is_wanted || lf_frame_move_to_host(self->picture.host, error));
}

bool lf_job_start_filtering(lf_job *job, const lf_workload *workload, lf_past *past,
                            lf_error *error)
{
    const lf_chain *chain = &workload->chain;
    lf_backend *backend = job->backend;
    const double start = lf_backend_host_clock(backend);
    lf_regions filtered = {0};
    if (!lf_list_reserve(&filtered, job->regions.count, error))
        return false;
    for (int i = 0; i < job->regions.count; i++) {
        lf_region *region = &job->regions.items[i];
        if (!region->is_extrapolated)
            region->mask = lf_detectors_mask(workload->detectors, region->label);
        if (!region->is_spared)
            filtered.items[filtered.count++] = *region;
    }
    const unsigned destinations = destinations_of(&job->request, &backend->plan);
    lf_format format = backend->plan.format;
    format.is_interlaced = lf_field_order(job->frame.pixels) != AV_FIELD_PROGRESSIVE;
    bool ok =
        (!lf_chain_has_trait(chain, LF_CONCEALS) ||
         lf_coarse_colors_assign(&past->colors, &job->frame, &filtered, error)) &&
        lf_table_build(&job->table, chain, &format, &filtered, job->matte, job->frame.time, error);
    free(filtered.items);
    lf_picture_free(&job->picture);
    if (ok && destinations == LF_TO_HOST && lf_chain_is_idle(chain, filtered.count))
        ok = pass_unchanged(job, error);
    else if (ok)
        ok = lf_backend_filter(backend,
                               &(lf_filter_request){job->frame.pixels, &job->table, destinations,
                                                    &past->before, &past->after},
                               error);
    job->is_filtering = true;
    job->times.ms[LF_STAGE_HOST] += lf_backend_host_clock(backend) - start;
    return ok;
}

bool lf_job_finish(lf_job *job, const lf_chain *chain, lf_error *error)
{
    lf_backend *backend = job->backend;
    job->backend = NULL;
    if (!lf_backend_finish(backend, job->picture.host ? NULL : &job->picture, &job->times, error))
        return false;
    AVFrame *output = job->picture.host;
    return !job->request.wants_touches || !output || !lf_frame_original(output) ||
           lf_frame_note_touches(output, &job->table, chain, &backend->plan.format, error);
}
