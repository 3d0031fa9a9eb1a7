#include "detect/matte/segmenter.h"

#include "core/clock.h"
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

struct lf_segmenter {
    lf_workers *workers;
    lf_network *network;
    AVBufferPool *pool;
    const AVFrame *frame;
    double time; // of the last frame
    lf_cell_colors colors;
    float rgb[3][LF_MATTE_CELLS], mask[LF_MATTE_CELLS];
    uint8_t changes[LF_MATTE_CELLS];
};

lf_segmenter *lf_segmenter_create(const lf_hardware *hardware, lf_error *error)
{
    lf_segmenter *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->workers = hardware->workers;
    self->time = -INFINITY;
    if (!(self->network = lf_network_open(hardware, "selfie_segmentation.onnx", error)) ||
        !((self->pool = av_buffer_pool_init(sizeof(lf_matte), NULL)) || lf_fail_memory(error)))
        lf_segmenter_destroy(&self);
    return self;
}

void lf_segmenter_destroy(lf_segmenter **segmenter)
{
    lf_segmenter *self = *segmenter;
    if (!self)
        return;
    lf_network_close(&self->network);
    av_buffer_pool_uninit(&self->pool);
    free(self);
    *segmenter = NULL;
}

static void read_rows(void *context, int task, int thread)
{
    (void)thread;
    lf_segmenter *self = context;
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
static void steady(lf_segmenter *self, const float *restrict fresh, float memory)
{
    float *restrict mask = self->mask;
    lf_spread_maxima(self->changes, CHANGE_REACH);
    for (int cell = 0; cell < LF_MATTE_CELLS; cell++) {
        const int change = FFMIN(FFMAX(self->changes[cell], (int)still_change), (int)moving_change);
        const float stillness = (moving_change - (float)change) / (moving_change - still_change);
        mask[cell] = fresh[cell] + memory * stillness * (mask[cell] - fresh[cell]);
    }
}

AVBufferRef *lf_segmenter_run(lf_segmenter *segmenter, const lf_timed_frame *frame, bool follows,
                              lf_stage_times *times, lf_error *error)
{
    lf_segmenter *self = segmenter;
    const double start = lf_now_ms(), gap = frame->time - self->time;
    self->frame = frame->pixels;
    self->time = frame->time;
    if (!lf_frame_fetch_all(frame->pixels, true, error))
        return NULL;
    lf_workers_run(self->workers, read_rows, self, MATTE_SIDE / TASK_ROWS);
    lf_network_output output = {"person", .count = LF_MATTE_CELLS};
    if (!lf_network_run(self->network, self->rgb[0], (lf_size){MATTE_SIDE, MATTE_SIDE}, &output, 1,
                        error))
        return NULL;
    AVBufferRef *matte = av_buffer_pool_get(self->pool);
    if (!matte) {
        (void)lf_fail_memory(error);
        return NULL;
    }
    steady(self, output.values, follows && gap >= 0 ? (float)exp(-gap / steadying_time) : 0);
    lf_fit_edges((lf_matte *)matte->data, self->mask, &self->colors, self->workers);
    times->model_ms += lf_now_ms() - start;
    return matte;
}
