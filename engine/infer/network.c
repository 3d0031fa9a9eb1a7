#include "infer/network.h"

#include "infer/lowering.h"
#include "infer/plan.h"
#include "infer/runtime.h"
#include "infer/tuning.h"

enum { KEPT_PLANS = 32 };

typedef struct {
    const char *name;
    lf_shape shape;
} port;

// A plan with the inputs and the outputs for which it was made.
typedef struct {
    port ports[2 * LF_MOST_TENSORS];
    lf_plan *plan;
} kept_plan;

struct lf_network {
    const lf_model *model;
    lf_runtime *runtime; // on the host; the rest is for a device
    lf_plan_resources resources;
    kept_plan plans[KEPT_PLANS]; // the one that ran last comes first
};

lf_network *lf_network_create_tuned(const lf_model *model, lf_commands *commands,
                                    lf_network_tuning tuning, const char *matrix_source,
                                    lf_error *error)
{
    lf_network *self = lf_alloc(1, sizeof *self, error);
    if (self) {
        self->model = model;
        self->resources = (lf_plan_resources){commands, tuning, .matrix_source = matrix_source};
    }
    return self;
}

lf_network *lf_network_create(lf_model *model, lf_commands *commands, lf_error *error)
{
    if (commands)
        return lf_network_create_tuned(model, commands, lf_network_tuning_find(commands->device),
                                       lf_nvidia_matrix_source(), error);
    lf_network *self = lf_alloc(1, sizeof *self, error);
    if (self && !(self->runtime = lf_runtime_create(model, error)))
        lf_network_destroy(&self);
    return self;
}

void lf_network_destroy(lf_network **network)
{
    lf_network *self = *network;
    if (!self)
        return;
    lf_runtime_destroy(&self->runtime);
    for (int i = 0; i < KEPT_PLANS; i++)
        lf_plan_destroy(&self->plans[i].plan);
    lf_plan_resources_free(&self->resources);
    free(self);
    *network = NULL;
}

static bool have_same_ports(const kept_plan *a, const kept_plan *b)
{
    bool same = true;
    for (int i = 0; same && i < LF_COUNT(a->ports); i++)
        same = a->ports[i].name == b->ports[i].name &&
               lf_shape_equal(&a->ports[i].shape, &b->ports[i].shape);
    return same;
}

static lf_plan *compile(lf_network *self, const lf_tensor *inputs, int input_count,
                        const lf_tensor *outputs, int output_count, lf_error *error)
{
    lf_net_layers layers;
    lf_error cause;
    lf_plan *plan =
        lf_lower(&layers, &self->model->graph, inputs, input_count, outputs, output_count, &cause)
            ? lf_plan_create(&self->resources, &layers, &cause)
            : NULL;
    free(layers.items);
    if (!plan)
        lf_set_error(error, cause.kind, "the model %s cannot run on OpenCL: %s", self->model->path,
                     cause.message);
    return plan;
}

bool lf_network_run(lf_network *network, const lf_tensor *inputs, int input_count,
                    lf_tensor *outputs, int output_count, lf_error *error)
{
    if (network->runtime)
        return lf_runtime_run(network->runtime, inputs, input_count, outputs, output_count, error);
    kept_plan wanted = {0}, *plans = network->plans;
    for (int i = 0; i < input_count; i++)
        wanted.ports[i] = (port){inputs[i].name, inputs[i].shape};
    for (int i = 0; i < output_count; i++)
        wanted.ports[LF_MOST_TENSORS + i] = (port){outputs[i].name, outputs[i].shape};
    int place = 0;
    while (place < KEPT_PLANS - 1 && !have_same_ports(&plans[place], &wanted))
        place++;
    if (have_same_ports(&plans[place], &wanted))
        wanted.plan = plans[place].plan;
    else if ((wanted.plan = compile(network, inputs, input_count, outputs, output_count, error)))
        lf_plan_destroy(&plans[place].plan);
    else
        return false;
    memmove(plans + 1, plans, (size_t)place * sizeof *plans);
    *plans = wanted;
    lf_plan_run(wanted.plan, inputs, outputs);
    return lf_commands_ok(network->resources.commands, error);
}

int lf_network_launch_count(const lf_network *network)
{
    return lf_plan_launch_count(network->plans->plan);
}
