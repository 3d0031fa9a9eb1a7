// Draws views into a network's input; see engine/infer/views.h. It follows view.h.

// `pitches` are the distances between the input's rows and between its channels.
static inline void draw_pixel(global const uchar *frame, const view_sampling *view, int x, int y,
                              global float *input, int2 pitches)
{
    if (x >= view->width || y >= view->height)
        return;
    float means[3] = {0};
#pragma unroll
    for (int i = 0; i < 3; i++)
        if (i < view->plane_count)
            means[i] = mean_of_box(frame + view->planes[i].offset, view->planes[i],
                                   view->sample_size, x, y);
#pragma unroll
    for (int i = 0; i < 3; i++) {
        const float value = channel_of(view->colors[i], view->white, means[0], means[1], means[2]);
        input[view->first + i * pitches.y + y * pitches.x + x] =
            (view->lift > 0 ? lifted(value, view->white, view->lift) : value) * view->gains[i] +
            view->offsets[i];
    }
}

kernel void draw_view(global const uchar *frame, view_sampling view, global float *input,
                      int2 pitches)
{
    draw_pixel(frame, &view, get_global_id(0), get_global_id(1), input, pitches);
}

// Each view has `rows` rows of work items.
kernel void draw_views(global const uchar *frame, global const view_sampling *views, int count,
                       int rows, global float *input, int2 pitches)
{
    const int y = get_global_id(1);
    if (y >= count * rows)
        return;
    const view_sampling view = views[y / rows];
    draw_pixel(frame, &view, get_global_id(0), y % rows, input, pitches);
}
