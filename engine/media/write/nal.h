// The NAL units of H.264 and HEVC, as far as splicing two streams needs them. Any bytes are safe.
#pragma once

#include "core/memory.h"

#include <libavcodec/codec_par.h>
#include <libavutil/bprint.h>

// With its header, and with the bytes that keep start codes out of it.
typedef struct {
    const uint8_t *data;
    int size;
} lf_nal;

typedef LF_LIST(lf_nal) lf_nals;

typedef struct {
    bool is_hevc;
    int length_size; // of the field before each unit; 0 if there are start codes instead
} lf_nal_format;

// Replaces the list with the units of a packet. It fails if they do not add up to its size.
bool lf_nals_of_packet(lf_nals *units, lf_nal_format format, const uint8_t *data, int size,
                       lf_error *error);

// The same for a stream's header, which also tells the format of its packets.
bool lf_nals_of_header(lf_nals *units, lf_nal_format *format, const AVCodecParameters *stream,
                       lf_error *error);

// The kinds of parameter set come first, in the order in which they refer to each other.
typedef enum {
    LF_NAL_VPS,
    LF_NAL_SPS,
    LF_NAL_PPS,
    LF_NAL_IDR,   // a slice of a picture that nothing refers across
    LF_NAL_CRA,   // one that only its leading pictures refer across; HEVC alone
    LF_NAL_SLICE, // any other
    LF_NAL_SEI,
    LF_NAL_MARK,  // a delimiter or a filler
    LF_NAL_OTHER, // such as a second view, alpha or Dolby Vision, which no search has looked at
} lf_nal_kind;

enum { LF_SET_KINDS = LF_NAL_PPS + 1, LF_SET_IDS = 256 };

lf_nal_kind lf_nal_kind_of(lf_nal unit, bool is_hevc);

// Of a parameter set, below LF_SET_IDS; -1 if it is damaged.
int lf_nal_set_id(lf_nal unit, bool is_hevc);

// What the messages of an SEI unit are about.
typedef struct {
    bool captions, orientation;
} lf_sei_topics;

lf_sei_topics lf_nal_sei_topics(lf_nal unit, bool is_hevc);

// The rest appends a unit after a start code.

// Only what is known to hold neither a further picture nor users' data: no unit of LF_NAL_OTHER,
// and of an SEI unit only the messages that decoding and display need.
void lf_nal_append_safe(AVBPrint *stream, lf_nal unit, bool is_hevc, bool keeps_captions);

// A slice of LF_NAL_CRA that follows other pictures than in its source, and whose leading pictures
// are left out. It becomes one of a "broken link", with which decoders forget the earlier pictures.
void lf_nal_append_as_broken_link(AVBPrint *stream, lf_nal unit);

// The codes of these ids are a byte longer than that of 0, so a slice's data stays aligned.
enum { LF_FIRST_NEW_PPS = 15, LF_LAST_NEW_PPS = 30 };

// An HEVC unit of a stream whose parameter sets all have the id 0, with those ids instead.
void lf_nal_append_renumbered(AVBPrint *stream, lf_nal unit, const int ids[LF_SET_KINDS]);
