// Builds ONNX models in memory, one at a time.
#pragma once

#include "infer/model_file.h"

#define SHAPE(...) ((lf_shape){LF_COUNT(((int[]){__VA_ARGS__})), {__VA_ARGS__}})

// The inputs, with random values from -1 to 1, and the outputs, without shapes.
typedef struct {
    lf_tensor inputs[LF_MOST_TENSORS], outputs[LF_MOST_TENSORS];
    int input_count, output_count;
} model_ports;

// Frees all that belongs to the last one.
void begin_model(int operator_set);
lf_model *finish_model(const lf_hardware *hardware, model_ports *ports);

// Each of these returns the name of a tensor.
const char *add_input(lf_shape shape);
const char *add_floats(lf_shape shape, const float *values);
const char *add_random(lf_shape shape, float low, float high);
const char *add_integers(lf_shape list);

// The attributes are a format for words such as "pads=1,0,1,0 axis:1 alpha~0.5 mode'linear": a
// list, an integer, a float and a text. The inputs end with null.
const char *add_node(const char *operator, const char * const * inputs, const char *attributes, ...)
    LF_PRINTF(3);

#define FROM(...) ((const char *const[]){__VA_ARGS__, NULL})

void add_output(const char *name);
