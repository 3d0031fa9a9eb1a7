#pragma once

#include "render/backend.h"

// Scalar C on one thread, trying every position: the definition that the others are tested against.
lf_backend *lf_reference_create(const lf_plan *plan, lf_error *error);
