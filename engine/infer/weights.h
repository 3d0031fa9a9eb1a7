// Lays out a network's constants as its kernels read them. The caller frees the results.
#pragma once

#include "infer/fusion.h"

// For CONSTANT in kernels/infer/layers.cl.
void *lf_pack_constant(const lf_net_layer *constant, size_t *size, lf_error *error);

// For kernels/infer/convolution.cl, with tiles of that many chunks.
void *lf_pack_weights(const lf_net_layer *weights, int tile, bool for_matrix, size_t *size,
                      lf_error *error);
