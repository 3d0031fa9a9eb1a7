// What VA-API's and NVIDIA's encoders need that others do not.
#pragma once

#include "media/scaler.h"

#include <libavcodec/avcodec.h>

// The formats to give such an encoder, where its own list would mislead; else null.
const enum AVPixelFormat *lf_hardware_encoder_formats(const AVCodec *codec);

// Whether it is one of those, and has a setting that can stand for a CRF.
bool lf_hardware_encoder_takes_crf(const AVCodec *codec);

// False if it does not take that value.
bool lf_hardware_encoder_set_crf(AVCodecContext *encoder, double crf);

// Such an encoder takes frames only from a device.
bool lf_is_vaapi_encoder(const AVCodec *codec);

// Makes room for them on that device. The encoder's size and format must be set.
bool lf_hardware_encoder_attach(AVCodecContext *encoder, AVBufferRef *device, lf_error *error);

// For such an encoder, replaces the frame with a copy on the device.
bool lf_hardware_encoder_upload(const AVCodecContext *encoder, lf_scaler *scaler, AVFrame **frame,
                                lf_error *error);
