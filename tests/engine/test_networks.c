// Compares networks on OpenCL with ONNX Runtime: each operator on random shapes, random graphs that
// are fused in all ways, and the real models.
#include "onnx_builder.h"
#include "support.h"

#include "core/embed.h"
#include "infer/kernel_source.h"
#include "infer/lowering.h"
#include "infer/network.h"
#include "infer/tuning.h"

#include <unistd.h>

LF_EMBED(matrix_emulation, "tests/engine/matrix_emulation.cl");

#define NO_ATTRIBUTES " "

static lf_hardware hardware;

typedef enum { PORTABLE, NARROW, MATRIX, TUNED } form;

static lf_network *create_on_device(lf_model *model, lf_commands *commands, form wanted)
{
    const lf_network_tuning tuned = lf_network_tuning_find(commands->device);
    lf_network_tuning tuning =
        wanted == TUNED ? tuned : lf_network_tuning_default(wanted == MATRIX);
    if (wanted == NARROW || (wanted == MATRIX && random_int(0, 1)))
        tuning = (lf_network_tuning){wanted == MATRIX, 4, 2, 32};
    return lf_network_create_tuned(model, commands, tuning,
                                   tuned.uses_matrix ? lf_nvidia_matrix_source() : matrix_emulation,
                                   &test_error);
}

// The tolerance is a share of the output's largest value.
static void assert_close(const lf_tensor *expected, const float *values, double tolerance)
{
    const int64_t count = lf_shape_count(&expected->shape);
    double largest = 0.1;
    for (int64_t i = 0; i < count; i++)
        largest = fmax(largest, fabsf(expected->values[i]));
    for (int64_t i = 0; i < count; i++)
        if (!(fabsf(values[i] - expected->values[i]) <= tolerance * largest))
            fail_msg("%s has %g at %d, and not %g", expected->name, values[i], (int)i,
                     expected->values[i]);
}

// Returns the number of launches.
static int compare(lf_model *model, model_ports ports, form wanted, double half_tolerance)
{
    lf_commands commands;
    lf_commands_open(&commands, hardware.device, false);
    lf_network *truth = lf_network_create(model, NULL, &test_error),
               *network = create_on_device(model, &commands, wanted);
    for (lf_tensor *input = ports.inputs; input < ports.inputs + ports.input_count; input++)
        input->memory = lf_cl_buffer(
            &commands, (size_t)lf_shape_count(&input->shape) * sizeof(float), input->values);
    model_ports own = ports;
    assert_ok(truth && network &&
              lf_network_run(truth, ports.inputs, ports.input_count, ports.outputs,
                             ports.output_count, &test_error) &&
              lf_network_run(network, own.inputs, own.input_count, own.outputs, own.output_count,
                             &test_error));
    for (int i = 0; i < ports.output_count; i++) {
        const size_t count = (size_t)lf_shape_count(&ports.outputs[i].shape);
        // A batch that ONNX Runtime takes picture by picture may come in another shape.
        assert_true(lf_onnx_takes_one_picture(&model->graph)
                        ? lf_shape_count(&own.outputs[i].shape) == (int64_t)count
                        : lf_shape_equal(&own.outputs[i].shape, &ports.outputs[i].shape));
        float *values = calloc(count, sizeof *values);
        lf_cl_read(&commands, own.outputs[i].memory, 0, count * sizeof *values, values);
        assert_ok(lf_cl_wait(&commands, &test_error) && values && ports.outputs[i].values);
        assert_close(&ports.outputs[i], values, wanted >= MATRIX ? half_tolerance : 1e-4);
        free(values);
    }
    const int launches = lf_network_launch_count(network);
    lf_network_destroy(&truth);
    lf_network_destroy(&network);
    lf_commands_close(&commands);
    return launches;
}

static void need_runtime(void)
{
    if (!hardware.device || access(LF_SOURCE_ROOT "build/models/libonnxruntime.so", R_OK) != 0)
        skip();
}

static int compare_built(form wanted)
{
    model_ports ports;
    lf_model *model = finish_model(&hardware, &ports);
    assert_ok(model);
    const int launches = compare(model, ports, wanted, 0.01);
    lf_model_close(&model);
    return launches;
}

// Each round has one model with all the cases, since each program takes a while to build.
static void check_cases(void (*add_cases)(void), unsigned seed, int usual_rounds)
{
    need_runtime();
    for (int round = 0; round < rounds(usual_rounds); round++) {
        seed_random(seed + (unsigned)round);
        begin_model(14);
        add_cases();
        compare_built((form)((seed + (unsigned)round) % TUNED));
    }
}

typedef struct {
    const char *name;
    int pictures, channels, rows, columns;
} picture;

static lf_shape shape_of(picture own)
{
    return SHAPE(own.pictures, own.channels, own.rows, own.columns);
}

static picture random_picture(int most_channels)
{
    picture own = {NULL, random_int(1, 2), random_int(1, most_channels), random_int(5, 9),
                   random_int(5, 11)};
    own.name = add_input(shape_of(own));
    return own;
}

static const char *weights_for(lf_shape shape)
{
    const float reach = 2 / sqrtf((float)lf_shape_count(&shape) / (float)shape.sides[0]);
    return add_random(shape, -reach, reach);
}

static const char *add_scalar(float value)
{
    return add_floats((lf_shape){0}, &value);
}

static const char *add_factors(int down, int across)
{
    return add_floats(SHAPE(4), (float[]){1, 1, (float)down, (float)across});
}

static const char *add_windowed(const char *operator, const char * const * inputs,
                                const int size[2], const char *more)
{
    static const char *const ways[] = {"auto_pad'SAME_UPPER", "auto_pad'SAME_LOWER", ""};
    char padding[64];
    int pads[4];
    for (int i = 0; i < 4; i++)
        pads[i] = random_int(0, size[i % 2] - 1);
    snprintf(padding, sizeof padding, "pads=%d,%d,%d,%d", pads[0], pads[1], pads[2], pads[3]);
    const int way = random_int(0, 5), down = random_int(1, FFMIN(size[0], 2)),
              across = random_int(1, FFMIN(size[1], 3));
    return add_node(operator, inputs, "kernel_shape=%d,%d strides=%d,%d %s %s", size[0], size[1],
                    down, across, way < LF_COUNT(ways) ? ways[way] : padding, more);
}

static void add_convolutions(void)
{
    const picture x = random_picture(19);
    const int size[] = {random_int(1, 3), random_int(1, 4)}, outputs = random_int(1, 70);
    char group[32];
    snprintf(group, sizeof group, "group:%d", x.channels);
    const char *dense = weights_for(SHAPE(outputs, x.channels, size[0], size[1])),
               *bias = add_random(SHAPE(outputs), -1, 1),
               *fixed = weights_for(SHAPE(x.channels, 1, size[1], size[0])),
               *given = add_input(SHAPE(x.channels, 1, size[0], size[1])),
               *blocks = weights_for(SHAPE(x.channels, outputs % 7 + 1, size[0], 2));
    add_output(add_windowed("Conv", FROM(x.name, dense, bias), size, ""));
    add_output(add_windowed("Conv", FROM(x.name, fixed), (int[]){size[1], size[0]}, group));
    add_output(add_windowed("Conv", FROM(x.name, given), size, group));
    add_output(add_node("ConvTranspose", FROM(x.name, blocks), "strides=%d,2", size[0]));
}

static void add_pools_and_enlargements(void)
{
    const picture x = random_picture(9);
    const int size[] = {random_int(1, 3), random_int(2, 3)}, block = random_int(2, 3);
    const char *deep = add_input(SHAPE(x.pictures, x.channels * block * block, 3, 4)),
               *factors = add_factors(size[0], size[1]);
    add_output(add_windowed("MaxPool", FROM(x.name), size, ""));
    add_output(add_windowed("AveragePool", FROM(x.name), size,
                            random_int(0, 1) ? "count_include_pad:1" : ""));
    add_output(add_node("Resize", FROM(x.name, "", factors), "mode'linear"));
    add_output(add_node(
        "Resize", FROM(x.name, "", factors), "%s",
        random_int(0, 1) ? "coordinate_transformation_mode'asymmetric nearest_mode'floor" : ""));
    add_output(add_node("DepthToSpace", FROM(deep), "blocksize:%d mode'%s", block,
                        random_int(0, 1) ? "DCR" : "CRD"));
}

static lf_shape random_shape(int rank)
{
    lf_shape shape = {.rank = rank};
    for (int axis = 0; axis < rank; axis++)
        shape.sides[axis] = random_int(2, 7);
    return shape;
}

// Some of its sides are 1, and it may lack the first ones.
static lf_shape broadcast_from(lf_shape full)
{
    lf_shape shape = {.rank = random_int(0, full.rank)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sides[axis] = random_int(0, 2) ? full.sides[full.rank - shape.rank + axis] : 1;
    return shape;
}

// They are chained, with sums so that no step hides an earlier one's mistake.
static void add_maps(void)
{
    static const char *const unary[] = {"Erf",  "Exp",     "HardSigmoid", "HardSwish",
                                        "Relu", "Sigmoid", "Identity"},
                             *const binary[] = {"Add", "Sub", "Mul", "Div"};
    const lf_shape shape = random_shape(random_int(2, 4)), list = SHAPE(shape.sides[1]);
    const char *x = add_input(shape), *sum = x;
    for (int i = 0; i < LF_COUNT(unary); i++)
        sum = add_node("Add", FROM(sum, add_node(unary[i], FROM(x), NO_ATTRIBUTES)), NO_ATTRIBUTES);
    add_output(sum);
    sum = add_node("Mul", FROM(add_input(broadcast_from(shape)), x), NO_ATTRIBUTES);
    for (int i = 0; i < LF_COUNT(binary); i++)
        sum = add_node(binary[i], FROM(sum, add_random(broadcast_from(shape), 0.5F, 2)),
                       NO_ATTRIBUTES);
    add_output(sum);
    const char *square = add_node("Pow", FROM(x, add_scalar(2)), NO_ATTRIBUTES),
               *root = add_node("Sqrt", FROM(square), NO_ATTRIBUTES),
               *power = add_node("Pow", FROM(root, add_scalar(1.5F)), NO_ATTRIBUTES),
               *low = add_scalar(0.1F), *high = add_scalar(0.7F), *lists[4];
    for (int i = 0; i < 4; i++)
        lists[i] = add_random(list, 0.5F, 2);
    const char *clipped = add_node("Clip", FROM(power, low, high), NO_ATTRIBUTES);
    add_output(add_node("BatchNormalization", FROM(clipped, lists[0], lists[1], lists[2], lists[3]),
                        "epsilon~0.1"));
}

static void add_sums(void)
{
    const lf_shape shape = random_shape(random_int(2, 4));
    const int last = shape.sides[shape.rank - 1], columns = random_int(1, 21);
    lf_shape other = shape;
    other.sides[shape.rank - 2] = last;
    other.sides[shape.rank - 1] = columns;
    const char *x = add_input(shape), *right = add_input(other), *left = add_input(SHAPE(last, 5)),
               *weights = weights_for(SHAPE(columns, last)),
               *bias = add_random(SHAPE(columns), -1, 1);
    add_output(add_node("MatMul", FROM(x, right), NO_ATTRIBUTES));
    add_output(add_node("MatMul", FROM(x, weights_for(SHAPE(last, columns))), NO_ATTRIBUTES));
    add_output(add_node("Gemm", FROM(left, weights, bias), "transA:1 transB:1 alpha~0.5 beta~2"));
    add_output(add_node("Softmax", FROM(x), "axis:%d", random_int(-shape.rank, shape.rank - 1)));
    const int axis = random_int(0, shape.rank - 1);
    add_output(add_node("ReduceMean", FROM(x), "axes=%d keepdims:%d", axis, random_int(0, 1)));
    // The larger one is reduced in two kernels.
    const int side = random_int(0, 1) ? 130 : 6;
    add_output(
        add_node("GlobalAveragePool", FROM(add_input(SHAPE(2, 5, side, side + 1))), NO_ATTRIBUTES));
}

static void add_shapes(void)
{
    const lf_shape shape = random_shape(4);
    const int axis = random_int(0, 3), turn = random_int(1, 3);
    lf_shape other = shape;
    other.sides[axis] = random_int(1, 5);
    const char *x = add_node("Relu", FROM(add_input(shape)), NO_ATTRIBUTES), *y = add_input(other),
               *turned = add_node("Transpose", FROM(x), "perm=%d,%d,%d,%d", turn, 0, turn % 3 + 1,
                                  (turn + 1) % 3 + 1),
               *zero = add_integers(SHAPE(0)), *one = add_integers(SHAPE(1)),
               *starts = add_integers(SHAPE(1, -4)), *ends = add_integers(SHAPE(99, -1)),
               *axes = add_integers(SHAPE(axis, (axis + turn) % 4)),
               *steps = add_integers(SHAPE(2, 1)),
               *part = add_node("Slice", FROM(turned, starts, ends, axes, steps), NO_ATTRIBUTES),
               *sides = add_node("Shape", FROM(part), NO_ATTRIBUTES),
               *first = add_node("Slice", FROM(sides, zero, one), NO_ATTRIBUTES),
               *flat = add_node("Concat", FROM(first, add_integers(SHAPE(0, -1))), "axis:0"),
               *rows = add_node("Reshape", FROM(part, flat), NO_ATTRIBUTES),
               *tall =
                   add_node("Unsqueeze", FROM(turned, add_integers(SHAPE(1, -1))), NO_ATTRIBUTES);
    add_output(add_node("Concat", FROM(x, y, x), "axis:%d", axis));
    add_output(add_node("Sigmoid", FROM(rows), NO_ATTRIBUTES));
    add_output(
        add_node("Exp", FROM(add_node("Squeeze", FROM(tall), NO_ATTRIBUTES)), NO_ATTRIBUTES));
}

static picture pointwise(picture x, int channels)
{
    const char *weights = weights_for(SHAPE(channels, x.channels, 1, 1));
    x.name =
        add_node("Conv", FROM(x.name, weights, add_random(SHAPE(channels), -1, 1)), NO_ATTRIBUTES);
    x.channels = channels;
    return x;
}

static picture depthwise(picture x)
{
    x.name = add_node("Conv", FROM(x.name, weights_for(SHAPE(x.channels, 1, 3, 3))),
                      "group:%d pads=1,1,1,1", x.channels);
    return x;
}

static picture apply(const char *operator, picture x, const picture *other)
{
    x.name = add_node(operator, other ? FROM(x.name, other->name) : FROM(x.name), NO_ATTRIBUTES);
    return x;
}

static picture squeeze_and_excite(picture x)
{
    const picture narrow = pointwise(apply("GlobalAveragePool", x, NULL), random_int(1, 6)),
                  gate = apply("Sigmoid", pointwise(apply("Relu", narrow, NULL), x.channels), NULL);
    return apply("Mul", x, &gate);
}

// The result has the rows and the columns of both.
static picture random_layer(picture x, picture other)
{
    switch (random_int(0, 8)) {
    case 0:
        return pointwise(x, 4 * random_int(1, 6));
    case 1:
        return depthwise(x);
    case 2:
        return apply(random_int(0, 1) ? "HardSwish" : "Erf", x, NULL);
    case 3:
        return squeeze_and_excite(x);
    case 4:
        x.name = add_node("Concat", FROM(x.name, other.name), "axis:1");
        x.channels += other.channels;
        return x;
    case 5:
        x.name = add_node("Resize", FROM(x.name, "", add_factors(2, 2)), "mode'%s",
                          random_int(0, 1) ? "linear" : "nearest");
        x.name = add_node("MaxPool", FROM(x.name), "kernel_shape=2,2 strides=2,2");
        return x;
    case 6:
        x.name =
            add_node("Conv", FROM(x.name, weights_for(SHAPE(6, x.channels, 3, 3))), "pads=1,1,1,1");
        x.channels = 6;
        return x;
    default:
        other = other.channels == x.channels ? other : pointwise(other, x.channels);
        return apply(random_int(0, 2) ? "Add" : "Sub", x, &other);
    }
}

static void add_random_graph(void)
{
    picture all[10] = {random_picture(8)};
    for (int i = 1; i < LF_COUNT(all); i++) {
        const picture last = all[i > 1 && random_int(0, 5) == 0 ? i - 2 : i - 1];
        all[i] = random_layer(last, all[random_int(0, i - 1)]);
    }
    add_output(all[LF_COUNT(all) - 1].name);
    add_output(all[random_int(1, LF_COUNT(all) - 2)].name);
}

static void convolutions(void **state)
{
    (void)state;
    check_cases(add_convolutions, 100, 3);
}

static void pools_and_enlargements(void **state)
{
    (void)state;
    check_cases(add_pools_and_enlargements, 200, 2);
}

static void maps(void **state)
{
    (void)state;
    check_cases(add_maps, 300, 2);
}

static void sums(void **state)
{
    (void)state;
    check_cases(add_sums, 400, 2);
}

static void shapes(void **state)
{
    (void)state;
    check_cases(add_shapes, 500, 2);
}

static void random_graphs(void **state)
{
    (void)state;
    check_cases(add_random_graph, 600, 3);
}

static void a_block_with_its_residual_takes_two_kernels(void **state)
{
    (void)state;
    need_runtime();
    seed_random(7);
    begin_model(14);
    const picture x = random_picture(8), wide = apply("HardSwish", pointwise(x, 24), NULL),
                  narrow = pointwise(apply("Relu", depthwise(wide), NULL), x.channels);
    add_output(apply("Add", narrow, &x).name);
    assert_int_equal(compare_built(PORTABLE), 2);
}

static void compare_model(const char *file, lf_shape shape, float white, const char *const *outputs)
{
    need_runtime();
    lf_model *model = lf_model_get(&hardware, file, "all", &test_error);
    assert_ok(model);
    // Smooth waves are more like a picture than noise is.
    float *values = calloc((size_t)lf_shape_count(&shape), sizeof *values);
    for (int i = 0; i < lf_shape_count(&shape); i++) {
        const int line = i / shape.sides[3];
        values[i] =
            white * (0.5F + 0.5F * sinf((float)line / 9) * cosf((float)(i % shape.sides[3]) / 13));
    }
    model_ports ports = {{{"input", shape, .values = values}}, .input_count = 1};
    for (; outputs[ports.output_count]; ports.output_count++)
        ports.outputs[ports.output_count].name = outputs[ports.output_count];
    compare(model, ports, PORTABLE, 0);
    if (lf_network_tuning_find(hardware.device).uses_matrix)
        compare(model, ports, TUNED, 0.02);
    free(values);
}

static void the_model_for_faces(void **state)
{
    (void)state;
    // A simulator gets the smallest input.
    const int size = FFMIN(rounds(2), 2);
    compare_model("yunet.onnx", SHAPE(size, 3, 32, 32 * size), 255,
                  FROM("cls_8", "obj_8", "bbox_8", "cls_16", "obj_16", "bbox_16", "cls_32",
                       "obj_32", "bbox_32"));
}

static void the_model_for_people(void **state)
{
    (void)state;
    compare_model("selfie_segmentation.onnx", SHAPE(1, 3, 256, 256), 1, FROM("person"));
}

static void assert_refused(const char *output, const char *words)
{
    add_output(output);
    model_ports ports;
    lf_net_layers layers;
    lf_model *model = finish_model(&hardware, &ports);
    assert_ok(model);
    assert_false(lf_lower(&layers, &model->graph, ports.inputs, ports.input_count, ports.outputs, 1,
                          &test_error));
    assert_int_equal(test_error.kind, LF_ERROR_DEVICE);
    assert_string_equal(test_error.message, words);
    free(layers.items);
    lf_model_close(&model);
}

static void what_cannot_be_compiled_is_refused_by_name(void **state)
{
    (void)state;
    begin_model(14);
    assert_refused(apply("Tanh", random_picture(4), NULL).name,
                   "its operator Tanh is not supported");
    begin_model(14);
    const char *x = add_input(SHAPE(1, 4, 8, 8));
    assert_refused(add_node("Conv", FROM(x, weights_for(SHAPE(4, 4, 3, 3))), "dilations=2,2"),
                   "its operator Conv is not supported with such 'dilations'");
    begin_model(14);
    x = add_input(SHAPE(1, 4, 64, 64));
    assert_refused(add_node("Resize", FROM(x, "", add_factors(1000, 1000)), NO_ATTRIBUTES),
                   "its operator Resize has a tensor that is too large");
}

static void a_missing_tensor_is_damage(void **state)
{
    (void)state;
    begin_model(14);
    add_output(add_node("Relu", FROM("nothing"), NO_ATTRIBUTES));
    assert_null(finish_model(&hardware, &(model_ports){0}));
    assert_string_equal(test_error.message,
                        "the model test is damaged: its tensor 'nothing' is missing or incomplete");
}

static int set_up(void **state)
{
    (void)state;
    const lf_hardware_options options = {LF_BACKEND_CPU, .threads = 1,
                                         .models = LF_SOURCE_ROOT "build/models"};
    const bool ok = lf_hardware_open(&hardware, &options, &test_error);
    hardware.device = open_test_device();
    return !ok;
}

static int tear_down(void **state)
{
    (void)state;
    lf_hardware_close(&hardware);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions),
        cmocka_unit_test(pools_and_enlargements),
        cmocka_unit_test(maps),
        cmocka_unit_test(sums),
        cmocka_unit_test(shapes),
        cmocka_unit_test(random_graphs),
        cmocka_unit_test(a_block_with_its_residual_takes_two_kernels),
        cmocka_unit_test(the_model_for_faces),
        cmocka_unit_test(the_model_for_people),
        cmocka_unit_test(what_cannot_be_compiled_is_refused_by_name),
        cmocka_unit_test(a_missing_tensor_is_damage),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
