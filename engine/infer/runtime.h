// A network on ONNX Runtime, which is loaded when the first is created. The functions are explained
// in network.h.
#pragma once

#include "infer/model_file.h"

typedef struct lf_runtime lf_runtime;

lf_runtime *lf_runtime_create(lf_model *model, lf_error *error);
void lf_runtime_destroy(lf_runtime **runtime);

bool lf_runtime_run(lf_runtime *runtime, const lf_tensor *inputs, int input_count,
                    lf_tensor *outputs, int output_count, lf_error *error);
