// The filters on every backend, against formulas of their own.
#include "assets.h"
#include "formulas.h"
#include "mattes.h"

#include "filter/chain.h"
#include "filter/notation.h"

static const enum AVPixelFormat formats[] = {
    AV_PIX_FMT_YUV420P, AV_PIX_FMT_GRAY8,     AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUV420P10,
    AV_PIX_FMT_YUV422P, AV_PIX_FMT_YUV444P16, AV_PIX_FMT_YUV440P, AV_PIX_FMT_GRAY12};

// Frames that follow each other. There are several only for a chain that reads history.
typedef struct {
    AVFrame *frames[3];
    int count;
    lf_matte matte;
} clip;

static void free_clip(clip *self)
{
    lf_matte_free(&self->matte);
    while (self->count > 0)
        av_frame_free(&self->frames[--self->count]);
}

static clip filter(int backend_index, const lf_filter_plan *plan, const clip *input,
                   const lf_regions *regions)
{
    lf_table table = {0};
    lf_chain_history before = {0}, after = {0};
    lf_filter_backend *backend = prepare_backend(backend_index, plan);
    // A device takes the matte from its own memory, or else as spans from the host.
    const bool keeps_matte =
        input->matte.device && backend->reads_device_memory && random_int(0, 3) > 0;
    assert_ok(lf_table_build(&table, &plan->chain, &plan->format, regions,
                             keeps_matte ? NULL : input->matte.host, 0, &test_error));
    clip output = {.count = input->count};
    for (int i = 0; i < input->count; i++) {
        // Results on a device are made in another way than those for the host alone.
        const unsigned destinations = LF_TO_HOST | (random_int(0, 1) ? LF_TO_DEVICE : 0);
        const lf_filter_request request = {input->frames[i], &table, destinations,
                                           &before,          &after, .matte = &input->matte};
        assert_ok(lf_filter_backend_start(backend, &request, &test_error));
        output.frames[i] = finish_backend(backend);
        FFSWAP(lf_chain_history, before, after);
        lf_chain_history_free(&after);
    }
    lf_chain_history_free(&before);
    lf_filter_backend_destroy(&backend);
    lf_table_free(&table);
    return output;
}

static void assert_formula_holds(formula rule, const AVFrame *output)
{
    const lf_format *format = rule.format;
    prepare_formula(&rule);
    // The widest Gaussian has 90,000 terms.
    for (int i = 0; i < (is(rule.step, "gaussian") ? 60 : 600); i++) {
        const int plane = i % format->planes;
        const int x = random_int(0, lf_plane_width(format, plane) - 1),
                  y = random_int(0, lf_plane_height(format, plane) - 1);
        double slack = 0;
        const double expected = expected_sample(&rule, plane, plane ? x << format->shift_x : x,
                                                plane ? y << format->shift_y : y, &slack);
        if (fabs(lf_sample(output, format, plane, x, y) - expected) > slack)
            fail_msg("%s=%g gives %d for %g (within %g) in plane %d", rule.step->filter->name,
                     rule.step->values[0], lf_sample(output, format, plane, x, y), expected, slack,
                     plane);
    }
    free_formula(&rule);
}

// Each step on the result of those before it. Returns the last one's.
static clip assert_formulas_hold(const clip *input, const lf_filter_plan *plan,
                                 const lf_regions *regions)
{
    lf_filter_plan part = {.format = plan->format};
    clip before = filter(0, &part, input, regions);
    bool has_moved = false;
    for (const lf_step *step = plan->chain.steps; step < plan->chain.steps + plan->chain.count;
         step++) {
        // Regions that have moved are another test's matter.
        const bool is_alone = !has_moved || !lf_step_uses_regions(step);
        part.chain.steps[part.chain.count++] = *step;
        const lf_filter_plan single = {.format = plan->format, .chain = {1, {*step}}};
        const clip after =
            is_alone ? filter(0, &single, &before, regions) : filter(0, &part, input, regions);
        for (int i = 0; is_alone && i < input->count; i++)
            assert_formula_holds((formula){before.frames[i], before.frames[FFMAX(i - 1, 0)],
                                           i ? after.frames[i - 1] : before.frames[0],
                                           &plan->format, step, .regions = regions},
                                 after.frames[i]);
        has_moved |= lf_step_moves_all(step);
        free_clip(&before);
        before = after;
    }
    return before;
}

static double random_value(const lf_step *step, const lf_parameter *parameter)
{
    const bool is_placed = step->filter->traits & LF_PLACED;
    // Not the time of day, which may change between two backends.
    if (parameter->type == LF_PARAMETER_CHOICE)
        return random_int(0,
                          lf_choice_count(parameter) - 1 - (strcmp(parameter->name, "time") == 0));
    if (parameter->type == LF_PARAMETER_COLOR && is(step, "chromakey"))
        return random_int(128, 255) << 8 * random_int(0, 1) | random_int(0, 255) << 16;
    if (parameter->type == LF_PARAMETER_COLOR)
        return random_int(0, 1) ? LF_COLOR_AUTO : random_int(0, 0xffffff);
    // With little effort, as on a simulated device, wide neighbourhoods would take minutes.
    if (rounds(10) < 10 && (is(step, "gaussian") || is(step, "median")))
        return 1;
    if (parameter->type == LF_PARAMETER_REAL)
        return is_placed && random_int(0, 3)
                   ? 1
                   : fmax(parameter->max * pow(random_int(0, 1000) / 1000.0, 2), parameter->min);
    const int high = is_placed ? 30 : (int)parameter->max;
    const int low =
        random_int(0, 1) && !is_placed ? (int)parameter->min : FFMAX((int)parameter->min, -2);
    return random_int(low,
                      random_int(0, 1) ? high : FFMIN(low + (is(step, "median") ? 1 : 5), high));
}

static void randomise_values(lf_chain *chain)
{
    for (lf_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        for (int i = 0; step->filter->parameters[i].name; i++) {
            if (lf_parameter_takes_asset(&step->filter->parameters[i]))
                choose_asset(step, i);
            else
                step->values[i] = random_value(step, &step->filter->parameters[i]);
        }
    }
}

// A later frame is partly a little off the one before it, as a camera's is.
static clip random_clip(const lf_chain *chain, enum AVPixelFormat pixel_format, int width,
                        int height)
{
    const bool full_range = random_int(0, 1);
    clip result = {.count = lf_chain_has_trait(chain, LF_READS_HISTORY) ? 3 : 1};
    for (int i = 0; i < result.count; i++) {
        result.frames[i] = random_frame(pixel_format, width, height, full_range);
        const lf_format format = lf_format_of(result.frames[i]);
        for (int n = 0; i > 0 && n < width * height; n++) {
            const int plane = n % format.planes,
                      x = random_int(0, lf_plane_width(&format, plane) - 1),
                      y = random_int(0, lf_plane_height(&format, plane) - 1),
                      noise = format.neutral / 8;
            const int near =
                lf_sample(result.frames[i - 1], &format, plane, x, y) + random_int(-noise, noise);
            set_sample(result.frames[i], plane, x, y, av_clip(near, 0, 2 * format.neutral - 1));
        }
    }
    return result;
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
            step->on = step->filter->traits & LF_FILLS_IN
                           ? LF_ON_HITS
                           : (lf_extent_choice)random_int(LF_ON_DEFAULT, LF_ON_REST);
            step->pad = random_int(0, 1) * random_int(1, 5);
        }
    }
    return chain;
}

static uint16_t random_sample(const lf_format *format)
{
    return (uint16_t)random_int(0, 2 * format->neutral - 1);
}

// The formulas know only rectangles, and none of the steps that lf_chain_prepare adds.
static bool has_formulas(const lf_chain *chain)
{
    bool fits = false;
    for (int i = 0; i < chain->count; i++)
        fits |= lf_step_fits_regions(&chain->steps[i]);
    return !fits && !lf_chain_uses_matte(chain) && !lf_chain_has_trait(chain, LF_CONCEALS);
}

static void check_plan(lf_filter_plan *plan, enum AVPixelFormat format, int width, int height)
{
    clip input = random_clip(&plan->chain, format, width, height);
    plan->format = lf_format_of(input.frames[0]);
    randomise_values(&plan->chain);
    lf_region items[6];
    const lf_regions regions = {items, random_int(0, LF_COUNT(items)), LF_COUNT(items)};
    for (int i = 0; i < regions.count; i++)
        items[i] =
            (lf_region){.bounds = {random_int(-8, width), random_int(-8, height),
                                   random_int(4, width + 4), random_int(4, height + 4)},
                        .rim = {random_sample(&plan->format), random_sample(&plan->format),
                                random_sample(&plan->format)},
                        .middle = {random_sample(&plan->format), random_sample(&plan->format),
                                   random_sample(&plan->format)},
                        .label = random_int(0, 99),
                        .is_marked = random_int(0, 4) > 0};
    const bool is_slanted = random_int(0, 3) == 0;
    static const uint8_t ring[] = {255, 255, 255, 255, 0, 255, 255, 255, 0};
    for (int i = 0; is_slanted && i < regions.count; i += 2) {
        lf_region_set_corners(&items[i], random_quad((lf_size){width, height}));
        items[i].mask = (lf_mask){i ? ring : NULL, 3, 3};
    }
    for (int i = 1; is_slanted && i < regions.count; i += 2)
        items[i].is_ellipse = true;
    input.matte = lf_chain_uses_matte(&plan->chain) ? random_matte(&plan->format) : (lf_matte){0};
    clip expected = is_slanted || !has_formulas(&plan->chain)
                        ? filter(0, plan, &input, &regions)
                        : assert_formulas_hold(&input, plan, &regions);
    for (int backend = 0; backend < backend_count(); backend++) {
        AVBPrint context;
        av_bprint_init(&context, 0, AV_BPRINT_SIZE_AUTOMATIC);
        lf_chain_describe(&plan->chain, &context);
        av_bprintf(&context, " on %s", backend_name(backend));
        clip output = filter(backend, plan, &input, &regions);
        for (int i = 0; i < input.count; i++)
            assert_frames_equal(expected.frames[i], output.frames[i], context.str);
        free_clip(&output);
    }
    free_clip(&expected);
    free_clip(&input);
}

static void random_chains(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(16); round++) {
        seed_random((unsigned)round);
        lf_filter_plan plan = {.chain = random_chain(11 * round), .unfused = round % 3 == 1};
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
        lf_filter_plan plan = {.chain = {1, {lf_step_default(lf_filter_at(i))}}};
        for (int round = 0; round < rounds(6); round++)
            check_plan(&plan, round % 2 ? AV_PIX_FMT_YUV444P16 : AV_PIX_FMT_YUV420P,
                       random_int(1, 300), random_int(1, 40));
    }
}

static void check_text(const char *chain, int width, int height)
{
    lf_filter_plan plan = {0};
    assert_ok(lf_chain_parse(&plan.chain, chain, &assets.store, &test_error));
    check_plan(&plan, AV_PIX_FMT_YUV420P, width, height);
}

static void neighbourhoods_in_a_row(void **state)
{
    (void)state;
    seed_random(2);
    check_text("sharpen,sobel=on=rest,threshold=otsu:on=hits,sharpen,threshold=adaptive", 270, 21);
}

static void assets_and_history(void **state)
{
    (void)state;
    seed_random(3);
    check_text("zoom,chromakey,lut=on=rest,denoise,overlay,text=on=hits,flip,motion,gaussian,erase="
               "on=hits",
               21, 7);
}

static void steps_on_people(void **state)
{
    (void)state;
    static const char *const chains[] = {"blur=on=background,invert=on=person",
                                         "zoom,overlay=on=background,flip,pixelate=on=person",
                                         "fill=on=hits,motion=on=person,sobel=on=background"};
    for (int i = 0; i < rounds(LF_COUNT(chains)); i++) {
        seed_random((unsigned)i);
        lf_filter_plan plan = {.unfused = i % 3 == 2};
        assert_ok(
            lf_chain_parse(&plan.chain, chains[i % LF_COUNT(chains)], &assets.store, &test_error));
        randomise_values(&plan.chain);
        assert_ok(lf_chain_prepare(&plan.chain, true, &(uint64_t){0}, &test_error));
        for (int round = 0; round < rounds(4); round++)
            check_plan(&plan, formats[3 * i % LF_COUNT(formats)],
                       random_int(1, 60) * (1 + 4 * round), random_int(1, 20) * (1 + 4 * round));
    }
}

static void concealed_hits(void **state)
{
    (void)state;
    static const char *const chains[] = {"blur,invert", "sharpen,pixelate=pad=3"};
    for (int i = 0; i < LF_COUNT(chains); i++) {
        seed_random((unsigned)i);
        lf_filter_plan plan = {0};
        assert_ok(lf_chain_parse(&plan.chain, chains[i], &assets.store, &test_error));
        assert_ok(lf_chain_prepare(&plan.chain, true, &(uint64_t){0}, &test_error));
        assert_true(lf_chain_has_trait(&plan.chain, LF_CONCEALS));
        for (int round = 0; round < rounds(8); round++)
            check_plan(&plan, formats[(round % 2 * 5 + 3 * i) % LF_COUNT(formats)],
                       random_int(1, 60) * (1 + round), random_int(1, 20) * (1 + round));
    }
}

static void frames_of_many_strips(void **state)
{
    (void)state;
    static const char *const chains[] = {
        "blur=on=hits,highlight,threshold=on=rest,pixelate=on=hits",
        "posterize,sharpen=on=rest,threshold=otsu:on=hits,sobel,threshold=adaptive:on=rest",
        "zoom,chromakey,lut=on=rest,denoise,overlay,text,flip"};
    seed_random(1);
    for (int i = 0; i < LF_COUNT(chains); i++) {
        check_text(chains[i], 4501, 75);
        check_text(chains[i], 533, 301);
    }
    check_text("median,gaussian=on=rest", 4501, 5);
}

static void paint_secret(const clip *frames, const lf_region *secret, int value)
{
    const lf_quad outline = lf_region_outline(secret);
    const lf_format format = lf_format_of(frames->frames[0]);
    const lf_rect box = lf_rect_intersect(secret->bounds, lf_format_bounds(&format));
    for (int i = 0; i < frames->count * format.planes; i++) {
        const int plane = i % format.planes;
        for (int y = box.y; y < box.y + box.h; y++)
            for (int x = box.x; x < box.x + box.w; x++)
                if (quad_contains(&outline, (lf_point){x + 0.5, y + 0.5}))
                    set_sample(frames->frames[i / format.planes], plane,
                               plane ? x >> format.shift_x : x, plane ? y >> format.shift_y : y,
                               value);
    }
}

// Two clips that differ only inside a box must come out the same.
static void assert_secret_is_hidden(lf_filter_plan *plan, int round)
{
    const enum AVPixelFormat format = formats[round % LF_COUNT(formats)];
    const int width = random_int(20, 70), height = random_int(20, 40);
    lf_region secret = {.bounds = {random_int(0, width - 9), random_int(0, height - 9),
                                   random_int(1, 9), random_int(1, 9)},
                        .score = 1};
    if (round % 2)
        lf_region_set_corners(&secret, random_quad((lf_size){width, height}));
    clip outputs[2];
    for (int i = 0; i < 2; i++) {
        seed_random((unsigned)round);
        clip input = random_clip(&plan->chain, format, width, height);
        plan->format = lf_format_of(input.frames[0]);
        input.matte =
            lf_chain_uses_matte(&plan->chain) ? random_matte(&plan->format) : (lf_matte){0};
        paint_secret(&input, &secret, i * plan->format.white);
        outputs[i] = filter(1, plan, &input, &(lf_regions){&secret, 1, 1});
        free_clip(&input);
    }
    for (int i = 0; i < outputs[0].count; i++)
        assert_frames_equal(outputs[0].frames[i], outputs[1].frames[i], "under a fill");
    free_clip(&outputs[0]);
    free_clip(&outputs[1]);
}

static void nothing_escapes_a_fill(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(150); round++) {
        seed_random((unsigned)round);
        lf_filter_plan plan = {.chain = random_chain(round)};
        randomise_values(&plan.chain);
        if (round % 5 == 0 && !(plan.chain.steps->filter->traits & (LF_OUTLINES | LF_FILLS_IN))) {
            plan.chain.steps[0].on = round % 2 ? LF_ON_PERSON : LF_ON_BACKGROUND;
            plan.chain.steps[0].pad = 0;
        }
        plan.chain.steps[plan.chain.count++] = lf_step_default(lf_filter_find("fill"));
        assert_ok(lf_chain_prepare(&plan.chain, true, &(uint64_t){0}, &test_error));
        assert_secret_is_hidden(&plan, round);
    }
}

// Without the guard before them, so that only the moved box does the covering.
static void regions_move_with_the_picture(void **state)
{
    (void)state;
    static const char *const chains[] = {"flip,fill=on=hits", "zoom,fill=on=hits",
                                         "zoom,flip,zoom,fill=on=hits"};
    for (int round = 0; round < rounds(150); round++) {
        seed_random((unsigned)round);
        lf_filter_plan plan = {0};
        assert_ok(lf_chain_parse(&plan.chain, chains[round % LF_COUNT(chains)], NULL, &test_error));
        randomise_values(&plan.chain);
        assert_secret_is_hidden(&plan, round);
    }
}

static void a_fill_keeps_to_the_corners(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(40); round++) {
        seed_random((unsigned)round);
        lf_filter_plan plan = {0};
        assert_ok(lf_chain_parse(&plan.chain, "fill=on=hits", NULL, &test_error));
        clip input = random_clip(&plan.chain, AV_PIX_FMT_YUV420P, 60, 40);
        plan.format = lf_format_of(input.frames[0]);
        lf_region region = {.score = 1};
        lf_region_set_corners(&region, random_quad((lf_size){60, 40}));
        clip output = filter(1, &plan, &input, &(lf_regions){&region, 1, 1});
        assert_ok(output.frames[0] != NULL);
        // A sample of chroma is that wide across its diagonal.
        const lf_quad reach = lf_quad_grow(region.corners, 2 * M_SQRT2);
        for (int y = 0; y < 40; y++)
            for (int x = 0; x < 60; x++)
                if (!quad_contains(&reach, (lf_point){x + 0.5, y + 0.5}))
                    assert_int_equal(lf_sample(output.frames[0], &plan.format, 0, x, y),
                                     lf_sample(input.frames[0], &plan.format, 0, x, y));
        free_clip(&input);
        free_clip(&output);
    }
}

static void erase_restores_a_slope(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(20); round++) {
        seed_random((unsigned)round);
        lf_filter_plan plan = {0};
        assert_ok(lf_chain_parse(&plan.chain, "erase", NULL, &test_error));
        assert_ok(lf_chain_prepare(&plan.chain, true, &(uint64_t){0}, &test_error));
        clip input = random_clip(&plan.chain, AV_PIX_FMT_GRAY8, 60, 40);
        plan.format = lf_format_of(input.frames[0]);
        for (int i = 0; i < 60 * 40; i++)
            set_sample(input.frames[0], 0, i % 60, i / 60, 20 + i % 60 + 2 * (i / 60));
        lf_region stain = {
            .bounds = {random_int(5, 30), random_int(5, 20), random_int(1, 24), random_int(1, 14)}};
        paint_secret(&input, &stain, 255);
        clip output = filter(1, &plan, &input, &(lf_regions){&stain, 1, 1});
        for (int i = 0; i < 60 * 40; i++)
            assert_in_range(lf_sample(output.frames[0], &plan.format, 0, i % 60, i / 60) - i % 60 -
                                2 * (i / 60),
                            19, 21);
        free_clip(&input);
        free_clip(&output);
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
        assert_ok(lf_chain_parse(&parsed, text.str, &assets.store, &test_error));
        assert_int_equal(parsed.count, chain.count);
        for (int i = 0; i < chain.count; i++) {
            char buffers[2][LF_SETTING_LENGTH];
            assert_ptr_equal(parsed.steps[i].filter, chain.steps[i].filter);
            for (int j = 0; lf_step_setting(&chain.steps[i], j); j++) {
                assert_true(lf_step_get(&parsed.steps[i], j) == lf_step_get(&chain.steps[i], j));
                assert_string_equal(lf_step_text(&parsed.steps[i], j, buffers[0]),
                                    lf_step_text(&chain.steps[i], j, buffers[1]));
            }
        }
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
        cmocka_unit_test(assets_and_history),
        cmocka_unit_test(steps_on_people),
        cmocka_unit_test(concealed_hits),
        cmocka_unit_test(frames_of_many_strips),
        cmocka_unit_test(nothing_escapes_a_fill),
        cmocka_unit_test(regions_move_with_the_picture),
        cmocka_unit_test(a_fill_keeps_to_the_corners),
        cmocka_unit_test(erase_restores_a_slope),
        cmocka_unit_test(colors_are_the_standard_ones),
        cmocka_unit_test(descriptions_parse_to_the_same_chain),
    };
    make_assets();
    const int failures = cmocka_run_group_tests(tests, open_backends, close_backends);
    remove_assets();
    return failures;
}
