// The public interface, over the same pipeline as the program's.
#include "lumafuse/lumafuse.h"

#include "process/export.h"

#include <libavutil/avstring.h>

// What the first release's lumafuse_search holds, and so every caller's.
#define SMALLEST_SEARCH (offsetof(lumafuse_search, cpu_only) + sizeof(bool))

typedef struct {
    const lumafuse_search *search;
    bool stopped;
} run;

static bool pass_hits(void *user, const lf_frame_result *result, lf_error *error)
{
    (void)error;
    run *self = user;
    for (int i = 0; i < result->boxes->count && !self->stopped; i++) {
        const lf_box *box = &result->boxes->items[i];
        const lumafuse_hit hit = {.frame = result->index,
                                  .time = result->time,
                                  .template_index = (size_t)box->template_index,
                                  .x = box->rect.x,
                                  .y = box->rect.y,
                                  .width = box->rect.w,
                                  .height = box->rect.h,
                                  .score = box->score,
                                  .scale = box->scale,
                                  .id = box->id,
                                  .kept = box->state == LF_KEPT};
        self->stopped = lf_box_is_seen(box) && !self->search->on_hit(&hit, self->search->user);
    }
    return !self->stopped;
}

static bool read_request(const lumafuse_search *search, lf_search_options *options, lf_error *error)
{
    if (!search || search->size < SMALLEST_SEARCH)
        return lf_fail(error, "set the search's size to sizeof(lumafuse_search)");
    if (search->size > sizeof *search)
        return lf_fail(error,
                       "the program was built for a newer liblumafuse than " LUMAFUSE_VERSION);
    if (search->template_count < 1 || search->template_count > LF_MAX_TEMPLATES)
        return lf_fail(error, "template_count must be from 1 to %d", LF_MAX_TEMPLATES);
    bool complete = search->input && search->templates && search->on_hit;
    for (size_t i = 0; complete && i < search->template_count; i++)
        complete = search->templates[i] != NULL;
    if (!complete)
        return lf_fail(error, "input, on_hit and each of the templates must be set");
    *options = (lf_search_options){
        .min_score = search->min_score == 0 ? lf_default_min_score(LF_NCC) : search->min_score,
        .max_hits = LF_DEFAULT_MAX_HITS,
        .scales = {search->min_scale == 0 ? 1 : search->min_scale,
                   search->max_scale == 0 ? 1 : search->max_scale}};
    if (!(options->min_score > 0 && options->min_score <= 1))
        return lf_fail(error, "min_score must be above 0, up to 1, not %g", options->min_score);
    return (options->scales[0] >= 0.05 && options->scales[0] <= options->scales[1] &&
            options->scales[1] <= 20) ||
           lf_fail(error,
                   "min_scale and max_scale must be in order, from 0.05 to 20, not %g and %g",
                   options->scales[0], options->scales[1]);
}

static bool find(const lumafuse_search *search, const lf_search_options *options, lf_error *error)
{
    run self = {.search = search};
    lf_hardware hardware;
    lf_source *source = NULL;
    lf_templates templates = {0};
    const lf_hardware_options wanted = {.backend =
                                            search->cpu_only ? LF_BACKEND_CPU : LF_BACKEND_AUTO};
    if (lf_hardware_open(&hardware, &wanted, error))
        source = lf_source_open(&(lf_source_options){.input.path = search->input,
                                                     .allocator = lf_hardware_allocator(&hardware)},
                                error);
    bool ok = source != NULL;
    for (size_t i = 0; ok && i < search->template_count; i++)
        ok = lf_templates_load(&templates, search->templates[i], NULL, 0,
                               lf_source_describe(source)->format.matrix, error);
    ok = ok && lf_export(&(lf_export_options){.hardware = &hardware,
                                              .source = source,
                                              .templates = &templates,
                                              .search = *options,
                                              .follow.hold = LF_DEFAULT_HOLD,
                                              .observe = pass_hits,
                                              .user = &self},
                         error);
    lf_templates_free(&templates);
    lf_source_close(&source);
    lf_hardware_close(&hardware);
    return ok || self.stopped;
}

bool lumafuse_find(const lumafuse_search *search, lumafuse_error *error)
{
    lf_search_options options;
    lf_error cause;
    const bool ok = read_request(search, &options, &cause) && find(search, &options, &cause);
    if (error)
        av_strlcpy(error->message, ok ? "" : cause.message, sizeof error->message);
    return ok;
}

const char *lumafuse_version(void)
{
    return LUMAFUSE_VERSION;
}
