// A chain's table and assets on the device. Only what has changed goes up.
#pragma once

#include "device/commands.h"
#include "filter/table.h"

typedef struct {
    AVBufferRef *data;
    size_t offset;
} lf_uploaded_asset;

// All zeros is an empty one. The commands own its buffers.
typedef struct {
    lf_growing_buffer items, assets;
    LF_LIST(int) uploaded, wanted; // with the assets' offsets filled in
    LF_LIST(lf_uploaded_asset) uploaded_assets;
} lf_device_table;

// Not while commands are under way that an earlier call made.
bool lf_device_table_set(lf_device_table *self, lf_commands *commands, const lf_table *table,
                         lf_error *error);
void lf_device_table_free(lf_device_table *self);
