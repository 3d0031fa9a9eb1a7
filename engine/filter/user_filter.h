// Filters from users' files, which have the form of the built-in ones. Their FILTER(...) is read
// here; the rest is for the OpenCL compiler.
#pragma once

#include "core/memory.h"
#include "filter/filter.h"

// In a user's filter's `source`, this word and blanks stand where FILTER(...) stood, so that
// everything else keeps its line and column.
#define LF_HEAD_MARK "LF_TOP"

// Owns every filter loaded through it, so that chains can stay plain values. All zeros is an empty
// one.
typedef struct {
    const char *folder; // that relative paths start from; null for the current one
    LF_LIST(void *) blocks;
} lf_filter_store;

// Whether a name in a chain stands for a file.
bool lf_is_filter_path(const char *name);

// Reads the file as it is now. An error in it begins with PATH:LINE.
const lf_filter *lf_filter_store_load(lf_filter_store *store, const char *path, lf_error *error);

// A copy of `length` characters that lasts as long as the store.
char *lf_filter_store_keep(lf_filter_store *store, const char *text, size_t length,
                           lf_error *error);

// Such a copy of a path, which no longer depends on the store's folder.
const char *lf_filter_store_path(lf_filter_store *store, const char *path, lf_error *error);

// Takes over all that `other` owns.
bool lf_filter_store_adopt(lf_filter_store *store, lf_filter_store *other, lf_error *error);

void lf_filter_store_free(lf_filter_store *store);
