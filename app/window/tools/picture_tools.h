// What the mouse does on the picture itself: it selects a rectangle for a template or a box, or it
// picks a colour. Both read the unfiltered picture, so the window shows that meanwhile. The outputs
// never get it.
#pragma once

#include "window/panels/chain_editor.h"
#include "window/tools/box_editor.h"

typedef struct {
    bool is_armed;   // the user has asked to select, and need not have pressed the button yet
    bool is_pressed; // the button went down on the picture
    bool has_moved;  // so it is a drag, and not a click
    bool hides;      // it was armed to hide something, and not to search for it
    bool adds;       // with Shift, the earlier templates stay
} selection;

// Set all but the last member.
typedef struct {
    ui_context *ui;
    studio_client *client;
    const viewport *viewport;
    menu *menu;           // a click on the picture closes it
    chain_editor *editor; // gets the colour that is picked
    box_editor *boxes;    // gets the rectangle while it is open

    selection selection;
} picture_tools;

// Whether a rectangle is being dragged or waited for.
bool picture_tools_is_selecting(const picture_tools *self);
bool picture_tools_show_unfiltered(const picture_tools *self);

// Whether a rectangle would be hidden, and not searched for.
bool picture_tools_drag_hides(const picture_tools *self);

// Starts or stops waiting for a rectangle.
void picture_tools_toggle_selecting(picture_tools *self, bool hides);
void picture_tools_drop_selection(picture_tools *self);

// Ends selecting and picking. Returns false if neither was under way.
bool picture_tools_cancel(picture_tools *self);

// Call it before any other widget is drawn. `size` is the window's.
void picture_tools_draw(picture_tools *self, SDL_FPoint size);

// Call these after all other widgets: whether none of them is under the pointer, and a preview of
// the colour that a click would pick.
bool picture_tools_has_pointer(const picture_tools *self);
void picture_tools_draw_color_preview(const picture_tools *self);
