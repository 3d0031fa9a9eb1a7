#include "media/write/writer.h"

#include "core/memory.h"
#include "core/threads.h"

enum { QUEUE_LENGTH = 6 };

struct lf_writer {
    lf_sink *sink;
    lf_queue *items;
    pthread_t thread;
    bool failed;
    lf_error error;
};

static void *write_all(void *argument)
{
    lf_writer *self = argument;
    lf_item next;
    while (!self->failed && lf_queue_pop(self->items, &next, -1) == LF_QUEUE_ITEM) {
        self->failed = next.frame ? !lf_sink_write_frame(self->sink, next.frame, &self->error)
                                  : !lf_sink_write_packet(self->sink, next.packet, &self->error);
        lf_item_free(&next);
    }
    lf_queue_close(self->items);
    return NULL;
}

lf_writer *lf_writer_start(lf_sink *sink, lf_error *error)
{
    lf_writer *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->sink = sink;
    self->items = lf_queue_create(QUEUE_LENGTH, sizeof(lf_item), lf_item_free, error);
    if (self->items && lf_start_thread(&self->thread, write_all, self, error))
        return self;
    lf_queue_destroy(&self->items);
    free(self);
    return NULL;
}

bool lf_writer_send(lf_writer *writer, lf_item item)
{
    return lf_queue_push(writer->items, &item);
}

void lf_writer_finish(lf_writer *writer)
{
    lf_queue_close(writer->items);
    pthread_join(writer->thread, NULL);
}

bool lf_writer_stop(lf_writer **writer, lf_error *error)
{
    lf_writer *self = *writer;
    if (!self)
        return true;
    lf_writer_finish(self);
    const bool ok = !self->failed;
    if (!ok)
        *error = self->error;
    lf_queue_destroy(&self->items);
    free(self);
    *writer = NULL;
    return ok;
}
