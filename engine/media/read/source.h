// The frames of an input: decoded, upright, all in one native format, in the allocator's memory.
// A frame's pts counts from the start of the input, in the source's time base, and always rises.
// It lasts until the next one, or the end of the part.
// One thread at a time, except for lf_source_stop.
#pragma once

#include "frame/pool.h"
#include "media/hardware/hwaccel.h"
#include "media/read/input.h"

// What a source may leave unread, with a warning at most. Beyond that it fails.
typedef enum {
    LF_READ_WHAT_DECODES,
    LF_READ_UNDAMAGED,  // damage makes the last read fail
    LF_READ_EVERYTHING, // it also fails for a second video without `stream`, or a larger frame
} lf_strictness;

typedef struct {
    lf_input_options input;
    lf_strictness strictness;
    int stream;             // plus one; 0 chooses the main video
    double start, duration; // seconds; a duration of 0 means to the end
    int64_t max_frames;     // 0 means all
    bool deinterlace;
    int64_t most_pixels; // of a frame; 0 leaves only the general limits
    bool is_watched;     // a pipe's frame then does not wait for the next, which tells its duration
    bool want_chroma;    // gray becomes 4:4:4
    bool want_packets;   // of the other streams, for as long as the video lasts
    int threads;         // its share of the cores, if it is one of several; otherwise 0
    enum AVColorSpace rgb_matrix; // see lf_conformer
    lf_allocator allocator;
    lf_hwaccel_options hwaccel;
    const atomic_bool *cancel; // ends the source early; may be null
    lf_notifier notifier;
} lf_source_options;

// When the wanted part ends; infinite if it lasts as long as the input.
static inline double lf_part_end(const lf_source_options *options)
{
    return options->duration > 0 ? options->start + options->duration : INFINITY;
}

// Whether a frame that begins at that time comes after the part.
static inline bool lf_is_past_part(double part_end, double time)
{
    return time >= part_end - 1e-6;
}

typedef struct {
    lf_format format;
    const AVFrame *first; // the first frame's size, format and properties, without data
    AVRational time_base;
    AVRational frame_rate;    // nominal: never use it for timestamps
    double duration;          // of the whole input in seconds, or 0 if unknown
    int64_t live_frame_limit; // `max_frames` if live; lf_reader applies it after dropping frames
    bool is_live, is_camera, is_still, can_seek, is_local_file;
    bool is_captured;   // see lf_input_is_captured
    bool is_on_device;  // the first frame is; see frame/device_pixels.h
    bool has_sound;     // in a local file, which lf_soundtrack can open beside the source
    double captured_ms; // on lf_now_ms(), when a device captured the frame at time 0; else NaN
    int gif_repeats;    // 0 for ever, as with anything but a GIF, and -1 for none
    // For copying the other streams; look at it before the first read.
    const AVFormatContext *container;
    int stream;
    int64_t origin; // the container's timestamp of the start, in microseconds
} lf_source_info;

// A frame, or a packet of another stream as the container has it. Both null at the end.
typedef struct {
    AVFrame *frame;
    AVPacket *packet;
} lf_item;

// Takes an lf_item.
void lf_item_free(void *item);

typedef struct lf_source lf_source;

// Decodes the first frame, so an input without one fails here. The options' strings must outlive
// it.
lf_source *lf_source_open(const lf_source_options *options, lf_error *error);
void lf_source_close(lf_source **source);
const lf_source_info *lf_source_describe(const lf_source *source);

// What decodes it now: "software", or as lf_hwaccel_describe says.
const char *lf_source_decoder(const lf_source *source);

// See lf_hwaccel_count_engines; 0 if it is decoded in software.
int lf_source_count_engines(const lf_source *source);

// About how many frames the wanted part has, going by the nominal rate; 0 if there is no telling.
int64_t lf_source_expected_frames(const lf_source *source);

// Whether it has met damage so far, perhaps in a frame that it has not given yet.
bool lf_source_is_damaged(const lf_source *source);

// Damage is skipped, with one warning or a failure at the end.
bool lf_source_read(lf_source *source, lf_item *item, lf_error *error);

// The next frame will be the one that is on screen at that time.
bool lf_source_seek(lf_source *source, double seconds, lf_error *error);

// From any thread: makes a read that waits for data end the source.
void lf_source_stop(lf_source *source);

// The share of the wanted part that has been read, or -1 if there is no telling. Any thread.
double lf_source_progress(const lf_source *source);
