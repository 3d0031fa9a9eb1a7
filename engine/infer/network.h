// A neural network on ONNX Runtime, which is loaded when the first is opened. One thread at a time.
#pragma once

#include "core/error.h"
#include "device/hardware.h"

// Fails unless PATH.sha256 has the file's checksum, as get-models or sha256sum writes it. A damaged
// model may still load and find nothing, and a runtime that is cut short crashes the loader.
bool lf_model_file_check(const char *path, lf_error *error);

enum { LF_MOST_OUTPUTS = 9 };

typedef struct lf_network lf_network;

// `file` is in the hardware's folder of models.
lf_network *lf_network_open(const lf_hardware *hardware, const char *file, lf_error *error);
void lf_network_close(lf_network **network);

typedef struct {
    const char *name;
    size_t count;        // of values that it must have
    const float *values; // filled in; they last until the next run
} lf_network_output;

// The input has three planes of that size, one after the other.
bool lf_network_run(lf_network *network, float *input, lf_size size, lf_network_output *outputs,
                    int count, lf_error *error);
