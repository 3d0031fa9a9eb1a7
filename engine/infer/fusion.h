// Decides which layers share a kernel, and where each kernel's result is stored.
//
// A kernel stores one layer, its root. Other layers are computed where they are needed, as long as
// that does not compute them twice. A kernel has at most one convolution: the layers before that
// are computed as it loads its input, and those after it on its sums.
#pragma once

#include "infer/layers.h"

// How kernels are made for a device; see tuning.h.
typedef struct {
    int uses_matrix; // instructions, and stores halves
    int widest_tile; // chunks of a convolution's output that are computed together
    int item_pixels; // see kernels/infer/convolution.cl
    int group_items; // a power of 2, and 32 at least
} lf_network_tuning;

typedef enum {
    LF_UNUSED,
    LF_LOADED,   // a constant, an input or a part of an array, which any kernel loads by itself
    LF_STORED,   // the root of a kernel
    LF_COMPUTED, // within the kernel of its users
    LF_POOLED,   // likewise, but once for the work group, into local memory
} lf_home;

typedef struct {
    lf_home home;
    int root;     // of the kernel that computes it
    int function; // the layer in whose function it is computed; maps share their users' function
    // The rest is for roots.
    int convolution; // of its kernel, or 0
    int pooled_chunks;
    int buffer; // among those of the plan
} lf_net_placement;

typedef struct {
    lf_net_placement *placements; // for each layer
    LF_LIST(size_t) buffer_sizes;
} lf_fusion;

// Free it after a failure too.
bool lf_fuse(lf_fusion *fusion, const lf_net_layers *layers, const lf_network_tuning *tuning,
             lf_error *error);
void lf_fusion_free(lf_fusion *fusion);

// The chunks in each tile of a convolution's output.
int lf_tile_chunks(const lf_net_layer *convolution, const lf_network_tuning *tuning);

static inline int lf_tile_count(const lf_net_layer *convolution, const lf_network_tuning *tuning)
{
    return lf_divide_up(lf_net_layer_chunks(convolution), lf_tile_chunks(convolution, tuning));
}

// These keep a kernel's arguments and its local memory within what every device allows.
enum { LF_MOST_KERNEL_OPERANDS = 28, LF_MOST_POOLED_CHUNKS = 768 };
