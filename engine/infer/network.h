// A neural network from an ONNX file. On the host, ONNX Runtime runs it; it is loaded when that is
// first needed. For a device, the graph is compiled to OpenCL kernels. One thread at a time.
#pragma once

#include "device/commands.h"
#include "infer/fusion.h"
#include "infer/model_file.h"

typedef struct lf_network lf_network;

// `commands` is null for the host. They and the model outlive the network.
lf_network *lf_network_create(lf_model *model, lf_commands *commands, lf_error *error);

// The same for a device, with a given form in place of its tuning; see lf_plan_resources.
lf_network *lf_network_create_tuned(const lf_model *model, lf_commands *commands,
                                    lf_network_tuning tuning, const char *matrix_source,
                                    lf_error *error);

void lf_network_destroy(lf_network **network);

// The outputs come with their names. Each has a shape of as many values as it must have, or else of
// rank 0, and then gets its own. They get their data, which lasts until the next run.
//
// A model that is made for one picture takes a batch too; the values of each output then follow
// each other, picture by picture.
//
// On a device it only enqueues the work, in the stage of the model. The first run builds the
// kernels, which may take seconds. Other sizes of input mostly use the same kernels, and the plans
// for the last few are kept. What cannot be compiled fails with LF_ERROR_DEVICE.
bool lf_network_run(lf_network *network, const lf_tensor *inputs, int input_count,
                    lf_tensor *outputs, int output_count, lf_error *error);

// How many kernels the last run on a device has launched.
int lf_network_launch_count(const lf_network *network);
