#include "detect/text/passages.h"

#include <glib.h>

// In heights of a line: the widest gap within a row and between two cells, the gap under which the
// detector may have cut a word, and the range of distances between two rows of a block.
static const double widest_gap = 2, widest_cell_gap = 30, narrow_gap = 0, nearest_row = 0.55,
                    farthest_row = 2.2, farthest_in_paragraph = 1.7;

enum { SHORTEST_WRAPPED_ROW = 12 };

// All are indices of lines, or -1. A row is known by its first line.
typedef struct {
    int next;  // in its row
    int last;  // of a row
    int below; // the next row of a row's block
    bool is_continued, is_below;
} links;

typedef struct {
    const lf_text_line *lines;
    int count;
    links *links;
    lf_passage passage;
} layout;

static bool has_text(const lf_text_line *line)
{
    return line->reading && line->reading->count > 0;
}

// Where the other line begins, as seen from this one and in its heights. False if the two cannot be
// parts of one text.
static bool locate(const lf_text_line *own, const lf_text_line *other, lf_point *place)
{
    const lf_line_box *a = &own->box, *b = &other->box;
    const lf_point start = lf_line_place(a, lf_line_point(b, 0, 0));
    *place = (lf_point){start.x / a->height, start.y / a->height};
    return own != other && has_text(own) && has_text(other) &&
           a->cosine * b->cosine + a->sine * b->sine > 0.98f &&
           fmaxf(a->height, b->height) < 2 * fminf(a->height, b->height);
}

// The nearest line to the right that begins a row, or -1.
static int find_beside(const layout *self, int index, double widest)
{
    const lf_text_line *own = &self->lines[index];
    int best = -1;
    for (int i = 0; i < self->count; i++) {
        lf_point place;
        if (self->links[i].is_continued || !locate(own, &self->lines[i], &place))
            continue;
        const double gap = place.x - own->box.length / own->box.height;
        if (fabs(place.y) < 0.5 && place.x > 0 && gap > -1 && gap < widest) {
            best = i;
            widest = gap;
        }
    }
    return best;
}

// In heights of the line `from`.
static double end_of_row(const layout *self, int row, int from)
{
    const lf_line_box *last = &self->lines[self->links[row].last].box,
                      *own = &self->lines[from].box;
    return lf_line_place(own, lf_line_point(last, last->length, 0)).x / own->height;
}

static int find_below(const layout *self, int row)
{
    const double end = end_of_row(self, row, row);
    double least = INFINITY;
    int best = -1;
    for (int i = 0; i < self->count; i++) {
        lf_point place;
        if (self->links[i].is_continued || self->links[i].is_below ||
            !locate(&self->lines[row], &self->lines[i], &place) || place.y < nearest_row ||
            place.y > farthest_row || place.x > end || end_of_row(self, i, row) < 0)
            continue;
        const double distance = place.y + fabs(place.x) / 100;
        best = distance < least ? i : best;
        least = fmin(least, distance);
    }
    return best;
}

static void link_lines(layout *self)
{
    links *all = self->links;
    for (int i = 0; i < self->count; i++)
        if ((all[i].next = find_beside(self, i, widest_gap)) >= 0)
            all[all[i].next].is_continued = true;
    for (int i = 0; i < self->count; i++)
        for (all[i].last = i; !all[i].is_continued && all[all[i].last].next >= 0;)
            all[i].last = all[all[i].last].next;
    for (int i = 0; i < self->count; i++)
        if (!all[i].is_continued && (all[i].below = find_below(self, i)) >= 0)
            all[all[i].below].is_below = true;
}

static bool append_joint(layout *self, lf_glyph joint, lf_error *error)
{
    joint.confidence = 1;
    joint.line = -1;
    return lf_list_push(&self->passage, joint, error);
}

static bool append_row(layout *self, int row, lf_error *error)
{
    bool ok = true;
    for (int index = row; ok && index >= 0; index = self->links[index].next) {
        const lf_text_line *line = &self->lines[index];
        for (int i = 0; ok && i < line->reading->count; i++) {
            const lf_character *own = &line->reading->characters[i];
            ok = lf_list_push(&self->passage,
                              ((lf_glyph){own->code, own->confidence, index, .index = i}), error);
        }
        lf_point place;
        if (ok && self->links[index].next >= 0 &&
            locate(line, &self->lines[self->links[index].next], &place))
            ok = append_joint(
                self,
                (lf_glyph){' ', .may_vanish =
                                    place.x - line->box.length / line->box.height < narrow_gap},
                error);
    }
    return ok;
}

static double pitch_of(const lf_reading *reading)
{
    return (reading->characters[reading->count - 1].place - reading->characters[0].place) /
           (float)FFMAX(reading->count - 1, 1);
}

// It goes by the letters within words, since spaces are often left out of a reading.
static bool is_monospaced(const lf_reading *reading)
{
    double sums[2] = {0}, counts[2] = {0};
    for (int i = 1; i + 1 < reading->count; i++) {
        const lf_character *own = &reading->characters[i];
        const bool is_narrow = own->code < 128 && strchr("iltfrjI1.,:;/", (int)own->code);
        if (own[-1].code != ' ' && own->code != ' ' && own[1].code != ' ') {
            sums[is_narrow] += own[1].place - own[-1].place;
            counts[is_narrow]++;
        }
    }
    return sums[1] * counts[0] >= 0.92 * sums[0] * counts[1];
}

// A terminal wraps anywhere, but a page breaks only a word that is long or has marks in it.
static bool may_break_word(const lf_reading *reading)
{
    for (int i = reading->count - 1; i >= 0; i--) {
        const uint32_t code = reading->characters[i].code;
        if (code == ' ')
            return is_monospaced(reading);
        const bool ends_clause =
            i == reading->count - 1 && code < 128 && strchr(".,:;!", (int)code);
        if (!g_unichar_isalpha(code) && !ends_clause)
            return true;
    }
    return true;
}

static double first_word_length(const lf_text_line *line)
{
    for (int i = 0; i < line->reading->count; i++)
        if (line->reading->characters[i].code == ' ')
            return line->reading->characters[i].place;
    return line->box.length;
}

// Where the longest row of its paragraph ends, in its heights. The paragraph has the rows of its
// block that follow each other closely, and begin where the next one does.
static double margin_of(const layout *self, int first, int row)
{
    const lf_text_line *next = &self->lines[self->links[row].below];
    double margin = -INFINITY;
    bool has_passed = false;
    for (int own = first; own >= 0; own = self->links[own].below) {
        const int below = self->links[own].below;
        lf_point place = {0};
        (void)locate(next, &self->lines[own], &place);
        if (own == row || fabs(place.x) < 1)
            margin = fmax(margin, end_of_row(self, own, row));
        if (own != row && below >= 0 && locate(&self->lines[own], &self->lines[below], &place) &&
            place.y > farthest_in_paragraph) {
            if (has_passed)
                break;
            margin = -INFINITY;
        }
        has_passed |= own == row;
    }
    return margin;
}

static bool append_break(layout *self, int first, int row, int length, lf_error *error)
{
    const lf_reading *last = self->lines[self->links[row].last].reading;
    const double height = self->lines[row].box.height,
                 room = (margin_of(self, first, row) - end_of_row(self, row, row)) * height;
    const uint32_t end = last->characters[last->count - 1].code;
    const bool may_wrap = length >= SHORTEST_WRAPPED_ROW &&
                          room < first_word_length(&self->lines[self->links[row].below]) + height,
               is_full = room < 1.5 * fmax(pitch_of(last), height / 2);
    return append_joint(self,
                        (lf_glyph){'\n', .may_wrap = may_wrap,
                                   .may_vanish = may_wrap && (end == '-' || end == '?' ||
                                                              (is_full && may_break_word(last)))},
                        error);
}

static bool append_block(layout *self, int first, lf_error *error)
{
    bool ok = true;
    for (int row = first; ok && row >= 0; row = self->links[row].below) {
        const int start = self->passage.count;
        ok = append_row(self, row, error) &&
             (self->links[row].below < 0 ||
              append_break(self, first, row, self->passage.count - start, error));
    }
    return ok;
}

bool lf_visit_passages(const lf_page *page, lf_passage_visitor *visit, void *user, lf_error *error)
{
    layout self = {page->lines.items, page->lines.count,
                   .links = lf_alloc((size_t)page->lines.count + 1, sizeof(links), error)};
    bool ok = self.links != NULL;
    if (ok)
        link_lines(&self);
    for (int row = 0; ok && row < self.count; row++) {
        if (self.links[row].is_continued || !has_text(&self.lines[row]))
            continue;
        self.passage.count = 0;
        ok = self.links[row].is_below ||
             (append_block(&self, row, error) && visit(user, &self.passage, error));
        const int cell = find_beside(&self, self.links[row].last, widest_cell_gap);
        self.passage.count = 0;
        ok = ok &&
             (cell < 0 || (append_row(&self, row, error) &&
                           append_joint(&self, (lf_glyph){.code = '\t'}, error) &&
                           append_row(&self, cell, error) && visit(user, &self.passage, error)));
    }
    free(self.links);
    free(self.passage.items);
    return ok;
}
