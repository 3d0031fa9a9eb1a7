// What the pipeline's threads share. CI runs this under ThreadSanitizer too.
#include "support.h"

#include "core/threads.h"
#include "core/workers.h"

#include <pthread.h>

enum { ITEMS = 20000 };

typedef struct {
    lf_queue *queue;
    bool (*push)(lf_queue *, void *);
} producer;

static void free_item(void *item)
{
    free(*(int **)item);
}

static void *produce(void *argument)
{
    const producer *self = argument;
    for (int i = 0; i < ITEMS; i++) {
        int *item = malloc(sizeof *item);
        *item = i;
        if (!self->push(self->queue, &item))
            break;
    }
    lf_queue_close(self->queue);
    return NULL;
}

// Returns how many items came or were counted as dropped.
static long consume(bool (*push)(lf_queue *, void *), int capacity, int wanted, int *last)
{
    producer source = {lf_queue_create(capacity, sizeof(int *), free_item, &test_error), push};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, produce, &source), 0);
    long count = 0;
    *last = -1;
    for (int *item = NULL; count < wanted && lf_queue_pop(source.queue, &item, -1) == LF_QUEUE_ITEM;
         count++) {
        assert_true(*item > *last);
        *last = *item;
        free(item);
    }
    lf_queue_close(source.queue);
    pthread_join(thread, NULL);
    count += lf_queue_dropped(source.queue);
    lf_queue_destroy(&source.queue);
    return count;
}

static void a_waiting_queue_loses_nothing(void **state)
{
    (void)state;
    int last = 0;
    assert_int_equal(consume(lf_queue_push, 3, ITEMS, &last), ITEMS);
    assert_int_equal(last, ITEMS - 1);
}

static void the_newest_item_wins_and_drops_are_counted(void **state)
{
    (void)state;
    int last = 0;
    assert_int_equal(consume(lf_queue_push_newest, 1, ITEMS, &last), ITEMS);
    assert_int_equal(last, ITEMS - 1);
}

static void closing_frees_a_blocked_producer(void **state)
{
    (void)state;
    int last = 0;
    assert_int_equal(consume(lf_queue_push, 2, 10, &last), 10);
}

static void count_task(void *counts, int index, int thread)
{
    ((int *)counts)[index]++;
    ((int *)counts)[64 + thread]++;
}

static void each_task_runs_once(void **state)
{
    (void)state;
    seed_random(1);
    lf_workers *workers = lf_workers_create(4, &test_error);
    for (int round = 0; round < 5000; round++) {
        int counts[64 + 4] = {0};
        const int tasks = random_int(0, 64);
        lf_workers_run(workers, count_task, counts, tasks);
        for (int i = 0; i < 64; i++)
            assert_int_equal(counts[i], i < tasks);
        assert_int_equal(counts[64] + counts[65] + counts[66] + counts[67], tasks);
    }
    lf_workers_destroy(&workers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_waiting_queue_loses_nothing),
        cmocka_unit_test(the_newest_item_wins_and_drops_are_counted),
        cmocka_unit_test(closing_frees_a_blocked_producer),
        cmocka_unit_test(each_task_runs_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
