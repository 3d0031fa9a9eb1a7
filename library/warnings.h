// Warnings that wait for the library's user to ask for them.
#pragma once

#include "core/error.h"
#include "core/memory.h"

#include <pthread.h>

// Any thread may add one.
typedef struct {
    pthread_mutex_t lock;
    LF_LIST(char *) waiting;
    char *last; // that was handed out
} warning_queue;

// The queue must be all zeros.
lf_notifier warning_queue_init(warning_queue *queue);
void warning_queue_free(warning_queue *queue);
