// A neural network from an ONNX file. On the host, ONNX Runtime runs it; it is loaded when that is
// first needed. For a device, the graph is compiled to OpenCL kernels. One thread at a time.
#pragma once

#include "device/commands.h"
#include "device/hardware.h"
#include "infer/tensor.h"

enum { LF_MOST_TENSORS = 16 };

// The contents of a model's file. It does not change, so networks on several threads may share it.
typedef struct lf_model lf_model;

// `file` is in the hardware's folder of models.
lf_model *lf_model_open(const lf_hardware *hardware, const char *file, lf_error *error);
void lf_model_close(lf_model **model);

typedef struct lf_network lf_network;

// `commands` is null for the host. They and the model outlive the network.
lf_network *lf_network_create(const lf_model *model, lf_commands *commands, lf_error *error);
void lf_network_destroy(lf_network **network);

// The outputs come with their names, and with a shape of as many values as they must have. They get
// their data, which lasts until the next run.
//
// A model that is made for one picture takes a batch too; the values of each output then follow
// each other, picture by picture.
//
// On a device it only enqueues the work, in the stage of the model. The first run builds the
// kernels, which may take seconds. Other sizes of input mostly use the same kernels, and the plans
// for the last few are kept.
bool lf_network_run(lf_network *network, const lf_tensor *inputs, int input_count,
                    lf_tensor *outputs, int output_count, lf_error *error);
