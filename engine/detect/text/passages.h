// Joins a page's lines into the texts that a reader would see in them: the detector splits a row at
// each wide gap, and knows nothing of wrapping.
#pragma once

#include "detect/page.h"

// One character of a passage.
typedef struct {
    uint32_t code;
    float confidence;
    int line, index; // where it is in the page; the line is -1 for what joins two lines
    bool may_wrap;   // it is a newline that may stand for a space
    bool may_vanish; // it may stand within a word
} lf_glyph;

typedef LF_LIST(lf_glyph) lf_passage;

typedef bool lf_passage_visitor(void *user, const lf_passage *passage, lf_error *error);

// Visits each block of rows, one below the other, with newlines between them. It also visits each
// row with the next one to its right, with a tab between them, as in a form or a table.
bool lf_visit_passages(const lf_page *page, lf_passage_visitor *visit, void *user, lf_error *error);
