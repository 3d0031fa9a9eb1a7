// Bicubic resizing of templates, and the range and step of their sizes. A length is a longer side.
#pragma once

#include "search/pattern.h"
#include "search/template.h"

// The floor for shrinking, under which a template matches nearly anywhere. Its own size is exempt.
enum { LF_MIN_SCALED_SIDE = 8, LF_MIN_SCALED_PIXELS = 256 };

static inline bool lf_is_under_floor(lf_rect size)
{
    return FFMIN(size.w, size.h) < LF_MIN_SCALED_SIDE || lf_rect_area(size) < LF_MIN_SCALED_PIXELS;
}

static inline int lf_template_length(const lf_template *image)
{
    return FFMAX(image->width, image->height);
}

// Its size at that length, as a rectangle at the origin.
lf_rect lf_template_rect(const lf_template *image, int length);

// The same with the shorter side rounded the other way, which a real instance is as likely to be.
lf_rect lf_template_other_rect(const lf_template *image, int length);

// Maps a part of the template into an instance's bounds.
lf_rect lf_template_part(const lf_template *image, lf_rect part, lf_rect bounds);

typedef struct {
    int shortest, longest;
} lf_lengths;

// The lengths between two scales that are above the floor, and at which `core` fits into `room`.
// If that leaves out sizes that could be in the picture, `omission` gets a warning that names them.
bool lf_template_lengths(lf_lengths *lengths, const lf_template *image, lf_rect core,
                         const double scales[2], lf_rect room, lf_error *omission, lf_error *error);

// One plane at that size, in rows without padding. The caller frees it.
uint8_t *lf_template_resize(const lf_template *image, lf_template_plane plane, lf_rect size,
                            lf_error *error);

bool lf_template_pattern(lf_pattern *pattern, const lf_template *image, lf_rect size,
                         lf_error *error);

// Chooses the ratio between the searched sizes: the largest at which an instance halfway between
// two of them still scores well. Also gives that score.
bool lf_template_size_step(const lf_template *image, double *step, double *halfway_score,
                           lf_error *error);
