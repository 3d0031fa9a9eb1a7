// Reads CSV as spreadsheets and editors save it: with commas, semicolons or tabs, quotes, and any
// kind of line break. The text is taken apart in place.
#pragma once

#include "core/error.h"

enum { MOST_CELLS = 256 };

typedef struct {
    char *next;
    char separator;
    int line, next_line;     // on which the last row began, and the next one will
    char *cells[MOST_CELLS]; // without the blanks around them
    int count;               // up to the last cell that is not empty
    bool is_comment;         // the row begins with #
} csv_reader;

csv_reader csv_begin(char *text);

// Takes the separator that the next line has most of.
void csv_guess_separator(csv_reader *self);

// Call while `*next` is not zero.
bool csv_read_row(csv_reader *self, lf_error *error);
