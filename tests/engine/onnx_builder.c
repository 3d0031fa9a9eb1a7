#include "onnx_builder.h"

#include "support.h"

#include <libavutil/avstring.h>

enum { MOST_PARTS = 256, MOST_ITEMS = 8 };

static struct {
    LF_LIST(void *) blocks;
    int64_t operator_set;
    Onnx__Graph graph;
    model_ports ports;
} built;

static void *allocate(size_t count, size_t size)
{
    void *block = lf_alloc(count + 1, size, &test_error);
    assert_ok(block && lf_list_push(&built.blocks, block, &test_error));
    return block;
}

static void *keep(const void *data, size_t size)
{
    return memcpy(allocate(size, 1), data, size);
}

#define KEEP(type, ...) ((type *)keep(&(type)__VA_ARGS__, sizeof(type)))

static char *new_name(const char *kind)
{
    char *name = allocate(64, 1);
    snprintf(name, 64, "%s_%d", kind, built.blocks.count);
    return name;
}

void begin_model(int operator_set)
{
    while (built.blocks.count > 0)
        free(built.blocks.items[--built.blocks.count]);
    built.operator_set = operator_set;
    built.ports = (model_ports){0};
    built.graph = (Onnx__Graph)ONNX__GRAPH__INIT;
    built.graph.nodes = allocate(MOST_PARTS, sizeof(void *));
    built.graph.initializers = allocate(MOST_PARTS, sizeof(void *));
    built.graph.inputs = allocate(LF_MOST_TENSORS, sizeof(void *));
    built.graph.outputs = allocate(LF_MOST_TENSORS, sizeof(void *));
}

lf_model *finish_model(const lf_hardware *hardware, model_ports *ports)
{
    Onnx__OperatorSet set = ONNX__OPERATOR_SET__INIT;
    set.has_version = true;
    set.version = built.operator_set;
    Onnx__Model model = ONNX__MODEL__INIT;
    model.has_ir_version = true;
    model.ir_version = 8;
    model.graph = &built.graph;
    model.operator_sets = (Onnx__OperatorSet *[]){&set};
    model.n_operator_sets = 1;
    uint8_t *data = malloc(onnx__model__get_packed_size(&model));
    *ports = built.ports;
    return lf_model_of_bytes(hardware, "test", data, onnx__model__pack(&model, data), &test_error);
}

static Onnx__Port *port_of(const char *name)
{
    Onnx__Port *port = KEEP(Onnx__Port, ONNX__PORT__INIT);
    port->name = (char *)name;
    port->type = KEEP(Onnx__Type, ONNX__TYPE__INIT);
    port->type->tensor = KEEP(Onnx__TensorType, ONNX__TENSOR_TYPE__INIT);
    port->type->tensor->has_type = true;
    port->type->tensor->type = LF_ONNX_FLOAT;
    return port;
}

static float *random_floats(lf_shape shape, float low, float high)
{
    float *values = allocate((size_t)lf_shape_count(&shape), sizeof *values);
    for (int64_t i = 0; i < lf_shape_count(&shape); i++)
        values[i] = low + (high - low) * (float)random_int(0, 9999) / 9999;
    return values;
}

const char *add_input(lf_shape shape)
{
    const char *name = new_name("input");
    assert_true(built.ports.input_count < LF_MOST_TENSORS);
    built.graph.inputs[built.graph.n_inputs++] = port_of(name);
    built.ports.inputs[built.ports.input_count++] =
        (lf_tensor){name, shape, .values = random_floats(shape, -1, 1)};
    return name;
}

void add_output(const char *name)
{
    assert_true(built.ports.output_count < LF_MOST_TENSORS);
    built.graph.outputs[built.graph.n_outputs++] = port_of(name);
    built.ports.outputs[built.ports.output_count++].name = name;
}

static int64_t *widen(const int *values, int count)
{
    int64_t *wide = allocate((size_t)count, sizeof *wide);
    for (int i = 0; i < count; i++)
        wide[i] = values[i];
    return wide;
}

static Onnx__Tensor *add_tensor(lf_shape shape, int type)
{
    Onnx__Tensor *tensor = KEEP(Onnx__Tensor, ONNX__TENSOR__INIT);
    tensor->name = new_name("constant");
    tensor->sides = widen(shape.sides, shape.rank);
    tensor->n_sides = (size_t)shape.rank;
    tensor->has_type = true;
    tensor->type = type;
    assert_true(built.graph.n_initializers < MOST_PARTS);
    return built.graph.initializers[built.graph.n_initializers++] = tensor;
}

// The format has two ways to store values.
const char *add_floats(lf_shape shape, const float *values)
{
    Onnx__Tensor *tensor = add_tensor(shape, LF_ONNX_FLOAT);
    const size_t count = (size_t)lf_shape_count(&shape);
    void *kept = keep(values, count * sizeof *values);
    if ((tensor->has_raw = random_int(0, 1))) {
        tensor->raw = (ProtobufCBinaryData){count * sizeof *values, kept};
    } else {
        tensor->floats = kept;
        tensor->n_floats = count;
    }
    return tensor->name;
}

const char *add_random(lf_shape shape, float low, float high)
{
    return add_floats(shape, random_floats(shape, low, high));
}

const char *add_integers(lf_shape list)
{
    Onnx__Tensor *tensor = add_tensor(SHAPE(list.rank), LF_ONNX_INT64);
    tensor->integers = widen(list.sides, list.rank);
    tensor->n_integers = (size_t)list.rank;
    return tensor->name;
}

static Onnx__Attribute *attribute_of(char *word)
{
    // The format's numbers for the types.
    enum { REAL = 1, INTEGER = 2, TEXT = 3, INTEGERS = 7 };
    Onnx__Attribute *attribute = KEEP(Onnx__Attribute, ONNX__ATTRIBUTE__INIT);
    char *mark = strpbrk(word, "=:~'"), *value = mark + 1;
    attribute->name = word;
    attribute->has_type = true;
    attribute->type = *mark == '=' ? INTEGERS : *mark == ':' ? INTEGER : *mark == '~' ? REAL : TEXT;
    *mark = '\0';
    if ((attribute->has_real = attribute->type == REAL))
        attribute->real = strtof(value, NULL);
    if ((attribute->has_integer = attribute->type == INTEGER))
        attribute->integer = strtol(value, NULL, 10);
    if (attribute->type == TEXT)
        attribute->text = value;
    attribute->integers = allocate(MOST_ITEMS, sizeof(int64_t));
    while (attribute->type == INTEGERS && value)
        attribute->integers[attribute->n_integers++] = strtol(strsep(&value, ","), NULL, 10);
    return attribute;
}

const char *add_node(const char *operator, const char * const * inputs, const char *attributes, ...)
{
    Onnx__Node *node = KEEP(Onnx__Node, ONNX__NODE__INIT);
    node->op_type = (char *)operator;
    while (inputs[node->n_inputs])
        node->n_inputs++;
    node->inputs = keep(inputs, node->n_inputs * sizeof *inputs);
    node->outputs = keep((char *[]){new_name(operator)}, sizeof(char *));
    node->n_outputs = 1;
    char *text = allocate(256, 1), *rest = NULL;
    va_list arguments;
    va_start(arguments, attributes);
    vsnprintf(text, 256, attributes, arguments);
    va_end(arguments);
    node->attributes = allocate(MOST_ITEMS, sizeof(void *));
    for (char *word; (word = av_strtok(text, " ", &rest)); text = NULL)
        node->attributes[node->n_attributes++] = attribute_of(word);
    assert_true(built.graph.n_nodes < MOST_PARTS);
    built.graph.nodes[built.graph.n_nodes++] = node;
    return *node->outputs;
}
