// Draws one view into a network's input; see engine/infer/views.h. It follows view.h.

// `first` is the index of the view's first value in the first channel.
kernel void draw_view(global const uchar *frame, view_sampling view, int2 size, global float *input,
                      int first, int pitch, int channel_size)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= size.x || y >= size.y)
        return;
    float means[3] = {0};
#pragma unroll
    for (int i = 0; i < 3; i++)
        if (i < view.plane_count)
            means[i] =
                mean_of_box(frame + view.planes[i].offset, view.planes[i], view.sample_size, x, y);
#pragma unroll
    for (int i = 0; i < 3; i++)
        input[first + i * channel_size + y * pitch + x] =
            channel_of(view.colors[i], view.white, means[0], means[1], means[2]);
}
