// The lines of text in a frame, as plain data. Frames that show the same text share one page, and
// pages share the readings of the lines that they have in common. Neither changes once it is made.
#pragma once

#include "frame/region.h"

#include <stdatomic.h>

// A reading whose confidence is lower may be of something that is no text, or is half hidden.
#define LF_SURE_READING 0.85f

typedef struct {
    uint32_t code; // Unicode's
    float place;   // of its middle, in pixels from the start of its line
    float confidence;
} lf_character;

typedef struct {
    atomic_int references;
    float confidence; // the mean of its characters'; 0 without any
    uint32_t hash;    // of the folded characters
    int count;
    lf_character characters[];
} lf_reading;

lf_reading *lf_reading_create(const lf_character *characters, int count, lf_error *error);
lf_reading *lf_reading_retain(lf_reading *reading);
void lf_reading_release(lf_reading **reading);

// A rectangle that may be turned, in the direction in which its text is read.
typedef struct {
    float x, y; // the middle of the side at which the text begins
    float cosine, sine;
    float length, height;
} lf_line_box;

// The point that lies so far along the line, and so far below its middle.
static inline lf_point lf_line_point(const lf_line_box *box, double along, double below)
{
    return (lf_point){box->x + along * box->cosine - below * box->sine,
                      box->y + along * box->sine + below * box->cosine};
}

// The inverse: x is along the line, and y below it.
static inline lf_point lf_line_place(const lf_line_box *box, lf_point point)
{
    const double right = point.x - box->x, down = point.y - box->y;
    return (lf_point){right * box->cosine + down * box->sine,
                      down * box->cosine - right * box->sine};
}

// The part between two places along the line, with its height multiplied by `stretch`.
lf_quad lf_line_quad(const lf_line_box *box, double from, double to, double stretch);

static inline lf_rect lf_line_bounds(const lf_line_box *box)
{
    const lf_quad quad = lf_line_quad(box, 0, box->length, 1);
    return lf_quad_bounds(&quad);
}

// The share of the first box that lies within the second.
double lf_line_share_within(const lf_line_box *inner, const lf_line_box *outer);

typedef struct {
    lf_line_box box;
    lf_reading *reading; // null while the line waits to be read
    double time;         // when its pixels came to be as they are, wherever that was
} lf_text_line;

// Some characters of one line.
typedef struct {
    int line, first, end;
} lf_text_span;

typedef LF_LIST(lf_text_span) lf_text_spans;

typedef struct {
    atomic_int references;
    LF_LIST(lf_text_line) lines; // from the top
    lf_text_spans matches;       // a hit's variant is its index here
    lf_text_spans exceptions;    // that the user wants to stay visible
} lf_page;

lf_page *lf_page_create(lf_error *error);
lf_page *lf_page_retain(lf_page *page);
void lf_page_release(lf_page **page);

// Sets the region's place and scale, so that it covers the span with a margin. A line that is
// turned gives it corners.
void lf_cover_span(lf_region *region, const lf_page *page, lf_text_span span);

// The same for all of a line, whether it is read or not.
void lf_cover_line(lf_region *region, const lf_line_box *box);

// What a span or a hit says, in UTF-8, cut off if it does not fit.
void lf_span_text(char *text, size_t size, const lf_page *page, lf_text_span span);
void lf_match_text(char *text, size_t size, const lf_page *page, const lf_region *hit);

// Gives one value for the characters that may be read for each other: both cases of a letter, with
// or without accents, and look-alikes such as O and 0. It is 0 for a space.
uint16_t lf_fold(uint32_t code);
