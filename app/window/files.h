// What the window does with a file that is dropped on it or chosen in it.
#pragma once

#include "window/window.h"

// An image is searched for if it was dropped, and else shown.
bool take_file(window *self, const char *path, bool is_dropped);

// Passes `add` the text of a filter with that first value.
bool add_filter_with(window *self, const char *filter, const char *value,
                     bool (*add)(window *self, const char *chain));
