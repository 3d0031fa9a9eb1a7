#include "export/batch.h"

#include "core/clock.h"
#include "export/export.h"
#include "settings/folders.h"
#include "settings/templates.h"

#include <libavutil/avstring.h>
#include <sys/stat.h>

enum { MOST_AT_ONCE = 8, CORES_FOR_AN_INPUT = 4 };

typedef struct batch batch;

// A thread that takes one input after the other.
typedef struct {
    batch *all;
    pthread_t thread;
    lf_hardware hardware;
    const batch_item *item;
    lf_progress progress; // of that item
} exporter;

struct batch {
    const batch_plan *plan;
    lf_hardware hardware;
    page_part *parts; // for each item, if they share a page
    lf_output_file page;
    exporter exporters[MOST_AT_ONCE];
    int exporter_count;
    double started_ms;
    int64_t bytes; // of all that is to do

    pthread_mutex_t lock; // for the rest, and for the exporters' items and progress
    int next;
    int64_t done_bytes;
    totals totals;
    int done, skipped, unexpected;
    name_list failed, empty, doubtful;
};

static double elapsed_seconds(const batch *self)
{
    return (lf_now_ms() - self->started_ms) / 1000;
}

// The work on a file is taken to go with its size.
static void note_progress(void *user, lf_progress progress)
{
    exporter *self = user;
    batch *all = self->all;
    pthread_mutex_lock(&all->lock);
    self->progress = progress;
    double bytes = (double)all->done_bytes;
    int64_t frames = all->totals.frames;
    for (const exporter *own = all->exporters; own < all->exporters + MOST_AT_ONCE; own++) {
        bytes += own->item ? (double)own->item->size * fmax(own->progress.share, 0) : 0;
        frames += own->progress.frames;
    }
    show_progress(bytes / (double)all->bytes, frames, elapsed_seconds(all));
    pthread_mutex_unlock(&all->lock);
}

static void say_about(const char *input, const char *kind, const char *message)
{
    const bool is_named = strstr(message, input) != NULL;
    say("%s%s%s%s", kind, is_named ? "" : input, is_named ? "" : ": ", message);
}

static void warn_about(void *input, const char *message)
{
    say_about(input, "warning: ", message);
}

// With the lock.
static void count_success(batch *self, const batch_item *item, const export_job *job)
{
    totals_add(&self->totals, &job->totals);
    if (job->is_cut_short && export_partial_file(job))
        say("what was done of %s is kept in %s", item->input, export_partial_file(job));
    if (job->is_cut_short)
        return;
    char subject[PATH_MAX + 2];
    snprintf(subject, sizeof subject, "%s: ", item->input);
    self->done++;
    self->unexpected += !findings_meet_expectation(&job->findings, subject);
    if (findings_are_empty(&job->findings))
        name_list_add(&self->empty, item->input);
    if (job->reports.doubts.count > 0)
        name_list_add(&self->doubtful, item->input);
}

static void export_item(exporter *self, const batch_item *item)
{
    batch *all = self->all;
    const options own = batch_item_options(all->plan, item);
    page_part *part = all->parts ? &all->parts[item - all->plan->items.items] : NULL;
    const export_setup setup = {
        &own, &self->hardware, {warn_about, item->input}, true, part, note_progress, .user = self};
    lf_error error;
    export_job *job = make_output_folders(&own, &error) ? export_create(&setup, &error) : NULL;
    const bool ok = job && export_run(job, &error);
    pthread_mutex_lock(&all->lock);
    if (ok) {
        count_success(all, item, job);
    } else if (!interrupted) {
        say_about(item->input, "", error.message);
        name_list_add(&all->failed, item->input);
        if (part)
            part->failure = av_strdup(error.message);
    }
    all->done_bytes += item->size;
    self->item = NULL;
    self->progress = (lf_progress){0};
    pthread_mutex_unlock(&all->lock);
    export_destroy(&job);
}

static const batch_item *claim(exporter *self)
{
    batch *all = self->all;
    const batch_plan *plan = all->plan;
    pthread_mutex_lock(&all->lock);
    while (all->next < plan->items.count && plan->items.items[all->next].is_skipped)
        all->next++;
    if (all->next < plan->items.count && !interrupted)
        self->item = &plan->items.items[all->next++];
    pthread_mutex_unlock(&all->lock);
    return self->item;
}

static void *run_exporter(void *self)
{
    for (const batch_item *item; (item = claim(self));)
        export_item(self, item);
    return NULL;
}

// While one input is opened or finished, another keeps the cores busy. But a filter's picture or
// table is held in the format of one input at a time, and a filter file has a process of its own.
static int inputs_at_once(const batch *self)
{
    const processing_options *processing = &self->plan->given->processing;
    const int cores = self->hardware.threads;
    const lf_device *device = self->hardware.device;
    if (processing->store.assets.count > 0 ||
        lf_chain_has_trait(&processing->chain, LF_FROM_USER) || (device && device->info.is_pocl_5))
        return 1;
    return FFMIN(av_clip(cores / CORES_FOR_AN_INPUT, FFMIN(cores, 2), MOST_AT_ONCE),
                 self->plan->items.count - self->skipped);
}

static bool export_all(batch *self, lf_error *error)
{
    // With twice its share of the workers, the last input at work can use the others' cores.
    const int wanted = inputs_at_once(self),
              threads = FFMIN(2 * self->hardware.threads / wanted, self->hardware.threads);
    self->started_ms = lf_now_ms();
    for (; self->exporter_count < wanted; self->exporter_count++) {
        exporter *own = &self->exporters[self->exporter_count];
        own->all = self;
        if (!lf_hardware_share(&own->hardware, &self->hardware, threads, error) ||
            !lf_start_thread(&own->thread, run_exporter, own, error))
            break;
    }
    for (int i = 0; i < self->exporter_count; i++)
        pthread_join(self->exporters[i].thread, NULL);
    return self->exporter_count > 0;
}

// A template or a model that cannot be loaded is reported once, and not for each input.
static bool check_detectors(batch *self, lf_error *error)
{
    const processing_options *processing = &self->plan->given->processing;
    const lf_format any =
        lf_format_of(&(AVFrame){.format = AV_PIX_FMT_YUV420P, .width = 640, .height = 480});
    const lf_detection_options models = {
        .search.kinds = processing->search.kinds,
        .queries = {processing->queries.words, .patterns = processing->queries.patterns},
        .wants_matte = lf_chain_uses_matte(&processing->chain)};
    lf_templates templates = {0};
    lf_detectors *detectors =
        load_templates(&processing->templates, &any, warnings, &templates, error)
            ? lf_detectors_create(&(lf_detector_setup){&models, &any, .hardware = &self->hardware},
                                  error)
            : NULL;
    const bool ok = detectors != NULL;
    lf_detectors_release(&detectors);
    lf_templates_free(&templates);
    return ok;
}

// The page of a resumed run lacks the skipped inputs, so it does not replace that of the first.
static bool open_page(batch *self, lf_error *error)
{
    const batch_plan *plan = self->plan;
    const char *wanted = plan->given->report_path, *dot = strrchr(av_basename(wanted), '.');
    const int stem = (int)(dot ? dot - wanted : (ptrdiff_t)strlen(wanted));
    char path[PATH_MAX + 16];
    av_strlcpy(path, wanted, sizeof path);
    struct stat status;
    for (int number = 2; self->skipped && stat(path, &status) == 0 && S_ISREG(status.st_mode);
         number++)
        snprintf(path, sizeof path, "%.*s-%d%s", stem, wanted, number, wanted + stem);
    if (!(self->parts = lf_alloc((size_t)plan->items.count, sizeof *self->parts, error)))
        return false;
    for (int i = 0; i < plan->items.count; i++)
        self->parts[i] =
            (page_part){plan->items.items[i].input, i + 1, plan->items.count - self->skipped,
                        .is_skipped = plan->items.items[i].is_skipped};
    return lf_make_folders_for(path, 0777, error) &&
           lf_output_open(&self->page, path, plan->given->sink.mode, error);
}

static bool close_page(batch *self, bool ok, lf_error *error)
{
    ok = ok && (!self->page.stream ||
                page_write_shared(&self->page, self->parts, self->plan->items.count, error));
    return lf_output_close(&self->page,
                           !ok           ? LF_OUTPUT_DISCARD
                           : interrupted ? LF_OUTPUT_PARTIAL
                                         : LF_OUTPUT_COMPLETE,
                           error) &&
           ok;
}

static exit_status summarise(batch *self)
{
    const options *given = self->plan->given;
    const int count = self->plan->items.count;
    char before[64], after[PATH_MAX + 64] = "";
    snprintf(before, sizeof before, "%d of %d file%s, ", self->done, count, count == 1 ? "" : "s");
    if (self->skipped)
        av_strlcatf(after, sizeof after, "; skipped %d whose outputs exist", self->skipped);
    if (self->page.temporary[0])
        av_strlcatf(after, sizeof after, "; wrote %s", self->page.path);
    if (interrupted)
        say("interrupted; the same command with --skip-existing goes on");
    totals_say(&self->totals, given, &self->hardware, elapsed_seconds(self), before, after);
    if (self->empty.count && given->expect != EXPECT_ABSENT)
        say("nothing was found in %s", self->empty.text);
    if (self->doubtful.count)
        say("there are moments to look at in %s%s", self->doubtful.text,
            given->report_path ? "" : "; --report FILE.html shows them");
    if (self->failed.count)
        say("%d failed: %s", self->failed.count, self->failed.text);
    return interrupted          ? STATUS_INTERRUPTED
           : self->failed.count ? STATUS_FAILED
           : self->unexpected   ? STATUS_UNEXPECTED
                                : STATUS_DONE;
}

static exit_status run(batch *self)
{
    const batch_plan *plan = self->plan;
    for (int i = 0; i < plan->items.count; i++) {
        self->skipped += plan->items.items[i].is_skipped;
        self->bytes += plan->items.items[i].is_skipped ? 0 : plan->items.items[i].size;
    }
    if (self->skipped == plan->items.count) {
        say("skipped all %d files, whose outputs exist", self->skipped);
        return STATUS_DONE;
    }
    lf_error error;
    const bool ok = open_export_hardware(&self->hardware, plan->given, &error) &&
                    check_detectors(self, &error) &&
                    (!plan->shares_page || open_page(self, &error)) && export_all(self, &error);
    return close_page(self, ok, &error) ? summarise(self) : report_failure(&error);
}

exit_status run_batch(const batch_plan *plan)
{
    lf_error error;
    batch *self = lf_alloc(1, sizeof *self, &error);
    if (!self)
        return report_failure(&error);
    self->plan = plan;
    pthread_mutex_init(&self->lock, NULL);
    const exit_status status = run(self);
    settle_status(status);
    for (int i = 0; self->parts && i < plan->items.count; i++)
        page_part_free(&self->parts[i]);
    for (int i = 0; i < MOST_AT_ONCE; i++)
        lf_hardware_close(&self->exporters[i].hardware);
    lf_hardware_close(&self->hardware);
    free(self->parts);
    free(self);
    return status;
}
