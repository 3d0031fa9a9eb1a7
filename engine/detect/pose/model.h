// A template with the poses that it may take. A pose is a warp from the template's pixels, counted
// from its centre, to those of the search area.
#pragma once

#include "detect/pose/rendering.h"
#include "frame/region.h"

#include <stdatomic.h>

enum { LF_RENDERINGS = 64 };

typedef struct {
    const lf_template *image;
    lf_search_options options;   // with the area filled in
    double aspect;               // of the picture's pixels
    double scales[2], angles[2]; // the second in radians
    lf_quad core;                // the template without its transparent margin
    double core_pixels, opaque_pixels;
    int level_count; // of the pyramid
    // Each is made when it is first needed. The last form has edges for the first level.
    lf_rendering *_Atomic renderings[LF_RENDERINGS][LF_BLURS + 1];
} lf_model;

// Warns if the floor cuts the range of sizes short.
bool lf_model_init(lf_model *model, const lf_template *image, const lf_search_options *options,
                   double aspect, int level_count, lf_error *omission, lf_error *error);
void lf_model_free(lf_model *model);

// Where the template's centre is, and how it is turned and scaled there.
typedef struct {
    lf_point centre;
    double angle, scale;
} lf_similarity;

lf_warp lf_model_pose(const lf_model *model, lf_similarity similarity);
lf_similarity lf_model_similarity(const lf_model *model, const lf_warp *pose);

// Moves the angle and the scale to the nearest that are allowed.
lf_similarity lf_model_confine(const lf_model *model, lf_similarity similarity);

// Whether a flat thing can look like that, at an allowed angle and size.
bool lf_model_allows(const lf_model *model, const lf_warp *pose);

// The levels of the pyramid between which an instance of that scale is fitted.
int lf_model_finest_level(const lf_model *model, double scale);
int lf_model_coarsest_level(const lf_model *model, double scale);

// With about as many pixels as an instance of that scale has in the level. From any thread. Null
// for want of memory.
const lf_rendering *lf_model_rendering(lf_model *model, double scale, int level, int blur);

// Between a pose and a region of the picture. The first leaves the other fields as they are.
void lf_model_place_region(const lf_model *model, const lf_warp *pose, lf_region *region);
lf_warp lf_model_pose_of_region(const lf_model *model, const lf_region *region);
