// Results that are slow to make, kept under the XDG cache folder for one device and driver.
// A damaged entry counts as missing, and a folder that cannot be written is skipped.
#pragma once

#include "device/device.h"

typedef struct {
    uint8_t bytes[32];
} lf_cache_key;

// `texts` ends with null.
bool lf_cache_key_of(lf_cache_key *key, const lf_device *device, const char *const *texts,
                     lf_error *error);

// Null if there is no sound entry. The caller frees the result.
void *lf_cache_load(const lf_cache_key *key, size_t *size);
void lf_cache_store(const lf_cache_key *key, const void *data, size_t size);
