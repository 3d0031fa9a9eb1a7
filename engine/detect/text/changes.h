// Finds the tiles of a frame that may show new text: those that have changed by more than the noise
// of compression, are not flat, and have not merely been scrolled to their place.
#pragma once

#include "core/memory.h"
#include "core/workers.h"
#include "frame/format.h"

enum { LF_TILE = 16, LF_MOST_SHIFTS = 5 };

// A plane of 8-bit samples.
typedef struct {
    uint8_t *samples;
    ptrdiff_t stride;
    lf_rect bounds; // from 0, 0
} lf_levels;

// Copies an area that lies within the plane. Free the patch's samples.
bool lf_levels_cut(lf_levels *patch, const lf_levels *plane, lf_rect area, lf_error *error);

// The difference between the lightest and the darkest sample.
int lf_levels_contrast(const lf_levels *plane, lf_rect area);

// Whether the plane shows the whole patch with its top left corner at that place. `first_column` is
// where to begin comparing, which only changes the time.
bool lf_levels_show(const lf_levels *plane, const lf_levels *patch, int x, int y, int first_column);

typedef struct {
    int right, down;
} lf_shift;

// All zeros is one that knows no frame, so that all of the first counts as changed.
typedef struct {
    lf_levels now[3];       // of the frame, until the next one
    lf_levels reference[3]; // each tile as it was when it last changed, so that slow fades add up
    lf_levels next;
    lf_scratch_block converted[3];
    int planes, columns, rows;
    lf_format format;
    // For each tile: the index of the shift that explains it, or one of the values below.
    int8_t *tiles;
    lf_shift shifts[LF_MOST_SHIFTS]; // the first is none
    int shift_count;
} lf_changes;

enum { LF_TILE_NEW = -1, LF_TILE_FLAT = -2 };

void lf_changes_free(lf_changes *changes);

// Compares the frame with the reference. The caller then adds the shifts that it has seen.
bool lf_changes_begin(lf_changes *changes, const AVFrame *frame, lf_workers *workers,
                      lf_error *error);

// Tries those shifts on the new tiles, and brings the reference up to date.
void lf_changes_explain(lf_changes *changes, lf_workers *workers);

// Whether any tile under the area has that value, or any other value.
bool lf_tiles_include(const lf_changes *changes, lf_rect area, int value);
bool lf_tiles_differ_from(const lf_changes *changes, lf_rect area, int value);

// The tiles under the area that this shift explains become new after all, unless they are flat.
void lf_changes_distrust(lf_changes *changes, lf_rect area, int shift);

typedef LF_LIST(lf_rect) lf_rects;

// Appends the bounds of each run of new tiles in a row.
bool lf_changes_list_new(const lf_changes *changes, lf_rects *areas, lf_error *error);
