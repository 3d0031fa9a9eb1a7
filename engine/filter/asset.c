#include "filter/asset.h"

#include "core/os/file_watch.h"
#include "filter/cube.h"
#include "media/read/image.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>

// All zeros is an empty one.
typedef struct {
    AVFrame *picture;
    lf_cube *cube;
    lf_caption *caption;
    lf_asset_form form;
    lf_prepared prepared; // for that form, if it has data
} contents;

struct lf_asset {
    lf_parameter_type type;
    const char *name;
    char warning[256];
    lf_file_watch watch;
    pthread_mutex_t lock;
    contents held;
};

static void free_contents(contents *self)
{
    av_frame_free(&self->picture);
    lf_cube_free(&self->cube);
    lf_caption_destroy(&self->caption);
    av_buffer_unref(&self->prepared.data);
}

static bool load(const lf_asset *self, contents *into, lf_error *error)
{
    if (into->picture || into->cube || into->caption)
        return true;
    if (self->type == LF_PARAMETER_PICTURE)
        return (into->picture = lf_load_image(self->name, error)) != NULL;
    if (self->type == LF_PARAMETER_CUBE)
        return (into->cube = lf_cube_load(self->name, error)) != NULL;
    return (into->caption = lf_caption_create(self->name, error)) != NULL;
}

static bool prepare(contents *self, const lf_asset_form *form, lf_error *error)
{
    const lf_format *format = &form->format;
    if (self->prepared.data && lf_format_equal(format, &self->form.format) &&
        lf_layer_style_equal(&form->layer, &self->form.layer) &&
        lf_caption_style_equal(&form->caption, &self->form.caption))
        return true;
    av_buffer_unref(&self->prepared.data);
    self->form = *form;
    if (self->cube)
        return lf_cube_prepare(self->cube, format, &self->prepared, error);
    if (self->picture)
        return lf_layer_make(self->picture, format, &form->layer, &self->prepared, error);
    AVFrame *drawn = lf_caption_draw(self->caption, &form->caption, error);
    const bool ok = drawn && lf_layer_make(drawn, format, &form->layer, &self->prepared, error);
    av_frame_free(&drawn);
    return ok;
}

lf_asset *lf_asset_create(lf_parameter_type type, const char *name, lf_error *error)
{
    lf_asset *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_asset){.type = type, .name = name, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (lf_asset_is_file(self))
        self->watch = lf_watch_begin(name);
    if (!load(self, &self->held, error))
        lf_asset_destroy(&self);
    else if (self->held.caption && name[0])
        lf_caption_check_fonts(self->held.caption, self->warning, sizeof self->warning);
    return self;
}

void lf_asset_destroy(lf_asset **asset)
{
    if (!*asset)
        return;
    free_contents(&(*asset)->held);
    pthread_mutex_destroy(&(*asset)->lock);
    free(*asset);
    *asset = NULL;
}

const char *lf_asset_name(const lf_asset *asset)
{
    return asset->name;
}

bool lf_asset_is_file(const lf_asset *asset)
{
    return asset->type != LF_PARAMETER_TEXT;
}

const char *lf_asset_warning(const lf_asset *asset)
{
    return asset->warning[0] ? asset->warning : NULL;
}

lf_asset_news lf_asset_refresh(lf_asset *asset, lf_error *error)
{
    if (!lf_asset_is_file(asset) || !lf_watch_look(&asset->watch, asset->name))
        return LF_ASSET_UNCHANGED;
    pthread_mutex_lock(&asset->lock);
    const lf_asset_form form = asset->held.form;
    pthread_mutex_unlock(&asset->lock);
    // It is prepared here too, so that no frame waits for that.
    contents fresh = {0};
    const bool ok =
        load(asset, &fresh, error) && (!form.format.width || prepare(&fresh, &form, error));
    pthread_mutex_lock(&asset->lock);
    if (ok)
        FFSWAP(contents, asset->held, fresh);
    pthread_mutex_unlock(&asset->lock);
    free_contents(&fresh);
    return ok ? LF_ASSET_RELOADED : LF_ASSET_REFUSED;
}

void lf_asset_unload(lf_asset *asset)
{
    if (lf_watch_is_of_stream(&asset->watch))
        return;
    pthread_mutex_lock(&asset->lock);
    free_contents(&asset->held);
    pthread_mutex_unlock(&asset->lock);
}

bool lf_asset_prepare(lf_asset *asset, const lf_asset_form *form, lf_prepared *result,
                      lf_error *error)
{
    pthread_mutex_lock(&asset->lock);
    bool ok = load(asset, &asset->held, error) && prepare(&asset->held, form, error);
    if (ok) {
        *result = asset->held.prepared;
        ok = (result->data = av_buffer_ref(result->data)) || lf_fail_memory(error);
    }
    pthread_mutex_unlock(&asset->lock);
    return ok;
}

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
