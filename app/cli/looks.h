// The looks that come with the program: presets that only change how the picture appears.
#pragma once

#include "core/error.h"

#include <limits.h>

enum { LOOK_COUNT = 8 };

typedef struct {
    const char *name, *help;
} look;

// In the order of their keys, from F1.
extern const look looks[LOOK_COUNT];

// Null and an error that lists them, if there is none of that name.
const look *look_find(const char *name, lf_error *error);

// Its preset, in the build folder or the installation that the program runs from.
bool look_path(const look *self, char path[PATH_MAX], lf_error *error);
