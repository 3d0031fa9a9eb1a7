// Starts threads, and passes work between them.
#pragma once

#include "core/error.h"

#include <pthread.h>
#include <stdint.h>

bool lf_start_thread(pthread_t *thread, void *(*run)(void *), void *argument, lf_error *error);

// A bounded queue of fixed-size items between two threads.
typedef struct lf_queue lf_queue;

typedef enum { LF_QUEUE_ITEM, LF_QUEUE_EMPTY, LF_QUEUE_CLOSED } lf_queue_result;

// `release` is called on each item that the queue discards.
lf_queue *lf_queue_create(int capacity, size_t item_size, void (*release)(void *item),
                          lf_error *error);
void lf_queue_destroy(lf_queue **queue);

// Takes the item over, waiting for room. False if the queue is closed: the item is then released.
bool lf_queue_push(lf_queue *queue, void *item);

// Like lf_queue_push, but makes room by discarding the oldest item.
bool lf_queue_push_newest(lf_queue *queue, void *item);

// How many items lf_queue_push_newest has discarded.
long lf_queue_dropped(lf_queue *queue);

// Waits at most `timeout_ms`, or without limit if that is negative. A closed queue still hands out
// what it holds.
lf_queue_result lf_queue_pop(lf_queue *queue, void *item, double timeout_ms);

// Either side may close, more than once.
void lf_queue_close(lf_queue *queue);

// A lock that threads get in the order in which they ask. With a plain mutex, a thread that takes
// it again at once can keep the others out for ever.
typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t turn;
    uint64_t next_ticket, serving;
} lf_fair_lock;

#define LF_FAIR_LOCK_INIT                                         \
    {                                                             \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0 \
    }

void lf_lock(lf_fair_lock *lock);
void lf_unlock(lf_fair_lock *lock);
