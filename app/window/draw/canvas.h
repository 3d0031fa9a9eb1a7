// Shapes and text over the picture. Lengths are in units that grow with the window, so that the
// overlay reads as well on a projector as on a dense screen. Colours are 0xRRGGBBAA.
#pragma once

#include "window/draw/display.h"

typedef struct canvas canvas;

typedef enum { ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT } alignment;

typedef struct {
    float size;
    uint32_t color;
    bool bold;
    alignment align;
    float max_width; // longer text is shortened; 0 is no limit
} text_style;

canvas *canvas_create(lf_error *error);
void canvas_destroy(canvas **drawing);

// A unit is `scale` pixels. Returns the window's size in units.
SDL_FPoint canvas_begin(canvas *self, const display *window, float scale);
void canvas_end(canvas *self);

SDL_FRect canvas_from_pixels(const canvas *self, SDL_FRect rect);
SDL_FPoint canvas_to_pixels(const canvas *self, SDL_FPoint point);

void canvas_rect(canvas *self, SDL_FRect rect, float radius, uint32_t color);
void canvas_image(canvas *self, SDL_FRect rect, float radius, GLuint texture, uint32_t tint);
void canvas_line(canvas *self, SDL_FPoint from, SDL_FPoint to, float thickness, uint32_t color);
void canvas_outline(canvas *self, SDL_FRect area, float width, uint32_t color);

// `y` is the baseline.
void canvas_text(canvas *self, float x, float y, text_style style, const char *format, ...)
    LF_PRINTF(5);
float canvas_text_width(canvas *self, text_style style, const char *text);

// Wraps the text at the style's `max_width`. If it needs more than `max_lines`, the last line ends
// with an ellipsis.
void canvas_paragraph(canvas *self, float x, float y, text_style style, float line_height,
                      int max_lines, const char *text);
int canvas_count_lines(canvas *self, text_style style, const char *text);
