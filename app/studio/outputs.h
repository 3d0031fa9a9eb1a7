// Where the studio's frames go besides the screen: a recording, a virtual camera, a snapshot.
#pragma once

#include "studio/live_output.h"
#include "studio/studio.h"

// All zeros is none.
typedef struct {
    live_output recording, camera;
    lf_sound_origin sound_origin; // of the recording
    bool lacks_sound;             // the window has been told that it is lost
    int snapshots_wanted;
    AVFrame *snapshot; // the last frame, while any are wanted; null if that may not leave
    int64_t withheld;  // frames, from a recording or a camera
    bool is_withholding;
    char shortfall[1024]; // the first reason for that other than a missing filter, or empty
} outputs;

bool outputs_are_live(const outputs *self);

// Adds what they need to a request.
void outputs_ask(const outputs *self, lf_request *request);

// Takes the result of such a request. `follows` says that no jump or pause lies before it.
bool outputs_take(studio *owner, const lf_result *result, bool is_new, bool follows,
                  lf_error *error);

// These two announce what they have done, and the second its failure too.
bool outputs_start_recording(studio *owner, lf_error *error);
bool outputs_stop_recording(studio *owner);

// Closes all. It fails if a limit has kept frames from them.
bool outputs_close(outputs *self, lf_error *error);

// The first of STEM-0001.EXTENSION and so on that does not exist.
void unused_name(char path[PATH_MAX], const char *stem, const char *extension);
