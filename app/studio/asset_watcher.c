#include "studio/asset_watcher.h"

#include "filter/asset.h"
#include "studio/state.h"

#include <libavutil/time.h>

struct asset_watcher {
    studio *studio;
    pthread_t thread;
    int64_t tidied_at; // the count of commands when unused assets were last unloaded
};

static bool is_in_chain(const editable_chain *chain, const lf_asset *asset)
{
    for (const chain_entry *entry = chain->entries; entry < chain->entries + chain->count; entry++)
        for (int i = 0; i < LF_MAX_PARAMETERS; i++)
            if (entry->step.assets[i] == asset)
                return true;
    return false;
}

static void refresh(studio *self, lf_asset *asset)
{
    lf_error error;
    lf_unlock(&self->lock);
    const lf_asset_news news = lf_asset_refresh(asset, &error);
    lf_lock(&self->lock);
    self->unprocessed |= news == LF_ASSET_RELOADED;
    if (news == LF_ASSET_RELOADED)
        studio_announce(self, "reloaded %s", lf_asset_name(asset));
    else if (news == LF_ASSET_REFUSED)
        studio_announce(self, "%s; the last version stays", error.message);
}

// The store keeps every asset that was ever named, and a picture may take a hundred megabytes.
// Until all commands have taken effect, an earlier chain may still be running, as in an export.
static void unload_unused(asset_watcher *self)
{
    const studio *target = self->studio;
    if (target->export || target->commands_in_effect != target->commands ||
        self->tidied_at == target->commands)
        return;
    self->tidied_at = target->commands;
    for (int i = 0; i < target->store.assets.count; i++)
        if (!is_in_chain(&target->setup.chain, target->store.assets.items[i]))
            lf_asset_unload(target->store.assets.items[i]);
}

static void *watch(void *argument)
{
    asset_watcher *self = argument;
    studio *target = self->studio;
    const editable_chain *chain = &target->setup.chain;
    lf_lock(&target->lock);
    while (!target->ended) {
        // The chain may change during a refresh; what is skipped then is seen next time.
        for (int i = 0; i < chain->count * LF_MAX_PARAMETERS; i++) {
            lf_asset *asset =
                chain->entries[i / LF_MAX_PARAMETERS].step.assets[i % LF_MAX_PARAMETERS];
            if (asset && lf_asset_is_file(asset))
                refresh(target, asset);
        }
        unload_unused(self);
        lf_unlock(&target->lock);
        av_usleep(1000 * LF_WATCH_INTERVAL_MS);
        lf_lock(&target->lock);
    }
    lf_unlock(&target->lock);
    return NULL;
}

asset_watcher *asset_watcher_start(studio *target, lf_error *error)
{
    asset_watcher *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->studio = target;
    if (pthread_create(&self->thread, NULL, watch, self) == 0)
        return self;
    free(self);
    (void)lf_fail(error, "cannot start a thread");
    return NULL;
}

void asset_watcher_stop(asset_watcher **watcher)
{
    if (*watcher)
        pthread_join((*watcher)->thread, NULL);
    free(*watcher);
    *watcher = NULL;
}
