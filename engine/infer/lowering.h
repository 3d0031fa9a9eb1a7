// Turns an ONNX graph into layers. operators.c has a function for each operator, and lowering.c
// keeps track of where each tensor is.
#pragma once

#include "infer/layers.h"
#include "infer/onnx.h"

// The tensors are as for lf_network_run, but need no data. What cannot be done is refused by name,
// with LF_ERROR_DEVICE. Free the layers' items after a failure too.
bool lf_lower(lf_net_layers *layers, const lf_onnx *graph, const lf_tensor *inputs, int input_count,
              const lf_tensor *outputs, int output_count, lf_error *error);

// The rest is for the operators.

typedef enum {
    LF_ABSENT,
    LF_INTEGERS, // such as a shape; they are worked out here, and never reach the device
    LF_IN_LAYER, // a layer, whose axes may be in another order
    LF_IN_ARRAY, // a part of a constant, an input or a copy, in any order
} lf_value_kind;

enum { LF_MOST_INTEGERS = 8, LF_MOST_NODE_INPUTS = 8 };

// A tensor of the graph. Reshaping, slicing and transposing it mostly change only this description.
typedef struct {
    lf_value_kind kind;
    lf_shape shape;
    int64_t integers[LF_MOST_INTEGERS];
    int layer;
    const float *floats;      // of a constant, which has no layer yet
    int offset;               // in the array
    int strides[LF_MAX_RANK]; // in the array; for LF_IN_LAYER, the layer's axis instead
} lf_value;

// It remembers its first failure. After that, the functions below give a scalar in place of each
// layer, so an operator need not check their results.
typedef struct {
    const lf_onnx *graph;
    lf_net_layers *layers;
    const Onnx__Node *node;
    lf_value inputs[LF_MOST_NODE_INPUTS];
    bool has_failed;
    lf_error *error;
} lf_lowering;

// The result of the lowering's node.
lf_value lf_lower_node(lf_lowering *self);

// Fails with a reason that follows the operator's name, and returns a scalar.
lf_value lf_refuse(lf_lowering *self, const char *format, ...) LF_PRINTF(2);

int lf_add_layer(lf_lowering *self, lf_net_layer layer);

// Which of a layer's axes stands for that axis of a tensor. Pictures keep their order; other
// tensors have their last axis as the channels, since matrices are multiplied along it.
lf_net_axis lf_axis_in_layer(int rank, int axis);

lf_value lf_value_of_layer(const lf_lowering *self, int layer, int rank);
lf_value lf_scalar_value(lf_lowering *self, float scalar);

// A layer that has the value's axes as lf_axis_in_layer says. Its rank is 4 at most.
int lf_layer_of_value(lf_lowering *self, lf_value value);

// The same tensor as LF_IN_ARRAY.
lf_value lf_array_of_value(lf_lowering *self, lf_value value);

// The shape has as many items as the value's.
lf_value lf_reshape(lf_lowering *self, lf_value value, lf_shape shape);
lf_value lf_transpose(lf_value value, const int *order);

// See lf_net_layer for the formula.
lf_value lf_map(lf_lowering *self, const char *formula, const lf_value *operands, int count);
