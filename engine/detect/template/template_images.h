// All the images that stand for the templates, each in the matcher that its options need: a
// template as it is, its variants, and the same again for a second opinion.
#pragma once

#include "detect/template/matcher.h"

enum { LF_MATCHERS = 2 };

typedef struct {
    int label, variant;
    lf_method method;
    bool is_second_opinion;
} lf_image_origin;

typedef struct {
    const lf_matcher_kind *kind;
    void *matcher; // null if no image needs it
    LF_LIST(lf_image_origin) origins;
    LF_LIST(lf_limits) limits; // for the caller to fill in
} lf_image_group;

typedef struct {
    const lf_templates *templates;
    lf_templates *variants; // for each
    lf_image_group groups[LF_MATCHERS];
    lf_error omission; // names sizes that are asked for and cannot be searched; or is empty
} lf_template_images;

// Free it after a failure too.
bool lf_template_images_init(lf_template_images *images, const lf_detector_setup *setup,
                             lf_error *error);
void lf_template_images_free(lf_template_images *images);
