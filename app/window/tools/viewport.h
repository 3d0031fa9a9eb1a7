// The picture in the window, the conversion between its pixels and the canvas, and what moves with
// it: the regions' tags and the line of the split.
#pragma once

#include "window/client/client.h"
#include "window/draw/picture.h"

typedef struct {
    ui_context *ui;
    studio_client *client;
    picture picture;
    SDL_Rect room;           // into which it is fitted, in pixels
    int input_serial;        // of the input that the picture was opened for
    int64_t original_serial; // of the frame in the picture's original texture
} viewport;

// Whether the view has a frame of the input that the picture was opened for.
bool viewport_has_frame(const viewport *self);

// Call it before ui_begin. `unfiltered` needs a frame.
void viewport_draw_picture(viewport *self, const display *screen, bool unfiltered);

// Gives the picture that part of the canvas from the next drawing on. Returns whether it is
// another.
bool viewport_move(viewport *self, SDL_FRect room);

// Draws the line of the split and the tags, as far as the view shows them. In a review, the track
// editor draws the tags.
void viewport_draw_marks(viewport *self);

// Where the picture lies on the canvas, and where the filtered picture shows a rectangle of the
// source.
SDL_FRect viewport_area(const viewport *self);
SDL_FRect viewport_from_source(const viewport *self, lf_rect rect);

// The point or rectangle of the source that is shown at these points of the canvas.
lf_point viewport_source_at(const viewport *self, SDL_FPoint point);
lf_rect viewport_source_between(const viewport *self, SDL_FPoint from, SDL_FPoint to);

// How far the pointer has been dragged, in the source's whole pixels.
lf_point viewport_dragged_pixels(const viewport *self);
