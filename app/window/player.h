// The interactive window: plays the input through the active backend, and measures the idle one in
// the gaps between frames. player.c runs it; the files named below each do one part.
#pragma once

#include "cli/reports.h"
#include "window/feed.h"
#include "window/overlay.h"
#include "window/panel.h"
#include "window/playback.h"
#include "window/side.h"
#include "window/sound.h"
#include "window/timeline.h"

typedef enum { DRAG_NONE, DRAG_SPLIT, DRAG_SEEK, DRAG_TEMPLATE, DRAG_ADD_TEMPLATE } drag_kind;

typedef struct {
    drag_kind kind;
    SDL_FPoint from, to; // in the window's pixels
} drag;

typedef struct {
    const options *given;
    display display;
    canvas *canvas;
    picture picture;
    lf_hardware hardware;
    playback playback;
    sound sound;
    reports reports;
    feed recording, camera;

    rack rack;
    recipe recipe;
    bool lacks_filter; // a user's filter that is on cannot run
    side sides[SIDE_COUNT];
    side_index chosen, active; // they differ while the chosen one is not ready or not able
    bool gpu_failure_shown;
    double next_sample_ms;

    lf_matches matches, idle_matches;
    lf_follower follower;
    int followed_version; // of the templates that its tracks belong to
    lf_boxes boxes;
    AVFrame *cut_outs[LF_MAX_TEMPLATES]; // of the dragged templates that no file holds yet
    bool unprocessed; // the current frame has not been through the current settings
    bool uncounted;   // nor through any
    int pictures_wanted;
    double wanted_time; // to seek to, or NaN
    double captured_ms; // when the frame that has not been drawn yet was captured, or NaN
    double followed_sound_ms;

    panel panel;
    timeline timeline;
    drag drag;
    float split; // a share of the picture's width
    bool undrawn, hides_overlay, shows_help, splits, muted, quits;
    rate_meter fps;
    meter presenting, delay;
    char message[512];
    double message_until_ms, drawn_ms;
} player;

// Call after changing the rack, the templates or the fusion.
void player_revise(player *self);

// The chosen side, unless the chain needs the other.
side_index player_wanted_side(const player *self);

// In processing.c.
bool player_update_sides(player *self, lf_error *error);
bool player_process(player *self, lf_error *error);
bool player_sample_idle_side(player *self, bool after_frame, lf_error *error);

// In transport.c.
bool player_adopt_input(player *self, lf_error *error);
bool player_await_frame(player *self, lf_error *error);
void player_switch_input(player *self, const char *path); // if that fails, the old one goes on
void player_seek(player *self, double seconds);
void player_renew_sound(player *self);

// In view.c. A message is shown at the bottom for a few seconds; an announcement is printed too.
void player_draw(player *self);
void player_tell(player *self, const char *format, ...) LF_PRINTF(2);
void player_announce(player *self, const char *format, ...) LF_PRINTF(2);

// In templates.c.
bool player_templates_fit(const player *self, const lf_format *format, lf_error *error);
void player_cut_template(player *self, lf_rect area, bool replaces);
void player_load_template(player *self, const char *path);
void player_remove_templates(player *self, bool all); // or else the last

// In outputs.c. They take the current frame's filtered picture.
bool player_wants_output(const player *self);
bool player_pass_on(player *self, const AVFrame *output, bool follows, lf_error *error);
void player_toggle_recording(player *self);
bool player_stop_recording(player *self);

// In saving.c. Each first saves the dragged templates.
void player_print_command(player *self);
bool player_write_preset(player *self);

// The first of STEM-0001.EXTENSION and so on that does not exist.
void unused_name(char path[PATH_MAX], const char *stem, const char *extension);

// In controls.c and pointer.c.
void controls_handle(player *self, const SDL_Event *event);
void pointer_handle(player *self, const SDL_Event *event);
void player_switch_filter(player *self, const char *name, bool on);
