// What lets a search skip positions must never change its result.
#include "scenes.h"

#include "detect/template/refiner.h"
#include "search/bounds.h"

static lf_search_plan plan_for(const AVFrame *frame, lf_method method, const lf_pattern *patterns,
                               int count)
{
    static const lf_method all_ssd[MAX_PATTERNS] = {LF_SSD, LF_SSD, LF_SSD};
    return (lf_search_plan){.format = lf_format_of(frame),
                            .methods = method == LF_SSD ? all_ssd : NULL,
                            .search_area = {0, 0, frame->width, frame->height},
                            .patterns = patterns,
                            .pattern_count = count};
}

// Often a single pixel just outside a peak's window, which only its neighbours see.
static void edit(AVFrame *frame, const lf_pattern *pattern, const lf_peaks *peaks)
{
    const lf_format format = lf_format_of(frame);
    lf_rect area = {random_int(0, frame->width - 1), random_int(0, frame->height - 1),
                    random_int(1, 20), random_int(1, 20)};
    if (peaks->count > 0 && random_int(0, 2)) {
        const lf_peak peak = peaks->items[random_int(0, peaks->count - 1)];
        area = (lf_rect){
            (peak.x + (random_int(0, 1) ? -1 : pattern->width)) * (1 << pattern->shift),
            (peak.y + (random_int(0, 1) ? -1 : pattern->height)) * (1 << pattern->shift), 1, 1};
    }
    area = lf_rect_intersect(area, lf_format_bounds(&format));
    for (int y = area.y; y < area.y + area.h; y++)
        for (int x = area.x; x < area.x + area.w; x++)
            set_sample(frame, 0, x, y, random_int(0, 1) * ((1 << format.depth) - 1));
}

static double follow_edits(AVFrame *frame, const lf_search_plan *plan, int round)
{
    lf_searcher *searchers[MOST_BACKENDS];
    lf_peaks expected[MAX_PATTERNS] = {0}, found[MAX_PATTERNS] = {0};
    const int count = backend_count();
    for (int index = 0; index < count; index++)
        searchers[index] = prepare_searcher(index, plan);
    double reused = 0;
    for (int step = 0; step < 6; step++) {
        // It rises, and then falls under what has been remembered.
        const double limit =
            (lf_plan_method(plan, 0) == LF_SSD ? 0.7 : 0.2) + (step == 3 ? 0.1 : 0);
        for (int index = 0; index < count; index++) {
            char context[128];
            snprintf(context, sizeof context, "%s, round %d, step %d", backend_name(index), round,
                     step);
            reused +=
                search(searchers[index], frame, limit, index ? found : expected).reused_positions;
            for (int p = 0; index > 0 && p < plan->pattern_count; p++)
                assert_peaks_from(&expected[p], limit, &found[p], context);
        }
        for (int edits = random_int(0, 3); edits > 0; edits--)
            edit(frame, &plan->patterns[0], &expected[0]);
    }
    for (int index = 0; index < count; index++)
        lf_searcher_destroy(&searchers[index]);
    for (int i = 0; i < MAX_PATTERNS; i++) {
        free(expected[i].items);
        free(found[i].items);
    }
    return reused;
}

static void changing_frames_in_all_layers(void **state)
{
    (void)state;
    double reused = 0;
    for (int round = 0; round < rounds(18); round++) {
        seed_random(4000 + (unsigned)round);
        AVFrame *frame =
            make_scene((content)(round % CONTENT_COUNT), random_int(130, 200), random_int(90, 130));
        lf_pattern patterns[MAX_PATTERNS];
        for (int i = 0; i < MAX_PATTERNS; i++) {
            const int shift = i ? random_int(0, LF_SHIFTS - 1) : round % 4 == 3;
            patterns[i] = cut_pattern(frame, random_int(4, 16), random_int(4, 11), round % 5 == 4);
            patterns[i].shift = shift;
        }
        lf_search_plan plan = plan_for(frame, round % 3 ? LF_NCC : LF_SSD, patterns, MAX_PATTERNS);
        plan.reuses = true;
        reused += follow_edits(frame, &plan, round);
        for (int i = 0; i < MAX_PATTERNS; i++)
            lf_pattern_free(&patterns[i]);
        av_frame_free(&frame);
    }
    assert_true(reused > 0);
}

static void frames_that_the_coarse_bound_thins(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(6); round++) {
        seed_random(5000 + (unsigned)round);
        AVFrame *frame = make_scene(CLOUDS, random_int(300, 360), random_int(200, 240));
        lf_pattern pattern = cut_pattern(frame, random_int(30, 64), random_int(30, 64), false);
        lf_search_plan plan = plan_for(frame, round % 3 ? LF_NCC : LF_SSD, &pattern, 1);
        plan.usual_scores = &(double){round % 2 ? 0.97 : 0.8};
        assert_backends_agree(frame, &plan, 1);
        lf_pattern_free(&pattern);
        av_frame_free(&frame);
    }
}

typedef struct {
    double count, sum, squares, products;
} real_sums;

// Of the means of squares from (left, top) on.
static real_sums sum_means(const AVFrame *frame, const lf_pattern *pattern, int side, int left,
                           int top)
{
    const lf_format format = lf_format_of(frame);
    real_sums sums = {.count = pattern->width * pattern->height};
    for (int i = 0; i < pattern->width * pattern->height; i++) {
        double mean = 0;
        for (int j = 0; j < side * side; j++)
            mean += lf_gray_level(&format, lf_sample(frame, &format, 0,
                                                     left + i % pattern->width * side + j % side,
                                                     top + i / pattern->width * side + j / side));
        mean /= side * side;
        sums = (real_sums){sums.count, sums.sum + mean, sums.squares + mean * mean,
                           sums.products + mean * pattern->levels[i]};
    }
    return sums;
}

static bool check_implication(const AVFrame *frame, const lf_pattern *pattern,
                              const lf_reduction *reduction, int x, int y)
{
    const real_sums own = sum_means(frame, pattern, 1, x, y);
    const lf_sums sums = {(int64_t)own.sum, (int64_t)own.squares, (int64_t)own.products};
    const lf_pattern *reduced = &reduction->pattern;
    const int side = 1 << reduction->shift;
    const real_sums means =
        sum_means(frame, reduced, side, (x / side + 1) * side, (y / side + 1) * side);
    const double distance =
        lf_reduction_implies(reduction, pattern, LF_SSD, lf_score(LF_SSD, pattern, sums)).distance;
    assert_true(means.squares - 2 * means.products + (double)reduced->squares <=
                distance * distance);
    const double score = lf_score(LF_NCC, pattern, sums);
    const lf_implication implied = lf_reduction_implies(reduction, pattern, LF_NCC, score);
    if (score <= 0 || implied.min_score <= 0)
        return false;
    const double energy = means.squares - means.sum * means.sum / means.count;
    assert_true(energy >= implied.min_energy);
    assert_true(means.products - means.sum * lf_pattern_mean(reduced) >=
                implied.min_score * sqrt(energy * lf_pattern_energy(reduced)));
    return true;
}

static void a_score_implies_a_coarse_one(void **state)
{
    (void)state;
    int implied = 0;
    for (int round = 0; round < rounds(27); round++) {
        seed_random(6000 + (unsigned)round);
        const int width = random_int(32, 44), height = random_int(32, 44);
        AVFrame *frame = make_scene((content)(round % CONTENT_COUNT), width + 9, height + 9);
        lf_pattern pattern = cut_pattern(frame, width, height, false);
        lf_reduction reduction;
        assert_ok(lf_reduce(&reduction, &pattern, 1 + round / CONTENT_COUNT % 3, &test_error));
        for (int i = 0; reduction.pattern.count > 0 && i < 100; i++)
            implied += check_implication(frame, &pattern, &reduction, i % 10, i / 10);
        lf_pattern_free(&reduction.pattern);
        lf_pattern_free(&pattern);
        av_frame_free(&frame);
    }
    assert_true(implied > rounds(100));
}

// By the definition: over the part that is in the picture.
static double score_of_visible(const AVFrame *frame, lf_method method, const lf_pattern *pattern,
                               lf_rect box)
{
    const lf_format format = lf_format_of(frame);
    const lf_rect seen = lf_rect_intersect(box, lf_format_bounds(&format));
    lf_pattern part = {0};
    lf_sums sums = {0};
    for (int y = seen.y; y < seen.y + seen.h; y++) {
        for (int x = seen.x; x < seen.x + seen.w; x++) {
            const int index = (y - box.y) * box.w + x - box.x;
            if (pattern->mask && !pattern->mask[index])
                continue;
            const int64_t level = lf_gray_level(&format, lf_sample(frame, &format, 0, x, y)),
                          wanted = pattern->levels[index];
            part = (lf_pattern){.count = part.count + 1,
                                .sum = part.sum + wanted,
                                .squares = part.squares + wanted * wanted};
            sums = (lf_sums){sums.sum + level, sums.squares + level * level,
                             sums.products + level * wanted};
        }
    }
    return 2 * lf_rect_area(seen) < lf_rect_area(box) || lf_pattern_is_flat(&part)
               ? -INFINITY
               : lf_score(method, &part, sums);
}

static void a_look_around_finds_the_best_place(void **state)
{
    (void)state;
    lf_workers *workers = lf_workers_create(1, &test_error);
    assert_ok(workers);
    for (int round = 0; round < rounds(54); round++) {
        seed_random(7000 + (unsigned)round);
        AVFrame *frame = make_scene((content)(round % CONTENT_COUNT), 100, 80);
        const lf_rect area = {0, 0, 100, 80};
        lf_pattern pattern =
            cut_pattern(frame, random_int(18, 40), random_int(18, 40), round % 7 == 6);
        lf_templates images = {0};
        lf_template *image =
            lf_templates_add_blank(&images, "", pattern.width, pattern.height, &test_error);
        assert_ok(image);
        for (int i = 0; i < pattern.width * pattern.height; i++) {
            image->planes[LF_LEVELS][i] = pattern.levels[i];
            image->planes[LF_ALPHA][i] = !pattern.mask || pattern.mask[i] ? 255 : 0;
        }
        const lf_method method = round % 2 ? LF_NCC : LF_SSD;
        lf_scaled_template scaled;
        assert_ok(lf_scaled_template_init(
            &scaled, image, lf_search_functions_get((lf_simd)(round / CONTENT_COUNT % 3)),
            &(lf_search_options){.method = method, .area = area}, &(lf_error){0}, &test_error));
        const lf_rect from = {random_int(-8, 108 - pattern.width),
                              random_int(-8, 88 - pattern.height), pattern.width, pattern.height};
        const int radius = lf_near_distance(from), side = 2 * radius + 1;
        double best = -INFINITY;
        for (int i = 0; i < side * side; i++)
            best =
                fmax(best, score_of_visible(frame, method, &pattern,
                                            (lf_rect){from.x - radius + i % side,
                                                      from.y - radius + i / side, from.w, from.h}));
        lf_refiner refiner = {area, workers, &scaled, .template_count = 1};
        lf_region found = {.bounds = from};
        assert_ok(lf_refine(&refiner, LF_REFINE_LOST, frame, &(lf_regions){&found, 1, 1},
                            &(lf_limits){.min_score = best}, &test_error));
        assert_true(found.score == best &&
                    score_of_visible(frame, method, &pattern, found.bounds) == best);
        lf_refiner_free(&refiner);
        lf_scaled_template_free(&scaled);
        lf_templates_free(&images);
        lf_pattern_free(&pattern);
        av_frame_free(&frame);
    }
    lf_workers_destroy(&workers);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changing_frames_in_all_layers),
        cmocka_unit_test(frames_that_the_coarse_bound_thins),
        cmocka_unit_test(a_score_implies_a_coarse_one),
        cmocka_unit_test(a_look_around_finds_the_best_place),
    };
    return cmocka_run_group_tests(tests, open_backends, close_backends);
}
