// A network's kernels on a device, ready to be launched for inputs of certain shapes.
#pragma once

#include "device/commands.h"
#include "infer/kernel_source.h"

typedef struct {
    char *source;
    cl_kernel kernel; // null until it is built
} lf_network_kernel;

typedef struct {
    lf_net_layer constant;
    int tile; // for the weights of a convolution, and else 0
    cl_mem memory;
} lf_packed_constant;

// What the plans of one network share. Set the first three, and the rest to zeros. The commands own
// the kernels and the buffers.
typedef struct {
    lf_commands *commands;
    lf_network_tuning tuning;
    const char *matrix_source; // if the tuning uses that form
    LF_LIST(lf_network_kernel) kernels;
    LF_LIST(lf_packed_constant) constants;
    LF_LIST(lf_growing_buffer) buffers;
} lf_plan_resources;

void lf_plan_resources_free(lf_plan_resources *resources);

typedef struct lf_plan lf_plan;

// Builds the kernels and uploads the constants that the resources lack. It does not keep the
// layers.
lf_plan *lf_plan_create(lf_plan_resources *resources, const lf_net_layers *layers, lf_error *error);
void lf_plan_destroy(lf_plan **plan);

int lf_plan_launch_count(const lf_plan *plan);

// Enqueues the kernels, and sets the shapes and the memory of the outputs. That lasts until the
// next run of any plan with these resources.
void lf_plan_run(const lf_plan *plan, const lf_tensor *inputs, lf_tensor *outputs);
