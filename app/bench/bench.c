#include "cli/commands.h"

#include "bench/ceilings.h"
#include "bench/tables.h"
#include "bench/trial.h"
#include "cli/inputs.h"
#include "cli/records.h"
#include "core/statistics.h"
#include "render/opencl/backend.h"
#include "search/opencl/searcher.h"

static const int sizes[][2] = {{160, 90},   {320, 180},   {640, 360},
                               {1280, 720}, {1920, 1080}, {3840, 2160}};
static const int template_sides[] = {32, 64, 128, 256};

// A chain's frames take this much, and its results as much again: together more than caches hold.
enum { UNCACHED_BYTES = 256 << 20 };

enum { FRAME_SPACING = 5, PLACES = 5, USUAL_SIDE = 64, ALL_SIDES_HEIGHT = 1080 };

typedef struct {
    const options *given;
    lf_hardware hardware;
    lf_backend_kind kinds[2];
    int kind_count;
    lf_chain chain;
    footage original;
    ceilings ceilings;
    json_t *results;
} benchmark;

static json_t *section(benchmark *self, const char *name, json_t *(*create)(void))
{
    if (!json_object_get(self->results, name))
        json_object_set_new(self->results, name, create());
    return json_object_get(self->results, name);
}

static json_t *size_text(const footage *frames)
{
    return json_sprintf("%dx%d", frames->format.width, frames->format.height);
}

static json_t *figure(double value)
{
    return value > 0 && isfinite(value) ? json_real(value) : json_null();
}

// The results name all of the tuning, whatever the trials use.
static void describe_tuning(benchmark *self)
{
    const lf_search_tuning search = lf_search_tuning_find(self->hardware.device);
    const lf_filter_tuning filters = lf_filter_tuning_for(self->hardware.device, NULL);
    json_object_update_new(
        section(self, "backends", json_object),
        json_pack("{sssososs}", "gpu_instructions", lf_correlator_at(search.correlator)->name,
                  "neighbours_direct_ms", figure(filters.direct_ms), "neighbours_tiled_ms",
                  figure(filters.tiled_ms), "neighbours", filters.tiled ? "tiled" : "direct"));
}

static bool run_trial(benchmark *self, const trial *job, lf_backend_kind kind, trial_times *times,
                      lf_error *error)
{
    if (interrupted)
        return lf_fail(error, "interrupted");
    show_activity("measuring %s at %dx%d", lf_backend_name(kind), job->footage->format.width,
                  job->footage->format.height);
    if (!trial_run(job, &self->hardware, kind, times, error))
        return false;
    json_t *backends = section(self, "backends", json_object);
    json_object_set_new(backends, lf_backend_name(kind), json_text(times->device));
    return true;
}

// The share of the time that merely moving the bytes would take: over the bus, or through memory.
static json_t *percent_of_ceiling(const benchmark *self, lf_backend_kind kind, double bytes_in,
                                  double bytes_out, double ms)
{
    const ceilings *best = &self->ceilings;
    const double floor_ms = kind == LF_BACKEND_GPU
                                ? bytes_in / best->pinned_up + bytes_out / best->pinned_down
                                : (bytes_in + bytes_out) / best->host_add;
    return figure(best->host_add > 0 ? 100 * floor_ms * 1e-6 / ms : 0);
}

// Sizes come in rising order: a loss clears what smaller ones have won.
static void note_winner(benchmark *self, const char *job, const footage *frames, const double ms[2])
{
    if (self->kind_count < 2)
        return;
    json_t *wins = section(self, "gpu_wins_from", json_object);
    if (ms[1] >= ms[0])
        json_object_set_new(wins, job, json_null());
    else if (!json_is_string(json_object_get(wins, job)))
        json_object_set_new(wins, job, size_text(frames));
}

// Only planes that are touched count. Frames that are too small to leave the caches have none.
static json_t *chain_percent(const benchmark *self, lf_backend_kind kind, const footage *frames,
                             const trial_times *times)
{
    const double luma = (double)frames->format.width * frames->format.height;
    const double written_luma = times->writes_luma ? luma : 0,
                 written_chroma = times->writes_chroma ? luma / 2 : 0;
    if (frames->count == MOST_FOOTAGE_FRAMES)
        return json_null();
    return percent_of_ceiling(
        self, kind, written_luma + (lf_chain_reads_chroma(&self->chain) ? written_chroma : 0),
        written_luma + written_chroma, times->frame);
}

static bool bench_chain(benchmark *self, int width, int height, lf_error *error)
{
    footage frames;
    trial job = {.footage = &frames,
                 .templates = &(lf_templates){0},
                 .search = self->given->processing.search,
                 .chain = self->chain,
                 .budget_ms = 60};
    const double needed = ceil(UNCACHED_BYTES / (1.5 * width * height));
    bool ok = footage_scale(&frames, &self->original, width, height,
                            (int)av_clipd(needed, FOOTAGE_PICTURES, MOST_FOOTAGE_FRAMES),
                            lf_hardware_allocator(&self->hardware), error);
    const double copy_ms = ok ? time_frame_copy(&frames, self->hardware.workers) : 0;
    double frame_ms[2] = {0};
    for (int i = 0; ok && i < self->kind_count; i++) {
        trial_times fused, unfused;
        trial apart = job;
        apart.unfused = true;
        ok = run_trial(self, &job, self->kinds[i], &fused, error) &&
             run_trial(self, &apart, self->kinds[i], &unfused, error);
        if (!ok)
            break;
        frame_ms[i] = fused.frame;
        json_array_append_new(section(self, "chain", json_array),
                              json_pack("{sosssfsfsfsfsososo}", "size", size_text(&frames),
                                        "backend", lf_backend_name(self->kinds[i]), "frame_ms",
                                        fused.frame, "kernel_ms", fused.kernels, "unfused_frame_ms",
                                        unfused.frame, "unfused_kernel_ms", unfused.kernels,
                                        "overlapped_ms", figure(fused.overlapped), "memcpy_ms",
                                        figure(copy_ms), "percent_of_ceiling",
                                        chain_percent(self, self->kinds[i], &frames, &fused)));
    }
    note_winner(self, "chain", &frames, frame_ms);
    footage_free(&frames);
    return ok;
}

// One row for each backend: the median over the templates, each searched for alone.
static bool bench_search(benchmark *self, const footage *frames, const lf_template *images,
                         int count, double frame_ms[2], lf_error *error)
{
    for (int i = 0; i < self->kind_count; i++) {
        double whole[PLACES], kernels[PLACES];
        for (int place = 0; place < count; place++) {
            const lf_templates one = {(lf_template *)&images[place], 1, 1};
            const trial job = {.footage = frames,
                               .templates = &one,
                               .search = self->given->processing.search,
                               .budget_ms = 60};
            trial_times times;
            if (!run_trial(self, &job, self->kinds[i], &times, error))
                return false;
            whole[place] = times.frame;
            kernels[place] = times.kernels;
        }
        frame_ms[i] = lf_median(whole, count);
        const double pixels = (double)frames->format.width * frames->format.height;
        json_array_append_new(
            section(self, "search", json_array),
            json_pack("{sososssfsfso}", "size", size_text(frames), "template",
                      count > 1 ? json_sprintf("%dx%d", images->width, images->height)
                                : json_text(images->name),
                      "backend", lf_backend_name(self->kinds[i]), "frame_ms", frame_ms[i],
                      "kernel_ms", lf_median(kernels, count), "percent_of_ceiling",
                      percent_of_ceiling(self, self->kinds[i], pixels, 0, frame_ms[i])));
    }
    return true;
}

// The median over `sets` sets of `count` templates.
static bool bench_scales(benchmark *self, const footage *frames, int count, int sets,
                         lf_error *error)
{
    lf_templates cut = {0}, set;
    trial job = {.footage = frames,
                 .templates = &set,
                 .search = self->given->processing.search,
                 .budget_ms = 300};
    job.search.scales[0] = 0.75;
    job.search.scales[1] = 1.33;
    bool ok = true;
    for (int place = 0; ok && place < count * sets; place++)
        ok = footage_cut(frames, USUAL_SIDE, (unsigned)place, &cut, error);
    for (int i = 0; ok && i < self->kind_count; i++) {
        double whole[PLACES] = {0}, kernels[PLACES] = {0};
        for (int index = 0; ok && index < sets; index++) {
            trial_times times = {0};
            set = (lf_templates){&cut.items[index * count], count, count};
            ok = run_trial(self, &job, self->kinds[i], &times, error);
            whole[index] = times.frame;
            kernels[index] = times.kernels;
        }
        json_array_append_new(section(self, "scales", json_array),
                              json_pack("{sosisssfsf}", "size", size_text(frames), "templates",
                                        count, "backend", lf_backend_name(self->kinds[i]),
                                        "frame_ms", lf_median(whole, sets), "kernel_ms",
                                        lf_median(kernels, sets)));
    }
    lf_templates_free(&cut);
    return ok;
}

static bool bench_size(benchmark *self, int width, int height, lf_error *error)
{
    if (!bench_chain(self, width, height, error))
        return false;
    if (self->given->processing.chooses_chain)
        return true;
    footage frames;
    bool ok = footage_scale(&frames, &self->original, width, height, self->original.count,
                            lf_hardware_allocator(&self->hardware), error);
    for (int i = 0; ok && i < LF_COUNT(template_sides); i++) {
        const int side = template_sides[i];
        if (side > FFMIN(width, height) || (side != USUAL_SIDE && height != ALL_SIDES_HEIGHT))
            continue;
        lf_templates cut = {0};
        double frame_ms[2] = {0};
        for (unsigned place = 0; ok && place < PLACES; place++)
            ok = footage_cut(&frames, side, place, &cut, error);
        ok = ok && bench_search(self, &frames, cut.items, cut.count, frame_ms, error);
        if (side == USUAL_SIDE)
            note_winner(self, "search", &frames, frame_ms);
        lf_templates_free(&cut);
    }
    if (ok && (height == 720 || height == 1080))
        ok = height == 720 ? bench_scales(self, &frames, 1, PLACES, error)
                           : bench_scales(self, &frames, 8, 1, error);
    footage_free(&frames);
    return ok;
}

static bool bench_classic(benchmark *self, lf_error *error)
{
    footage frames, first = self->original;
    first.count = 1;
    lf_templates cut = {0};
    lf_hardware single;
    const trial job = {
        .footage = &frames,
        .templates = &cut,
        .budget_ms = 100,
        .search = {.method = LF_SSD, .min_score = 0.95, .max_hits = LF_DEFAULT_MAX_HITS}};
    bool ok = footage_scale(&frames, &first, 1500, 1000, 1, lf_hardware_allocator(&self->hardware),
                            error);
    ok &= lf_hardware_open(&single,
                           &(lf_hardware_options){.backend = LF_BACKEND_CPU,
                                                  .threads = 1,
                                                  .simd = self->given->processing.hardware.simd},
                           error);
    ok = ok && footage_cut(&frames, USUAL_SIDE, 0, &cut, error);
    const lf_backend_kind kinds[] = {LF_BACKEND_REFERENCE, LF_BACKEND_CPU, self->kinds[0],
                                     self->kinds[1]};
    double slowest = 0;
    for (int i = 0; ok && i < 2 + self->kind_count; i++) {
        trial_times times;
        show_activity("measuring the classic case");
        ok = trial_run(&job, i < 2 ? &single : &self->hardware, kinds[i], &times, error);
        slowest = i == 0 ? times.frame : slowest;
        json_array_append_new(section(self, "classic", json_array),
                              json_pack("{sssosfsf}", "backend", lf_backend_name(kinds[i]),
                                        "device", json_text(times.device), "frame_ms", times.frame,
                                        "times_faster", slowest / times.frame));
    }
    lf_hardware_close(&single);
    lf_templates_free(&cut);
    footage_free(&frames);
    return ok;
}

static bool bench_machine(benchmark *self, lf_error *error)
{
    const ceilings *best = &self->ceilings;
    if (!measure_ceilings(&self->ceilings, &self->hardware, error))
        return false;
    json_object_set_new(
        self->results, "ceilings",
        json_pack("{sososososososo}", "cpu_add_gb_s", figure(best->host_add), "device_add_gb_s",
                  figure(best->device_add), "pinned_upload_gb_s", figure(best->pinned_up),
                  "pinned_download_gb_s", figure(best->pinned_down), "pageable_upload_gb_s",
                  figure(best->pageable_up), "pageable_download_gb_s", figure(best->pageable_down),
                  "launch_ms", figure(best->launch_ms)));
    const lf_input_options *wanted = &self->given->processing.source.input;
    if (wanted->width)
        return bench_size(self, wanted->width, wanted->height, error);
    for (int i = 0; i < LF_COUNT(sizes); i++)
        if (!bench_size(self, sizes[i][0], sizes[i][1], error))
            return false;
    return self->given->processing.chooses_chain || bench_classic(self, error);
}

static bool bench_templates(benchmark *self, lf_error *error)
{
    lf_settings settings;
    lf_templates *templates = &settings.detection.templates;
    double frame_ms[2];
    bool ok = load_settings(self->given, &self->hardware, &self->original.format, warnings,
                            &settings, error);
    for (int i = 0; ok && i < templates->count; i++)
        ok = bench_search(self, &self->original, &templates->items[i], 1, frame_ms, error);
    lf_templates_free(templates);
    return ok;
}

static bool measure(benchmark *self, lf_error *error)
{
    const options *given = self->given;
    lf_hardware_options hardware = given->processing.hardware;
    hardware.want_device = hardware.backend == LF_BACKEND_AUTO;
    self->chain = given->processing.chain;
    if ((!given->processing.chooses_chain &&
         !lf_chain_parse(&self->chain, "gray,threshold", NULL, error)) ||
        !lf_hardware_open(&self->hardware, &hardware, error))
        return false;
    if (!hardware.want_device || !self->hardware.device ||
        !lf_chain_has_trait(&given->processing.chain, LF_FROM_USER))
        self->kinds[self->kind_count++] = hardware.want_device ? LF_BACKEND_CPU : hardware.backend;
    if (hardware.want_device && self->hardware.device)
        self->kinds[self->kind_count++] = LF_BACKEND_GPU;
    if (self->kinds[self->kind_count - 1] == LF_BACKEND_GPU)
        describe_tuning(self);
    lf_source_options input = input_options(given, &self->hardware);
    input.want_chroma = false;
    input.input.width = input.input.height = 0;
    if (given->processing.chooses_chain && self->chain.count == 0)
        return lf_fail_usage(error, "an empty chain takes no time");
    if (given->processing.templates.count > 0)
        return footage_read(&self->original, &input, 1, error) && bench_templates(self, error);
    return footage_read(&self->original, &input, FRAME_SPACING, error) &&
           bench_machine(self, error);
}

exit_status run_bench(const options *given)
{
    benchmark self = {.given = given, .results = json_object()};
    lf_error error;
    const bool ok = measure(&self, &error);
    show_activity("%s", "");
    AVBPrint chain;
    av_bprint_init(&chain, 0, AV_BPRINT_SIZE_AUTOMATIC);
    lf_chain_describe(&self.chain, &chain);
    json_object_set_new(self.results, "filters", json_text(chain.str));
    if (ok && given->json) {
        char *text = json_dumps(self.results, JSON_INDENT(1) | JSON_REAL_PRECISION(4));
        print_lines(text ? text : "");
        putchar('\n');
        free(text);
    } else if (ok) {
        print_tables(self.results);
    }
    json_decref(self.results);
    footage_free(&self.original);
    lf_hardware_close(&self.hardware);
    return ok ? STATUS_DONE : report_failure(&error);
}
