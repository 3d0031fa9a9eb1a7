// Every packing of a hardware decoder comes out as the same planes, in the areas that are fetched.
#include "support.h"

#include "frame/device_pixels.h"

#include <libavutil/pixdesc.h>

static const struct {
    enum AVPixelFormat stored, plain;
} packings[] = {
    {AV_PIX_FMT_NV12, AV_PIX_FMT_YUV420P},    {AV_PIX_FMT_NV16, AV_PIX_FMT_YUV422P},
    {AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUV444P}, {AV_PIX_FMT_P010, AV_PIX_FMT_YUV420P10},
    {AV_PIX_FMT_P016, AV_PIX_FMT_YUV420P12},  {AV_PIX_FMT_YUV444P16, AV_PIX_FMT_YUV444P10},
};

// A frame that has fetched nothing, with the surface behind it and the pixels that this holds.
typedef struct {
    lf_device_pixels base;
    AVFrame *expected, *stored, *frame;
    lf_format format;
    int downloads;
} decoded;

static bool download(const lf_device_pixels *pixels, const AVFrame *frame, const lf_rect *areas,
                     int count, int planes, int row_step, lf_error *error)
{
    (void)error;
    assert_int_equal(row_step, 1);
    decoded *self = (decoded *)pixels;
    const lf_surface surface = lf_surface_of(self->stored, pixels->packing);
    for (int i = 0; i < count; i++)
        lf_surface_unpack(&surface, frame, areas[i], planes);
    self->downloads++;
    return true;
}

// FFmpeg's description of the format says where the samples go.
static AVFrame *pack(const AVFrame *frame, enum AVPixelFormat packed)
{
    const lf_format format = lf_format_of(frame);
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(packed);
    AVFrame *stored = lf_frame_without_data(frame, &test_error);
    assert_ok(stored);
    stored->format = packed;
    assert_int_equal(av_frame_get_buffer(stored, 64), 0);
    memset(stored->buf[0]->data, 0, stored->buf[0]->size);
    for (int plane = 0; plane < 3; plane++) {
        for (int y = 0; y < lf_plane_height(&format, plane); y++) {
            for (int x = 0; x < lf_plane_width(&format, plane); x++) {
                const uint16_t value = (uint16_t)(lf_sample(frame, &format, plane, x, y)
                                                  << (layout->comp[0].depth - format.depth));
                av_write_image_line(&value, stored->data, stored->linesize, layout, x, y, plane, 1);
            }
        }
    }
    return stored;
}

static void free_decoded(void *opaque, uint8_t *data)
{
    (void)opaque;
    decoded *self = (decoded *)data;
    av_frame_free(&self->expected);
    av_frame_free(&self->stored);
}

// Freeing the frame frees the rest.
static void decode(decoded *self, int packing)
{
    AVFrame *expected =
        random_frame(packings[packing].plain, 2 * random_int(8, 40), 2 * random_int(8, 20), false);
    *self = (decoded){.base.download = download,
                      .expected = expected,
                      .stored = pack(expected, packings[packing].stored),
                      .format = lf_format_of(expected)};
    assert_true(lf_packing_of(packings[packing].stored, &self->format, &self->base.packing));
    lf_frame_pool *pool = lf_frame_pool_create((lf_allocator){0}, &test_error);
    assert_ok(pool &&
              (self->frame = lf_frame_pool_get(pool, &self->format, expected, &test_error)));
    lf_frame_pool_destroy(&pool);
    assert_ok(lf_frame_set_device_pixels(
        self->frame, av_buffer_create((uint8_t *)self, sizeof *self, free_decoded, NULL, 0),
        &test_error));
}

static void assert_fetched(const decoded *self, lf_rect area, int planes)
{
    const lf_format *format = &self->format;
    area = lf_rect_intersect(area, lf_format_bounds(format));
    for (int i = 0; i < planes * area.w * area.h; i++) {
        const int plane = i % planes,
                  x = (area.x + i / planes % area.w) >> (plane ? format->shift_x : 0),
                  y = (area.y + i / planes / area.w) >> (plane ? format->shift_y : 0);
        assert_int_equal(lf_sample(self->frame, format, plane, x, y),
                         lf_sample(self->expected, format, plane, x, y));
    }
}

static void areas_are_fetched(void **state)
{
    (void)state;
    seed_random(1);
    for (int round = 0; round < rounds(120); round++) {
        decoded self;
        decode(&self, round % LF_COUNT(packings));
        lf_rect areas[40];
        const int count = random_int(1, LF_COUNT(areas)), planes = random_int(0, 1) ? 3 : 1;
        for (int i = 0; i < count; i++)
            areas[i] = (lf_rect){random_int(-8, 80), random_int(-8, 40), random_int(0, 12),
                                 random_int(0, 12)};
        assert_ok(lf_frame_fetch(self.frame, areas, count, planes == 3, &test_error));
        for (int i = 0; i < count; i++)
            assert_fetched(&self, areas[i], planes);

        AVFrame *clone = av_frame_clone(self.frame);
        assert_ok(lf_frame_move_to_host(clone, &test_error));
        assert_null(lf_frame_device_pixels(clone));
        assert_frames_equal(clone, self.expected, "moved");
        const int downloads = self.downloads;
        assert_ok(lf_frame_fetch_all(self.frame, true, &test_error));
        assert_int_equal(self.downloads, downloads);
        av_frame_free(&clone);
        av_frame_free(&self.frame);
    }
}

static void other_packings_are_refused(void **state)
{
    (void)state;
    const lf_format format = lf_format_of(&(AVFrame){.format = AV_PIX_FMT_YUV420P});
    const enum AVPixelFormat others[] = {AV_PIX_FMT_NV21, AV_PIX_FMT_NV16, AV_PIX_FMT_P010,
                                         AV_PIX_FMT_YUYV422, AV_PIX_FMT_GRAY8};
    for (int i = 0; i < LF_COUNT(others); i++)
        assert_false(lf_packing_of(others[i], &format, &(lf_packing){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(areas_are_fetched),
        cmocka_unit_test(other_packings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
