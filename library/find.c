// The search of a whole input in one call, by a processor with the same settings.
#include "state.h"

#include <libavutil/avstring.h>

// What the first release's lumafuse_search holds, and so every caller's.
#define SMALLEST_SEARCH (offsetof(lumafuse_search, cpu_only) + sizeof(bool))

typedef struct {
    const lumafuse_search *search;
    bool stopped;
    bool is_cut_short; // a frame may have more hits than were passed on, as this says:
    lf_error shortfall;
} run;

static void note_limit(run *self, const lf_result *result)
{
    int counts[LF_MAX_TEMPLATES] = {0};
    for (int i = 0; i < result->entry->regions.count && !self->is_cut_short; i++) {
        const lf_region *region = &result->entry->regions.items[i];
        self->is_cut_short =
            lf_region_is_seen(region) && ++counts[region->label] == LF_DEFAULT_MAX_HITS;
        if (self->is_cut_short)
            (void)lf_fail(&self->shortfall,
                          "frame %" PRId64
                          " reaches the limit of %d hits of %s, so some may be missing; "
                          "raise min_score, or use lumafuse_create with max-hits",
                          result->entry->frame.index, LF_DEFAULT_MAX_HITS,
                          self->search->templates[region->label]);
    }
}

static bool pass_hits(void *user, const lf_result *result, lf_error *error)
{
    (void)error;
    run *self = user;
    note_limit(self, result);
    for (int i = 0; i < result->entry->regions.count && !self->stopped; i++) {
        const lf_region *region = &result->entry->regions.items[i];
        const lumafuse_hit hit = {.frame = result->entry->frame.index,
                                  .time = result->entry->frame.time,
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

static lumafuse_processor *create_processor(const lumafuse_search *search, lumafuse_error *error)
{
    lumafuse_option list[LF_MAX_TEMPLATES + 1] = {
        {"backend", search->cpu_only ? "cpu" : "auto", NULL}};
    for (size_t i = 0; i < search->template_count; i++)
        list[i + 1] = (lumafuse_option){"template", search->templates[i], NULL};
    return lumafuse_create(list, search->template_count + 1, error);
}

static bool find(lumafuse_processor *processor, const lumafuse_search *search, lf_error *error)
{
    run self = {.search = search};
    if (processor->templates.count != (int)search->template_count)
        return lf_fail_usage(error, "each of the templates must be one image");
    const bool ok = open_input(processor, search->input,
                               (lf_run_options){.on_result = pass_hits, .user = &self}, error) &&
                    lf_run_all(processor->run, error);
    if (ok && self.is_cut_short)
        *error = self.shortfall;
    return (ok && !self.is_cut_short) || self.stopped;
}

bool lumafuse_find(const lumafuse_search *search, lumafuse_error *error)
{
    lf_search_options options;
    lf_error cause;
    if (!read_request(search, &options, &cause))
        return conclude(blame_request(&cause), &cause, error);
    lumafuse_processor *processor = create_processor(search, error);
    if (!processor)
        return false;
    processor->given.search = options;
    processor->given.source.strictness = LF_READ_UNDAMAGED;
    const bool ok = find(processor, search, &cause);
    char warnings[sizeof error->message] = "";
    for (const char *line; (line = lumafuse_next_warning(processor));)
        av_strlcatf(warnings, sizeof warnings, "%s%s", warnings[0] ? ". " : "", line);
    lumafuse_destroy(processor);
    if (conclude(ok, &cause, error) && error)
        av_strlcpy(error->message, warnings, sizeof error->message);
    return ok;
}

const char *lumafuse_version(void)
{
    return LUMAFUSE_VERSION;
}
