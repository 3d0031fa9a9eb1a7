#include "window/workspace.h"

#include "core/clock.h"
#include "window/client/keys.h"
#include "window/panels/chain_panel.h"
#include "window/panels/help.h"
#include "window/panels/main_menus.h"
#include "window/panels/notices.h"
#include "window/panels/seek_bar.h"
#include "window/review/action_bar.h"
#include "window/review/dialogs.h"
#include "window/review/gallery.h"
#include "window/review/timeline.h"
#include "window/review/toolbars.h"
#include "window/tools/picture_tools.h"
#include "window/widgets/theme.h"

// The smallest sizes of the window, in units: for the compact timings, and for the full ones with
// the picture under them or beside them. A smaller window is drawn at a smaller scale.
static const SDL_FPoint min_compact = {420, 400}, min_tall = {420, 760}, min_wide = {780, 560};

// With this much width to share, the full timings leave the picture the larger part.
static const float roomy_width = 960;

static const float min_side_panel_height = 330, min_picture_width = 300;

struct workspace {
    const options *given;
    display *display;
    ui_context *ui;
    studio_client *client;
    viewport *viewport;

    menu menu;
    file_browser browser;
    main_menus menus;
    chain_editor editor;
    chain_panel chain_panel;
    scroll_state help;
    timings_panel timings;
    notice_area notices;
    box_editor boxes;
    picture_tools tools;
    previews previews;
    track_editor tracks;
    gallery gallery;
    timeline timeline;
    action_bar actions;
    dialogs dialogs;
    toolbars toolbars;

    int64_t drawn_view_serial;
    bool has_new_events; // since the last drawing, apart from the pointer's motion
    bool has_been_used;  // by a key or a click
};

workspace *workspace_create(const workspace_options *wanted, lf_error *error)
{
    workspace *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    ui_context *ui = wanted->ui;
    studio_client *client = wanted->client;
    const char *output_path = wanted->given->sink.path;
    *self = (workspace){
        .given = wanted->given,
        .display = wanted->display,
        .ui = ui,
        .client = client,
        .viewport = wanted->viewport,
        .menu = {.ui = ui},
        .browser = {.ui = ui, .menu = &self->menu},
        .menus = {client, &self->menu, &self->browser, output_path},
        .editor = {ui, client, &self->menu, .browser = &self->browser},
        .chain_panel = {ui, client, &self->editor, .format = &wanted->viewport->picture.format},
        .timings = {ui, client, .window = wanted->times},
        .notices = {ui, .output_path = output_path},
        .boxes = {ui, client, .viewport = wanted->viewport},
        .tools = {ui, client, wanted->viewport, &self->menu, &self->editor, .boxes = &self->boxes},
        .tracks = {ui, client, .viewport = wanted->viewport},
        .gallery = {ui, client, &self->previews, .tracks = &self->tracks},
        .timeline = {ui, client, &self->previews, .tracks = &self->tracks},
        .actions = {ui, client, &self->tracks, &self->tools, &self->timeline},
        .dialogs = {ui, client, &self->timeline, .browser = &self->browser},
        .toolbars = {ui, client, &self->menus, &self->tools, &self->boxes, &self->dialogs},
    };
    return self;
}

void workspace_destroy(workspace **destroyed)
{
    if (!*destroyed)
        return;
    menu_close(&(*destroyed)->menu);
    previews_close(&(*destroyed)->previews);
    free(*destroyed);
    *destroyed = NULL;
}

void workspace_input_changed(workspace *self)
{
    picture_tools_drop_selection(&self->tools);
    previews_close(&self->previews);
    track_editor_select(&self->tracks, 0);
    timeline_reset(&self->timeline);
    dialogs_close(&self->dialogs);
}

bool workspace_has_news(const workspace *self)
{
    return previews_have_news(&self->previews);
}

// The chain panel, the help and the menus have one place between them, and the control socket can
// open or close the first two at any time. This ends whatever has lost its place.
static void close_displaced(workspace *self)
{
    const view_switches *shows = &client_view(self->client)->shows;
    const bool is_main_menu = main_menus_current(&self->menus) != MAIN_MENU_NONE;
    if (!shows->panel)
        chain_editor_cancel(&self->editor);
    if (menu_is_open(&self->menu) && (is_main_menu ? shows->panel || shows->help : !shows->panel))
        menu_close(&self->menu);
    if (dialogs_take_news(&self->dialogs)) {
        menu_close(&self->menu);
        self->tools.selection.is_armed = false;
    }
    // No side panel is drawn while a selection is waited for, so opening a menu ends the wait.
    if (menu_is_open(&self->menu))
        self->tools.selection.is_armed = false;
}

// Null for another input, and once the user has taken over.
static const char *choose_demo_message(const workspace *self)
{
    const studio_view *view = client_view(self->client);
    if (view->demo == DEMO_HEAVY)
        return "This demo searches, sharpens and grades: work for a GPU. Press j for a job that "
               "suits the CPU.";
    if (view->demo == DEMO_LIGHT)
        return "One light filter: copying the frame to a GPU takes longer than the work. Press j "
               "to go back.";
    const bool is_untouched = !self->has_been_used && !view->is_export &&
                              !self->given->processing.source.input.path &&
                              view->input.serial == FIRST_INPUT;
    return is_untouched ? "This is the demo. Choose a camera, open a file or try a look." : NULL;
}

// The most urgent message, or null.
static const char *choose_message(const workspace *self)
{
    const studio_view *view = client_view(self->client);
    const ui_message *own = ui_last_message(self->ui);
    const double now = lf_now_ms(), own_until_ms = own->since_ms + MESSAGE_MS,
                 studio_until_ms = view->notices.message_until_ms;
    const bool shows_controls = view->shows.overlay || view->shows.panel ||
                                menu_is_open(&self->menu) || self->boxes.is_open;
    if (!self->boxes.is_open && (self->tools.selection.is_armed ||
                                 (shows_controls && picture_tools_is_selecting(&self->tools))))
        return picture_tools_drag_hides(&self->tools)
                   ? "Drag around what to hide. Only this window shows the picture unfiltered."
                   : "Drag around what to search for. Only this window shows the picture "
                     "unfiltered.";
    if (now < own_until_ms && own_until_ms > studio_until_ms)
        return own->text;
    if (now < studio_until_ms && (shows_controls || view->input.is_lost))
        return view->notices.message;
    if (chain_editor_is_picking(&self->editor))
        return "Click a colour. Only this window shows the picture unfiltered.";
    if (ui_hint(self->ui))
        return ui_hint(self->ui);
    return view->shows.overlay && !self->boxes.is_open ? choose_demo_message(self) : NULL;
}

static float scale_to_fit(const display *screen, SDL_FPoint units)
{
    return fminf((float)screen->width / units.x, (float)screen->height / units.y);
}

static float choose_scale(const workspace *self)
{
    const display *screen = self->display;
    const view_switches *shows = &client_view(self->client)->shows;
    const float by_window = roundf(scale_to_fit(screen, (SDL_FPoint){720, 720}) * 16) / 16;
    const float wanted = self->given->overlay_scale > 0 ? (float)self->given->overlay_scale
                                                        : fmaxf(by_window, 0.75f * screen->density);
    return fminf(wanted, shows->overlay && shows->form == OVERLAY_FULL
                             ? fmaxf(scale_to_fit(screen, min_tall), scale_to_fit(screen, min_wide))
                             : scale_to_fit(screen, min_compact));
}

// Zero if none is open.
static float side_panel_width(const workspace *self)
{
    const view_switches *shows = &client_view(self->client)->shows;
    return dialogs_are_open(&self->dialogs)            ? panel_width
           : shows->help                               ? help_width
           : menu_is_open(&self->menu) || shows->panel ? panel_width
                                                       : 0;
}

static void draw_side_panel(workspace *self, SDL_FRect room)
{
    const view_switches *shows = &client_view(self->client)->shows;
    if (menu_is_open(&self->menu))
        menu_draw(&self->menu, room);
    else if (dialogs_are_open(&self->dialogs))
        dialogs_draw(&self->dialogs, room);
    else if (shows->help)
        help_draw(self->ui, self->client, &self->help, room);
    else if (shows->panel)
        chain_panel_draw(&self->chain_panel, room);
}

static float picture_width_in(const workspace *self, SDL_FRect room)
{
    return fminf(room.w, room.h * (float)self->viewport->picture.aspect);
}

// The timings take the left of the room or its top, whichever leaves the larger picture.
// `is_narrow` says that a side panel will lie over the rest of the room.
static void draw_timings(workspace *self, SDL_FRect *room, SDL_FPoint size, bool is_narrow)
{
    const overlay_form form = client_view(self->client)->shows.form;
    const bool fits_full =
        side_panel_width(self) == 0 || room->w >= timings_width + gap + compact_width;
    const bool is_full = self->timings.is_full =
        form == OVERLAY_FULL
            ? fits_full
            : form == OVERLAY_AUTO && room->w >= roomy_width && size.y >= min_wide.y;
    if (is_narrow && room->h < compact_timings_height + min_side_panel_height)
        return;
    (is_full ? timings_draw_full : timings_draw_compact)(&self->timings);
    SDL_FRect beside = *room;
    take_left(&beside, is_full ? timings_width : compact_width);
    take_top(room, is_full ? full_timings_height : compact_timings_height);
    if (!is_narrow && picture_width_in(self, beside) > picture_width_in(self, *room))
        *room = beside;
}

static bool shows_review(const workspace *self)
{
    const studio_view *view = client_view(self->client);
    return view->review.outcome && view->shows.overlay && !self->boxes.is_open;
}

// The gallery lies under the compact timings, at the left of the room.
static void draw_review_column(workspace *self, SDL_FRect *room)
{
    SDL_FRect column = {room->x, room->y, compact_width, room->h};
    self->timings.is_full = false;
    timings_draw_compact(&self->timings);
    take_top(&column, compact_timings_height);
    gallery_draw(&self->gallery, column);
    take_left(room, compact_width);
}

// Each panel takes its place from the room that the ones before it have left, so none overlap.
// Returns what remains for the picture.
static SDL_FRect draw_panels(workspace *self, SDL_FPoint size)
{
    const studio_view *view = client_view(self->client);
    const bool has_bars = view->shows.overlay || self->boxes.is_open,
               has_timings = view->shows.overlay && !self->boxes.is_open,
               reviews = shows_review(self);
    SDL_FRect room = {margin, margin, size.x - 2 * margin, size.y - 2 * margin};
    if (has_bars && !reviews)
        seek_bar_draw(self->ui, self->client, &room);
    if (self->boxes.is_open)
        box_editor_draw_timeline(&self->boxes, &room);
    if (has_timings && !view->is_export)
        toolbars_draw(&self->toolbars, &room);
    if (reviews)
        timeline_draw(&self->timeline, &room);

    const float side_width = self->tools.selection.is_armed ? 0 : side_panel_width(self);
    const bool is_beside = side_width > 0 && room.w >= side_width + gap + compact_width,
               is_over = side_width > 0 && !is_beside;
    if (is_beside) {
        take_right(&room, side_width);
        draw_side_panel(self, (SDL_FRect){room.x + room.w + gap, room.y, side_width, room.h});
    }
    const SDL_FRect without_bars = {0, 0, is_beside ? room.x + room.w : size.x, size.y};
    const bool has_actions =
        has_timings && action_bar_draw(&self->actions, choose_message(self), &room);
    if (reviews && view->shows.form != OVERLAY_FULL && !is_over &&
        room.w >= compact_width + min_picture_width)
        draw_review_column(self, &room);
    else if (has_timings)
        draw_timings(self, &room, size, is_over);
    notices_draw(&self->notices, view, size, &room);
    if (!has_actions)
        notices_draw_message(self->ui, choose_message(self), &room);
    notices_draw_badges(&self->notices, view, &room);
    // A panel that has no room but on the picture gives way to a selection.
    if (is_over && !picture_tools_is_selecting(&self->tools))
        draw_side_panel(self, room);
    return has_bars ? room : without_bars;
}

static SDL_SystemCursor choose_cursor(const workspace *self)
{
    const widget *under = ui_widget_under_pointer(self->ui);
    if (picture_tools_has_pointer(&self->tools))
        return picture_tools_show_unfiltered(&self->tools) ? SDL_SYSTEM_CURSOR_CROSSHAIR
                                                           : SDL_SYSTEM_CURSOR_ARROW;
    return under && (under->press || under->drag) ? SDL_SYSTEM_CURSOR_HAND
                                                  : SDL_SYSTEM_CURSOR_ARROW;
}

// The picture stays where it is during a drag on it.
static bool is_dragging_on_picture(const workspace *self)
{
    const widget *held = ui_held_widget(self->ui);
    return held && (held->owner == &self->tools || held->owner == &self->boxes ||
                    held->owner == &self->tracks);
}

// Returns whether the panels have left the picture another room than it was drawn in.
static bool draw(workspace *self)
{
    const bool is_unfiltered =
        viewport_has_frame(self->viewport) && picture_tools_show_unfiltered(&self->tools);
    display_begin(self->display);
    viewport_draw_picture(self->viewport, self->display, is_unfiltered);
    const SDL_FPoint size = ui_begin(self->ui, self->display, choose_scale(self));
    picture_tools_draw(&self->tools, size);
    box_editor_draw_boxes(&self->boxes);
    if (!is_unfiltered && shows_review(self) && viewport_has_frame(self->viewport))
        track_editor_draw(&self->tracks);
    if (!is_unfiltered)
        viewport_draw_marks(self->viewport);
    const SDL_FRect room = draw_panels(self, size);
    const bool has_moved = !is_dragging_on_picture(self) && viewport_move(self->viewport, room);
    picture_tools_draw_color_preview(&self->tools);
    ui_end(self->ui);
    return has_moved;
}

void workspace_draw(workspace *self)
{
    close_displaced(self);
    self->drawn_view_serial = client_view_serial(self->client);
    self->has_new_events = false;
    if (shows_review(self) && viewport_has_frame(self->viewport))
        previews_begin_drawing(&self->previews, &client_view(self->client)->input);
    if (draw(self))
        draw(self);
    display_set_cursor(self->display, choose_cursor(self));
}

// The field that takes what is typed, or null.
static text_field *focused_field(workspace *self)
{
    return menu_is_open(&self->menu)          ? menu_field(&self->menu)
           : dialogs_are_open(&self->dialogs) ? dialogs_field(&self->dialogs)
                                              : chain_editor_field(&self->editor);
}

// Offers a key or typed text to the side panel, except during a selection.
static bool side_panel_handle(workspace *self, const SDL_Event *event)
{
    if (picture_tools_is_selecting(&self->tools))
        return false;
    if (menu_is_open(&self->menu))
        return menu_handle(&self->menu, event);
    if (dialogs_are_open(&self->dialogs))
        return dialogs_handle(&self->dialogs, event);
    return client_view(self->client)->shows.panel && chain_editor_handle(&self->editor, event);
}

// Escape ends one thing at a time, and quits only when nothing else is left.
static void handle_escape(workspace *self)
{
    const view_switches shows = client_view(self->client)->shows;
    if (picture_tools_cancel(&self->tools))
        return;
    if (menu_is_open(&self->menu))
        menu_close(&self->menu);
    else if (dialogs_are_open(&self->dialogs))
        dialogs_escape(&self->dialogs);
    else if (chain_editor_field(&self->editor))
        chain_editor_cancel(&self->editor);
    else if (shows.panel || shows.help)
        SEND(self->client, shows.panel ? "panel" : "help", "off");
    else if (self->boxes.is_open)
        box_editor_toggle(&self->boxes);
    else if (track_editor_has_selection(&self->tracks))
        track_editor_select(&self->tracks, 0);
    else if (shows.full_screen)
        SEND(self->client, "fullscreen", "off");
    else
        SEND(self->client, "quit", "ask");
}

// These keys act on a part of the window. Those that only send a command are in client/keys.c.
static void handle_window_key(workspace *self, SDL_Keycode key)
{
    if (key == SDLK_k || key == SDLK_l)
        main_menus_toggle(&self->menus, key == SDLK_k ? MAIN_MENU_CAMERAS : MAIN_MENU_LOOKS);
    else if (key == SDLK_t)
        picture_tools_toggle_selecting(&self->tools, false);
    else if (key == SDLK_b)
        box_editor_toggle(&self->boxes);
    else if (key == SDLK_DELETE)
        track_editor_send(&self->tracks, "delete-track", NULL);
    else if (key == SDLK_d)
        timings_switch_form(&self->timings);
    else if (key == SDLK_PAGEUP || key == SDLK_PAGEDOWN)
        scroll_by(&self->help, key == SDLK_PAGEUP ? -self->help.shown : self->help.shown);
}

static void handle_control_key(workspace *self, SDL_Keysym key)
{
    if (key.sym == SDLK_z || key.sym == SDLK_y)
        SEND(self->client, key.sym == SDLK_z && !(key.mod & KMOD_SHIFT) ? "undo" : "redo");
    else if (key.sym == SDLK_e || key.sym == SDLK_s)
        dialogs_open(&self->dialogs, key.sym == SDLK_e ? DIALOG_EXPORT : DIALOG_SAVE);
}

static void handle_key(workspace *self, SDL_Event event)
{
    const SDL_Keycode key = event.key.keysym.sym = keys_code_of(event.key.keysym);
    // With AltGr a key only types: on a Czech keyboard, f gives [ and g gives ].
    if (event.key.keysym.mod & (KMOD_ALT | KMOD_MODE | KMOD_GUI))
        return;
    self->has_been_used = true;
    if ((event.key.keysym.mod & KMOD_CTRL) && !focused_field(self)) {
        handle_control_key(self, event.key.keysym);
    } else if (key == SDLK_ESCAPE) {
        if (!event.key.repeat)
            handle_escape(self);
    } else if (!keys_types_bound_character() && !side_panel_handle(self, &event) &&
               !box_editor_handle_key(&self->boxes, key)) {
        keys_send_key(self->client, key, event.key.repeat);
        if (!event.key.repeat)
            handle_window_key(self, key);
    }
}

static void handle_text(workspace *self, SDL_Event event)
{
    const SDL_Keycode character = keys_character_of(event.text.text);
    if (!focused_field(self))
        snprintf(event.text.text, sizeof event.text.text, "%c", character);
    if (side_panel_handle(self, &event))
        return;
    // If the key event opened this menu, its field would get the letter.
    if (character == 'i')
        main_menus_toggle(&self->menus, MAIN_MENU_FILES);
    keys_send_character(self->client, character);
}

// Returns whether the window has to be drawn again.
static bool move_pointer(workspace *self, int x, int y)
{
    // The preview of a colour follows the pointer.
    return ui_move_pointer(self->ui, display_pixel_at(self->display, x, y)) ||
           chain_editor_is_picking(&self->editor);
}

static void press_left_button(workspace *self, int clicks)
{
    const widget *target = ui_widget_under_pointer(self->ui);
    const text_field *field = chain_editor_field(&self->editor);
    self->has_been_used = true;
    if (field && (!target || target->owner != field))
        chain_editor_leave_field(&self->editor);
    ui_press(self->ui, clicks);
}

static void handle_button(workspace *self, const SDL_MouseButtonEvent *event)
{
    const bool is_down = event->state == SDL_PRESSED;
    text_field *field = focused_field(self);
    if (!ui_pointer(self->ui)->is_down)
        move_pointer(self, event->x, event->y);
    if (event->button == SDL_BUTTON_LEFT && is_down)
        press_left_button(self, event->clicks);
    else if (event->button == SDL_BUTTON_LEFT)
        ui_release(self->ui);
    else if (is_down && field && event->button <= SDL_BUTTON_RIGHT)
        text_field_paste(field, event->button == SDL_BUTTON_MIDDLE);
    else if (is_down && event->button == SDL_BUTTON_RIGHT)
        SEND(self->client, "overlay");
}

static void handle_drop(workspace *self, char *path)
{
    if (!file_browser_take_drop(&self->browser, path) &&
        client_open_file(self->client, path, true) && file_browser_lists_any_file(&self->browser))
        menu_close(&self->menu);
    SDL_free(path);
}

// Widgets are found where they were last drawn. If an earlier event or a new view may have moved
// them, they are drawn again before a click or the first turn of the wheel looks for one.
static void refresh_widgets(workspace *self, const SDL_Event *event)
{
    const bool are_stale =
        self->has_new_events || self->drawn_view_serial != client_view_serial(self->client);
    if (are_stale && (event->type == SDL_MOUSEBUTTONDOWN ||
                      (event->type == SDL_MOUSEWHEEL && !ui_pointer(self->ui)->has_scrolled)))
        workspace_draw(self);
}

bool workspace_handle_event(workspace *self, const SDL_Event *event)
{
    close_displaced(self);
    if (event->type == SDL_MOUSEMOTION)
        return move_pointer(self, event->motion.x, event->motion.y);
    refresh_widgets(self, event);
    self->has_new_events = true;
    if (event->type == SDL_KEYDOWN)
        handle_key(self, *event);
    else if (event->type == SDL_TEXTINPUT)
        handle_text(self, *event);
    else if (event->type == SDL_MOUSEBUTTONDOWN || event->type == SDL_MOUSEBUTTONUP)
        handle_button(self, &event->button);
    else if (event->type == SDL_MOUSEWHEEL)
        ui_scroll(self->ui, event->wheel.y);
    else if (event->type == SDL_WINDOWEVENT && event->window.event == SDL_WINDOWEVENT_LEAVE)
        ui_leave(self->ui);
    else if (event->type == SDL_DROPFILE)
        handle_drop(self, event->drop.file);
    else if (event->type == SDL_QUIT)
        SEND(self->client, "quit", "ask");
    return true;
}
