// The backend for a chain with a user's filter, which may hang or crash. A child process runs the
// chain, and its loss is an LF_ERROR_USER_FILTER that begins with the filter's name.
#include "render/isolated/client.h"

// The child tries this many frames, of which the first may be a blank one.
enum { TRIED_FRAMES = 3, ARGUMENT_SLOTS = 3 * LF_MAX_PARAMETERS };

typedef struct {
    lf_filter_backend base;
    lf_isolation isolation;
    const lf_device_info *device;
    const atomic_bool *cancel;
    bool interactive; // values change, and no frame should wait for a child to end
    lf_child_setup setup;
    lf_client client;
    // On a GPU the child only tries the first frames and those with new values, and this backend
    // then makes them. That spares the frames the way through the host's memory.
    lf_filter_backend *local;
    int tried_frames;
    int tried_arguments[LF_MAX_STEPS][ARGUMENT_SLOTS];
} isolated_backend;

static bool open_client(const isolated_backend *self, lf_client *client,
                        const lf_child_setup *setup, lf_child *spare, lf_error *error)
{
    const lf_watchdog watchdog = {.on_gpu = self->device->is_gpu,
                                  .limit_ms = 1000 * self->isolation.timeout,
                                  .cancel = self->cancel};
    const lf_child_greeting greeting = {.device = self->device->number};
    lf_child child = {0};
    if (spare && lf_child_is_silent(spare))
        FFSWAP(lf_child, child, *spare);
    return (child.id ||
            lf_filter_process_start(&child, self->isolation.program, greeting, error)) &&
           lf_client_open(client, child, setup, watchdog, error);
}

// Whether a new child fails with only the first `count` steps. Without a request, it only builds.
static bool first_steps_fail(const isolated_backend *self, int count,
                             const lf_filter_request *request)
{
    lf_child_setup setup = self->setup;
    setup.chain.count = count;
    lf_client client = {0};
    lf_error ignored;
    const bool ok =
        open_client(self, &client, &setup, NULL, &ignored) &&
        (!request || lf_client_filter(&client, request, NULL, &(lf_stage_times){0}, &ignored));
    lf_client_close(&client);
    return !ok;
}

// Filters share kernels, so with several files the chain is tried up to the end of each.
static const lf_filter *find_cause(const isolated_backend *self, const lf_filter_request *request)
{
    const lf_chain *chain = &self->setup.chain;
    const lf_filter *suspect = NULL;
    for (int i = 0; i < chain->count; i++) {
        const lf_filter *filter = chain->steps[i].filter;
        if (!(filter->traits & LF_FROM_USER) || filter == suspect)
            continue;
        if (suspect && first_steps_fail(self, i, request))
            break;
        suspect = filter;
    }
    return suspect;
}

// Names the filter in `error` if one is to blame, and ends the child.
static void note_failure(isolated_backend *self, const lf_filter_request *request, lf_error *error)
{
    // On a GPU, an index out of bounds shows as an error of the driver.
    const bool has_faulted = request && self->device->is_gpu && error->kind == LF_ERROR_DEVICE;
    const bool is_lost = self->client.is_lost;
    lf_client_close(&self->client);
    if (!is_lost && !has_faulted)
        return;
    const lf_error cause = *error;
    lf_set_error(error, LF_ERROR_USER_FILTER, "%s: %s%s", find_cause(self, request)->name,
                 has_faulted ? "it made the GPU fail; check its indexes, pointers and loops. " : "",
                 cause.message);
}

static bool run_in_child(isolated_backend *self, const lf_filter_request *request,
                         lf_picture *output, lf_stage_times *times, lf_error *error)
{
    const bool ok = lf_client_filter(&self->client, request, output, times, error);
    if (!ok)
        note_failure(self, request, error);
    return ok;
}

static bool take_new_arguments(isolated_backend *self, const lf_table *table)
{
    const size_t size = sizeof *self->tried_arguments;
    bool changed = false;
    for (int i = 0; i < self->setup.chain.count; i++) {
        const int *arguments = &table->items[TABLE_STEP(i) + STEP_ARGUMENTS];
        if (!(self->setup.chain.steps[i].filter->traits & LF_FROM_USER))
            continue;
        changed |= memcmp(self->tried_arguments[i], arguments, size) != 0;
        memcpy(self->tried_arguments[i], arguments, size);
    }
    return changed;
}

static bool try_in_child(isolated_backend *self, const lf_filter_request *request, lf_error *error)
{
    if (!self->client.child.id ||
        (!take_new_arguments(self, request->table) && self->tried_frames >= TRIED_FRAMES))
        return true;
    const bool ok = run_in_child(self, request, NULL, &(lf_stage_times){0}, error);
    if (++self->tried_frames == TRIED_FRAMES && !self->interactive)
        lf_client_close(&self->client);
    return ok;
}

static bool start(lf_filter_backend *base, const lf_filter_request *request, lf_error *error)
{
    isolated_backend *self = (isolated_backend *)base;
    if (self->local)
        return try_in_child(self, request, error) &&
               lf_filter_backend_start(self->local, request, error);
    lf_stage_times untimed = {0};
    return run_in_child(self, request, &base->output, self->setup.profile ? &base->times : &untimed,
                        error);
}

static bool finish(lf_filter_backend *base, lf_error *error)
{
    const isolated_backend *self = (isolated_backend *)base;
    return !self->local ||
           lf_filter_backend_finish(self->local, &base->output, &base->times, error);
}

static void destroy(lf_filter_backend *base)
{
    isolated_backend *self = (isolated_backend *)base;
    if (self->interactive)
        lf_child_dismiss(&self->client.child);
    lf_client_close(&self->client);
    lf_filter_backend_destroy(&self->local);
}

static bool start_child(isolated_backend *self, lf_child *spare, bool only_tries, lf_error *error)
{
    if (open_client(self, &self->client, &self->setup, spare, error))
        return true;
    note_failure(self, NULL, error);
    // A GPU in exclusive mode serves only one process.
    if (!only_tries || error->kind != LF_ERROR_DEVICE)
        return false;
    lf_warn(self->isolation.notifier,
            "%s runs untried, since a second process cannot use the GPU. %s",
            lf_chain_find_trait(&self->setup.chain, LF_FROM_USER)->name, error->message);
    return true;
}

lf_filter_backend *lf_isolated_backend_create(lf_hardware *hardware, lf_backend_kind kind,
                                              const lf_filter_plan *plan, bool profile,
                                              const atomic_bool *cancel, lf_error *error)
{
    static const lf_filter_backend_functions functions = {start, finish, destroy};
    lf_device *device = kind == LF_BACKEND_GPU ? hardware->device : NULL;
    if (!device && !hardware->has_cpu_device && !lf_chain_runs_on_host(&plan->chain, error))
        return NULL;
    isolated_backend *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    const bool only_tries = device && device->info.is_gpu && !hardware->isolation.always;
    *self = (isolated_backend){
        .base = {.plan = *plan, .reads_device_memory = only_tries, .functions = &functions},
        .isolation = hardware->isolation,
        .device = device ? &device->info : &hardware->cpu_device,
        .cancel = cancel,
        .interactive = hardware->device && hardware->device->options.interactive,
        .setup = {.is_tuned = device != NULL,
                  .profile = profile,
                  .unfused = plan->unfused,
                  .format = plan->format,
                  .chain = plan->chain}};
    lf_filter_backend *base = &self->base;
    base->plan.makes_device_frames &= only_tries;
    lf_device_describe(self->device, base->description, sizeof base->description);
    if (device)
        self->setup.tuning = lf_filter_tuning_for(device, &plan->chain);
    if (!start_child(self, device ? &hardware->spare : NULL, only_tries, error) ||
        (only_tries &&
         !(self->local = lf_gpu_backend_create(device, plan, &self->setup.tuning, profile, error))))
        lf_filter_backend_destroy(&base);
    return base;
}

void lf_filter_backend_start_spare(lf_hardware *hardware)
{
    if (lf_child_is_silent(&hardware->spare))
        return;
    lf_child_stop(&hardware->spare);
    // If this fails, the next build starts a child of its own and reports the failure then.
    lf_error ignored;
    lf_filter_process_start(&hardware->spare, hardware->isolation.program,
                            (lf_child_greeting){hardware->device->info.number, true}, &ignored);
}
