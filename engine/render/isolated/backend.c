#include "render/isolated/backend.h"

#include "render/isolated/client.h"

// The first of them may be a blank one.
enum { TRIED_FRAMES = 3, ARGUMENT_SLOTS = 3 * LF_MAX_PARAMETERS };

typedef struct {
    lf_backend base;
    lf_isolated_options options;
    lf_child_setup setup;
    lf_client client;
    lf_backend *local;
    int tried_frames;
    int tried_arguments[LF_MAX_STEPS][ARGUMENT_SLOTS];
} isolated_backend;

static bool open_client(const isolated_backend *self, lf_client *client,
                        const lf_child_setup *setup, lf_child *spare, lf_error *error)
{
    const lf_isolated_options *options = &self->options;
    const lf_watchdog watchdog = {.on_gpu = options->device->is_gpu,
                                  .limit_ms = options->limit_ms,
                                  .cancel = options->cancel};
    const lf_child_greeting greeting = {.device = options->device->number};
    lf_child child = {0};
    if (spare && lf_child_is_silent(spare))
        FFSWAP(lf_child, child, *spare);
    return (child.id || lf_filter_process_start(&child, options->program, greeting, error)) &&
           lf_client_open(client, child, setup, watchdog, error);
}

// Without a request, it only builds.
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
    // A GPU answers a wild index with an error of its driver.
    const bool has_faulted =
        request && self->options.device->is_gpu && error->kind == LF_ERROR_DEVICE;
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
    if (++self->tried_frames == TRIED_FRAMES && !self->options.interactive)
        lf_client_close(&self->client);
    return ok;
}

static bool filter(lf_backend *base, const lf_filter_request *request, lf_error *error)
{
    isolated_backend *self = (isolated_backend *)base;
    if (self->options.only_tries)
        return try_in_child(self, request, error) && lf_backend_filter(self->local, request, error);
    lf_stage_times untimed = {0};
    return run_in_child(self, request, &base->output,
                        self->options.profile ? &base->times : &untimed, error);
}

static bool search(lf_backend *base, const AVFrame *frame, const double *min_scores,
                   lf_peaks *peaks, lf_error *error)
{
    return lf_backend_search(((isolated_backend *)base)->local, frame, min_scores, peaks, error);
}

static bool search_edges(lf_backend *base, const lf_direction_plane *planes, const edge_test *tests,
                         lf_edge_places *places, lf_error *error)
{
    return lf_backend_search_edges(((isolated_backend *)base)->local, planes, tests, places, error);
}

static void forget(lf_backend *base)
{
    lf_backend_forget(((isolated_backend *)base)->local);
}

static bool finish(lf_backend *base, lf_error *error)
{
    const isolated_backend *self = (isolated_backend *)base;
    return lf_backend_finish(self->local, self->options.only_tries ? &base->output : NULL,
                             &base->times, error);
}

static void destroy(lf_backend *base)
{
    isolated_backend *self = (isolated_backend *)base;
    if (self->options.interactive)
        lf_child_dismiss(&self->client.child);
    lf_client_close(&self->client);
    lf_backend_destroy(&self->local);
}

static bool start_child(isolated_backend *self, lf_error *error)
{
    if (open_client(self, &self->client, &self->setup, self->options.spare, error))
        return true;
    note_failure(self, NULL, error);
    // A GPU can be set to serve one process at a time.
    if (!self->options.only_tries || error->kind != LF_ERROR_DEVICE)
        return false;
    lf_warn(self->options.notifier,
            "%s runs untried, since a second process cannot use the GPU. %s",
            lf_chain_find_trait(&self->setup.chain, LF_FROM_USER)->name, error->message);
    return true;
}

lf_backend *lf_isolated_create(const lf_plan *plan, const lf_isolated_options *options,
                               lf_error *error)
{
    static const lf_backend_functions functions = {.search = search,
                                                   .search_edges = search_edges,
                                                   .forget = forget,
                                                   .filter = filter,
                                                   .finish = finish,
                                                   .destroy = destroy};
    isolated_backend *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    lf_backend *base = &self->base;
    *base = (lf_backend){
        .functions = &functions, .plan = *plan, .keeps_history_on_device = options->only_tries};
    base->plan.makes_device_frames &= options->only_tries;
    lf_device_describe(options->device, base->description, sizeof base->description);
    self->options = *options;
    self->setup = (lf_child_setup){.is_tuned = options->tuning != NULL,
                                   .tuning = options->tuning ? *options->tuning : (lf_tuning){0},
                                   .profile = options->profile,
                                   .unfused = plan->unfused,
                                   .format = plan->format,
                                   .chain = plan->chain};
    lf_plan local = base->plan;
    if (!options->only_tries)
        local.chain.count = 0;
    if (!start_child(self, error) ||
        !(self->local = options->create_local(options->user, &local, options->profile, error)))
        lf_backend_destroy(&base);
    return base;
}
