// The commands that change the templates and their search. None makes a filter hide less as a side
// effect.
#include "studio/commands/commands.h"

#include "cli/messages.h"
#include "settings/templates.h"

const lf_filter *keep_hiding_everything(const studio *self, editable_chain *chain)
{
    const lf_filter *kept = NULL;
    for (chain_entry *entry = chain->entries;
         !lf_settings_give_regions(&self->setup.settings) && entry < chain->entries + chain->count;
         entry++) {
        if (entry->on && entry->step.on == LF_ON_DEFAULT &&
            (entry->step.filter->traits & LF_HIDES)) {
            entry->step.on = LF_ON_ALL;
            kept = entry->step.filter;
        }
    }
    return kept;
}

bool prepare_for_regions(const studio *self, editable_chain *chain, const lf_filter **kept,
                         lf_error *error)
{
    *kept = keep_hiding_everything(self, chain);
    lf_chain resolved = editable_chain_as_set(chain);
    lf_chain_resolve_auto(&resolved, true);
    return lf_chain_covers_regions(&resolved) || switch_filter_on(chain, "highlight", error);
}

void tell_of_search(studio *self, const char *news, const lf_filter *kept)
{
    studio_tell(self, "%s%s%s%s", news, kept ? "; " : "", kept ? kept->name : "",
                kept ? " stays on the whole picture until you set on=hits" : "");
}

static bool search_for(studio *self, const lf_templates *added, bool replaces, lf_error *error)
{
    studio_setup wanted = self->setup;
    lf_templates *templates = &wanted.settings.detection.templates;
    *templates = (lf_templates){0};
    const lf_filter *kept = NULL;
    if (!(replaces ||
          lf_templates_copy(templates, &self->setup.settings.detection.templates, error)) ||
        !lf_templates_copy(templates, added, error) ||
        !prepare_for_regions(self, &wanted.chain, &kept, error)) {
        lf_templates_free(templates);
        return false;
    }
    if (!studio_change(self, &wanted, error))
        return false;
    const lf_template *last = &added->items[added->count - 1];
    char news[64];
    snprintf(news, sizeof news, "searching for %d×%d pixels", last->width, last->height);
    tell_of_search(self, news, kept);
    return true;
}

bool add_template(studio *self, command_call *call, lf_error *error)
{
    const lf_format format = self->setup.settings.format;
    const char *path = lf_filter_store_path(&call->store, call->arguments[0], error);
    lf_templates added = {0};
    lf_unlock(&self->lock);
    bool ok = path && load_template_path(path, &format, warnings, &added, error);
    lf_lock(&self->lock);
    ok = ok && search_for(self, &added, false, error);
    lf_templates_free(&added);
    return ok;
}

bool read_selected_area(const studio *self, const char *text, lf_rect *area, lf_error *error)
{
    const AVFrame *frame = self->view.picture.source;
    if (!parse_rect(&(option_spec){.max = LF_MAX_SIDE}, text, area, error))
        return lf_fail_usage(error, "expected X,Y,W,H in pixels, not '%s'", text);
    if (!frame)
        return lf_fail(error, "there is no picture yet");
    return lf_rect_encloses(lf_frame_bounds(frame), *area) ||
           lf_fail(error, "%s is not within the %dx%d picture", text, frame->width, frame->height);
}

bool select_template(studio *self, command_call *call, lf_error *error)
{
    const char *manner = call->arguments[1];
    lf_rect area;
    if (manner && strcmp(manner, "add") != 0)
        return lf_fail_usage(error, "select takes X,Y,W,H in pixels, and perhaps 'add'");
    if (!read_selected_area(self, call->arguments[0], &area, error))
        return false;
    lf_templates added = {0};
    const bool ok =
        cut_selection(&added, SELECTED_TEMPLATE, self->view.picture.source, area, error) &&
        search_for(self, &added, !manner && !studio_hides_hits(self), error);
    lf_templates_free(&added);
    return ok;
}

bool remove_template(studio *self, command_call *call, lf_error *error)
{
    (void)call;
    studio_setup wanted = self->setup;
    lf_templates *templates = &wanted.settings.detection.templates;
    if (templates->count == 0)
        return lf_fail(error, "there is no template");
    templates->count--;
    if (!own_templates(&wanted, error))
        return false;
    studio_tell(self, "templates left: %d", templates->count);
    return studio_change(self, &wanted, error);
}

bool set_min_score(studio *self, command_call *call, lf_error *error)
{
    studio_setup wanted = self->setup;
    lf_search_options *search = &wanted.settings.detection.search;
    const char *text = call->arguments[0];
    const double step = search->method == LF_SSD ? 0.005 : 0.02;
    const int direction = (strcmp(text, "up") == 0) - (strcmp(text, "down") == 0);
    if (direction)
        search->min_score = av_clipd(lf_min_score(search) + direction * step, step, 1);
    else if (!read_number(text, 0.001, 1, &search->min_score, error))
        return false;
    // What is kept from the old limit would blur the effect of the new one.
    self->forgets_tracks = !studio_hides_hits(self);
    studio_tell(self, "score limit %g", search->min_score);
    return studio_change(self, &wanted, error);
}

bool set_perspective(studio *self, command_call *call, lf_error *error)
{
    studio_setup wanted = self->setup;
    bool *is_on = &wanted.settings.detection.search.perspective;
    if (!read_switch(call->arguments[0], is_on, error) || !studio_change(self, &wanted, error))
        return false;
    studio_tell(self, "templates are found %s", *is_on ? "from any side" : "only from the front");
    return true;
}

bool spare_id(studio *self, command_call *call, lf_error *error)
{
    if (self->review.is_on)
        return spare_tracks(self, call, error);
    studio_setup wanted = self->setup;
    lf_spared *spared = &wanted.settings.spared, named = {0};
    if (!parse_ids(NULL, call->arguments[0], &named, error) || named.count > 1)
        return lf_fail_usage(error, "spare takes an id, not '%s'", call->arguments[0]);
    const int64_t id = named.ids[0];
    const int place = lf_spared_find(spared, id);
    bool is_spared = place >= 0;
    if (!read_switch(call->arguments[1], &is_spared, error))
        return false;
    if (place >= 0)
        spared->ids[place] = spared->ids[--spared->count];
    if (is_spared && spared->count == LF_MOST_SPARED)
        return lf_fail(error, "at most %d ids can be spared", LF_MOST_SPARED);
    if (is_spared)
        spared->ids[spared->count++] = id;
    studio_tell(self, "%" PRId64 " is %sspared", id, is_spared ? "" : "no longer ");
    return studio_change(self, &wanted, error);
}
