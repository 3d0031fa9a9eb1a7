// The commands that search for what needs no template.
#include "studio/commands/commands.h"

// `adds` says whether it finds more than before.
static bool change_search(studio *self, studio_setup *wanted, bool adds, const char *news,
                          lf_error *error)
{
    const lf_filter *kept = NULL;
    if ((adds && !prepare_for_regions(self, &wanted->chain, &kept, error)) ||
        !studio_change(self, wanted, error))
        return false;
    tell_of_search(self, news, kept);
    return true;
}

static bool switch_kinds(studio *self, unsigned kinds, bool is_on, lf_error *error)
{
    studio_setup wanted = self->setup;
    unsigned *all = &wanted.settings.detection.search.kinds.wanted;
    *all = is_on ? *all | kinds : *all & ~kinds;
    char news[192];
    snprintf(news, sizeof news, "%ssearching for %s", is_on ? "" : "no longer ",
             write_kinds(kinds).text);
    return change_search(self, &wanted, is_on, news, error);
}

bool find_kinds(studio *self, command_call *call, lf_error *error)
{
    const option_spec *spec = option_find(processing_table, "find");
    unsigned kinds = 0;
    bool is_on = false;
    if (!parse_kinds(spec, call->arguments[0], &kinds, error))
        return lf_fail_usage(error, "find takes %s, not '%s'", spec->expected, call->arguments[0]);
    if (!kinds)
        return switch_kinds(self, self->setup.settings.detection.search.kinds.wanted, false, error);
    return read_switch(call->arguments[1], &is_on, error) &&
           switch_kinds(self, kinds, is_on, error);
}

bool find_faces(studio *self, command_call *call, lf_error *error)
{
    const unsigned faces = lf_kind_named("faces");
    bool is_on = self->setup.settings.detection.search.kinds.wanted & faces;
    return read_switch(call->arguments[0], &is_on, error) &&
           switch_kinds(self, faces, is_on, error);
}

void remove_text(lf_texts *list, const char *text)
{
    const int place = lf_texts_find(list, text);
    if (place >= 0)
        list->items[place] = list->items[--list->count];
}

// No message repeats the text, since the window may be on a shared screen.
static bool switch_text(studio *self, command_call *call, studio_setup *wanted, lf_texts *list,
                        lf_error *error)
{
    const char *text =
        lf_filter_store_keep(&call->store, call->arguments[0], strlen(call->arguments[0]), error);
    bool is_on = false;
    if (!text || !read_switch(call->arguments[1], &is_on, error))
        return false;
    if (!is_on)
        remove_text(list, text);
    if (is_on && !parse_texts(NULL, text, list, error))
        return lf_fail_usage(error, "there can be %d texts, each in UTF-8 and of 1 to %d bytes",
                             LF_MOST_TEXTS, LF_LONGEST_QUERY);
    return change_search(self, wanted,
                         is_on && list != &wanted->settings.detection.queries.exceptions,
                         is_on ? "the text is added" : "the text is removed", error);
}

bool find_words(studio *self, command_call *call, lf_error *error)
{
    studio_setup wanted = self->setup;
    return switch_text(self, call, &wanted, &wanted.settings.detection.queries.words, error);
}

bool find_pattern(studio *self, command_call *call, lf_error *error)
{
    studio_setup wanted = self->setup;
    return switch_text(self, call, &wanted, &wanted.settings.detection.queries.patterns, error);
}

bool except_text(studio *self, command_call *call, lf_error *error)
{
    studio_setup wanted = self->setup;
    return switch_text(self, call, &wanted, &wanted.settings.detection.queries.exceptions, error);
}

bool add_target(lf_settings *settings, lf_target target, lf_error *error)
{
    return (!settings->tracking.disabled ||
            lf_fail(error, "nothing can be followed with --no-follow")) &&
           lf_targets_add(&settings->detection.queries.targets, target, error);
}

bool track_target(studio *self, command_call *call, lf_error *error)
{
    studio_setup wanted = self->setup;
    lf_targets *targets = &wanted.settings.detection.queries.targets;
    const char *text = call->arguments[0];
    if (strcmp(text, "none") == 0) {
        targets->count = 0;
        return change_search(self, &wanted, false, "nothing is followed", error);
    }
    lf_targets named = {0};
    if (!parse_target(NULL, text, &named, error))
        return lf_fail_usage(error, "track takes X,Y,W,H in pixels and perhaps @TIME, or none");
    if (!strchr(text, '@'))
        named.items->time = named.items->start = self->view.input.time;
    if (!add_target(&wanted.settings, named.items[0], error))
        return false;
    return change_search(self, &wanted, true, "following it", error);
}
