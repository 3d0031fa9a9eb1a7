// A template at one size, as the points that a fit compares with the picture. They are given as a
// pose takes them: in the template's own pixels, from its centre.
#pragma once

#include "detect/pose/sketch.h"
#include "device/pose_functions.h"

enum { LF_CELLS_A_SIDE = 8, LF_MOST_CELLS = LF_CELLS_A_SIDE * LF_CELLS_A_SIDE };

// A part that is seen or covered as a whole.
typedef struct {
    int first_chunk, chunk_count;
    lf_quad outline;
    double weight; // rises with its contrast, but slowly: a few strong edges are not to outvote all
    double products[LF_TERMS][LF_TERMS]; // of each two terms, summed over its pixels
} lf_cell;

typedef struct {
    // For the method `shape`:
    LF_LIST(lf_edge_chunk) edges;
    double edge_length; // of all
    // For the others, and for corners:
    LF_LIST(lf_pixel_chunk) pixels;
    LF_LIST(lf_cell) cells;
    double pixel_count, cell_weight; // of all
    double sharp_pixel_count;        // that would tell as much
} lf_rendering;

// From the coordinates of a sketch of that size to those of a pose.
lf_warp lf_sketch_to_pose(const lf_template *image, lf_size size);

// The first blur is none, and the others go in several directions and by two lengths.
enum { LF_BLUR_DIRECTIONS = 6, LF_BLURS = 1 + 2 * LF_BLUR_DIRECTIONS };

// Null after a failure.
lf_rendering *lf_rendering_create(const lf_template *image, double scale, int blur,
                                  bool is_first_level, const lf_search_options *options,
                                  lf_error *error);
void lf_rendering_destroy(lf_rendering *rendering);
