// The video in the window: a texture that OpenCL writes or the host uploads, and its shader.
#pragma once

#include "device/texture.h"
#include "filter/chain.h"
#include "frame/quad.h"
#include "window/draw/display.h"

typedef enum { TEXTURE_FILTERED, TEXTURE_ORIGINAL, TEXTURE_COUNT } texture_role;

// All zeros is a closed one.
typedef struct {
    lf_format format;
    double aspect;
    GLuint program, vertices, textures[TEXTURE_COUNT];
    lf_texture *shared; // the filtered texture, if OpenCL can write to it
    bool filled, mirrored;
    SDL_Rect area; // in the window, as last drawn
} picture;

// `first` describes the frames. With a device, it tries to share a texture.
bool picture_open(picture *self, const AVFrame *first, lf_device *device, bool mirrored,
                  lf_error *error);
void picture_close(picture *self);

// After a failure the texture is not shared any more, so frames must come from the host.
bool picture_fill(picture *self, const lf_picture *filtered, lf_error *error);
void picture_fill_original(picture *self, const AVFrame *frame);

// It is fitted into `room`, in pixels. The original is shown left of `split`, a share of the
// picture's width.
void picture_draw(picture *self, const display *window, SDL_Rect room, float split);

// Draws only the original, flipped and zoomed as by `chain`, so that everything is where the
// filtered picture has it.
void picture_draw_unfiltered(picture *self, const display *window, SDL_Rect room,
                             const lf_chain *chain);

// Where the picture, or a rectangle of it, was last drawn, in the window's pixels.
SDL_FRect picture_area(const picture *self);
SDL_FRect picture_to_window(const picture *self, lf_rect rect);

// The point or rectangle of the source that is shown at these pixels of the window, after the flips
// and zooms of `chain`.
lf_point picture_source_at(const picture *self, const lf_chain *chain, SDL_FPoint point);
lf_rect picture_source_between(const picture *self, const lf_chain *chain, SDL_FPoint from,
                               SDL_FPoint to);

// The mean colour, as 0xRRGGBB, of the part of `area` that lies inside the frame.
uint32_t picture_mean_color(const AVFrame *frame, lf_rect area);
