// Reads the chain's pictures and colour tables again when they are saved. That can take longer
// than a frame lasts, so it has a thread of its own.
#pragma once

#include "studio/studio.h"

typedef struct asset_watcher asset_watcher;

asset_watcher *asset_watcher_start(studio *target, lf_error *error);

// After studio_end.
void asset_watcher_stop(asset_watcher **watcher);
