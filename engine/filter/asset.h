// The value of a parameter that is more than a number: a picture, a colour table or a text. It
// holds what was loaded, and the form in which filters last needed that. Any thread may call.
#pragma once

#include "core/memory.h"
#include "filter/caption.h"
#include "filter/filter.h"

// `name` is the path or the text, and must outlive it.
lf_asset *lf_asset_create(lf_parameter_type type, const char *name, lf_error *error);
void lf_asset_destroy(lf_asset **asset);

const char *lf_asset_name(const lf_asset *asset);
bool lf_asset_is_file(const lf_asset *asset);

// What its user should be told, or null.
const char *lf_asset_warning(const lf_asset *asset);

// Call it now and then, from one thread: it reads a file again that has been saved, which may take
// long. After a failure the last version stays.
typedef enum { LF_ASSET_UNCHANGED, LF_ASSET_RELOADED, LF_ASSET_REFUSED } lf_asset_news;
lf_asset_news lf_asset_refresh(lf_asset *asset, lf_error *error);

// Frees its memory. If it is needed after all, it is loaded again.
void lf_asset_unload(lf_asset *asset);

typedef struct {
    lf_format format;
    lf_layer_style layer;     // of a picture or a text
    lf_caption_style caption; // of a text
} lf_asset_form;

// The caller releases the result's data. It stays the same buffer while nothing changes.
bool lf_asset_prepare(lf_asset *asset, const lf_asset_form *form, lf_prepared *result,
                      lf_error *error);

// Owns every filter, asset and path loaded through it, so that chains can stay plain values. All
// zeros is an empty one.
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
