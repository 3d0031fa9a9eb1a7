#include "filter/store.h"

#include "filter/asset.h"

#include <limits.h>
#include <stdio.h>

void *lf_filter_store_own(lf_filter_store *store, void *block, lf_error *error)
{
    if (block ? lf_list_push(&store->blocks, block, error) : lf_fail_memory(error))
        return block;
    free(block);
    return NULL;
}

char *lf_filter_store_keep(lf_filter_store *store, const char *text, size_t length, lf_error *error)
{
    return lf_filter_store_own(store, strndup(text, length), error);
}

const char *lf_filter_store_path(lf_filter_store *store, const char *path, lf_error *error)
{
    char whole[2 * PATH_MAX];
    const bool is_whole = !store->folder || !store->folder[0] || path[0] == '/';
    snprintf(whole, sizeof whole, "%s%s%s", is_whole ? "" : store->folder,
             is_whole || store->folder[strlen(store->folder) - 1] == '/' ? "" : "/", path);
    return lf_filter_store_keep(store, whole, strlen(whole), error);
}

lf_asset *lf_filter_store_asset(lf_filter_store *store, lf_parameter_type type, const char *value,
                                lf_error *error)
{
    const char *name = type == LF_PARAMETER_TEXT
                           ? lf_filter_store_keep(store, value, strlen(value), error)
                           : lf_filter_store_path(store, value, error);
    lf_asset *asset = name ? lf_asset_create(type, name, error) : NULL;
    if (asset && !lf_list_push(&store->assets, asset, error))
        lf_asset_destroy(&asset);
    return asset;
}

bool lf_filter_store_adopt(lf_filter_store *store, lf_filter_store *other, lf_error *error)
{
    if (!lf_list_reserve(&store->assets, other->assets.count, error) ||
        !lf_list_append(&store->blocks, &other->blocks, error) ||
        !lf_list_append(&store->assets, &other->assets, error))
        return false;
    other->blocks.count = other->assets.count = 0;
    return true;
}

void lf_filter_store_free(lf_filter_store *store)
{
    for (int i = 0; i < store->assets.count; i++)
        lf_asset_destroy(&store->assets.items[i]);
    for (int i = 0; i < store->blocks.count; i++)
        free(store->blocks.items[i]);
    free(store->assets.items);
    free(store->blocks.items);
    *store = (lf_filter_store){0};
}
