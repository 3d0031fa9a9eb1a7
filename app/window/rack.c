#include "window/rack.h"

#include "cli/messages.h"
#include "core/clock.h"

#include <libavutil/avstring.h>

static const double look_interval_ms = 30;

const watched_file *rack_file_of(const rack *self, const lf_filter *filter)
{
    for (int i = 0; (filter->traits & LF_FROM_USER) && i < self->file_count; i++)
        if (strcmp(self->files[i].filter->name, filter->name) == 0)
            return &self->files[i];
    return NULL;
}

static watched_file *file_of(rack *self, const lf_filter *filter)
{
    return (watched_file *)rack_file_of(self, filter);
}

static void set_complaint(watched_file *file, const char *text)
{
    free(file->complaint);
    file->complaint = text ? strdup(text) : NULL;
    if (text)
        say("%s", text);
}

void rack_init(rack *self, const lf_chain *chain)
{
    lf_error cannot_be_full;
    for (int i = 0; i < chain->count; i++)
        rack_insert(self, i, &chain->steps[i], true, &cannot_be_full);
}

void rack_free(rack *self)
{
    for (int i = 0; i < self->file_count; i++)
        free(self->files[i].complaint);
    lf_filter_store_free(&self->store);
}

bool rack_insert(rack *self, int index, const lf_step *step, bool on, lf_error *error)
{
    if (self->count == LF_MAX_STEPS)
        return lf_fail(error, "a chain holds at most %d filters", LF_MAX_STEPS);
    memmove(&self->slots[index + 1], &self->slots[index],
            (size_t)(self->count++ - index) * sizeof(slot));
    const watched_file *known = rack_file_of(self, step->filter);
    self->slots[index] = (slot){known ? lf_step_carry_over(step, known->filter) : *step, on};
    if (!known && (step->filter->traits & LF_FROM_USER)) {
        watched_file *file = &self->files[self->file_count++];
        *file = (watched_file){.filter = step->filter};
        stat(step->filter->name, &file->status);
    }
    return true;
}

void rack_remove(rack *self, int index)
{
    watched_file *file = file_of(self, self->slots[index].step.filter);
    memmove(&self->slots[index], &self->slots[index + 1],
            (size_t)(--self->count - index) * sizeof(slot));
    for (int i = 0; file && i < self->count; i++)
        file = self->slots[i].step.filter == file->filter ? NULL : file;
    if (file) {
        free(file->complaint);
        *file = self->files[--self->file_count];
    }
}

int rack_find(const rack *self, const char *name)
{
    for (int i = 0; i < self->count; i++)
        if (self->slots[i].step.filter == lf_filter_find(name))
            return i;
    return -1;
}

lf_chain rack_as_set(const rack *self)
{
    lf_chain chain = {0};
    for (int i = 0; i < self->count; i++)
        if (self->slots[i].on)
            chain.steps[chain.count++] = self->slots[i].step;
    return chain;
}

lf_chain rack_to_run(const rack *self, bool has_device)
{
    lf_chain chain = {0};
    for (const slot *item = self->slots; item < self->slots + self->count; item++) {
        const watched_file *file = rack_file_of(self, item->step.filter);
        if (item->on && (!file || (has_device && (file->candidate || !file->refused))))
            chain.steps[chain.count++] = file && file->candidate
                                             ? lf_step_carry_over(&item->step, file->candidate)
                                             : item->step;
    }
    return chain;
}

static bool same_status(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

// Editors empty or move a file before they write it, so it must stay the same for two looks.
static bool look_at(watched_file *file, lf_filter_store *store)
{
    struct stat status = {0};
    stat(file->filter->name, &status);
    if (!same_status(&status, &file->status)) {
        file->status = status;
        file->changed_ms = lf_now_ms();
        file->unread = true;
        return false;
    }
    if (!file->unread)
        return false;
    file->unread = false;
    lf_error error;
    file->candidate = lf_filter_store_load(store, file->filter->name, &error);
    if (!file->candidate)
        set_complaint(file, error.message);
    return true;
}

bool rack_watch(rack *self)
{
    if (lf_now_ms() < self->next_look_ms)
        return false;
    self->next_look_ms = lf_now_ms() + look_interval_ms;
    bool changed = false;
    for (int i = 0; i < self->file_count; i++)
        changed |= look_at(&self->files[i], &self->store);
    return changed;
}

const watched_file *rack_confirm(rack *self, const lf_chain *chain)
{
    const watched_file *renewed = NULL;
    for (const lf_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        watched_file *file = file_of(self, step->filter);
        if (!file)
            continue;
        for (slot *item = self->slots; item < self->slots + self->count; item++)
            if (item->step.filter == file->filter)
                item->step = lf_step_carry_over(&item->step, step->filter);
        file->filter = step->filter;
        file->proven = true;
        file->refused = false;
        if (file->candidate == step->filter) {
            file->candidate = NULL;
            set_complaint(file, NULL);
            renewed = file;
        }
    }
    return renewed;
}

// A version that has not run is the likelier cause, and so is the one that the error names.
static const lf_filter *likeliest_cause(const rack *self, const lf_chain *chain,
                                        const char *message)
{
    const lf_filter *cause = NULL;
    int highest = -1;
    for (const lf_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        const watched_file *file = rack_file_of(self, step->filter);
        const char *rest = "";
        av_strstart(message, step->filter->name, &rest);
        const int suspicion =
            2 * !(file && file->proven && file->filter == step->filter) + (*rest == ':');
        if ((step->filter->traits & LF_FROM_USER) && suspicion > highest) {
            highest = suspicion;
            cause = step->filter;
        }
    }
    return cause;
}

void rack_reject(rack *self, const lf_chain *chain, const lf_error *error)
{
    const lf_filter *cause = likeliest_cause(self, chain, error->message);
    watched_file *file = cause ? file_of(self, cause) : NULL;
    // Anything else is a version that has been replaced since.
    if (!file || (cause != file->candidate && cause != file->filter))
        return;
    if (cause == file->candidate)
        file->candidate = NULL;
    else
        file->refused = true;
    set_complaint(file, error->message);
}
