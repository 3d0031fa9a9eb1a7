// The panel that lists the chain and edits it by keys. panel.c edits; panel_view.c draws.
#pragma once

#include "studio/view.h"
#include "window/canvas.h"

typedef enum { PANEL_BROWSING, PANEL_ADDING, PANEL_TYPING } panel_mode;

// A filter's own row has the setting -1.
typedef struct {
    int entry, setting;
} panel_row;

enum { MAX_PANEL_ROWS = LF_MAX_STEPS * (LF_MAX_PARAMETERS + 3) };

// All zeros is a fresh one.
typedef struct {
    panel_mode mode;
    panel_row selected;
    int choice; // among the filters that match `typed`
    char typed[PATH_MAX];
} panel;

// Sends a command, which ends the life of the view, and gives the chain as it then is.
typedef struct {
    bool (*send)(void *self, const char *const *words, const editable_chain **chain);
    void *self;
} panel_sender;

// Takes a key or typed text. False for one that is not the panel's.
bool panel_handle(panel *self, const studio_view *view, const SDL_Event *event,
                  panel_sender sender);

// Lists the rows, and moves the selection to one of them.
int panel_rows(panel *self, const studio_view *view, panel_row rows[MAX_PANEL_ROWS]);

// The built-in filters whose names have what is typed in them, first those that begin with it.
// Null past the last.
const lf_filter *panel_match(const panel *self, int index);

// Returns its area.
SDL_FRect panel_draw(panel *self, const studio_view *view, canvas *drawing, SDL_FPoint window);
