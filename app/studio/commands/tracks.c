// The commands that analyse a file, and list and correct what was found.
#include "studio/commands/commands.h"

#include "cli/records.h"

bool start_review(studio *self, lf_error *error)
{
    if (!self->view.review.is_possible)
        return lf_fail(error, "this needs a file on the disk; a camera, a stream or the demo can "
                              "be recorded instead");
    for (int i = 0; i < self->review.plan.count; i++) {
        stored_search *own = self->review.plan.searches[i];
        own->is_queued |= own->failure[0] != '\0';
        own->failure[0] = '\0';
    }
    if (self->review.is_on)
        return true;
    // The analysis has other ids than the frames that have been played.
    studio_setup wanted = self->setup;
    if (wanted.settings.spared.count > 0)
        studio_tell(self, "nothing is spared any more; choose again among the tracks");
    wanted.settings.spared.count = 0;
    self->review.is_on = true;
    return self->review.is_on = studio_change(self, &wanted, error);
}

bool analyze(studio *self, command_call *call, lf_error *error)
{
    bool is_on = false;
    if (!read_switch(call->arguments[0], &is_on, error))
        return false;
    if (!is_on) {
        const bool was_on = self->review.is_on;
        if (self->review.edits.count > 0)
            return lf_fail(error, "the edits would no longer apply; undo them first");
        self->review.is_on = false;
        const bool ok = studio_change(self, &self->setup, error);
        self->review.is_on = was_on && !ok;
        return ok;
    }
    if (!start_review(self, error))
        return false;
    const review_plan *plan = &self->review.plan;
    while (call->waits && plan->outcome && !plan_is_complete(plan) && !plan_failure(plan) &&
           !self->ended)
        studio_rest(self);
    if (plan_failure(plan))
        return lf_fail(error, "%s", plan_failure(plan));
    if (call->waits && !plan_is_complete(plan))
        return lf_fail(error, "the analysis was cancelled");
    return true;
}

static const project_outcome *need_outcome(const studio *self, lf_error *error)
{
    if (!self->review.plan.outcome)
        (void)lf_fail(error, "there are no tracks before 'analyze'");
    return self->review.plan.outcome;
}

static json_t *describe_place(lf_rect box, double start, double end)
{
    return json_pack("{si si si si sf sf}", "x", box.x, "y", box.y, "w", box.w, "h", box.h, "start",
                     start, "end", end);
}

bool list_tracks(studio *self, command_call *call, lf_error *error)
{
    const project_outcome *all = need_outcome(self, error);
    json_t *list = all ? json_array() : NULL;
    for (int i = 0; list && i < all->record->tracks.count; i++) {
        const lf_recorded_track *track = all->record->tracks.items[i];
        json_t *item =
            json_pack("{sI so sb sb}", "id", (json_int_t)track->id, "name", json_text(track->name),
                      "spared", track->is_spared, "provisional", is_provisional(track));
        json_object_update_new(
            item, describe_place(edit_of(EDIT_HIDE, track, time_shown_in(&self->view)).bounds,
                                 lf_track_start(track), lf_track_end(track)));
        json_array_append_new(list, item);
    }
    return all && (json_object_set_new(call->answer, "tracks", list) == 0 || lf_fail_memory(error));
}

bool list_doubts(studio *self, command_call *call, lf_error *error)
{
    const project_outcome *all = need_outcome(self, error);
    json_t *list = all ? json_array() : NULL;
    for (int i = 0; list && i < all->doubts.count; i++) {
        const doubt *own = &all->doubts.items[i];
        json_t *item =
            json_pack("{ss so}", "kind", doubt_kind_name(own->kind), "name", json_text(own->name));
        json_object_update_new(item, describe_place(own->box, own->start, own->end));
        json_array_append_new(list, item);
    }
    return all && (json_object_set_new(call->answer, "doubts", list) == 0 || lf_fail_memory(error));
}

// Puts the edits from that index on into effect, or else takes them back.
static bool apply_edits(studio *self, studio_setup *wanted, int first, bool ok, lf_error *error)
{
    edits *all = &self->review.edits;
    self->review.is_stale = true;
    ok = ok &&
         (!edits_add_boxes(all->items, all->count) ||
          lf_settings_give_regions(&self->setup.settings) ||
          prepare_to_hide(self, &wanted->chain, error)) &&
         studio_change(self, wanted, error);
    all->count = ok ? all->count : first;
    return ok;
}

static bool add_edit(studio *self, edit added, lf_error *error)
{
    studio_setup wanted = self->setup;
    const int first = self->review.edits.count;
    return lf_list_push(&self->review.edits, added, error) &&
           apply_edits(self, &wanted, first, true, error);
}

static const lf_recorded_track *find_track(const studio *self, const char *text, lf_error *error)
{
    const project_outcome *all = need_outcome(self, error);
    int64_t id = 0;
    const lf_recorded_track *track =
        all && parse_int64(&(option_spec){.min = 1, .max = 1e15}, text, &id, error)
            ? lf_record_find(all->record, id)
            : NULL;
    if (all && !track)
        (void)lf_fail(error, "no track has the id '%s'; 'tracks' lists them", text);
    return track;
}

static bool add_sparing(studio *self, const lf_recorded_track *track, bool is_spared,
                        lf_error *error)
{
    return track->is_spared == is_spared || lf_list_push(&self->review.edits,
                                                         edit_of(is_spared ? EDIT_SPARE : EDIT_HIDE,
                                                                 track, time_shown_in(&self->view)),
                                                         error);
}

bool spare_tracks(studio *self, command_call *call, lf_error *error)
{
    const lf_recorded_tracks *tracks = &self->review.plan.outcome->record->tracks;
    const bool is_all = strcmp(call->arguments[0], "all") == 0;
    char *ids = is_all ? NULL
                       : lf_filter_store_keep(&call->store, call->arguments[0],
                                              strlen(call->arguments[0]), error);
    const int first = self->review.edits.count;
    bool is_spared = false,
         ok = is_all ? read_switch(call->arguments[1], &is_spared, error) : ids != NULL;
    for (int i = 0; ok && is_all && i < tracks->count; i++)
        ok = add_sparing(self, tracks->items[i], is_spared, error);
    for (bool is_first = true; ok && ids; is_first = false) {
        const lf_recorded_track *track = find_track(self, strsep(&ids, ","), error);
        is_spared = track && is_first ? track->is_spared : is_spared;
        ok = track && (!is_first || read_switch(call->arguments[1], &is_spared, error)) &&
             add_sparing(self, track, is_spared, error);
    }
    studio_setup wanted = self->setup;
    ok = ok && (!is_spared || plan_is_complete(&self->review.plan) ||
                lf_fail(error, "wait until the search has ended, since a track may yet grow"));
    return apply_edits(self, &wanted, first, ok, error);
}

bool delete_track(studio *self, command_call *call, lf_error *error)
{
    const lf_recorded_track *track = find_track(self, call->arguments[0], error);
    return track && add_edit(self, edit_of(EDIT_DELETE, track, time_shown_in(&self->view)), error);
}

bool split_track(studio *self, command_call *call, lf_error *error)
{
    const lf_recorded_track *track = find_track(self, call->arguments[0], error);
    const double time = time_shown_in(&self->view);
    return track &&
           ((lf_stay_at(track, time) && time > lf_time_within_frame(lf_track_start(track))) ||
            lf_fail(error, "go to a frame of the track, after its first, to split it there")) &&
           add_edit(self, edit_of(EDIT_SPLIT, track, time), error);
}

static bool read_place(const char *text, lf_rect *place, lf_error *error)
{
    return parse_rect(&(option_spec){.min = -LF_MAX_SIDE, .max = 2 * LF_MAX_SIDE}, text, place,
                      error) ||
           lf_fail_usage(error, "expected X,Y,W,H in pixels, not '%s'", text);
}

bool move_track(studio *self, command_call *call, lf_error *error)
{
    const lf_recorded_track *track = find_track(self, call->arguments[0], error);
    if (!track)
        return false;
    edit moved = edit_of(EDIT_MOVE, track, time_shown_in(&self->view));
    return read_place(call->arguments[1], &moved.place, error) && add_edit(self, moved, error);
}

// A time that is left out stays as it is.
static bool read_times(const char *text, edit *own, lf_error *error)
{
    return (read_span(text, &own->start, &own->end, error) && own->start < own->end) ||
           lf_fail_usage(error, "expected START-END such as 2.5-1:30, not '%s'", text);
}

bool set_track_times(studio *self, command_call *call, lf_error *error)
{
    const lf_recorded_track *track = find_track(self, call->arguments[0], error);
    if (!track)
        return false;
    edit timed = edit_of(EDIT_SPAN, track, time_shown_in(&self->view));
    return read_times(call->arguments[1], &timed, error) &&
           ((timed.start < lf_track_end(track) && timed.end > lf_track_start(track)) ||
            lf_fail(error, "the track has no box within those times")) &&
           add_edit(self, timed, error);
}

// What a detector has found stays covered as well.
bool follow_track(studio *self, command_call *call, lf_error *error)
{
    const lf_recorded_track *track = find_track(self, call->arguments[0], error);
    const double time = time_shown_in(&self->view);
    lf_target target = {.time = time, .start = time, .end = INFINITY};
    studio_setup wanted = self->setup;
    if (!track || !read_place(call->arguments[1], &target.bounds, error) ||
        !add_target(&wanted.settings, target, error))
        return false;
    edit ended = edit_of(EDIT_SPAN, track, time);
    ended.end = fmax(time, ended.start);
    const int first = self->review.edits.count;
    return (!follows_target(track) || time >= lf_track_end(track) ||
            lf_list_push(&self->review.edits, ended, error)) &&
           apply_edits(self, &wanted, first, true, error);
}

bool fix_doubt(studio *self, command_call *call, lf_error *error)
{
    const project_outcome *all = need_outcome(self, error);
    int64_t place = 0;
    if (!all)
        return false;
    if (!parse_int64(&(option_spec){.min = 1, .max = all->doubts.count}, call->arguments[0], &place,
                     error))
        return lf_fail_usage(error, "no doubt has the place '%s'; 'doubts' lists them",
                             call->arguments[0]);
    const doubt *own = &all->doubts.items[place - 1];
    return add_edit(self,
                    own->kind == DOUBT_SPARING
                        ? edit_of(EDIT_SPARE, lf_record_find(all->record, own->id), own->start)
                        : (edit){EDIT_BOX, .place = own->box, .start = own->start, .end = own->end},
                    error);
}

static bool edit_sound(studio *self, edit_kind kind, const char *text, lf_error *error)
{
    edit added = {kind, .end = PROJECT_LATEST_TIME};
    return (self->transport.info.has_sound ||
            lf_fail(error, "this input has no sound to change")) &&
           read_times(text, &added, error) && start_review(self, error) &&
           add_edit(self, added, error);
}

bool silence(studio *self, command_call *call, lf_error *error)
{
    return edit_sound(self, EDIT_SILENCE, call->arguments[0], error);
}

bool bleep(studio *self, command_call *call, lf_error *error)
{
    return edit_sound(self, EDIT_BLEEP, call->arguments[0], error);
}

bool restore_sound(studio *self, command_call *call, lf_error *error)
{
    return edit_sound(self, EDIT_SOUND, call->arguments[0], error);
}
