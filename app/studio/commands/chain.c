// The commands that edit the chain, and choose how it runs.
#include "studio/commands/commands.h"

#include "cli/messages.h"
#include "filter/table.h"
#include "studio/setting_steps.h"

#include <libavutil/avstring.h>

static bool read_chain(studio *self, command_call *call, lf_chain *chain, lf_error *error)
{
    const lf_format format = self->setup.settings.format;
    *chain = (lf_chain){0};
    lf_unlock(&self->lock);
    const bool ok = lf_chain_parse(chain, call->arguments[0], &call->store, error) &&
                    lf_chain_prepare_assets(chain, &format, warnings, error);
    lf_lock(&self->lock);
    return ok;
}

static bool is_place(const char *text)
{
    return text[0] && !text[strspn(text, "0123456789")];
}

// The index for a place from 1 to `last`, or -1.
static int read_place(const char *text, int last, lf_error *error)
{
    const long place = is_place(text) ? strtol(text, NULL, 10) : 0;
    if (place >= 1 && place <= last)
        return (int)place - 1;
    (void)lf_fail_usage(error, "the chain has no place '%s'", text);
    return -1;
}

static int find_entry(const editable_chain *chain, const char *text, lf_error *error)
{
    if (is_place(text))
        return read_place(text, chain->count, error);
    const int index = editable_chain_find(chain, text);
    if (index < 0)
        (void)lf_fail_usage(error, "the chain has no filter '%s'", text);
    return index;
}

// A built-in filter that the chain lacks is put where it belongs, switched off.
static int find_or_add_entry(editable_chain *chain, const char *text, lf_error *error)
{
    const lf_filter *filter = lf_filter_find(text);
    if (!filter || editable_chain_find(chain, text) >= 0)
        return find_entry(chain, text, error);
    const lf_step step = lf_step_default(filter);
    const int index = filter->traits & (LF_OUTLINES | LF_HIDES)
                          ? chain->count
                          : editable_chain_find(chain, "gray") + 1;
    return editable_chain_insert(chain, index, &step, false, error) ? index : -1;
}

bool set_filters(studio *self, command_call *call, lf_error *error)
{
    lf_chain chain;
    if (!read_chain(self, call, &chain, error))
        return false;
    studio_setup wanted = self->setup;
    editable_chain_init(&wanted.chain, &chain);
    return studio_change(self, &wanted, error);
}

bool add_filter(studio *self, command_call *call, lf_error *error)
{
    lf_chain added;
    if (!read_chain(self, call, &added, error))
        return false;
    studio_setup wanted = self->setup;
    const char *place = call->arguments[1];
    const int index = place ? read_place(place, wanted.chain.count + 1, error) : wanted.chain.count;
    bool ok = index >= 0;
    for (int i = 0; ok && i < added.count; i++)
        ok = editable_chain_insert(&wanted.chain, index + i, &added.steps[i], true, error);
    return ok && studio_change(self, &wanted, error);
}

bool remove_filter(studio *self, command_call *call, lf_error *error)
{
    studio_setup wanted = self->setup;
    const int index = find_entry(&wanted.chain, call->arguments[0], error);
    if (index >= 0)
        editable_chain_remove(&wanted.chain, index);
    return index >= 0 && studio_change(self, &wanted, error);
}

bool move_filter(studio *self, command_call *call, lf_error *error)
{
    studio_setup wanted = self->setup;
    chain_entry *entries = wanted.chain.entries;
    const int from = find_entry(&wanted.chain, call->arguments[0], error),
              to = from < 0 ? -1 : read_place(call->arguments[1], wanted.chain.count, error);
    const int direction = to > from ? 1 : -1;
    for (int i = from; to >= 0 && i != to; i += direction)
        FFSWAP(chain_entry, entries[i], entries[i + direction]);
    return to >= 0 && studio_change(self, &wanted, error);
}

// A name stands for every step with that filter.
static const chain_entry *switch_entries(editable_chain *chain, const char *text, const char *state,
                                         lf_error *error)
{
    const int index = find_or_add_entry(chain, text, error);
    chain_entry *first = &chain->entries[FFMAX(index, 0)];
    if (index < 0 || !read_switch(state, &first->on, error))
        return NULL;
    for (chain_entry *entry = first; !is_place(text) && entry < chain->entries + chain->count;
         entry++)
        entry->on = entry->step.filter == first->step.filter ? first->on : entry->on;
    return first;
}

bool switch_filter_on(editable_chain *chain, const char *name, lf_error *error)
{
    return switch_entries(chain, name, "on", error) != NULL;
}

bool switch_filter(studio *self, command_call *call, lf_error *error)
{
    studio_setup wanted = self->setup;
    const char *text = call->arguments[0];
    const chain_entry *entry = switch_entries(&wanted.chain, text, call->arguments[1], error);
    if (!entry || !studio_change(self, &wanted, error))
        return false;
    const bool needs_template = entry->on && lf_step_uses_regions(&entry->step) &&
                                !lf_settings_give_regions(&wanted.settings);
    if (!is_place(text))
        studio_tell(self, "%s %s%s", text, entry->on ? "on" : "off",
                    needs_template ? ": drag a rectangle to search for it" : "");
    return true;
}

// A setting in a copy of the studio's setup.
typedef struct {
    studio_setup wanted;
    chain_entry *entry;
    int index;
} setting_edit;

static bool begin_edit(const studio *self, const command_call *call, setting_edit *result,
                       lf_error *error)
{
    result->wanted = self->setup;
    const int place = find_or_add_entry(&result->wanted.chain, call->arguments[0], error);
    result->entry = &result->wanted.chain.entries[FFMAX(place, 0)];
    result->index =
        place < 0 ? -1 : lf_step_find_setting(&result->entry->step, call->arguments[1], error);
    return result->index >= 0;
}

// Frames go on while a file loads, and the setup may change meanwhile.
static bool read_asset(studio *self, command_call *call, setting_edit *change, lf_error *error)
{
    const lf_format format = self->setup.settings.format;
    const int index = change->index;
    lf_chain alone = {1, {change->entry->step}};
    lf_unlock(&self->lock);
    const bool ok = lf_step_read(alone.steps, index, call->arguments[2], &call->store, error) &&
                    lf_chain_prepare_assets(&alone, &format, warnings, error);
    lf_lock(&self->lock);
    if (!ok || !begin_edit(self, call, change, error))
        return false;
    lf_step *step = &change->entry->step;
    if (step->filter != alone.steps[0].filter)
        return lf_fail(error, "the chain changed while %s was loading", call->arguments[2]);
    step->values[index] = alone.steps[0].values[index];
    step->assets[index] = alone.steps[0].assets[index];
    return true;
}

bool set_filter(studio *self, command_call *call, lf_error *error)
{
    setting_edit change;
    if (!begin_edit(self, call, &change, error) ||
        !(lf_parameter_takes_asset(lf_step_setting(&change.entry->step, change.index))
              ? read_asset(self, call, &change, error)
              : lf_step_read(&change.entry->step, change.index, call->arguments[2], NULL, error)))
        return false;
    if (!change.entry->on && !is_place(call->arguments[0]))
        studio_tell(self, "%s is switched off", call->arguments[0]);
    return studio_change(self, &change.wanted, error);
}

bool change_filter(studio *self, command_call *call, lf_error *error)
{
    const char *const *arguments = call->arguments;
    setting_edit change;
    double steps = 0;
    if (!begin_edit(self, call, &change, error) ||
        !read_number(arguments[2], -1e6, 1e6, &steps, error))
        return false;
    lf_step *step = &change.entry->step;
    const lf_parameter *setting = lf_step_setting(step, change.index);
    if (lf_parameter_takes_asset(setting))
        return lf_fail_usage(error, "%s: %s is typed, and has no steps", step->filter->name,
                             setting->name);
    lf_step_put(step, change.index,
                setting_step(setting, lf_step_get(step, change.index), (int)steps));
    char buffer[LF_SETTING_LENGTH];
    if (!is_place(arguments[0]))
        studio_tell(self, "%s %s %s%s", arguments[0], arguments[1],
                    lf_step_text(step, change.index, buffer),
                    change.entry->on ? "" : " (it is switched off)");
    return studio_change(self, &change.wanted, error);
}

bool fuse_filters(studio *self, command_call *call, lf_error *error)
{
    studio_setup wanted = self->setup;
    bool fuses = !wanted.settings.unfused;
    if (!read_switch(call->arguments[0], &fuses, error))
        return false;
    wanted.settings.unfused = !fuses;
    studio_tell(self, "%s", fuses ? "filters fused into one pass" : "a pass for each filter");
    return studio_change(self, &wanted, error);
}

bool choose_backend(studio *self, command_call *call, lf_error *error)
{
    const path_selector *selector = self->selector;
    const char *name = call->arguments[0];
    const char *host = lf_backend_name(selector->slots[HOST_SLOT].backend);
    if (name && !av_match_name(name, "cpu,gpu") && !av_match_name(name, host))
        return lf_fail_usage(error, "backend takes cpu or gpu, not '%s'", name);
    const bool on_device =
        name ? av_match_name(name, "gpu") : selector_wanted(selector) == HOST_SLOT;
    const path_slot *device = &selector->slots[DEVICE_SLOT];
    if (on_device && device->broken)
        return lf_fail(error, "%s", device->error.message);
    studio_setup wanted = self->setup;
    wanted.settings.backend = on_device ? LF_BACKEND_GPU : LF_BACKEND_CPU;
    return (on_device || lf_chain_runs_on_host(&selector->runnable.chain, error)) &&
           studio_change(self, &wanted, error);
}
