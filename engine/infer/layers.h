// A network for inputs of known shapes, in the few kinds of layer from which kernels are made.
// Every layer gives a tensor of four axes, and comes after its operands.
#pragma once

#include "core/memory.h"
#include "infer/tensor.h"

typedef enum { LF_BATCH, LF_CHANNELS, LF_ROWS, LF_COLUMNS, LF_AXIS_COUNT } lf_net_axis;

// Kernels take channels in chunks of this many.
enum { LF_CHUNK = 4, LF_MOST_OPERANDS = 4 };

typedef enum {
    LF_NET_SCALAR,
    LF_NET_CONSTANT,
    // These two are plain arrays of floats, which only a strided layer reads.
    LF_NET_INPUT,
    LF_NET_COPY, // of its operand, with the given strides
    LF_NET_STRIDED,

    LF_NET_MAP, // a formula of operands that are broadcast
    // The second operand of these three has the weights.
    LF_NET_CONVOLUTION, // a constant of outputs, inputs, rows and columns
    LF_NET_DENSE,       // on one pixel; a constant with a column for each input
    LF_NET_DEPTHWISE,
    LF_NET_MAX_POOL,
    LF_NET_AVERAGE_POOL,
    // These three enlarge by the window's stride.
    LF_NET_NEAREST,
    LF_NET_BILINEAR,
    LF_NET_DEPTH_TO_SPACE,
    LF_NET_CONCAT,
    LF_NET_PRODUCT, // of the matrices in each channel
    // These three reduce one axis.
    LF_NET_SUM,
    LF_NET_MEAN,
    LF_NET_MAXIMUM,
    LF_NET_GLOBAL_MEAN, // of the rows and the columns
} lf_net_layer_kind;

// Each pair is for the rows and the columns.
typedef struct {
    int size[2], stride[2], padding[2]; // the padding at the start
} lf_window;

typedef struct {
    lf_net_layer_kind kind;
    int sides[LF_AXIS_COUNT];
    int operands[LF_MOST_OPERANDS], operand_count;
    bool is_pooled; // it has one pixel whatever the input's size, since it follows a global mean

    float scalar;
    const float *values;        // of a constant; they outlive everything that is made from it
    int offset;                 // into the operand of a strided layer; of an input, its number
    int strides[LF_AXIS_COUNT]; // of a constant, a copy or a strided layer
    const char *formula;        // in OpenCL C, of the operands a, b, c and d
    lf_window window;
    lf_net_axis axis;      // that is joined or reduced
    bool counts_padding;   // in an average
    bool is_channel_major; // the pixels of a block come from neighbouring channels
} lf_net_layer;

typedef struct {
    lf_net_layer *items;
    int count, capacity;
    int outputs[LF_MOST_TENSORS], output_count; // copies
    lf_shape output_shapes[LF_MOST_TENSORS];
} lf_net_layers;

// The channels of a pooled layer are passed on in local memory, so there is a limit to them.
enum { LF_MOST_POOLED_CHANNELS = 1024 };

static inline bool lf_is_elementwise(const lf_net_layer *layer)
{
    return layer->kind == LF_NET_MAP || layer->kind == LF_NET_COPY;
}

// Whether one chunk of a concatenation has channels of both its operands.
static inline bool lf_joins_within_chunk(const lf_net_layer *layers, const lf_net_layer *concat)
{
    return concat->axis == LF_CHANNELS &&
           layers[concat->operands[0]].sides[LF_CHANNELS] % LF_CHUNK != 0;
}

static inline bool lf_is_summed_by_group(const lf_net_layer *layer)
{
    return layer->kind == LF_NET_GLOBAL_MEAN || layer->kind == LF_NET_DENSE;
}

static inline int lf_net_layer_chunks(const lf_net_layer *layer)
{
    return lf_divide_up(layer->sides[LF_CHANNELS], LF_CHUNK);
}

static inline int lf_net_layer_pixels(const lf_net_layer *layer)
{
    return layer->sides[LF_BATCH] * layer->sides[LF_ROWS] * layer->sides[LF_COLUMNS];
}

static inline int lf_window_taps(const lf_window *window)
{
    return window->size[0] * window->size[1];
}
