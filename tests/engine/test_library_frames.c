// The public processor, with frames in every format. Each plane has exactly the memory that it
// needs, so that a sanitizer sees any access beyond it.
#include "lumafuse/lumafuse.h"
#include "support.h"

#include <errno.h>

enum { FORMATS = LUMAFUSE_YUV444 + 1 };

typedef struct {
    lumafuse_picture picture;
    uint8_t *blocks[3];
    int row_bytes[3], rows[3];
} owned_picture;

static uint8_t *row_of(const owned_picture *self, int plane, int y)
{
    return (uint8_t *)self->picture.planes[plane] + y * self->picture.strides[plane];
}

// Random bytes, with random strides.
static owned_picture make_picture(lumafuse_format format, int width, int height)
{
    static const int steps[FORMATS] = {1, 3, 3, 4, 4, 4, 4, 1, 1, 1, 1};
    owned_picture self = {.picture = {format, width, height, .full_range = true}};
    const int planes = format > LUMAFUSE_NV12 ? 3 : 1 + (format == LUMAFUSE_NV12);
    for (int i = 0; i < planes; i++) {
        const bool is_narrow = i > 0 && format != LUMAFUSE_YUV444,
                   is_low = i > 0 && format <= LUMAFUSE_YUV420;
        self.row_bytes[i] = is_narrow ? (width + 1) / 2 * (4 - planes) : width * steps[format];
        self.rows[i] = is_low ? (height + 1) / 2 : height;
        const int stride = self.row_bytes[i] + random_int(0, 1) * random_int(1, 20),
                  last = stride * (self.rows[i] - 1);
        self.blocks[i] = malloc((size_t)last + (size_t)self.row_bytes[i]);
        for (int byte = 0; byte < last + self.row_bytes[i]; byte++)
            self.blocks[i][byte] = (uint8_t)random_int(0, 255);
        const bool is_upside_down = random_int(0, 2) == 0;
        self.picture.planes[i] = self.blocks[i] + (is_upside_down ? last : 0);
        self.picture.strides[i] = is_upside_down ? -stride : stride;
    }
    return self;
}

static void free_picture(owned_picture *self)
{
    for (int i = 0; i < 3; i++)
        free(self->blocks[i]);
}

static lumafuse_result *process(const lumafuse_option *list, size_t count,
                                const lumafuse_picture *picture)
{
    lumafuse_error error;
    lumafuse_processor *processor = lumafuse_create(list, count, &error);
    if (!processor || !lumafuse_send(processor, picture, -1, &error) ||
        !lumafuse_flush(processor, &error))
        fail_msg("%s", error.message);
    lumafuse_result *result = lumafuse_receive(processor);
    assert_ok(result && !lumafuse_receive(processor));
    lumafuse_destroy(processor);
    return result;
}

static void a_corner_of_any_picture_is_found(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(4 * FORMATS); round++) {
        seed_random((unsigned)round);
        owned_picture scene = make_picture((lumafuse_format)(round % FORMATS), random_int(17, 150),
                                           random_int(17, 70));
        lumafuse_picture corner = scene.picture;
        corner.width = corner.height = 16;
        const lumafuse_option list[] = {{"template", "corner", &corner},
                                        {"backend", round < FORMATS ? "gpu" : "cpu", NULL},
                                        {"match-color", round % 2 ? "yes" : "no", NULL}};
        lumafuse_result *result = process(list, LF_COUNT(list), &scene.picture);
        assert_int_equal(result->region_count, 1);
        const lumafuse_region *hit = result->regions[0];
        assert_string_equal(hit->name, "corner");
        assert_true(hit->x == 0 && hit->y == 0 && hit->score == 1 && hit->corners[2][1] == 16);
        lumafuse_free_result(result);
        free_picture(&scene);
    }
}

static void what_no_filter_touches_comes_back(void **state)
{
    (void)state;
    const lumafuse_option list[] = {
        {"filters", "fill=black", NULL}, {"box", "0,0,200,2", NULL}, {"backend", "cpu", NULL}};
    for (int round = 0; round < rounds(4 * FORMATS); round++) {
        seed_random((unsigned)round);
        const lumafuse_format format = (lumafuse_format)(round % FORMATS);
        const int width = random_int(1, 150), height = random_int(3, 70);
        owned_picture input = make_picture(format, width, height),
                      output = make_picture(format, width, height),
                      other =
                          make_picture((lumafuse_format)random_int(0, FORMATS - 1), width, height);
        lumafuse_result *result = process(list, LF_COUNT(list), &input.picture);
        assert_true(lumafuse_get_picture(result, &output.picture, NULL) &&
                    lumafuse_get_picture(result, &other.picture, NULL));
        assert_int_equal(*row_of(&output, 0, 1), 0);
        for (int plane = 0; plane < 3; plane++)
            for (int y = 2; y < input.rows[plane]; y++)
                assert_memory_equal(row_of(&input, plane, y), row_of(&output, plane, y),
                                    (size_t)input.row_bytes[plane]);
        lumafuse_free_result(result);
        free_picture(&input);
        free_picture(&output);
        free_picture(&other);
    }
}

#define assert_refused(call, phrase)                    \
    do {                                                \
        assert_false(call);                             \
        assert_int_equal(errno, EINVAL);                \
        assert_non_null(strstr(error.message, phrase)); \
    } while (0)

static void mistakes_are_named_and_do_no_harm(void **state)
{
    (void)state;
    lumafuse_error error;
    assert_refused(lumafuse_create(&(lumafuse_option){"window", NULL, NULL}, 1, &error),
                   "no option 'window'");
    assert_refused(lumafuse_create(&(lumafuse_option){"scales", NULL, NULL}, 1, &error), "MIN:MAX");
    lumafuse_processor *processor =
        lumafuse_create(&(lumafuse_option){"backend", "cpu", NULL}, 1, &error);
    owned_picture good = make_picture(LUMAFUSE_NV12, 8, 8);
    lumafuse_picture bad = good.picture;
    bad.strides[1] = 7;
    assert_refused(lumafuse_send(processor, &bad, 0, &error), "plane 1");
    bad.format = (lumafuse_format)FORMATS;
    assert_refused(lumafuse_send(processor, &bad, 0, &error), "lumafuse_format");
    assert_refused(lumafuse_send(processor, NULL, 0, &error), "picture");
    assert_refused(lumafuse_send(processor, &good.picture, NAN, &error), "times");
    assert_refused(lumafuse_read(processor, &(bool){false}, &error), "no input");
    assert_true(lumafuse_send(processor, &good.picture, 0, &error));
    assert_refused(lumafuse_open(processor, "clip.mp4", &error), "before any frame");
    lumafuse_destroy(processor);
    free_picture(&good);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_corner_of_any_picture_is_found),
        cmocka_unit_test(what_no_filter_touches_comes_back),
        cmocka_unit_test(mistakes_are_named_and_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
