// All that must be known of a file before some of its packets are copied and the others replaced.
// docs/internals.md describes the splicing.
#pragma once

#include "media/read/index.h"
#include "media/write/nal.h"

// Where copying can begin in a group of pictures that follows encoded frames.
typedef enum {
    LF_NOWHERE, // its pictures may refer to earlier ones
    LF_AT_KEYFRAME,
    LF_AT_ANY_FRAME, // not even its leading pictures do
} lf_entrance;

typedef struct {
    lf_source_options options;
    lf_index index;                 // has ended
    LF_LIST(lf_entrance) entrances; // for each group
    lf_nal_format format;
    const AVCodec *encoder;
    lf_nal sets[LF_SET_KINDS][LF_SET_IDS]; // the source's, by id; it owns them
    int new_ids[LF_SET_KINDS];             // that are free for the encoder's sets
    bool has_captions;
} lf_copy_plan;

// What can be told without reading the packets. The error says why the input cannot be copied.
bool lf_copy_check(const lf_source_options *options, const lf_source_info *source, lf_error *error);

// `source` is open with those options. It checks the same, and then every packet of the wanted
// part.
lf_copy_plan *lf_copy_plan_create(const lf_source_options *options, const lf_source_info *source,
                                  lf_error *error);
void lf_copy_plan_destroy(lf_copy_plan **plan);

// A frame with the time of that one and no pixels, which tells a sink to copy it.
AVFrame *lf_copied_frame(const lf_copy_plan *plan, int number, lf_error *error);
