// Built programs, kept in memory for the life of the device and on disk beyond it.
#pragma once

#include "device/device.h"

lf_program_store *lf_program_store_create(lf_error *error);
void lf_program_store_destroy(lf_program_store **store);

// The device owns the result. If the build fails, the error holds the compiler's log.
cl_program lf_program_get(lf_device *device, const char *source, const char *options,
                          lf_error *error);

// The same for a source that is not worth keeping. The caller releases the result.
cl_program lf_program_compile(const lf_device *device, const char *source, const char *options,
                              lf_error *error);
