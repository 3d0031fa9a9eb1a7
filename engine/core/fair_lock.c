#include "core/fair_lock.h"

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
