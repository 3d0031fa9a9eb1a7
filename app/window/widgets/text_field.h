// A field in which one line of UTF-8 is typed.
#pragma once

#include "window/widgets/ui.h"

typedef struct {
    ui_context *ui;
    char text[PATH_MAX];
    size_t cursor, first_shown; // in bytes
    bool is_selected;           // as a whole, so that what is typed replaces it
    int edits;                  // counts the changes of the text
} text_field;

// The text starts out selected.
void text_field_init(text_field *field, ui_context *ui, const char *text);

// Takes typed text and the keys that edit or paste. It ignores all other events.
void text_field_handle(text_field *field, const SDL_Event *event);

// Pastes the clipboard, or else the primary selection.
void text_field_paste(text_field *field, bool from_primary);

// The field is the owner of its widget. `placeholder` is shown while the text is empty.
void text_field_draw(text_field *field, SDL_FRect area, const char *placeholder);
