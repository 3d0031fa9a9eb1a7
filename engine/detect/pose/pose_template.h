// A template with the poses that it may take. A pose is a warp from template coordinates, which are
// its pixels counted from its centre, to the pixels of the search area. It is a similarity
// (position, angle and scale), or in perspective a homography.
#pragma once

#include "detect/pose/functions.h"
#include "detect/pose/raster.h"
#include "frame/region.h"

#include <stdatomic.h>

enum { LF_CELLS_A_SIDE = 8, LF_MOST_CELLS = LF_CELLS_A_SIDE * LF_CELLS_A_SIDE };

// One part of a grid over the template, which counts as visible or as occluded as a whole.
typedef struct {
    int first_chunk, chunk_count;
    lf_quad outline;
    double weight; // grows only with the root of the contrast, so that no strong edge dominates
    // Each pair of terms (see LF_TERMS), multiplied and summed over the cell's pixels. The first
    // eight rows and columns are the Gauss-Newton Hessian.
    double products[LF_TERMS][LF_TERMS];
} lf_cell;

// The points, in template coordinates, that a fit compares with the frame at one scale.
typedef struct {
    LF_LIST(lf_edge_chunk) edges; // for the method `shape`
    double edge_length;           // their sum
    LF_LIST(lf_pixel_chunk) pixels;
    LF_LIST(lf_cell) cells;
    double pixel_count, cell_weight; // summed over the cells
    double independent_pixels;       // under `pixel_count` if blur has made neighbours alike
} lf_samples;

// Blur number 0 is none. The others are motion blurs of two lengths in several directions.
enum { LF_BLUR_DIRECTIONS = 6, LF_BLURS = 1 + 2 * LF_BLUR_DIRECTIONS, LF_SAMPLE_SCALES = 64 };

typedef struct {
    const lf_template *image;
    lf_search_options options;   // with the area filled in
    double aspect;               // of the frame's pixels
    double scales[2], angles[2]; // the allowed ranges; angles are in radians
    lf_quad outline, core;       // with and without its transparent margin
    double core_pixels, opaque_pixels;
    int level_count; // of the pyramid
    // A cache by scale and blur. The extra column has the edges for the pyramid's first level.
    lf_samples *_Atomic samples[LF_SAMPLE_SCALES][LF_BLURS + 1];
} lf_pose_template;

// See lf_template_lengths for `omission`.
bool lf_pose_template_init(lf_pose_template *templ, const lf_template *image,
                           const lf_search_options *options, double aspect, int level_count,
                           lf_error *omission, lf_error *error);
void lf_pose_template_free(lf_pose_template *templ);

// The samples with about as many pixels as an instance of that scale has in that pyramid level.
// Any thread may call it. Null if memory runs out.
const lf_samples *lf_pose_template_samples(lf_pose_template *templ, double scale, int level,
                                           int blur);

// The pyramid levels between which an instance of that scale is fitted.
int lf_finest_level(const lf_pose_template *templ, double scale);
int lf_coarsest_level(const lf_pose_template *templ, double scale);

typedef struct {
    lf_point centre;
    double angle, scale;
} lf_similarity;

lf_warp lf_pose_of_similarity(const lf_pose_template *templ, lf_similarity similarity);

// For a homography, the similarity that approximates it at the template's centre.
lf_similarity lf_similarity_of_pose(const lf_pose_template *templ, const lf_warp *pose);

// Moves the angle and the scale into their ranges.
lf_similarity lf_similarity_clamp(const lf_pose_template *templ, lf_similarity similarity);

// Without perspective, the nearest allowed similarity. A homography is returned as it is.
lf_warp lf_pose_constrain(const lf_pose_template *templ, lf_warp pose);

// False for a homography that is too distorted, or whose angle or scale is out of range.
bool lf_pose_is_plausible(const lf_pose_template *templ, const lf_warp *pose);

// Between a pose and a region of the frame. The first sets only the region's geometry and scale.
void lf_pose_to_region(const lf_pose_template *templ, const lf_warp *pose, lf_region *region);
lf_warp lf_pose_of_region(const lf_pose_template *templ, const lf_region *region);

// A rough pose, from which a fit may start.
typedef struct {
    int label; // the template's number
    lf_warp pose;
    double priority;  // the highest of a template's are fitted first
    double tolerance; // a fit that starts within this many pixels would end in the same pose
} lf_hypothesis;

typedef LF_LIST(lf_hypothesis) lf_hypotheses;
