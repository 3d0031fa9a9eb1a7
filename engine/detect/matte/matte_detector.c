// Makes each frame's matte (filter/matte.h) from Google's selfie segmentation. On a device it only
// enqueues the work, in a queue of its own that the chain's queue then follows.
#include "core/clock.h"
#include "detect/detector.h"
#include "detect/matte/focus.h"
#include "infer/network.h"

// Where nothing moves, the mask takes about this many seconds to follow the model.
static const double steadying_time = 0.4;

// What works on the host, or on the device. Each steadies a mask of its own.
typedef struct {
    lf_commands commands; // open only on the device
    lf_network *network;
    lf_fitter *fitter;
    lf_sampler pictures, colors[2]; // the latter take turns
    int turn;
    lf_fitter_input input;
    double time; // of its last frame, or -INFINITY if no frame follows that
    int jumps;   // the detector's, at that frame
    bool is_ready;
} maker;

typedef struct {
    const lf_detector_setup *setup;
    lf_model *model;
    maker host, device;
    lf_focus focus;
    double time; // of the frame that the focus has a plan for, or NAN
    int jumps;
    maker *counting; // that has taken the census of that frame; may be null
} detector;

// One frame in a maker.
typedef struct {
    maker *own;
    const lf_focus *focus;
    const AVFrame *frame;
    lf_upload *upload;
} job;

static bool is_wanted(const lf_detection_options *options)
{
    return options->wants_matte;
}

static void free_maker(maker *own)
{
    if (own->fitter)
        own->fitter->destroy(own->fitter);
    lf_network_destroy(&own->network);
    lf_sampler_free(&own->pictures);
    lf_sampler_free(&own->colors[0]);
    lf_sampler_free(&own->colors[1]);
    lf_commands_close(&own->commands);
    *own = (maker){0};
}

static void destroy(void *context)
{
    detector *self = context;
    free_maker(&self->host);
    free_maker(&self->device);
    free(self);
}

static bool sample_colors(const job *work, lf_error *error)
{
    maker *own = work->own;
    const matte_grid grid = work->focus->grid;
    const lf_view view = {.place = {0, 0, grid.columns, grid.rows},
                          .to_frame = {{(double)work->frame->width / grid.columns, 0, 0, 0,
                                        (double)work->frame->height / grid.rows, 0, 0, 0, 1}}};
    const lf_input_layout layout = {LF_YUV,         1, 1, {grid.columns, grid.rows}, &view,
                                    .view_count = 1};
    own->input.last_colors = own->input.colors;
    own->turn ^= 1;
    if (!lf_sampler_run(&own->colors[own->turn], work->frame, work->upload, &layout,
                        &own->input.colors, error))
        return false;
    if (own->time == -INFINITY)
        own->input.last_colors = own->input.colors;
    return true;
}

static bool run_model(const job *work, const matte_strip strips[LF_STRIPS], lf_error *error)
{
    maker *own = work->own;
    lf_view views[LF_MOST_VIEWS];
    lf_input_layout layout = {LF_RGB, 1, 0, {MODEL_SIDE, MODEL_SIDE}, .views = views};
    for (int i = 0; i < LF_STRIPS; i++) {
        own->input.strips[i] = strips[i];
        layout.pictures += strips[i].pictures;
        layout.view_count += lf_focus_views(work->focus, strips[i], &views[layout.view_count]);
    }
    lf_tensor pictures = {.name = "input"};
    own->input.masks =
        (lf_tensor){"person", .shape = {1, {layout.pictures * MODEL_SIDE * MODEL_SIDE}}};
    // A stage's time includes its gaps, so timing these many commands would only slow them.
    const bool profile = own->commands.profile;
    own->commands.profile = false;
    const bool ok =
        lf_sampler_run(&own->pictures, work->frame, work->upload, &layout, &pictures, error) &&
        lf_network_run(own->network, &pictures, 1, &own->input.masks, 1, error);
    own->commands.profile = profile;
    return ok;
}

static const band_census *probe(void *user, matte_strip strip, lf_error *error)
{
    const job *work = user;
    lf_fitter *fitter = work->own->fitter;
    if (!run_model(work, (matte_strip[LF_STRIPS]){strip}, error))
        return NULL;
    fitter->start_census(fitter, &work->own->input);
    const lf_census *census = fitter->finish_census(fitter, error);
    return census ? census->bands[LF_SHOWN_STRIP] : NULL;
}

// The first run of a network builds its kernels, and some drivers compile only when a kernel runs.
static bool take_blank_frame(maker *own, const lf_format *format, lf_error *error)
{
    enum { SIDE = 64 };
    static const uint8_t black[SIDE * SIDE];
    const AVFrame frame = {.data = {(uint8_t *)black},
                           .linesize = {SIDE},
                           .width = SIDE,
                           .height = SIDE,
                           .format = AV_PIX_FMT_GRAY8};
    lf_focus focus = lf_focus_start(format);
    const bool scouts = lf_focus_can_move(&focus);
    focus.frame = (lf_size){SIDE, SIDE};
    matte_strip strips[] = {focus.strips[LF_SHOWN_STRIP], focus.strips[LF_SHOWN_STRIP]};
    strips[LF_SCOUT_STRIP].first_picture = 1;
    lf_upload upload = {0};
    lf_matte matte = {0};
    job work = {own, &focus, &frame, &upload};
    bool ok = true;
    for (int turn = 0; ok && turn < LF_COUNT(own->colors); turn++)
        ok = sample_colors(&work, error);
    ok = ok && (!scouts || run_model(&work, strips, error)) &&
         probe(&work, strips[LF_SHOWN_STRIP], error) &&
         own->fitter->fit(own->fitter, &own->input, &matte, error);
    lf_error ignored;
    const bool has_ended = lf_cl_wait(&own->commands, ok ? error : &ignored);
    lf_matte_free(&matte);
    lf_upload_free(&upload);
    return ok && has_ended;
}

static bool prepare(void *context, lf_backend_kind backend, lf_error *error)
{
    detector *self = context;
    const lf_detector_setup *setup = self->setup;
    maker *own = backend == LF_BACKEND_GPU ? &self->device : &self->host;
    if (own->is_ready)
        return true;
    lf_commands *commands = own == &self->device ? &own->commands : NULL;
    lf_workers *workers = commands ? NULL : setup->hardware->workers;
    const matte_grid grid = lf_fitter_grid(setup->format);
    if (commands)
        lf_commands_open(commands, setup->hardware->device, setup->profile);
    own->pictures = own->colors[0] = own->colors[1] = (lf_sampler){workers, .commands = commands};
    own->time = -INFINITY;
    own->is_ready = (own->fitter = commands ? lf_device_fitter_create(grid, commands, error)
                                            : lf_host_fitter_create(grid, workers, error)) &&
                    (own->network = lf_network_create(self->model, commands, error)) &&
                    (!commands || take_blank_frame(own, setup->format, error));
    if (!own->is_ready)
        free_maker(own);
    return own->is_ready;
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    const lf_hardware *hardware = setup->hardware;
    self->setup = setup;
    self->focus = lf_focus_start(setup->format);
    self->time = NAN;
    // Where the CPU is sure to be used, a fault in its runtime is reported at once.
    const bool needs_host =
        hardware->backend != LF_BACKEND_GPU || hardware->device->options.interactive;
    if ((self->model = lf_model_get(hardware, "selfie_segmentation.onnx", "people", error)) &&
        (!needs_host || prepare(self, LF_BACKEND_CPU, error)))
        return self;
    destroy(self);
    return NULL;
}

// The census comes from the frame before, so a device has long finished it. Only a search
// has to wait for the device.
static bool plan(detector *self, job *work, const lf_detect_request *request, lf_error *error)
{
    const double gap = request->frame.time - self->time;
    maker *counting = self->counting;
    self->counting = NULL;
    if (!lf_focus_can_move(&self->focus) || (request->succession == LF_AGAIN && gap == 0))
        return true;
    // A device that has failed reports that itself, if it is asked for this frame.
    lf_error ignored;
    const lf_census *census = counting && request->succession == LF_NEXT && gap >= 0
                                  ? counting->fitter->finish_census(counting->fitter, &ignored)
                                  : NULL;
    return (census && lf_focus_advance(&self->focus, census)) ||
           lf_focus_search(&self->focus, probe, work, error);
}

static bool make_matte(detector *self, job *work, const lf_detect_request *request, lf_matte *matte,
                       lf_error *error)
{
    maker *own = work->own;
    // The other maker may be in a builder's hands, and so learns of a jump only at its next frame.
    self->jumps += request->succession == LF_JUMP;
    own->time = own->jumps == self->jumps ? own->time : -INFINITY;
    own->jumps = self->jumps;
    const double gap = request->frame.time - own->time;
    own->input.memory = gap >= 0 ? (float)exp(-gap / steadying_time) : 0;
    const band_set last_focus = own->input.strips[LF_SHOWN_STRIP].focus;
    if (!sample_colors(work, error) || !plan(self, work, request, error))
        return false;
    own->input.new_bands = self->focus.strips[LF_SHOWN_STRIP].focus & ~last_focus;
    if (!run_model(work, self->focus.strips, error) ||
        !own->fitter->fit(own->fitter, &own->input, matte, error))
        return false;
    if (lf_focus_can_move(&self->focus)) {
        own->fitter->start_census(own->fitter, &own->input);
        self->counting = own;
    }
    return true;
}

static bool collect(void *context, const lf_detect_request *request, lf_detections *found,
                    lf_error *error)
{
    detector *self = context;
    const bool on_device = request->backend == LF_BACKEND_GPU;
    job work = {on_device ? &self->device : &self->host, &self->focus, request->frame.pixels,
                request->upload};
    const double start = lf_now_ms();
    const bool ok = make_matte(self, &work, request, &found->matte, error);
    self->time = ok ? request->frame.time : NAN;
    work.own->time = ok ? request->frame.time : -INFINITY;
    // After a failure the frame may be freed, so nothing must be left that reads it.
    lf_error ignored;
    if (!ok && on_device)
        (void)lf_cl_wait(&self->device.commands, &ignored);
    // The renderer adds the device's own time, once that is known.
    found->times.ms[on_device ? LF_STAGE_HOST : LF_STAGE_MODEL] += lf_now_ms() - start;
    return ok;
}

const lf_detector_kind lf_matte_detector = {.is_wanted = is_wanted,
                                            .create = create,
                                            .destroy = destroy,
                                            .collect = collect,
                                            .prepare = prepare};
