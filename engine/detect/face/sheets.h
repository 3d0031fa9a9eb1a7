// Which views of a frame the face model gets. Each run of it takes one sheet: a picture, or a batch
// of pictures, that is made of views. All backends get the same sheets.
#pragma once

#include "infer/views.h"

// The model knows faces that lean by up to 30 degrees, so views are turned in eighths of a circle.
enum { LF_TURNS = 8 };

typedef struct {
    lf_size size; // of each picture; multiples of 32
    int pictures;
    int first_view, view_count;
    lf_rect core; // what has its centre outside this is left to a neighbouring tile
} lf_sheet;

// All zeros is an empty one.
typedef struct {
    LF_LIST(lf_sheet) sheets;
    LF_LIST(lf_view) views;
} lf_sheets;

void lf_sheets_free(lf_sheets *sheets);

// The survey looks at the whole frame. With `is_thorough` that is at every angle and size.
// Otherwise the frames take turns at the angles, by their index or else their time.
bool lf_plan_survey(lf_sheets *sheets, const lf_timed_frame *frame, bool is_thorough,
                    lf_error *error);

// A close look is a picture with a row of LF_TURNS views of one face, each at another angle. This
// adds one, and starts a new sheet if the last is full. `size` is in pixels of the frame.
bool lf_plan_look(lf_sheets *sheets, lf_point centre, double size, float lift, lf_error *error);

// Adds empty pictures to the last sheet of looks, since a device keeps plans for a few shapes only.
void lf_round_up_looks(lf_sheets *sheets);

// The view that shows a point of a sheet's picture, or null if none answers for it.
const lf_view *lf_view_at(const lf_sheets *sheets, int sheet, int picture, lf_point point);
