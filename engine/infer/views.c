#include "infer/views.h"

#include "core/embed.h"
#include "device/device_frame.h"
#include "kernels/infer/view.h"

#include <libavutil/avstring.h>

LF_EMBED(view_rules_source, "kernels/infer/view.h");
LF_EMBED(view_kernel_source, "kernels/infer/view.cl");

// The host works on pieces of rows, whose boxes span up to MOST_LINE samples.
enum { TASK_ROWS = 16, MOST_PIECE = 1024, MOST_LINE = 8192 };

static view_plane plane_of(const lf_view *view, const lf_format *format, int plane)
{
    const double *m = view->to_frame.m, across = plane ? ldexp(1, -format->shift_x) : 1,
                 down = plane ? ldexp(1, -format->shift_y) : 1,
                 width = fmax(hypot(m[0], m[1]) * across, 1),
                 height = fmax(hypot(m[3], m[4]) * down, 1);
    const lf_point first = lf_warp_apply(&view->to_frame, (lf_point){0.5, 0.5});
    return (view_plane){
        {(float)(m[0] * across), (float)(m[1] * across), (float)(first.x * across - width / 2)},
        {(float)(m[3] * down), (float)(m[4] * down), (float)(first.y * down - height / 2)},
        (float)width,
        (float)height,
        lf_plane_width(format, plane),
        .height = lf_plane_height(format, plane)};
}

static void set_rgb_weights(view_sampling *sampling, const lf_view *view, const lf_format *format,
                            const lf_input_layout *layout)
{
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    const double gain = layout->white / (1.0 - view->black - view->headroom),
                 green = 1 - red - blue, luma = gain / (format->white - format->black),
                 chroma = format->planes == 1 ? 0 : 2 * gain / lf_chroma_swing(format);
    const double shares[3][2] = {
        {0, 1 - red}, {-(1 - blue) * blue / green, -(1 - red) * red / green}, {1 - blue, 0}};
    for (int i = 0; i < 3; i++) {
        const double u = chroma * shares[i][0], v = chroma * shares[i][1];
        const float weights[] = {
            (float)luma, (float)u, (float)v,
            (float)(-luma * format->black - format->neutral * (u + v) - gain * view->black)};
        memcpy(sampling->colors[layout->channels == LF_BGR ? 2 - i : i], weights, sizeof weights);
    }
    sampling->white = layout->white;
}

static view_sampling sampling_of(const lf_view *view, const lf_format *format,
                                 const lf_input_layout *layout)
{
    view_sampling sampling = {
        .plane_count = format->planes, .sample_size = format->sample_size, .white = 256};
    for (int plane = 0; plane < format->planes; plane++)
        sampling.planes[plane] = plane_of(view, format, plane);
    if (layout->channels != LF_YUV)
        set_rgb_weights(&sampling, view, format, layout);
    for (int i = 0; layout->channels == LF_YUV && i < 3; i++)
        if (i < format->planes)
            sampling.colors[i][i] = ldexpf(1, 8 - format->depth);
        else
            sampling.colors[i][3] = 128;
    return sampling;
}

static int channel_size(const lf_input_layout *layout)
{
    return layout->size.width * layout->size.height;
}

static int first_value(const lf_input_layout *layout, const lf_view *view)
{
    return 3 * view->picture * channel_size(layout) + view->place.y * layout->size.width +
           view->place.x;
}

static bool leaves_gaps(const lf_input_layout *layout)
{
    int64_t covered = 0;
    for (int i = 0; i < layout->view_count; i++)
        covered += lf_rect_area(layout->views[i].place);
    return covered < (int64_t)layout->pictures * channel_size(layout);
}

// Adds `count` samples of a row, from the column `first` on.
static void add_row(float *restrict line, const uint8_t *restrict row, int sample_size, int width,
                    int first, int count, float weight)
{
    const int begin = av_clip(-first, 0, count), end = av_clip(width - first, begin, count);
    for (int i = 0; i < begin; i++)
        line[i] +=
            weight * (float)lf_read_sample(row, sample_size, mirrored_column(first + i, width));
    if (sample_size == 1)
        for (int i = begin; i < end; i++)
            line[i] += weight * (float)row[first + i];
    else
        for (int i = begin; i < end; i++)
            line[i] += weight * (float)((const uint16_t *)row)[first + i];
    for (int i = end; i < count; i++)
        line[i] +=
            weight * (float)lf_read_sample(row, sample_size, mirrored_column(first + i, width));
}

// The sum of the line up to a place. `totals` has those up to each sample.
static double total_until(const double *totals, const float *line, float place)
{
    const int whole = (int)place;
    return totals[whole] + (place - (float)whole) * line[whole];
}

// The first box begins at `left`, which is less than 1. The line has `length` samples.
static void sum_boxes(float *restrict sums, int count, const float *restrict line, int length,
                      float left, const view_plane *plane)
{
    const float step = plane->across[0];
    if (step == 1) {
        for (int x = 0; x < count; x++)
            sums[x] = line[x] + left * (line[x + 1] - line[x]);
    } else if (step < 1) {
        for (int x = 0; x < count; x++) {
            const float place = left + step * (float)x;
            const int whole = (int)place;
            sums[x] = line[whole] + (place - (float)whole) * (line[whole + 1] - line[whole]);
        }
    } else {
        double totals[MOST_LINE], total = 0;
        for (int i = 0; i < length; total += line[i++])
            totals[i] = total;
        double before = total_until(totals, line, left);
        for (int x = 0; x < count; x++) {
            const double after = total_until(totals, line, left + step * (float)(x + 1));
            sums[x] = (float)(after - before);
            before = after;
        }
    }
}

// Gives `count` values of mean_of_box, from `x` on. Those of a view that is not turned share their
// rows, which are added up first.
static void sample_piece(float *means, const uint8_t *samples, const view_plane *plane,
                         int sample_size, int x, int y, int count)
{
    const int length = (int)(plane->across[0] * (float)count + plane->box_width) + 3;
    if (plane->across[0] <= 0 || plane->across[1] != 0 || plane->down[0] != 0 ||
        length > MOST_LINE) {
        for (int i = 0; i < count; i++)
            means[i] = mean_of_box(samples, *plane, sample_size, x + i, y);
        return;
    }
    const float left = plane->across[0] * (float)x + plane->across[2],
                top = plane->down[1] * (float)y + plane->down[2], bottom = top + plane->box_height,
                share = 1 / (plane->box_width * plane->box_height);
    const int first = (int)floorf(left);
    float line[MOST_LINE];
    memset(line, 0, (size_t)length * sizeof *line);
    for (int row = (int)floorf(top); (float)row < bottom; row++)
        add_row(line, samples + (ptrdiff_t)nearest_row(row, plane->height) * plane->stride,
                sample_size, plane->width, first, length, share * overlap(row, top, bottom));
    sum_boxes(means, count, line, length, left - (float)first, plane);
}

typedef struct {
    const AVFrame *frame;
    const lf_input_layout *layout;
    const lf_view *view;
    view_sampling sampling;
    float *values;
} drawing;

static void convert(float *restrict channel, float means[restrict 3][MOST_PIECE], int count,
                    const float *restrict weights, float white)
{
    for (int x = 0; x < count; x++)
        channel[x] = channel_of(weights, white, means[0][x], means[1][x], means[2][x]);
}

static void draw_rows(void *context, int task, int thread)
{
    (void)thread;
    const drawing *self = context;
    const view_sampling *sampling = &self->sampling;
    const lf_rect place = self->view->place;
    const int longest =
        av_clip((int)(MOST_LINE / sampling->planes[0].box_width) - 4, 1, MOST_PIECE);
    float means[3][MOST_PIECE] = {{0}};
    for (int y = task * TASK_ROWS; y < FFMIN((task + 1) * TASK_ROWS, place.h); y++) {
        for (int x = 0; x < place.w; x += longest) {
            const int count = FFMIN(place.w - x, longest),
                      first =
                          first_value(self->layout, self->view) + y * self->layout->size.width + x;
            for (int i = 0; i < sampling->plane_count; i++)
                sample_piece(means[i], self->frame->data[i], &sampling->planes[i],
                             sampling->sample_size, x, y, count);
            for (int i = 0; i < 3; i++)
                convert(&self->values[first + i * channel_size(self->layout)], means, count,
                        sampling->colors[i], sampling->white);
        }
    }
}

static bool draw_on_host(lf_sampler *self, const AVFrame *frame, const lf_input_layout *layout,
                         lf_tensor *input, lf_error *error)
{
    const lf_format format = lf_format_of(frame);
    const size_t size = (size_t)lf_shape_count(&input->shape) * sizeof(float);
    if (!lf_frame_fetch_all(frame, true, error) ||
        !(input->values = lf_scratch_fit(&self->values, size, error)))
        return false;
    if (leaves_gaps(layout))
        memset(input->values, 0, size);
    for (const lf_view *view = layout->views; view < layout->views + layout->view_count; view++) {
        drawing own = {frame, layout, view, sampling_of(view, &format, layout), input->values};
        for (int i = 0; i < format.planes; i++)
            own.sampling.planes[i].stride = frame->linesize[i];
        lf_workers_run(self->workers, draw_rows, &own, lf_divide_up(view->place.h, TASK_ROWS));
    }
    return true;
}

static bool build_kernel(lf_sampler *self, lf_error *error)
{
    char *source = av_asprintf("%s\n%s", view_rules_source, view_kernel_source);
    if (!source)
        return lf_fail_memory(error);
    self->kernel = lf_cl_kernel(self->commands, source, "", "draw_view");
    av_free(source);
    return lf_commands_ok(self->commands, error);
}

static bool draw_on_device(lf_sampler *self, const AVFrame *frame, lf_upload *upload,
                           const lf_input_layout *layout, lf_tensor *input, lf_error *error)
{
    lf_commands *commands = self->commands;
    const lf_format format = lf_format_of(frame);
    const size_t size = (size_t)lf_shape_count(&input->shape) * sizeof(float);
    if ((!self->kernel && !build_kernel(self, error)) ||
        !lf_upload_planes(upload, &self->uploader, commands, frame, &format, format.planes, error))
        return false;
    commands->stage = LF_STAGE_MODEL;
    lf_cl_reserve(commands, &self->memory, size);
    input->memory = self->memory.memory;
    if (leaves_gaps(layout))
        (void)LF_ENQUEUE(commands, clEnqueueFillBuffer, input->memory, &(float){0}, sizeof(float),
                         0, size, 0, NULL, lf_cl_event(commands));
    for (const lf_view *view = layout->views; view < layout->views + layout->view_count; view++) {
        view_sampling sampling = sampling_of(view, &format, layout);
        for (int i = 0; i < format.planes; i++) {
            sampling.planes[i].stride = upload->layout.stride[i];
            sampling.planes[i].offset = (int)upload->layout.offset[i];
        }
        lf_cl_launch(commands, self->kernel, (lf_extent){view->place.w, view->place.h},
                     (lf_extent){32, 4},
                     LF_ARGUMENTS(LF_MEMORY(lf_device_frame_memory(upload->memory)),
                                  {sizeof sampling, &sampling},
                                  LF_VECTOR(cl_int2, view->place.w, view->place.h),
                                  LF_MEMORY(input->memory), LF_INT(first_value(layout, view)),
                                  LF_INT(layout->size.width), LF_INT(channel_size(layout))));
    }
    return lf_commands_ok(commands, error);
}

bool lf_sampler_run(lf_sampler *sampler, const AVFrame *frame, lf_upload *upload,
                    const lf_input_layout *layout, lf_tensor *input, lf_error *error)
{
    input->shape = (lf_shape){4, {layout->pictures, 3, layout->size.height, layout->size.width}};
    return sampler->commands ? draw_on_device(sampler, frame, upload, layout, input, error)
                             : draw_on_host(sampler, frame, layout, input, error);
}

void lf_sampler_free(lf_sampler *sampler)
{
    free(sampler->values.data);
    lf_uploader_free(&sampler->uploader);
}
