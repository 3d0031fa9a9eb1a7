// A template resized to one scale, and its edge directions from the structure tensor of Sobel
// gradients. Edge patterns, keypoint views and the samples of a fit are all taken from a raster.
#pragma once

#include "frame/warp.h"
#include "search/template.h"

// A doubled-angle vector, as in search/edges.h. Its length is at most 1.
typedef struct {
    float cosine, sine;
    float coherence; // the length that the direction has in a frame that shows an exact copy
} lf_direction;

// A pixel with a shorter direction is not an edge.
#define LF_SHORTEST_EDGE 0.35F

typedef struct {
    lf_size size;
    lf_warp to_template; // from its pixels to the template's, counted from the centre
    uint8_t *planes[LF_TEMPLATE_PLANES];
    lf_direction *directions; // with a margin of one pixel; null until they are added
} lf_raster;

// Free it after a failure too.
bool lf_raster_init(lf_raster *raster, const lf_template *image, double scale, lf_error *error);
void lf_raster_free(lf_raster *raster);

// Motion blur along a vector. Pixels that it would mix with the background become transparent.
bool lf_raster_blur(lf_raster *raster, lf_point motion, lf_error *error);

// A direction's length says how its edge compares with the template's strong ones. For the
// pyramid's first level, chroma is taken at half the resolution, as it is there.
bool lf_raster_add_directions(lf_raster *raster, bool with_outline, bool is_first_level,
                              lf_error *error);

// Zero beyond the margin.
lf_direction lf_raster_direction(const lf_raster *raster, int x, int y);

// Bilinear interpolation. Pixels' corners are at whole numbers, and a plane's borders repeat.
lf_direction lf_raster_sample_direction(const lf_raster *raster, lf_point point);
float lf_raster_sample(const lf_raster *raster, lf_template_plane plane, lf_point point);

static inline float lf_direction_length(lf_direction direction)
{
    return sqrtf(direction.cosine * direction.cosine + direction.sine * direction.sine);
}
