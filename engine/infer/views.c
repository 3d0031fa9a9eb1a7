#include "infer/views.h"

#include "core/embed.h"
#include "device/device_frame.h"
#include "kernels/infer/view.h"

#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>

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

static int channel_size(const lf_input_layout *layout)
{
    return layout->size.width * layout->size.height;
}

static int first_value(const lf_input_layout *layout, const lf_view *view)
{
    return 3 * view->picture * channel_size(layout) + view->place.y * layout->size.width +
           view->place.x;
}

static view_sampling sampling_of(const lf_view *view, const lf_format *format,
                                 const lf_input_layout *layout)
{
    view_sampling sampling = {.plane_count = format->planes,
                              .sample_size = format->sample_size,
                              .white = 256,
                              .lift = view->lift,
                              .width = view->place.w,
                              .height = view->place.h,
                              .first = first_value(layout, view)};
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

static bool leaves_gaps(const lf_input_layout *layout)
{
    int64_t covered = 0;
    for (int i = 0; i < layout->view_count; i++)
        covered += lf_rect_area(layout->views[i].place);
    return covered < (int64_t)layout->pictures * channel_size(layout);
}

// Adds `count` samples of a row, from the column `first` on. They lie within the row.
static void add_row(float *restrict line, const uint8_t *restrict row, int sample_size, int first,
                    int count, float weight)
{
    if (sample_size == 1)
        for (int i = 0; i < count; i++)
            line[i] += weight * (float)row[first + i];
    else
        for (int i = 0; i < count; i++)
            line[i] += weight * (float)((const uint16_t *)row)[first + i];
}

// Sums the rows of the boxes at `top`, for `length` columns, which may lie in the mirror images.
static void sum_rows(float *line, const uint8_t *samples, const view_plane *plane, int sample_size,
                     int first, int length, float top)
{
    const float bottom = top + plane->box_height, share = 1 / (plane->box_width * plane->box_height);
    memset(line, 0, (size_t)length * sizeof *line);
    for (int done = 0; done < length;) {
        const int column = mirrored_column(first + done, plane->width);
        const bool is_mirrored = (first + done - column) % (2 * plane->width) != 0;
        const int count = FFMIN(is_mirrored ? column + 1 : plane->width - column, length - done);
        float *part = &line[done];
        for (int row = (int)floorf(top); (float)row < bottom; row++)
            add_row(part, samples + (ptrdiff_t)nearest_row(row, plane->height) * plane->stride,
                    sample_size, is_mirrored ? column + 1 - count : column, count,
                    share * overlap(row, top, bottom));
        for (int i = 0; is_mirrored && i < count / 2; i++)
            FFSWAP(float, part[i], part[count - 1 - i]);
        done += count;
    }
}

// The sum of the line up to a place. `totals` has those up to each sample.
static double total_until(const double *totals, const float *line, float place)
{
    const int whole = (int)place;
    return totals[whole] + (place - (float)whole) * line[whole];
}

// The first box begins at `left`, which is less than 1. The line has `length` samples. The sums have
// room for an even count.
static void sum_boxes(float *restrict sums, int count, const float *restrict line, int length,
                      float left, const view_plane *plane)
{
    const float step = plane->across[0];
    if (step == 1) {
        for (int x = 0; x < count; x++)
            sums[x] = line[x] + left * (line[x + 1] - line[x]);
    } else if (step == 0.5f) {
        // Chroma at the size of luma. The even and the odd pixels each have their own fraction.
        const int skip = left >= 0.5f;
        const float odd = left + 0.5f - (float)skip;
        for (ptrdiff_t x = 0; x < (count + 1) / 2; x++) {
            sums[2 * x] = line[x] + left * (line[x + 1] - line[x]);
            sums[2 * x + 1] = line[x + skip] + odd * (line[x + skip + 1] - line[x + skip]);
        }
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

// The boxes of some pixels of a turned view. They are summed side by side, a word of samples at a
// time, in loops that the compiler vectorises.
enum { BOXES = 32 };

typedef struct {
    float lefts[BOXES], tops[BOXES]; // from the first column and row, so under 1
    int columns[BOXES], rows[BOXES];
    float weights[4][BOXES]; // of the samples in the present word
    float sums[BOXES];
} turned_boxes;

// How much of the sample at `index` lies in a box that begins within the first.
static inline float weight_of(int index, float begin, float length)
{
    const float share = overlap(index, begin, begin + length);
    return (share + fabsf(share)) / 2;
}

static inline __attribute__((always_inline)) void add_words(turned_boxes *boxes,
                                                            const uint8_t *samples,
                                                            const view_plane *plane,
                                                            int sample_size, int row)
{
    const int bits = 8 * sample_size, mask = (1 << bits) - 1, last_row = plane->height - 1;
    const ptrdiff_t stride = plane->stride;
    const float height = plane->box_height;
    uint32_t words[BOXES];
    for (int i = 0; i < BOXES; i++)
        words[i] = AV_RL32(samples + av_clip(boxes->rows[i] + row, 0, last_row) * stride +
                           boxes->columns[i] * sample_size);
    for (int i = 0; i < BOXES; i++) {
        float sum = 0;
        for (int k = 0; k < 4 / sample_size; k++)
            sum += boxes->weights[k][i] * (float)((int)(words[i] >> k * bits) & mask);
        boxes->sums[i] += sum * weight_of(row, boxes->tops[i], height);
    }
}

// Gives up to BOXES values of mean_of_box for any view.
static void sample_turned(float *means, const uint8_t *samples, const view_plane *plane,
                          int sample_size, int x, int y, int count)
{
    const int rows = (int)ceilf(plane->box_height) + 1, word = 4 / sample_size,
              columns = lf_round_up((int)ceilf(plane->box_width) + 1, word),
              last_start = plane->width - columns;
    turned_boxes boxes;
    int is_inside[BOXES];
    const view_plane own = *plane;
    for (int i = 0; i < BOXES; i++) {
        const float left = left_of_box(own, x + i, y), top = top_of_box(own, x + i, y);
        is_inside[i] = (left >= 0) & ((int)left <= last_start);
        boxes.columns[i] = is_inside[i] ? (int)left : 0;
        boxes.rows[i] = (int)top - (top < 0);
        boxes.lefts[i] = left - (float)(int)left;
        boxes.tops[i] = top - (float)boxes.rows[i];
        boxes.sums[i] = 0;
    }
    for (int column = 0; last_start >= 0 && column < columns; column += word) {
        for (int k = 0; k < word; k++)
            for (int i = 0; i < BOXES; i++)
                boxes.weights[k][i] = weight_of(column + k, boxes.lefts[i], plane->box_width);
        for (int row = 0; row < rows; row++)
            if (sample_size == 1)
                add_words(&boxes, samples + column, plane, 1, row);
            else
                add_words(&boxes, samples + 2 * column, plane, 2, row);
    }
    const float share = 1 / (plane->box_width * plane->box_height);
    for (int i = 0; i < count; i++)
        means[i] = is_inside[i] ? share * boxes.sums[i]
                                : mean_of_box(samples, *plane, sample_size, x + i, y);
}

// Gives `count` values of mean_of_box, from `x` on. Those of a view that is not turned share their
// rows, which are added up first.
static void sample_piece(float *means, const uint8_t *samples, const view_plane *plane,
                         int sample_size, int x, int y, int count)
{
    const int length = (int)(plane->across[0] * (float)count + plane->box_width) + 3;
    if (plane->across[0] <= 0 || plane->across[1] != 0 || plane->down[0] != 0 ||
        length > MOST_LINE) {
        for (int i = 0; i < count; i += BOXES)
            sample_turned(&means[i], samples, plane, sample_size, x + i, y,
                          FFMIN(count - i, BOXES));
        return;
    }
    const float left = plane->across[0] * (float)x + plane->across[2];
    const int first = (int)floorf(left);
    float line[MOST_LINE];
    sum_rows(line, samples, plane, sample_size, first, length, plane->down[1] * (float)y + plane->down[2]);
    sum_boxes(means, count, line, length, left - (float)first, plane);
}

typedef struct {
    const AVFrame *frame;
    const lf_input_layout *layout;
    view_sampling sampling;
    float *values;
    int step_right, step_down; // from a pixel's value to those of its neighbours in the view
} drawing;

static void convert(float *restrict channel, float means[restrict 3][MOST_PIECE], int count,
                    const float *restrict weights, float white, float lift)
{
    for (int x = 0; x < count; x++)
        channel[x] = channel_of(weights, white, means[0][x], means[1][x], means[2][x]);
    if (lift > 0)
        for (int x = 0; x < count; x++)
            channel[x] = lifted(channel[x], white, lift);
}

static void draw_rows(void *context, int task, int thread)
{
    (void)thread;
    const drawing *self = context;
    const view_sampling *view = &self->sampling;
    const int longest = av_clip((int)(MOST_LINE / view->planes[0].box_width) - 4, 1, MOST_PIECE);
    float means[3][MOST_PIECE] = {{0}}, line[MOST_PIECE];
    for (int y = task * TASK_ROWS; y < FFMIN((task + 1) * TASK_ROWS, view->height); y++) {
        for (int x = 0; x < view->width; x += longest) {
            const int count = FFMIN(view->width - x, longest);
            const ptrdiff_t step = self->step_right;
            float *values = &self->values[view->first + y * self->step_down + x * step];
            for (int i = 0; i < view->plane_count; i++)
                sample_piece(means[i], self->frame->data[i], &view->planes[i], view->sample_size, x,
                             y, count);
            for (int i = 0; i < 3; i++, values += channel_size(self->layout)) {
                convert(step == 1 ? values : line, means, count, view->colors[i], view->white,
                        view->lift);
                for (int k = 0; step != 1 && k < count; k++)
                    values[k * step] = line[k];
            }
        }
    }
}

// It shows the same part of the frame, and its first row is the view's last column.
static lf_view quarter_turn_of(lf_view view)
{
    view.to_frame =
        lf_warp_compose((lf_warp){{0, -1, view.place.w, 1, 0, 0, 0, 0, 1}}, view.to_frame);
    FFSWAP(int, view.place.w, view.place.h);
    return view;
}

// A view at a right angle is sampled upright, which is faster, and is turned as it is stored.
static drawing drawing_of(lf_view view, const AVFrame *frame, const lf_input_layout *layout,
                          float *values)
{
    const lf_format format = lf_format_of(frame);
    const double *m = view.to_frame.m;
    drawing own = {frame, layout, .values = values, 1, layout->size.width};
    int corner = 0;
    for (int turn = 0; turn < 3 && m[0] * m[1] == 0 && m[0] <= 0; turn++) {
        corner += (view.place.w - 1) * own.step_right;
        FFSWAP(int, own.step_right, own.step_down);
        own.step_down *= -1;
        view = quarter_turn_of(view);
    }
    own.sampling = sampling_of(&view, &format, layout);
    own.sampling.first += corner;
    for (int i = 0; i < format.planes; i++)
        own.sampling.planes[i].stride = frame->linesize[i];
    return own;
}

static bool is_quarter_turn(const lf_view *view, const lf_view *other)
{
    const lf_view turned = quarter_turn_of(*other);
    const lf_quad corners = lf_quad_of_rect((lf_rect){0, 0, view->place.w, view->place.h});
    return view->place.w == turned.place.w && view->place.h == turned.place.h &&
           view->black == turned.black && view->headroom == turned.headroom &&
           view->lift == turned.lift &&
           lf_warp_distance(&view->to_frame, &turned.to_frame, &corners) < 1e-6;
}

static void copy_turned(float *values, const lf_input_layout *layout, const lf_view *view,
                        const lf_view *other)
{
    const ptrdiff_t pitch = layout->size.width, channel = channel_size(layout);
    const float *from = &values[first_value(layout, other) + other->place.w - 1];
    float *to = &values[first_value(layout, view)];
    for (int i = 0; i < 3; i++)
        for (int y = 0; y < view->place.h; y++)
            for (int x = 0; x < view->place.w; x++)
                to[i * channel + y * pitch + x] = from[i * channel + x * pitch - y];
}

static bool draw_on_host(lf_sampler *self, const AVFrame *frame, const lf_input_layout *layout,
                         lf_tensor *input, lf_error *error)
{
    const size_t size = (size_t)lf_shape_count(&input->shape) * sizeof(float);
    if (!lf_frame_fetch_all(frame, true, error) ||
        !(input->values = lf_scratch_fit(&self->values, size, error)))
        return false;
    if (leaves_gaps(layout))
        memset(input->values, 0, size);
    for (const lf_view *view = layout->views; view < layout->views + layout->view_count; view++) {
        // In a series of views at every eighth of a circle, only the first two have to be sampled.
        if (view - layout->views >= 2 && is_quarter_turn(view, view - 2)) {
            copy_turned(input->values, layout, view, view - 2);
            continue;
        }
        drawing own = drawing_of(*view, frame, layout, input->values);
        lf_workers_run(self->workers, draw_rows, &own,
                       lf_divide_up(own.sampling.height, TASK_ROWS));
    }
    return true;
}

static bool build_kernels(lf_sampler *self, lf_error *error)
{
    char *source = av_asprintf("%s\n%s", view_rules_source, view_kernel_source);
    if (!source)
        return lf_fail_memory(error);
    self->draw_view = lf_cl_kernel(self->commands, source, "", "draw_view");
    self->draw_views = lf_cl_kernel(self->commands, source, "", "draw_views");
    av_free(source);
    return lf_commands_ok(self->commands, error);
}

// Each view is a launch's argument, or else all go up as a table.
static void launch_views(lf_sampler *self, const view_sampling *views,
                         const lf_input_layout *layout, cl_mem frame)
{
    lf_commands *commands = self->commands;
    const lf_extent group = {32, 4};
    const int count = layout->view_count;
    const cl_int2 pitches = {{layout->size.width, channel_size(layout)}};
    lf_extent largest = {0};
    for (const view_sampling *view = views; view < views + count; view++) {
        largest = (lf_extent){FFMAX(largest.x, view->width), FFMAX(largest.y, view->height)};
        if (count <= LF_FEW_VIEWS)
            lf_cl_launch(commands, self->draw_view, (lf_extent){view->width, view->height}, group,
                         LF_ARGUMENTS(LF_MEMORY(frame), {sizeof *view, view},
                                      LF_MEMORY(self->memory.memory), {sizeof pitches, &pitches}));
    }
    if (count <= LF_FEW_VIEWS)
        return;
    const size_t size = (size_t)count * sizeof *views;
    lf_cl_reserve(commands, &self->table, size);
    (void)LF_ENQUEUE(commands, clEnqueueWriteBuffer, self->table.memory, CL_TRUE, 0, size, views, 0,
                     NULL, lf_cl_event(commands));
    lf_cl_launch(commands, self->draw_views, (lf_extent){largest.x, count * largest.y}, group,
                 LF_ARGUMENTS(LF_MEMORY(frame), LF_MEMORY(self->table.memory), LF_INT(count),
                              LF_INT(largest.y), LF_MEMORY(self->memory.memory),
                              {sizeof pitches, &pitches}));
}

static bool draw_on_device(lf_sampler *self, const AVFrame *frame, lf_upload *upload,
                           const lf_input_layout *layout, lf_tensor *input, lf_error *error)
{
    lf_commands *commands = self->commands;
    const lf_format format = lf_format_of(frame);
    const size_t size = (size_t)lf_shape_count(&input->shape) * sizeof(float);
    view_sampling *views =
        lf_scratch_fit(&self->values, (size_t)layout->view_count * sizeof *views, error);
    if (!views || (!self->draw_views && !build_kernels(self, error)) ||
        !lf_upload_planes(upload, &self->uploader, commands, frame, &format, format.planes, error))
        return false;
    commands->stage = LF_STAGE_MODEL;
    lf_cl_reserve(commands, &self->memory, size);
    input->memory = self->memory.memory;
    if (leaves_gaps(layout))
        (void)LF_ENQUEUE(commands, clEnqueueFillBuffer, input->memory, &(float){0}, sizeof(float),
                         0, size, 0, NULL, lf_cl_event(commands));
    for (int i = 0; i < layout->view_count; i++) {
        views[i] = sampling_of(&layout->views[i], &format, layout);
        for (int plane = 0; plane < format.planes; plane++) {
            views[i].planes[plane].stride = upload->layout.stride[plane];
            views[i].planes[plane].offset = (int)upload->layout.offset[plane];
        }
    }
    launch_views(self, views, layout, lf_device_frame_memory(upload->memory));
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
