#include "core/threads.h"

#include "core/clock.h"
#include "core/memory.h"

#include <string.h>

bool lf_start_thread(pthread_t *thread, void *(*run)(void *), void *argument, lf_error *error)
{
    return pthread_create(thread, NULL, run, argument) == 0 ||
           lf_fail(error, "cannot start a thread");
}

struct lf_queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void (*release)(void *item);
    size_t item_size;
    int capacity, first, count;
    long dropped;
    bool closed;
    max_align_t items[];
};

static void *slot(lf_queue *queue, int offset)
{
    const int index = (queue->first + offset) % queue->capacity;
    return (char *)queue->items + (size_t)index * queue->item_size;
}

static void *take_first(lf_queue *queue)
{
    void *item = slot(queue, 0);
    queue->first = (queue->first + 1) % queue->capacity;
    queue->count--;
    return item;
}

lf_queue *lf_queue_create(int capacity, size_t item_size, void (*release)(void *item),
                          lf_error *error)
{
    lf_queue *queue = lf_alloc(1, sizeof *queue + (size_t)capacity * item_size, error);
    if (!queue)
        return NULL;
    queue->capacity = capacity;
    queue->item_size = item_size;
    queue->release = release;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return queue;
}

void lf_queue_destroy(lf_queue **queue)
{
    lf_queue *self = *queue;
    if (!self)
        return;
    while (self->count > 0)
        self->release(take_first(self));
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
    *queue = NULL;
}

static bool push(lf_queue *queue, void *item, bool drop_oldest)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->count == queue->capacity && !queue->closed) {
        if (drop_oldest) {
            queue->release(take_first(queue));
            queue->dropped++;
        } else {
            pthread_cond_wait(&queue->changed, &queue->lock);
        }
    }
    const bool open = !queue->closed;
    if (open)
        memcpy(slot(queue, queue->count++), item, queue->item_size);
    else
        queue->release(item);
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return open;
}

bool lf_queue_push(lf_queue *queue, void *item)
{
    return push(queue, item, false);
}

bool lf_queue_push_newest(lf_queue *queue, void *item)
{
    return push(queue, item, true);
}

long lf_queue_dropped(lf_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    const long dropped = queue->dropped;
    pthread_mutex_unlock(&queue->lock);
    return dropped;
}

lf_queue_result lf_queue_pop(lf_queue *queue, void *item, double timeout_ms)
{
    const long long end_ns = (long long)((lf_now_ms() + timeout_ms) * 1e6);
    const struct timespec end = {.tv_sec = end_ns / 1000000000, .tv_nsec = end_ns % 1000000000};
    pthread_mutex_lock(&queue->lock);
    for (int status = 0; queue->count == 0 && !queue->closed && status == 0;)
        status = timeout_ms < 0 ? pthread_cond_wait(&queue->changed, &queue->lock)
                                : pthread_cond_timedwait(&queue->changed, &queue->lock, &end);
    lf_queue_result result = queue->closed ? LF_QUEUE_CLOSED : LF_QUEUE_EMPTY;
    if (queue->count > 0) {
        memcpy(item, take_first(queue), queue->item_size);
        pthread_cond_broadcast(&queue->changed);
        result = LF_QUEUE_ITEM;
    }
    pthread_mutex_unlock(&queue->lock);
    return result;
}

void lf_queue_close(lf_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

void lf_lock(lf_fair_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    const uint64_t ticket = lock->next_ticket++;
    while (lock->serving != ticket)
        pthread_cond_wait(&lock->turn, &lock->mutex);
    pthread_mutex_unlock(&lock->mutex);
}

void lf_unlock(lf_fair_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    lock->serving++;
    pthread_cond_broadcast(&lock->turn);
    pthread_mutex_unlock(&lock->mutex);
}
