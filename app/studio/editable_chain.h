// The chain as the studio edits it: steps that can be switched off, and users' files that are
// loaded again when they change. A new version of a file is only a candidate until it has run, so
// that a bad one costs nothing. It is a plain value; its filters and texts are in a store.
#pragma once

#include "core/os/file_watch.h"
#include "filter/notation.h"

typedef struct {
    lf_step step;
    bool on;
    const char *look; // the name of the look that brought it, or null
} chain_entry;

// A hang or a crash. Other values or another chain make the version a candidate again.
typedef struct {
    const lf_filter *version;
    lf_chain tried, set; // what the backend had, and the user
} failed_run;

typedef struct {
    const lf_filter *filter;    // the version in the entries
    const lf_filter *candidate; // a newer one, or null
    const lf_filter *earlier;   // the good one that `filter` replaced, or null
    bool proven, refused;       // of `filter`: it has run; it cannot
    const failed_run *failed;   // of the newest version that compiles, or null
    lf_file_watch watch;
    const char *complaint; // about the file as it is now, or null
} watched_file;

// All zeros is an empty one.
typedef struct {
    chain_entry entries[LF_MAX_STEPS];
    int count;
    watched_file files[LF_MAX_STEPS];
    int file_count;
    double next_look_ms;
} editable_chain;

void editable_chain_init(editable_chain *self, const lf_chain *chain);

// Fails only if it is full.
bool editable_chain_insert(editable_chain *self, int index, const lf_step *step, bool on,
                           lf_error *error);
void editable_chain_remove(editable_chain *self, int index);

// The first entry with that built-in filter or that file, or -1.
int editable_chain_find(const editable_chain *self, const char *name);

// The steps that are on, as the user has set them.
lf_chain editable_chain_as_set(const editable_chain *self);

// The same with the newest candidates. `left_out` gets a bit for each step that cannot run.
lf_chain editable_chain_to_run(const editable_chain *self, uint64_t *left_out);

// The file of a step, or null for a built-in filter.
const watched_file *editable_chain_file(const editable_chain *self, const lf_filter *filter);

// Call often. True if a file has changed, or is to be tried again.
bool editable_chain_watch(editable_chain *self, lf_filter_store *store);

// The chain has been built. Returns a file whose candidate has thereby taken over, or null.
const watched_file *editable_chain_confirm(editable_chain *self, const lf_chain *chain);

// The chain has failed with this error: to compile, or after that to run. Returns the complaint
// that a file has thereby got, or null.
const char *editable_chain_reject(editable_chain *self, const lf_chain *chain, bool compiled,
                                  const lf_error *error, lf_filter_store *store);
