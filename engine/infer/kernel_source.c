#include "infer/kernel_source.h"

#include "core/embed.h"

#include <libavutil/intfloat.h>
#include <stdio.h>

LF_EMBED(layers_source, "kernels/infer/layers.cl");
LF_EMBED(convolution_source, "kernels/infer/convolution.cl");
LF_EMBED(nvidia_source, "kernels/infer/matrix_nvidia.cl");

// Each counted operand may come with scalars, and a strided one with its array.
enum { MOST_MEMBERS = LF_MOST_KERNEL_OPERANDS * (LF_MOST_OPERANDS + 1) + 1 };

// A layer that the kernel mentions. Its place among them is in its names: f for its function, and v
// for its value within the function that computes it.
typedef struct {
    int layer;
    bool has_function, has_value;
    int numbers[LF_AXIS_COUNT]; // the place of each side among the arguments, plus one
} member;

typedef struct {
    const lf_net_layer *layers;
    const lf_net_placement *placements;
    const lf_network_tuning *tuning;
    int root;
    lf_kernel_arguments *arguments;
    member members[MOST_MEMBERS];
    int member_count, pooled_chunks;
    bool has_window, has_too_many_numbers;
    AVBPrint functions, pooling;
} writer;

// A short piece of source.
typedef struct {
    char text[160];
} phrase;

#define PHRASE(...) phrase_of(&(phrase){{0}}, __VA_ARGS__)

static LF_PRINTF(2) const char *phrase_of(phrase *room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(room->text, sizeof room->text, format, arguments);
    va_end(arguments);
    return room->text;
}

static int member_of(writer *self, int layer)
{
    int place = 0;
    while (place < self->member_count && self->members[place].layer != layer)
        place++;
    if (place == self->member_count)
        self->members[self->member_count++].layer = layer;
    return place;
}

static int buffer_of(writer *self, int layer)
{
    lf_kernel_arguments *arguments = self->arguments;
    int place = 0;
    while (place < arguments->layer_count && arguments->layers[place] != layer)
        place++;
    if (place == arguments->layer_count)
        arguments->layers[arguments->layer_count++] = layer;
    return place;
}

static int add_number(writer *self, int value)
{
    lf_kernel_arguments *arguments = self->arguments;
    if ((self->has_too_many_numbers |= arguments->number_count == LF_COUNT(arguments->numbers)))
        return 0;
    arguments->numbers[arguments->number_count] = value;
    return arguments->number_count++;
}

static phrase number_at(int place)
{
    phrase name;
    phrase_of(&name, "k%d.s%x", place / LF_NUMBERS_IN_VECTOR, place % LF_NUMBERS_IN_VECTOR);
    return name;
}

static phrase side_of(writer *self, int layer, lf_net_axis axis)
{
    const int side = self->layers[layer].sides[axis];
    phrase name;
    if (axis == LF_CHANNELS) {
        phrase_of(&name, "%d", side);
        return name;
    }
    int *place = &self->members[member_of(self, layer)].numbers[axis];
    if (!*place)
        *place = add_number(self, side) + 1;
    return number_at(*place - 1);
}

static phrase rows_and_columns(writer *self, int layer)
{
    const phrase rows = side_of(self, layer, LF_ROWS), columns = side_of(self, layer, LF_COLUMNS);
    phrase both;
    phrase_of(&both, "%s, %s", rows.text, columns.text);
    return both;
}

static phrase strides_of(writer *self, const lf_net_layer *layer)
{
    phrase each[LF_AXIS_COUNT], all;
    for (int axis = 0; axis < LF_AXIS_COUNT; axis++)
        each[axis] = number_at(add_number(self, layer->strides[axis]));
    phrase_of(&all, "((int4)(%s, %s, %s, %s))", each[0].text, each[1].text, each[2].text,
              each[3].text);
    return all;
}

#define PAIR(numbers) PHRASE("((int2)(%d, %d))", (numbers)[0], (numbers)[1])
#define STEP_ALONG(axis) \
    PHRASE("((int4)(%d, %d, %d, %d))", (axis) == 0, (axis) == 1, (axis) == 2, (axis) == 3)

// Whether its window reaches beyond its input.
static bool is_padded(const writer *self, const lf_net_layer *layer)
{
    const lf_window *window = &layer->window;
    const int *input = &self->layers[layer->operands[0]].sides[LF_ROWS];
    bool reaches = false;
    for (int i = 0; i < 2; i++)
        reaches |= window->padding[i] > 0 ||
                   (layer->sides[LF_ROWS + i] - 1) * window->stride[i] + window->size[i] > input[i];
    return reaches;
}

static bool is_computed_here(const writer *self, int layer)
{
    return self->placements[layer].home != LF_LOADED && self->placements[layer].root == self->root;
}

static int write_function(writer *self, int index);

static void write_window(writer *self, AVBPrint *body, const lf_net_layer *layer,
                         const int *functions)
{
    const lf_window *window = &layer->window;
    av_bprintf(body, "%s(f%d, %s, %s, %s, %s, %d",
               layer->kind == LF_NET_DEPTHWISE  ? "DEPTHWISE"
               : layer->kind == LF_NET_MAX_POOL ? "MAX_POOL"
                                                : "AVERAGE_POOL",
               functions[0], rows_and_columns(self, layer->operands[0]).text, PAIR(window->size),
               PAIR(window->stride), PAIR(window->padding), is_padded(self, layer));
    if (layer->kind == LF_NET_DEPTHWISE)
        av_bprintf(body, ", f%d", functions[1]);
    if (layer->kind == LF_NET_AVERAGE_POOL)
        av_bprintf(body, ", %d", layer->counts_padding);
    av_bprintf(body, ")");
    self->has_window = true;
}

static void write_concat(writer *self, AVBPrint *body, const lf_net_layer *layer,
                         const int *functions)
{
    const lf_net_layer *first = &self->layers[layer->operands[0]];
    if (lf_joins_within_chunk(self->layers, layer))
        av_bprintf(body, "CONCAT_CHANNELS(f%d, f%d, %d, %d)", functions[0], functions[1],
                   first->sides[LF_CHANNELS], layer->sides[LF_CHANNELS]);
    else
        av_bprintf(body, "CONCAT(f%d, f%d, %s, %s / %d)", functions[0], functions[1],
                   STEP_ALONG(layer->axis), side_of(self, layer->operands[0], layer->axis).text,
                   layer->axis == LF_CHANNELS ? LF_CHUNK : 1);
}

static void write_reduction(writer *self, AVBPrint *body, const lf_net_layer *layer, int source)
{
    const phrase length = side_of(self, layer->operands[0], layer->axis);
    const char *rule = layer->kind == LF_NET_MAXIMUM ? "fmax, -INFINITY" : "ADD, 0",
               *divisor = layer->kind == LF_NET_MEAN ? length.text : "1";
    if (layer->axis == LF_CHANNELS)
        av_bprintf(body, "REDUCE_CHANNELS(f%d, %s, %s, %s)", source, rule, divisor, length.text);
    else
        av_bprintf(body, "REDUCE(f%d, %s, %s, %s, %s)", source, rule, divisor,
                   STEP_ALONG(layer->axis), length.text);
}

// For a layer that takes its operands at other places than its own.
static void write_gathering(writer *self, AVBPrint *body, const lf_net_layer *layer)
{
    int functions[LF_MOST_OPERANDS] = {0};
    for (int i = 0; i < layer->operand_count; i++)
        functions[i] = write_function(self, layer->operands[i]);
    const int source = layer->operands[0];
    const char *factors = PAIR(layer->window.stride);
    switch (layer->kind) {
    case LF_NET_DEPTHWISE:
    case LF_NET_MAX_POOL:
    case LF_NET_AVERAGE_POOL:
        write_window(self, body, layer, functions);
        break;
    case LF_NET_NEAREST:
        av_bprintf(body, "NEAREST(f%d, %s)", functions[0], factors);
        break;
    case LF_NET_BILINEAR:
        av_bprintf(body, "BILINEAR(f%d, %s, %s)", functions[0], factors,
                   rows_and_columns(self, source).text);
        break;
    case LF_NET_DEPTH_TO_SPACE:
        av_bprintf(body, "DEPTH_TO_SPACE(f%d, %s, %d, %d)", functions[0], factors,
                   layer->sides[LF_CHANNELS], layer->is_channel_major);
        break;
    case LF_NET_CONCAT:
        write_concat(self, body, layer, functions);
        break;
    case LF_NET_PRODUCT:
        av_bprintf(body, "PRODUCT(f%d, f%d, %s)", functions[0], functions[1],
                   side_of(self, source, LF_COLUMNS).text);
        break;
    default:
        write_reduction(self, body, layer, functions[0]);
    }
}

static void write_load(writer *self, AVBPrint *body, int index)
{
    const lf_net_layer *layer = &self->layers[index];
    const int *sides = layer->sides;
    if (layer->kind == LF_NET_SCALAR) {
        av_bprintf(body, "return as_float(%#xu)", av_float2int(layer->scalar));
    } else if (layer->kind == LF_NET_CONSTANT) {
        av_bprintf(body, "return CONSTANT(b%d, %d, %d, %d, %d)", buffer_of(self, index), sides[0],
                   sides[1], sides[2], sides[3]);
    } else if (layer->kind == LF_NET_STRIDED) {
        const phrase offset = number_at(add_number(self, layer->offset));
        av_bprintf(body, "return strided((global const float *)b%d + %s, %d, %s, n, c, y, x)",
                   buffer_of(self, layer->operands[0]), offset.text, sides[LF_CHANNELS],
                   strides_of(self, layer).text);
    } else {
        av_bprintf(body, "return STORED(b%d, %d, %s)", buffer_of(self, index), sides[LF_CHANNELS],
                   rows_and_columns(self, index).text);
    }
}

// A call of the operand's function, which is broadcast to the user's sides.
static phrase call_of(writer *self, const lf_net_layer *user, int operand)
{
    static const char *const coordinates[] = {"n", "c", "y", "x"};
    const lf_net_layer *layer = &self->layers[operand];
    // These ignore their sides of 1 anyway, so their calls need not depend on the input's size.
    const bool is_fixed = layer->kind == LF_NET_SCALAR || layer->kind == LF_NET_CONSTANT;
    const char *at[LF_AXIS_COUNT];
    for (int axis = 0; axis < LF_AXIS_COUNT; axis++)
        at[axis] = layer->sides[axis] == user->sides[axis] || (is_fixed && axis != LF_CHANNELS)
                       ? coordinates[axis]
                       : "0";
    phrase call;
    phrase_of(&call, "AT(f%d, %s, %s, %s, %s)%s", write_function(self, operand), at[0], at[1],
              at[2], at[3], layer->sides[LF_CHANNELS] == 1 ? ".xxxx" : "");
    return call;
}

// Returns the layer's value within the function of the layer `function`, and writes the statements
// that come before that.
static phrase write_value(writer *self, AVBPrint *body, int function, const lf_net_layer *user,
                          int index)
{
    const lf_net_layer *layer = &self->layers[index];
    const bool is_here = is_computed_here(self, index);
    if (is_here && layer->kind == LF_NET_CONVOLUTION)
        return (phrase){"sums"};
    if (!is_here || self->placements[index].function != function || !lf_is_elementwise(layer))
        return call_of(self, user, index);
    const int place = member_of(self, index);
    phrase name, operands[LF_MOST_OPERANDS];
    phrase_of(&name, "v%d", place);
    if (self->members[place].has_value)
        return name;
    self->members[place].has_value = true;
    for (int i = 0; i < layer->operand_count; i++)
        operands[i] = write_value(self, body, function, layer, layer->operands[i]);
    // The operands get their letters in an inner block, since c is also the chunk in their calls.
    av_bprintf(body, "float4 %s; { ", name.text);
    for (int i = 0; i < layer->operand_count; i++)
        av_bprintf(body, "const float4 operand%d = %s; ", i, operands[i].text);
    av_bprintf(body, "{ ");
    for (int i = 0; i < layer->operand_count; i++)
        av_bprintf(body, "const float4 %c = operand%d; ", 'a' + i, i);
    av_bprintf(body, "%s = %s; } }\n    ", name.text, layer->formula ? layer->formula : "a");
    return name;
}

// Has the work group compute the layer into local memory, and leaves in `body` how to load it.
static void write_pooling(writer *self, AVBPrint *body, int index)
{
    const lf_net_layer *layer = &self->layers[index];
    const int channels = layer->sides[LF_CHANNELS], name = member_of(self, index);
    if (layer->kind == LF_NET_GLOBAL_MEAN) {
        const int source = write_function(self, layer->operands[0]);
        av_bprintf(&self->pooling, "    POOL_MEAN(f%d, %d, %d, %s);\n", source, self->pooled_chunks,
                   channels, rows_and_columns(self, layer->operands[0]).text);
    } else if (layer->kind == LF_NET_DENSE) {
        const int source = write_function(self, layer->operands[0]),
                  weights = write_function(self, layer->operands[1]);
        av_bprintf(&self->pooling, "    POOL_DENSE(f%d, %d, %d, f%d, %d);\n", source,
                   self->pooled_chunks, channels, weights,
                   self->layers[layer->operands[0]].sides[LF_CHANNELS]);
    } else {
        av_bprintf(&self->functions, "LAYER(pool%d)\n{\n    %s;\n}\n", name, body->str);
        av_bprintf(&self->pooling, "    POOL_LAYER(pool%d, %d, %d);\n", name, self->pooled_chunks,
                   channels);
    }
    av_bprint_clear(body);
    av_bprintf(body, "return pooled[%d + c]", self->pooled_chunks);
    self->pooled_chunks += lf_net_layer_chunks(layer);
}

// Writes the layer's function after those that it calls, and returns the number in its name.
static int write_function(writer *self, int index)
{
    const lf_net_layer *layer = &self->layers[index];
    const int name = member_of(self, index);
    if (self->members[name].has_function)
        return name;
    self->members[name].has_function = true;
    const bool is_here = is_computed_here(self, index), is_shared = lf_is_summed_by_group(layer);
    AVBPrint body;
    av_bprint_init(&body, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (!is_here) {
        write_load(self, &body, index);
    } else if (layer->kind == LF_NET_MAP) {
        const phrase value = write_value(self, &body, index, layer, index);
        av_bprintf(&body, "return %s", value.text);
    } else if (!is_shared) {
        write_gathering(self, &body, layer);
    }
    if (is_here && (is_shared || self->placements[index].home == LF_POOLED))
        write_pooling(self, &body, index);
    av_bprintf(&self->functions, "LAYER(f%d)\n{\n    %s;\n}\n", name, body.str);
    av_bprint_finalize(&body, NULL);
    return name;
}

static void write_finish(writer *self)
{
    const lf_net_layer *root = &self->layers[self->root];
    AVBPrint body;
    av_bprint_init(&body, 0, AV_BPRINT_SIZE_UNLIMITED);
    const phrase value = write_value(self, &body, self->root, root, self->root);
    av_bprintf(&self->functions, "FINISH\n{\n    %sconst float4 result = %s;\n    if (is_wanted)\n",
               body.str, value.text);
    if (root->kind == LF_NET_COPY)
        av_bprintf(&self->functions,
                   "        store_strided((global float *)output, result, CHANNELS, %s, n, c, y, "
                   "x);\n}\n",
                   strides_of(self, root).text);
    else
        av_bprintf(&self->functions, "        STORE(result, CHANNELS, ROWS, COLUMNS);\n}\n");
    av_bprint_finalize(&body, NULL);
}

static void define(AVBPrint *text, const char *name, const char *value)
{
    av_bprintf(text, "#undef %s\n#define %s %s\n", name, name, value);
}

static void write_convolution(writer *self, AVBPrint *definitions, const lf_net_layer *layer)
{
    const int input = layer->operands[0];
    self->has_window = false;
    define(definitions, "INPUT", PHRASE("f%d", write_function(self, input)));
    define(definitions, "INPUTS", side_of(self, input, LF_CHANNELS).text);
    define(definitions, "INPUT_ROWS", side_of(self, input, LF_ROWS).text);
    define(definitions, "INPUT_COLUMNS", side_of(self, input, LF_COLUMNS).text);
    define(definitions, "WEIGHTS", PHRASE("b%d", buffer_of(self, (int)(layer - self->layers))));
    define(definitions, "SIZE", PAIR(layer->window.size));
    define(definitions, "STRIDE", PAIR(layer->window.stride));
    define(definitions, "PADDING", PAIR(layer->window.padding));
    define(definitions, "IS_PADDED", is_padded(self, layer) ? "true" : "false");
    define(definitions, "TILE", PHRASE("%d", lf_tile_chunks(layer, self->tuning)));
    define(definitions, "ITEM_PIXELS", PHRASE("%d", self->tuning->item_pixels));
    // A window has enough loads under way by itself.
    define(definitions, "STEP_LOOP", self->has_window ? "ROLLED" : "PARTLY_UNROLLED");
    av_bprintf(&self->functions, "%s", convolution_source);
}

static void write_pooling_kernel(writer *self)
{
    const int items = lf_pooling_items(self->tuning);
    define(&self->functions, "POOLING_ITEMS", PHRASE("%d", items));
    // Without this, NVIDIA's compiler provides for groups of 256 only.
    if (self->tuning->uses_matrix)
        av_bprintf(&self->functions, "__attribute__((reqd_work_group_size(%d, 1, 1)))\n", items);
    av_bprintf(
        &self->functions,
        "kernel void OWN(run)(global float4 *restrict output, KERNEL_PARAMETERS)\n{\n"
        "    local float4 pooled[%d], parts[POOLING_ITEMS];\n    const int n = get_group_id(0);\n%s"
        "    FOR_OWN_CHUNKS(CHANNELS) OWN(finish)(output, ARGUMENTS, n, c, 0, 0, 0, true);\n"
        "}\n",
        self->pooled_chunks, self->pooling.str);
}

static void define_parameters(const writer *self, AVBPrint *text)
{
    const lf_kernel_arguments *arguments = self->arguments;
    const int vectors = lf_divide_up(arguments->number_count, LF_NUMBERS_IN_VECTOR);
    define(text, "PARAMETERS",
           self->pooled_chunks ? "KERNEL_PARAMETERS, local float4 *pooled" : "KERNEL_PARAMETERS");
    av_bprintf(text, "#undef KERNEL_PARAMETERS\n#define KERNEL_PARAMETERS");
    for (int i = 0; i < arguments->layer_count; i++)
        av_bprintf(text, " global const float4 *restrict b%d,", i);
    for (int i = 0; i < vectors; i++)
        av_bprintf(text, "%s int16 k%d", i ? "," : "", i);
    av_bprintf(text, "\n#undef ARGUMENTS\n#define ARGUMENTS");
    for (int i = 0; i < arguments->layer_count; i++)
        av_bprintf(text, " b%d,", i);
    for (int i = 0; i < vectors; i++)
        av_bprintf(text, "%s k%d", i ? "," : "", i);
    av_bprintf(text, "%s\n", self->pooled_chunks ? ", pooled" : "");
}

char *lf_kernel_source(const lf_net_layers *layers, const lf_fusion *fusion,
                       const lf_network_tuning *tuning, int root, lf_kernel_arguments *arguments,
                       lf_error *error)
{
    static const char *const side_names[] = {"PICTURES", "CHANNELS", "ROWS", "COLUMNS"};
    *arguments = (lf_kernel_arguments){0};
    writer self = {layers->items, fusion->placements, tuning, root, .arguments = arguments};
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprint_init(&self.functions, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprint_init(&self.pooling, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (lf_net_axis axis = 0; axis < LF_AXIS_COUNT; axis++)
        define(&text, side_names[axis], side_of(&self, root, axis).text);
    write_finish(&self);
    if (fusion->placements[root].convolution)
        write_convolution(&self, &text, &layers->items[fusion->placements[root].convolution]);
    else if (self.pooled_chunks)
        write_pooling_kernel(&self);
    else
        av_bprintf(&self.functions, "MAP_KERNEL\n");
    define_parameters(&self, &text);
    av_bprintf(&text, "%s", self.functions.str);
    char *source = NULL;
    if (self.has_too_many_numbers)
        lf_set_error(error, LF_ERROR_DEVICE, "it joins too many tensors in one place");
    else if (!av_bprint_is_complete(&self.functions) || !av_bprint_is_complete(&text) ||
             av_bprint_finalize(&text, &source) < 0)
        lf_set_memory_error(error);
    av_bprint_finalize(&text, NULL);
    av_bprint_finalize(&self.functions, NULL);
    av_bprint_finalize(&self.pooling, NULL);
    return source;
}

const char *lf_nvidia_matrix_source(void)
{
    return nvidia_source;
}

void lf_program_source_begin(AVBPrint *program, const char *matrix_source, bool unrolls)
{
    av_bprint_init(program, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(program, "%s%s%s\n%s", matrix_source ? "#define USES_MATRIX\n" : "",
               unrolls ? "#define UNROLLS\n" : "", layers_source,
               matrix_source ? matrix_source : "");
}

void lf_program_source_add(AVBPrint *program, const char *kernel, int number)
{
    av_bprintf(program, "\n#undef OWN\n#define OWN(name) name##_%d\n%s", number, kernel);
}
