// The ONNX operators that can be compiled, each in terms of layers. The table is at the end.
#include "infer/lowering.h"

#include <libavutil/common.h>
#include <math.h>

#define MAP(formula, ...) \
    lf_map(self, formula, (lf_value[]){__VA_ARGS__}, LF_COUNT(((lf_value[]){__VA_ARGS__})))

// Of a window's side, its stride and its padding, and of an enlargement.
enum { LONGEST_WINDOW = 32, LARGEST_FACTOR = 1024 };

// In chunks: the most that the one group of a global mean adds up by itself.
enum { MOST_CHUNKS_IN_MEAN = 32768 };

// Attributes

static int64_t integer_or(const lf_lowering *self, const char *name, int64_t usual)
{
    const Onnx__Attribute *attribute = lf_node_attribute(self->node, name);
    return attribute ? attribute->integer : usual;
}

static lf_value real_or(lf_lowering *self, const char *name, float usual)
{
    const Onnx__Attribute *attribute = lf_node_attribute(self->node, name);
    return lf_scalar_value(self, attribute ? attribute->real : usual);
}

static bool text_is(const lf_lowering *self, const char *name, const char *usual, const char *text)
{
    const Onnx__Attribute *attribute = lf_node_attribute(self->node, name);
    return strcmp(attribute && attribute->text ? attribute->text : usual, text) == 0;
}

static lf_value refuse_setting(lf_lowering *self, const char *name)
{
    return lf_refuse(self, "is not supported with such '%s'", name);
}

static lf_value refuse_shapes(lf_lowering *self)
{
    return lf_refuse(self, "is not supported on tensors of such shapes");
}

typedef struct {
    int count;
    int64_t items[LF_MOST_INTEGERS];
} integers;

// Many lists are attributes in early versions of the format, and inputs in later ones. `input` is 0
// for one that is always an attribute.
static integers list_of(lf_lowering *self, const char *name, int input)
{
    const Onnx__Attribute *attribute = lf_node_attribute(self->node, name);
    const lf_value *given = &self->inputs[input];
    integers list = {0};
    if (input > 0 && given->kind == LF_INTEGERS) {
        list.count = (int)lf_shape_count(&given->shape);
        memcpy(list.items, given->integers, sizeof list.items);
    } else if ((input > 0 && given->kind != LF_ABSENT) ||
               (attribute && attribute->n_integers > LF_MOST_INTEGERS)) {
        refuse_setting(self, name);
    } else {
        for (; attribute && list.count < (int)attribute->n_integers; list.count++)
            list.items[list.count] = attribute->integers[list.count];
    }
    return list;
}

// Negative ones count from the end.
static int axis_within(lf_lowering *self, int64_t axis, int rank)
{
    if (axis >= -rank && axis < rank)
        return (int)(axis < 0 ? axis + rank : axis);
    refuse_setting(self, "axes");
    return 0;
}

static unsigned set_of_axes(lf_lowering *self, integers axes, int rank)
{
    unsigned set = 0;
    for (int i = 0; i < axes.count; i++)
        set |= 1u << axis_within(self, axes.items[i], rank);
    return set;
}

// Layers

// A layer of that kind with the value as its operand, and as yet with the same sides.
static lf_net_layer layer_on(lf_lowering *self, lf_net_layer_kind kind, lf_value value)
{
    lf_net_layer layer = {kind, .operands = {lf_layer_of_value(self, value)}, .operand_count = 1};
    memcpy(layer.sides, self->layers->items[layer.operands[0]].sides, sizeof layer.sides);
    return layer;
}

static lf_value add_value(lf_lowering *self, lf_net_layer layer, int rank)
{
    return lf_value_of_layer(self, lf_add_layer(self, layer), rank);
}

static lf_value reshape_checked(lf_lowering *self, lf_value value, lf_shape shape)
{
    double count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count *= shape.sides[axis];
    return count == (double)lf_shape_count(&value.shape) ? lf_reshape(self, value, shape)
                                                         : refuse_shapes(self);
}

// A list with a value for each channel of the picture, shaped for broadcasting.
static lf_value per_channel(lf_lowering *self, lf_value list, lf_value picture)
{
    lf_shape shape = {.rank = FFMAX(picture.shape.rank - 1, 0)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sides[axis] = axis == 0 ? picture.shape.sides[1] : 1;
    return reshape_checked(self, list, shape);
}

static lf_value add_bias(lf_lowering *self, lf_value picture)
{
    return self->inputs[2].kind == LF_ABSENT
               ? picture
               : MAP("a + b", picture, per_channel(self, self->inputs[2], picture));
}

// Functions of single values

static lf_value identity(lf_lowering *self)
{
    return self->inputs[0];
}

// OpenCL's pow is slow, and the usual exponent is 2.
static lf_value power(lf_lowering *self)
{
    const lf_value base = self->inputs[0], exponent = self->inputs[1];
    const bool is_square = exponent.floats && lf_shape_count(&exponent.shape) == 1 &&
                           exponent.floats[exponent.offset] == 2;
    return MAP(is_square ? "a * a" : "pow(a, b)", base, exponent);
}

static lf_value clip(lf_lowering *self)
{
    const lf_value *given = self->inputs;
    return MAP("fmin(fmax(a, b), c)", given[0],
               given[1].kind ? given[1] : real_or(self, "min", -INFINITY),
               given[2].kind ? given[2] : real_or(self, "max", INFINITY));
}

static lf_value hard_sigmoid(lf_lowering *self)
{
    return MAP("clamp(a * b + c, 0.0f, 1.0f)", self->inputs[0], real_or(self, "alpha", 0.2F),
               real_or(self, "beta", 0.5F));
}

static lf_value batch_normalization(lf_lowering *self)
{
    const lf_value *given = self->inputs, picture = given[0];
    if (integer_or(self, "training_mode", 0) != 0)
        return refuse_setting(self, "training_mode");
    const lf_value centred = MAP("a - b", picture, per_channel(self, given[3], picture)),
                   scaled =
                       MAP("a * b * rsqrt(c + d)", centred, per_channel(self, given[1], picture),
                           per_channel(self, given[4], picture), real_or(self, "epsilon", 1e-5F));
    return MAP("a + b", scaled, per_channel(self, given[2], picture));
}

// Windows

static int window_number(lf_lowering *self, const char *name, int index, int lowest, int usual)
{
    const integers list = list_of(self, name, 0);
    if (list.count == 0)
        return usual;
    if (index < list.count && list.items[index] >= lowest && list.items[index] <= LONGEST_WINDOW)
        return (int)list.items[index];
    refuse_setting(self, name);
    return usual;
}

// A layer with the node's window on its first input. `size` is that of the weights, or null.
static lf_net_layer window_layer(lf_lowering *self, lf_net_layer_kind kind, const int *size)
{
    lf_net_layer layer = layer_on(self, kind, self->inputs[0]);
    lf_window *window = &layer.window;
    const bool pads_end = text_is(self, "auto_pad", "NOTSET", "SAME_UPPER"),
               keeps_size = pads_end || text_is(self, "auto_pad", "NOTSET", "SAME_LOWER");
    if (self->inputs[0].shape.rank != 4)
        refuse_shapes(self);
    if (integer_or(self, "ceil_mode", 0) != 0)
        refuse_setting(self, "ceil_mode");
    for (int i = 0; i < 2; i++) {
        const int length = layer.sides[LF_ROWS + i],
                  side = size ? size[i] : window_number(self, "kernel_shape", i, 1, 1),
                  stride = window_number(self, "strides", i, 1, 1);
        int before = window_number(self, "pads", i, 0, 0),
            total = before + window_number(self, "pads", i + 2, 0, 0);
        if (keeps_size) {
            total = FFMAX((length - 1) / stride * stride + side - length, 0);
            before = (total + !pads_end) / 2;
        }
        if (window_number(self, "dilations", i, 1, 1) != 1)
            refuse_setting(self, "dilations");
        if (side > LONGEST_WINDOW || side > length + total)
            refuse_shapes(self);
        if (!size && FFMAX(before, total - before) >= side)
            refuse_setting(self, "pads");
        window->size[i] = side;
        window->stride[i] = stride;
        window->padding[i] = before;
        layer.sides[LF_ROWS + i] = (length + total - side) / stride + 1;
    }
    return layer;
}

static lf_value max_pool(lf_lowering *self)
{
    return add_value(self, window_layer(self, LF_NET_MAX_POOL, NULL), 4);
}

static lf_value average_pool(lf_lowering *self)
{
    lf_net_layer layer = window_layer(self, LF_NET_AVERAGE_POOL, NULL);
    layer.counts_padding = integer_or(self, "count_include_pad", 0) != 0;
    return add_value(self, layer, 4);
}

static const lf_window one_pixel = {{1, 1}, {1, 1}, {0, 0}};

// The weights' axes are the outputs, the inputs, the rows and the columns.
static int add_convolution(lf_lowering *self, lf_net_layer layer, lf_value weights)
{
    const lf_net_layer input = self->layers->items[layer.operands[0]];
    if (!weights.floats)
        return lf_refuse(self, "is not supported with weights that are not constant").layer;
    if (weights.shape.sides[1] != input.sides[LF_CHANNELS])
        return refuse_shapes(self).layer;
    layer.sides[LF_CHANNELS] = weights.shape.sides[0];
    if (input.is_pooled && memcmp(&layer.window, &one_pixel, sizeof one_pixel) == 0 &&
        layer.sides[LF_ROWS] * layer.sides[LF_COLUMNS] == 1 &&
        layer.sides[LF_CHANNELS] <= LF_MOST_POOLED_CHANNELS) {
        layer.kind = LF_NET_DENSE;
        layer.is_pooled = true;
        weights = lf_transpose(weights, (int[]){2, 0, 3, 1});
    }
    lf_net_layer constant = {LF_NET_CONSTANT, .values = weights.floats + weights.offset};
    memcpy(constant.sides, weights.shape.sides, sizeof constant.sides);
    memcpy(constant.strides, weights.strides, sizeof constant.strides);
    layer.operands[layer.operand_count++] = lf_add_layer(self, constant);
    return lf_add_layer(self, layer);
}

static int add_pointwise(lf_lowering *self, lf_value input, lf_value weights)
{
    lf_net_layer layer = layer_on(self, LF_NET_CONVOLUTION, input);
    layer.window = one_pixel;
    const int *sides = weights.shape.sides;
    return add_convolution(self, layer,
                           lf_reshape(self, weights, (lf_shape){4, {sides[0], sides[1], 1, 1}}));
}

static lf_value convolution(lf_lowering *self)
{
    lf_value weights = self->inputs[1];
    if (weights.shape.rank != 4)
        return refuse_shapes(self);
    lf_net_layer layer = window_layer(self, LF_NET_CONVOLUTION, &weights.shape.sides[2]);
    const int64_t groups = integer_or(self, "group", 1);
    if (groups != layer.sides[LF_CHANNELS] || groups != weights.shape.sides[0] ||
        weights.shape.sides[1] != 1)
        return groups != 1
                   ? refuse_setting(self, "group")
                   : add_bias(self,
                              lf_value_of_layer(self, add_convolution(self, layer, weights), 4));
    weights = lf_transpose(weights, (int[]){1, 0, 2, 3});
    if (memcmp(&layer.window, &one_pixel, sizeof one_pixel) == 0 &&
        memcmp(layer.sides, self->inputs[0].shape.sides, sizeof layer.sides) == 0)
        return add_bias(self, MAP("a * b", self->inputs[0], weights));
    layer.kind = LF_NET_DEPTHWISE;
    layer.operands[layer.operand_count++] = lf_layer_of_value(self, weights);
    return add_bias(self, add_value(self, layer, 4));
}

// Enlarging

static lf_net_layer enlarging_layer(lf_lowering *self, lf_net_layer_kind kind, lf_value picture,
                                    const int factors[2])
{
    lf_net_layer layer = layer_on(self, kind, picture);
    if (picture.shape.rank != 4)
        refuse_shapes(self);
    for (int i = 0; i < 2; i++) {
        layer.window.stride[i] = factors[i];
        layer.sides[LF_ROWS + i] = av_clipl_int32((int64_t)layer.sides[LF_ROWS + i] * factors[i]);
    }
    return layer;
}

static lf_value spread_depth(lf_lowering *self, lf_value picture, const int block[2],
                             bool is_channel_major)
{
    lf_net_layer layer = enlarging_layer(self, LF_NET_DEPTH_TO_SPACE, picture, block);
    if (layer.sides[LF_CHANNELS] % (block[0] * block[1]) != 0)
        return refuse_shapes(self);
    layer.sides[LF_CHANNELS] /= block[0] * block[1];
    layer.is_channel_major = is_channel_major;
    return add_value(self, layer, 4);
}

static lf_value depth_to_space(lf_lowering *self)
{
    const int64_t side = integer_or(self, "blocksize", 0);
    return side < 1 || side > LONGEST_WINDOW
               ? refuse_setting(self, "blocksize")
               : spread_depth(self, self->inputs[0], (int[]){(int)side, (int)side},
                              text_is(self, "mode", "DCR", "CRD"));
}

// Where the windows neither overlap nor leave gaps, each pixel becomes a block of its own.
static lf_value transposed_convolution(lf_lowering *self)
{
    const lf_value weights = self->inputs[1];
    const int *sides = weights.shape.sides;
    if (weights.shape.rank != 4)
        return refuse_shapes(self);
    bool makes_blocks =
        integer_or(self, "group", 1) == 1 && !lf_node_attribute(self->node, "output_shape");
    for (int i = 0; i < 2; i++)
        makes_blocks &= window_number(self, "strides", i, 1, 1) == sides[2 + i] &&
                        window_number(self, "dilations", i, 1, 1) == 1 &&
                        window_number(self, "pads", i, 0, 0) == 0 &&
                        window_number(self, "pads", i + 2, 0, 0) == 0 &&
                        window_number(self, "output_padding", i, 0, 0) == 0;
    if (!makes_blocks)
        return lf_refuse(self, "is supported only in one group, without padding, and with a stride "
                               "as long as its kernel");
    const lf_value matrix = lf_transpose(
        lf_reshape(self, weights, (lf_shape){2, {sides[0], sides[1] * sides[2] * sides[3]}}),
        (int[]){1, 0});
    const lf_value deep = lf_value_of_layer(self, add_pointwise(self, self->inputs[0], matrix),
                                            self->inputs[0].shape.rank);
    return add_bias(self, spread_depth(self, deep, &sides[2], true));
}

static lf_value resize(lf_lowering *self)
{
    static const char manner[] = "coordinate_transformation_mode";
    const lf_value scales = self->inputs[2];
    if (!scales.floats || !lf_shape_equal(&scales.shape, &(lf_shape){1, {4}}) ||
        lf_node_attribute(self->node, "axes"))
        return refuse_setting(self, "scales");
    int factors[4];
    for (int i = 0; i < 4; i++) {
        const float scale = scales.floats[scales.offset + i * scales.strides[0]];
        if (!(scale >= 1 && scale <= (float)(i < 2 ? 1 : LARGEST_FACTOR) && scale == floorf(scale)))
            return refuse_setting(self, "scales");
        factors[i] = (int)scale;
    }
    const bool is_centred = text_is(self, manner, "half_pixel", "half_pixel"),
               is_linear = text_is(self, "mode", "nearest", "linear");
    // For whole factors, both of these ways take the pixel that lies under the new one.
    const bool is_nearest =
        text_is(self, "mode", "nearest", "nearest") &&
        (is_centred ? text_is(self, "nearest_mode", "round_prefer_floor", "round_prefer_floor")
                    : text_is(self, manner, "", "asymmetric") &&
                          text_is(self, "nearest_mode", "", "floor"));
    if (!is_nearest && !(is_linear && is_centred))
        return refuse_setting(self, "mode");
    return add_value(self,
                     enlarging_layer(self, is_linear ? LF_NET_BILINEAR : LF_NET_NEAREST,
                                     self->inputs[0], &factors[2]),
                     4);
}

// Matrices

static lf_value multiply(lf_lowering *self, lf_value a, lf_value b)
{
    const int rank = a.shape.rank, *sides = a.shape.sides;
    if (rank < 2 || rank > 4 || b.shape.rank < 2)
        return refuse_shapes(self);
    lf_shape result = a.shape;
    result.sides[rank - 1] = b.shape.sides[b.shape.rank - 1];
    if (b.floats && b.shape.rank == 2) {
        if (rank == 4)
            a = lf_reshape(self, a, (lf_shape){3, {sides[0] * sides[1], sides[2], sides[3]}});
        const int product = add_pointwise(self, a, lf_transpose(b, (int[]){1, 0}));
        return lf_reshape(self, lf_value_of_layer(self, product, a.shape.rank), result);
    }
    lf_shape needed = result, left = {4, {1, 1}}, right = left;
    needed.sides[rank - 2] = sides[rank - 1];
    if (!lf_shape_equal(&b.shape, &needed))
        return refuse_shapes(self);
    memcpy(&left.sides[4 - rank], sides, (size_t)rank * sizeof *sides);
    memcpy(&right.sides[4 - rank], b.shape.sides, (size_t)rank * sizeof *sides);
    lf_net_layer layer = layer_on(self, LF_NET_PRODUCT, lf_reshape(self, a, left));
    layer.operands[layer.operand_count++] = lf_layer_of_value(self, lf_reshape(self, b, right));
    layer.sides[LF_COLUMNS] = right.sides[3];
    return lf_reshape(self, add_value(self, layer, 4), result);
}

static lf_value matmul(lf_lowering *self)
{
    return multiply(self, self->inputs[0], self->inputs[1]);
}

static lf_value gemm(lf_lowering *self)
{
    lf_value factors[] = {self->inputs[0], self->inputs[1]};
    for (int i = 0; i < 2; i++)
        if (factors[i].shape.rank != 2)
            return refuse_shapes(self);
        else if (integer_or(self, i == 0 ? "transA" : "transB", 0))
            factors[i] = lf_transpose(factors[i], (int[]){1, 0});
    return MAP("a * b + c * d", multiply(self, factors[0], factors[1]), real_or(self, "alpha", 1),
               self->inputs[2].kind ? self->inputs[2] : lf_scalar_value(self, 0),
               real_or(self, "beta", 1));
}

// Reductions

static lf_value reduce(lf_lowering *self, lf_net_layer_kind kind, lf_value value, int axis)
{
    lf_net_layer layer = layer_on(self, kind, value);
    layer.axis = lf_axis_in_layer(value.shape.rank, axis);
    layer.sides[layer.axis] = 1;
    return add_value(self, layer, value.shape.rank);
}

static lf_value mean_over(lf_lowering *self, lf_value value, unsigned axes)
{
    if (value.shape.rank != 4 || axes != (1u << LF_ROWS | 1u << LF_COLUMNS) ||
        value.shape.sides[LF_CHANNELS] > LF_MOST_POOLED_CHANNELS) {
        for (int axis = 0; axis < value.shape.rank; axis++)
            if (axes >> axis & 1)
                value = reduce(self, LF_NET_MEAN, value, axis);
        return value;
    }
    if (lf_shape_count(&value.shape) / value.shape.sides[LF_BATCH] / LF_CHUNK > MOST_CHUNKS_IN_MEAN)
        value = reduce(self, LF_NET_MEAN, value, LF_ROWS);
    lf_net_layer layer = layer_on(self, LF_NET_GLOBAL_MEAN, value);
    layer.sides[LF_ROWS] = layer.sides[LF_COLUMNS] = 1;
    layer.is_pooled = true;
    return add_value(self, layer, 4);
}

static lf_value global_average_pool(lf_lowering *self)
{
    return mean_over(self, self->inputs[0], ((1u << self->inputs[0].shape.rank) - 1) & ~3u);
}

static lf_shape without_axes(lf_shape shape, unsigned axes)
{
    lf_shape rest = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        if (!(axes >> axis & 1))
            rest.sides[rest.rank++] = shape.sides[axis];
    return rest;
}

static lf_value reduce_mean(lf_lowering *self)
{
    const unsigned axes = set_of_axes(self, list_of(self, "axes", 1), self->inputs[0].shape.rank);
    if (!axes)
        return refuse_setting(self, "axes");
    const lf_value mean = mean_over(self, self->inputs[0], axes);
    return integer_or(self, "keepdims", 1) ? mean
                                           : lf_reshape(self, mean, without_axes(mean.shape, axes));
}

static lf_value softmax(lf_lowering *self)
{
    // Before version 13 it takes all axes from the given one on.
    const bool is_old = self->graph->operator_set < 13;
    const int rank = self->inputs[0].shape.rank,
              axis = axis_within(self, integer_or(self, "axis", is_old ? 1 : -1), rank);
    if (is_old && axis != rank - 1)
        return refuse_setting(self, "axis");
    const lf_value value = lf_value_of_layer(self, lf_layer_of_value(self, self->inputs[0]), rank),
                   raised = MAP("exp(a - b)", value, reduce(self, LF_NET_MAXIMUM, value, axis));
    return MAP("a / b", raised, reduce(self, LF_NET_SUM, raised, axis));
}

// Shapes

static lf_value shape_of(lf_lowering *self)
{
    const lf_shape shape = self->inputs[0].shape;
    if (self->node->n_attributes > 0)
        return refuse_setting(self, self->node->attributes[0]->name);
    lf_value list = {LF_INTEGERS, .shape = {1, {shape.rank}}};
    for (int axis = 0; axis < shape.rank; axis++)
        list.integers[axis] = shape.sides[axis];
    return list;
}

static lf_value reshape(lf_lowering *self)
{
    const lf_shape old = self->inputs[0].shape;
    const integers sides = list_of(self, "shape", 1);
    if (sides.count > LF_MAX_RANK)
        return refuse_setting(self, "shape");
    lf_shape shape = {.rank = sides.count};
    int64_t rest = lf_shape_count(&old);
    int open_axis = -1;
    for (int axis = 0; axis < shape.rank; axis++) {
        const int64_t side = sides.items[axis] == 0 ? old.sides[axis] : sides.items[axis];
        if (side == -1 && open_axis < 0)
            open_axis = axis;
        else if (side < 1 || side > rest)
            return refuse_shapes(self);
        else
            rest /= shape.sides[axis] = (int)side;
    }
    if (open_axis >= 0)
        shape.sides[open_axis] = (int)rest;
    return reshape_checked(self, self->inputs[0], shape);
}

static lf_value squeeze(lf_lowering *self)
{
    const lf_shape shape = self->inputs[0].shape;
    const integers given = list_of(self, "axes", 1);
    unsigned axes = set_of_axes(self, given, shape.rank);
    for (int axis = 0; given.count == 0 && axis < shape.rank; axis++)
        axes |= (unsigned)(shape.sides[axis] == 1) << axis;
    return reshape_checked(self, self->inputs[0], without_axes(shape, axes));
}

static lf_value unsqueeze(lf_lowering *self)
{
    const integers given = list_of(self, "axes", 1);
    lf_shape shape = {.rank = self->inputs[0].shape.rank + given.count};
    if (shape.rank > LF_MAX_RANK)
        return refuse_shapes(self);
    const unsigned axes = set_of_axes(self, given, shape.rank);
    for (int axis = 0, old = 0; axis < shape.rank; axis++)
        shape.sides[axis] = axes >> axis & 1 ? 1 : self->inputs[0].shape.sides[old++];
    return reshape_checked(self, self->inputs[0], shape);
}

static lf_value transpose(lf_lowering *self)
{
    const int rank = self->inputs[0].shape.rank;
    const integers given = list_of(self, "perm", 0);
    if (given.count > 0 &&
        (given.count != rank || set_of_axes(self, given, rank) != (1u << rank) - 1))
        return refuse_setting(self, "perm");
    int order[LF_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        order[axis] = given.count ? axis_within(self, given.items[axis], rank) : rank - 1 - axis;
    return lf_transpose(self->inputs[0], order);
}

static int place_within(int64_t place, int side)
{
    return (int)av_clip64(place < 0 ? place + side : place, 0, side);
}

static lf_value slice(lf_lowering *self)
{
    const integers starts = list_of(self, "starts", 1), ends = list_of(self, "ends", 2),
                   axes = list_of(self, "axes", 3), steps = list_of(self, "steps", 4);
    const bool is_list = self->inputs[0].kind == LF_INTEGERS;
    lf_value part = is_list ? self->inputs[0] : lf_array_of_value(self, self->inputs[0]);
    for (int i = 0; i < starts.count; i++) {
        const int axis = axis_within(self, axes.count ? axes.items[i] : i, part.shape.rank),
                  side = part.shape.sides[axis], first = place_within(starts.items[i], side),
                  end = place_within(ends.items[i], side);
        if (steps.count && steps.items[i] < 1)
            return refuse_setting(self, "steps");
        if (end <= first || (is_list && part.shape.rank != 1))
            return refuse_shapes(self);
        const int step = steps.count ? (int)FFMIN(steps.items[i], end - first) : 1;
        part.shape.sides[axis] = lf_divide_up(end - first, step);
        for (int j = 0; is_list && j < part.shape.sides[0]; j++)
            part.integers[j] = part.integers[first + j * step];
        part.offset += first * part.strides[axis];
        part.strides[axis] *= part.shape.sides[axis] > 1 ? step : 0;
    }
    return part;
}

static lf_value concat_integers(lf_lowering *self)
{
    lf_value all = {LF_INTEGERS, .shape = {.rank = 1}};
    int *count = all.shape.sides;
    for (const lf_value *part = self->inputs; part < self->inputs + self->node->n_inputs; part++) {
        if (part->kind != LF_INTEGERS || part->shape.rank != 1 ||
            *count + part->shape.sides[0] > LF_MOST_INTEGERS)
            return refuse_shapes(self);
        for (int i = 0; i < part->shape.sides[0]; i++)
            all.integers[(*count)++] = part->integers[i];
    }
    return all;
}

static lf_value concat(lf_lowering *self)
{
    if (self->inputs[0].kind == LF_INTEGERS)
        return concat_integers(self);
    lf_value all = self->inputs[0];
    const int rank = all.shape.rank, axis = axis_within(self, integer_or(self, "axis", 0), rank);
    for (size_t i = 1; i < self->node->n_inputs; i++) {
        const lf_value part = self->inputs[i];
        lf_shape needed = all.shape;
        needed.sides[axis] = part.shape.sides[axis];
        if (!lf_shape_equal(&part.shape, &needed))
            return refuse_shapes(self);
        lf_net_layer layer = layer_on(self, LF_NET_CONCAT, all);
        layer.operands[layer.operand_count++] = lf_layer_of_value(self, part);
        layer.axis = lf_axis_in_layer(rank, axis);
        layer.sides[layer.axis] += part.shape.sides[axis];
        all = add_value(self, layer, rank);
    }
    return all;
}

static const struct {
    const char *name;
    int needed_inputs;
    lf_value (*lower)(lf_lowering *self);
    const char *formula; // in place of a function
} operators[] = {
    {"Add", 2, .formula = "a + b"},
    {"AveragePool", 1, .lower = average_pool},
    {"BatchNormalization", 5, .lower = batch_normalization},
    {"Clip", 1, .lower = clip},
    {"Concat", 1, .lower = concat},
    {"Conv", 2, .lower = convolution},
    {"ConvTranspose", 2, .lower = transposed_convolution},
    {"DepthToSpace", 1, .lower = depth_to_space},
    {"Div", 2, .formula = "a / b"},
    {"Erf", 1, .formula = "erf(a)"},
    {"Exp", 1, .formula = "exp(a)"},
    {"Gemm", 2, .lower = gemm},
    {"GlobalAveragePool", 1, .lower = global_average_pool},
    {"HardSigmoid", 1, .lower = hard_sigmoid},
    {"HardSwish", 1, .formula = "a * clamp(a * (1.0f / 6) + 0.5f, 0.0f, 1.0f)"},
    {"Identity", 1, .lower = identity},
    {"MatMul", 2, .lower = matmul},
    {"MaxPool", 1, .lower = max_pool},
    {"Mul", 2, .formula = "a * b"},
    {"Pow", 2, .lower = power},
    {"ReduceMean", 1, .lower = reduce_mean},
    {"Relu", 1, .formula = "fmax(a, 0.0f)"},
    {"Reshape", 2, .lower = reshape},
    {"Resize", 1, .lower = resize},
    {"Shape", 1, .lower = shape_of},
    {"Sigmoid", 1, .formula = "1.0f / (1.0f + exp(-a))"},
    {"Slice", 1, .lower = slice},
    {"Softmax", 1, .lower = softmax},
    {"Sqrt", 1, .formula = "sqrt(a)"},
    {"Squeeze", 1, .lower = squeeze},
    {"Sub", 2, .formula = "a - b"},
    {"Transpose", 1, .lower = transpose},
    {"Unsqueeze", 1, .lower = unsqueeze},
};

lf_value lf_lower_node(lf_lowering *self)
{
    for (int i = 0; i < LF_COUNT(operators) && !self->node->domain[0]; i++) {
        if (strcmp(operators[i].name, self->node->op_type) != 0)
            continue;
        for (int input = 0; input < operators[i].needed_inputs; input++)
            if (self->inputs[input].kind == LF_ABSENT)
                return lf_refuse(self, "lacks an input");
        return operators[i].lower
                   ? operators[i].lower(self)
                   : lf_map(self, operators[i].formula, self->inputs, operators[i].needed_inputs);
    }
    return lf_refuse(self, "is not supported");
}
