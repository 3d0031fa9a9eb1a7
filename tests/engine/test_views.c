// A network's input on the host and on a device, beside a plain formula.
#include "support.h"

#include "infer/views.h"

enum { MOST_VIEWS = 8, MOST_SIDE = 20 };

static int mirrored(int x, int width)
{
    while (x < 0 || x >= width)
        x = x < 0 ? -1 - x : 2 * width - 1 - x;
    return x;
}

static double shared_length(int index, double begin, double end)
{
    return fmin(index + 1, end) - fmax(index, begin);
}

static double mean_around(const AVFrame *frame, int plane, const lf_warp *to_frame, lf_point pixel)
{
    const lf_format format = lf_format_of(frame);
    const double across = plane ? 1 << format.shift_x : 1, down = plane ? 1 << format.shift_y : 1,
                 scale = hypot(to_frame->m[0], to_frame->m[1]), width = fmax(scale / across, 1),
                 height = fmax(scale / down, 1);
    const lf_point centre = lf_warp_apply(to_frame, pixel);
    const double left = centre.x / across - width / 2, top = centre.y / down - height / 2;
    double sum = 0;
    for (int y = (int)floor(top); y < top + height; y++)
        for (int x = (int)floor(left); x < left + width; x++)
            sum += shared_length(x, left, left + width) * shared_length(y, top, top + height) *
                   lf_sample(frame, &format, plane, mirrored(x, lf_plane_width(&format, plane)),
                             av_clip(y, 0, lf_plane_height(&format, plane) - 1));
    return sum / (width * height);
}

static double expected_value(const AVFrame *frame, const lf_input_layout *layout,
                             const lf_view *view, int channel, lf_point pixel)
{
    const lf_format format = lf_format_of(frame);
    double yuv[3], red = 0, blue = 0;
    for (int i = 0; i < 3; i++)
        yuv[i] = i < format.planes ? mean_around(frame, i, &view->to_frame, pixel) : format.neutral;
    if (layout->channels == LF_YUV)
        return ldexp(yuv[channel], 8 - format.depth);
    lf_matrix_weights(format.matrix, &red, &blue);
    const double luma = (yuv[0] - format.black) / (format.white - format.black),
                 r = luma + 2 * (1 - red) * (yuv[2] - format.neutral) / lf_chroma_swing(&format),
                 b = luma + 2 * (1 - blue) * (yuv[1] - format.neutral) / lf_chroma_swing(&format),
                 rgb[] = {r, (luma - red * r - blue * b) / (1 - red - blue), b},
                 level = av_clipd(rgb[layout->channels == LF_BGR ? 2 - channel : channel], 0, 1);
    return layout->white * level * (1 + view->lift) / (1 + view->lift * level);
}

static void compare(const float *values, const AVFrame *frame, const lf_input_layout *layout)
{
    const int width = layout->size.width, area = width * layout->size.height;
    for (int i = 0; i < 3 * layout->pictures * area; i++) {
        const int x = i % width, y = i % area / width;
        double expected = 0;
        for (const lf_view *view = layout->views; view < layout->views + layout->view_count; view++)
            if (view->picture == i / area / 3 && lf_rect_contains(view->place, x, y))
                expected =
                    expected_value(frame, layout, view, i / area % 3,
                                   (lf_point){x - view->place.x + 0.5, y - view->place.y + 0.5});
        if (!(fabs(values[i] - expected) < 0.1))
            fail_msg("value %d is %f and not %f", i, values[i], expected);
    }
}

// They lie side by side in two pictures. A series shows one square at every eighth of a circle.
static void choose_views(lf_view *views, const lf_input_layout *layout, const AVFrame *frame)
{
    const bool is_series = random_int(0, 2) == 0;
    lf_point centre = {0};
    lf_size size = {0};
    double scale = 1;
    for (int i = 0; i < layout->view_count; i++) {
        if (i == 0 || !is_series) {
            centre = (lf_point){random_int(-50, 50 + 10 * frame->width) / 10.0,
                                random_int(-50, 50 + 10 * frame->height) / 10.0};
            scale = random_int(0, 2) ? random_int(3, 60) / 10.0 : random_int(1, 2);
            size = (lf_size){random_int(1, MOST_SIDE), random_int(1, MOST_SIDE)};
        }
        const double angle = is_series ? i * M_PI / 4 : random_int(0, 628) / 100.0;
        lf_warp turning = lf_warp_similarity(angle, scale, centre);
        if (!is_series && random_int(0, 1)) {
            turning = lf_warp_scaling(scale, centre);
            for (int quarters = random_int(0, 3); quarters > 0; quarters--)
                turning = lf_warp_compose((lf_warp){{0, -1, 0, 1, 0, 0, 0, 0, 1}}, turning);
        }
        const lf_rect place = {i / 2 * MOST_SIDE, 0, size.width,
                               is_series ? size.width : size.height};
        views[i] =
            (lf_view){i % 2, place,
                      .to_frame = lf_warp_compose(
                          lf_warp_scaling(1, (lf_point){-place.w / 2.0, -place.h / 2.0}), turning),
                      .lift = layout->channels == LF_YUV ? 0 : (float)(8 * (size.width % 2))};
    }
}

static void check_sampler(lf_sampler *sampler)
{
    static const enum AVPixelFormat formats[] = {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUV422P,
                                                 AV_PIX_FMT_YUV444P, AV_PIX_FMT_GRAY8,
                                                 AV_PIX_FMT_YUV420P10};
    static float read[2 * 3 * MOST_VIEWS / 2 * MOST_SIDE * MOST_SIDE];
    for (int round = 0; round < rounds(60); round++) {
        seed_random((unsigned)round);
        AVFrame *frame = random_frame(formats[round % LF_COUNT(formats)], random_int(1, 90),
                                      random_int(1, 60), random_int(0, 1));
        lf_view views[MOST_VIEWS];
        const lf_input_layout layout = {(lf_channels)(round % 3),
                                        255,
                                        2,
                                        {MOST_VIEWS / 2 * MOST_SIDE, MOST_SIDE},
                                        views,
                                        .view_count = random_int(1, MOST_VIEWS)};
        choose_views(views, &layout, frame);
        lf_upload upload = {0};
        lf_tensor input = {0};
        assert_ok(lf_sampler_run(sampler, frame, &upload, &layout, &input, &test_error));
        if (sampler->commands) {
            lf_cl_read(sampler->commands, input.memory, 0, sizeof read, read);
            assert_ok(lf_cl_wait(sampler->commands, &test_error));
        }
        compare(sampler->commands ? read : input.values, frame, &layout);
        lf_upload_free(&upload);
        av_frame_free(&frame);
    }
    lf_sampler_free(sampler);
}

static void views_on_the_host(void **state)
{
    (void)state;
    lf_workers *workers = lf_workers_create(2, &test_error);
    assert_ok(workers);
    for (lf_simd simd = LF_SIMD_PORTABLE; simd <= LF_SIMD_AVX512; simd++)
        check_sampler(&(lf_sampler){.workers = workers, .simd = simd});
    lf_workers_destroy(&workers);
}

static void views_on_a_device(void **state)
{
    (void)state;
    lf_device *device = test_device();
    if (!device)
        skip();
    lf_commands commands;
    lf_commands_open(&commands, device, false);
    check_sampler(&(lf_sampler){.commands = &commands});
    lf_commands_close(&commands);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {cmocka_unit_test(views_on_the_host),
                                       cmocka_unit_test(views_on_a_device)};
    return cmocka_run_group_tests(tests, open_backends, close_backends);
}
