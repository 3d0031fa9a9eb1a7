// Times a network on an OpenCL device, and checks it against ONNX Runtime. networks.py runs it.
//
//     time_network FOLDER FILE FORM WHITE INPUT=1x3x1088x1920...
//
// FORM is "tuned", "portable", or the four numbers of an lf_network_tuning with commas. The inputs
// are waves between 0 and WHITE. It prints one line of JSON.
#include "core/clock.h"
#include "core/statistics.h"
#include "infer/kernel_source.h"
#include "infer/network.h"

#include <math.h>
#include <stdio.h>

enum { MOST_RUNS = 200, RUNNING_MS = 300 };

static lf_error error;

static void require(bool ok)
{
    if (ok)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}

static size_t size_of(const lf_tensor *tensor)
{
    return (size_t)lf_shape_count(&tensor->shape) * sizeof(float);
}

static lf_tensor input_of(char *text, float white, lf_commands *commands)
{
    lf_tensor input = {.name = strsep(&text, "=")};
    while (text && input.shape.rank < LF_MAX_RANK)
        input.shape.sides[input.shape.rank++] = atoi(strsep(&text, "x"));
    require((input.values = lf_alloc(1, size_of(&input), &error)));
    for (int i = 0, width = FFMAX(input.shape.sides[FFMAX(input.shape.rank - 1, 0)], 1);
         i < lf_shape_count(&input.shape); i++) {
        const int line = i / width;
        input.values[i] =
            white * (0.5F + 0.5F * sinf((float)line / 9) * cosf((float)(i % width) / 13));
    }
    input.memory = lf_cl_buffer(commands, size_of(&input), input.values);
    return input;
}

// The largest difference, as a share of its output's largest value.
static double largest_error(lf_commands *commands, const lf_tensor *outputs,
                            const lf_tensor *truths, int count)
{
    double worst = 0;
    for (int i = 0; i < count; i++) {
        float *values = lf_alloc(1, size_of(&truths[i]), &error), largest = 0.1F, difference = 0;
        require(values);
        lf_cl_read(commands, outputs[i].memory, 0, size_of(&truths[i]), values);
        require(lf_cl_wait(commands, &error));
        for (int64_t j = 0; j < lf_shape_count(&truths[i].shape); j++) {
            largest = fmaxf(largest, fabsf(truths[i].values[j]));
            difference = isnan(values[j])
                             ? INFINITY
                             : fmaxf(difference, fabsf(values[j] - truths[i].values[j]));
        }
        worst = fmax(worst, difference / largest);
        free(values);
    }
    return worst;
}

int main(int argc, char **argv)
{
    if (argc < 6 || argc > 5 + LF_MOST_TENSORS)
        return 2;
    lf_hardware hardware;
    const lf_hardware_options options = {LF_BACKEND_GPU, .simd = LF_SIMD_BEST, .models = argv[1],
                                         .device.instructions = strcmp(argv[3], "portable")
                                                                    ? LF_CORRELATE_BEST
                                                                    : LF_CORRELATE_PORTABLE};
    require(lf_hardware_open(&hardware, &options, &error));
    lf_commands commands;
    lf_commands_open(&commands, hardware.device, false);
    lf_model *model = lf_model_get(&hardware, argv[2], "all", &error);
    require(model);
    const Onnx__Graph *graph = model->graph.model->graph;
    const int input_count = argc - 5, count = (int)FFMIN(graph->n_outputs, LF_MOST_TENSORS);
    lf_tensor inputs[LF_MOST_TENSORS], outputs[LF_MOST_TENSORS], truths[LF_MOST_TENSORS];
    for (int i = 0; i < input_count; i++)
        inputs[i] = input_of(argv[5 + i], strtof(argv[4], NULL), &commands);
    for (int i = 0; i < count; i++)
        outputs[i] = truths[i] = (lf_tensor){.name = graph->outputs[i]->name};

    double start = lf_now_ms(), first_ms = 0;
    lf_network_tuning given;
    lf_network *network =
        sscanf(argv[3], "%d,%d,%d,%d", &given.uses_matrix, &given.widest_tile, &given.item_pixels,
               &given.group_items) == 4
            ? lf_network_create_tuned(model, &commands, given, lf_nvidia_matrix_source(), &error)
            : lf_network_create(model, &commands, &error);
    static lf_histogram times, host_times;
    for (int run = 0; run < 3 || (run < MOST_RUNS && lf_now_ms() < start + RUNNING_MS); run++) {
        const double before = lf_now_ms();
        require(network && lf_network_run(network, inputs, input_count, outputs, count, &error));
        lf_histogram_add(&host_times, lf_now_ms() - before);
        require(lf_cl_wait(&commands, &error));
        lf_histogram_add(&times, lf_now_ms() - before);
        first_ms = run == 0 ? lf_now_ms() - start : first_ms;
        start = run == 0 ? lf_now_ms() : start;
    }
    lf_network *truth = lf_network_create(model, NULL, &error);
    require(truth && lf_network_run(truth, inputs, input_count, truths, count, &error));
    printf("{\"ms\": %.4f, \"enqueue_ms\": %.4f, \"first_ms\": %.0f, \"launches\": %d, \"error\": "
           "%.2g}\n",
           lf_histogram_percentile(&times, 0.5), lf_histogram_percentile(&host_times, 0.5),
           first_ms, lf_network_launch_count(network),
           fmin(largest_error(&commands, outputs, truths, count), 1e9));
    return 0;
}
