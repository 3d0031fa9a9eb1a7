#include "window/review/toolbars.h"

static void press_menu(const widget_event *event)
{
    const toolbars *self = event->owner;
    dialogs_close(self->dialogs);
    main_menus_toggle(self->menus, (main_menu)event->target->index);
}

static button menu_button(toolbars *self, const char *text, icon shape, main_menu which,
                          const char *hint)
{
    return (button){text,
                    {.owner = self, .press = press_menu, .index = (int)which, .hint = hint},
                    main_menus_current(self->menus) == which,
                    .icon = shape};
}

static button command_button(toolbars *self, const char *text, icon shape, const char *name,
                             bool is_on, const char *hint)
{
    return (button){text, command_widget(self->client, name, hint), is_on, .icon = shape};
}

static void press_select(const widget_event *event)
{
    picture_tools_toggle_selecting(event->owner, event->target->index);
}

static button select_button(toolbars *self, const char *text, icon shape, bool hides,
                            const char *hint)
{
    const selection *state = &self->tools->selection;
    return (button){text,
                    {.owner = self->tools, .press = press_select, .index = hides, .hint = hint},
                    state->is_armed && state->hides == hides,
                    .icon = shape};
}

static void press_hide(const widget_event *event)
{
    SEND(event->owner, "hide", event->target->subject, event->target->index ? "off" : "on");
}

static button hide_button(toolbars *self, const char *text, icon shape, const char *what,
                          const char *hint)
{
    const studio_view *view = client_view(self->client);
    unsigned kinds = 0;
    const bool is_on = parse_kinds(NULL, what, &kinds, &(lf_error){0})
                           ? (view->hidden_kinds & kinds) == kinds
                           : find_background_filter(&view->chain) >= 0;
    return (button){
        text,
        {.owner = self->client, .press = press_hide, .index = is_on, .subject = what, .hint = hint},
        is_on,
        .icon = shape};
}

static void press_dialog(const widget_event *event)
{
    dialogs_open(event->owner, (dialog_kind)event->target->index);
}

static button dialog_button(toolbars *self, const char *text, icon shape, dialog_kind which,
                            const char *hint)
{
    const review_view *review = &client_view(self->client)->review;
    return (button){text,
                    {.owner = self->dialogs,
                     .press = review->is_possible ? press_dialog : NULL,
                     .index = (int)which,
                     .hint = review->is_possible ? hint : "Open a file first, or use Record"},
                    self->dialogs->opened == which,
                    which == DIALOG_EXPORT && review->outcome,
                    shape};
}

void toolbars_draw(toolbars *self, SDL_FRect *room)
{
    // A review has no room for the last group of tools.
    enum { CHOICES = 7, REVIEW_BUTTONS = CHOICES + 8 };
    const studio_view *view = client_view(self->client);
    const bool reviews = view->review.outcome != NULL;
    button buttons[] = {
        hide_button(self, "Hide faces", ICON_FACE, "faces", "Blur every head"),
        hide_button(self, "Hide private text", ICON_TEXT, "private",
                    "Blur mail addresses, phone and card numbers, IP addresses and keys"),
        hide_button(self, "Hide plates", ICON_PLATE, "plates", "Blur number plates"),
        select_button(self, "Hide this", ICON_SELECT, true,
                      "Drag around a text, a logo or anything that moves"),
        hide_button(self, "Blur background", ICON_PERSON, "background", "Blur all but the people"),
        menu_button(self, "Looks", ICON_LOOK, MAIN_MENU_LOOKS, "Try a look (l)"),
        dialog_button(self, "Export", ICON_EXPORT, DIALOG_EXPORT,
                      "Write the result to a file (Ctrl-e)"),

        menu_button(self, "Camera", ICON_CAMERA, MAIN_MENU_CAMERAS, "Choose a camera (k)"),
        menu_button(self, "Open", ICON_FOLDER, MAIN_MENU_FILES, "Open a file (i)"),
        command_button(self, "Filters", ICON_SLIDERS, "panel", view->shows.panel,
                       "Edit the chain of filters (p)"),
        command_button(self, "Help", ICON_HELP, "help", view->shows.help, "List the keys (h)"),
        command_button(self, "Record", ICON_RECORD, "record", view->notices.is_recording,
                       "Start or stop recording (r)"),
        reviews
            ? dialog_button(self, "Save", ICON_SAVE, DIALOG_SAVE,
                            "Save the work as a project (Ctrl-s)")
            : select_button(self, "Find", ICON_FIND, false, "Search for a part of the picture (t)"),
        {"Boxes", box_editor_toggle_widget(self->boxes, "Add, move and delete boxes (b)"),
         .icon = ICON_BOXES},
        command_button(self, "Split", ICON_SPLIT, "split", view->shows.split,
                       "Before and after (v)"),

        command_button(self, "Pause", ICON_PAUSE, "pause", view->input.paused,
                       "Pause or go on (Space)"),
        command_button(self, "Photo", ICON_PHOTO, "snapshot", false,
                       "Save the picture as a PNG (s)"),
        command_button(self, "Mute", ICON_MUTE, "mute", view->input.is_muted,
                       "Sound off or on (m)"),
        command_button(self, "Full screen", ICON_FULL_SCREEN, "fullscreen", view->shows.full_screen,
                       "Fill the screen (f)"),
    };
    if (!reviews)
        toolbar_draw(self->ui, buttons + CHOICES, LF_COUNT(buttons) - CHOICES, room);
    toolbar_draw(self->ui, buttons, reviews ? REVIEW_BUTTONS : CHOICES, room);
}
