// The video in the window: a texture that OpenCL writes or the host uploads, and its shader.
#pragma once

#include "backend/opencl/texture.h"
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

SDL_FRect picture_to_window(const picture *self, lf_rect rect);

// The picture's pixels between two points of the window.
lf_rect picture_from_window(const picture *self, SDL_FPoint from, SDL_FPoint to);
