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

static bool is(const lf_step *step, const char *name)
{
    return strcmp(step->filter->name, name) == 0;
}

// The first mark that the step covers this pixel of, and its box grown to the chroma grid.
static const lf_mark *mark_at(const lf_marks *marks, const lf_format *format, const lf_step *step,
                              int x, int y, lf_rect *grown)
{
    const bool outlines = is(step, "highlight");
    const int line =
        outlines ? -snap_down(-step->values[1], FFMAX(format->shift_x, format->shift_y)) : INT_MAX;
    for (const lf_mark *mark = marks->items; mark < marks->items + marks->count; mark++) {
        const lf_rect box = lf_rect_grow(mark->rect, step->pad);
        const int left = snap_down(box.x, format->shift_x),
                  right = -snap_down(-box.x - box.w, format->shift_x);
        const int top = snap_down(box.y, format->shift_y),
                  bottom = -snap_down(-box.y - box.h, format->shift_y);
        const int depth = FFMIN(FFMIN(x - left, right - 1 - x), FFMIN(y - top, bottom - 1 - y));
        if ((mark->outlined || !outlines) && depth >= 0 && depth < line) {
            *grown = (lf_rect){left, top, right - left, bottom - top};
            return mark;
        }
    }
    return NULL;
}

static int mean_over(const AVFrame *frame, const lf_format *format, int plane,
                     const lf_rect *windows, int count)
{
    const int shift_x = plane ? format->shift_x : 0, shift_y = plane ? format->shift_y : 0;
    double sum = 0, samples = 0;
    for (int i = 0; i < count; i++) {
        const lf_rect seen = lf_rect_intersect(windows[i], lf_format_bounds(format));
        for (int y = seen.y >> shift_y; y <= (seen.y + seen.h - 1) >> shift_y; y++) {
            for (int x = seen.x >> shift_x; x <= (seen.x + seen.w - 1) >> shift_x; x++) {
                sum += lf_sample(frame, format, plane, x, y);
                samples++;
            }
        }
    }
    return (int)floor(sum / samples + 0.5);
}

// For one sample, at the place of the first luma that it belongs to.
static int expected_sample(const AVFrame *input, const lf_format *format, const lf_step *step,
                           const lf_marks *marks, int plane, int x, int y)
{
    const int old = lf_sample(input, format, plane, plane ? x >> format->shift_x : x,
                              plane ? y >> format->shift_y : y);
    lf_rect box = {0};
    const lf_mark *mark =
        lf_step_uses_boxes(step) ? mark_at(marks, format, step, x, y, &box) : NULL;
    if (lf_step_uses_boxes(step) && (mark != NULL) == (step->on == LF_ON_REST))
        return old;
    const int value = step->values[0], shorter = FFMIN(box.w, box.h);
    if (is(step, "gray"))
        return plane ? format->neutral : old;
    if (is(step, "threshold")) {
        const double level =
            fmax(floor((old - format->black) * 255.0 / (format->white - format->black) + 0.5), 0);
        return plane ? format->neutral : level >= value ? format->white : format->black;
    }
    if (is(step, "blur")) {
        const int r = value ? value : av_clip(shorter / 2, 8, 100);
        const lf_rect windows[] = {{x - r, y - r / 2, 2 * r + 1, r / 2 * 2 + 1},
                                   {x - r / 2, y - r, r / 2 * 2 + 1, 2 * r + 1},
                                   lf_rect_grow((lf_rect){x, y, 1, 1}, 3 * r / 4)};
        return mean_over(input, format, plane, windows, 3);
    }
    if (is(step, "pixelate")) {
        const int size = -snap_down(-(value ? value : av_clip(shorter / 3, 8, 254)),
                                    format->shift_x | format->shift_y);
        const lf_rect cell = {box.x + (x - box.x) / size * size, box.y + (y - box.y) / size * size,
                              size, size};
        return mean_over(input, format, plane, &cell, 1);
    }
    const lf_yuv paint = lf_format_color(format, value >= 0 ? (uint32_t)value
                                                 : mark     ? mark->color
                                                            : 0xffffff);
    return plane == 0 ? paint.y : plane == 1 ? paint.u : paint.v;
}

// Each step alone, on the result of those before it.
static void assert_formulas_hold(const AVFrame *input, const AVFrame *output, const lf_plan *plan,
                                 const lf_marks *marks)
{
    const lf_format *format = &plan->format;
    AVFrame *before = av_frame_clone(input);
    for (const lf_step *step = plan->chain.steps; step < plan->chain.steps + plan->chain.count;
         step++) {
        const lf_plan single = {.format = *format, .chain = {1, {*step}}};
        AVFrame *after = filter(0, &single, before, marks);
        for (int i = 0; i < 600; i++) {
            const int plane = i % format->planes;
            const int x = random_int(0, lf_plane_width(format, plane) - 1),
                      y = random_int(0, lf_plane_height(format, plane) - 1);
            assert_int_equal(lf_sample(after, format, plane, x, y),
                             expected_sample(before, format, step, marks, plane,
                                             plane ? x << format->shift_x : x,
                                             plane ? y << format->shift_y : y));
        }
        av_frame_free(&before);
        before = after;
    }
    assert_frames_equal(before, output, "step by step");
    av_frame_free(&before);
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
    for (lf_step *step = chain.steps; step < chain.steps + chain.count; step++) {
        *step = lf_step_default(lf_filter_at(random_int(0, filters - 1)));
        if (!is(step, "highlight")) {
            step->on = (lf_extent_choice)random_int(LF_ON_DEFAULT, LF_ON_REST);
            step->pad = random_int(0, 1) * random_int(1, 5);
        }
    }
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
                             random_int(0, 4) > 0};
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
    assert_ok(lf_chain_parse(
        &plan.chain, "blur=on=hits,highlight,threshold=on=rest,pixelate=on=hits", &test_error));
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
