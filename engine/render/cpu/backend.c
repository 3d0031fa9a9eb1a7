#include "render/cpu/backend.h"

#include "render/cpu/chain.h"
#include "search/cpu/edge_search.h"
#include "search/cpu/search.h"

#include <pthread.h>
#include <stdio.h>

typedef struct {
    lf_backend base;
    const lf_cpu_functions *functions;
    lf_workers *workers;
    lf_cpu_chain *chain;
    lf_cpu_search *search;
} cpu_backend;

static bool search(lf_backend *base, const AVFrame *frame, const double *min_scores,
                   lf_peaks *peaks, lf_error *error)
{
    return lf_cpu_search_run(((cpu_backend *)base)->search, frame, min_scores, peaks, &base->times,
                             error);
}

static bool search_edges(lf_backend *base, const lf_direction_plane *planes, const edge_test *tests,
                         lf_edge_places *places, lf_error *error)
{
    const cpu_backend *self = (cpu_backend *)base;
    return lf_cpu_search_edges(&base->plan, self->functions, self->workers, planes, tests, places,
                               error);
}

static void forget(lf_backend *base)
{
    lf_cpu_search_forget(((cpu_backend *)base)->search);
}

static bool filter(lf_backend *base, const lf_filter_request *request, lf_error *error)
{
    return lf_cpu_chain_run(((cpu_backend *)base)->chain, request, &base->output, error);
}

static void destroy(lf_backend *base)
{
    cpu_backend *self = (cpu_backend *)base;
    lf_cpu_search_destroy(&self->search);
    lf_cpu_chain_destroy(&self->chain);
}

// The kernel takes longer to tell it than a small search takes.
static char processor_name[128] = "CPU";

static void read_processor_name(void)
{
    FILE *info = fopen("/proc/cpuinfo", "re");
    if (!info)
        return;
    char line[256];
    while (fgets(line, sizeof line, info))
        if (sscanf(line, "model name : %127[^\n]", processor_name) == 1)
            break;
    fclose(info);
}

lf_backend *lf_cpu_create(const lf_plan *plan, const lf_cpu_functions *functions,
                          lf_workers *workers, lf_error *error)
{
    static const lf_backend_functions table = {.search = search,
                                               .search_edges = search_edges,
                                               .forget = forget,
                                               .filter = filter,
                                               .destroy = destroy};
    cpu_backend *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    lf_backend *base = &self->base;
    *base = (lf_backend){.functions = &table, .plan = *plan};
    self->functions = functions;
    self->workers = workers;
    const int threads = lf_workers_count(workers);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_processor_name);
    snprintf(base->description, sizeof base->description, "%s, %s, %d thread%s", processor_name,
             functions->name, threads, threads == 1 ? "" : "s");
    self->chain = lf_cpu_chain_create(&base->plan, functions, workers, error);
    if (!self->chain ||
        !(self->search = lf_cpu_search_create(&base->plan, functions, workers, error)))
        lf_backend_destroy(&base);
    return base;
}
