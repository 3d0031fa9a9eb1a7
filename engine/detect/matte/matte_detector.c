// Makes each frame's matte (filter/matte.h) from Google's selfie segmentation. It steadies the
// model's mask where the picture stands still, and fits it to the picture's colours.
#include "core/clock.h"
#include "detect/detector.h"
#include "detect/matte/edge_fit.h"
#include "frame/device_pixels.h"
#include "infer/model_input.h"
#include "infer/network.h"

enum { TASK_ROWS = 32, CHANGE_REACH = 2 };

// Where nothing moves, the mask takes about this many seconds to follow the model.
static const double steadying_time = 0.4;

// In levels of luma and chroma together: up to the first a change is noise, and from the second on
// the mask is the model's at once.
static const float still_change = 8, moving_change = 20;

typedef struct {
    lf_workers *workers;
    lf_network *network;
    AVBufferPool *pool;
    const AVFrame *frame;
    double time; // of the last frame
    lf_cell_colors colors;
    float rgb[3][LF_MATTE_CELLS], mask[LF_MATTE_CELLS];
    uint8_t changes[LF_MATTE_CELLS];
} detector;

static bool is_wanted(const lf_detection_options *options)
{
    return options->wants_matte;
}

static void destroy(void *context)
{
    detector *self = context;
    lf_network_close(&self->network);
    av_buffer_pool_uninit(&self->pool);
    free(self);
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->workers = setup->hardware->workers;
    self->time = -INFINITY;
    if ((self->network = lf_network_open(setup->hardware, "selfie_segmentation.onnx", error)) &&
        ((self->pool = av_buffer_pool_init(sizeof(lf_matte), NULL)) || lf_fail_memory(error)))
        return self;
    destroy(self);
    return NULL;
}

static void read_rows(void *context, int task, int thread)
{
    (void)thread;
    detector *self = context;
    const lf_format format = lf_format_of(self->frame);
    float fresh[3][MATTE_SIDE], *const yuv[3] = {fresh[0], fresh[1], fresh[2]};
    for (int y = task * TASK_ROWS; y < (task + 1) * TASK_ROWS; y++) {
        const int first = y * MATTE_SIDE;
        lf_shrink_row(yuv, self->frame, (lf_size){MATTE_SIDE, MATTE_SIDE}, y);
        lf_row_to_rgb((float *[]){&self->rgb[0][first], &self->rgb[1][first], &self->rgb[2][first]},
                      yuv, MATTE_SIDE, &format, 1);
        for (int x = 0; x < MATTE_SIDE; x++) {
            const int change = (int)(fabsf(fresh[0][x] - self->colors.planes[0][first + x]) +
                                     fabsf(fresh[1][x] - self->colors.planes[1][first + x]) +
                                     fabsf(fresh[2][x] - self->colors.planes[2][first + x]));
            self->changes[first + x] = (uint8_t)FFMIN(change, 255);
        }
        for (int plane = 0; plane < 3; plane++)
            memcpy(&self->colors.planes[plane][first], fresh[plane], sizeof *fresh);
    }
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
    self->frame = frame->pixels;
    self->time = frame->time;
    if (!lf_frame_fetch_all(frame->pixels, true, error))
        return false;
    lf_workers_run(self->workers, read_rows, self, MATTE_SIDE / TASK_ROWS);
    lf_network_output output = {"person", .count = LF_MATTE_CELLS};
    if (!lf_network_run(self->network, self->rgb[0], (lf_size){MATTE_SIDE, MATTE_SIDE}, &output, 1,
                        error))
        return false;
    if (!(found->matte = av_buffer_pool_get(self->pool)))
        return lf_fail_memory(error);
    steady(self, output.values, follows && gap >= 0 ? (float)exp(-gap / steadying_time) : 0);
    lf_fit_edges((lf_matte *)found->matte->data, self->mask, &self->colors, self->workers);
    found->times.model_ms += lf_now_ms() - start;
    return true;
}

const lf_detector_kind lf_matte_detector = {
    .is_wanted = is_wanted, .create = create, .destroy = destroy, .collect = collect};
