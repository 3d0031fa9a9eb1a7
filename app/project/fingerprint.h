// Tells whether a local file is the video that was searched, wherever it has been moved or copied.
#pragma once

#include "core/error.h"

#include <stdatomic.h>
#include <stdint.h>

enum { DIGEST_SIZE = 65 };

// All zeros is none.
typedef struct {
    char samples[DIGEST_SIZE]; // of its size, and of blocks from all over it
    // Of every byte, or empty while those have not been read. The samples can miss an edit to a
    // video whose frames have a fixed size.
    char content[DIGEST_SIZE];
    int64_t modified; // in microseconds, so that any reader of JSON keeps it exact
} fingerprint;

// It is quick, since it leaves out the content.
bool fingerprint_take(fingerprint *self, const char *path, lf_error *error);

// Adds the content if that is missing. It fails if the file has been written to since the rest was
// taken. `cancel` may be null.
bool fingerprint_complete(fingerprint *self, const char *path, const atomic_bool *cancel,
                          lf_error *error);

// Whether nothing has written to the file since. It is quick too.
bool fingerprint_check_untouched(const fingerprint *self, const char *path, lf_error *error);

// Reads the whole file only if that has another time, as a copy has. The fingerprint of the same
// video takes on that time.
bool fingerprint_compare(fingerprint *self, const char *path, bool *is_same, lf_error *error);
