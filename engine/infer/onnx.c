#include "infer/onnx.h"

#include "core/memory.h"

#include <limits.h>

// A few bytes of a file can stand for a large empty message, so unpacking gets a budget: this many
// bytes for each of the file's, and a fixed amount for the nodes.
enum { BUDGET_PER_BYTE = 9, FIXED_BUDGET = 64 << 20, ALLOCATION_OVERHEAD = 32 };

static void *allocate(void *user, size_t size)
{
    size_t *budget = user;
    if (size >= *budget || *budget - size < ALLOCATION_OVERHEAD)
        return NULL;
    *budget -= size + ALLOCATION_OVERHEAD;
    return malloc(size);
}

static void release(void *user, void *pointer)
{
    (void)user;
    free(pointer);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const lf_onnx_value *)a)->name, ((const lf_onnx_value *)b)->name);
}

int lf_onnx_find(const lf_onnx *graph, const char *name)
{
    const lf_onnx_value *found =
        bsearch(&(lf_onnx_value){.name = name}, graph->values, (size_t)graph->value_count,
                sizeof *graph->values, by_name);
    return found ? (int)(found - graph->values) : -1;
}

const char *lf_onnx_input_before(const lf_onnx *graph, const char *type, const char *output)
{
    for (size_t i = graph->model->graph->n_nodes; i-- > 0;) {
        const Onnx__Node *node = graph->model->graph->nodes[i];
        if (node->n_inputs > 0 && node->n_outputs > 0 && strcmp(node->outputs[0], output) == 0)
            return strcmp(node->op_type, type) == 0 ? node->inputs[0] : NULL;
    }
    return NULL;
}

const Onnx__Attribute *lf_node_attribute(const Onnx__Node *node, const char *name)
{
    for (size_t i = 0; i < node->n_attributes; i++)
        if (strcmp(node->attributes[i]->name, name) == 0)
            return node->attributes[i];
    return NULL;
}

static bool list_values(lf_onnx *self, const char *name, lf_error *error)
{
    const Onnx__Graph *graph = self->model->graph;
    size_t count = graph->n_inputs + graph->n_initializers;
    for (size_t i = 0; i < graph->n_nodes; i++)
        count += graph->nodes[i]->n_outputs;
    if (count > LF_MOST_VALUES)
        return lf_fail(error, "the model %s has %zu tensors, and the limit is %d", name, count,
                       LF_MOST_VALUES);
    if (!(self->values = lf_alloc(count + 1, sizeof *self->values, error)))
        return false;
    for (size_t i = 0; i < graph->n_inputs; i++)
        self->values[self->value_count++].name = graph->inputs[i]->name;
    for (size_t i = 0; i < graph->n_initializers; i++)
        self->values[self->value_count++].name = graph->initializers[i]->name;
    for (size_t i = 0; i < graph->n_nodes; i++)
        for (size_t j = 0; j < graph->nodes[i]->n_outputs; j++)
            self->values[self->value_count++].name = graph->nodes[i]->outputs[j];
    qsort(self->values, count, sizeof *self->values, by_name);
    return true;
}

// False if it has more or fewer values than its shape says.
static bool take_constant(lf_onnx_value *value, const Onnx__Tensor *tensor)
{
    static const int64_t nothing = 0;
    const bool is_float = tensor->type == LF_ONNX_FLOAT;
    if ((!is_float && tensor->type != LF_ONNX_INT64) || tensor->n_sides > LF_MAX_RANK ||
        tensor->location != 0)
        return true;
    lf_shape shape = {.rank = (int)tensor->n_sides};
    double count = 1, product_of_others = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        const int64_t side = tensor->sides[axis];
        product_of_others *= (double)(side ? side : 1);
        if (side < 0 || product_of_others > INT_MAX)
            return false;
        count *= shape.sides[axis] = (int)side;
    }
    const size_t item_size = is_float ? sizeof(float) : sizeof(int64_t),
                 listed = is_float ? tensor->n_floats : tensor->n_integers;
    const void *list = is_float ? (void *)tensor->floats : (void *)tensor->integers,
               *data = count == 0        ? &nothing
                       : tensor->has_raw ? tensor->raw.data
                                         : list;
    *value = (lf_onnx_value){value->name, shape, is_float ? data : NULL, is_float ? NULL : data};
    return (tensor->has_raw ? tensor->raw.len : listed * item_size) == (size_t)count * item_size;
}

// Returns the name of the first value that is missing or has the wrong size, or null.
static const char *find_flaw(lf_onnx *self, bool *exists)
{
    const Onnx__Graph *graph = self->model->graph;
    for (size_t i = 0; i < graph->n_inputs; i++)
        exists[lf_onnx_find(self, graph->inputs[i]->name)] = true;
    for (size_t i = 0; i < graph->n_initializers; i++) {
        const int index = lf_onnx_find(self, graph->initializers[i]->name);
        if (!(exists[index] = take_constant(&self->values[index], graph->initializers[i])))
            return self->values[index].name;
    }
    for (size_t i = 0; i < graph->n_nodes; i++) {
        const Onnx__Node *node = graph->nodes[i];
        for (size_t j = 0; j < node->n_inputs; j++) {
            const int index = lf_onnx_find(self, node->inputs[j]);
            if (node->inputs[j][0] && (index < 0 || !exists[index]))
                return node->inputs[j];
        }
        const Onnx__Attribute *value =
            strcmp(node->op_type, "Constant") == 0 ? lf_node_attribute(node, "value") : NULL;
        for (size_t j = 0; j < node->n_outputs; j++) {
            const int index = lf_onnx_find(self, node->outputs[j]);
            exists[index] = true;
            if (value && value->tensor && !take_constant(&self->values[index], value->tensor))
                return node->outputs[j];
        }
    }
    return NULL;
}

bool lf_onnx_read(lf_onnx *graph, const char *name, const uint8_t *data, size_t size,
                  lf_error *error)
{
    size_t budget = BUDGET_PER_BYTE * size + FIXED_BUDGET;
    *graph = (lf_onnx){.model = onnx__model__unpack(
                           &(ProtobufCAllocator){allocate, release, &budget}, size, data)};
    if (!graph->model || !graph->model->graph)
        return lf_fail(error, "the model %s is damaged, or is not in the ONNX format", name);
    for (size_t i = 0; i < graph->model->n_operator_sets; i++)
        if (!graph->model->operator_sets[i]->domain[0])
            graph->operator_set = graph->model->operator_sets[i]->version;
    bool *exists = list_values(graph, name, error)
                       ? lf_alloc((size_t)graph->value_count + 1, sizeof *exists, error)
                       : NULL;
    if (!exists)
        return false;
    const char *flaw = find_flaw(graph, exists);
    free(exists);
    return !flaw ||
           lf_fail(error, "the model %s is damaged: its tensor '%.100s' is missing or incomplete",
                   name, flaw);
}

void lf_onnx_free(lf_onnx *graph)
{
    if (graph->model)
        onnx__model__free_unpacked(graph->model, NULL);
    free(graph->values);
    *graph = (lf_onnx){0};
}

bool lf_onnx_takes_one_picture(const lf_onnx *graph)
{
    const Onnx__Graph *own = graph->model->graph;
    const Onnx__Type *type = own->n_inputs > 0 ? own->inputs[0]->type : NULL;
    const Onnx__Shape *shape = type && type->tensor ? type->tensor->shape : NULL;
    return shape && shape->n_sides > 0 && shape->sides[0]->length == 1;
}
