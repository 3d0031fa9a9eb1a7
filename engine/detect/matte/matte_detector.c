// Makes each frame's matte (filter/matte.h) from Google's selfie segmentation. It steadies the
// model's mask where the picture stands still, and fits it to the picture's colours.
#include "core/clock.h"
#include "detect/detector.h"
#include "detect/matte/edge_fit.h"
#include "infer/network.h"
#include "infer/views.h"

enum { CHANGE_REACH = 2 };

// Where nothing moves, the mask takes about this many seconds to follow the model.
static const double steadying_time = 0.4;

// In levels of luma and chroma together: up to the first a change is noise, and from the second on
// the mask is the model's at once.
static const float still_change = 8, moving_change = 20;

typedef struct {
    lf_workers *workers;
    lf_model *model;
    lf_network *network;
    lf_sampler sampler;
    AVBufferPool *pool;
    double time; // of the last frame
    lf_cell_colors colors;
    float mask[LF_MATTE_CELLS];
    uint8_t changes[LF_MATTE_CELLS];
} detector;

static bool is_wanted(const lf_detection_options *options)
{
    return options->wants_matte;
}

static void destroy(void *context)
{
    detector *self = context;
    lf_network_destroy(&self->network);
    lf_model_close(&self->model);
    lf_sampler_free(&self->sampler);
    av_buffer_pool_uninit(&self->pool);
    free(self);
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->workers = self->sampler.workers = setup->hardware->workers;
    self->time = -INFINITY;
    if ((self->model = lf_model_open(setup->hardware, "selfie_segmentation.onnx", error)) &&
        (self->network = lf_network_create(self->model, NULL, error)) &&
        ((self->pool = av_buffer_pool_init(sizeof(lf_matte), NULL)) || lf_fail_memory(error)))
        return self;
    destroy(self);
    return NULL;
}

static bool sample_cells(detector *self, const AVFrame *frame, lf_channels channels,
                         lf_tensor *cells, lf_error *error)
{
    const lf_view view = {.place = {0, 0, MATTE_SIDE, MATTE_SIDE},
                          .to_frame = {{(double)frame->width / MATTE_SIDE, 0, 0, 0,
                                        (double)frame->height / MATTE_SIDE, 0, 0, 0, 1}}};
    const lf_input_layout layout = {channels, 1, 1, {MATTE_SIDE, MATTE_SIDE}, &view, 1};
    return lf_sampler_run(&self->sampler, frame, NULL, &layout, cells, error);
}

static void take_colors(detector *self, const float *fresh)
{
    for (int cell = 0; cell < LF_MATTE_CELLS; cell++) {
        float change = 0;
        for (int plane = 0; plane < 3; plane++)
            change +=
                fabsf(fresh[plane * LF_MATTE_CELLS + cell] - self->colors.planes[plane][cell]);
        self->changes[cell] = (uint8_t)FFMIN((int)change, 255);
    }
    memcpy(&self->colors, fresh, sizeof self->colors);
}

// `memory` is the share of the last mask that stays where nothing has moved.
static void steady(detector *self, const float *restrict fresh, float memory)
{
    float *restrict mask = self->mask;
    lf_spread_maxima(self->changes, CHANGE_REACH);
    for (int cell = 0; cell < LF_MATTE_CELLS; cell++) {
        const int change = FFMIN(FFMAX(self->changes[cell], (int)still_change), (int)moving_change);
        const float stillness = (moving_change - (float)change) / (moving_change - still_change);
        mask[cell] = fresh[cell] + memory * stillness * (mask[cell] - fresh[cell]);
    }
}

static bool collect(void *context, const lf_detect_request *request, lf_detections *found,
                    lf_error *error)
{
    detector *self = context;
    const lf_timed_frame *frame = &request->frame;
    const bool follows = request->succession != LF_JUMP;
    const double start = lf_now_ms(), gap = frame->time - self->time;
    self->time = frame->time;
    lf_tensor input = {.name = "input"}, output = {"person", .shape = {1, {LF_MATTE_CELLS}}};
    if (!sample_cells(self, frame->pixels, LF_YUV, &input, error))
        return false;
    take_colors(self, input.values);
    if (!sample_cells(self, frame->pixels, LF_RGB, &input, error) ||
        !lf_network_run(self->network, &input, 1, &output, 1, error))
        return false;
    if (!(found->matte = av_buffer_pool_get(self->pool)))
        return lf_fail_memory(error);
    steady(self, output.values, follows && gap >= 0 ? (float)exp(-gap / steadying_time) : 0);
    lf_fit_edges((lf_matte *)found->matte->data, self->mask, &self->colors, self->workers);
    found->times.ms[LF_STAGE_MODEL] += lf_now_ms() - start;
    return true;
}

const lf_detector_kind lf_matte_detector = {
    .is_wanted = is_wanted, .create = create, .destroy = destroy, .collect = collect};
