// The times of a file's frames and the places where it can be cut, read from its packets without
// decoding them. It lists the frames that a source with the same options gives, if the file is
// regular; whoever decodes them has to check that.
#pragma once

#include "media/read/demuxer.h"
#include "media/read/source.h"

// A group of pictures: the packets from one keyframe to the next. Its frames are those of them that
// are shown in the wanted part, and they follow each other.
typedef struct {
    int first, count;
    int key; // the keyframe's number, or -1 if that is not shown. Frames before it are leading ones
    int packets;
    double key_time;
} lf_group;

typedef struct {
    // May be null. It sees each video packet, while its group is the one after the last in
    // `groups`.
    bool (*inspect)(void *user, const AVPacket *packet, lf_error *error);
    void *user;
    int most_packets; // of a group, or 0; a longer one is a failure

    lf_demuxer demuxer;
    AVPacket *packet; // the next group's keyframe, if it has data
    double seek_time; // from where the demuxer has read
    AVRational time_base;
    int64_t origin; // the container's timestamp of the start, in that time base
    int64_t first_pts, most_frames;
    double part_end;

    LF_LIST(int64_t) pts; // of each frame, as the source gives it
    LF_LIST(lf_group) groups;
    int reordering;  // by how many places a packet comes later than its frame, at most
    int64_t end_pts; // when the last frame ends, once it `has_ended`
    bool has_ended;
} lf_index;

// `source` is open with those options. The first three fields stay as they are. Close it after a
// failure too.
bool lf_index_open(lf_index *index, const lf_source_options *options, const lf_source_info *source,
                   lf_error *error);
void lf_index_close(lf_index *index);

// Appends a group, and may set `has_ended`. It fails for damage and for irregular timestamps, with
// a message that can follow the file's name.
bool lf_index_read_group(lf_index *index, lf_error *error);

// The number of the frame that a video packet of the file shows, or -1.
int lf_index_find(const lf_index *index, const AVPacket *packet);

// For any frame but the last, or after the end. It has no pixels.
lf_timed_frame lf_index_frame(const lf_index *index, int number);
