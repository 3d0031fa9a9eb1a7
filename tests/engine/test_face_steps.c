// The steps around the face model, without the model: its sheets, its contrast and its boxes.
#include "support.h"

#include "core/embed.h"
#include "detect/face/contrast.h"
#include "detect/face/sheets.h"

LF_EMBED(rules_source, "kernels/face/yunet.h");
LF_EMBED(kernel_source, "kernels/face/yunet.cl");

enum { WIDTH = 96, HEIGHT = 64, PICTURES = 2, VALUES = PICTURES * 3 * WIDTH * HEIGHT };
enum { COLUMNS = WIDTH / CELL_SIDE, ROWS = HEIGHT / CELL_SIDE };

static cl_kernel kernel_named(lf_commands *commands, const char *name)
{
    return lf_cl_kernel_of(
        commands, lf_cl_program(commands, (const char *[]){rules_source, kernel_source, NULL}),
        name);
}

static void stretch_on_device(float *values)
{
    lf_commands commands;
    lf_commands_open(&commands, test_device(), false);
    cl_mem input = lf_cl_buffer(&commands, VALUES * sizeof *values, NULL);
    const lf_argument *arguments = LF_ARGUMENTS(
        LF_MEMORY(input), LF_VECTOR(cl_int2, WIDTH, HEIGHT),
        LF_MEMORY(lf_cl_buffer(&commands, sizeof(level_range[PICTURES][ROWS][COLUMNS]), NULL)));
    lf_cl_write(&commands, input, 0, VALUES * sizeof *values, values);
    lf_cl_launch_groups(&commands, kernel_named(&commands, "measure_cells"),
                        (lf_extent){COLUMNS, PICTURES * ROWS},
                        random_int(0, 1) ? MOST_CELL_ITEMS : 24, arguments);
    lf_cl_launch(&commands, kernel_named(&commands, "stretch_levels"),
                 (lf_extent){WIDTH, PICTURES * HEIGHT / STRETCHED_ROWS}, (lf_extent){CELL_SIDE, 4},
                 arguments);
    lf_cl_read(&commands, input, 0, VALUES * sizeof *values, values);
    assert_ok(lf_cl_wait(&commands, &test_error));
    lf_commands_close(&commands);
}

// The first column of cells has all levels, and the rest a span of 20.
static void only_flat_parts_get_contrast(void **state)
{
    (void)state;
    static float given[VALUES], host[VALUES], device[VALUES];
    for (int round = 0; round < rounds(6); round++) {
        seed_random((unsigned)round);
        const int lows[PICTURES] = {random_int(0, 235), random_int(0, 235)};
        for (int i = 0; i < VALUES; i++)
            given[i] = host[i] = device[i] =
                (float)(i % WIDTH < CELL_SIDE ? random_int(0, 255)
                                              : lows[i / (VALUES / PICTURES)] + random_int(0, 20));
        level_range ranges[PICTURES * ROWS * COLUMNS];
        lf_stretching own = {host, {WIDTH, HEIGHT}, COLUMNS, ROWS, ranges};
        const lf_contrast_functions *functions =
            lf_contrast_functions_get((lf_simd)(LF_SIMD_PORTABLE + round % 3));
        for (int row = 0; row < PICTURES * ROWS; row++)
            functions->measure_row(&own, row, 0);
        for (int row = 0; row < PICTURES * ROWS; row++)
            functions->stretch_row(&own, row, 0);
        if (test_device())
            stretch_on_device(device);
        for (int i = 0; i < VALUES; i++) {
            const int picture = i / (VALUES / PICTURES);
            const float low = (float)lows[picture];
            assert_true(host[i] > -0.01 && host[i] < 255.01);
            if (i % WIDTH < CELL_SIDE)
                assert_float_equal(host[i], given[i], 0.001);
            if (i % WIDTH >= 2 * CELL_SIDE)
                assert_float_equal(
                    host[i],
                    low * (255 - WANTED_RANGE) / 235 + (given[i] - low) * WANTED_RANGE / 20, 0.01);
            assert_true(!test_device() || fabsf(device[i] - host[i]) < 0.01);
        }
    }
}

// One anchor in the second picture of each grid has a face, and one has no number for its score.
static void a_device_lists_and_counts_boxes(void **state)
{
    (void)state;
    enum { FINEST = PICTURES * WIDTH * HEIGHT / 64, LISTED = GRIDS + 1 };
    if (!test_device())
        skip();
    lf_commands commands;
    lf_commands_open(&commands, test_device(), false);
    cl_mem scores[GRIDS], offsets[GRIDS];
    for (int grid = 0; grid < GRIDS; grid++) {
        const size_t count = FINEST >> 2 * grid;
        float own[FINEST] = {grid == 1 ? NAN : 0.29f}, boxes[FINEST][4] = {{0}};
        own[count - 1] = 0.8f;
        memcpy(boxes[count - 1], (float[]){0.5f, 0.25f, 0, logf(2)}, sizeof *boxes);
        scores[grid] = lf_cl_buffer(&commands, count * sizeof *own, own);
        offsets[grid] = lf_cl_buffer(&commands, count * sizeof *boxes, boxes);
    }
    for (int room = 1; room <= LISTED; room += LISTED - 1) {
        face_box list[1 + LISTED] = {{0}};
        const size_t size = (size_t)(1 + room) * sizeof *list;
        cl_mem memory = lf_cl_buffer(&commands, size, NULL);
        lf_cl_write(&commands, memory, 0, size, list);
        lf_cl_launch(&commands, kernel_named(&commands, "list_boxes"), (lf_extent){2 * FINEST, 1},
                     (lf_extent){64, 1},
                     LF_ARGUMENTS(LF_MEMORY(scores[0]), LF_MEMORY(scores[0]), LF_MEMORY(offsets[0]),
                                  LF_MEMORY(scores[1]), LF_MEMORY(scores[1]), LF_MEMORY(offsets[1]),
                                  LF_MEMORY(scores[2]), LF_MEMORY(scores[2]), LF_MEMORY(offsets[2]),
                                  LF_INT(FINEST), LF_VECTOR(cl_int2, WIDTH, HEIGHT), LF_INT(7),
                                  LF_FLOAT(0.3f), LF_MEMORY(memory), LF_INT(room)));
        lf_cl_read(&commands, memory, 0, size, list);
        assert_ok(lf_cl_wait(&commands, &test_error));
        assert_int_equal(list->sheet, LISTED);
        for (const face_box *box = list + 1; box <= list + room; box++) {
            const float stride = (float)(8 << box->anchor % GRIDS);
            assert_true(box->sheet == 7 && box->picture == !isnan(box->score));
            assert_true(isnan(box->score) || fabsf(box->x - WIDTH + stride / 2) +
                                                     fabsf(box->y - HEIGHT + 0.75f * stride) +
                                                     fabsf(box->width - stride) +
                                                     fabsf(box->height - 2 * stride) +
                                                     fabsf(box->score - 0.8f) <
                                                 0.01);
        }
    }
    lf_commands_close(&commands);
}

// A bit for each turn at which some sheet answers for the point, and one more for the plain view.
static unsigned views_of(const lf_sheets *sheets, lf_point point, double most_scale)
{
    unsigned seen = 0;
    for (int i = 0; i < sheets->sheets.count; i++) {
        const lf_sheet *sheet = &sheets->sheets.items[i];
        assert_true(FFMAX(sheet->size.width, sheet->size.height) <= 2048 &&
                    sheet->size.width % CELL_SIDE == 0 && sheet->size.height % CELL_SIDE == 0);
        for (int j = 0; j < sheet->view_count; j++) {
            const lf_view *view = &sheets->views.items[sheet->first_view + j];
            const lf_warp back = lf_warp_invert(view->to_frame);
            const lf_point own = lf_warp_apply(&back, point),
                           place = {own.x + view->place.x, own.y + view->place.y};
            if (own.x >= 0 && own.y >= 0 && own.x < view->place.w && own.y < view->place.h &&
                hypot(view->to_frame.m[0], view->to_frame.m[1]) <= most_scale &&
                lf_view_at(sheets, i, 0, place) == view)
                seen |= 1u << (lf_turn_of(view) || view->lift > 0 ? lf_turn_of(view) : LF_TURNS);
        }
    }
    return seen;
}

static void every_point_is_seen_at_every_angle(void **state)
{
    (void)state;
    const unsigned plain = 1u << LF_TURNS, all = 2 * plain - 1;
    lf_sheets sheets = {0};
    for (int round = 0; round < 300; round++) {
        seed_random((unsigned)round);
        const AVFrame pixels = {.width = random_int(30, 100 << round % 8),
                                .height = random_int(30, 100 << round / 8 % 8)};
        const lf_point point = {random_int(14, pixels.width - 14) + 0.3,
                                random_int(14, pixels.height - 14) + 0.3};
        lf_timed_frame frame = {&pixels, random_int(0, 99), 0, 1.0 / random_int(1, 60)};
        assert_ok(lf_plan_survey(&sheets, &frame, true, &test_error));
        assert_int_equal(views_of(&sheets, point, 1.01), all);
        unsigned seen = 0;
        for (int i = 0; i < LF_TURNS && i * frame.duration < 0.999; i++, frame.index++) {
            assert_ok(lf_plan_survey(&sheets, &frame, false, &test_error));
            assert_true(views_of(&sheets, point, 1.01) & plain);
            seen |= views_of(&sheets, point, INFINITY);
        }
        assert_int_equal(seen, all);
    }
    lf_sheets_free(&sheets);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_flat_parts_get_contrast),
                                       cmocka_unit_test(a_device_lists_and_counts_boxes),
                                       cmocka_unit_test(every_point_is_seen_at_every_angle)};
    return cmocka_run_group_tests(tests, open_backends, close_backends);
}
