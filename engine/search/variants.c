#include "search/variants.h"

#include "media/read/conform.h"
#include "media/tone_map.h"
#include "search/resize.h"

// A template still matches when it is stretched by less than this.
static const double slight_stretch = 0.015;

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
    // Players stretch the picture to square pixels, most of them along whichever side grows.
    const double aspect = image->is_cut ? 1 : appearance->pixel_aspect;
    const double shapes[][2] = {{1, 1}, {1 / aspect, 1}, {1, fmin(aspect, 1)}};
    // An ordinary picture is put into HDR at reference white, or was taken from a tone-mapped one.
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
