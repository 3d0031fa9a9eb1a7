#include "project/searches.h"

#include "core/clock.h"
#include "pipeline/run.h"

#include <libavutil/time.h>

enum { IDS_OF_A_TARGET = 100000 };

static const double longest_step_ms = 100, news_interval_ms = 400;

// With only the options that matter to those kinds, so that no other change repeats their search.
static file_search search_for_kinds(const lf_settings *settings, lf_kind_options kinds,
                                    int64_t first_id)
{
    const lf_search_options *all = &settings->detection.search;
    return (file_search){{.search = {kinds, .max_hits = all->max_hits, .area = all->area}},
                         settings->tracking,
                         first_id};
}

// The series of ids are those that one run with all searches would have.
bool search_of(const lf_settings *settings, int index, file_search *result)
{
    const lf_detection_options *all = &settings->detection;
    const lf_queries *queries = &all->queries;
    const unsigned faces = all->search.kinds.wanted & lf_kind_named("faces"),
                   text = all->search.kinds.wanted & ~faces;
    if (index < queries->targets.count) {
        *result = search_for_kinds(settings, (lf_kind_options){0},
                                   LF_TARGET_SERIES * LF_IDS_IN_SERIES +
                                       (int64_t)index * IDS_OF_A_TARGET);
        result->detection.queries.targets = (lf_targets){{queries->targets.items[index]}, 1};
        return true;
    }
    index -= queries->targets.count;
    if (all->templates.count > 0 && index-- == 0) {
        *result = (file_search){{all->templates, .search = all->search},
                                settings->tracking,
                                LF_TEMPLATE_SERIES * LF_IDS_IN_SERIES};
        result->detection.search.kinds = (lf_kind_options){0};
        return true;
    }
    if (faces && index-- == 0) {
        *result = search_for_kinds(settings, all->search.kinds, 0);
        result->detection.search.kinds.wanted = faces;
        return true;
    }
    *result = search_for_kinds(settings, (lf_kind_options){.wanted = text},
                               LF_TEXT_SERIES * LF_IDS_IN_SERIES);
    result->detection.queries = *queries;
    result->detection.queries.targets.count = 0;
    return index == 0 && lf_detects(&result->detection);
}

bool searches_are_equal(const file_search *a, const file_search *b)
{
    const lf_search_options *one = &a->detection.search, *other = &b->detection.search;
    return a->first_id == b->first_id && lf_detection_alike(&a->detection, &b->detection) &&
           one->min_score == other->min_score && one->keep_score == other->keep_score &&
           a->tracking.disabled == b->tracking.disabled && a->tracking.hold == b->tracking.hold &&
           a->tracking.lead == b->tracking.lead;
}

bool copy_search(file_search *copy, const file_search *original, lf_error *error)
{
    *copy = *original;
    copy->detection.templates = (lf_templates){0};
    return lf_templates_copy(&copy->detection.templates, &original->detection.templates, error);
}

bool follows_target(const lf_recorded_track *track)
{
    return track->id / LF_IDS_IN_SERIES == LF_TARGET_SERIES;
}

int64_t target_number(const lf_recorded_track *track)
{
    return track->id % LF_IDS_IN_SERIES / IDS_OF_A_TARGET + 1;
}

typedef struct {
    const search_run *wanted;
    lf_hardware hardware;
    lf_source *source;
    lf_setup setup;
    lf_settings settings;
    lf_floors floors;
    lf_run *run;
    layer_builder builder;
    moments moments;
    bool has_lost_moments; // for lack of memory
} searcher;

static const lf_labels *labels_of(const searcher *self)
{
    return &lf_run_analysis(self->run)->timeline.labels;
}

static bool add_entry(searcher *self, const lf_timeline_entry *entry, bool is_settled,
                      lf_error *error)
{
    return (!entry->shortfall ||
            lf_fail(error, "%s; %s", entry->shortfall->cause, entry->shortfall->advice)) &&
           layer_builder_add(&self->builder, entry, labels_of(self), is_settled, error);
}

static bool take_entry(void *user, const lf_timeline_entry *entry, lf_error *error)
{
    return add_entry(user, entry, false, error);
}

static bool take_result(void *user, const lf_result *result, lf_error *error)
{
    searcher *self = user;
    return add_entry(self, result->entry, true, error) &&
           moments_add(&self->moments, result, error);
}

static void take_moment(void *user, const moment *own)
{
    searcher *self = user;
    self->has_lost_moments |=
        !layer_builder_add_moment(&self->builder, own, labels_of(self), &(lf_error){0});
}

static bool open_run(searcher *self, lf_error *error)
{
    static const lf_wants nothing;
    const file_search *wanted = self->wanted->wanted;
    const lf_templates *templates = &wanted->detection.templates;
    lf_source_options source = self->wanted->source;
    if (!lf_hardware_open(&self->hardware, &self->wanted->hardware, error))
        return false;
    source.allocator = lf_hardware_allocator(&self->hardware);
    if (!(self->source = lf_source_open(&source, error)))
        return false;
    const lf_source_info *info = lf_source_describe(self->source);
    self->settings = (lf_settings){info->format, wanted->detection, .tracking = wanted->tracking,
                                   .all_boxes = true, .backend = self->hardware.backend};
    self->setup.options = lf_run_setup_options(&self->hardware, info, source.notifier);
    if (!lf_setup_configure(&self->setup, &self->settings, error))
        return false;
    for (; self->floors.count < templates->count; self->floors.count++) {
        const lf_search_options own =
            lf_template_options(&templates->items[self->floors.count], &wanted->detection.search);
        self->floors.scores[self->floors.count] = self->floors.ceilings[self->floors.count] =
            near_score(&own);
    }
    self->builder.first_id = wanted->first_id;
    self->moments = (moments){&self->settings.detection,
                              lf_detectors_labels(self->setup.asked.detectors)->count,
                              !wanted->tracking.disabled, .on_moment = take_moment, .user = self};
    const lf_run_options run = {&self->setup,
                                self->source,
                                source,
                                &self->floors,
                                .wants = &nothing,
                                .on_entry = take_entry,
                                .on_result = take_result,
                                .user = self};
    return (self->run = lf_run_create(&run, error)) != NULL;
}

static bool tell(searcher *self, bool is_complete, lf_error *error)
{
    layer found = {.searched_from = self->wanted->source.start, .is_complete = is_complete};
    const bool ok = layer_builder_copy(&self->builder, &found, error) &&
                    (!self->has_lost_moments || lf_fail_memory(error));
    if (ok)
        self->wanted->on_layer(self->wanted->user, &found, lf_run_progress(self->run).share);
    layer_free(&found);
    return ok;
}

bool run_search(const search_run *run, lf_error *error)
{
    searcher *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return false;
    self->wanted = run;
    bool ok = open_run(self, error), has_ended = false;
    for (double told_ms = lf_now_ms(), told_until = 0; ok && !has_ended;) {
        const bool rests = run->limit && told_until > *run->limit;
        if (rests)
            av_usleep((unsigned)(1000 * longest_step_ms));
        ok = (rests || lf_run_step(self->run, longest_step_ms, &has_ended, error)) &&
             (!*run->source.cancel || lf_fail(error, "the search was cancelled"));
        if (ok && has_ended)
            moments_end(&self->moments);
        if (ok && !rests && (has_ended || lf_now_ms() > told_ms + news_interval_ms)) {
            ok = tell(self, has_ended, error);
            told_ms = lf_now_ms();
            told_until = self->builder.searched_until;
        }
    }
    moments_free(&self->moments);
    layer_builder_free(&self->builder);
    lf_run_destroy(&self->run);
    lf_setup_free(&self->setup);
    lf_source_close(&self->source);
    lf_hardware_close(&self->hardware);
    free(self);
    return ok;
}
