// A thread pool for loops that last a fraction of a millisecond. The caller works too, and waits
// only for tasks that have begun, so a thread that a decoder has pushed off its core delays
// nothing. Idle threads spin briefly and then sleep, which leaves the cores to the codecs.
#pragma once

#include "core/error.h"

typedef struct lf_workers lf_workers;

// `thread` is below lf_workers_count(), and no two running tasks share it.
typedef void lf_task(void *context, int index, int thread);

// A count of 0 means one thread for each core that the process may use.
lf_workers *lf_workers_create(int count, lf_error *error);
void lf_workers_destroy(lf_workers **workers);
int lf_workers_count(const lf_workers *workers);

// For one of several pools that share the cores: from now on its idle threads sleep at once.
void lf_workers_stop_spinning(lf_workers *workers);

// Lets the pool's owner cancel long work, which calls lf_workers_may_go_on between its parts.
void lf_workers_set_check(lf_workers *workers, bool (*check)(void *user, lf_error *error),
                          void *user);
bool lf_workers_may_go_on(const lf_workers *workers, lf_error *error);

// Runs tasks 0 to count - 1 and returns when all are done. One caller at a time.
void lf_workers_run(lf_workers *workers, lf_task *task, void *context, int count);
