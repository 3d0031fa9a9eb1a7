// Small pictures and the waveform of the file that is under review. They are read on a thread of
// their own, when they are first drawn. They are unfiltered, and only the window gets them.
#pragma once

#include "project/task.h"
#include "studio/view.h"
#include "window/draw/display.h"

enum { PREVIEW_COUNT = 256, PEAKS_PER_SECOND = 100 };

typedef enum { PREVIEW_UNUSED, PREVIEW_WANTED, PREVIEW_READING, PREVIEW_DONE } preview_state;

typedef struct {
    preview_state state;
    double time;
    lf_rect area;
    int64_t drawing; // the last in which it was asked for
    AVFrame *pixels; // until they are in the texture
    GLuint texture;  // 0 before that, and after a failure
} preview;

// All zeros is a closed one. An open one must stay where it is.
typedef struct {
    lf_source_options source;
    background_task task;
    pthread_mutex_t lock; // of the pictures and the count of drawings
    preview pictures[PREVIEW_COUNT];
    int64_t drawing;
    atomic_bool has_news;

    uint8_t *peaks; // from time 0, up to 255
    int peak_count;
    atomic_int peaks_read;
} previews;

// Call it before each drawing that asks for any. The first call opens them.
void previews_begin_drawing(previews *self, const input_view *input);
void previews_close(previews *self);

// That part of the frame at that time, or 0 if it has not been read yet.
GLuint previews_get(previews *self, double time, lf_rect area);

// The loudest sample between two times, from 0 to 1.
float previews_peak(const previews *self, double start, double end);

// Whether more has been read since the last drawing began.
bool previews_have_news(const previews *self);
