// The search by edges on every backend, and the geometry of four corners.
#include "support.h"

#include "frame/warp.h"

enum { SHIFTS = 2, PATTERNS = 5 };

// Few directions, in patches, so that many places pass.
static lf_direction_plane random_plane(lf_size size)
{
    const int stride = size.width + random_int(0, 9), grain = random_int(1, 9);
    const lf_direction_plane plane = {
        calloc((size_t)stride * (size_t)size.height + LF_DIRECTION_SLACK, 2), stride, size};
    for (int y = 0; y < size.height; y++) {
        for (int x = 0; x < size.width; x++) {
            const int angle = random_int(0, 9) ? (x / grain + y / grain) % 3 : random_int(0, 99);
            lf_direction_at(&plane, x, y)[0] =
                (uint8_t)(DIRECTION_ZERO + (int)(DIRECTION_UNIT * cos(angle)));
            lf_direction_at(&plane, x, y)[1] =
                (uint8_t)(DIRECTION_ZERO + (int)(DIRECTION_UNIT * sin(angle)));
        }
    }
    return plane;
}

static edge_pattern cut_edges(const lf_direction_plane *plane, int shift)
{
    edge_pattern pattern = {shift,
                            random_int(1, plane->size.width),
                            random_int(1, plane->size.height),
                            random_int(1, EDGE_BATCHES),
                            {{0}}};
    const int left = random_int(0, plane->size.width - pattern.width),
              top = random_int(0, plane->size.height - pattern.height);
    for (int i = 0; i < pattern.batches * EDGE_BATCH; i++) {
        const int x = random_int(0, pattern.width - 1), y = random_int(0, pattern.height - 1);
        const uint8_t *pair = lf_direction_at(plane, left + x, top + y);
        pattern.edges[i] = (edge_point){
            (short)x, (short)y, (short)((pair[0] - DIRECTION_ZERO) * EDGE_UNIT / DIRECTION_UNIT),
            (short)((pair[1] - DIRECTION_ZERO) * EDGE_UNIT / DIRECTION_UNIT)};
    }
    return pattern;
}

static void backends_find_the_same_places(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(15); round++) {
        seed_random((unsigned)round);
        const lf_size size = {random_int(2, rounds(150)), random_int(2, rounds(60))};
        lf_direction_plane planes[LF_EDGE_SHIFTS] = {{0}};
        for (int i = 0; i < SHIFTS; i++)
            planes[i] = random_plane((lf_size){size.width >> i, size.height >> i});
        edge_pattern patterns[PATTERNS];
        edge_test tests[PATTERNS];
        for (int i = 0; i < PATTERNS; i++) {
            const int shift = random_int(0, SHIFTS - 1);
            patterns[i] = cut_edges(&planes[shift], shift);
            tests[i] = lf_edge_test_of(&patterns[i], 1000, random_int(10, 60) / 100.0);
        }
        AVFrame *frame = random_frame(AV_PIX_FMT_GRAY8, size.width, size.height, true);
        const lf_search_plan plan = {.format = lf_format_of(frame),
                                     .search_area = {0, 0, size.width, size.height},
                                     .edge_patterns = patterns,
                                     .edge_pattern_count = PATTERNS};
        lf_edge_places expected = {0}, found = {0};
        for (int index = 0; index < backend_count(); index++) {
            lf_searcher *searcher = prepare_searcher(index, &plan);
            assert_ok(lf_searcher_search_edges(searcher, planes, tests, index ? &found : &expected,
                                               &(lf_stage_times){0}, &test_error));
            lf_searcher_destroy(&searcher);
            if (index && (found.count != expected.count ||
                          memcmp(found.items, expected.items,
                                 (size_t)found.count * sizeof *found.items) != 0))
                fail_msg("%s differs in round %d", backend_name(index), round);
        }
        assert_true(expected.count > 0);
        free(expected.items);
        free(found.items);
        av_frame_free(&frame);
        for (int i = 0; i < SHIFTS; i++)
            free(planes[i].pairs);
    }
}

static void peaks_are_what_no_neighbour_beats(void **state)
{
    (void)state;
    enum { SIDE = 9 };
    for (int round = 0; round < rounds(200); round++) {
        seed_random((unsigned)round);
        int totals[SIDE + 2][SIDE + 2] = {{0}}, peaks = 0;
        edge_place items[SIDE * SIDE];
        lf_edge_places places = {items, 0, LF_COUNT(items)};
        for (int i = SIDE * SIDE - 1; i >= 0; i--)
            if (random_int(0, 2))
                items[places.count++] = (edge_place){
                    0, i % SIDE, i / SIDE, totals[i / SIDE + 1][i % SIDE + 1] = random_int(1, 5)};
        assert_ok(lf_keep_edge_peaks(&places, &test_error));
        for (int i = 0; i < SIDE * SIDE; i++) {
            const int x = i % SIDE, y = i / SIDE, own = totals[y + 1][x + 1];
            bool is_peak = own > 0;
            for (int near = 0; near < 9; near++)
                is_peak &= totals[y + near / 3][x + near % 3] + (near < 4) <= own;
            if (is_peak)
                assert_memory_equal(&items[peaks++], (&(edge_place){0, x, y, own}), sizeof *items);
        }
        assert_int_equal(places.count, peaks);
    }
}

static void shared_area_is_that_of_the_points_in_both(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(100); round++) {
        seed_random((unsigned)round);
        const lf_quad a = random_quad((lf_size){20, 20}), b = random_quad((lf_size){20, 20});
        double area = 0;
        for (int y = -100; y < 200; y++) {
            for (int x = -100; x < 200; x++) {
                const lf_point point = {(x + 0.5) / 5, (y + 0.5) / 5};
                area += (quad_contains(&a, point) && quad_contains(&b, point)) / 25.0;
            }
        }
        assert_true(fabs(lf_quad_overlap(a, b).shared - area) < 1 + area / 50);
    }
}

static void a_warp_takes_the_square_to_the_corners_and_back(void **state)
{
    (void)state;
    const lf_quad square = lf_quad_of_rect((lf_rect){0, 0, 1, 1});
    for (int round = 0; round < rounds(100); round++) {
        seed_random((unsigned)round);
        const lf_quad quad = random_quad((lf_size){2000, 1000});
        const lf_warp there = lf_warp_to_quad(&quad), back = lf_warp_invert(there);
        for (int i = 0; i < 4; i++) {
            assert_true(lf_distance(lf_warp_apply(&there, square.corners[i]), quad.corners[i]) <
                        1e-6);
            assert_true(lf_distance(lf_warp_apply(&back, quad.corners[i]), square.corners[i]) <
                        1e-6);
        }
        assert_true(
            lf_distance(lf_warp_apply(&there, (lf_point){0.5, 0.5}), lf_quad_centre(&quad)) < 1e-6);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backends_find_the_same_places),
        cmocka_unit_test(peaks_are_what_no_neighbour_beats),
        cmocka_unit_test(shared_area_is_that_of_the_points_in_both),
        cmocka_unit_test(a_warp_takes_the_square_to_the_corners_and_back),
    };
    return cmocka_run_group_tests(tests, open_backends, close_backends);
}
