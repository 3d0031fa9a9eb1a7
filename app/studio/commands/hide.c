// The commands that set up all that is needed to hide something.
#include "studio/commands/commands.h"

#include "filter/table.h"

// It comes first, so that nothing has moved or changed what it is to hide.
static bool insert_blur(editable_chain *chain, lf_extent_choice on, lf_error *error)
{
    lf_step step = lf_step_default(lf_filter_find("blur"));
    step.on = on;
    return editable_chain_insert(chain, 0, &step, true, error);
}

bool prepare_to_hide(const studio *self, editable_chain *chain, lf_error *error)
{
    keep_hiding_everything(self, chain);
    lf_chain resolved = editable_chain_as_set(chain);
    lf_chain_resolve_auto(&resolved, true);
    if (lf_chain_hides_hits(&resolved))
        return true;
    // Outlines were there to show what is found, and would now go out with the result.
    for (int i = 0; i < chain->count; i++)
        chain->entries[i].on &= !(chain->entries[i].step.filter->traits & LF_OUTLINES);
    return insert_blur(chain, LF_ON_HITS, error);
}

static bool hide_background(studio *self, bool is_on, lf_error *error)
{
    studio_setup wanted = self->setup;
    const int index = find_background_filter(&wanted.chain);
    if (!is_on && index >= 0)
        editable_chain_remove(&wanted.chain, index);
    return (!is_on || index >= 0 || insert_blur(&wanted.chain, LF_ON_BACKGROUND, error)) &&
           studio_change(self, &wanted, error);
}

// The change comes first, so that a missing model leaves all as it was.
static bool change_and_review(studio *self, studio_setup *wanted, lf_error *error)
{
    return studio_change(self, wanted, error) &&
           (!self->view.review.is_possible || start_review(self, error));
}

bool hide(studio *self, command_call *call, lf_error *error)
{
    const char *what = call->arguments[0];
    unsigned kinds = 0;
    bool is_on = false;
    const bool is_background = strcmp(what, "background") == 0;
    if (!is_background &&
        (!parse_kinds(option_find(processing_table, "find"), what, &kinds, error) || !kinds))
        return lf_fail_usage(error, "hide takes background, or what --find does, not '%s'", what);
    if (!read_switch(call->arguments[1], &is_on, error) || !leave_demo_job(self, error))
        return false;
    if (is_background)
        return hide_background(self, is_on, error);
    studio_setup wanted = self->setup;
    unsigned *all = &wanted.settings.detection.search.kinds.wanted;
    *all = is_on ? *all | kinds : *all & ~kinds;
    return is_on ? prepare_to_hide(self, &wanted.chain, error) &&
                       change_and_review(self, &wanted, error)
                 : studio_change(self, &wanted, error);
}

bool add_selected_text(studio_setup *setup, const selected_text *text, selection_ref origin,
                       lf_filter_store *store, lf_error *error)
{
    lf_texts *words = &setup->settings.detection.queries.words;
    for (int i = 0; i < text->count; i++) {
        if (lf_texts_find(words, text->lines[i]) >= 0)
            continue;
        if (setup->read_words.count == MOST_READ_WORDS || words->count == LF_MOST_TEXTS)
            return lf_fail(error, "at most %d lines of text can be selected", MOST_READ_WORDS);
        const char *kept =
            lf_filter_store_keep(store, text->lines[i], strlen(text->lines[i]), error);
        if (!kept)
            return false;
        words->items[words->count++] = kept;
        setup->read_words.items[setup->read_words.count++] = (read_word){kept, origin};
    }
    return true;
}

// Sets the manner if that is MANNERS. Without the models for it, text is a thing like any other.
static bool examine(const AVFrame *frame, lf_rect area, const lf_hardware_options *hardware,
                    hiding_manner *manner, selected_text *text, lf_error *error)
{
    if (*manner == MANNER_TEXT)
        return read_selected_text(text, frame, area, *hardware, error) &&
               (text->count > 0 || lf_fail(error, "no text can be read there"));
    if (*manner == MANNERS)
        *manner = !looks_like_screen(frame, area) ? MANNER_FOLLOW
                  : read_selected_text(text, frame, area, *hardware, error) && text->fills_area
                      ? MANNER_TEXT
                      : MANNER_THING;
    return true;
}

// Takes out of the setup what the last selection has added.
static void drop_last_selection(const last_selection *last, studio_setup *setup)
{
    lf_detection_options *detection = &setup->settings.detection;
    detection->queries.targets.count -= last->manner == MANNER_FOLLOW;
    detection->queries.words.count -= last->word_count;
    setup->read_words.count -= last->word_count;
    if (last->manner == MANNER_THING)
        lf_templates_remove_last(&detection->templates);
}

static bool add_selection(studio *self, command_call *call, last_selection *added,
                          const selected_text *text, bool replaces, lf_error *error)
{
    studio_setup wanted = self->setup;
    lf_templates *templates = &wanted.settings.detection.templates;
    // A live input cannot go back to the frame.
    const bool is_file = self->view.review.is_possible;
    const double time = is_file ? lf_frame_time(added->frame) : time_shown_in(&self->view);
    const lf_target target = {added->area, time, is_file ? -INFINITY : time, INFINITY};
    if (!own_templates(&wanted, error))
        return false;
    if (replaces)
        drop_last_selection(&self->selected, &wanted);
    const int words_before = wanted.read_words.count;
    const bool ok =
        prepare_to_hide(self, &wanted.chain, error) &&
        (added->manner == MANNER_TEXT
             ? add_selected_text(&wanted, text, (selection_ref){SELECTED_TEXT, added->area, time},
                                 &call->store, error)
         : added->manner == MANNER_THING
             ? cut_selection(templates, SELECTED_THING, added->frame, added->area, error)
             : add_target(&wanted.settings, target, error));
    added->word_count = wanted.read_words.count - words_before;
    if (!ok)
        lf_templates_free(templates);
    return ok && change_and_review(self, &wanted, error);
}

static bool hide_selection(studio *self, command_call *call, const AVFrame *frame, lf_rect area,
                           const char *manner, bool replaces, lf_error *error)
{
    last_selection added = {.area = area, .manner = manner ? MANNER_TEXT : MANNERS};
    while (added.manner < MANNERS && strcmp(manner, manner_name(added.manner)) != 0)
        added.manner++;
    if (manner && added.manner == MANNERS)
        return lf_fail_usage(error, "expected text, thing or follow, not '%s'", manner);
    if (!(added.frame = av_frame_clone(frame)))
        return lf_fail_memory(error);
    const int64_t changes = self->history.changes;
    selected_text text = {0};
    lf_unlock(&self->lock);
    bool ok = examine(added.frame, area, &self->options.given->processing.hardware, &added.manner,
                      &text, error);
    lf_lock(&self->lock);
    ok = ok &&
         (changes == self->history.changes ||
          lf_fail(error, "the settings changed meanwhile; try again")) &&
         leave_demo_job(self, error) && add_selection(self, call, &added, &text, replaces, error);
    if (ok) {
        added.changes = changes + 1;
        FFSWAP(last_selection, self->selected, added);
        json_object_set_new(call->answer, "as", json_string(manner_name(self->selected.manner)));
    }
    av_frame_free(&added.frame);
    return ok;
}

bool hide_this(studio *self, command_call *call, lf_error *error)
{
    lf_rect area;
    return read_selected_area(self, call->arguments[0], &area, error) &&
           hide_selection(self, call, self->view.picture.source, area, call->arguments[1], false,
                          error);
}

bool hide_as(studio *self, command_call *call, lf_error *error)
{
    return (can_overrule_selection(self) ||
            lf_fail(error, "hide-as must come right after hide-this")) &&
           hide_selection(self, call, self->selected.frame, self->selected.area, call->arguments[0],
                          true, error);
}
