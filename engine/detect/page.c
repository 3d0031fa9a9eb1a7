#include "detect/page.h"

#include <glib.h>

// In heights of the line: the margin of a cover at its ends, and its own height.
static const double end_margin = 0.15, cover_height = 1.15;

// Of a line whose scale is 1, in pixels.
static const double unit_height = 16;

lf_reading *lf_reading_create(const lf_character *characters, int count, lf_error *error)
{
    lf_reading *self = lf_alloc(1, sizeof *self + (size_t)count * sizeof *characters, error);
    if (!self)
        return NULL;
    self->references = 1;
    self->count = count;
    for (int i = 0; i < count; i++) {
        const uint16_t folded = lf_fold(characters[i].code);
        self->characters[i] = characters[i];
        self->confidence += characters[i].confidence / (float)count;
        self->hash = folded ? self->hash * 16777619u + folded : self->hash;
    }
    return self;
}

lf_reading *lf_reading_retain(lf_reading *reading)
{
    if (reading)
        reading->references++;
    return reading;
}

void lf_reading_release(lf_reading **reading)
{
    if (*reading && --(*reading)->references == 0)
        free(*reading);
    *reading = NULL;
}

lf_quad lf_line_quad(const lf_line_box *box, double from, double to, double stretch)
{
    const double half = stretch * box->height / 2;
    return (lf_quad){{lf_line_point(box, from, -half), lf_line_point(box, to, -half),
                      lf_line_point(box, to, half), lf_line_point(box, from, half)}};
}

double lf_line_share_within(const lf_line_box *inner, const lf_line_box *outer)
{
    if (lf_rect_area(lf_rect_intersect(lf_line_bounds(inner), lf_line_bounds(outer))) == 0)
        return 0;
    const lf_overlap overlap = lf_quad_overlap(lf_line_quad(inner, 0, inner->length, 1),
                                               lf_line_quad(outer, 0, outer->length, 1));
    return overlap.shared / overlap.first;
}

lf_page *lf_page_create(lf_error *error)
{
    lf_page *self = lf_alloc(1, sizeof *self, error);
    if (self)
        self->references = 1;
    return self;
}

lf_page *lf_page_retain(lf_page *page)
{
    if (page)
        page->references++;
    return page;
}

void lf_page_release(lf_page **page)
{
    lf_page *self = *page;
    *page = NULL;
    if (!self || --self->references > 0)
        return;
    for (int i = 0; i < self->lines.count; i++)
        lf_reading_release(&self->lines.items[i].reading);
    free(self->lines.items);
    free(self->matches.items);
    free(self->exceptions.items);
    free(self);
}

static void cover(lf_region *region, const lf_line_box *box, double from, double to)
{
    const double margin = end_margin * box->height;
    const lf_quad quad = lf_line_quad(box, from - margin, to + margin, cover_height);
    region->scale = round(1000 * box->height / unit_height) / 1000;
    region->has_corners = false;
    region->bounds = lf_quad_bounds(&quad);
    if (box->sine * box->cosine != 0)
        lf_region_set_corners(region, quad);
}

// Where the cover of a character ends on the side of its neighbour. A space is covered whole.
static double border(const lf_reading *reading, int inner, int step)
{
    const lf_character *own = &reading->characters[inner];
    const bool is_space =
        own[step].code == ' ' && inner + 2 * step >= 0 && inner + 2 * step < reading->count;
    return is_space ? 0.4 * own->place + 0.6 * own[step + step].place
                    : (own->place + own[step].place) / 2;
}

void lf_cover_span(lf_region *region, const lf_page *page, lf_text_span span)
{
    const lf_text_line *line = &page->lines.items[span.line];
    cover(region, &line->box, span.first == 0 ? 0 : border(line->reading, span.first, -1),
          !line->reading || span.end == line->reading->count
              ? line->box.length
              : border(line->reading, span.end - 1, 1));
}

void lf_cover_line(lf_region *region, const lf_line_box *box)
{
    cover(region, box, 0, box->length);
}

void lf_span_text(char *text, size_t size, const lf_page *page, lf_text_span span)
{
    enum { LONGEST_CHARACTER = 6 };
    const lf_reading *reading = page->lines.items[span.line].reading;
    size_t length = 0;
    for (int i = span.first; i < span.end && length + LONGEST_CHARACTER < size; i++)
        length += (size_t)g_unichar_to_utf8(reading->characters[i].code, text + length);
    text[length] = '\0';
}

void lf_match_text(char *text, size_t size, const lf_page *page, const lf_region *hit)
{
    lf_span_text(text, size, page, page->matches.items[hit->variant]);
}

uint16_t lf_fold(uint32_t code)
{
    if (code >= 128) {
        gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
        g_unichar_fully_decompose(code, TRUE, parts, G_N_ELEMENTS(parts));
        code =
            g_unichar_type(code) == G_UNICODE_DASH_PUNCTUATION ? '-' : g_unichar_tolower(parts[0]);
    }
    switch (code < 128 ? (uint32_t)g_ascii_tolower((char)code) : code) {
    case ' ':
    case '\t':
    case '\n':
        return 0;
    case 'o':
    case 0xf8: // a slashed zero is read as that letter
        return '0';
    case 'i':
    case 'l':
    case '|':
        return '1';
    default:
        return (uint16_t)(code < 128       ? (uint32_t)g_ascii_tolower((char)code)
                          : code < 0x10000 ? code
                                           : 0xfffd);
    }
}
