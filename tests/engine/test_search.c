// Every fast search against the reference, on content chosen to break it.
#include "scenes.h"

#include "filter/notation.h"

typedef struct {
    int width, height;                 // of the frame
    int pattern_width, pattern_height; // of the first pattern; any others are smaller
    int patterns;
} sizes;

static void run_round(int round, content kind, sizes size)
{
    AVFrame *frame = make_scene(kind, size.width, size.height);
    lf_pattern patterns[MAX_PATTERNS];
    lf_method methods[MAX_PATTERNS];
    for (int i = 0; i < size.patterns; i++) {
        patterns[i] = cut_pattern(frame, i ? random_int(4, size.pattern_width) : size.pattern_width,
                                  i ? random_int(4, size.pattern_height) : size.pattern_height,
                                  random_int(0, 3) == 0);
        methods[i] = random_int(0, 2) ? LF_NCC : LF_SSD;
    }
    lf_search_plan plan = {.format = lf_format_of(frame),
                           .methods = methods,
                           .search_area = {0, 0, size.width, size.height},
                           .patterns = patterns,
                           .pattern_count = size.patterns};
    if (random_int(0, 3) == 0) {
        plan.search_area.w = random_int(size.pattern_width, size.width);
        plan.search_area.h = random_int(size.pattern_height, size.height);
        plan.search_area.x = random_int(0, size.width - plan.search_area.w);
        plan.search_area.y = random_int(0, size.height - plan.search_area.h);
    }
    assert_backends_agree(frame, &plan, round);
    for (int i = 0; i < size.patterns; i++)
        lf_pattern_free(&patterns[i]);
    av_frame_free(&frame);
}

static void small_frames(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(64); round++) {
        seed_random((unsigned)round);
        const int width = random_int(4, 70), height = random_int(4, 50);
        run_round(round, (content)(round % CONTENT_COUNT),
                  (sizes){width, height, random_int(4, width), random_int(4, height),
                          random_int(1, MAX_PATTERNS)});
    }
}

// Small enough for a simulated device, and large enough for the bound to be used.
static void tiny_frames(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(10); round++) {
        seed_random(500 + (unsigned)round);
        const int side = round % 2 ? 5 : 21;
        run_round(round, round % 3 ? NOISE : SMOOTH,
                  (sizes){side + random_int(1, 10), side + random_int(0, 5), side, side, 1});
    }
}

static void frames_of_many_tiles(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(24); round++) {
        seed_random(1000 + (unsigned)round);
        run_round(round, (content)(round % CONTENT_COUNT),
                  (sizes){random_int(150, 420), random_int(100, 260), random_int(4, 44),
                          random_int(4, 34), random_int(1, 2)});
    }
}

static void sums_beyond_32_bits(void **state)
{
    (void)state;
    const sizes cases[] = {{340, 312, 300, 300, 1},
                           {420, 400, 400, 390, 1},
                           {2320, 48, 2300, 40, 1},
                           {50, 1500, 36, 1490, 1}};
    for (int round = 0; round < rounds(8); round++) {
        seed_random(2000 + (unsigned)round);
        run_round(round, round % 8 < 4 ? SATURATED : SMOOTH, cases[round % LF_COUNT(cases)]);
    }
}

static void flat_patterns_by_ssd(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(6); round++) {
        seed_random(2500 + (unsigned)round);
        AVFrame *frame = make_scene(round % 2 ? PLATEAUS : SATURATED, 120, 90);
        uint8_t levels[20 * 20];
        memset(levels, round % 2 ? 80 : 255, sizeof levels);
        lf_pattern pattern;
        assert_ok(lf_pattern_init(&pattern, random_int(4, 20), random_int(4, 20), levels, NULL,
                                  &test_error));
        const lf_search_plan plan = {.format = lf_format_of(frame),
                                     .methods = &(lf_method){LF_SSD},
                                     .search_area = {0, 0, 120, 90},
                                     .patterns = &pattern,
                                     .pattern_count = 1};
        assert_backends_agree(frame, &plan, round);
        lf_pattern_free(&pattern);
        av_frame_free(&frame);
    }
}

static double textbook_score(lf_method method, const AVFrame *frame, const lf_pattern *pattern,
                             int left, int top)
{
    const lf_format format = lf_format_of(frame);
    const int pixels = pattern->width * pattern->height;
    double *levels = calloc((size_t)pixels, sizeof *levels);
    double count = 0, window_mean = 0, pattern_mean = 0;
    for (int i = 0; i < pixels; i++) {
        const int luma =
            lf_sample(frame, &format, 0, left + i % pattern->width, top + i / pattern->width);
        levels[i] = fmin(
            fmax(floor((luma - format.black) * 255.0 / (format.white - format.black) + 0.5), 0),
            255);
        const int counts = !pattern->mask || pattern->mask[i];
        count += counts;
        window_mean += counts * levels[i];
        pattern_mean += counts * pattern->levels[i];
    }
    double covariance = 0, window_energy = 0, pattern_energy = 0, difference = 0;
    for (int i = 0; i < pixels; i++) {
        if (pattern->mask && !pattern->mask[i])
            continue;
        const double a = levels[i] - window_mean / count,
                     b = pattern->levels[i] - pattern_mean / count;
        covariance += a * b;
        window_energy += a * a;
        pattern_energy += b * b;
        difference += pow(levels[i] - pattern->levels[i], 2);
    }
    free(levels);
    return method == LF_SSD ? 1 - sqrt(difference / count) / 255
                            : covariance / sqrt(window_energy * pattern_energy);
}

static void scores_follow_the_textbook(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(12); round++) {
        seed_random(3000 + (unsigned)round);
        AVFrame *frame = make_scene(round % 3 ? NOISE : SMOOTH, 64, 48);
        lf_pattern pattern =
            cut_pattern(frame, random_int(4, 30), random_int(4, 30), round % 4 == 3);
        const lf_search_plan plan = {.format = lf_format_of(frame),
                                     .methods = &(lf_method){round % 2 ? LF_SSD : LF_NCC},
                                     .search_area = {0, 0, 64, 48},
                                     .patterns = &pattern,
                                     .pattern_count = 1};
        lf_searcher *searcher = prepare_searcher(0, &plan);
        lf_peaks peaks[MAX_PATTERNS] = {0};
        search(searcher, frame, 0.01, peaks);
        assert_true(peaks[0].count > 0);
        for (const lf_peak *peak = peaks[0].items; peak < peaks[0].items + peaks[0].count; peak++)
            assert_true(fabs(peak->score - textbook_score(*plan.methods, frame, &pattern, peak->x,
                                                          peak->y)) < 1e-10);
        free(peaks[0].items);
        lf_searcher_destroy(&searcher);
        lf_pattern_free(&pattern);
        av_frame_free(&frame);
    }
}

static AVFrame *invert(int index, const AVFrame *frame, lf_upload *upload)
{
    lf_filter_plan plan = {.format = lf_format_of(frame)};
    lf_table table = {0};
    assert_ok(lf_chain_parse(&plan.chain, "invert", NULL, &test_error));
    assert_ok(
        lf_table_build(&table, &plan.chain, &plan.format, &(lf_regions){0}, NULL, 0, &test_error));
    lf_filter_backend *backend = prepare_backend(index, &plan);
    const lf_filter_request request = {frame, &table, LF_TO_HOST, .upload = upload};
    assert_ok(lf_filter_backend_start(backend, &request, &test_error));
    AVFrame *output = finish_backend(backend);
    lf_filter_backend_destroy(&backend);
    lf_table_free(&table);
    return output;
}

// All the frames are searched before the first is filtered, by which time the searcher is gone.
static void a_filter_completes_the_upload_of_a_search(void **state)
{
    (void)state;
    enum { FRAMES = 3, WIDTH = 50, HEIGHT = 36 };
    seed_random(3500);
    AVFrame *frames[FRAMES];
    for (int i = 0; i < FRAMES; i++)
        frames[i] = random_frame(AV_PIX_FMT_YUV420P, WIDTH, HEIGHT, true);
    lf_pattern pattern = cut_pattern(frames[0], 8, 8, false);
    const lf_search_plan plan = {
        lf_format_of(frames[0]), {0, 0, WIDTH, HEIGHT}, &pattern, .pattern_count = 1};
    for (int index = 1; index < backend_count(); index++) {
        lf_searcher *searcher = prepare_searcher(index, &plan);
        const bool on_device = searcher->commands != NULL;
        lf_upload uploads[FRAMES] = {0};
        assert_ok(lf_searcher_warm_up(searcher, &test_error));
        for (int i = 0; i < FRAMES; i++) {
            lf_peaks peaks = {0};
            assert_ok(lf_searcher_search(searcher, frames[i], &uploads[i], &(double){0.9}, &peaks,
                                         &(lf_stage_times){0}, &test_error));
            assert_int_equal(peaks.count, i == 0);
            assert_int_equal(uploads[i].planes, on_device ? 1 : 0);
            free(peaks.items);
        }
        lf_searcher_destroy(&searcher);
        for (int i = 0; i < FRAMES; i++) {
            AVFrame *expected = invert(0, frames[i], NULL),
                    *made = invert(index, frames[i], &uploads[i]);
            assert_frames_equal(expected, made, backend_name(index));
            assert_int_equal(uploads[i].planes, on_device ? 3 : 0);
            lf_upload_free(&uploads[i]);
            av_frame_free(&expected);
            av_frame_free(&made);
        }
    }
    lf_pattern_free(&pattern);
    for (int i = 0; i < FRAMES; i++)
        av_frame_free(&frames[i]);
}

static void flat_windows_score_zero(void **state)
{
    (void)state;
    const uint8_t levels[16] = {0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2};
    lf_pattern pattern;
    assert_ok(lf_pattern_init(&pattern, 4, 4, levels, NULL, &test_error));
    assert_true(lf_score(LF_NCC, &pattern, (lf_sums){16, 32, 32}) == 1); // deviation exactly 1
    assert_true(lf_score(LF_NCC, &pattern, (lf_sums){8, 8, 16}) ==
                0); // the same shape at half that
    assert_true(lf_score(LF_NCC, &pattern, (lf_sums){0, 0, 0}) == 0);
    lf_pattern_free(&pattern);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_frames),
        cmocka_unit_test(small_frames),
        cmocka_unit_test(frames_of_many_tiles),
        cmocka_unit_test(sums_beyond_32_bits),
        cmocka_unit_test(flat_patterns_by_ssd),
        cmocka_unit_test(scores_follow_the_textbook),
        cmocka_unit_test(a_filter_completes_the_upload_of_a_search),
        cmocka_unit_test(flat_windows_score_zero),
    };
    return cmocka_run_group_tests(tests, open_backends, close_backends);
}
