#include "studio/editable_chain.h"

#include "cli/messages.h"
#include "core/clock.h"

#include <libavutil/avstring.h>

const watched_file *editable_chain_file(const editable_chain *self, const lf_filter *filter)
{
    for (int i = 0; (filter->traits & LF_FROM_USER) && i < self->file_count; i++)
        if (strcmp(self->files[i].filter->name, filter->name) == 0)
            return &self->files[i];
    return NULL;
}

static watched_file *file_of(editable_chain *self, const lf_filter *filter)
{
    return (watched_file *)editable_chain_file(self, filter);
}

static const char *complain(watched_file *file, const char *text, lf_filter_store *store)
{
    lf_error ignored;
    say_lines(text);
    return file->complaint = lf_filter_store_keep(store, text, strlen(text), &ignored);
}

void editable_chain_init(editable_chain *self, const lf_chain *chain)
{
    lf_error cannot_be_full;
    self->count = self->file_count = 0;
    for (int i = 0; i < chain->count; i++)
        editable_chain_insert(self, i, &chain->steps[i], true, &cannot_be_full);
}

bool editable_chain_insert(editable_chain *self, int index, const lf_step *step, bool on,
                           lf_error *error)
{
    if (self->count == LF_MAX_STEPS)
        return lf_fail(error, "a chain holds at most %d filters", LF_MAX_STEPS);
    memmove(&self->entries[index + 1], &self->entries[index],
            (size_t)(self->count++ - index) * sizeof(chain_entry));
    const watched_file *known = editable_chain_file(self, step->filter);
    self->entries[index] =
        (chain_entry){known ? lf_step_carry_over(step, known->filter) : *step, on, NULL};
    if (!known && (step->filter->traits & LF_FROM_USER)) {
        watched_file *file = &self->files[self->file_count++];
        *file = (watched_file){.filter = step->filter, .watch = lf_watch_begin(step->filter->name)};
    }
    return true;
}

void editable_chain_remove(editable_chain *self, int index)
{
    watched_file *file = file_of(self, self->entries[index].step.filter);
    memmove(&self->entries[index], &self->entries[index + 1],
            (size_t)(--self->count - index) * sizeof(chain_entry));
    for (int i = 0; file && i < self->count; i++)
        file = self->entries[i].step.filter == file->filter ? NULL : file;
    if (file)
        *file = self->files[--self->file_count];
}

int editable_chain_find(const editable_chain *self, const char *name)
{
    for (int i = 0; i < self->count; i++) {
        const lf_filter *filter = self->entries[i].step.filter;
        if (filter->traits & LF_FROM_USER
                ? strcmp(av_basename(filter->name), av_basename(name)) == 0
                : filter == lf_filter_find(name))
            return i;
    }
    return -1;
}

lf_chain editable_chain_as_set(const editable_chain *self)
{
    lf_chain chain = {0};
    for (int i = 0; i < self->count; i++)
        if (self->entries[i].on)
            chain.steps[chain.count++] = self->entries[i].step;
    return chain;
}

lf_chain editable_chain_to_run(const editable_chain *self, uint64_t *left_out)
{
    lf_chain chain = editable_chain_as_set(self);
    *left_out = 0;
    for (int i = 0; i < chain.count; i++) {
        const watched_file *file = editable_chain_file(self, chain.steps[i].filter);
        if (file && file->candidate)
            chain.steps[i] = lf_step_carry_over(&chain.steps[i], file->candidate);
        else if (file && file->refused)
            *left_out |= UINT64_C(1) << i;
    }
    return chain;
}

static bool look_at(watched_file *file, lf_filter_store *store)
{
    if (!lf_watch_look(&file->watch, file->filter->name))
        return false;
    lf_error error;
    file->failed = NULL;
    file->candidate = lf_filter_store_load(store, file->filter->name, &error);
    if (!file->candidate)
        complain(file, error.message, store);
    return true;
}

static bool has_failed_with(const failed_run *run, const lf_step *set)
{
    const lf_step step = set->filter == run->version ? *set : lf_step_carry_over(set, run->version);
    bool found = false;
    for (int i = 0; !found && i < run->tried.count; i++) {
        found = run->tried.steps[i].filter == step.filter;
        for (int j = 0; found && j < lf_filter_parameter_count(step.filter); j++)
            found = lf_step_same_setting(&run->tried.steps[i], &step, j);
    }
    return found;
}

static bool retry_if_changed(const editable_chain *self, watched_file *file)
{
    if (!file->failed)
        return false;
    const lf_chain set = editable_chain_as_set(self);
    bool is_same = lf_chain_same_kernels(&set, &file->failed->set);
    for (const lf_step *step = set.steps; step < set.steps + set.count; step++)
        is_same &= step->filter != file->filter || has_failed_with(file->failed, step);
    if (is_same)
        return false;
    file->candidate = file->failed->version;
    file->failed = NULL;
    file->watch.changed_ms = lf_now_ms();
    return true;
}

bool editable_chain_watch(editable_chain *self, lf_filter_store *store)
{
    bool changed = false;
    for (int i = 0; i < self->file_count; i++)
        changed |= retry_if_changed(self, &self->files[i]);
    if (lf_now_ms() < self->next_look_ms)
        return changed;
    self->next_look_ms = lf_now_ms() + LF_WATCH_INTERVAL_MS;
    for (int i = 0; i < self->file_count; i++)
        changed |= look_at(&self->files[i], store);
    return changed;
}

static void use_version(editable_chain *self, watched_file *file, const lf_filter *version)
{
    for (chain_entry *entry = self->entries; entry < self->entries + self->count; entry++)
        if (entry->step.filter == file->filter)
            entry->step = lf_step_carry_over(&entry->step, version);
    file->filter = version;
}

const watched_file *editable_chain_confirm(editable_chain *self, const lf_chain *chain)
{
    const watched_file *renewed = NULL;
    for (const lf_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        watched_file *file = file_of(self, step->filter);
        // A build may have been under way when the same version failed in a frame.
        if (!file || (file->failed && step->filter == file->failed->version))
            continue;
        if (step->filter != file->filter)
            file->earlier = file->proven && !file->refused ? file->filter : NULL;
        use_version(self, file, step->filter);
        file->proven = true;
        file->refused = false;
        if (file->candidate == step->filter) {
            file->candidate = NULL;
            file->complaint = NULL;
            renewed = file;
        }
    }
    return renewed;
}

// The error names the filter that hung or crashed. For a compiler's it is only a likelier cause,
// and a version that has not run even more so.
static const lf_filter *likeliest_cause(const editable_chain *self, const lf_chain *chain,
                                        bool compiled, const char *message)
{
    const lf_filter *cause = NULL;
    int highest = -1;
    for (const lf_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        const watched_file *file = editable_chain_file(self, step->filter);
        const char *rest = "";
        av_strstart(message, step->filter->name, &rest);
        const bool is_new = !(file && file->proven && file->filter == step->filter);
        const int suspicion = 2 * (is_new && !compiled) + (*rest == ':');
        if ((step->filter->traits & LF_FROM_USER) && suspicion > highest) {
            highest = suspicion;
            cause = step->filter;
        }
    }
    return cause;
}

const char *editable_chain_reject(editable_chain *self, const lf_chain *chain, bool compiled,
                                  const lf_error *error, lf_filter_store *store)
{
    const lf_filter *cause = likeliest_cause(self, chain, compiled, error->message);
    watched_file *file = cause ? file_of(self, cause) : NULL;
    // Anything else is a version that has been replaced since.
    if (!file || (cause != file->candidate && cause != file->filter))
        return NULL;
    const bool is_newest = cause == file->candidate || (!file->candidate && !file->failed);
    if (cause == file->candidate) {
        file->candidate = NULL;
    } else if (compiled && file->earlier) {
        use_version(self, file, file->earlier);
        file->earlier = NULL;
    } else {
        file->refused = true;
    }
    lf_error ignored;
    failed_run *run =
        compiled && is_newest ? lf_filter_store_own(store, malloc(sizeof *run), &ignored) : NULL;
    if (run) {
        *run = (failed_run){cause, *chain, editable_chain_as_set(self)};
        file->failed = run;
    }
    return complain(file, error->message, store);
}
