// Feeds the public processor from an input.
#include "state.h"

#include "core/c_locale.h"
#include "core/clock.h"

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

static bool open_input(lumafuse_processor *self, const char *input, lf_error *error)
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
                    set_up_for(self, &lf_source_describe(self->source)->format, error) &&
                    (self->reader = lf_reader_start(self->source, error));
    lf_queue_destroy(&job.done);
    if (!ok) {
        lf_processor_destroy(&self->processor);
        lf_source_close(&self->source);
    }
    return ok;
}

bool lumafuse_open(lumafuse_processor *processor, const char *input, lumafuse_error *error)
{
    lf_error cause;
    processor->asked_ms = lf_now_ms();
    return conclude(open_input(processor, input, &cause), &cause, error);
}

static bool end_input(lumafuse_processor *self, lf_error *error)
{
    if (!flush(self, error) || !lf_reader_stop(&self->reader, error))
        return false;
    if (self->processor)
        lf_processor_conclude(self->processor);
    return true;
}

static bool read_frame(lumafuse_processor *self, lf_error *error)
{
    lf_item item;
    lf_queue_result next = LF_QUEUE_EMPTY;
    while (next == LF_QUEUE_EMPTY && may_go_on(self, error))
        next = lf_reader_next(self->reader, &item, waiting_ms);
    if (next != LF_QUEUE_ITEM)
        return next == LF_QUEUE_CLOSED && end_input(self, error);
    const bool ok = set_up_for(self, &lf_source_describe(self->source)->format, error) &&
                    process(self, item.frame, error);
    lf_item_free(&item);
    return ok;
}

bool lumafuse_read(lumafuse_processor *processor, bool *has_ended, lumafuse_error *error)
{
    lf_error cause;
    processor->asked_ms = lf_now_ms();
    const bool ok = processor->source ? !processor->reader || read_frame(processor, &cause)
                                      : lf_fail_usage(&cause, "no input is open");
    *has_ended = !processor->reader;
    return conclude(ok, &cause, error);
}
