// A pattern in device memory, in the shapes that the search kernels read.
#pragma once

#include "search/blocks.h"
#include "search/opencl/correlators.h"

typedef struct {
    const lf_pattern *pattern;
    cl_mem weights;
    int steps;
    int band_rows, band_units; // of each launch of the correlation
    cl_mem pieces;
    int piece_count;
    cl_mem blocks; // null where the bound is not used
    lf_blocks split;
} lf_device_pattern;

typedef LF_LIST(cl_int4) lf_pieces;

// Covers the opaque part with rectangles, each small enough for its squares to fit in 32 bits. A
// piece is the offsets of its corners in integral images of that pitch.
bool lf_add_pieces(lf_pieces *pieces, const lf_pattern *pattern, int pitch, lf_error *error);

// A band has about `band_pixels` at most.
bool lf_device_pattern_init(lf_device_pattern *self, lf_commands *commands,
                            const lf_pattern *pattern, const lf_correlator *correlator, int pitch,
                            double band_pixels, lf_error *error);

// Whether the sums of products come from several bands, and so may need more than 32 bits.
static inline bool lf_device_pattern_is_wide(const lf_device_pattern *self)
{
    return self->band_rows < self->pattern->height;
}
