// Seeded random input for the fitters of the matte.
#pragma once

#include "support.h"

#include "detect/matte/focus.h"

// On the host: one picture of a blob with a soft edge, and noisy colours that partly follow it. It
// lasts until the next call.
lf_fitter_input random_fitter_input(const lf_format *format);

// That input, fitted on the host. If there is a device, it has a copy.
lf_matte random_matte(const lf_format *format);
