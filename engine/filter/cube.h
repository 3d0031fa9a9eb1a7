// Colour tables from .cube files: curves (1D), a lattice (3D), or curves that lead into a lattice.
#pragma once

#include "filter/layer.h"

enum { LF_MAX_CUBE_POINTS = 65, LF_MAX_CURVE_POINTS = 65536 };

typedef struct {
    int points;             // along a side; 0 if the file lacks this part
    double low[3], high[3]; // of the colours that it takes
    float (*values)[3];     // red runs fastest
} lf_cube_part;

typedef struct {
    lf_cube_part curves, lattice;
} lf_cube;

// An error in the text begins with NAME:LINE.
lf_cube *lf_cube_parse(const char *name, const char *text, lf_error *error);
lf_cube *lf_cube_load(const char *path, lf_error *error);
void lf_cube_free(lf_cube **cube);

// As kernels/cube_layout.h describes it.
bool lf_cube_prepare(const lf_cube *cube, const lf_format *format, lf_prepared *result,
                     lf_error *error);
