// The search of a whole input in one call.
#include "failure.h"

#include "core/c_locale.h"
#include "process/export.h"

// What the first release's lumafuse_search holds, and so every caller's.
#define SMALLEST_SEARCH (offsetof(lumafuse_search, cpu_only) + sizeof(bool))

typedef struct {
    const lumafuse_search *search;
    bool stopped;
} run;

static bool pass_hits(void *user, const lf_result *result, long dropped, lf_error *error)
{
    (void)dropped;
    (void)error;
    run *self = user;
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

static bool find_in(lf_source *source, lf_hardware *hardware, const lumafuse_search *search,
                    const lf_search_options *options, lf_error *error)
{
    run self = {.search = search};
    const lf_source_info *info = lf_source_describe(source);
    const lf_processor_options wanted = lf_export_processor(hardware, info);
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
                 .source = source, .processor = processor, .observe = pass_hits, .user = &self},
             error);
    lf_processor_destroy(&processor);
    lf_templates_free(&settings.detection.templates);
    return ok || self.stopped;
}

static bool find(const lumafuse_search *search, const lf_search_options *options, lf_error *error)
{
    lf_hardware hardware;
    lf_source *source = NULL;
    const lf_hardware_options wanted = {.backend =
                                            search->cpu_only ? LF_BACKEND_CPU : LF_BACKEND_AUTO};
    // See open_source in input.c.
    const locale_t own = uselocale(lf_c_locale());
    if (lf_hardware_open(&hardware, &wanted, error))
        source = lf_source_open(&(lf_source_options){.input.path = search->input,
                                                     .strictness = LF_READ_UNDAMAGED,
                                                     .allocator = lf_hardware_allocator(&hardware)},
                                error);
    uselocale(own);
    const bool ok = source && find_in(source, &hardware, search, options, error);
    lf_source_close(&source);
    lf_hardware_close(&hardware);
    return ok;
}

bool lumafuse_find(const lumafuse_search *search, lumafuse_error *error)
{
    lf_search_options options;
    lf_error cause;
    const bool ok = (read_request(search, &options, &cause) || blame_request(&cause)) &&
                    find(search, &options, &cause);
    return conclude(ok, &cause, error);
}

const char *lumafuse_version(void)
{
    return LUMAFUSE_VERSION;
}
