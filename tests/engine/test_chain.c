// The filters on every backend, against formulas of their own.
#include "formulas.h"
#include "support.h"

#include "filter/notation.h"

static const enum AVPixelFormat formats[] = {
    AV_PIX_FMT_YUV420P, AV_PIX_FMT_GRAY8,     AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUV420P10,
    AV_PIX_FMT_YUV422P, AV_PIX_FMT_YUV444P16, AV_PIX_FMT_YUV440P, AV_PIX_FMT_GRAY12};

static AVFrame *filter(int backend_index, const lf_plan *plan, const AVFrame *frame,
                       const lf_regions *regions)
{
    lf_table table = {0};
    assert_ok(lf_table_build(&table, &plan->chain, &plan->format, regions, 0, &test_error));
    lf_backend *backend = prepare_backend(backend_index, plan);
    // Results on a device are made in another way than those for the host alone.
    const unsigned destinations = LF_TO_HOST | (random_int(0, 1) ? LF_TO_DEVICE : 0);
    assert_ok(lf_backend_filter(
        backend, &(lf_filter_request){frame, &table, destinations, NULL, NULL}, &test_error));
    AVFrame *output = finish_backend(backend);
    lf_backend_destroy(&backend);
    lf_table_free(&table);
    return output;
}

// Each step alone, on the result of those before it.
static void assert_formulas_hold(const AVFrame *input, const AVFrame *output, const lf_plan *plan,
                                 const lf_regions *regions)
{
    const lf_format *format = &plan->format;
    AVFrame *before = av_frame_clone(input);
    for (const lf_step *step = plan->chain.steps; step < plan->chain.steps + plan->chain.count;
         step++) {
        const lf_plan single = {.format = *format, .chain = {1, {*step}}};
        AVFrame *after = filter(0, &single, before, regions);
        const formula rule = formula_for(before, format, step, regions);
        for (int i = 0; i < 600; i++) {
            const int plane = i % format->planes;
            const int x = random_int(0, lf_plane_width(format, plane) - 1),
                      y = random_int(0, lf_plane_height(format, plane) - 1);
            double slack = 0;
            const double expected = expected_sample(&rule, plane, plane ? x << format->shift_x : x,
                                                    plane ? y << format->shift_y : y, &slack);
            if (fabs(lf_sample(after, format, plane, x, y) - expected) > slack)
                fail_msg("%s=%g gives %d for %g in plane %d", step->filter->name, step->values[0],
                         lf_sample(after, format, plane, x, y), expected, plane);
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
            const int high = (int)parameter->max;
            const int low = random_int(0, 1) ? (int)parameter->min : FFMAX((int)parameter->min, -2);
            if (parameter->type == LF_PARAMETER_COLOR)
                step->values[i] = random_int(0, 1) ? LF_COLOR_AUTO : random_int(0, 0xffffff);
            else if (parameter->type == LF_PARAMETER_REAL)
                step->values[i] =
                    fmax(parameter->max * pow(random_int(0, 1000) / 1000.0, 2), parameter->min);
            else
                step->values[i] = random_int(low, random_int(0, 1) ? high : FFMIN(low + 5, high));
        }
    }
}

// `wanted` counts through the catalogue, and is somewhere in the chain.
static lf_chain random_chain(int wanted)
{
    int filters = 1;
    while (lf_filter_at(filters))
        filters++;
    lf_chain chain = {.count = random_int(1, 4)};
    const lf_step *chosen = &chain.steps[random_int(0, chain.count - 1)];
    for (lf_step *step = chain.steps; step < chain.steps + chain.count; step++) {
        *step = lf_step_default(
            lf_filter_at(step == chosen ? wanted % filters : random_int(0, filters - 1)));
        if (!(step->filter->traits & LF_OUTLINES)) {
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
    lf_region items[6];
    const lf_regions regions = {items, random_int(0, LF_COUNT(items)), LF_COUNT(items)};
    for (int i = 0; i < regions.count; i++)
        items[i] = (lf_region){.bounds = {random_int(-8, width), random_int(-8, height),
                                          random_int(4, width + 4), random_int(4, height + 4)},
                               .label = random_int(0, 99),
                               .is_marked = random_int(0, 4) > 0};
    AVFrame *expected = filter(0, plan, input, &regions);
    assert_formulas_hold(input, expected, plan, &regions);
    for (int backend = 1; backend < backend_count(); backend++) {
        AVBPrint context;
        av_bprint_init(&context, 0, AV_BPRINT_SIZE_AUTOMATIC);
        lf_chain_describe(&plan->chain, &context);
        av_bprintf(&context, " on %s", backend_name(backend));
        AVFrame *output = filter(backend, plan, input, &regions);
        assert_frames_equal(expected, output, context.str);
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
        lf_plan plan = {.chain = random_chain(round), .unfused = round % 3 == 1};
        const enum AVPixelFormat format = formats[round % LF_COUNT(formats)];
        check_plan(&plan, format, 1, 1);
        for (int i = 0; i < rounds(8); i++)
            check_plan(&plan, format, random_int(1, 90), random_int(1, 40));
    }
}

static void each_filter_alone(void **state)
{
    (void)state;
    for (int i = 0; lf_filter_at(i); i++) {
        seed_random((unsigned)i);
        lf_plan plan = {.chain = {1, {lf_step_default(lf_filter_at(i))}}};
        for (int round = 0; round < rounds(6); round++)
            check_plan(&plan, round % 2 ? AV_PIX_FMT_YUV444P16 : AV_PIX_FMT_YUV420P,
                       random_int(1, 300), random_int(1, 40));
    }
}

static void check_text(const char *chain, int width, int height)
{
    lf_plan plan = {0};
    assert_ok(lf_chain_parse(&plan.chain, chain, NULL, &test_error));
    check_plan(&plan, AV_PIX_FMT_YUV420P, width, height);
}

static void neighbourhoods_in_a_row(void **state)
{
    (void)state;
    seed_random(2);
    check_text("sharpen,sobel=on=rest,threshold=otsu:on=hits,sharpen,threshold=adaptive", 270, 21);
}

static void frames_of_many_strips(void **state)
{
    (void)state;
    static const char *const chains[] = {
        "blur=on=hits,highlight,threshold=on=rest,pixelate=on=hits",
        "posterize,sharpen=on=rest,threshold=otsu:on=hits,sobel,threshold=adaptive:on=rest"};
    seed_random(1);
    for (int i = 0; i < LF_COUNT(chains); i++) {
        check_text(chains[i], 4501, 75);
        check_text(chains[i], 533, 301);
    }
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
        lf_chain chain = random_chain((int)round), parsed = {0};
        randomise_values(&chain);
        AVBPrint text;
        av_bprint_init(&text, 0, AV_BPRINT_SIZE_AUTOMATIC);
        lf_chain_describe(&chain, &text);
        assert_ok(lf_chain_parse(&parsed, text.str, NULL, &test_error));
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
        cmocka_unit_test(each_filter_alone),
        cmocka_unit_test(neighbourhoods_in_a_row),
        cmocka_unit_test(frames_of_many_strips),
        cmocka_unit_test(colors_are_the_standard_ones),
        cmocka_unit_test(descriptions_parse_to_the_same_chain),
    };
    return cmocka_run_group_tests(tests, open_backends, close_backends);
}
