// Every fast search against the reference, on content chosen to break it.
#include "support.h"

typedef enum {
    NOISE,
    SMOOTH,
    LINES,
    CHECKERBOARD,
    LOW_CONTRAST,
    SATURATED,
    REPEATED,
    PLATEAUS,
    CONTENT_COUNT
} content;

static int level_of(content kind, int x, int y, int period)
{
    switch (kind) {
    case SMOOTH:
        return (int)(128 + 60 * sin(x / (3.0 * period)) + 60 * cos((y + x / 3.0) / (2.0 * period)));
    case LINES:
        return x % (period + 9) == 0 || y % (2 * period + 5) == 0 ? 0 : 255;
    case CHECKERBOARD:
        return (x / period + y / period) % 2 * 255;
    case LOW_CONTRAST: // a standard deviation on either side of one gray level
        return 250 + random_int(0, 2 + (x + y) / 16 % 2);
    case SATURATED:
        return random_int(0, 60) ? 255 : random_int(0, 255);
    case REPEATED:
        return (x % (period + 4) * 97 + y % (period + 2) * 57 +
                x % (period + 4) * (y % (period + 2)) * 31) %
               256;
    case PLATEAUS:
        return (x / 37 * 5 + y / 29 * 3) % 4 * 80 + (random_int(0, 400) == 0) * 9;
    default:
        return random_int(0, 255);
    }
}

static AVFrame *make_scene(content kind, int width, int height)
{
    const bool plain = kind != NOISE && kind != SMOOTH;
    const enum AVPixelFormat formats[] = {AV_PIX_FMT_GRAY8, AV_PIX_FMT_YUV420P,
                                          AV_PIX_FMT_YUV420P10, AV_PIX_FMT_GRAY16};
    AVFrame *frame = random_frame(formats[random_int(0, plain ? 1 : 3)], width, height,
                                  plain || random_int(0, 1));
    const int shift = lf_format_of(frame).depth - 8, period = random_int(1, 6);
    for (int y = 0; kind != NOISE && y < height; y++)
        for (int x = 0; x < width; x++)
            set_sample(frame, 0, x, y, level_of(kind, x, y, period) << shift);
    return frame;
}

// A piece of the frame with a few pixels changed, and perhaps with holes.
static lf_pattern cut_pattern(const AVFrame *frame, int width, int height, bool masked)
{
    const lf_format format = lf_format_of(frame);
    const int left = random_int(0, frame->width - width),
              top = random_int(0, frame->height - height);
    uint8_t *levels = calloc((size_t)width, (size_t)height),
            *alpha = calloc((size_t)width, (size_t)height);
    const int hole = random_int(2, 9);
    for (int i = 0; i < width * height; i++) {
        levels[i] =
            lf_gray_level(&format, lf_sample(frame, &format, 0, left + i % width, top + i / width));
        alpha[i] = (i % width / hole + i / width / hole) % 3 == 1 ? 127 : 128;
    }
    for (int changes = random_int(0, 1) * 5; changes > 0; changes--)
        levels[random_int(0, width * height - 1)] ^= 0x15;
    lf_pattern pattern;
    assert_ok(lf_pattern_init(&pattern, width, height, levels, masked ? alpha : NULL, &test_error));
    if (lf_pattern_is_flat(&pattern)) {
        for (int i = 0; i < width * height; i += 7)
            levels[i] ^= 0x80;
        lf_pattern_free(&pattern);
        assert_ok(
            lf_pattern_init(&pattern, width, height, levels, masked ? alpha : NULL, &test_error));
    }
    free(levels);
    free(alpha);
    return pattern;
}

static int by_position(const void *first, const void *second)
{
    const lf_peak *a = first, *b = second;
    return a->y != b->y ? a->y - b->y : a->x - b->x;
}

enum { MAX_PATTERNS = 3 };

static void search(lf_backend *backend, const AVFrame *frame, double min_score, lf_peaks *peaks)
{
    for (int i = 0; i < MAX_PATTERNS; i++)
        peaks[i].count = 0;
    assert_ok(lf_backend_search(backend, frame,
                                (double[MAX_PATTERNS]){min_score, min_score, min_score}, peaks,
                                &test_error));
    finish_backend(backend);
    for (int i = 0; i < MAX_PATTERNS; i++)
        if (peaks[i].count)
            qsort(peaks[i].items, (size_t)peaks[i].count, sizeof(lf_peak), by_position);
}

static void assert_peaks_from(const lf_peaks *all, double min_score, const lf_peaks *found,
                              const char *context)
{
    int count = 0;
    for (int i = 0; i < all->count; i++) {
        const lf_peak *peak = &all->items[i];
        if (peak->score < min_score)
            continue;
        if (count >= found->count || peak->x != found->items[count].x ||
            peak->y != found->items[count].y || peak->score != found->items[count].score)
            fail_msg("%s: at limit %.17g, the peak at %d,%d with score %.17g is missing or "
                     "preceded by a false one",
                     context, min_score, peak->x, peak->y, peak->score);
        count++;
    }
    if (count != found->count)
        fail_msg("%s: %d peaks instead of %d", context, found->count, count);
}

// The limits include a peak's very score, and the next number above it.
static void assert_backends_agree(const AVFrame *frame, const lf_plan *plan, int round)
{
    lf_peaks expected[MAX_PATTERNS] = {0}, found[MAX_PATTERNS] = {0};
    const double lowest = plan->method == LF_SSD ? 0.5 : 0.01;
    lf_backend *backend = prepare_backend(0, plan);
    search(backend, frame, lowest, expected);
    lf_backend_destroy(&backend);
    const double edge =
        expected[0].count ? expected[0].items[random_int(0, expected[0].count - 1)].score : 0.6;
    const double limits[] = {lowest, edge, nextafter(edge, 2), plan->method == LF_SSD ? 0.95 : 0.8,
                             1};
    for (int index = 1; index < backend_count(); index++) {
        char context[128];
        snprintf(context, sizeof context, "%s, round %d", backend_name(index), round);
        backend = prepare_backend(index, plan);
        for (int i = 0; i < LF_COUNT(limits); i++) {
            search(backend, frame, limits[i], found);
            for (int p = 0; p < plan->pattern_count; p++)
                assert_peaks_from(&expected[p], limits[i], &found[p], context);
        }
        lf_backend_destroy(&backend);
    }
    for (int i = 0; i < MAX_PATTERNS; i++) {
        free(expected[i].items);
        free(found[i].items);
    }
}

typedef struct {
    int width, height;                 // of the frame
    int pattern_width, pattern_height; // of the first pattern; any others are smaller
    int patterns;
} sizes;

static void run_round(int round, content kind, sizes size)
{
    AVFrame *frame = make_scene(kind, size.width, size.height);
    lf_pattern patterns[MAX_PATTERNS];
    for (int i = 0; i < size.patterns; i++)
        patterns[i] = cut_pattern(frame, i ? random_int(4, size.pattern_width) : size.pattern_width,
                                  i ? random_int(4, size.pattern_height) : size.pattern_height,
                                  random_int(0, 3) == 0);
    lf_plan plan = {.format = lf_format_of(frame),
                    .method = random_int(0, 2) ? LF_NCC : LF_SSD,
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
        const lf_plan plan = {.format = lf_format_of(frame),
                              .method = round % 2 ? LF_SSD : LF_NCC,
                              .search_area = {0, 0, 64, 48},
                              .patterns = &pattern,
                              .pattern_count = 1};
        lf_backend *backend = prepare_backend(0, &plan);
        lf_peaks peaks[MAX_PATTERNS] = {0};
        search(backend, frame, 0.01, peaks);
        assert_true(peaks[0].count > 0);
        for (const lf_peak *peak = peaks[0].items; peak < peaks[0].items + peaks[0].count; peak++)
            assert_true(fabs(peak->score - textbook_score(plan.method, frame, &pattern, peak->x,
                                                          peak->y)) < 1e-10);
        free(peaks[0].items);
        lf_backend_destroy(&backend);
        lf_pattern_free(&pattern);
        av_frame_free(&frame);
    }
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

static void hits_are_taken_best_first(void **state)
{
    (void)state;
    const lf_pattern pattern = {.width = 13, .height = 10};
    // 7 columns apart the IoU is exactly 0.3, which is allowed; 6 apart it is more.
    lf_peak items[] = {{26, 0, 0.85}, {100, 50, 0.9}, {27, 0, 0.8},
                       {90, 50, 0.9}, {20, 0, 0.95},  {200, 49, 0.9}};
    const lf_peak expected[] = {
        {20, 0, 0.95}, {200, 49, 0.9}, {90, 50, 0.9}, {100, 50, 0.9}, {27, 0, 0.8}};
    lf_peaks peaks = {items, LF_COUNT(items), LF_COUNT(items)};
    assert_ok(lf_select_hits(&peaks, &pattern, 256, &test_error));
    assert_int_equal(peaks.count, LF_COUNT(expected));
    assert_memory_equal(items, expected, sizeof expected);
    assert_ok(lf_select_hits(&peaks, &pattern, 2, &test_error));
    assert_int_equal(peaks.count, 2);
    assert_memory_equal(items, expected, 2 * sizeof *expected);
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
        cmocka_unit_test(scores_follow_the_textbook),
        cmocka_unit_test(flat_windows_score_zero),
        cmocka_unit_test(hits_are_taken_best_first),
    };
    return cmocka_run_group_tests(tests, open_backends, close_backends);
}
