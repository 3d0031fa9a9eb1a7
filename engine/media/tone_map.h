// HDR (PQ or HLG) to ordinary sRGB, for outputs of 8 bits. shaders/video.frag uses the same curve.
#pragma once

#include "media/scaler.h"

static inline bool lf_is_hdr(const AVFrame *frame)
{
    return frame->color_trc == AVCOL_TRC_SMPTE2084 || frame->color_trc == AVCOL_TRC_ARIB_STD_B67;
}

// A new RGB24 frame.
AVFrame *lf_tone_map(lf_scaler *scaler, const AVFrame *frame, lf_error *error);

// The other way, for one colour from 0 to 1: undoing that curve, or else with white at reference
// white.
void lf_color_to_hdr(double rgb[3], enum AVColorTransferCharacteristic transfer,
                     bool was_tone_mapped);
