// Tells number plates among the lines of a page, by their shape and their characters. The rules
// are loose, so that they hold for any country, and so take many signs for plates too.
#pragma once

#include "detect/page.h"

// What scores less may be a part of a plate, or a blurred one.
#define LF_PLATE_SCORE 0.7

typedef struct {
    lf_region region; // around the whole plate; it has no label
    lf_text_span text;
} lf_plate;

typedef LF_LIST(lf_plate) lf_plates;

bool lf_find_plates(const lf_page *page, lf_plates *plates, lf_error *error);
