#include "cli/stopping.h"

#include "core/clock.h"
#include "core/output_file.h"

#include <libavutil/time.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// A second signal within `echo_ms` is ignored, because wrappers such as `timeout` pass on a signal
// that the program has already got.
static const double echo_ms = 50, patience_ms = 3000, grace_ms = 200, cleaning_ms = 500;

static sem_t signals;
static atomic_bool is_exiting;
static _Atomic exit_status forced_status = STATUS_INTERRUPTED;

static pthread_mutex_t rescuers_lock = PTHREAD_MUTEX_INITIALIZER;
static rescuer *rescuers;

void add_rescuer(rescuer *added)
{
    pthread_mutex_lock(&rescuers_lock);
    added->next = rescuers;
    rescuers = added;
    pthread_mutex_unlock(&rescuers_lock);
}

void remove_rescuer(const rescuer *removed)
{
    pthread_mutex_lock(&rescuers_lock);
    rescuer **link = &rescuers;
    while (*link && *link != removed)
        link = &(*link)->next;
    if (*link)
        *link = removed->next;
    pthread_mutex_unlock(&rescuers_lock);
}

void settle_status(exit_status status)
{
    fflush(stdout);
    forced_status = status;
}

static void end_by_force(void)
{
    // The alarm ends the program even if writing to standard error blocks.
    alarm(2);
    lf_outputs_abandon(warnings);
    _exit((int)forced_status);
}

static void *end_after_patience(void *unused)
{
    av_usleep((unsigned)(1000 * patience_ms));
    pthread_mutex_lock(&rescuers_lock);
    for (const rescuer *own = rescuers; own; own = own->next)
        own->call(own->argument);
    // If the run only waited for a slow encoder, this gives it time to finish its reports.
    av_usleep((unsigned)(1000 * grace_ms));
    end_by_force();
    return unused;
}

static void start_thread(void *(*run)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL) == 0)
        pthread_detach(thread);
}

static void note_exit(void)
{
    is_exiting = true;
}

static void *end_after_cleaning(void *unused)
{
    av_usleep((unsigned)(1000 * cleaning_ms));
    if (!is_exiting)
        end_by_force();
    return unused;
}

void end_promptly(void)
{
    // The handlers that run at the exit, such as a sanitizer's, may take their time.
    atexit(note_exit);
    start_thread(end_after_cleaning);
}

static void await_signal(void)
{
    while (sem_wait(&signals) != 0)
        continue;
}

static void *watch(void *unused)
{
    await_signal();
    const double first_ms = lf_now_ms();
    start_thread(end_after_patience);
    do
        await_signal();
    while (lf_now_ms() < first_ms + echo_ms);
    end_by_force();
    return unused;
}

static void note_signal(int number)
{
    (void)number;
    interrupted = true;
    sem_post(&signals);
}

void request_stop(void)
{
    if (!interrupted)
        note_signal(SIGINT);
}

void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU};
    sem_init(&signals, 0, 0);
    start_thread(watch);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        // Under nohup, a hang-up is no reason to stop.
        struct sigaction old;
        sigaction(numbers[i], NULL, &old);
        if (numbers[i] != SIGHUP || old.sa_handler != SIG_IGN)
            sigaction(numbers[i],
                      &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    }
    // These become write errors, which name their cause and clean up.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}
