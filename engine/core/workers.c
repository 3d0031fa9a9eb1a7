#include "core/workers.h"

#include "core/clock.h"
#include "core/memory.h"

#include <libavutil/cpu.h>
#include <libavutil/error.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

// Idle threads spin for this long. That bridges the gaps between the jobs of one frame, and is
// short compared with decoding a frame.
static const double spin_ms = 0.15;
// They spin for longer while other threads finish a job, since the next job will follow soon.
static const double longest_spin_ms = 1;

typedef struct {
    lf_workers *pool;
    pthread_t handle;
    int index;
} worker;

struct lf_workers {
    alignas(64) atomic_int unclaimed;
    int task_count;
    lf_task *task;
    void *context;
    atomic_bool closing, never_spins;
    // On another cache line than what idle threads keep reading.
    alignas(64) atomic_int unfinished;
    worker *threads; // the first stands for the caller
    int count;
    bool (*check)(void *user, lf_error *error); // may be null
    void *user;
    pthread_mutex_t lock;
    pthread_cond_t work_ready, work_done;
};

static bool has_work(lf_workers *pool)
{
    return pool->unclaimed > 0 || pool->closing;
}

static bool is_done(lf_workers *pool)
{
    return pool->unfinished == 0;
}

static void wait_until(lf_workers *pool, bool (*condition)(lf_workers *), pthread_cond_t *signal)
{
    const double start = lf_now_ms();
    for (double now = start, busy = start;
         !pool->never_spins && now < busy + spin_ms && now < start + longest_spin_ms;
         now = lf_now_ms()) {
        if (condition(pool))
            return;
        busy = is_done(pool) ? busy : now;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    pthread_mutex_lock(&pool->lock);
    while (!condition(pool))
        pthread_cond_wait(signal, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

// Waking more threads than there are tasks would only make them spin.
static void wake(lf_workers *pool, pthread_cond_t *signal, int threads)
{
    pthread_mutex_lock(&pool->lock);
    pthread_mutex_unlock(&pool->lock);
    if (threads >= pool->count - 1)
        pthread_cond_broadcast(signal);
    else
        while (threads-- > 0)
            pthread_cond_signal(signal);
}

static void take_tasks(lf_workers *pool, int thread)
{
    // The job's fields are read only after a claim, which keeps the job alive. A failed claim
    // leaves the counter negative, and the next job overwrites it.
    while (pool->unclaimed > 0) {
        const int left = atomic_fetch_sub(&pool->unclaimed, 1);
        if (left <= 0)
            return;
        pool->task(pool->context, pool->task_count - left, thread);
        if (atomic_fetch_sub(&pool->unfinished, 1) == 1 && thread != 0)
            wake(pool, &pool->work_done, 1);
    }
}

static void *work(void *argument)
{
    const worker *self = argument;
    while (!self->pool->closing) {
        wait_until(self->pool, has_work, &self->pool->work_ready);
        take_tasks(self->pool, self->index);
    }
    return NULL;
}

lf_workers *lf_workers_create(int count, lf_error *error)
{
    lf_workers *pool = lf_alloc(1, sizeof *pool, error);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_ready, NULL);
    pthread_cond_init(&pool->work_done, NULL);
    const int wanted = count > 0 ? count : av_cpu_count();
    pool->threads = lf_alloc((size_t)wanted, sizeof *pool->threads, error);
    for (pool->count = 1; pool->threads && pool->count < wanted; pool->count++) {
        worker *thread = &pool->threads[pool->count];
        *thread = (worker){.pool = pool, .index = pool->count};
        const int status = pthread_create(&thread->handle, NULL, work, thread);
        if (status != 0) {
            lf_set_av_error(error, AVERROR(status), "cannot start %d threads", wanted);
            break;
        }
    }
    if (!pool->threads || pool->count < wanted)
        lf_workers_destroy(&pool);
    return pool;
}

void lf_workers_destroy(lf_workers **workers)
{
    lf_workers *pool = *workers;
    if (!pool)
        return;
    pool->closing = true;
    wake(pool, &pool->work_ready, pool->count);
    for (int i = 1; i < pool->count; i++)
        pthread_join(pool->threads[i].handle, NULL);
    pthread_cond_destroy(&pool->work_ready);
    pthread_cond_destroy(&pool->work_done);
    pthread_mutex_destroy(&pool->lock);
    free(pool->threads);
    free(pool);
    *workers = NULL;
}

int lf_workers_count(const lf_workers *workers)
{
    return workers->count;
}

void lf_workers_stop_spinning(lf_workers *workers)
{
    workers->never_spins = true;
}

void lf_workers_set_check(lf_workers *workers, bool (*check)(void *user, lf_error *error),
                          void *user)
{
    workers->check = check;
    workers->user = user;
}

bool lf_workers_may_go_on(const lf_workers *workers, lf_error *error)
{
    return !workers->check || workers->check(workers->user, error);
}

void lf_workers_run(lf_workers *workers, lf_task *task, void *context, int count)
{
    workers->task = task;
    workers->context = context;
    workers->task_count = count;
    workers->unfinished = count;
    workers->unclaimed = count;
    if (count > 1)
        wake(workers, &workers->work_ready, count - 1);
    take_tasks(workers, 0);
    wait_until(workers, is_done, &workers->work_done);
}
