// The pose fitter and RANSAC, on synthetic frames in which the true pose is known.
#include "support.h"

#include "detect/pose/fit.h"
#include "detect/pose/ransac.h"

enum { WIDTH = 256, HEIGHT = 224, CARD_WIDTH = 128, CARD_HEIGHT = 96, SUPERSAMPLING = 3 };

static const lf_search_options any_similarity = {
    .area = {0, 0, WIDTH, HEIGHT}, .scales = {0.6, 1.5}, .angles = {{-180, 180}, true}};
static const lf_search_options any_homography = {.area = {0, 0, WIDTH, HEIGHT},
                                                 .perspective = true};

static double random_real(double low, double high)
{
    return low + (high - low) * random_int(0, 100000) / 100000;
}

// How an instance differs from its template.
typedef struct {
    const char *name;
    double gain, offset;
    int noise;        // uniform, up to this many gray levels either way
    double covered;   // the share of its width that a flat object hides
    double tolerance; // in pixels, at the worst corner
    double min_score;
} condition;

static const condition clean = {"clean", 1, 0, 0, 0, 0.1, 0.9};

typedef struct {
    lf_templates images;
    lf_pose_template templ;
    lf_pyramid pyramid;
    AVFrame *frame;
    atomic_bool out_of_memory;
    lf_fitter fitter;
} scene;

// The template is a card of overlapping rectangles, with edges and corners of many sizes.
static void open_scene(scene *self, const lf_search_options *options)
{
    *self = (scene){.frame = random_frame(AV_PIX_FMT_GRAY8, WIDTH, HEIGHT, true),
                    .fitter = {&self->templ, &self->pyramid, &self->out_of_memory}};
    lf_template *card =
        lf_templates_add_blank(&self->images, "card", CARD_WIDTH, CARD_HEIGHT, &test_error);
    assert_ok(card);
    for (int plane = 0; plane < LF_TEMPLATE_PLANES; plane++)
        memset(card->planes[plane], plane == LF_ALPHA ? 255 : 128,
               (size_t)CARD_WIDTH * CARD_HEIGHT);
    for (int size = 40; size > 5; size--) {
        for (int i = 0; i < 3; i++) {
            const int left = random_int(-size, CARD_WIDTH), top = random_int(-size, CARD_HEIGHT),
                      level = random_int(20, 235);
            const lf_rect patch = lf_rect_intersect((lf_rect){left, top, size, size},
                                                    (lf_rect){0, 0, CARD_WIDTH, CARD_HEIGHT});
            for (int y = patch.y; patch.w > 0 && y < patch.y + patch.h; y++)
                memset(&card->planes[LF_LEVELS][y * CARD_WIDTH + patch.x], level, (size_t)patch.w);
        }
    }
    assert_ok(
        lf_pyramid_init(&self->pyramid, lf_simd_choose(LF_SIMD_BEST), options->area, &test_error));
    assert_ok(lf_pose_template_init(&self->templ, card, options, 1, self->pyramid.level_count,
                                    &(lf_error){0}, &test_error));
}

static void close_scene(scene *self)
{
    assert_false(self->out_of_memory);
    lf_pose_template_free(&self->templ);
    lf_pyramid_free(&self->pyramid);
    lf_templates_free(&self->images);
    av_frame_free(&self->frame);
}

static double level_at(const scene *self, lf_point point, const condition *look)
{
    const double x = point.x + CARD_WIDTH / 2.0, y = point.y + CARD_HEIGHT / 2.0;
    if (x < look->covered * CARD_WIDTH || x >= CARD_WIDTH || y < 0 || y >= CARD_HEIGHT)
        return 90;
    return look->gain * self->templ.image->planes[LF_LEVELS][(int)y * CARD_WIDTH + (int)x] +
           look->offset;
}

static void draw(scene *self, const lf_warp *pose, const condition *look)
{
    const lf_warp back = lf_warp_invert(*pose);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            double sum = 0;
            for (int row = 0; row < SUPERSAMPLING; row++) {
                for (int column = 0; column < SUPERSAMPLING; column++) {
                    const lf_point point = {x + (column + 0.5) / SUPERSAMPLING,
                                            y + (row + 0.5) / SUPERSAMPLING};
                    sum += level_at(self, lf_warp_apply(&back, point), look);
                }
            }
            const int level = (int)lround(sum / (SUPERSAMPLING * SUPERSAMPLING));
            set_sample(self->frame, 0, x, y,
                       av_clip_uint8(level + random_int(-look->noise, look->noise)));
        }
    }
    assert_ok(lf_pyramid_begin(&self->pyramid, self->frame, &test_error));
}

static lf_warp random_similarity(double most_angle, double most_growth, lf_point centre,
                                 double most_shift)
{
    const double angle = random_real(-most_angle, most_angle),
                 scale = 1 + random_real(-most_growth, most_growth),
                 x = random_real(-most_shift, most_shift), y = random_real(-most_shift, most_shift);
    return lf_warp_similarity(angle, scale, (lf_point){centre.x + x, centre.y + y});
}

// In perspective it is foreshortened by up to 30%, and one side is up to a third nearer.
static lf_warp random_pose(bool perspective)
{
    lf_warp tilt = lf_warp_scaling(1, (lf_point){0, 0});
    if (perspective) {
        tilt.m[0] = random_real(0.7, 1);
        tilt.m[6] = random_real(-0.002, 0.002);
        tilt.m[7] = random_real(-0.001, 0.001);
    }
    return lf_warp_compose(tilt,
                           random_similarity(M_PI, 0.15, (lf_point){WIDTH / 2.0, HEIGHT / 2.0}, 8));
}

// Up to 2 pixels, 2 degrees and 3% off. In perspective each corner moves up to 2 pixels more.
static lf_warp perturb(const lf_pose_template *templ, const lf_warp *pose)
{
    const lf_warp moved =
        lf_warp_compose(random_similarity(0.035, 0.03, (lf_point){0, 0}, 2), *pose);
    lf_region region = {.has_corners = true, .corners = lf_warp_quad(&moved, templ->outline)};
    for (int i = 0; templ->options.perspective && i < 4; i++) {
        region.corners.corners[i].x += random_real(-2, 2);
        region.corners.corners[i].y += random_real(-2, 2);
    }
    return lf_pose_of_region(templ, &region);
}

static void assert_recovered(const scene *self, lf_scored_pose fit, const lf_warp *truth,
                             const condition *look, int round)
{
    const double distance = lf_warp_distance(&fit.pose, truth, &self->templ.outline);
    if (!(distance < look->tolerance && fit.score >= look->min_score))
        fail_msg("%s, round %d: %.3f pixels off, score %.3f", look->name, round, distance,
                 fit.score);
}

static void check_recovery(lf_search_options options, lf_method method, const condition *looks,
                           int count)
{
    options.method = method;
    for (int round = 0; round < rounds(8); round++) {
        seed_random((unsigned)round);
        scene own;
        open_scene(&own, &options);
        for (const condition *look = looks; look < looks + count; look++) {
            const lf_warp truth = random_pose(options.perspective);
            draw(&own, &truth, look);
            const lf_scored_pose fit =
                lf_fit_pose(&own.fitter, perturb(&own.templ, &truth), look->min_score);
            assert_recovered(&own, fit, &truth, look, round);
        }
        close_scene(&own);
    }
}

static void gauss_newton_recovers_similarities(void **state)
{
    (void)state;
    const condition looks[] = {clean,
                               {"noisy", 1, 0, 25, 0, 0.1, 0.9},
                               {"dim", 0.3, 140, 2, 0, 0.1, 0.9},
                               {"covered", 1, 0, 0, 0.2, 0.75, 0.7}};
    check_recovery(any_similarity, LF_NCC, looks, LF_COUNT(looks));
    check_recovery(any_similarity, LF_SSD, looks, 2);
}

static void coordinate_ascent_recovers_similarities(void **state)
{
    (void)state;
    const condition looks[] = {{"clean", 1, 0, 0, 0, 0.1, 0.8},
                               {"inverted", -1, 255, 5, 0, 0.2, 0.8},
                               {"covered", 1, 0, 0, 0.2, 0.6, 0.6}};
    check_recovery(any_similarity, LF_SHAPE, looks, LF_COUNT(looks));
}

static void gauss_newton_recovers_homographies(void **state)
{
    (void)state;
    const condition looks[] = {{"clean", 1, 0, 0, 0, 0.25, 0.9},
                               {"noisy", 1, 0, 25, 0, 0.3, 0.9},
                               {"dim", 0.3, 140, 2, 0, 0.3, 0.9},
                               {"covered", 1, 0, 0, 0.4, 2.5, 0.8}};
    check_recovery(any_homography, LF_NCC, looks, LF_COUNT(looks));
}

static void tracking_finds_an_instance_that_has_jumped(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(8); round++) {
        seed_random((unsigned)round);
        scene own;
        open_scene(&own, &any_similarity);
        const lf_warp truth = random_pose(false), jump = lf_warp_scaling(1, (lf_point){23, -19});
        draw(&own, &truth, &clean);
        const lf_scored_pose fit =
            lf_fit_nearby(&own.fitter, lf_warp_compose(truth, jump), 32, clean.min_score);
        assert_recovered(&own, fit, &truth, &clean, round);
        close_scene(&own);
    }
}

static void degenerate_input_gives_no_match(void **state)
{
    (void)state;
    lf_search_options options[] = {any_similarity, any_similarity, any_homography};
    options[1].method = LF_SHAPE;
    const lf_point centre = {WIDTH / 2.0, HEIGHT / 2.0};
    const lf_warp upright = lf_warp_scaling(1, centre),
                  outside = lf_warp_scaling(1, (lf_point){-3000, 5000});
    for (int i = 0; i < LF_COUNT(options); i++) {
        seed_random((unsigned)i);
        scene own;
        open_scene(&own, &options[i]);
        // A flat frame makes the normal equations singular. The fit runs to the end all the same.
        draw(&own, &upright, &(condition){.offset = 90});
        assert_true(lf_fit_pose(&own.fitter, upright, 0.8).score == -INFINITY);
        const lf_scored_pose flat = lf_fit_pose(&own.fitter, upright, -INFINITY);
        assert_true(flat.score <= 0 &&
                    lf_warp_distance(&flat.pose, &upright, &own.templ.outline) < 1e-6);
        draw(&own, &upright, &(condition){.offset = 90, .noise = 80});
        assert_true(lf_fit_pose(&own.fitter, upright, -INFINITY).score < 0.3);
        draw(&own, &upright, &clean);
        assert_true(lf_fit_pose(&own.fitter, outside, -INFINITY).score == -INFINITY);
        assert_true(lf_fit_nearby(&own.fitter, outside, 32, 0.8).score == -INFINITY);
        // Collapsed to a point, collapsed to a line, mirrored, and reaching behind the camera.
        const lf_warp impossible[] = {
            lf_warp_scaling(0, centre),
            {{1, 1, centre.x, 1, 1, centre.y, 0, 0, 1}},
            {{-1, 0, centre.x, 0, 1, centre.y, 0, 0, 1}},
            lf_warp_compose((lf_warp){{1, 0, 0, 0, 1, 0, 0.02, 0, 1}}, upright)};
        for (int j = 0; options[i].perspective && j < LF_COUNT(impossible); j++)
            assert_true(lf_fit_pose(&own.fitter, impossible[j], -INFINITY).score == -INFINITY);
        close_scene(&own);
    }
}

// Its position is up to half a pixel off, and each entry of its Jacobian up to 0.1.
static lf_correspondence observe(const lf_warp *pose)
{
    const double x = random_real(-CARD_WIDTH / 2.0, CARD_WIDTH / 2.0),
                 y = random_real(-CARD_HEIGHT / 2.0, CARD_HEIGHT / 2.0);
    const lf_point to = lf_warp_apply(pose, (lf_point){x, y}),
                   right = lf_warp_apply(pose, (lf_point){x + 1, y}),
                   below = lf_warp_apply(pose, (lf_point){x, y + 1});
    lf_correspondence match = {{x, y},
                               to,
                               {right.x - to.x, below.x - to.x, right.y - to.y, below.y - to.y},
                               1,
                               random_real(0.82, 1)};
    match.to.x += random_real(-0.5, 0.5);
    match.to.y += random_real(-0.5, 0.5);
    for (int i = 0; i < 4; i++)
        match.jacobian[i] += random_real(-0.1, 0.1);
    return match;
}

static void ransac_finds_two_instances_among_outliers(void **state)
{
    (void)state;
    enum { COUNT = 800, OUTLIERS_AN_INLIER = 9, MOST_WEAK = 24 };
    const lf_quad outline =
        lf_quad_of_rect((lf_rect){-CARD_WIDTH / 2, -CARD_HEIGHT / 2, CARD_WIDTH, CARD_HEIGHT});
    for (int round = 0; round < rounds(20); round++) {
        seed_random((unsigned)round);
        lf_warp truths[2];
        for (int i = 0; i < 2; i++)
            truths[i] =
                lf_warp_compose(random_pose(true), lf_warp_scaling(1, (lf_point){150 * i, 0}));
        lf_correspondence items[COUNT];
        for (int i = 0; i < COUNT; i++) {
            const lf_warp wrong = random_similarity(M_PI, 0.3, (lf_point){200, 110}, 150);
            const int kind = i % (2 + 2 * OUTLIERS_AN_INLIER);
            items[i] = observe(kind < 2 ? &truths[kind] : &wrong);
        }
        lf_hypotheses found = {0};
        assert_ok(lf_ransac(&(lf_correspondences){items, COUNT, COUNT}, (lf_size){400, HEIGHT}, 7,
                            MOST_WEAK, &found, &test_error));
        for (int i = 0; i < 2; i++) {
            // Of its 40 inliers, at least 35 must be found. No chance consensus comes near that.
            // The corners lie beyond the inliers, and 4 pixels there is near enough for a fit.
            double nearest = INFINITY;
            for (int j = 0; j < found.count; j++)
                if (found.items[j].label == 7 && found.items[j].priority >= 35)
                    nearest =
                        fmin(nearest, lf_warp_distance(&found.items[j].pose, &truths[i], &outline));
            if (!(nearest < 4))
                fail_msg("round %d: instance %d is %.3f pixels off", round, i, nearest);
        }
        assert_true(found.count < 2 * MOST_WEAK);
        free(found.items);
    }
}

// Such points do not determine a homography, so the seed's affine frame must stand in.
static void ransac_survives_no_repeated_and_collinear_points(void **state)
{
    (void)state;
    const lf_warp truth = lf_warp_scaling(1, (lf_point){100, 100});
    const lf_quad outline = lf_quad_of_rect((lf_rect){-50, -50, 100, 100});
    lf_correspondence items[12];
    for (int spacing = 0; spacing <= 6; spacing += 6) {
        for (int i = 0; i < LF_COUNT(items); i++)
            items[i] = (lf_correspondence){
                {i * spacing, 0}, {100 + i * spacing, 100}, {1, 0, 0, 1}, 1, 0.9};
        for (int count = 0; count <= LF_COUNT(items); count++) {
            lf_hypotheses found = {0};
            assert_ok(lf_ransac(&(lf_correspondences){items, count, count},
                                (lf_size){WIDTH, HEIGHT}, 0, 24, &found, &test_error));
            assert_int_equal(found.count > 0, count > 0);
            for (int i = 0; i < found.count; i++) {
                const lf_quad corners = lf_warp_quad(&found.items[i].pose, outline);
                assert_true(lf_quad_is_convex(&corners) &&
                            lf_warp_distance(&found.items[i].pose, &truth, &outline) < 1e-6);
            }
            free(found.items);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gauss_newton_recovers_similarities),
        cmocka_unit_test(coordinate_ascent_recovers_similarities),
        cmocka_unit_test(gauss_newton_recovers_homographies),
        cmocka_unit_test(tracking_finds_an_instance_that_has_jumped),
        cmocka_unit_test(degenerate_input_gives_no_match),
        cmocka_unit_test(ransac_finds_two_instances_among_outliers),
        cmocka_unit_test(ransac_survives_no_repeated_and_collinear_points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
