#include "infer/lowering.h"

#include "core/text.h"

#include <libavutil/common.h>
#include <stdarg.h>

// Kernels count a tensor's values in ints.
enum { MOST_TENSOR_VALUES = 1 << 30 };

// The first layer is a scalar that stands in for whatever has failed.
static const lf_value stand_in = {.kind = LF_IN_LAYER};

lf_value lf_refuse(lf_lowering *self, const char *format, ...)
{
    if (self->has_failed)
        return stand_in;
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    lf_vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (self->node)
        lf_set_error(self->error, LF_ERROR_DEVICE, "its operator %.60s %s", self->node->op_type,
                     reason);
    else
        lf_set_error(self->error, LF_ERROR_DEVICE, "it %s", reason);
    self->has_failed = true;
    return stand_in;
}

static bool has_fitting_size(lf_lowering *self, const int *sides, int rank)
{
    double count = LF_CHUNK;
    for (int axis = 0; axis < rank; axis++)
        count *= FFMAX(sides[axis], 0);
    if (count == 0 || count > MOST_TENSOR_VALUES)
        lf_refuse(self, "has a tensor that is %s", count == 0 ? "empty" : "too large");
    return !self->has_failed;
}

int lf_add_layer(lf_lowering *self, lf_net_layer layer)
{
    if (!has_fitting_size(self, layer.sides, LF_AXIS_COUNT))
        return 0;
    for (int i = 0; lf_is_elementwise(&layer) && i < layer.operand_count; i++)
        layer.is_pooled |= self->layers->items[layer.operands[i]].is_pooled;
    layer.is_pooled &= layer.sides[LF_ROWS] * layer.sides[LF_COLUMNS] == 1 &&
                       layer.sides[LF_CHANNELS] <= LF_MOST_POOLED_CHANNELS;
    self->has_failed = !lf_list_push(self->layers, layer, self->error);
    return self->has_failed ? 0 : self->layers->count - 1;
}

lf_net_axis lf_axis_in_layer(int rank, int axis)
{
    return rank == LF_AXIS_COUNT ? (lf_net_axis)axis
           : axis == rank - 1    ? LF_CHANNELS
           : axis == 0           ? LF_BATCH
                                 : LF_COLUMNS;
}

lf_value lf_value_of_layer(const lf_lowering *self, int layer, int rank)
{
    if (self->has_failed)
        return stand_in;
    lf_value value = {LF_IN_LAYER, {.rank = rank}, .layer = layer};
    for (int axis = 0; axis < rank; axis++) {
        value.strides[axis] = (int)lf_axis_in_layer(rank, axis);
        value.shape.sides[axis] = self->layers->items[layer].sides[value.strides[axis]];
    }
    return value;
}

lf_value lf_scalar_value(lf_lowering *self, float scalar)
{
    return lf_value_of_layer(
        self, lf_add_layer(self, (lf_net_layer){LF_NET_SCALAR, {1, 1, 1, 1}, .scalar = scalar}), 0);
}

static lf_value packed_array(int layer, lf_shape shape)
{
    lf_value value = {LF_IN_ARRAY, shape, .layer = layer};
    for (int axis = shape.rank - 1, stride = 1; axis >= 0; stride *= shape.sides[axis--])
        value.strides[axis] = stride;
    return value;
}

static bool is_packed(const lf_value *array)
{
    const lf_value packed = packed_array(0, array->shape);
    bool is_same = true;
    for (int axis = 0; axis < array->shape.rank; axis++)
        is_same &= array->shape.sides[axis] == 1 || array->strides[axis] == packed.strides[axis];
    return is_same;
}

static bool is_whole_copy(const lf_lowering *self, const lf_value *value)
{
    const lf_net_layer *layer = &self->layers->items[value->layer];
    return value->kind == LF_IN_ARRAY && layer->kind == LF_NET_COPY &&
           lf_shape_count(&value->shape) == lf_net_layer_pixels(layer) * layer->sides[LF_CHANNELS];
}

// A layer that is transposed is stored in its new order right away.
lf_value lf_array_of_value(lf_lowering *self, lf_value value)
{
    if (value.kind == LF_IN_ARRAY)
        return value;
    if (value.kind != LF_IN_LAYER)
        return lf_refuse(self, "lacks a tensor of floats");
    lf_value array = packed_array(0, value.shape);
    lf_net_layer copy = {LF_NET_COPY, .operands = {value.layer}, .operand_count = 1};
    memcpy(copy.sides, self->layers->items[value.layer].sides, sizeof copy.sides);
    for (int axis = 0; axis < value.shape.rank; axis++)
        if (value.shape.sides[axis] > 1)
            copy.strides[value.strides[axis]] = array.strides[axis];
    array.layer = lf_add_layer(self, copy);
    return self->has_failed ? stand_in : array;
}

int lf_layer_of_value(lf_lowering *self, lf_value value)
{
    const int rank = value.shape.rank;
    if (rank > LF_AXIS_COUNT)
        return lf_refuse(self, "works on a tensor of %d axes", rank).layer;
    bool is_in_order = value.kind == LF_IN_LAYER;
    for (int axis = 0; axis < rank; axis++)
        is_in_order &= value.shape.sides[axis] == 1 ||
                       value.strides[axis] == (int)lf_axis_in_layer(rank, axis);
    if (is_in_order)
        return value.layer;
    if (value.floats && lf_shape_count(&value.shape) == 1)
        return lf_scalar_value(self, value.floats[value.offset]).layer;
    const lf_value array = lf_array_of_value(self, value);
    lf_net_layer layer = {LF_NET_STRIDED, {1, 1, 1, 1}, {array.layer}, 1, .offset = array.offset};
    if (array.floats)
        layer =
            (lf_net_layer){LF_NET_CONSTANT, {1, 1, 1, 1}, .values = array.floats + array.offset};
    for (int axis = 0; axis < rank; axis++) {
        layer.sides[lf_axis_in_layer(rank, axis)] = array.shape.sides[axis];
        layer.strides[lf_axis_in_layer(rank, axis)] = array.strides[axis];
    }
    return lf_add_layer(self, layer);
}

// False unless the shapes differ only in axes of length 1.
static bool keep_axes(lf_value *value, lf_shape shape)
{
    lf_value kept = *value;
    kept.shape = shape;
    for (int axis = 0, old = 0; axis < shape.rank; axis++) {
        kept.strides[axis] = 0;
        if (shape.sides[axis] == 1)
            continue;
        while (old < value->shape.rank && value->shape.sides[old] == 1)
            old++;
        if (old == value->shape.rank || value->shape.sides[old] != shape.sides[axis])
            return false;
        kept.strides[axis] = value->strides[old++];
    }
    *value = kept;
    return true;
}

static lf_value copy_packed(lf_lowering *self, lf_value value)
{
    return lf_array_of_value(
        self, lf_value_of_layer(self, lf_layer_of_value(self, value), value.shape.rank));
}

lf_value lf_reshape(lf_lowering *self, lf_value value, lf_shape shape)
{
    if (self->has_failed)
        return stand_in;
    if (value.kind == LF_INTEGERS) {
        value.shape = shape;
        return value;
    }
    if (keep_axes(&value, shape))
        return value;
    value = lf_array_of_value(self, value);
    if (!is_packed(&value))
        value = copy_packed(self, value);
    lf_value reshaped = packed_array(value.layer, shape);
    reshaped.floats = value.floats;
    reshaped.offset = value.offset;
    return self->has_failed ? stand_in : reshaped;
}

lf_value lf_transpose(lf_value value, const int *order)
{
    lf_value turned = value;
    for (int axis = 0; axis < value.shape.rank; axis++) {
        turned.shape.sides[axis] = value.shape.sides[order[axis]];
        turned.strides[axis] = value.strides[order[axis]];
    }
    return turned;
}

// A function of one tensor is applied before that is copied, which saves a kernel.
static lf_value map_before_copy(lf_lowering *self, const char *formula, lf_value array)
{
    lf_net_layer copy = self->layers->items[array.layer], map = copy;
    map.kind = LF_NET_MAP;
    map.formula = formula;
    copy.operands[0] = lf_add_layer(self, map);
    array.layer = lf_add_layer(self, copy);
    return self->has_failed ? stand_in : array;
}

lf_value lf_map(lf_lowering *self, const char *formula, const lf_value *operands, int count)
{
    if (count == 1 && is_whole_copy(self, operands))
        return map_before_copy(self, formula, *operands);
    int rank = 0;
    for (int i = 0; i < count; i++)
        rank = FFMAX(rank, operands[i].shape.rank);
    lf_net_layer map = {LF_NET_MAP, {1, 1, 1, 1}, .operand_count = count, .formula = formula};
    for (int i = 0; i < count; i++) {
        lf_shape shape = {.rank = rank};
        for (int axis = 0, own = operands[i].shape.rank - rank; axis < rank; axis++, own++)
            shape.sides[axis] = own < 0 ? 1 : operands[i].shape.sides[own];
        map.operands[i] = lf_layer_of_value(self, lf_reshape(self, operands[i], shape));
        const int *sides = self->layers->items[map.operands[i]].sides;
        for (int axis = 0; axis < LF_AXIS_COUNT; axis++) {
            if (sides[axis] != map.sides[axis] && FFMIN(sides[axis], map.sides[axis]) > 1)
                return lf_refuse(self, "has tensors whose shapes do not match");
            map.sides[axis] = FFMAX(map.sides[axis], sides[axis]);
        }
    }
    return lf_value_of_layer(self, lf_add_layer(self, map), rank);
}

static lf_value value_of_constant(const lf_onnx_value *constant)
{
    const int64_t count = lf_shape_count(&constant->shape);
    lf_value value = {0};
    if (constant->floats && count > 0) {
        value = packed_array(0, constant->shape);
        value.floats = constant->floats;
    } else if (constant->integers && count <= LF_MOST_INTEGERS && constant->shape.rank <= 1) {
        value = (lf_value){LF_INTEGERS, .shape = constant->shape};
        memcpy(value.integers, constant->integers, (size_t)count * sizeof *value.integers);
    }
    return value;
}

static void add_inputs(lf_lowering *self, lf_value *values, const lf_tensor *inputs, int count)
{
    for (int i = 0; i < count; i++) {
        const lf_shape shape = inputs[i].shape;
        const int index = lf_onnx_find(self->graph, inputs[i].name);
        if (index < 0)
            lf_refuse(self, "has no input %s", inputs[i].name);
        else if (has_fitting_size(self, shape.sides, shape.rank))
            values[index] = packed_array(
                lf_add_layer(self, (lf_net_layer){LF_NET_INPUT, {1, 1, 1, 1}, .offset = i}), shape);
    }
}

static void add_node(lf_lowering *self, lf_value *values, const Onnx__Node *node)
{
    const lf_onnx *graph = self->graph;
    self->node = node;
    if (strcmp(node->op_type, "Constant") == 0)
        return;
    if (node->n_inputs > LF_MOST_NODE_INPUTS || node->n_outputs != 1) {
        lf_refuse(self, "is not supported with %zu inputs and %zu outputs", node->n_inputs,
                  node->n_outputs);
        return;
    }
    memset(self->inputs, 0, sizeof self->inputs);
    for (size_t i = 0; i < node->n_inputs; i++) {
        const int index = node->inputs[i][0] ? lf_onnx_find(graph, node->inputs[i]) : -1;
        if (index < 0)
            continue;
        // An empty constant is another way to leave an input out.
        const bool is_empty = lf_shape_count(&graph->values[index].shape) == 0;
        if (values[index].kind == LF_ABSENT && !is_empty)
            lf_refuse(self, "is not supported with a tensor such as '%.100s'", node->inputs[i]);
        self->inputs[i] = values[index];
    }
    if (!self->has_failed)
        values[lf_onnx_find(graph, node->outputs[0])] = lf_lower_node(self);
}

static void add_output(lf_lowering *self, const lf_value *values, const lf_tensor *output)
{
    const int index = lf_onnx_find(self->graph, output->name);
    lf_value value = index < 0 ? lf_refuse(self, "has no output %s", output->name)
                               : lf_array_of_value(self, values[index]);
    if (output->shape.rank > 0 && lf_shape_count(&value.shape) != lf_shape_count(&output->shape))
        lf_refuse(self, "has an output %s of the wrong size", output->name);
    if (!is_whole_copy(self, &value) || !is_packed(&value))
        value = copy_packed(self, value);
    self->layers->output_shapes[self->layers->output_count] =
        output->shape.rank > 0 ? output->shape : value.shape;
    self->layers->outputs[self->layers->output_count++] = value.layer;
}

bool lf_lower(lf_net_layers *layers, const lf_onnx *graph, const lf_tensor *inputs, int input_count,
              const lf_tensor *outputs, int output_count, lf_error *error)
{
    *layers = (lf_net_layers){0};
    lf_lowering self = {graph, layers, .error = error};
    lf_scalar_value(&self, 0);
    lf_value *values =
        self.has_failed ? NULL : lf_alloc((size_t)graph->value_count + 1, sizeof *values, error);
    if (!values)
        return false;
    for (int i = 0; i < graph->value_count; i++)
        values[i] = value_of_constant(&graph->values[i]);
    add_inputs(&self, values, inputs, input_count);
    for (size_t i = 0; !self.has_failed && i < graph->model->graph->n_nodes; i++)
        add_node(&self, values, graph->model->graph->nodes[i]);
    self.node = NULL;
    for (int i = 0; i < output_count; i++)
        add_output(&self, values, &outputs[i]);
    free(values);
    return !self.has_failed;
}
