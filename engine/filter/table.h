// Turns a chain's values and a frame's regions into the table that kernels/table.h describes.
#pragma once

#include "filter/asset.h"
#include "filter/chain.h"
#include "frame/format.h"
#include "frame/region.h"
#include "kernels/table.h"

// Prepares all assets in advance, so that no frame has to wait. It warns of what will not show.
bool lf_chain_prepare_assets(const lf_chain *chain, const lf_format *format, lf_notifier notifier,
                             lf_error *error);

// The data of a picture, a text or a colour table.
typedef struct {
    int step;
    int slot;          // of its parameter's `offset` among the items, where the table has 0
    AVBufferRef *data; // never changes: other contents come in another buffer
} lf_table_asset;

// All zeros is an empty one.
typedef struct {
    int *items;
    int count, capacity;
    LF_LIST(lf_table_asset) assets;
} lf_table;

// Replaces the table's contents and reuses its memory. `time` is the frame's, in seconds.
// `matte` has the matte_cells on the host. Without them, a chain that uses a matte gets a table
// that only OpenCL can run, with the matte that it has on the device.
bool lf_table_build(lf_table *table, const lf_chain *chain, const lf_format *format,
                    const lf_regions *regions, AVBufferRef *matte, double time, lf_error *error);
void lf_table_free(lf_table *table);

// For the parameter that begins at `argument`. The table takes the data over, also after a failure.
bool lf_table_add_asset(lf_table *table, int step, const int *argument, lf_prepared asset,
                        lf_error *error);

// The data of a built-in filter's one asset, or null.
const uint8_t *lf_table_asset_of(const lf_table *table, int step);

// The part of the frame that a step reads areas of; empty if it reads none.
static inline lf_rect lf_table_area(const int *table, int step)
{
    const int *bounds = &table[TABLE_STEP(step) + STEP_BOUNDS];
    return (lf_rect){bounds[0], bounds[1], bounds[2], bounds[3]};
}
