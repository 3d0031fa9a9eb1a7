// The rules for keypoints, and that a device finds those of the host.
#include "scenes.h"

#include "detect/pose/device_keypoints.h"

enum { SETS = 2, STRIP_ROWS = 24 };

static void angles_are_near_the_true_ones(void **state)
{
    (void)state;
    for (int angle = 0; angle < FULL_TURN; angle++) {
        const double radians = 2 * M_PI * angle / FULL_TURN;
        const lf_point along = lf_keypoint_direction((keypoint_place){.angle = (short)angle});
        assert_true(lf_distance(along, (lf_point){cos(radians), sin(radians)}) < 1e-3);
        const int across = (int)lround(2000 * cos(radians)),
                  down = (int)lround(2000 * sin(radians));
        assert_true(
            fabs(remainder(angle_of_gradient(across, down) / 4096.0 - (double)angle / ANGLE_STEPS,
                           ANGLE_BINS)) < 0.1);
        assert_in_range(length_of_gradient(across, down), 1940, 2060);
    }
}

static lf_keypoints find_on_host(const lf_pyramid *pyramid, lf_strip rows)
{
    const lf_pyramid_level *level = &pyramid->levels[rows.level];
    const lf_keypoint_request request = {pyramid->functions, level->planes[0], level->stride,
                                         level->size, .rows = rows};
    lf_scratch_block scratch = {0};
    lf_keypoints found = {0};
    assert_ok(lf_find_keypoints(&request, &scratch, &found, &test_error));
    free(scratch.data);
    return found;
}

static void assert_nearest(nearest_descriptor given, const lf_keypoint *point,
                           const lf_keypoints *set)
{
    nearest_descriptor best = {0, INT_MIN};
    for (int i = 0; i < set->count; i++) {
        int product = 0;
        for (int j = 0; j < DESCRIPTOR_VALUES; j++)
            product += point->descriptor[j] * set->items[i].descriptor[j];
        best = product > best.product ? (nearest_descriptor){i, product} : best;
    }
    assert_memory_equal(&given, &best, sizeof best);
}

static lf_strips random_strips(const lf_pyramid *pyramid)
{
    lf_strips strips = {0};
    assert_ok(lf_list_reserve(&strips, 1, &test_error));
    for (int level = 0; level < 2; level++)
        for (int top = 0, height = pyramid->levels[level].size.height; top < height;
             top += STRIP_ROWS)
            assert_ok(lf_list_push(
                &strips,
                ((lf_strip){level, top, FFMIN(top + STRIP_ROWS, height), random_int(1, 60)}),
                &test_error));
    return strips;
}

// Returns how many keypoints there were.
static int compare_keypoints(const lf_pyramid *pyramid)
{
    lf_strips strips = random_strips(pyramid);
    lf_keypoints sets[SETS] = {find_on_host(pyramid, strips.items[0]),
                               find_on_host(pyramid, strips.items[strips.count - 1])};
    lf_device_keypoints *device = lf_device_keypoints_create(
        test_device(), pyramid, &strips, (const lf_keypoints *[]){&sets[0], &sets[1]}, SETS, false,
        &test_error);
    assert_ok(device &&
              lf_device_keypoints_find(device, pyramid, &(lf_stage_times){0}, &test_error));
    int count = 0;
    for (int strip = 0; strip < strips.count; strip++) {
        lf_keypoints host = find_on_host(pyramid, strips.items[strip]);
        for (int set = 0; set < SETS; set++) {
            const lf_strip_matches found = lf_device_keypoints_get(device, strip, set);
            assert_int_equal(found.count, host.count);
            for (int i = 0; i < host.count; i++) {
                assert_memory_equal(&found.places[i], &host.items[i].place, sizeof(keypoint_place));
                assert_nearest(found.nearest[i], &host.items[i], &sets[set]);
            }
        }
        count += host.count;
        free(host.items);
    }
    lf_device_keypoints_destroy(&device);
    for (int set = 0; set < SETS; set++)
        free(sets[set].items);
    free(strips.items);
    return count;
}

static void a_device_finds_the_keypoints_of_the_host(void **state)
{
    (void)state;
    if (!test_device())
        skip();
    lf_workers *workers = lf_workers_create(1, &test_error);
    assert_ok(workers);
    int count = 0;
    for (int round = 0; round < rounds(2 * CONTENT_COUNT); round++) {
        seed_random((unsigned)round);
        AVFrame *frame =
            make_scene((content)(round % CONTENT_COUNT), random_int(32, 90), random_int(32, 70));
        lf_pyramid pyramid;
        assert_ok(lf_pyramid_init(&pyramid, LF_SIMD_BEST, lf_frame_bounds(frame), &test_error) &&
                  lf_pyramid_begin(&pyramid, frame, &test_error));
        lf_pyramid_complete(&pyramid, 0, workers);
        count += compare_keypoints(&pyramid);
        lf_pyramid_free(&pyramid);
        av_frame_free(&frame);
    }
    assert_true(count > 20);
    lf_workers_destroy(&workers);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(angles_are_near_the_true_ones),
        cmocka_unit_test(a_device_finds_the_keypoints_of_the_host),
    };
    return cmocka_run_group_tests(tests, open_backends, close_backends);
}
