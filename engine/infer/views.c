#include "infer/views.h"

#include "core/embed.h"
#include "device/device_frame.h"
#include "infer/view_rows.h"

LF_EMBED(view_rules_source, "kernels/infer/view.h");
LF_EMBED(view_kernel_source, "kernels/infer/view.cl");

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

static void set_rgb_weights(view_sampling *sampling, const lf_format *format,
                            const lf_input_layout *layout)
{
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    const double gain = layout->white, green = 1 - red - blue,
                 luma = gain / (format->white - format->black),
                 chroma = format->planes == 1 ? 0 : 2 * gain / lf_chroma_swing(format);
    const double shares[3][2] = {
        {0, 1 - red}, {-(1 - blue) * blue / green, -(1 - red) * red / green}, {1 - blue, 0}};
    for (int i = 0; i < 3; i++) {
        const double u = chroma * shares[i][0], v = chroma * shares[i][1];
        const float weights[] = {(float)luma, (float)u, (float)v,
                                 (float)(-luma * format->black - format->neutral * (u + v))};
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
    for (int i = 0; i < 3; i++) {
        sampling.gains[i] = layout->deviations[i] > 0 ? 1 / layout->deviations[i] : 1;
        sampling.offsets[i] = -layout->means[i] * sampling.gains[i];
    }
    for (int plane = 0; plane < format->planes; plane++)
        sampling.planes[plane] = plane_of(view, format, plane);
    if (layout->channels != LF_YUV)
        set_rgb_weights(&sampling, format, layout);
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

// It shows the same part of the frame, and its first row is the view's last column.
static lf_view quarter_turn_of(lf_view view)
{
    view.to_frame =
        lf_warp_compose((lf_warp){{0, -1, view.place.w, 1, 0, 0, 0, 0, 1}}, view.to_frame);
    FFSWAP(int, view.place.w, view.place.h);
    return view;
}

// A view at a right angle is sampled upright, which is faster, and is turned as it is stored.
static lf_view_drawing drawing_of(lf_view view, const AVFrame *frame, const lf_input_layout *layout,
                                  float *values)
{
    const lf_format format = lf_format_of(frame);
    const double *m = view.to_frame.m;
    lf_view_drawing own = {frame, .values = values, 1, layout->size.width, channel_size(layout)};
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
        lf_view_drawing own = drawing_of(*view, frame, layout, input->values);
        lf_workers_run(self->workers, lf_view_functions_get(self->simd)->draw_rows, &own,
                       lf_divide_up(own.sampling.height, LF_VIEW_TASK_ROWS));
    }
    return true;
}

static bool build_kernels(lf_sampler *self, lf_error *error)
{
    cl_program program = lf_cl_program(
        self->commands, (const char *[]){view_rules_source, view_kernel_source, NULL});
    self->draw_view = lf_cl_kernel_of(self->commands, program, "draw_view");
    self->draw_views = lf_cl_kernel_of(self->commands, program, "draw_views");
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
