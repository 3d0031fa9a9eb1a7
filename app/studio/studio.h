// The studio plays an input through the live pipeline to live outputs, and takes commands
// meanwhile. It knows nothing of SDL: keys, mouse and the control socket send it commands, and a
// window draws its views. It can also stand by while an export runs, and only show that.
//
// One thread plays or exports. Any other may send commands and take views.
#pragma once

#include "cli/options.h"
#include "cli/stats.h"
#include "studio/view.h"

#include <jansson.h>

// Called on the thread that plays; see window/client/sound.h.
typedef struct {
    void *self;
    bool (*open)(void *self, const lf_input_options *options, const lf_source_info *video,
                 const lf_sound_edits *edits, lf_error *error);
    void (*close)(void *self);
    double (*follow)(void *self, double seconds);
} sound_output;

// What they point to must outlive the studio.
typedef struct {
    const options *given;
    lf_hardware *hardware;
    stats *stats;
    sound_output sound; // all null for none
} studio_options;

typedef struct studio studio;

studio *studio_create(const studio_options *wanted, lf_error *error);
void studio_destroy(studio **self);
const studio_options *studio_options_of(const studio *self);

// To play: open the input, which gives its description, and then the outputs. studio_play returns
// when it is told to quit or a live input ends.
const lf_source_info *studio_open_input(studio *self, lf_error *error);
bool studio_open_outputs(studio *self, lf_error *error);
bool studio_play(studio *self, lf_error *error);

// After playing: closes the recording, and writes the preset of --save-preset. It says itself what
// goes wrong.
bool studio_save(studio *self);

// To stand by instead: pass each of an export's results.
bool studio_watch(studio *self, const lf_result *result, long dropped, lf_error *error);

// No more frames will come: the views end, and commands are refused.
void studio_end(studio *self);

typedef struct {
    const char *const *words; // the command's name and its arguments, up to a null
    const char *folder;       // that relative paths start from; null for the current one
    // The call returns only when frames show the effect, and a refusal is left to the caller.
    // Otherwise it is shown as a message.
    bool waits;
} studio_request;

// Returns the answer's members, which the caller releases, or null. See studio/commands.c.
json_t *studio_command(studio *self, const studio_request *request, lf_error *error);

// Sets `view`, which the caller frees, if a newer one comes within that time. False at the end.
bool studio_next_view(studio *self, studio_view **view, double timeout_ms);

// From the window: whether it can show frames that stay on the device, and how long it takes to
// draw one, for which the sound waits.
void studio_set_sharing(studio *self, bool shares);
void studio_set_drawing_time(studio *self, double ms);
