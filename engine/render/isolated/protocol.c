#include "render/isolated/protocol.h"

// What is sent for a user's filter, in place of an index in the catalogue.
enum { FILE_FOLLOWS = -1, SAME_AS_STEP_0 = -2 };

typedef struct {
    int step, slot;
    bool is_new; // its data follows
    size_t size;
} asset_heading;

static size_t picture_offset(const lf_format *format, int picture)
{
    return LF_PROGRESS_BYTES + (size_t)picture * lf_layout_of(format).size;
}

size_t lf_shared_size(const lf_child_setup *setup)
{
    const int steps = lf_chain_has_trait(&setup->chain, LF_READS_HISTORY) ? setup->chain.count : 0;
    return picture_offset(&setup->format, lf_history_picture(steps, 0));
}

uint8_t *lf_shared_picture(const lf_child *child, const lf_format *format, int picture)
{
    return child->memory + picture_offset(format, picture);
}

static void send_text(lf_channel *channel, const char *text)
{
    const size_t size = strlen(text) + 1;
    lf_channel_send(channel, &size, sizeof size);
    lf_channel_send(channel, text, size);
}

static void *receive_block(lf_channel *channel, size_t size, lf_filter_store *store,
                           lf_error *error)
{
    void *block = lf_filter_store_own(store, malloc(size), error);
    return block && lf_channel_receive(channel, block, size) ? block : NULL;
}

static const char *receive_text(lf_channel *channel, lf_filter_store *store, lf_error *error)
{
    size_t size = 0;
    return lf_channel_receive(channel, &size, sizeof size)
               ? receive_block(channel, size, store, error)
               : NULL;
}

// The file itself may have changed since it was read.
static void send_filter(lf_channel *channel, const lf_filter *filter)
{
    lf_channel_send(channel, filter, sizeof *filter);
    send_text(channel, filter->name);
    send_text(channel, filter->source);
    for (const lf_parameter *parameter = filter->parameters; parameter->name; parameter++)
        send_text(channel, parameter->name);
}

static const lf_filter *receive_filter(lf_channel *channel, lf_filter_store *store, lf_error *error)
{
    lf_filter *filter = receive_block(channel, sizeof *filter, store, error);
    if (!filter || !(filter->name = receive_text(channel, store, error)) ||
        !(filter->source = receive_text(channel, store, error)))
        return NULL;
    filter->help = filter->symbol = "";
    for (lf_parameter *parameter = filter->parameters; parameter->name; parameter++) {
        *parameter = (lf_parameter){.name = receive_text(channel, store, error),
                                    .type = parameter->type,
                                    .min = parameter->min,
                                    .max = parameter->max};
        if (!parameter->name)
            return NULL;
    }
    return filter;
}

bool lf_setup_send(lf_channel *channel, const lf_child_setup *setup)
{
    const lf_step *steps = setup->chain.steps;
    lf_channel_send(channel, setup, sizeof *setup);
    for (int i = 0; i < setup->chain.count; i++) {
        const lf_filter *filter = steps[i].filter;
        int first = 0;
        while (steps[first].filter != filter)
            first++;
        const int code = !(filter->traits & LF_FROM_USER) ? filter->index
                         : first == i                     ? FILE_FOLLOWS
                                                          : SAME_AS_STEP_0 - first;
        lf_channel_send(channel, &code, sizeof code);
        if (code == FILE_FOLLOWS)
            send_filter(channel, filter);
    }
    return !channel->failed;
}

bool lf_setup_receive(lf_channel *channel, lf_child_setup *setup, lf_filter_store *store,
                      lf_error *error)
{
    lf_step *steps = setup->chain.steps;
    bool ok = lf_channel_receive(channel, setup, sizeof *setup);
    for (int i = 0, code = 0; ok && i < setup->chain.count; i++) {
        if (!lf_channel_receive(channel, &code, sizeof code))
            return false;
        memset(steps[i].assets, 0, sizeof steps[i].assets);
        steps[i].filter = code >= 0              ? lf_filter_of_index(code)
                          : code == FILE_FOLLOWS ? receive_filter(channel, store, error)
                                                 : steps[SAME_AS_STEP_0 - code].filter;
        ok = steps[i].filter != NULL;
    }
    return ok;
}

// A table has fewer assets if it leaves the matte to the device.
static void keep_assets(lf_table *table, int count)
{
    while (table->assets.count > count)
        av_buffer_unref(&table->assets.items[--table->assets.count].data);
}

static lf_table_asset *asset_at(lf_table *table, int index, lf_error *error)
{
    return index < table->assets.count || lf_list_push(&table->assets, (lf_table_asset){0}, error)
               ? &table->assets.items[index]
               : NULL;
}

bool lf_table_send(lf_channel *channel, const lf_table *table, lf_table *sent, lf_error *error)
{
    const int counts[] = {table->count, table->assets.count};
    keep_assets(sent, table->assets.count);
    lf_channel_send(channel, counts, sizeof counts);
    lf_channel_send(channel, table->items, (size_t)table->count * sizeof *table->items);
    for (int i = 0; i < table->assets.count; i++) {
        const lf_table_asset *asset = &table->assets.items[i];
        lf_table_asset *known = asset_at(sent, i, error);
        if (!known)
            return false;
        const asset_heading heading = {asset->step, asset->slot,
                                       !known->data || known->data->data != asset->data->data,
                                       asset->data->size};
        if (av_buffer_replace(&known->data, asset->data) < 0)
            return lf_fail_memory(error);
        lf_channel_send(channel, &heading, sizeof heading);
        lf_channel_send(channel, asset->data->data, heading.is_new ? heading.size : 0);
    }
    return !channel->failed;
}

static bool receive_asset(lf_channel *channel, lf_table_asset *asset, lf_error *error)
{
    asset_heading heading;
    if (!asset || !lf_channel_receive(channel, &heading, sizeof heading))
        return false;
    asset->step = heading.step;
    asset->slot = heading.slot;
    if (!heading.is_new)
        return true;
    av_buffer_unref(&asset->data);
    asset->data = av_buffer_alloc(heading.size);
    return asset->data ? lf_channel_receive(channel, asset->data->data, heading.size)
                       : lf_fail_memory(error);
}

bool lf_table_receive(lf_channel *channel, lf_table *table, lf_error *error)
{
    int counts[2] = {0};
    table->count = 0;
    bool ok = lf_channel_receive(channel, counts, sizeof counts) &&
              lf_list_reserve(table, counts[0], error) &&
              lf_channel_receive(channel, table->items, (size_t)counts[0] * sizeof *table->items);
    table->count = ok ? counts[0] : 0;
    keep_assets(table, ok ? counts[1] : 0);
    for (int i = 0; ok && i < counts[1]; i++)
        ok = receive_asset(channel, asset_at(table, i, error), error);
    return ok;
}
