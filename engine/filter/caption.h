// Draws a text with Pango, which shapes it and finds a font for each script.
#pragma once

#include "filter/layer.h"

enum { LF_MAX_CAPTION_BYTES = 1000 };

typedef struct {
    int size, room;  // in pixels: the font's, and the width at which lines break
    int side;        // that the lines keep to: 0 to 2 from the left
    uint32_t color;  // 0xRRGGBB
    double backing;  // the opacity of the plate behind it
    char suffix[24]; // follows the text
} lf_caption_style;

bool lf_caption_style_equal(const lf_caption_style *a, const lf_caption_style *b);

// For one thread at a time.
typedef struct lf_caption lf_caption;

// The text must outlive it.
lf_caption *lf_caption_create(const char *text, lf_error *error);
void lf_caption_destroy(lf_caption **caption);

// Writes a warning if no font has one of its characters.
void lf_caption_check_fonts(lf_caption *caption, char *warning, size_t size);

// A new RGBA picture.
AVFrame *lf_caption_draw(lf_caption *caption, const lf_caption_style *style, lf_error *error);
