// The filters on every backend, against formulas written out again here.
#include "support.h"

#include <libavutil/avstring.h>

static const enum AVPixelFormat formats[] = {
    AV_PIX_FMT_YUV420P, AV_PIX_FMT_GRAY8,     AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUV420P10,
    AV_PIX_FMT_YUV422P, AV_PIX_FMT_YUV444P16, AV_PIX_FMT_YUV440P, AV_PIX_FMT_GRAY12};

static AVFrame *filter(int backend_index, const lf_plan *plan, const AVFrame *frame,
                       const lf_marks *marks)
{
    lf_table table = {0};
    assert_ok(lf_table_build(&table, &plan->chain, &plan->format, marks, &test_error));
    lf_backend *backend = prepare_backend(backend_index, plan);
    backend->input = frame;
    assert_ok(backend->functions->apply(backend, &table, NULL, &test_error));
    finish_backend(backend);
    AVFrame *output = av_frame_clone(backend->output);
    lf_backend_destroy(&backend);
    free(table.items);
    return output;
}

static int snap_down(int value, int shift)
{
    return (int)floor(value / (double)(1 << shift)) * (1 << shift);
}

static const lf_mark *outline_at(const lf_marks *marks, const lf_format *format, int width, int x,
                                 int y)
{
    const int line = -snap_down(-width, FFMAX(format->shift_x, format->shift_y));
    for (const lf_mark *mark = marks->items; mark < marks->items + marks->count; mark++) {
        const lf_rect box = mark->rect;
        const int left = snap_down(box.x, format->shift_x),
                  right = -snap_down(-box.x - box.w, format->shift_x);
        const int top = snap_down(box.y, format->shift_y),
                  bottom = -snap_down(-box.y - box.h, format->shift_y);
        const int depth = FFMIN(FFMIN(x - left, right - 1 - x), FFMIN(y - top, bottom - 1 - y));
        if (mark->outlined && depth >= 0 && depth < line)
            return mark;
    }
    return NULL;
}

static lf_yuv expected_pixel(const lf_step *step, const lf_format *format, const lf_marks *marks,
                             lf_yuv p, int x, int y)
{
    if (strcmp(step->filter->name, "gray") == 0)
        return (lf_yuv){p.y, format->neutral, format->neutral};
    if (strcmp(step->filter->name, "threshold") == 0) {
        const double level =
            fmax(floor((p.y - format->black) * 255.0 / (format->white - format->black) + 0.5), 0);
        return (lf_yuv){level >= step->values[0] ? format->white : format->black, format->neutral,
                        format->neutral};
    }
    const lf_mark *mark = outline_at(marks, format, step->values[1], x, y);
    return !mark ? p
                 : lf_format_color(format,
                                   step->values[0] < 0 ? mark->color : (uint32_t)step->values[0]);
}

static void assert_formulas_hold(const AVFrame *input, const AVFrame *output, const lf_plan *plan,
                                 const lf_marks *marks)
{
    const lf_format *format = &plan->format;
    for (int y = 0; y < format->height; y++) {
        for (int x = 0; x < format->width; x++) {
            const int column = x >> format->shift_x, row = y >> format->shift_y,
                      plane = format->planes / 3;
            lf_yuv p = {lf_sample(input, format, 0, x, y),
                        lf_sample(input, format, plane, column, row),
                        lf_sample(input, format, 2 * plane, column, row)};
            for (int i = 0; i < plan->chain.count; i++)
                p = expected_pixel(&plan->chain.steps[i], format, marks, p, x, y);
            assert_int_equal(lf_sample(output, format, 0, x, y), p.y);
            if (plane) {
                assert_int_equal(lf_sample(output, format, 1, column, row), p.u);
                assert_int_equal(lf_sample(output, format, 2, column, row), p.v);
            }
        }
    }
}

static void randomise_values(lf_chain *chain)
{
    for (lf_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        for (int i = 0; step->filter->parameters[i].name; i++) {
            const lf_parameter *parameter = &step->filter->parameters[i];
            if (parameter->type == LF_PARAMETER_COLOR)
                step->values[i] = random_int(0, 1) ? LF_COLOR_AUTO : random_int(0, 0xffffff);
            else
                step->values[i] = random_int(
                    parameter->min,
                    random_int(0, 1) ? parameter->max : FFMIN(parameter->min + 5, parameter->max));
        }
    }
}

static lf_chain random_chain(void)
{
    int filters = 0;
    while (lf_filter_at(filters))
        filters++;
    lf_chain chain = {.count = random_int(1, 4)};
    for (int i = 0; i < chain.count; i++)
        chain.steps[i] = lf_step_default(lf_filter_at(random_int(0, filters - 1)));
    return chain;
}

static void check_plan(lf_plan *plan, enum AVPixelFormat format, int width, int height)
{
    AVFrame *input = random_frame(format, width, height, random_int(0, 1));
    plan->format = lf_format_of(input);
    randomise_values(&plan->chain);
    lf_mark items[6];
    const lf_marks marks = {items, random_int(0, LF_COUNT(items)), LF_COUNT(items)};
    for (int i = 0; i < marks.count; i++)
        items[i] = (lf_mark){{random_int(-8, width), random_int(-8, height),
                              random_int(4, width + 4), random_int(4, height + 4)},
                             (uint32_t)random_int(0, 0xffffff),
                             true};
    AVFrame *expected = filter(0, plan, input, &marks);
    assert_formulas_hold(input, expected, plan, &marks);
    for (int backend = 1; backend < backend_count(); backend++) {
        char context[512];
        lf_chain_describe(&plan->chain, context, sizeof context);
        av_strlcatf(context, sizeof context, " on %s", backend_name(backend));
        AVFrame *output = filter(backend, plan, input, &marks);
        assert_frames_equal(expected, output, context);
        av_frame_free(&output);
    }
    av_frame_free(&expected);
    av_frame_free(&input);
}

static void random_chains(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(16); round++) {
        seed_random((unsigned)round);
        lf_plan plan = {.chain = random_chain(), .unfused = round % 3 == 1};
        const enum AVPixelFormat format = formats[round % LF_COUNT(formats)];
        check_plan(&plan, format, 1, 1);
        for (int i = 0; i < rounds(8); i++)
            check_plan(&plan, format, random_int(1, 90), random_int(1, 40));
    }
}

static void frames_of_many_strips(void **state)
{
    (void)state;
    seed_random(1);
    lf_plan plan = {0};
    assert_ok(lf_chain_parse(&plan.chain, "highlight,threshold,highlight", &test_error));
    check_plan(&plan, AV_PIX_FMT_YUV420P, 4501, 75);
    check_plan(&plan, AV_PIX_FMT_YUV420P, 533, 301);
}

static void colors_are_the_standard_ones(void **state)
{
    (void)state;
    lf_format format = {
        .depth = 8, .black = 16, .white = 235, .neutral = 128, .matrix = AVCOL_SPC_BT709};
    lf_yuv red = lf_format_color(&format, 0xff0000);
    assert_memory_equal(&red, (&(lf_yuv){63, 102, 240}), sizeof red);
    format.matrix = AVCOL_SPC_SMPTE170M;
    red = lf_format_color(&format, 0xff0000);
    assert_memory_equal(&red, (&(lf_yuv){81, 90, 240}), sizeof red);
}

static void descriptions_parse_to_the_same_chain(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 200; round++) {
        seed_random(round);
        lf_chain chain = random_chain(), parsed = {0};
        randomise_values(&chain);
        char text[1024];
        lf_chain_describe(&chain, text, sizeof text);
        assert_ok(lf_chain_parse(&parsed, text, &test_error));
        assert_int_equal(parsed.count, chain.count);
        assert_memory_equal(parsed.steps, chain.steps, (size_t)chain.count * sizeof(lf_step));
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_chains),
        cmocka_unit_test(frames_of_many_strips),
        cmocka_unit_test(colors_are_the_standard_ones),
        cmocka_unit_test(descriptions_parse_to_the_same_chain),
    };
    return cmocka_run_group_tests(tests, open_backends, close_backends);
}
