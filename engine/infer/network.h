// A neural model on ONNX Runtime, which is loaded only now. One thread at a time.
#pragma once

#include "device/hardware.h"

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
