// The files in the folder of models, as get-models writes them.
#pragma once

#include "device/hardware.h"
#include "infer/onnx.h"

#include <limits.h>

// `folder` is null for the usual one. `use` is the name under which get-models has the file, for
// the error that says how to get it.
bool lf_model_file_find(char path[PATH_MAX], const char *folder, const char *file, const char *use,
                        lf_error *error);

// Fails unless PATH.sha256 has the file's checksum, as get-models or sha256sum writes it. A damaged
// model may still load and find nothing, and a runtime that is cut short crashes the loader.
bool lf_model_file_check(const char *path, const char *use, lf_error *error);

// Networks on several threads may share it.
typedef struct {
    const char *folder; // as in the hardware
    const char *use;
    int threads;
    char path[PATH_MAX];
    uint8_t *data;
    size_t size;
    lf_onnx graph;
    pthread_mutex_t lock;
    AVBufferRef *session; // of ONNX Runtime, once a network on the host has needed it
} lf_model;

// `file` is in the hardware's folder of models. It is read once, and belongs to the hardware.
lf_model *lf_model_get(const lf_hardware *hardware, const char *file, const char *use,
                       lf_error *error);

// Takes over the data, which is from malloc, also if it fails. The path is for messages.
lf_model *lf_model_of_bytes(const lf_hardware *hardware, const char *path, uint8_t *data,
                            size_t size, lf_error *error);

void lf_model_close(lf_model **model);
