// A template at one size, as planes, and the directions of its edges there.
#pragma once

#include "frame/warp.h"
#include "search/template.h"

// See search/edges.h. Its length is at most 1.
typedef struct {
    float cosine, sine;
    float clarity; // of a sketch's pixel: the length that it has in a picture that is a true copy
} lf_direction;

// Shorter ones are no edges.
#define LF_SHORTEST_EDGE 0.35F

typedef struct {
    lf_size size;
    uint8_t *planes[LF_TEMPLATE_PLANES];
    lf_direction *directions; // with a margin of one; null unless they were asked for
} lf_sketch;

// Free it after a failure too.
bool lf_sketch_init(lf_sketch *sketch, const lf_template *image, double scale, lf_error *error);
void lf_sketch_free(lf_sketch *sketch);

// As if it had moved by so many pixels while the shutter was open. Whatever that would mix with the
// background becomes transparent.
bool lf_sketch_blur(lf_sketch *sketch, lf_point move, lf_error *error);

// Each is long by how its edge compares with the template's strong ones. For the pyramid's first
// level, chroma has half the resolution, as it has there.
bool lf_sketch_add_directions(lf_sketch *sketch, bool with_outline, bool is_first_level,
                              lf_error *error);

// No edge beyond the margin.
lf_direction lf_sketch_direction(const lf_sketch *sketch, int x, int y);

// Between the pixels, whose corners are whole numbers. The sides of a plane repeat.
lf_direction lf_sketch_sample_direction(const lf_sketch *sketch, lf_point point);
float lf_sketch_sample(const lf_sketch *sketch, lf_template_plane plane, lf_point point);

static inline float lf_direction_length(lf_direction direction)
{
    return sqrtf(direction.cosine * direction.cosine + direction.sine * direction.sine);
}
