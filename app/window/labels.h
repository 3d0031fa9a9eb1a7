// Lines of text as textures, in the embedded font. The most recently used ones are kept.
#pragma once

#include "window/display.h"

enum { LABEL_LENGTH = 512 };

typedef struct {
    GLuint texture; // coverage in alpha
    int width, height, ascent;
    size_t length; // the bytes of the text that it stands for
} label;

// Sizes are in pixels.
typedef struct {
    int size;
    int max_width; // 0 is no limit
    bool bold;
    bool wraps; // a longer text ends with the last word that fits, and not with an ellipsis
} label_style;

typedef struct labels labels;

labels *labels_create(lf_error *error);
void labels_destroy(labels **store);

// Valid until the next call.
const label *labels_get(labels *self, const char *text, label_style style);
