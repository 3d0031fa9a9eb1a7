// A lock that threads get in the order in which they ask. With a plain mutex, a thread that takes
// it again at once can keep the others out for ever.
#pragma once

#include <pthread.h>
#include <stdint.h>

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
