// The commands that load a preset, or lay a look over the chain.
#include "studio/commands/commands.h"

#include "cli/messages.h"
#include "cli/records.h"
#include "filter/table.h"
#include "settings/presets.h"
#include "settings/templates.h"

#include <libavutil/avstring.h>

// A preset, and the templates that it names.
typedef struct {
    processing_options given;
    lf_templates templates;
} preset;

// The studio's lock is released while the files are read, so that frames go on. Free the result
// after a failure too.
static bool read_preset(studio *self, command_call *call, const char *path, preset *result,
                        lf_error *error)
{
    const lf_format format = self->setup.settings.format;
    processing_options *given = &result->given;
    lf_unlock(&self->lock);
    bool ok = preset_load(given, path, error) &&
              lf_chain_prepare_assets(&given->chain, &format, warnings, error) &&
              load_templates(&given->templates, &format, warnings, &result->templates, error);
    lf_lock(&self->lock);
    return ok && lf_filter_store_adopt(&call->store, &given->store, error);
}

static void free_preset(preset *self)
{
    lf_templates_free(&self->templates);
    processing_free(&self->given);
}

static bool may_hide(const lf_step *step)
{
    return (step->filter->traits & (LF_HIDES | LF_COVERS | LF_FROM_USER)) || step->on >= LF_ON_HITS;
}

// Steps are compared by their text, because each loading of a file makes new filters and assets.
static bool read_alike(const lf_step *a, const lf_step *b)
{
    bool same = strcmp(a->filter->name, b->filter->name) == 0;
    for (int i = 0; same && (lf_step_setting(a, i) || lf_step_setting(b, i)); i++) {
        char first[LF_SETTING_LENGTH], second[LF_SETTING_LENGTH];
        same = lf_step_setting(a, i) && lf_step_setting(b, i) &&
               strcmp(lf_step_text(a, i, first), lf_step_text(b, i, second)) == 0;
    }
    return same;
}

// Keeps only the filters that may hide, apart from those that `coming` has too. What a filter
// covers depends on the picture that it gets, so all the filters before one that covers stay as
// well.
static void keep_only_hiding(editable_chain *chain, const lf_chain *coming)
{
    bool is_needed = false;
    for (int i = chain->count - 1; i >= 0; i--) {
        const chain_entry *entry = &chain->entries[i];
        bool stays = entry->on && may_hide(&entry->step);
        for (int other = 0; other < coming->count; other++)
            stays &= !read_alike(&entry->step, &coming->steps[other]);
        if (!entry->on || !(stays || is_needed))
            editable_chain_remove(chain, i);
        else
            is_needed |= (entry->step.filter->traits & (LF_COVERS | LF_FROM_USER)) != 0;
    }
}

// Puts the present templates before the preset's, and leaves out the duplicates among the latter.
static bool keep_templates(preset *loaded, const lf_templates *present, lf_error *error)
{
    lf_templates all = {0};
    bool ok = lf_templates_copy(&all, present, error);
    for (int i = 0; ok && i < loaded->templates.count; i++) {
        const lf_templates one = {&loaded->templates.items[i], 1, 1};
        int known = 0;
        for (int other = 0; other < present->count; other++)
            known += lf_templates_common(&one, &(lf_templates){&present->items[other], 1, 1});
        ok = known || lf_templates_copy(&all, &one, error);
    }
    lf_templates_free(&loaded->templates);
    loaded->templates = all;
    return ok;
}

static void take_search(lf_settings *settings, const processing_options *given)
{
    settings->detection.search = given->search;
    settings->detection.queries = given->queries;
    settings->tracking = given->tracking;
    settings->all_boxes = given->all_boxes;
}

// Its exceptions are left out, since they would hide less.
static bool add_queries(lf_queries *queries, const lf_queries *more, lf_error *error)
{
    const lf_targets *targets = &more->targets;
    bool ok = true;
    for (int i = 0; ok && i < more->words.count; i++)
        ok = parse_texts(NULL, more->words.items[i], &queries->words, error);
    for (int i = 0; ok && i < more->patterns.count; i++)
        ok = parse_texts(NULL, more->patterns.items[i], &queries->patterns, error);
    for (int i = lf_targets_begin(targets, &queries->targets) ? targets->count : 0;
         ok && i < targets->count; i++)
        ok = lf_targets_add(&queries->targets, targets->items[i], error);
    return ok;
}

// `kept` gets the names of what stays although the preset would have replaced it.
static bool apply_preset(studio *self, preset *loaded, bool keeps_hiding, char *kept, size_t size,
                         lf_error *error)
{
    const processing_options *given = &loaded->given;
    studio_setup wanted = self->setup;
    editable_chain *chain = &wanted.chain;
    const bool has_templates = loaded->templates.count > 0,
               has_search = has_templates || given->preset_has_search,
               keeps_search = keeps_hiding && studio_hides_hits(self);
    if (has_templates || processing_finds_kinds(given))
        keep_hiding_everything(self, chain);
    if (given->chooses_chain && keeps_hiding)
        keep_only_hiding(chain, &given->chain);
    else if (given->chooses_chain)
        editable_chain_init(chain, &(lf_chain){0});
    for (int i = 0; given->chooses_chain && i < chain->count; i++)
        av_strlcatf(kept, size, "%s%s", i ? ", " : "",
                    av_basename(chain->entries[i].step.filter->name));
    for (int i = 0; i < given->chain.count; i++)
        if (!editable_chain_insert(chain, chain->count, &given->chain.steps[i], true, error))
            return false;
    if (has_templates && keeps_search &&
        !keep_templates(loaded, &self->setup.settings.detection.templates, error))
        return false;
    if (has_templates) {
        wanted.settings.detection.templates = loaded->templates;
        loaded->templates = (lf_templates){0};
    }
    if (has_search && keeps_search)
        av_strlcatf(kept, size, "%sthe templates and search settings", kept[0] ? ", " : "");
    else if (has_search)
        take_search(&wanted.settings, given);
    wanted.settings.detection.search.kinds.wanted |= given->search.kinds.wanted;
    return add_queries(&wanted.settings.detection.queries, &given->queries, error) &&
           studio_change(self, &wanted, error);
}

bool load_preset(studio *self, command_call *call, lf_error *error)
{
    const char *manner = call->arguments[1];
    if (manner && strcmp(manner, "keep") != 0)
        return lf_fail_usage(error, "preset takes a file, and perhaps 'keep'");
    const char *path = lf_filter_store_path(&call->store, call->arguments[0], error);
    preset loaded = {.given = processing_defaults};
    char kept[256] = "";
    const bool ok = path && read_preset(self, call, path, &loaded, error) &&
                    apply_preset(self, &loaded, manner != NULL, kept, sizeof kept, error);
    if (ok)
        studio_tell(self, "loaded %s%s%s", call->arguments[0],
                    kept[0] ? "; kept, so that no less is hidden: " : "", kept);
    free_preset(&loaded);
    return ok;
}

// A look comes after all that hides, so it cannot change what that sees. Outlines and captions
// at the end stay there, and keep their colours.
static int place_of_look(const editable_chain *chain)
{
    int index = chain->count;
    while (index > 0 && !may_hide(&chain->entries[index - 1].step) &&
           (chain->entries[index - 1].step.filter->traits & (LF_OUTLINES | LF_PLACED)))
        index--;
    return index;
}

bool apply_look(studio *self, const char *name, const lf_chain *steps, lf_error *error)
{
    studio_setup wanted = self->setup;
    editable_chain *chain = &wanted.chain;
    for (int i = chain->count - 1; i >= 0; i--) {
        chain_entry *entry = &chain->entries[i];
        if (entry->look && !may_hide(&entry->step))
            editable_chain_remove(chain, i);
        else
            entry->look = NULL;
    }
    const int place = place_of_look(chain);
    for (int i = 0; i < steps->count; i++) {
        if (!editable_chain_insert(chain, place + i, &steps->steps[i], true, error))
            return false;
        chain->entries[place + i].look = name;
    }
    return studio_change(self, &wanted, error);
}

bool read_look(studio *self, command_call *call, const look *wanted, lf_chain *steps,
               lf_error *error)
{
    preset loaded = {.given = processing_defaults};
    char path[PATH_MAX];
    const bool ok = look_path(wanted, path, error) && read_preset(self, call, path, &loaded, error);
    *steps = loaded.given.chain;
    free_preset(&loaded);
    return ok;
}

bool choose_look(studio *self, command_call *call, lf_error *error)
{
    if (av_strcasecmp(call->arguments[0], "none") == 0) {
        studio_tell(self, "no look");
        return apply_look(self, NULL, &(lf_chain){0}, error);
    }
    const look *chosen = look_find(call->arguments[0], error);
    lf_chain steps;
    if (!chosen || !read_look(self, call, chosen, &steps, error) ||
        !apply_look(self, chosen->name, &steps, error))
        return false;
    studio_tell(self, "%s: %s", chosen->name, chosen->help);
    return true;
}

bool list_looks(studio *self, command_call *call, lf_error *error)
{
    (void)self;
    json_t *list = json_array();
    if (json_object_set_new(call->answer, "looks", list) != 0)
        return lf_fail_memory(error);
    for (const look *each = looks; each < looks + LOOK_COUNT; each++) {
        char path[PATH_MAX];
        if (!look_path(each, path, error))
            return false;
        json_array_append_new(list, json_pack("{ssssso}", "name", each->name, "help", each->help,
                                              "file", json_text(path)));
    }
    return true;
}
