// Decides how the model is shown each frame. It loses people who are squeezed to much less than
// their width in a 4:3 picture, and it takes furniture for people in a picture that has none. So it
// always gets the whole frame, with the parts where people are at their own aspect and the rest
// squeezed. Now and then a second picture, the scout, looks for new people in that rest.
#pragma once

#include "detect/matte/fitter.h"
#include "infer/views.h"

enum { LF_MOST_SHOWN_PICTURES = 4, LF_MOST_VIEWS = (LF_MOST_SHOWN_PICTURES + 1) * MOST_BANDS };

typedef struct {
    lf_size frame;
    matte_grid grid;
    band_set people;    // the bands in focus
    band_set reference; // the middle of the clearest person, who is in the scout's picture too
    band_set scouted;   // the bands that the scout of the last plan looks at
    float neglect[MOST_BANDS];     // from 1 on, a band is due for the scout
    int scout_wait, search_wait;   // the frames until there may be another
    matte_strip strips[LF_STRIPS]; // the last plan
} lf_focus;

// Its first plan shows the frame evenly.
lf_focus lf_focus_start(const lf_format *format);

// If not, the frames are nearly square, and the first plan serves for all of them.
bool lf_focus_can_move(const lf_focus *focus);

// Makes the plan for the next frame from the census of the last plan. False if the people have
// vanished, as at a cut, and the frame needs a search instead.
bool lf_focus_advance(lf_focus *focus, const lf_census *census);

// Runs the model on one strip of the frame, and gives its bands or null.
typedef const band_census *lf_focus_probe(void *user, matte_strip strip, lf_error *error);

// Makes the plan for a frame that follows no other, by looking at all of it in several probes.
bool lf_focus_search(lf_focus *focus, lf_focus_probe *probe, void *user, lf_error *error);

// Writes the views that draw the strip, and returns their number.
int lf_focus_views(const lf_focus *focus, matte_strip strip, lf_view *views);
