// Makes a matte from the model's masks, on the host or on a device. It brings them to the grid,
// steadies them where the picture stands still, and fits their edge to the picture's colours. The
// rules are in kernels/matte/cells.h.
#pragma once

#include "core/workers.h"
#include "filter/matte.h"
#include "infer/tensor.h"

#include "kernels/matte/cells.h"

// The matte comes from the first strip. The second may have no pictures.
enum { LF_SHOWN_STRIP, LF_SCOUT_STRIP, LF_STRIPS };

typedef struct {
    band_census bands[LF_STRIPS][MOST_BANDS];
} lf_census;

// The tensors are where the fitter works.
typedef struct {
    matte_strip strips[LF_STRIPS];
    lf_tensor masks;
    lf_tensor colors,
        last_colors;    // of the cells, in this frame and in the one before; see change_of
    float memory;       // the share of the last mask that stays where nothing has moved; 0 at first
    band_set new_bands; // in which nothing stays, because they have just come into focus
} lf_fitter_input;

typedef struct lf_fitter lf_fitter;

// The first member of each implementation's struct. One for a device only enqueues its work.
struct lf_fitter {
    // It fills the empty `matte`, which is to be freed after a failure too.
    bool (*fit)(lf_fitter *self, const lf_fitter_input *input, lf_matte *matte, lf_error *error);
    void (*start_census)(lf_fitter *self, const lf_fitter_input *input);
    // Waits for the one that was started last. It lasts until the next is started.
    const lf_census *(*finish_census)(lf_fitter *self, lf_error *error);
    void (*destroy)(lf_fitter *self);
};

lf_fitter *lf_host_fitter_create(matte_grid grid, lf_workers *workers, lf_error *error);

// It builds its kernels. The commands outlive it.
lf_fitter *lf_device_fitter_create(matte_grid grid, lf_commands *commands, lf_error *error);

static inline matte_grid lf_fitter_grid(const lf_format *format)
{
    const lf_size size = lf_matte_grid(format);
    return (matte_grid){size.width, size.height, format->height > format->width};
}

static inline int lf_band_count(matte_grid grid)
{
    return (grid.is_tall ? grid.rows : grid.columns) / BAND_CELLS;
}

// Along the frame's shorter side.
static inline int lf_cells_across(matte_grid grid)
{
    return grid.is_tall ? grid.columns : grid.rows;
}
