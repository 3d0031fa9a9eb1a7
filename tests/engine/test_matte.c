// Making the matte: the device against the host, and where the model looks.
#include "mattes.h"

static lf_format format_of_size(int width, int height)
{
    return lf_format_of(&(AVFrame){.format = AV_PIX_FMT_GRAY8, .width = width, .height = height});
}

static void send_tensor(lf_commands *commands, lf_tensor *tensor)
{
    tensor->memory = lf_cl_buffer(commands, (size_t)lf_shape_count(&tensor->shape) * sizeof(float),
                                  tensor->values);
}

// Floats may round either way, and a cell on the brink may then get another kind.
static void assert_mattes_agree(const lf_matte *host, const lf_matte *device, int cells)
{
    const matte_cells *a = (matte_cells *)host->host->data, *b = (matte_cells *)device->host->data;
    int others = 0;
    for (int cell = 0; cell < cells; cell++) {
        const matte_fit p = a->fits[cell], q = b->fits[cell];
        assert_true(abs(a->plain[cell] - b->plain[cell]) <= 1);
        others += a->kinds[cell] != b->kinds[cell] ||
                  abs(p.y - q.y) + abs(p.u - q.u) + abs(p.v - q.v) + abs(p.offset - q.offset) > 8;
    }
    assert_true(others <= cells / 500);
}

static void assert_censuses_agree(lf_fitter *fitters[2], matte_grid grid)
{
    const lf_census *a = fitters[0]->finish_census(fitters[0], &test_error),
                    *b = fitters[1]->finish_census(fitters[1], &test_error);
    assert_ok(a && b);
    for (int strip = 0; strip < LF_STRIPS; strip++) {
        for (int band = 0; band < lf_band_count(grid); band++) {
            const band_census p = a->bands[strip][band], q = b->bands[strip][band];
            assert_true(abs(p.possible - q.possible) + abs(p.certain - q.certain) <= 2);
            assert_int_equal(p.changed, q.changed);
        }
    }
}

static void compare_fitters(lf_format format, lf_commands *commands, lf_workers *workers)
{
    const matte_grid grid = lf_fitter_grid(&format);
    lf_fitter *fitters[] = {lf_host_fitter_create(grid, workers, &test_error),
                            lf_device_fitter_create(grid, commands, &test_error)};
    assert_ok(fitters[0] && fitters[1]);
    for (int frame = 0; frame < 2; frame++) {
        lf_fitter_input input = random_fitter_input(&format);
        const float length = input.strips[0].other_length;
        input.strips[1] = (matte_strip){0xAAAAAAAAAAAAAAAA, 1.5F * length, 0.5F * length, 0, 1};
        input.memory = 0.9F * (float)frame;
        input.new_bands = 2;
        // The middle of the mask is not a number in the first frame.
        for (int i = 0; frame == 0 && i < 64 * MODEL_SIDE; i++)
            input.masks.values[96 * MODEL_SIDE + i] = NAN;
        send_tensor(commands, &input.masks);
        send_tensor(commands, &input.colors);
        send_tensor(commands, &input.last_colors);
        lf_matte mattes[2] = {{0}};
        for (int i = 0; i < 2; i++) {
            assert_ok(fitters[i]->fit(fitters[i], &input, &mattes[i], &test_error) &&
                      lf_matte_fetch(&mattes[i], test_device(), &test_error));
            fitters[i]->start_census(fitters[i], &input);
            for (int x = 0; frame == 0 && x < grid.columns; x++)
                assert_true(
                    ((matte_cells *)mattes[i].host->data)->plain[grid.rows / 2 * grid.columns + x] <
                    0);
        }
        assert_mattes_agree(&mattes[0], &mattes[1], grid.columns * grid.rows);
        assert_censuses_agree(fitters, grid);
        lf_matte_free(&mattes[0]);
        lf_matte_free(&mattes[1]);
    }
    fitters[0]->destroy(fitters[0]);
    fitters[1]->destroy(fitters[1]);
}

static void the_device_fits_as_the_host_does(void **state)
{
    (void)state;
    if (!test_device())
        skip();
    static const lf_size sizes[] = {{20, 9}, {9, 400}, {640, 480}, {5120, 1440}, {1080, 2520}};
    lf_commands commands;
    lf_commands_open(&commands, test_device(), true);
    lf_workers *workers = lf_workers_create(2, &test_error);
    for (int round = 0; round < rounds(LF_COUNT(sizes)); round++) {
        seed_random((unsigned)round);
        const lf_size size = sizes[round % LF_COUNT(sizes)];
        compare_fitters(format_of_size(size.width, size.height), &commands, workers);
    }
    lf_workers_destroy(&workers);
    lf_commands_close(&commands);
}

// Draws, in place of the frame, each pixel's own place along it. Every cell must then find its own.
static void assert_cells_find_their_places(const lf_focus *focus, matte_strip strip)
{
    static float places[(LF_MOST_SHOWN_PICTURES + 1) * MODEL_SIDE * MODEL_SIDE];
    const matte_grid grid = focus->grid;
    lf_view views[LF_MOST_VIEWS];
    const int count = lf_focus_views(focus, strip, views), cells = lf_band_count(grid) * BAND_CELLS;
    int64_t area = 0;
    for (const lf_view *view = views; view < views + count; view++) {
        area += lf_rect_area(view->place);
        for (int i = 0; i < (grid.is_tall ? view->place.h : view->place.w); i++) {
            const lf_point at = lf_warp_apply(&view->to_frame, (lf_point){i + 0.5, i + 0.5});
            places[view->picture * MODEL_SIDE * MODEL_SIDE +
                   (grid.is_tall ? (view->place.y + i) * MODEL_SIDE : view->place.x + i)] =
                (float)(grid.is_tall ? at.y / focus->frame.height : at.x / focus->frame.width);
        }
    }
    assert_int_equal(area, strip.pictures * MODEL_SIDE * MODEL_SIDE);
    for (int along = 0; strip.pictures > 0 && along < cells; along++) {
        // Within a run in focus it is exact; elsewhere to half of one of the model's pixels.
        const int band = along / BAND_CELLS;
        const bool is_inside = band > 0 && (strip.focus >> (band - 1) & 7) == 7;
        const mask_tap tap = tap_of(strip, grid, along);
        const double found = (double)tapped(places, tap, 0) * cells;
        if (!(strip.focus >> band & 1) && tap.ceiling == 0)
            continue;
        assert_true(fabs(found - (along + 0.5)) <=
                    (is_inside ? 0.01 : 0.01 + BAND_CELLS / strip.other_length / 2));
    }
}

static void the_masks_return_to_their_places(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(300); round++) {
        seed_random((unsigned)round);
        const int side = random_int(200, 1500), length = side * random_int(10, 60) / 10;
        const lf_format format =
            round % 3 ? format_of_size(length, side) : format_of_size(side, length);
        lf_focus focus = lf_focus_start(&format);
        for (int frame = 0; frame < 4; frame++) {
            lf_census census = {0};
            for (int band = 0, people = 0; band < MOST_BANDS; band++) {
                people = random_int(0, 7) ? people : 200 - people;
                census.bands[LF_SHOWN_STRIP][band] = (band_census){people, people, 100};
            }
            (void)lf_focus_advance(&focus, &census);
            for (int i = 0; i < LF_STRIPS; i++)
                assert_cells_find_their_places(&focus, focus.strips[i]);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_fits_as_the_host_does),
        cmocka_unit_test(the_masks_return_to_their_places),
    };
    return cmocka_run_group_tests(tests, open_backends, close_backends);
}
