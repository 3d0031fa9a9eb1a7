// The video in the window: a texture that OpenCL writes or the host uploads, and its shader.
#pragma once

#include "device/texture.h"
#include "filter/chain.h"
#include "frame/quad.h"
#include "window/display.h"

typedef enum { TEXTURE_FILTERED, TEXTURE_ORIGINAL, TEXTURE_COUNT } texture_role;

// All zeros is a closed one.
typedef struct {
    lf_format format;
    double aspect;
    GLuint program, vertices, textures[TEXTURE_COUNT];
    lf_texture *shared; // the first, where sharing works
    bool filled, mirrored;
    SDL_Rect area; // in the window, as last drawn
} picture;

// `first` describes the frames. With a device, it tries to share a texture.
bool picture_open(picture *self, const AVFrame *first, lf_device *device, bool mirrored,
                  lf_error *error);
void picture_close(picture *self);

// After a failure, it no longer shares.
bool picture_fill(picture *self, const lf_picture *filtered, lf_error *error);
void picture_fill_original(picture *self, const AVFrame *frame);

// The original is shown left of `split`, a share of the picture's width.
void picture_draw(picture *self, const display *window, float split);

// The original alone, flipped and zoomed as by that chain, so that all stays in its place.
void picture_draw_unfiltered(picture *self, const display *window, const lf_chain *chain);

// In the window's pixels.
SDL_FRect picture_area(const picture *self);
SDL_FRect picture_to_window(const picture *self, lf_rect rect);

// What this chain brings of the source to a point of the window, and between two.
lf_point picture_source_at(const picture *self, const lf_chain *chain, SDL_FPoint point);
lf_rect picture_source_between(const picture *self, const lf_chain *chain, SDL_FPoint from,
                               SDL_FPoint to);

// 0xRRGGBB, of what the frame has of that area.
uint32_t picture_mean_color(const AVFrame *frame, lf_rect area);
