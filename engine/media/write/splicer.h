// Makes one video stream of a source's own packets and of frames that are encoded to match them. It
// reads the source itself, and so also brings the packets of its other streams.
#pragma once

#include "media/write/copy_plan.h"
#include "media/write/encoder.h"

// What it points to must outlive the splicer.
typedef struct {
    const lf_copy_plan *plan;
    const lf_output_kind *kind;
    const lf_encoder_options *encoder;
    AVRational time_base, frame_rate; // of the output
    bool keeps_captions;
    lf_packet_consumer *write_video, *write_other;
    void *context;
} lf_splicer_options;

typedef struct lf_splicer lf_splicer;

// `first` describes the upright frames.
lf_splicer *lf_splicer_open(const lf_splicer_options *options, const AVFrame *first,
                            lf_error *error);
void lf_splicer_close(lf_splicer **splicer);

// Gives the output's stream its parameters, and the source's rotation.
bool lf_splicer_describe(const lf_splicer *splicer, AVStream *stream, lf_error *error);

// Takes every frame of the plan in turn, with its time in the output, and then null. A packet is
// copied only after its frame has come without pixels. It may change the frame.
bool lf_splicer_send(lf_splicer *splicer, AVFrame *frame, lf_error *error);
