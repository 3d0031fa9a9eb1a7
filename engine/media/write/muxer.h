// A container written to an lf_output_file.
#pragma once

#include "core/output_file.h"

#include <libavformat/avformat.h>
#include <pthread.h>

// All zeros is a closed one.
typedef struct {
    AVFormatContext *container;
    lf_output_file file;
    pthread_mutex_t writing;
    bool started;
    bool flushes;    // each packet reaches the file at once, and so outlasts a crash
    int write_error; // the first that the file gave
} lf_muxer;

// Add the streams to `container`, and then start it.
bool lf_muxer_open(lf_muxer *muxer, const AVOutputFormat *format, const char *path,
                   lf_output_mode mode, lf_error *error);
bool lf_muxer_start(lf_muxer *muxer, lf_error *error);

// Takes the packet's contents. `last_dts` is the stream's own, at first AV_NOPTS_VALUE. Each
// stream may be written by a thread of its own.
bool lf_muxer_write(lf_muxer *muxer, AVPacket *packet, AVRational time_base, const AVStream *stream,
                    int64_t *last_dts, lf_error *error);

bool lf_muxer_close(lf_muxer *muxer, lf_output_outcome outcome, lf_error *error);

// Whether this is MP4 or QuickTime, whose edit lists can hide what comes before time zero.
bool lf_muxer_is_mp4(const lf_muxer *muxer);
