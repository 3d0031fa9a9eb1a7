// The values of one line of a file of boxes, whatever the file's form.
#pragma once

#include "detect/boxes.h"

typedef enum {
    COLUMN_FRAME,
    COLUMN_TIME,
    COLUMN_X,
    COLUMN_Y,
    COLUMN_W,
    COLUMN_H,
    COLUMN_TEMPLATE,
    COLUMN_SCORE,
    COLUMN_SCALE,
    COLUMN_STATE,
    COLUMN_ID,
    COLUMN_KEY,
    COLUMN_UNTIL,
    COLUMN_SHAPE,
    COLUMN_SPARED,
    COLUMN_CORNERS,
    // These follow from the corners.
    COLUMN_ANGLE,
    COLUMN_CX,
    COLUMN_CY,
    COLUMN_COUNT
} box_column;

// How far from the picture's corner an edge may lie.
enum { BOX_REACH = 1 << 20 };

typedef struct {
    const char *values[COLUMN_COUNT]; // null or empty where there is none
    int number;                       // in the file
    bool is_localised;                // numbers may have a decimal comma, or dots between thousands
} box_line;

// Ignores case. -1 for a name that is no column's.
int find_box_column(const char *name);

// Whether a name such as `end` or `duration` seems to say how long a box lasts.
bool is_name_of_an_end(const char *name);

// Appends its box. A state that it does not know counts as `found`, and sets `unknown_state`.
bool add_box_line(lf_boxes *boxes, const box_line *line, bool *unknown_state, lf_error *error);
