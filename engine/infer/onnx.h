// An ONNX model in memory: its nodes in the order in which they run, and its named values.
#pragma once

#include "core/error.h"
#include "infer/tensor.h"

#include <onnx.pb-c.h>

enum { LF_LARGEST_MODEL_MIB = 256, LF_MOST_VALUES = 1 << 16 };

// The format's numbers for the types of tensors.
enum { LF_ONNX_FLOAT = 1, LF_ONNX_INT64 = 7 };

typedef struct {
    const char *name;
    // These describe a constant. Both pointers are null for any other value, and for a constant of
    // another type or of too many axes.
    lf_shape shape;
    const float *floats;
    const int64_t *integers;
} lf_onnx_value;

typedef struct {
    Onnx__Model *model;
    int64_t operator_set;
    lf_onnx_value *values; // sorted by name
    int value_count;
} lf_onnx;

// It checks that the constants are whole and that each node's inputs exist before it. `name` is for
// messages. Free the graph after a failure too.
bool lf_onnx_read(lf_onnx *graph, const char *name, const uint8_t *data, size_t size,
                  lf_error *error);
void lf_onnx_free(lf_onnx *graph);

// The index in `values`, or -1.
int lf_onnx_find(const lf_onnx *graph, const char *name);

// Whether its first input is declared with a batch of exactly one.
bool lf_onnx_takes_one_picture(const lf_onnx *graph);

// The name of the first input of the node that gives `output`, or null unless that is of this type.
const char *lf_onnx_input_before(const lf_onnx *graph, const char *type, const char *output);

// Null if the node has none of that name.
const Onnx__Attribute *lf_node_attribute(const Onnx__Node *node, const char *name);
