// Integral images, which give a rectangle's sums from its corners.
#pragma once

#include "device/functions.h"

// Rows of `levels` can be read LF_ROW_SLACK past their end. `integral` is empty or an earlier one.
bool lf_integral_build(lf_integral *integral, const lf_cpu_functions *functions,
                       const uint8_t *levels, ptrdiff_t stride, lf_size size, lf_error *error);
void lf_integral_free(lf_integral *integral);

// Without the products.
lf_sums lf_integral_sums(const lf_integral *integral, lf_rect rect);
