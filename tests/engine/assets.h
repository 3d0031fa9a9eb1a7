// Seeded pictures and colour tables for the filters, as files and as what they hold.
#pragma once

#include "filter/step.h"

enum { PICTURE_WIDTH = 37, PICTURE_HEIGHT = 22, CUBE_SIDE = 5, CURVE_POINTS = 7 };

typedef enum { LATTICE, CURVES, CURVES_INTO_LATTICE, LATTICE_WITH_DOMAIN, CUBE_KINDS } cube_kind;

typedef struct {
    lf_filter_store store; // whose folder has picture.pam, and 0.cube and so on for each kind
    uint8_t picture[PICTURE_HEIGHT][PICTURE_WIDTH][4];
    double lattice[CUBE_SIDE][CUBE_SIDE][CUBE_SIDE][3]; // blue, green, red
    double curves[CURVE_POINTS][3];
    double domain[2][3];
} test_assets;

extern test_assets assets;

void make_assets(void);
void remove_assets(void);

// Gives a step's parameter one of them, or a text.
void choose_asset(lf_step *step, int index);
