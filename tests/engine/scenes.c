#include "scenes.h"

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
    case CLOUDS: // without repeats, and fading from strong contrast to nearly none
        return (int)(128 +
                     (40 * sin(x * 0.05 + period * sin(y * 0.031)) +
                      35 * sin(y * 0.083 + x * x * 2e-4) + 25 * sin(x * 0.11 - y * 0.07 + period)) *
                         exp(-x * y * 1e-4 * (period % 2))) +
               random_int(0, period / 2);
    default:
        return random_int(0, 255);
    }
}

AVFrame *make_scene(content kind, int width, int height)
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

lf_pattern cut_pattern(const AVFrame *frame, int width, int height, bool masked)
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

lf_stage_times search(lf_searcher *searcher, const AVFrame *frame, double min_score,
                      lf_peaks *peaks)
{
    for (int i = 0; i < MAX_PATTERNS; i++)
        peaks[i].count = 0;
    const double limits[MAX_PATTERNS] = {min_score, min_score, min_score};
    lf_stage_times times = {0};
    assert_ok(lf_searcher_search(searcher, frame, NULL, limits, peaks, &times, &test_error));
    for (int i = 0; i < MAX_PATTERNS; i++)
        if (peaks[i].count)
            qsort(peaks[i].items, (size_t)peaks[i].count, sizeof(lf_peak), by_position);
    return times;
}

void assert_peaks_from(const lf_peaks *all, double min_score, const lf_peaks *found,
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

void assert_backends_agree(const AVFrame *frame, const lf_search_plan *plan, int round)
{
    lf_peaks expected[MAX_PATTERNS] = {0}, found[MAX_PATTERNS] = {0};
    const bool is_ssd = lf_plan_method(plan, 0) == LF_SSD;
    const double lowest = is_ssd ? 0.5 : 0.01;
    lf_searcher *searcher = prepare_searcher(0, plan);
    search(searcher, frame, lowest, expected);
    lf_searcher_destroy(&searcher);
    double edge = expected[0].count ? 0 : 0.6;
    // In every other round a high one, at which bounds are used.
    for (int tries = round % 2 ? 8 : 1; expected[0].count && tries > 0; tries--)
        edge = fmax(edge, expected[0].items[random_int(0, expected[0].count - 1)].score);
    const double limits[] = {1, edge, nextafter(edge, 2), is_ssd ? 0.95 : 0.8, lowest};
    for (int index = 1; index < backend_count(); index++) {
        char context[128];
        snprintf(context, sizeof context, "%s, round %d", backend_name(index), round);
        searcher = prepare_searcher(index, plan);
        for (int i = 0; i < LF_COUNT(limits); i++) {
            search(searcher, frame, limits[i], found);
            for (int p = 0; p < plan->pattern_count; p++)
                assert_peaks_from(&expected[p], limits[i], &found[p], context);
        }
        lf_searcher_destroy(&searcher);
    }
    for (int i = 0; i < MAX_PATTERNS; i++) {
        free(expected[i].items);
        free(found[i].items);
    }
}
