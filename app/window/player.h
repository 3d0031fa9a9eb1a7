// The interactive window: plays the input through the active backend, and measures the idle one in
// the gaps between frames. player.c runs it, and controls.c answers keys and the mouse.
#pragma once

#include "reports.h"
#include "window/overlay.h"
#include "window/playback.h"
#include "window/side.h"

typedef struct {
    const options *given;
    display display;
    canvas *canvas;
    picture picture;
    lf_hardware hardware;
    playback playback;
    reports reports;

    lf_chain steps; // with those that are switched off
    bool step_is_on[LF_MAX_STEPS];
    recipe recipe;
    side sides[SIDE_COUNT];
    side_index chosen, active; // they differ while the chosen one is being prepared
    bool gpu_failure_shown;
    double next_sample_ms;

    lf_matches matches, idle_matches;
    lf_follower follower;
    int followed_version; // of the templates that its tracks belong to
    lf_boxes boxes;
    AVFrame *cut_outs[LF_MAX_TEMPLATES]; // of the dragged templates that no file holds yet
    bool unprocessed; // the current frame has not been through the current settings
    bool uncounted;   // nor through any
    bool undrawn, hides_overlay, shows_help, dragging, drag_adds, quits;
    SDL_FPoint drag_from, drag_to;
    rate_meter fps;
    meter presenting;
    char message[512];
    double message_until_ms, drawn_ms;
} player;

// Shows a line at the bottom of the window for a few seconds.
void player_tell(player *self, const char *format, ...) LF_PRINTF(2);

// Call after changing the steps, the templates or the fusion.
void player_revise(player *self);

// Plays another file; if that fails, the old one goes on.
void player_switch_input(player *self, const char *path);

// In saving.c.
void player_save_picture(player *self);

// Saves the dragged templates, and prints the command that exports what is on screen.
void player_print_command(player *self);

bool player_templates_fit(const player *self, const lf_format *format, lf_error *error);

// Removes the last template, or all of them.
void player_remove_templates(player *self, bool all);

// In controls.c.
void controls_init(player *self);
void controls_handle(player *self, const SDL_Event *event);
void controls_draw_help(player *self, SDL_FPoint window);
