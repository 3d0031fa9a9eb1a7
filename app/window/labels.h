// Lines of text as textures, in the embedded font. The most recently used ones are kept.
#pragma once

#include "window/display.h"

enum { LABEL_LENGTH = 256 };

typedef struct {
    GLuint texture; // coverage in alpha
    int width, height, ascent;
} label;

typedef struct labels labels;

labels *labels_create(lf_error *error);
void labels_destroy(labels **store);

// Sizes are in pixels; a `max_width` of 0 is no limit. Valid until the next call.
const label *labels_get(labels *self, const char *text, int size, bool bold, int max_width);
