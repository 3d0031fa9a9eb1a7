#include "render/opencl/device_table.h"

enum { ASSET_ALIGNMENT = 256, SMALL_ASSET = 1 << 16 };

static size_t room_for(const AVBufferRef *data)
{
    return (data->size + ASSET_ALIGNMENT - 1) / ASSET_ALIGNMENT * ASSET_ALIGNMENT;
}

static void forget_assets(lf_device_table *self)
{
    while (self->uploaded_assets.count > 0)
        av_buffer_unref(&self->uploaded_assets.items[--self->uploaded_assets.count].data);
}

// A colour's small layer is made anew for each frame.
static bool has_same_contents(const AVBufferRef *a, const AVBufferRef *b)
{
    return a->size == b->size && (a->data == b->data || (a->size <= SMALL_ASSET &&
                                                         memcmp(a->data, b->data, a->size) == 0));
}

static bool upload_assets(lf_device_table *self, lf_commands *commands, const lf_table *table,
                          lf_error *error)
{
    size_t size = 0;
    for (int i = 0; i < table->assets.count; i++)
        size += room_for(table->assets.items[i].data);
    if (size > INT_MAX)
        return lf_fail(error, "the chain's pictures are beyond the limit of 2 GiB");
    if (lf_cl_reserve(commands, &self->assets, size) ||
        self->uploaded_assets.count != table->assets.count)
        forget_assets(self);
    size_t offset = 0;
    for (int i = 0; i < table->assets.count; i++) {
        const lf_table_asset *asset = &table->assets.items[i];
        if (i == self->uploaded_assets.count &&
            !lf_list_push(&self->uploaded_assets, (lf_uploaded_asset){0}, error))
            return false;
        lf_uploaded_asset *old = &self->uploaded_assets.items[i];
        if (!old->data || old->offset != offset || !has_same_contents(old->data, asset->data)) {
            if (av_buffer_replace(&old->data, asset->data) < 0)
                return lf_fail_memory(error);
            old->offset = offset;
            lf_cl_write(commands, self->assets.memory, offset, old->data->size, old->data->data);
        }
        self->wanted.items[asset->slot] = (int)offset;
        offset += room_for(asset->data);
    }
    return true;
}

bool lf_device_table_set(lf_device_table *self, lf_commands *commands, const lf_table *table,
                         lf_error *error)
{
    const size_t size = (size_t)table->count * sizeof *table->items;
    commands->stage = LF_STAGE_UPLOAD;
    self->wanted.count = 0;
    if (!lf_list_append(&self->wanted, table, error) ||
        !upload_assets(self, commands, table, error))
        return false;
    if (self->uploaded.count == table->count &&
        memcmp(self->uploaded.items, self->wanted.items, size) == 0)
        return true;
    FFSWAP(__typeof__(self->wanted), self->uploaded, self->wanted);
    lf_cl_reserve(commands, &self->items, size);
    lf_cl_write(commands, self->items.memory, 0, size, self->uploaded.items);
    return true;
}

void lf_device_table_free(lf_device_table *self)
{
    forget_assets(self);
    free(self->uploaded_assets.items);
    free(self->uploaded.items);
    free(self->wanted.items);
}
