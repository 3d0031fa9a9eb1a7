// The same template as it lies in frames that are not stored as they look.
#pragma once

#include "search/template.h"

typedef struct {
    double pixel_aspect;
    double zoom[2]; // across and down, of a frame that was fitted into its stream's first size
    enum AVColorTransferCharacteristic hdr; // PQ or HLG, or else unspecified
} lf_appearance;

#define LF_PLAIN_APPEARANCE ((lf_appearance){1, {1, 1}, AVCOL_TRC_UNSPECIFIED})

lf_appearance lf_appearance_of(const AVFrame *frame);
bool lf_appearance_equal(const lf_appearance *a, const lf_appearance *b);

// Appends each way in which the image may appear, other than as it is. `is_exact` says that levels
// or colours are compared, and not only their pattern.
bool lf_template_variants(lf_templates *variants, const lf_template *image,
                          const lf_appearance *appearance, enum AVColorSpace matrix, bool is_exact,
                          lf_error *error);
