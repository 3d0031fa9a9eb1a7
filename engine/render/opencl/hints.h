// Advice for a line of a user's filter that the compiler rejects, where it looks like GLSL. It goes
// mostly by the line's own words, since no two compilers complain alike.
#pragma once

#include <stdint.h>

// A hint that is not in the set `given` yet, to which it is added; or null. `line` points into the
// source, which is read up to the next line.
const char *lf_hint_for(const char *line, const char *complaint, uint64_t *given);
