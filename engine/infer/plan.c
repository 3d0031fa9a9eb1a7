#include "infer/plan.h"

#include "device/cache.h"
#include "infer/weights.h"

#include <libavutil/mem.h>
#include <stdio.h>

// Where a kernel finds one of its buffers.
typedef struct {
    enum { IN_CONSTANTS, IN_BUFFERS, IN_INPUTS } list;
    int index;
} buffer_place;

typedef struct {
    int kernel;
    lf_extent items, group;
    int pooled_pictures; // in place of the items, for a pooling kernel
    double estimated_ms;
    int output;
    buffer_place buffers[LF_MOST_KERNEL_OPERANDS];
    lf_kernel_arguments arguments;
} launch;

struct lf_plan {
    lf_plan_resources *resources;
    LF_LIST(launch) launches;
    int outputs[LF_MOST_TENSORS], output_count;
    lf_shape output_shapes[LF_MOST_TENSORS];
};

// A slow integrated GPU does about this many products in a millisecond.
static const double slow_products_per_ms = 1e7;

static bool are_same_constant(const lf_net_layer *a, const lf_net_layer *b)
{
    return a->values == b->values && memcmp(a->sides, b->sides, sizeof a->sides) == 0 &&
           memcmp(a->strides, b->strides, sizeof a->strides) == 0;
}

static bool find_constant(lf_plan_resources *self, const lf_net_layer *constant, int tile,
                          int *index, lf_error *error)
{
    for (*index = 0; *index < self->constants.count; ++*index)
        if (self->constants.items[*index].tile == tile &&
            are_same_constant(&self->constants.items[*index].constant, constant))
            return true;
    size_t size = 0;
    void *packed = tile ? lf_pack_weights(constant, tile, self->tuning.uses_matrix, &size, error)
                        : lf_pack_constant(constant, &size, error);
    if (!packed)
        return false;
    const lf_packed_constant own = {*constant, tile, lf_cl_buffer(self->commands, size, packed)};
    free(packed);
    return lf_commands_ok(self->commands, error) && lf_list_push(&self->constants, own, error);
}

// Takes the source over.
static bool find_kernel(lf_plan_resources *self, char *source, int *index, lf_error *error)
{
    for (*index = 0; *index < self->kernels.count; ++*index)
        if (strcmp(self->kernels.items[*index].source, source) == 0)
            break;
    const bool is_known = *index < self->kernels.count;
    if (!is_known && lf_list_push(&self->kernels, (lf_network_kernel){.source = source}, error))
        return true;
    av_free(source);
    return is_known;
}

// A kernel's own convolution stands for its weights.
static bool find_buffers(lf_plan_resources *self, launch *own, const lf_net_layers *layers,
                         const lf_fusion *fusion, int root, lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < own->arguments.layer_count; i++) {
        const int index = own->arguments.layers[i];
        const lf_net_layer *layer = &layers->items[index];
        buffer_place *place = &own->buffers[i];
        if (index == fusion->placements[root].convolution)
            ok = find_constant(self, &layers->items[layer->operands[1]],
                               lf_tile_chunks(layer, &self->tuning), &place->index, error);
        else if (layer->kind == LF_NET_CONSTANT)
            ok = find_constant(self, layer, 0, &place->index, error);
        else if (layer->kind == LF_NET_INPUT)
            *place = (buffer_place){IN_INPUTS, layer->offset};
        else
            *place = (buffer_place){IN_BUFFERS, fusion->placements[index].buffer};
    }
    return ok;
}

static launch launch_of(const lf_plan_resources *self, const lf_net_layers *layers,
                        const lf_net_placement *placement)
{
    const lf_network_tuning *tuning = &self->tuning;
    const lf_net_layer *root = &layers->items[placement->root];
    const int pixels = lf_net_layer_pixels(root);
    launch own = {.items = {pixels * lf_net_layer_chunks(root), 1},
                  .group = {tuning->group_items, 1},
                  .output = placement->buffer};
    // Without a convolution, the work is about that of a small window.
    double products = 9.0 * pixels * root->sides[LF_CHANNELS];
    if (placement->convolution) {
        const lf_net_layer *layer = &layers->items[placement->convolution];
        own.items.x = tuning->uses_matrix ? 32 * lf_divide_up(pixels, 16 * tuning->item_pixels)
                                          : lf_divide_up(pixels, tuning->item_pixels);
        own.items.y = lf_tile_count(layer, tuning);
        products += (double)pixels * root->sides[LF_CHANNELS] * lf_window_taps(&layer->window) *
                    layers->items[layer->operands[0]].sides[LF_CHANNELS];
    } else if (placement->pooled_chunks) {
        own.pooled_pictures = pixels;
        own.group.x = lf_pooling_items(tuning);
    }
    own.estimated_ms =
        products / (slow_products_per_ms * lf_device_guess_speed(&self->commands->device->info));
    return own;
}

static bool add_launch(lf_plan *self, const lf_net_layers *layers, const lf_fusion *fusion,
                       int root, lf_error *error)
{
    lf_plan_resources *resources = self->resources;
    launch own = launch_of(resources, layers, &fusion->placements[root]);
    char *source =
        lf_kernel_source(layers, fusion, &resources->tuning, root, &own.arguments, error);
    return source && find_kernel(resources, source, &own.kernel, error) &&
           find_buffers(resources, &own, layers, fusion, root, error) &&
           lf_list_push(&self->launches, own, error);
}

// All that are new go into one program, since each program takes a while however short it is.
static bool build_kernels(lf_plan_resources *self, lf_error *error)
{
    lf_device *device = self->commands->device;
    int first = self->kernels.count;
    while (first > 0 && !self->kernels.items[first - 1].kernel)
        first--;
    if (first == self->kernels.count)
        return true;
    AVBPrint source;
    lf_program_source_begin(&source, self->tuning.uses_matrix ? self->matrix_source : NULL,
                            device->info.is_gpu);
    for (int i = first; i < self->kernels.count; i++)
        lf_program_source_add(&source, self->kernels.items[i].source, i - first);
    cl_program program = av_bprint_is_complete(&source) || lf_fail_memory(error)
                             ? lf_program_get(device, source.str, "", error)
                             : NULL;
    av_bprint_finalize(&source, NULL);
    for (int i = first; program && i < self->kernels.count; i++) {
        char name[32];
        snprintf(name, sizeof name, "run_%d", i - first);
        self->kernels.items[i].kernel = lf_cl_kernel_of(self->commands, program, name);
    }
    return program && lf_commands_ok(self->commands, error);
}

static bool reserve_buffers(lf_plan_resources *self, const lf_fusion *fusion, lf_error *error)
{
    for (int i = 0; i < fusion->buffer_sizes.count; i++) {
        if (i == self->buffers.count &&
            !lf_list_push(&self->buffers, (lf_growing_buffer){0}, error))
            return false;
        lf_cl_reserve(self->commands, &self->buffers.items[i], fusion->buffer_sizes.items[i]);
    }
    return lf_commands_ok(self->commands, error);
}

static void fit_groups(lf_plan *self)
{
    for (launch *own = self->launches.items; own < self->launches.items + self->launches.count;
         own++) {
        const int limit = lf_cl_group_limit(self->resources->commands,
                                            self->resources->kernels.items[own->kernel].kernel);
        const bool is_required = own->pooled_pictures && self->resources->tuning.uses_matrix;
        while (!is_required && own->group.x > limit)
            own->group.x /= 2;
        if (own->pooled_pictures)
            own->items.x = own->pooled_pictures * own->group.x;
    }
}

lf_plan *lf_plan_create(lf_plan_resources *resources, const lf_net_layers *layers, lf_error *error)
{
    lf_plan *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->resources = resources;
    memcpy(self->output_shapes, layers->output_shapes, sizeof self->output_shapes);
    lf_fusion fusion;
    bool ok = lf_fuse(&fusion, layers, &resources->tuning, error);
    for (int i = 0; ok && i < layers->count; i++)
        ok = fusion.placements[i].home != LF_STORED || add_launch(self, layers, &fusion, i, error);
    for (; ok && self->output_count < layers->output_count; self->output_count++)
        self->outputs[self->output_count] =
            fusion.placements[layers->outputs[self->output_count]].buffer;
    if (ok && build_kernels(resources, error) && reserve_buffers(resources, &fusion, error))
        fit_groups(self);
    else
        lf_plan_destroy(&self);
    lf_fusion_free(&fusion);
    return self;
}

void lf_plan_destroy(lf_plan **plan)
{
    if (*plan)
        free((*plan)->launches.items);
    free(*plan);
    *plan = NULL;
}

void lf_plan_resources_free(lf_plan_resources *resources)
{
    for (int i = 0; i < resources->kernels.count; i++)
        av_free(resources->kernels.items[i].source);
    free(resources->kernels.items);
    free(resources->constants.items);
    free(resources->buffers.items);
}

int lf_plan_launch_count(const lf_plan *plan)
{
    return plan->launches.count;
}

static void enqueue(const lf_plan_resources *self, const launch *own, const lf_tensor *inputs)
{
    lf_argument arguments[1 + LF_MOST_KERNEL_OPERANDS + LF_MOST_VECTORS + 1], *next = arguments;
    *next++ = (lf_argument){sizeof(cl_mem), &self->buffers.items[own->output].memory};
    for (const buffer_place *place = own->buffers;
         place < own->buffers + own->arguments.layer_count; place++)
        *next++ =
            (lf_argument){sizeof(cl_mem), place->list == IN_INPUTS ? &inputs[place->index].memory
                                          : place->list == IN_BUFFERS
                                              ? &self->buffers.items[place->index].memory
                                              : &self->constants.items[place->index].memory};
    for (int i = 0; i < own->arguments.number_count; i += LF_NUMBERS_IN_VECTOR)
        *next++ = (lf_argument){sizeof(cl_int16), &own->arguments.numbers[i]};
    *next = (lf_argument){0};
    lf_cl_pace(self->commands, own->estimated_ms);
    lf_cl_launch_exactly(self->commands, self->kernels.items[own->kernel].kernel, own->items,
                         own->group, arguments);
}

void lf_plan_run(const lf_plan *plan, const lf_tensor *inputs, lf_tensor *outputs)
{
    lf_commands *commands = plan->resources->commands;
    const bool profile = commands->profile;
    commands->stage = LF_STAGE_MODEL;
    lf_cl_begin_series(commands);
    for (int i = 0; i < plan->launches.count; i++) {
        // A stage is timed from its first command to its last, and each event slows the device.
        commands->profile = profile && (i == 0 || i == plan->launches.count - 1);
        enqueue(plan->resources, &plan->launches.items[i], inputs);
    }
    lf_cl_end_series(commands);
    commands->profile = profile;
    for (int i = 0; i < plan->output_count; i++) {
        outputs[i].shape = plan->output_shapes[i];
        outputs[i].memory = plan->resources->buffers.items[plan->outputs[i]].memory;
    }
}
