#include "filter/asset.h"

#include "core/memory.h"
#include "core/os/file_watch.h"
#include "filter/cube.h"
#include "media/read/image.h"

#include <pthread.h>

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
