// The commands that choose what the window shows.
#include "studio/commands/commands.h"

const char *overlay_name(const view_switches *shows)
{
    static const char *const names[] = {
        [OVERLAY_AUTO] = "auto", [OVERLAY_FULL] = "full", [OVERLAY_COMPACT] = "compact"};
    return shows->overlay ? names[shows->form] : "off";
}

bool show_overlay(studio *self, command_call *call, lf_error *error)
{
    view_switches *shows = &self->view.shows;
    const char *text = call->arguments[0];
    self->view.notices.message_until_ms = 0;
    for (overlay_form form = OVERLAY_AUTO; text && form < OVERLAY_OFF; form++) {
        if (strcmp(text, overlay_name(&(view_switches){.overlay = true, .form = form})) == 0) {
            shows->overlay = true;
            shows->form = form;
            return true;
        }
    }
    return read_switch(text, &shows->overlay, error) ||
           lf_fail_usage(error, "overlay takes on, off, auto, full or compact, not '%s'", text);
}

bool show_help(studio *self, command_call *call, lf_error *error)
{
    view_switches *shows = &self->view.shows;
    const bool ok = read_switch(call->arguments[0], &shows->help, error);
    shows->panel &= !shows->help;
    return ok;
}

bool show_panel(studio *self, command_call *call, lf_error *error)
{
    view_switches *shows = &self->view.shows;
    const bool ok = read_switch(call->arguments[0], &shows->panel, error);
    shows->help &= !shows->panel;
    return ok;
}

bool show_split(studio *self, command_call *call, lf_error *error)
{
    view_switches *shows = &self->view.shows;
    const char *text = call->arguments[0];
    if (!text || !strchr(text, '.'))
        return read_switch(text, &shows->split, error);
    const bool ok = read_number(text, 0, 1, &shows->split_share, error);
    shows->split |= ok;
    return ok;
}

bool show_full_screen(studio *self, command_call *call, lf_error *error)
{
    return read_switch(call->arguments[0], &self->view.shows.full_screen, error);
}
