#include "search/template.h"

#include "core/setting_names.h"
#include "media/convert.h"
#include "media/original.h"
#include "media/read/conform.h"
#include "media/read/image.h"
#include "media/write/sink.h"
#include "search/resize.h"

#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>

// A template still matches when it is stretched by less than this.
static const double slight_stretch = 0.015;

static size_t pixels_of(const lf_template *image)
{
    return (size_t)image->width * (size_t)image->height;
}

static bool set_name(lf_template *image, const char *name, lf_error *error)
{
    char *copy = strdup(name);
    if (!copy)
        return lf_fail_memory(error);
    free(image->name);
    image->name = copy;
    return true;
}

lf_template *lf_templates_add_blank(lf_templates *templates, const char *name, int width,
                                    int height, lf_error *error)
{
    lf_template image = {.width = width, .height = height};
    const size_t pixels = pixels_of(&image);
    const bool has_room =
        templates->count < LF_MAX_TEMPLATES ||
        lf_fail_usage(error, "there can be at most %d templates", LF_MAX_TEMPLATES);
    uint8_t *block = has_room && lf_list_reserve(templates, 1, error)
                         ? lf_alloc(LF_TEMPLATE_PLANES, pixels, error)
                         : NULL;
    if (!block || !set_name(&image, name, error)) {
        free(block);
        return NULL;
    }
    for (size_t plane = 0; plane < LF_TEMPLATE_PLANES; plane++)
        image.planes[plane] = block + plane * pixels;
    templates->items[templates->count] = image;
    return &templates->items[templates->count++];
}

void lf_template_plane_of(uint8_t *values, lf_template_plane plane, const AVFrame *frame,
                          lf_rect area)
{
    const lf_format format = lf_format_of(frame);
    const int swing = lf_chroma_swing(&format);
    for (int y = area.y; y < area.y + area.h; y++) {
        for (int x = area.x; x < area.x + area.w; x++) {
            if (plane == LF_LEVELS)
                *values++ = lf_gray_level(&format, lf_sample(frame, &format, 0, x, y));
            else if (plane == LF_ALPHA || format.planes == 1)
                *values++ = plane == LF_ALPHA ? 255 : 128;
            else
                *values++ =
                    av_clip_uint8(128 + (lf_sample(frame, &format, (int)plane, x >> format.shift_x,
                                                   y >> format.shift_y) -
                                         format.neutral) *
                                            255 / swing);
        }
    }
}

static lf_template *add_area(lf_templates *templates, const char *name, const AVFrame *frame,
                             lf_rect area, lf_error *error)
{
    bool ok = true;
    if (area.w < LF_MIN_PATTERN_SIDE || area.h < LF_MIN_PATTERN_SIDE)
        ok = lf_fail(error, "template %s is %dx%d; the smallest is %dx%d", name, area.w, area.h,
                     LF_MIN_PATTERN_SIDE, LF_MIN_PATTERN_SIDE);
    else if (lf_rect_area(area) > LF_MAX_PATTERN_PIXELS)
        ok = lf_fail(error, "template %s is too large: %dx%d, and the limit is %d pixels", name,
                     area.w, area.h, LF_MAX_PATTERN_PIXELS);
    lf_template *image = ok ? lf_templates_add_blank(templates, name, area.w, area.h, error) : NULL;
    for (lf_template_plane plane = 0; image && plane < LF_TEMPLATE_PLANES; plane++)
        lf_template_plane_of(image->planes[plane], plane, frame, area);
    return image;
}

static bool set_flags(lf_template *image, lf_error *error)
{
    lf_pattern pattern;
    const bool ok = lf_pattern_init(&pattern, image->width, image->height, image->planes[LF_LEVELS],
                                    image->planes[LF_ALPHA], error);
    image->is_flat = lf_pattern_is_flat(&pattern);
    image->is_transparent = pattern.mask != NULL;
    lf_pattern_free(&pattern);
    return ok;
}

bool lf_template_check_detail(const lf_template *image, lf_error *error)
{
    return !image->is_flat ||
           lf_fail(
               error, "template %s is flat: %s", image->name,
               image->is_transparent
                   ? "its opaque part is a single colour; cut it from a frame of the video instead"
                   : lf_spell_settings(
                         "it varies by less than one gray level; choose a part with detail, or "
                         "find its brightness with {{method}} ssd")
                         .text);
}

bool lf_templates_cut(lf_templates *templates, const char *name, const AVFrame *frame, lf_rect area,
                      lf_error *error)
{
    lf_template *image = add_area(templates, name, frame, area, error);
    if (!image)
        return false;
    image->is_cut = true;
    image->cut_area = area;
    image->cut_time = lf_frame_time(frame);
    if (set_flags(image, error) && lf_template_check_detail(image, error))
        return true;
    lf_templates_remove_last(templates);
    return false;
}

lf_search_options lf_template_options(const lf_template *image, const lf_search_options *general)
{
    lf_search_options options = lf_own_options_apply(&image->own, general);
    if (options.method == LF_NCC && !options.perspective && image->is_flat && image->is_transparent)
        options.method = LF_SHAPE;
    return options;
}

bool lf_template_is_mostly_outline(const lf_template *image)
{
    enum { CLEAR_STEP = 8 };
    const uint8_t *levels = image->planes[LF_LEVELS], *alpha = image->planes[LF_ALPHA];
    int64_t inner = 0, outline = 0;
    for (int i = 0; i < image->width * (image->height - 1); i++) {
        const int neighbours[2] = {(i + 1) % image->width ? i + 1 : i, i + image->width};
        for (const int *other = neighbours; other < neighbours + 2; other++) {
            outline += (alpha[i] >= 128) != (alpha[*other] >= 128);
            inner += FFMIN(alpha[i], alpha[*other]) >= 128 &&
                     abs(levels[i] - levels[*other]) >= CLEAR_STEP;
        }
    }
    return 4 * inner < outline;
}

bool lf_template_save(lf_template *image, const char *path, enum AVColorSpace matrix,
                      lf_error *error)
{
    AVFrame *frame = av_frame_alloc();
    if (!frame)
        return lf_fail_memory(error);
    frame->format = AV_PIX_FMT_YUV444P;
    frame->width = image->width;
    frame->height = image->height;
    frame->color_range = AVCOL_RANGE_JPEG;
    frame->colorspace = matrix;
    bool ok = av_frame_get_buffer(frame, 0) >= 0 || lf_fail_memory(error);
    for (int plane = 0; ok && plane < 3; plane++)
        av_image_copy_plane(frame->data[plane], frame->linesize[plane], image->planes[plane],
                            image->width, image->width, image->height);
    ok = ok && lf_save_image(frame, path, error) && set_name(image, path, error);
    image->is_cut &= !ok;
    av_frame_free(&frame);
    return ok;
}

static bool take_alpha(lf_template *image, const AVFrame *original, lf_scaler *scaler,
                       lf_error *error)
{
    if (!original || !(av_pix_fmt_desc_get(original->format)->flags & AV_PIX_FMT_FLAG_ALPHA))
        return true;
    AVFrame *rgba = lf_convert(scaler, original, AV_PIX_FMT_RGBA, error);
    if (!rgba)
        return false;
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++)
            image->planes[LF_ALPHA][y * image->width + x] =
                rgba->data[0][y * rgba->linesize[0] + 4 * x + 3];
    av_frame_free(&rgba);
    return true;
}

// A JPEG is already YUV, but perhaps by another matrix.
static AVFrame *with_matrix(const AVFrame *frame, enum AVColorSpace matrix, lf_scaler *scaler,
                            lf_error *error)
{
    AVFrame *rgb = lf_convert(scaler, frame, AV_PIX_FMT_RGB24, error);
    if (rgb)
        rgb->colorspace = matrix;
    AVFrame *result = rgb ? lf_convert(scaler, rgb, AV_PIX_FMT_YUV444P, error) : NULL;
    av_frame_free(&rgb);
    return result;
}

static bool is_same_matrix(enum AVColorSpace a, enum AVColorSpace b)
{
    double red[2], blue[2];
    lf_matrix_weights(a, &red[0], &blue[0]);
    lf_matrix_weights(b, &red[1], &blue[1]);
    return red[0] == red[1] && blue[0] == blue[1];
}

bool lf_templates_add_frame(lf_templates *templates, const char *name, const AVFrame *frame,
                            enum AVColorSpace matrix, lf_error *error)
{
    const lf_format format = lf_format_of(frame);
    const AVFrame *original = lf_frame_original(frame);
    lf_scaler scaler = {0};
    AVFrame *converted = NULL;
    bool ok = format.planes == 1 || is_same_matrix(format.matrix, matrix) ||
              (converted = with_matrix(frame, matrix, &scaler, error));
    lf_template *image = ok ? add_area(templates, name, converted ? converted : frame,
                                       lf_format_bounds(&format), error)
                            : NULL;
    ok = image && take_alpha(image, original, &scaler, error) && set_flags(image, error);
    av_frame_free(&converted);
    lf_scaler_free(&scaler);
    return ok;
}

bool lf_templates_load(lf_templates *templates, const char *path, const char *data, size_t size,
                       enum AVColorSpace matrix, lf_error *error)
{
    const lf_source_options options = {.input = {.path = path, .data = data, .size = size},
                                       .most_pixels = LF_MAX_PATTERN_PIXELS,
                                       .rgb_matrix = matrix};
    AVFrame *still = lf_read_still(options, error);
    const bool ok = still && lf_templates_add_frame(templates, path, still, matrix, error);
    av_frame_free(&still);
    return ok;
}

bool lf_templates_copy(lf_templates *copy, const lf_templates *templates, lf_error *error)
{
    for (int i = 0; i < templates->count; i++) {
        const lf_template *image = &templates->items[i];
        lf_template *twin =
            lf_templates_add_blank(copy, image->name, image->width, image->height, error);
        if (!twin)
            return false;
        twin->is_cut = image->is_cut;
        twin->cut_area = image->cut_area;
        twin->cut_time = image->cut_time;
        twin->is_flat = image->is_flat;
        twin->is_transparent = image->is_transparent;
        twin->own = image->own;
        memcpy(twin->planes[0], image->planes[0], LF_TEMPLATE_PLANES * pixels_of(image));
    }
    return true;
}

int lf_templates_common(const lf_templates *a, const lf_templates *b)
{
    int count = 0;
    for (; count < FFMIN(a->count, b->count); count++) {
        const lf_template *one = &a->items[count], *other = &b->items[count];
        if (one->width != other->width || one->height != other->height ||
            !lf_own_options_equal(&one->own, &other->own) ||
            memcmp(one->planes[0], other->planes[0], LF_TEMPLATE_PLANES * pixels_of(one)) != 0)
            break;
    }
    return count;
}

void lf_templates_remove_last(lf_templates *templates)
{
    lf_template *image = &templates->items[--templates->count];
    free(image->planes[0]);
    free(image->name);
}

void lf_templates_free(lf_templates *templates)
{
    while (templates->count > 0)
        lf_templates_remove_last(templates);
    free(templates->items);
    *templates = (lf_templates){0};
}

lf_appearance lf_appearance_of(const AVFrame *frame)
{
    lf_appearance appearance = LF_PLAIN_APPEARANCE;
    if (fabs(lf_pixel_aspect(frame) - 1) > slight_stretch)
        appearance.pixel_aspect = lf_pixel_aspect(frame);
    if (lf_is_hdr(frame))
        appearance.hdr = frame->color_trc;
    lf_frame_zoom(frame, appearance.zoom);
    return appearance;
}

bool lf_appearance_equal(const lf_appearance *a, const lf_appearance *b)
{
    return a->pixel_aspect == b->pixel_aspect && a->zoom[0] == b->zoom[0] &&
           a->zoom[1] == b->zoom[1] && a->hdr == b->hdr;
}

static void make_hdr(lf_template *image, enum AVColorTransferCharacteristic transfer,
                     enum AVColorSpace matrix, bool was_tone_mapped)
{
    double red = 0, blue = 0;
    lf_matrix_weights(matrix, &red, &blue);
    const double green = 1 - red - blue;
    for (int i = 0; i < image->width * image->height; i++) {
        uint8_t *y = &image->planes[LF_LEVELS][i], *u = &image->planes[LF_BLUE][i],
                *v = &image->planes[LF_RED][i];
        const double r = *y + 2 * (1 - red) * (*v - 128), b = *y + 2 * (1 - blue) * (*u - 128);
        double rgb[3] = {r / 255, (*y - red * r - blue * b) / green / 255, b / 255};
        lf_color_to_hdr(rgb, transfer, was_tone_mapped);
        const double luma = red * rgb[0] + green * rgb[1] + blue * rgb[2];
        *y = av_clip_uint8((int)lround(255 * luma));
        *u = av_clip_uint8((int)lround(128 + 255 * (rgb[2] - luma) / (2 * (1 - blue))));
        *v = av_clip_uint8((int)lround(128 + 255 * (rgb[0] - luma) / (2 * (1 - red))));
    }
}

static lf_template *add_resized(lf_templates *variants, const lf_template *image, lf_rect size,
                                lf_error *error)
{
    lf_template *variant = lf_templates_add_blank(variants, image->name, size.w, size.h, error);
    if (variant) {
        variant->is_flat = image->is_flat;
        variant->is_transparent = image->is_transparent;
    }
    for (lf_template_plane plane = 0; variant && plane < LF_TEMPLATE_PLANES; plane++) {
        uint8_t *values = lf_template_resize(image, plane, size, error);
        if (!values)
            return NULL;
        memcpy(variant->planes[plane], values, (size_t)lf_rect_area(size));
        free(values);
    }
    return variant;
}

bool lf_template_variants(lf_templates *variants, const lf_template *image,
                          const lf_appearance *appearance, enum AVColorSpace matrix, bool is_exact,
                          lf_error *error)
{
    // A screenshot has square pixels. Players get those by stretching either the width or the
    // height.
    const double aspect = image->is_cut ? 1 : appearance->pixel_aspect;
    const double shapes[][2] = {{1, 1}, {1 / aspect, 1}, {1, fmin(aspect, 1)}};
    // An SDR template may have been inserted into HDR video at reference white, or may be a
    // screenshot of the tone-mapped video.
    const int tones = appearance->hdr == AVCOL_TRC_UNSPECIFIED || image->is_cut ? 1 : 2 + is_exact;
    lf_rect sizes[2 * LF_COUNT(shapes)];
    for (int i = 0; i < LF_COUNT(sizes); i++) {
        const double *shape = shapes[i / 2], *zoom = i % 2 ? appearance->zoom : shapes[0];
        const lf_rect size = sizes[i] = (lf_rect){
            0, 0, (int)av_clipd(round(image->width * shape[0] * zoom[0]), 1, 2 * LF_MAX_SIDE),
            (int)av_clipd(round(image->height * shape[1] * zoom[1]), 1, 2 * LF_MAX_SIDE)};
        bool is_new = lf_rect_area(size) <= LF_MAX_PATTERN_PIXELS;
        for (int j = 0; j < i; j++)
            is_new &= sizes[j].w != size.w || sizes[j].h != size.h;
        for (int tone = i == 0; is_new && tone < tones; tone++) {
            lf_template *variant = add_resized(variants, image, size, error);
            if (!variant)
                return false;
            if (tone > 0)
                make_hdr(variant, appearance->hdr, matrix, tone == 2);
        }
    }
    return true;
}
