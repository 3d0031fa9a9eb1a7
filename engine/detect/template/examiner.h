// Looks closely at many regions of a frame at once, on the host, the same whatever the backend.
#pragma once

#include "detect/template/matcher.h"
#include "detect/template/surroundings.h"

// The regions' labels are numbers of these templates.
typedef struct {
    lf_rect area;
    const lf_hardware *hardware;
    lf_scaled_template *templates;
    int template_count;
    lf_surroundings *surroundings; // for each thread
} lf_examiner;

// The caller then adds the templates. Free it after a failure too.
bool lf_examiner_init(lf_examiner *examiner, lf_rect area, const lf_hardware *hardware,
                      int most_templates, lf_error *error);
void lf_examiner_free(lf_examiner *examiner);

// The lowest score from which a peak can still become a hit.
double lf_hopeful_score(const lf_scaled_template *scaled, double min_score);

typedef enum {
    LF_EXAMINE_GUESS,     // they climb to the nearest peak
    LF_EXAMINE_CANDIDATE, // sizes are refined, and colours checked
    LF_EXAMINE_LOST,      // likewise, after a look around; see lf_detector_kind.relocate
} lf_examination;

// Whatever fails gets a score of minus infinity, as does a label that is no template's number, or a
// size that is none of that template's.
bool lf_examine(lf_examiner *examiner, lf_examination kind, const AVFrame *frame,
                lf_regions *regions, const lf_limits *limits, lf_error *error);
