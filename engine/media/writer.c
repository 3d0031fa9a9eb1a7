#include "media/writer.h"

#include "core/memory.h"
#include "core/queue.h"

#include <pthread.h>

enum { QUEUE_LENGTH = 6 };

typedef struct {
    lf_item item;
    uint8_t *touched;
} parcel;

struct lf_writer {
    lf_sink *sink;
    lf_queue *parcels;
    pthread_t thread;
    bool failed;
    lf_error error;
};

static void free_parcel(void *self)
{
    lf_item_free(&((parcel *)self)->item);
    free(((parcel *)self)->touched);
}

static void *write_all(void *argument)
{
    lf_writer *self = argument;
    parcel next;
    while (!self->failed && lf_queue_pop(self->parcels, &next, -1) == LF_QUEUE_ITEM) {
        self->failed =
            next.item.frame
                ? !lf_sink_write_frame(self->sink, next.item.frame, next.touched, &self->error)
                : !lf_sink_write_packet(self->sink, next.item.packet, &self->error);
        free_parcel(&next);
    }
    lf_queue_close(self->parcels);
    return NULL;
}

lf_writer *lf_writer_start(lf_sink *sink, lf_error *error)
{
    lf_writer *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->sink = sink;
    self->parcels = lf_queue_create(QUEUE_LENGTH, sizeof(parcel), free_parcel, error);
    if (self->parcels && (pthread_create(&self->thread, NULL, write_all, self) == 0 ||
                          lf_fail(error, "cannot start a thread")))
        return self;
    lf_queue_destroy(&self->parcels);
    free(self);
    return NULL;
}

bool lf_writer_send(lf_writer *writer, lf_item item, uint8_t *touched)
{
    return lf_queue_push(writer->parcels, &(parcel){item, touched});
}

bool lf_writer_stop(lf_writer **writer, lf_error *error)
{
    lf_writer *self = *writer;
    if (!self)
        return true;
    lf_queue_close(self->parcels);
    pthread_join(self->thread, NULL);
    const bool ok = !self->failed;
    if (!ok)
        *error = self->error;
    lf_queue_destroy(&self->parcels);
    free(self);
    *writer = NULL;
    return ok;
}
