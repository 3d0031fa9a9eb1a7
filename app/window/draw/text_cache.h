// Lines of text as textures, in the embedded font. The most recently used ones are kept.
#pragma once

#include "window/draw/display.h"

enum { MAX_LINE_BYTES = 512 };

typedef struct {
    GLuint texture; // coverage in alpha
    int width, height, ascent;
    size_t length; // how many bytes of the text fitted
} rendered_line;

// Sizes are in pixels.
typedef struct {
    int size;
    int max_width; // 0 is no limit
    bool bold;
    bool wraps; // a longer text ends with the last word that fits, and not with an ellipsis
} line_style;

typedef struct text_cache text_cache;

text_cache *text_cache_create(lf_error *error);
void text_cache_destroy(text_cache **cache);

// The result is valid until the next call.
const rendered_line *text_cache_get(text_cache *self, const char *text, line_style style);
