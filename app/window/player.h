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
    lf_boxes boxes;
    bool unprocessed; // the current frame has not been through the current settings
    bool uncounted;   // nor through any
    bool undrawn, hides_overlay, shows_help, dragging, quits;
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

void player_save_picture(player *self);

// In controls.c.
void controls_init(player *self);
void controls_handle(player *self, const SDL_Event *event);
void controls_draw_help(player *self, SDL_FPoint window);
