// The search of a whole input in one call.
#include "failure.h"
#include "warnings.h"

#include "core/c_locale.h"
#include "process/export.h"

#include <libavutil/avstring.h>

// What the first release's lumafuse_search holds, and so every caller's.
#define SMALLEST_SEARCH (offsetof(lumafuse_search, cpu_only) + sizeof(bool))

typedef struct {
    const lumafuse_search *search;
    lf_notifier notifier;
    bool stopped;
    bool is_cut_short; // a frame may have more hits than were passed on, as this says:
    lf_error shortfall;
} run;

static void note_limit(run *self, const lf_result *result)
{
    int counts[LF_MAX_TEMPLATES] = {0};
    for (int i = 0; i < result->regions->count && !self->is_cut_short; i++) {
        const lf_region *region = &result->regions->items[i];
        self->is_cut_short =
            lf_region_is_seen(region) && ++counts[region->label] == LF_DEFAULT_MAX_HITS;
        if (self->is_cut_short)
            (void)lf_fail(
                &self->shortfall,
                "frame %" PRId64 " reaches the limit of %d hits of %s, so some may be missing; "
                "raise min_score, or use lumafuse_create with max-hits",
                result->frame.index, LF_DEFAULT_MAX_HITS, self->search->templates[region->label]);
    }
}

static bool pass_hits(void *user, const lf_result *result, long dropped, lf_error *error)
{
    (void)dropped;
    (void)error;
    run *self = user;
    note_limit(self, result);
    for (int i = 0; i < result->regions->count && !self->stopped; i++) {
        const lf_region *region = &result->regions->items[i];
        const lumafuse_hit hit = {.frame = result->frame.index,
                                  .time = result->frame.time,
                                  .template_index = (size_t)region->label,
                                  .x = region->bounds.x,
                                  .y = region->bounds.y,
                                  .width = region->bounds.w,
                                  .height = region->bounds.h,
                                  .score = region->score,
                                  .scale = region->scale,
                                  .id = region->id,
                                  .kept = region->state == LF_KEPT};
        self->stopped =
            lf_region_is_seen(region) && !self->search->on_hit(&hit, self->search->user);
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
    *options = (lf_search_options){.min_score = search->min_score,
                                   .max_hits = LF_DEFAULT_MAX_HITS,
                                   .scales = {search->min_scale == 0 ? 1 : search->min_scale,
                                              search->max_scale == 0 ? 1 : search->max_scale}};
    if (!(options->min_score >= 0 && options->min_score <= 1))
        return lf_fail(error, "min_score must be above 0, up to 1, not %g", options->min_score);
    return (options->scales[0] >= 0.05 && options->scales[0] <= options->scales[1] &&
            options->scales[1] <= 20) ||
           lf_fail(error,
                   "min_scale and max_scale must be in order, from 0.05 to 20, not %g and %g",
                   options->scales[0], options->scales[1]);
}

static bool find_in(run *self, lf_source *source, lf_hardware *hardware,
                    const lf_search_options *options, lf_error *error)
{
    const lumafuse_search *search = self->search;
    const lf_source_info *info = lf_source_describe(source);
    lf_processor_options wanted = lf_export_processor(hardware, info);
    wanted.backends.notifier = self->notifier;
    lf_processor *processor = lf_processor_create(&wanted, error);
    lf_settings settings = {.format = info->format,
                            .detection.search = *options,
                            .tracking.hold = LF_DEFAULT_HOLD,
                            .backend = hardware->backend};
    bool ok = processor != NULL;
    for (size_t i = 0; ok && i < search->template_count; i++)
        ok = lf_templates_load(&settings.detection.templates, search->templates[i], NULL, 0,
                               info->format.matrix, error);
    ok = ok && lf_processor_configure(processor, &settings, error) &&
         lf_export(
             &(lf_export_options){
                 .source = source, .processor = processor, .observe = pass_hits, .user = self},
             error);
    lf_processor_destroy(&processor);
    lf_templates_free(&settings.detection.templates);
    if (ok && self->is_cut_short)
        *error = self->shortfall;
    return (ok && !self->is_cut_short) || self->stopped;
}

static bool find(run *self, const lf_search_options *options, lf_error *error)
{
    lf_hardware hardware;
    lf_source *source = NULL;
    const lf_hardware_options wanted = {.backend = self->search->cpu_only ? LF_BACKEND_CPU
                                                                          : LF_BACKEND_AUTO};
    // See open_source in input.c.
    const locale_t own = uselocale(lf_c_locale());
    if (lf_hardware_open(&hardware, &wanted, error))
        source = lf_source_open(&(lf_source_options){.input.path = self->search->input,
                                                     .strictness = LF_READ_UNDAMAGED,
                                                     .notifier = self->notifier,
                                                     .allocator = lf_hardware_allocator(&hardware)},
                                error);
    uselocale(own);
    const bool ok = source && find_in(self, source, &hardware, options, error);
    lf_source_close(&source);
    lf_hardware_close(&hardware);
    return ok;
}

bool lumafuse_find(const lumafuse_search *search, lumafuse_error *error)
{
    lf_search_options options;
    lf_error cause;
    warning_queue warnings = {0};
    run self = {.search = search, .notifier = warning_queue_init(&warnings)};
    const bool ok = (read_request(search, &options, &cause) || blame_request(&cause)) &&
                    find(&self, &options, &cause);
    conclude(ok, &cause, error);
    for (int i = 0; ok && error && i < warnings.waiting.count; i++)
        av_strlcatf(error->message, sizeof error->message, "%s%s", i ? ". " : "",
                    warnings.waiting.items[i]);
    warning_queue_free(&warnings);
    return ok;
}

const char *lumafuse_version(void)
{
    return LUMAFUSE_VERSION;
}
