#include "filter/caption.h"

#include "core/memory.h"
#include "media/read/image.h"

#include <pango/pangocairo.h>

struct lf_caption {
    const char *text;
    PangoLayout *layout;
};

bool lf_caption_style_equal(const lf_caption_style *a, const lf_caption_style *b)
{
    return a->size == b->size && a->room == b->room && a->side == b->side && a->color == b->color &&
           a->backing == b->backing && strcmp(a->suffix, b->suffix) == 0;
}

static void lay_out(lf_caption *self, const lf_caption_style *style)
{
    static const PangoAlignment sides[] = {PANGO_ALIGN_LEFT, PANGO_ALIGN_CENTER, PANGO_ALIGN_RIGHT};
    char text[LF_MAX_CAPTION_BYTES + sizeof style->suffix + 1];
    snprintf(text, sizeof text, "%s%s%s", self->text, self->text[0] && style->suffix[0] ? " " : "",
             style->suffix);
    PangoFontDescription *font = pango_font_description_from_string("Inter,Sans Semi-Bold");
    pango_font_description_set_absolute_size(font, style->size * PANGO_SCALE);
    pango_layout_set_font_description(self->layout, font);
    pango_font_description_free(font);
    // Digits of one width keep a running time from jittering.
    PangoAttrList *attributes = pango_attr_list_new();
    PangoAttribute *digits = pango_attr_font_features_new("tnum");
    digits->start_index = (guint)strlen(self->text);
    pango_attr_list_insert(attributes, digits);
    pango_layout_set_attributes(self->layout, attributes);
    pango_attr_list_unref(attributes);
    pango_layout_set_text(self->layout, text, -1);
    pango_layout_set_width(self->layout,
                           FFMAX(style->room - style->size, style->size) * PANGO_SCALE);
    pango_layout_set_wrap(self->layout, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_alignment(self->layout, sides[style->side]);
}

lf_caption *lf_caption_create(const char *text, lf_error *error)
{
    const bool is_sound =
        (strlen(text) <= LF_MAX_CAPTION_BYTES ||
         lf_fail_usage(error, "a text has at most %d bytes", LF_MAX_CAPTION_BYTES)) &&
        (g_utf8_validate(text, -1, NULL) || lf_fail_usage(error, "the text is not UTF-8"));
    lf_caption *self = is_sound ? lf_alloc(1, sizeof *self, error) : NULL;
    if (!self)
        return NULL;
    // The default font map belongs to the calling thread.
    PangoFontMap *fonts = pango_cairo_font_map_new();
    PangoContext *context = pango_font_map_create_context(fonts);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    pango_cairo_context_set_font_options(context, options);
    // Pango swaps left and right for a paragraph that runs against the context's direction.
    pango_context_set_base_dir(context, PANGO_DIRECTION_NEUTRAL);
    // Otherwise the host program's locale would choose among fonts and the forms of letters.
    pango_context_set_language(context, pango_language_from_string("c"));
    *self = (lf_caption){text, pango_layout_new(context)};
    cairo_font_options_destroy(options);
    g_object_unref(context);
    g_object_unref(fonts);
    return self;
}

void lf_caption_destroy(lf_caption **caption)
{
    if (*caption)
        g_object_unref((*caption)->layout);
    free(*caption);
    *caption = NULL;
}

void lf_caption_check_fonts(lf_caption *caption, char *warning, size_t size)
{
    lay_out(caption, &(lf_caption_style){.size = 16, .room = LF_MAX_SIDE});
    const int count = pango_layout_get_unknown_glyphs_count(caption->layout);
    if (count > 0)
        snprintf(warning, size,
                 "text: no installed font has %d of its characters, which are drawn as boxes; "
                 "fonts-noto has most scripts",
                 count);
}

// Cairo's pixels are words, with the colour multiplied by alpha.
static void convert_to_rgba(AVFrame *image)
{
    for (int y = 0; y < image->height; y++) {
        uint8_t *bytes = image->data[0] + (ptrdiff_t)y * image->linesize[0];
        for (int x = 0; x < image->width; x++, bytes += 4) {
            uint32_t word;
            memcpy(&word, bytes, sizeof word);
            const uint32_t alpha = word >> 24;
            for (int i = 0; i < 3; i++)
                bytes[i] =
                    (uint8_t)(((word >> (16 - 8 * i) & 255) * 255 + alpha / 2) / FFMAX(alpha, 1));
            bytes[3] = (uint8_t)alpha;
        }
    }
}

static void paint(cairo_t *cairo, PangoLayout *layout, const lf_caption_style *style, lf_rect plate)
{
    const double corner = style->size / 4.0;
    cairo_set_operator(cairo, CAIRO_OPERATOR_CLEAR);
    cairo_paint(cairo);
    cairo_set_operator(cairo, CAIRO_OPERATOR_OVER);
    for (int i = 0; i < 4; i++)
        cairo_arc(cairo, i % 3 ? corner : plate.w - corner, i < 2 ? plate.h - corner : corner,
                  corner, i * M_PI / 2, (i + 1) * M_PI / 2);
    cairo_set_source_rgba(cairo, 0, 0, 0, style->backing);
    cairo_fill(cairo);
    cairo_set_source_rgb(cairo, (style->color >> 16) / 255.0, (style->color >> 8 & 255) / 255.0,
                         (style->color & 255) / 255.0);
    cairo_move_to(cairo, -plate.x, -plate.y);
    pango_cairo_show_layout(cairo, layout);
}

AVFrame *lf_caption_draw(lf_caption *caption, const lf_caption_style *style, lf_error *error)
{
    lay_out(caption, style);
    PangoRectangle ink, lines;
    pango_layout_get_pixel_extents(caption->layout, &ink, &lines);
    // Stacked accents may reach beyond their line.
    const int margin_x = style->size * 2 / 5, margin_y = style->size / 8;
    const int top = FFMIN(lines.y - margin_y, ink.y);
    const int bottom = FFMAX(lines.y + lines.height + margin_y, ink.y + ink.height);
    const lf_rect plate = {lines.x - margin_x, top, FFMAX(lines.width + 2 * margin_x, 1),
                           FFMAX(bottom - top, 1)};
    AVFrame *image = lf_new_image(plate.w, plate.h, error);
    if (!image)
        return NULL;
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        image->data[0], CAIRO_FORMAT_ARGB32, plate.w, plate.h, image->linesize[0]);
    cairo_t *cairo = cairo_create(surface);
    paint(cairo, caption->layout, style, plate);
    const cairo_status_t status = cairo_status(cairo);
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    if (status == CAIRO_STATUS_SUCCESS ||
        lf_fail(error, "cannot draw the text: %s", cairo_status_to_string(status)))
        convert_to_rgba(image);
    else
        av_frame_free(&image);
    return image;
}
