// Non-maximum suppression, against the textbook loop that compares every pair.
#include "support.h"

#include "search/nms.h"

enum { MOST_BOXES = 400 };

static bool is_same_instance(lf_rect a, lf_rect b, int iou_percent, bool nested)
{
    const int64_t shared = lf_rect_area(lf_rect_intersect(a, b));
    return 100 * shared > iou_percent * (lf_rect_area(a) + lf_rect_area(b) - shared) ||
           (nested && 4 * shared > 3 * FFMIN(lf_rect_area(a), lf_rect_area(b)));
}

static void boxes_are_kept_as_by_comparing_all_pairs(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(60); round++) {
        seed_random((unsigned)round);
        const int percent = round % 2 ? 30 : 50, count = random_int(0, MOST_BOXES);
        const lf_nms_rule rule = {percent / 100.0, random_int(0, 1), random_int(0, 3)};
        lf_nms nms;
        assert_ok(lf_nms_init(&nms, rule, (lf_size){100, 80}, count, &test_error));
        lf_rect kept[MOST_BOXES];
        for (int i = 0, kept_count = 0; i < count; i++) {
            const lf_rect box = {random_int(-40, 120), random_int(-40, 100), random_int(1, 50),
                                 random_int(1, 50)};
            int better = 0;
            for (int j = 0; j < kept_count; j++)
                better += is_same_instance(kept[j], box, percent, rule.suppresses_nested);
            assert_int_equal(lf_nms_keep(&nms, (lf_nms_box){.bounds = box}),
                             better <= rule.runners_up);
            if (better <= rule.runners_up)
                kept[kept_count++] = box;
        }
        lf_nms_free(&nms);
    }
}

static void outlines_count_and_not_their_bounds(void **state)
{
    (void)state;
    const lf_quad diagonal = {{{0, 10}, {10, 0}, {100, 90}, {90, 100}}};
    lf_region strips[3] = {0};
    lf_region_set_corners(&strips[0], diagonal);
    lf_region_set_corners(&strips[1], lf_quad_shift(diagonal, (lf_point){9, -9}));
    lf_region_set_corners(&strips[2], lf_quad_shift(diagonal, (lf_point){9, 9}));
    assert_true(lf_rect_overlaps(strips[0].bounds, strips[1].bounds));
    lf_nms nms;
    assert_ok(
        lf_nms_init(&nms, (lf_nms_rule){.max_iou = 0.3}, (lf_size){100, 100}, 3, &test_error));
    assert_true(lf_nms_keep(&nms, lf_nms_box_of(&strips[0])));
    assert_true(lf_nms_keep(&nms, lf_nms_box_of(&strips[1])));
    assert_false(lf_nms_keep(&nms, lf_nms_box_of(&strips[2])));
    lf_nms_free(&nms);
}

static void only_a_lower_rank_suppresses(void **state)
{
    (void)state;
    const lf_nms_box box = {.bounds = {5, 5, 20, 20}};
    lf_nms nms;
    assert_ok(lf_nms_init(&nms, (lf_nms_rule){.max_iou = 0.3}, (lf_size){50, 50}, 1, &test_error));
    lf_nms_add(&nms, box, 2);
    assert_null(lf_nms_suppressor(&nms, box, 1));
    assert_null(lf_nms_suppressor(&nms, box, 2));
    assert_non_null(lf_nms_suppressor(&nms, box, 3));
    lf_nms_free(&nms);
}

static void peaks_are_taken_best_first_up_to_the_limit(void **state)
{
    (void)state;
    // 7 columns apart the IoU is exactly 0.3, which is allowed; 6 apart it is more.
    const lf_size size = {13, 10};
    lf_peak items[] = {{26, 0, 0.85}, {100, 50, 0.9}, {27, 0, 0.8},
                       {90, 50, 0.9}, {20, 0, 0.95},  {200, 49, 0.9}};
    const lf_peak expected[] = {
        {20, 0, 0.95}, {200, 49, 0.9}, {90, 50, 0.9}, {100, 50, 0.9}, {27, 0, 0.8}};
    const struct {
        lf_hit_limit limit;
        int count;
    } cases[] = {
        {{256, 256, 0, 0}, 5}, {{2, 256, 0.85, 1}, 4}, {{2, 3, 0, 1}, 3}, {{2, 256, 0, 0.9}, 2}};
    lf_peaks peaks = {items, LF_COUNT(items), LF_COUNT(items)};
    for (int i = 0; i < LF_COUNT(cases); i++) {
        assert_ok(lf_nms_peaks(&peaks, size, &cases[i].limit, &test_error));
        assert_int_equal(peaks.count, cases[i].count);
        assert_memory_equal(items, expected, (size_t)peaks.count * sizeof *expected);
    }
}

// Equal neighbours, as on a blank screen, take the shortcut that skips columns.
static void plateaus_give_what_single_peaks_would(void **state)
{
    (void)state;
    enum { WIDTH = 60, HEIGHT = 20, PLACES = WIDTH * HEIGHT, SCORES = 3 };
    for (int round = 0; round < rounds(30); round++) {
        seed_random((unsigned)round);
        const lf_size size = {random_int(4, 30), random_int(4, 12)};
        lf_peak items[PLACES], expected[PLACES];
        for (int i = 0, score = 0; i < PLACES; i++) {
            score = random_int(0, 15) ? score : random_int(0, SCORES - 1);
            items[i] = (lf_peak){i % WIDTH, i / WIDTH, score};
        }
        int count = 0;
        for (int i = 0; i < SCORES * PLACES; i++) {
            const lf_peak peak = items[i % PLACES];
            bool is_kept = (int)peak.score == SCORES - 1 - i / PLACES;
            for (int j = 0; is_kept && j < count; j++)
                is_kept = !is_same_instance(
                    (lf_rect){expected[j].x, expected[j].y, size.width, size.height},
                    (lf_rect){peak.x, peak.y, size.width, size.height}, 30, false);
            if (is_kept)
                expected[count++] = peak;
        }
        lf_peaks peaks = {items, PLACES, PLACES};
        assert_ok(lf_nms_peaks(&peaks, size, &(lf_hit_limit){PLACES, PLACES, 0, 0}, &test_error));
        assert_int_equal(peaks.count, count);
        assert_memory_equal(items, expected, (size_t)count * sizeof *expected);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_are_kept_as_by_comparing_all_pairs),
        cmocka_unit_test(outlines_count_and_not_their_bounds),
        cmocka_unit_test(only_a_lower_rank_suppresses),
        cmocka_unit_test(peaks_are_taken_best_first_up_to_the_limit),
        cmocka_unit_test(plateaus_give_what_single_peaks_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
