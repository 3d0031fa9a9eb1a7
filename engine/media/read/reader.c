#include "media/read/reader.h"

#include "core/memory.h"
#include "core/text.h"

enum { FILE_QUEUE_LENGTH = 6, LONGEST_DEVICE_QUEUE = 64, DEVICE_QUEUE_BYTES = 128 << 20 };

struct lf_reader {
    lf_source *source;
    lf_queue *items;
    pthread_t thread;
    int64_t delivered;
    bool failed;
    lf_error error;
};

static void *read_all(void *argument)
{
    lf_reader *self = argument;
    // For the numbers in a playlist that FFmpeg reads again, and in the source's warnings.
    uselocale(lf_c_locale());
    const bool live = lf_source_describe(self->source)->is_live;
    for (bool going = true; going;) {
        lf_item item;
        self->failed = !lf_source_read(self->source, &item, &self->error);
        going =
            !self->failed && (item.frame || item.packet) &&
            (live ? lf_queue_push_newest(self->items, &item) : lf_queue_push(self->items, &item));
    }
    lf_queue_close(self->items);
    return NULL;
}

static int queue_length(const lf_source_info *source)
{
    if (source->is_live)
        return 1;
    // A device decodes at a fixed pace, and cannot make up for having waited for some slow frames.
    const size_t room =
        source->is_on_device ? DEVICE_QUEUE_BYTES / lf_layout_of(&source->format).size : 0;
    return av_clip((int)room, FILE_QUEUE_LENGTH, LONGEST_DEVICE_QUEUE);
}

lf_reader *lf_reader_start(lf_source *source, lf_error *error)
{
    lf_reader *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->source = source;
    self->items = lf_queue_create(queue_length(lf_source_describe(source)), sizeof(lf_item),
                                  lf_item_free, error);
    if (self->items && lf_start_thread(&self->thread, read_all, self, error))
        return self;
    lf_queue_destroy(&self->items);
    free(self);
    return NULL;
}

lf_queue_result lf_reader_next(lf_reader *reader, lf_item *item, double timeout_ms)
{
    const int64_t limit = lf_source_describe(reader->source)->live_frame_limit;
    if (limit && reader->delivered == limit)
        return LF_QUEUE_CLOSED;
    const lf_queue_result result = lf_queue_pop(reader->items, item, timeout_ms);
    reader->delivered += result == LF_QUEUE_ITEM && item->frame;
    return result;
}

long lf_reader_dropped(const lf_reader *reader)
{
    return lf_queue_dropped(reader->items);
}

bool lf_reader_stop(lf_reader **reader, lf_error *error)
{
    lf_reader *self = *reader;
    if (!self)
        return true;
    lf_queue_close(self->items);
    if (!lf_source_describe(self->source)->can_seek)
        lf_source_stop(self->source);
    pthread_join(self->thread, NULL);
    const bool ok = !self->failed;
    if (!ok)
        *error = self->error;
    lf_queue_destroy(&self->items);
    free(self);
    *reader = NULL;
    return ok;
}
