#include "state.h"

#include "core/text.h"

// For a user who never asks for them.
enum { MOST_WARNINGS = 1000 };

static void add_warning(void *user, const char *message)
{
    warning_queue *self = user;
    lf_error error;
    char shown[sizeof(lf_error)];
    lf_copy_printable(shown, sizeof shown, message, LF_ONE_LINE);
    char *copy = strdup(shown);
    pthread_mutex_lock(&self->lock);
    if (!copy || self->waiting.count == MOST_WARNINGS ||
        !lf_list_push(&self->waiting, copy, &error))
        free(copy);
    pthread_mutex_unlock(&self->lock);
}

lf_notifier warning_queue_init(warning_queue *queue)
{
    pthread_mutex_init(&queue->lock, NULL);
    return (lf_notifier){add_warning, queue};
}

void warning_queue_free(warning_queue *queue)
{
    for (int i = 0; i < queue->waiting.count; i++)
        free(queue->waiting.items[i]);
    free(queue->waiting.items);
    free(queue->last);
    pthread_mutex_destroy(&queue->lock);
}

const char *lumafuse_next_warning(lumafuse_processor *processor)
{
    warning_queue *self = &processor->warnings;
    free(self->last);
    pthread_mutex_lock(&self->lock);
    self->last = lf_list_shift(&self->waiting);
    pthread_mutex_unlock(&self->lock);
    return self->last;
}
