// Keeps the lines of a screen up to date from frame to frame, and does as little as it can for
// that. It looks for lines only where something is new, and reads only those whose pixels it has
// not seen.
#pragma once

#include "detect/text/changes.h"
#include "detect/text/ocr.h"

typedef struct lf_line_sample lf_line_sample;

// A line in the present frame.
typedef struct {
    lf_line_sample *sample; // its pixels and what they read
    int x, y;               // of those pixels
    double time;            // see lf_text_line
    lf_reading *earlier;    // until it is read: of the line that it has replaced, or null
    int caret;              // the number of its characters up to the one that was typed last, or 0
    double typed_time;
    bool was_released; // it has been in a frame in which all lines around it were read
} lf_shown_line;

typedef LF_LIST(lf_shown_line) lf_shown_lines;

// Set `ocr`, which the reader owns, and the rest to zeros.
typedef struct {
    lf_ocr *ocr;
    lf_changes changes;
    lf_shown_lines lines;              // from the top
    LF_LIST(lf_line_sample *) samples; // also of lines that are gone, since they may come back
    int64_t updates;
} lf_text_reader;

void lf_text_reader_free(lf_text_reader *reader);

typedef struct {
    lf_ocr_frame frame;
    double time;
    lf_workers *workers;
    lf_rect area;     // to which the search for lines keeps
    double budget_ms; // for reading; the lines that are left wait for the next call
} lf_text_work;

typedef struct {
    bool has_changed;    // any line, or its reading
    double reused_share; // of the area, in which no lines had to be looked for
} lf_text_news;

bool lf_text_reader_update(lf_text_reader *reader, const lf_text_work *work, lf_text_news *news,
                           lf_error *error);

// It borrows the reading.
lf_text_line lf_text_line_of(const lf_shown_line *line);
