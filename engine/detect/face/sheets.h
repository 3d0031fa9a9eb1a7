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

// A face that the survey has shown, in the frame's pixels.
typedef struct {
    lf_point centre;
    double size; // the longer side of its box, which for an upright face spans forehead and chin
    int turn;    // its tilt, clockwise and to within 30 degrees
    float lift;  // see lf_view
} lf_face_place;

// A close look is a picture with several views of one face.
typedef enum {
    LF_AT_ALL_ANGLES, // LF_TURNS views, by their turn, in which the face is small
    LF_AT_TWO_SIZES,  // two at its own angle, in which it is about twice as large
    LF_LOOK_KINDS
} lf_look_kind;

// Looks are numbered from 0, through sheets of this many.
enum { LF_LOOKS_IN_SHEET = 64 };

bool lf_plan_look(lf_sheets *sheets, const lf_face_place *face, lf_look_kind kind, lf_error *error);

// Which of its look's views it is.
int lf_place_in_look(const lf_view *view);

// In eighths of a circle.
int lf_turn_of(const lf_view *view);

// Clockwise, in radians.
static inline double lf_angle_of_turn(int turn)
{
    return 2 * M_PI * turn / LF_TURNS;
}

// Adds empty pictures to the last sheet of looks. They cost a GPU less than planning for a new
// shape.
void lf_round_up_looks(lf_sheets *sheets);

// The view that shows a point of a sheet's picture, or null if none answers for it.
const lf_view *lf_view_at(const lf_sheets *sheets, int sheet, int picture, lf_point point);
