// The chain as the window edits it: steps that can be switched off, and users' files that are
// loaded again when they change. A new version of a file is only a candidate until it has run, so
// that a bad one costs nothing.
#pragma once

#include "filter/notation.h"

#include <sys/stat.h>

typedef struct {
    lf_step step;
    bool on;
} slot;

typedef struct {
    const lf_filter *filter;    // the version in the slots
    const lf_filter *candidate; // a newer one, or null
    bool proven, refused;       // of `filter`: it has run; it cannot
    struct stat status;
    double changed_ms;
    bool unread;     // since it changed
    char *complaint; // about the file as it is now, or null
} watched_file;

typedef struct {
    slot slots[LF_MAX_STEPS];
    int count;
    watched_file files[LF_MAX_STEPS];
    int file_count;
    lf_filter_store store;
    double next_look_ms;
} rack;

// Starts from all zeros. The chain's filters must outlive the rack.
void rack_init(rack *self, const lf_chain *chain);
void rack_free(rack *self);

// Fails only if the rack is full.
bool rack_insert(rack *self, int index, const lf_step *step, bool on, lf_error *error);
void rack_remove(rack *self, int index);

// The first slot that holds that built-in filter, or -1.
int rack_find(const rack *self, const char *name);

// The steps that are on, as the user has set them.
lf_chain rack_as_set(const rack *self);

// The same with the newest candidates, and without the users' filters that cannot run.
lf_chain rack_to_run(const rack *self, bool has_device);

// The file of a step, or null for a built-in filter.
const watched_file *rack_file_of(const rack *self, const lf_filter *filter);

// Call often. True if a file has changed.
bool rack_watch(rack *self);

// The chain has been built. Returns a file whose candidate has thereby taken over, or null.
const watched_file *rack_confirm(rack *self, const lf_chain *chain);

// The chain has failed to compile with this error.
void rack_reject(rack *self, const lf_chain *chain, const lf_error *error);
