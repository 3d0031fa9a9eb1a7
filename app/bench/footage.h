// The frames and templates that the benchmark works on.
#pragma once

#include "media/read/source.h"
#include "search/template.h"

// Frames beyond the pictures repeat them in memory of their own.
enum { FOOTAGE_PICTURES = 8, MOST_FOOTAGE_FRAMES = 512 };

typedef struct {
    AVFrame *frames[MOST_FOOTAGE_FRAMES];
    int count;
    lf_format format;
} footage;

// Every `spacing`th frame from the input's start, as they are. Free it after a failure too.
bool footage_read(footage *self, const lf_source_options *input, int spacing, lf_error *error);

// The same pictures as 8-bit 4:2:0 of another size, in `count` frames.
bool footage_scale(footage *scaled, const footage *original, int width, int height, int count,
                   lf_allocator allocator, lf_error *error);
void footage_free(footage *self);

// Cuts a square at a random place with texture, the same place for the same seed.
bool footage_cut(const footage *self, int side, unsigned seed, lf_templates *templates,
                 lf_error *error);
