#include "detect/target/nanotrack.h"

enum { EXEMPLAR_SIDE = 127, WINDOW_SIDE = 255, STRIDE = 16, GRID = 15, CELLS = GRID * GRID };
enum { EXEMPLAR_CELLS = 8, WINDOW_CELLS = 16 }; // along a side of their features

// Its makers' values for version 3.
static const double window_influence = 0.455, size_penalty = 0.138, learning_rate = 0.348;

static const double least_window_influence = 0.1;

struct lf_nanotrack {
    lf_network *backbone, *head;
    lf_sampler sampler;
    lf_commands commands;
    cl_mem exemplar, window;
    float classes[2][CELLS], sides[4][CELLS];
};

static lf_model *get_model(const lf_hardware *hardware, bool is_head, lf_error *error)
{
    return lf_model_get(hardware, is_head ? "nanotrack_head.onnx" : "nanotrack_backbone.onnx",
                        "track", error);
}

bool lf_nanotrack_check_models(const lf_hardware *hardware, lf_error *error)
{
    return get_model(hardware, false, error) && get_model(hardware, true, error);
}

lf_nanotrack *lf_nanotrack_create(lf_hardware *hardware, bool on_device, lf_error *error)
{
    lf_nanotrack *self =
        lf_nanotrack_check_models(hardware, error) ? lf_alloc(1, sizeof *self, error) : NULL;
    if (!self)
        return NULL;
    lf_commands *commands = on_device ? &self->commands : NULL;
    self->sampler =
        (lf_sampler){on_device ? NULL : hardware->workers, commands, .simd = hardware->simd};
    if (on_device) {
        lf_commands_open(commands, hardware->device, false);
        self->exemplar = lf_cl_buffer(commands, sizeof(lf_exemplar), NULL);
        self->window = lf_cl_buffer(commands, sizeof(lf_search_window), NULL);
    }
    if ((on_device && !lf_commands_ok(commands, error)) ||
        !(self->backbone = lf_network_create(get_model(hardware, false, error), commands, error)) ||
        !(self->head = lf_network_create(get_model(hardware, true, error), commands, error)))
        lf_nanotrack_destroy(&self);
    return self;
}

void lf_nanotrack_destroy(lf_nanotrack **nanotrack)
{
    lf_nanotrack *self = *nanotrack;
    if (!self)
        return;
    lf_cl_wait(&self->commands, &(lf_error){0});
    lf_network_destroy(&self->backbone);
    lf_network_destroy(&self->head);
    lf_sampler_free(&self->sampler);
    lf_commands_close(&self->commands);
    free(self);
    *nanotrack = NULL;
}

static size_t size_of(const lf_tensor *tensor)
{
    return (size_t)lf_shape_count(&tensor->shape) * sizeof(float);
}

// The values are there after `finish`.
static void fetch(lf_nanotrack *self, const lf_tensor *tensor, float *values)
{
    if (self->sampler.commands)
        lf_cl_read(&self->commands, tensor->memory, 0, size_of(tensor), values);
    else
        memcpy(values, tensor->values, size_of(tensor));
}

// It waits after a failure too, since the device may still be using host memory.
static bool finish(lf_nanotrack *self, bool ok, lf_error *error)
{
    return (!self->sampler.commands || lf_cl_wait(&self->commands, ok ? error : &(lf_error){0})) &&
           ok;
}

// Of the square that holds the box with its context.
static double side_of(double width, double height)
{
    const double context = (width + height) / 2;
    return sqrt((width + context) * (height + context));
}

// The features last until the backbone runs again.
static bool run_backbone(lf_nanotrack *self, const AVFrame *frame, lf_upload *upload,
                         lf_nano_box box, int side, lf_tensor *features, lf_error *error)
{
    const double scale = side_of(box.width, box.height) / EXEMPLAR_SIDE;
    const lf_point corner = {box.centre.x - scale * side / 2, box.centre.y - scale * side / 2};
    // The sampler would mirror the frame at its sides, and so show a thing that leaves it twice.
    const int left = av_clip((int)ceil(-corner.x / scale), 0, side - 1),
              right = av_clip((int)floor((frame->width - corner.x) / scale), left + 1, side),
              cells = lf_divide_up(side, STRIDE);
    const lf_view view = {
        .place = {left, 0, right - left, side},
        .to_frame = lf_warp_scaling(scale, (lf_point){corner.x + left * scale, corner.y})};
    const lf_input_layout layout = {LF_RGB, 255, 1, {side, side}, &view, .view_count = 1};
    lf_tensor input = {.name = "input"};
    *features = (lf_tensor){"output", .shape = {4, {1, LF_NANO_CHANNELS, cells, cells}}};
    return lf_sampler_run(&self->sampler, frame, upload, &layout, &input, error) &&
           lf_network_run(self->backbone, &input, 1, features, 1, error);
}

static bool take_features(lf_nanotrack *self, const AVFrame *frame, lf_upload *upload,
                          lf_nano_box box, int side, float *values, lf_error *error)
{
    lf_tensor features;
    const bool ok = run_backbone(self, frame, upload, box, side, &features, error);
    if (ok)
        fetch(self, &features, values);
    return finish(self, ok, error);
}

bool lf_take_exemplar(lf_nanotrack *nanotrack, const AVFrame *frame, lf_upload *upload,
                      lf_nano_box box, lf_exemplar *exemplar, lf_error *error)
{
    return take_features(nanotrack, frame, upload, box, EXEMPLAR_SIDE, exemplar->features, error);
}

bool lf_take_window(lf_nanotrack *nanotrack, const AVFrame *frame, lf_upload *upload,
                    lf_nano_box box, lf_search_window *window, lf_error *error)
{
    window->box = box;
    return take_features(nanotrack, frame, upload, box, WINDOW_SIDE, window->features, error);
}

// For features on the host. On a device they go into that buffer.
static lf_tensor input_of(lf_nanotrack *self, const float *values, int cells, cl_mem buffer)
{
    const lf_tensor input = {.shape = {4, {1, LF_NANO_CHANNELS, cells, cells}},
                             .values = (float *)values,
                             .memory = buffer};
    if (self->sampler.commands)
        lf_cl_write(&self->commands, buffer, 0, size_of(&input), values);
    return input;
}

static bool run_head(lf_nanotrack *self, lf_tensor exemplar, lf_tensor window, lf_error *error)
{
    exemplar.name = "input1";
    window.name = "input2";
    lf_tensor outputs[] = {{"output1", .shape = {2, {2, CELLS}}},
                           {"output2", .shape = {2, {4, CELLS}}}};
    if (!lf_network_run(self->head, (lf_tensor[]){exemplar, window}, 2, outputs, 2, error))
        return false;
    fetch(self, &outputs[0], self->classes[0]);
    fetch(self, &outputs[1], self->sides[0]);
    return true;
}

static double factor_between(double a, double b)
{
    return fmax(a / b, b / a);
}

static double hann(int index)
{
    return 0.5 - 0.5 * cos(2 * M_PI * index / (GRID - 1));
}

// From the head's outputs, for a window around the old box.
static bool choose_match(const lf_nanotrack *nanotrack, lf_nano_box old, bool stays_near,
                         lf_nano_match *match, lf_error *error)
{
    const double scale = side_of(old.width, old.height) / EXEMPLAR_SIDE,
                 influence = stays_near ? window_influence : least_window_influence;
    double best = -INFINITY;
    for (int i = 0; i < CELLS; i++) {
        const int column = i % GRID - GRID / 2, row = i / GRID - GRID / 2;
        const double left = nanotrack->sides[0][i], top = nanotrack->sides[1][i],
                     right = nanotrack->sides[2][i], bottom = nanotrack->sides[3][i],
                     width = left + right, height = top + bottom,
                     score =
                         1 / (1 + exp((double)nanotrack->classes[0][i] - nanotrack->classes[1][i])),
                     change = factor_between(side_of(width, height), EXEMPLAR_SIDE) *
                              factor_between(width / height, old.width / old.height),
                     penalised = score * exp((1 - change) * size_penalty),
                     merit =
                         (1 - influence) * penalised + influence * hann(i % GRID) * hann(i / GRID),
                     rate = penalised * learning_rate;
        if (!(merit > best))
            continue;
        best = merit;
        *match = (lf_nano_match){{{old.centre.x + scale * (column * STRIDE + (right - left) / 2),
                                   old.centre.y + scale * (row * STRIDE + (bottom - top) / 2)},
                                  old.width + rate * (scale * width - old.width),
                                  old.height + rate * (scale * height - old.height)},
                                 score};
    }
    if (best == -INFINITY)
        lf_set_error(error, nanotrack->sampler.commands ? LF_ERROR_DEVICE : LF_ERROR_FAILED,
                     "the model that follows things has failed: its output makes no sense");
    return best > -INFINITY;
}

bool lf_nanotrack_search(lf_nanotrack *nanotrack, const AVFrame *frame, lf_upload *upload,
                         const lf_exemplar *exemplar, bool stays_near, lf_search_window *window,
                         lf_nano_match *match, lf_error *error)
{
    const lf_tensor sought =
        input_of(nanotrack, exemplar->features, EXEMPLAR_CELLS, nanotrack->exemplar);
    lf_tensor features;
    const bool ok =
        run_backbone(nanotrack, frame, upload, window->box, WINDOW_SIDE, &features, error) &&
        run_head(nanotrack, sought, features, error);
    if (ok)
        fetch(nanotrack, &features, window->features);
    return finish(nanotrack, ok, error) &&
           choose_match(nanotrack, window->box, stays_near, match, error);
}

bool lf_nanotrack_search_back(lf_nanotrack *nanotrack, const AVFrame *frame, lf_upload *upload,
                              lf_nano_box box, const lf_search_window *window,
                              lf_exemplar *exemplar, lf_nano_match *match, lf_error *error)
{
    const lf_tensor earlier =
        input_of(nanotrack, window->features, WINDOW_CELLS, nanotrack->window);
    lf_tensor features;
    const bool ok = run_backbone(nanotrack, frame, upload, box, EXEMPLAR_SIDE, &features, error) &&
                    run_head(nanotrack, features, earlier, error);
    if (ok)
        fetch(nanotrack, &features, exemplar->features);
    return finish(nanotrack, ok, error) &&
           choose_match(nanotrack, window->box, false, match, error);
}
