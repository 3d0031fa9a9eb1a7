// Feeds the public processor from an input.
#include "state.h"

#include "core/clock.h"
#include "core/text.h"

static const double waiting_ms = 25;

typedef struct {
    lf_source_options options;
    lf_source *source;
    lf_error error;
    lf_queue *done; // is closed then
} opener;

static void *open_source(void *argument)
{
    opener *self = argument;
    // FFmpeg reads the numbers in playlists and filter graphs by the thread's locale.
    uselocale(lf_c_locale());
    self->source = lf_source_open(&self->options, &self->error);
    lf_queue_close(self->done);
    return NULL;
}

// On a thread, since a pipe or a connection may keep it waiting.
static bool open_interruptibly(lumafuse_processor *self, opener *job, lf_error *error)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, open_source, job) != 0)
        return lf_fail(error, "cannot start a thread");
    self->cancels = false;
    for (char item = 0;
         !self->cancels && lf_queue_pop(job->done, &item, waiting_ms) != LF_QUEUE_CLOSED;)
        self->cancels = !may_go_on(self, error);
    pthread_join(thread, NULL);
    if (!self->cancels && !job->source)
        *error = job->error;
    self->source = job->source;
    return self->source && !self->cancels;
}

static bool start_run(lumafuse_processor *self, const lf_source_options *source, lf_run_options run,
                      lf_error *error)
{
    const lf_source_info *info = lf_source_describe(self->source);
    self->setup =
        (lf_setup){.options = lf_run_setup_options(&self->hardware, info, self->notifier)};
    run.setup = &self->setup;
    run.source = self->source;
    run.source_options = *source;
    run.segments = self->given.segments;
    run.wants = &self->wants;
    return configure_for(self, &info->format, error) && (self->run = lf_run_create(&run, error));
}

bool open_input(lumafuse_processor *self, const char *input, lf_run_options run, lf_error *error)
{
    if (!input || self->source || self->frames > 0)
        return lf_fail_usage(error, "a processor opens one input, before any frame");
    opener job = {self->given.source, .done = lf_queue_create(1, 1, NULL, error)};
    job.options.want_chroma = lf_chain_draws_color(&self->given.chain);
    job.options.allocator = lf_hardware_allocator(&self->hardware);
    job.options.cancel = &self->cancels;
    job.options.notifier = self->notifier;
    const bool ok = job.done &&
                    (job.options.input.path =
                         lf_filter_store_keep(&self->given.store, input, strlen(input), error)) &&
                    open_interruptibly(self, &job, error) &&
                    start_run(self, &job.options, run, error);
    lf_queue_destroy(&job.done);
    if (!ok) {
        lf_setup_free(&self->setup);
        lf_source_close(&self->source);
    }
    return ok;
}

bool lumafuse_open(lumafuse_processor *processor, const char *input, lumafuse_error *error)
{
    lf_error cause;
    processor->asked_ms = lf_now_ms();
    processor->wants = (lf_wants){.output = true, .touches = true};
    const lf_run_options run = {.on_result = keep_result, .user = processor};
    return conclude(open_input(processor, input, run, &cause), &cause, error);
}

static bool read_frame(lumafuse_processor *self, lf_error *error)
{
    const int64_t before = self->frames;
    const int results = self->results.count;
    bool has_ended = false;
    while (!has_ended && self->frames == before && self->results.count == results) {
        const bool ok =
            may_go_on(self, error) && lf_run_step(self->run, waiting_ms, &has_ended, error);
        self->frames = lf_run_analysis(self->run)->submitted;
        if (!ok)
            return false;
    }
    if (has_ended) {
        lf_analysis_conclude(lf_run_analysis(self->run));
        lf_run_destroy(&self->run);
    }
    return true;
}

bool lumafuse_read(lumafuse_processor *processor, bool *has_ended, lumafuse_error *error)
{
    lf_error cause;
    processor->asked_ms = lf_now_ms();
    const bool ok = processor->source ? !processor->run || read_frame(processor, &cause)
                                      : lf_fail_usage(&cause, "no input is open");
    *has_ended = !processor->run;
    return conclude(ok, &cause, error);
}
