// The panel that lists the chain and edits it by keys. panel.c edits; panel_view.c draws.
#pragma once

#include "window/canvas.h"
#include "window/rack.h"

typedef enum { PANEL_CLOSED, PANEL_BROWSING, PANEL_ADDING, PANEL_TYPING } panel_mode;

// A filter's own row has the setting -1.
typedef struct {
    int slot, setting;
} panel_row;

enum { MAX_PANEL_ROWS = LF_MAX_STEPS * (LF_MAX_PARAMETERS + 3) };

// Set `rack` and leave the rest zero.
typedef struct {
    rack *rack;
    panel_mode mode;
    bool has_templates; // without any, `on` and `pad` are listed only if they are set
    panel_row selected;
    int choice; // among the filters that match `typed`
    char typed[PATH_MAX];
    lf_error refusal; // of what was typed
} panel;

typedef enum { PANEL_IGNORED, PANEL_HANDLED, PANEL_CHANGED_CHAIN, PANEL_REFUSED } panel_answer;

panel_answer panel_handle(panel *self, const SDL_Event *event);

// Lists the rows, and moves the selection to one of them.
int panel_rows(panel *self, panel_row rows[MAX_PANEL_ROWS]);

// The built-in filters whose names have what is typed in them, first those that begin with it.
// Null past the last.
const lf_filter *panel_match(const panel *self, int index);

void panel_draw(panel *self, canvas *drawing, SDL_FPoint window);
