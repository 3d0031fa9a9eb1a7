// What a regular expression cannot tell. A rule calls these by name, as in (?C"card").
#pragma once

#include "detect/text/rules.h"

// Judges the characters that a rule has matched so far.
typedef bool lf_check(const lf_subject *text);

// Null if there is none of that name.
lf_check *lf_check_named(const uint32_t *name, size_t length);
