// An input's packets on one timeline, with seeking, and with a record of what was lost on the way.
// Times are seconds from the input's start.
#pragma once

#include "media/read/input.h"

typedef struct {
    int piece;
    int64_t last;  // its joined time, or AV_NOPTS_VALUE
    bool overlaps; // its piece begins before the last one ended
} lf_joined_stream;

// Joins a clock that restarts or jumps, as in recordings that were put one after the other. Each
// piece gets one offset for all its streams, so that they stay in step. Times are in microseconds.
typedef struct {
    bool joins_backward, joins_forward;
    LF_LIST(int64_t) offsets; // of the pieces after the first
    LF_LIST(lf_joined_stream) streams;
    int piece;                     // the latest that any stream has reached
    int64_t end;                   // of all picture and sound so far, or AV_NOPTS_VALUE
    int64_t first_join, last_join; // or AV_NOPTS_VALUE
} lf_joiner;

// Where reading can begin, in a format that has no index.
typedef struct {
    double time;
    int64_t position;
    int piece;
} lf_entry_point;

typedef struct {
    int places;         // that lie more than a second apart
    double first, last; // times
} lf_damage;

typedef struct {
    lf_input input;
    AVStream *video;
    int64_t origin; // the container's timestamp of the start, in microseconds, or AV_NOPTS_VALUE
    lf_damage damage;
    bool ended;
    double read_until; // since the last seek, in any stream

    // What follows from the kind of container.
    bool scans;          // it seeks by reading, and so needs the packets of every stream
    bool skips_pictures; // it skips unreadable pictures, and the others keep their times
    bool is_y4m;

    lf_joiner joiner;
    LF_LIST(lf_entry_point) entry_points;
    LF_LIST(double) stream_ends; // like `read_until`; minus infinity before a stream's first packet
    unsigned first_stream_count;
    bool has_read;
    int64_t position, last_position; // the end and the start of the last packet, in bytes
    int64_t widest_skip;             // of bytes between two packets
    double skip_time;                // of that widest skip
    double suspect_time;             // of a packet that was flagged as corrupt, or infinite
    bool has_skipped;                // since the last picture
} lf_demuxer;

// `stream` is as in lf_source_options. Close it after a failure too.
bool lf_demuxer_open(lf_demuxer *demuxer, const lf_input_options *options, int stream,
                     const atomic_bool *cancel, lf_error *error);
void lf_demuxer_close(lf_demuxer *demuxer);

// Gives a packet, which may be empty, or sets `ended`. A file that is cut short ends with damage,
// but a connection that breaks off is a failure.
bool lf_demuxer_read(lf_demuxer *demuxer, AVPacket *packet, lf_error *error);

double lf_demuxer_time(const lf_demuxer *demuxer, const AVPacket *packet);

// To a keyframe at or before that time, or else to the very beginning.
bool lf_demuxer_seek(lf_demuxer *demuxer, double seconds, lf_error *error);

// After a seek: reads on to see whether the sound for that time is still to come.
bool lf_demuxer_has_sound_from(lf_demuxer *demuxer, double seconds);

// Whether all sound up to that time has been read.
bool lf_demuxer_has_sound_until(const lf_demuxer *demuxer, double seconds);

// How long the last frame lasts, which begins at `pts` from the start and says that it lasts
// `stated`: until the container says that the video ends, if that is quite another time.
int64_t lf_demuxer_last_duration(const lf_demuxer *demuxer, int64_t pts, int64_t stated);

// `wanted` is the stream's number plus one, or 0 for the main video, which is never cover art.
AVStream *lf_choose_video(const lf_input *input, int wanted, lf_error *error);

// The sound that goes with that video, or null.
AVStream *lf_choose_sound(AVFormatContext *container, const AVStream *video);

// Fails if choosing one video would leave pictures unread.
bool lf_check_only_video(const lf_input *input, lf_error *error);

void lf_damage_add(lf_damage *damage, double time);
