#include "studio/review_searcher.h"

#include "core/clock.h"

#include <libavutil/avstring.h>

// In seconds: a search is waited for if it is this near. An early one begins a little before the
// playhead, and rests when it is well beyond it.
static const double near_enough = 10, early_margin = 2, early_reach = 60;

// While the playhead is dragged, early searches follow each other no faster than this.
static const double early_interval_ms = 1000;

static void free_layer(void *own)
{
    layer_free(own);
}

static void pass_layer(void *user, layer *found, double share)
{
    background_search *self = user;
    self->task.share = share;
    lf_queue_push_newest(self->news, found);
    *found = (layer){0};
}

static bool run_in_background(void *argument, lf_error *error)
{
    const background_search *self = argument;
    return run_search(&self->run, error);
}

static void free_search(background_search *self)
{
    task_stop(&self->task);
    lf_queue_destroy(&self->news);
    lf_templates_free(&self->wanted.detection.templates);
}

static bool start(background_search *self, const file_search *wanted, lf_source_options source,
                  const lf_hardware_options *hardware, const _Atomic double *limit, lf_error *error)
{
    free_search(self);
    source.cancel = &self->task.cancel;
    source.is_watched = false;
    self->run = (search_run){&self->wanted, source, *hardware, pass_layer, self, limit};
    return copy_search(&self->wanted, wanted, error) &&
           (self->news = lf_queue_create(1, sizeof(layer), free_layer, error)) &&
           task_start(&self->task, run_in_background, self, error);
}

// Whether there was a newer one.
static bool take_news(background_search *self, layer *found)
{
    layer newest;
    if (lf_queue_pop(self->news, &newest, 0) != LF_QUEUE_ITEM)
        return false;
    layer_free(found);
    *found = newest;
    return true;
}

// Returns its search if that goes on.
static stored_search *poll_whole(background_search *self, review *owner)
{
    stored_search *own = self->task.cancel ? NULL : find_in_plan(&owner->plan, &self->wanted);
    self->task.cancel = !own;
    const bool has_ended = task_collect(&self->task);
    if (own && take_news(self, &own->found)) {
        own->share = self->task.share;
        owner->is_stale = true;
    }
    if (!own || !has_ended)
        return own;
    own->is_queued = false;
    layer_free(&own->early);
    owner->is_stale = true;
    av_strlcpy(own->failure, self->task.ok ? "" : self->task.error.message, sizeof own->failure);
    return NULL;
}

// A target is followed from where it was pointed at, and so cannot begin elsewhere.
static bool wants_early_search(const stored_search *own, double playhead)
{
    const layer *early = &own->early;
    const bool has_it = early->searched_from > 0 && playhead >= early->searched_from &&
                        playhead < fmax(early->searched_until, early->searched_from) + near_enough;
    return !has_it && own->wanted.detection.queries.targets.count == 0 &&
           playhead > own->found.searched_until + near_enough;
}

// `own` is the search that is running, or null. An early one that fails is merely not shown
// further, since the whole one will meet the same cause.
static bool poll_early(review_searcher *self, review *owner, stored_search *own,
                       const lf_hardware_options *hardware, double playhead, lf_error *error)
{
    background_search *early = &self->early;
    const bool is_wanted =
        own && playhead > owner->source.start + near_enough && wants_early_search(own, playhead);
    self->early_limit = playhead + early_reach;
    if (early->task.is_running) {
        early->task.cancel |= !own || is_wanted ||
                              !searches_are_equal(&own->wanted, &early->wanted) ||
                              own->found.searched_until >= own->early.searched_from;
        (void)task_collect(&early->task);
        owner->is_stale |= own && !early->task.cancel && take_news(early, &own->early);
        return true;
    }
    if (!is_wanted || lf_now_ms() < early->task.started_ms + early_interval_ms)
        return true;
    lf_source_options source = owner->source;
    source.start = playhead - early_margin;
    source.duration = source.duration > 0 ? lf_part_end(&owner->source) - source.start : 0;
    layer_free(&own->early);
    own->early.searched_from = source.start;
    owner->is_stale = true;
    return start(early, &own->wanted, source, hardware, &self->early_limit, error);
}

bool searcher_poll(review_searcher *self, review *owner, const lf_hardware_options *hardware,
                   double playhead, lf_error *error)
{
    const review_plan *plan = &owner->plan;
    for (int i = 0; !self->whole.task.is_running && i < plan->count; i++)
        if (plan->searches[i]->is_queued &&
            !start(&self->whole, &plan->searches[i]->wanted, owner->source, hardware, NULL, error))
            return false;
    stored_search *own = self->whole.task.is_running ? poll_whole(&self->whole, owner) : NULL;
    return poll_early(self, owner, own, hardware, playhead, error);
}

void searcher_cancel(review_searcher *self)
{
    self->whole.task.cancel = self->early.task.cancel = true;
}

void searcher_free(review_searcher *self)
{
    searcher_cancel(self);
    free_search(&self->whole);
    free_search(&self->early);
}
