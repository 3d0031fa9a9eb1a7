// The files that come with the program: beside it in a build folder, or where they are installed.
#pragma once

#include "core/error.h"

#include <limits.h>

bool find_data_file(const char *name, char path[PATH_MAX], lf_error *error);
