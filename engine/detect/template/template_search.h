// Searches one frame at a time for all the templates, in every way in which the frames may show
// them. Each template stands as several images: as it is, its variants, and the same again for a
// second opinion. Each image goes to the matcher that its options need.
#pragma once

#include "detect/detector.h"
#include "search/searcher.h"

typedef struct lf_template_search lf_template_search;

// It fails if a template does not fit into the picture, or does not suit its method.
lf_template_search *lf_template_search_create(const lf_detector_setup *setup, lf_error *error);
void lf_template_search_destroy(lf_template_search **search);

// What a backend has to look for.
lf_search_plan lf_template_search_plan(const lf_template_search *search);

// See detect/detectors.h for these.
bool lf_template_search_prepare(lf_template_search *search, lf_backend_kind backend,
                                lf_error *error);
bool lf_template_search_run(lf_template_search *search, const lf_detect_request *request,
                            lf_detections *found, lf_error *error);
void lf_template_search_forget(lf_template_search *search, lf_backend_kind backend);
bool lf_template_search_relocate(lf_template_search *search, const AVFrame *frame,
                                 lf_regions *regions, const lf_search_options *options,
                                 lf_error *error);
