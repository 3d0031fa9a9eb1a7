// Results that are slow to make for one device and driver: built programs, and tunings. They stay
// in memory for the life of the device, and under the XDG cache folder beyond it. A damaged entry
// counts as missing, and a folder that cannot be written is skipped. Any thread may call.
#pragma once

#include "device/device.h"

// An old Clang, as in NVIDIA's driver, may only warn with these words. The build then fails later,
// with no line number.
#define LF_UNDECLARED_CALL "warning: implicit declaration of function"

// The device owns the result. If the build fails, the error holds the compiler's complaints.
cl_program lf_program_get(lf_device *device, const char *source, const char *options,
                          lf_error *error);

// The same for a source that is not worth keeping. The caller releases the result.
cl_program lf_program_compile(const lf_device *device, const char *source, const char *options,
                              lf_error *error);

// Describes a struct of tuned values, of LF_MOST_TUNING_BYTES at most.
typedef struct {
    const char *name, *version; // together they are its key
    size_t size;
    // The checksum of an entry does not show whether another release has laid it out differently.
    bool (*is_plausible)(const void *tuning);
    // Improves on the defaults that it is given. Null if there is no time for that.
    bool (*measure)(lf_device *device, void *tuning);
} lf_tuning_kind;

// Replaces the defaults in `tuning` by what is cached, or else measures, once for each device. Only
// GPUs are tuned: CPU drivers compile anew for each shape of work group, and gain little by it.
void lf_tuning_get(lf_device *device, const lf_tuning_kind *kind, void *tuning);

// Writes an entry to disk.
void lf_tuning_store(const lf_device *device, const lf_tuning_kind *kind, const void *tuning);
