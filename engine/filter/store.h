// Owns every filter, asset and path loaded through it, so that chains can stay plain values.
#pragma once

#include "core/memory.h"
#include "filter/filter.h"

// All zeros is an empty one.
typedef struct {
    const char *folder; // that relative paths start from; null for the current one
    LF_LIST(void *) blocks;
    LF_LIST(lf_asset *) assets;
} lf_filter_store;

// Takes over a block from malloc, and returns it. A null one is an error.
void *lf_filter_store_own(lf_filter_store *store, void *block, lf_error *error);

// A copy of `length` characters that lasts as long as the store.
char *lf_filter_store_keep(lf_filter_store *store, const char *text, size_t length,
                           lf_error *error);

// Such a copy of a path, which no longer depends on the store's folder.
const char *lf_filter_store_path(lf_filter_store *store, const char *path, lf_error *error);

// Loads the value of a parameter of that type: a path, or a text.
lf_asset *lf_filter_store_asset(lf_filter_store *store, lf_parameter_type type, const char *value,
                                lf_error *error);

// Takes over all that `other` owns.
bool lf_filter_store_adopt(lf_filter_store *store, lf_filter_store *other, lf_error *error);

void lf_filter_store_free(lf_filter_store *store);
