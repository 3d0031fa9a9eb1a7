#include "infer/tuning.h"

#include "device/cache.h"
#include "infer/plan.h"

#include <math.h>

_Static_assert(sizeof(lf_network_tuning) <= LF_MOST_TUNING_BYTES, "it must fit the cache");

enum { CHANNELS = 64, TAPS = 9, CHECKED_VALUES = 4096, RUNS = 4 };
enum { NOISE_COUNT = 2 * CHANNELS * CHANNELS, LARGEST_SIDE = 384 };

// Halves keep three digits, and the trial's values are around 1.
static const float tolerance = 0.02F;

// The stuff that our networks are made of: two depthwise convolutions between pointwise ones.
typedef struct {
    lf_device *device;
    lf_net_layer items[14];
    lf_net_layers layers;
    float noise[NOISE_COUNT];
    float expected[CHECKED_VALUES];
    bool has_expectation;
} trial;

static int add(trial *self, lf_net_layer layer)
{
    self->items[self->layers.count] = layer;
    return self->layers.count++;
}

// The input is a column of noise and a row of it, which are multiplied.
static void make_network(trial *self, int side)
{
    uint32_t state = 1;
    for (int i = 0; i < NOISE_COUNT; i++)
        self->noise[i] = (float)((state = state * 1664525 + 1013904223) >> 8) * 0x1p-25F - 0.25F;
    self->layers = (lf_net_layers){.items = self->items, .output_count = 1};
    const lf_net_layer pointwise = {LF_NET_CONSTANT,
                                    {CHANNELS, CHANNELS, 1, 1},
                                    .values = self->noise,
                                    .strides = {CHANNELS, 1}},
                       depthwise = {LF_NET_CONSTANT,
                                    {1, CHANNELS, 3, 3},
                                    .values = self->noise,
                                    .strides = {0, TAPS, 3, 1}},
                       column = {LF_NET_CONSTANT,
                                 {1, CHANNELS, side, 1},
                                 .values = self->noise,
                                 .strides = {0, 1, 7}},
                       row = {LF_NET_CONSTANT,
                              {1, CHANNELS, 1, side},
                              .values = self->noise,
                              .strides = {0, 3, 0, 1}};
    add(self, (lf_net_layer){LF_NET_SCALAR, .sides = {1, 1, 1, 1}});
    lf_net_layer next = {
        LF_NET_MAP, {1, CHANNELS, side, side}, .operand_count = 2, .formula = "50 * a * b"};
    next.operands[0] = add(self, column);
    next.operands[1] = add(self, row);
    const int weights[] = {add(self, pointwise), add(self, depthwise)};
    for (int i = 0; i < 5; i++) {
        const int side_of_window = i % 2 ? 3 : 1;
        next.operands[0] = add(self, next);
        next.operands[1] = weights[i % 2];
        next.kind = i % 2 ? LF_NET_DEPTHWISE : LF_NET_CONVOLUTION;
        next.window = (lf_window){{side_of_window, side_of_window}, {1, 1}, {i % 2, i % 2}};
    }
    const int last = add(self, next);
    self->layers.outputs[0] = add(self, (lf_net_layer){LF_NET_COPY,
                                                       {1, CHANNELS, side, side},
                                                       {last},
                                                       1,
                                                       .strides = {0, side * side, side, 1}});
}

// The first result is taken as the right one.
static bool is_right(trial *self, const float *values)
{
    if (!self->has_expectation)
        memcpy(self->expected, values, sizeof self->expected);
    self->has_expectation = true;
    bool agrees = true;
    for (int i = 0; i < CHECKED_VALUES; i++)
        agrees &= fabsf(values[i] - self->expected[i]) <= tolerance;
    return agrees;
}

// Infinity if the device fails or gets it wrong.
static double time_with(trial *self, lf_network_tuning tuning)
{
    lf_commands commands;
    lf_commands_open(&commands, self->device, true);
    lf_plan_resources resources = {&commands, tuning, .matrix_source = lf_nvidia_matrix_source()};
    lf_error error;
    lf_plan *plan = lf_plan_create(&resources, &self->layers, &error);
    lf_tensor output = {0};
    double best = INFINITY;
    for (int run = 0; plan && run < RUNS; run++) {
        lf_plan_run(plan, NULL, &output);
        if (lf_cl_wait(&commands, &error))
            best = fmin(best, lf_cl_take_times(&commands).ms[LF_STAGE_MODEL]);
    }
    float values[CHECKED_VALUES];
    if (plan)
        lf_cl_read(&commands, output.memory, 0, sizeof values, values);
    const bool ok = plan && lf_cl_wait(&commands, &error) && is_right(self, values);
    lf_plan_destroy(&plan);
    lf_plan_resources_free(&resources);
    lf_commands_close(&commands);
    return ok ? best : INFINITY;
}

// A change has to win clearly, since the trial is not a real network.
static void try_tuning(trial *self, lf_network_tuning *best, double *best_ms,
                       lf_network_tuning other)
{
    const double ms = time_with(self, other);
    if (ms < 0.9 * *best_ms) {
        *best = other;
        *best_ms = ms;
    }
}

static bool measure(lf_device *device, void *result)
{
    lf_network_tuning *best = result;
    lf_error error;
    trial *self = lf_alloc(1, sizeof *self, &error);
    if (!self)
        return false;
    self->device = device;
    make_network(self, (int)fmin(96 * sqrt(lf_device_guess_speed(&device->info)), LARGEST_SIDE));
    double ms = time_with(self, *best);
    const bool ok = isfinite(ms);
    if (ok && device->options.instructions == LF_CORRELATE_BEST &&
        lf_device_has_extension(device, "cl_nv_device_attribute_query"))
        try_tuning(self, best, &ms, lf_network_tuning_default(true));
    // Devices with few registers gain by narrow tiles, and those with slow loads by more pixels.
    // Those with matrix instructions have many registers.
    for (int change = best->uses_matrix; ok && change < 4; change++) {
        lf_network_tuning other = *best;
        if (change == 0)
            other.widest_tile /= 2;
        else if (change == 1)
            other.item_pixels = 2;
        else
            other.group_items = change == 2 ? 64 : 256;
        try_tuning(self, best, &ms, other);
    }
    free(self);
    return ok;
}

static bool is_power_between(int value, int lowest, int highest)
{
    return value >= lowest && value <= highest && (value & (value - 1)) == 0;
}

static bool is_plausible(const void *stored)
{
    const lf_network_tuning *tuning = stored;
    return (unsigned)tuning->uses_matrix <= 1 && is_power_between(tuning->widest_tile, 4, 32) &&
           is_power_between(tuning->item_pixels, 1, 2) &&
           is_power_between(tuning->group_items, 32, 256);
}

lf_network_tuning lf_network_tuning_default(bool uses_matrix)
{
    return (lf_network_tuning){uses_matrix, .widest_tile = 16, .item_pixels = 1,
                               .group_items = 128};
}

lf_network_tuning lf_network_tuning_find(lf_device *device)
{
    const bool is_limited = device->options.instructions != LF_CORRELATE_BEST;
    lf_network_tuning tuning = lf_network_tuning_default(false);
    AVBPrint source;
    lf_program_source_begin(&source, lf_nvidia_matrix_source(), true);
    lf_tuning_get(device,
                  &(lf_tuning_kind){is_limited ? "network tuning, portable" : "network tuning",
                                    source.str, sizeof tuning, is_plausible, measure},
                  &tuning);
    av_bprint_finalize(&source, NULL);
    return tuning;
}
