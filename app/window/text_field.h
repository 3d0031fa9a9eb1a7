// A line of UTF-8 that is being typed.
#pragma once

#include "window/widgets.h"

typedef struct {
    char text[PATH_MAX];
    size_t cursor, first_shown; // in bytes
    bool is_selected;           // as a whole, so that what is typed replaces it
    int edits;                  // counts the changes of the text
} text_field;

// The text is selected.
void field_begin(text_field *field, const char *text);

// Takes typed text, the keys that edit, and those that paste. It ignores all other events.
void field_handle(window *self, text_field *field, const SDL_Event *event);

// From the clipboard, or else from what is selected in another program.
void field_paste(window *self, text_field *field, bool from_selection);

// `prompt` stands in for an empty text.
void field_draw(window *self, text_field *field, SDL_FRect area, const char *prompt);
