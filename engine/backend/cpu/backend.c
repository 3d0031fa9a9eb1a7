#include "backend/cpu/backend.h"

#include "backend/cpu/chain.h"
#include "backend/cpu/search.h"

#include <libavutil/avstring.h>
#include <stdio.h>

typedef struct {
    lf_backend base;
    const lf_cpu_functions *functions;
    lf_workers *workers;
    lf_cpu_chain *chain;
    LF_LIST(lf_cpu_search *) families;
} cpu_backend;

static bool is_similar(const lf_pattern *a, const lf_pattern *b)
{
    const int always = 48; // any tile has room for this much
    return FFMAX(a->width, b->width) <= FFMAX(2 * FFMIN(a->width, b->width), always) &&
           FFMAX(a->height, b->height) <= FFMAX(2 * FFMIN(a->height, b->height), always);
}

// Patterns share a tile's transform only with those that suit the same tile size.
static bool prepare_families(cpu_backend *self, lf_error *error)
{
    const lf_plan *plan = &self->base.plan;
    const int count = plan->pattern_count;
    int *order = lf_alloc((size_t)count, sizeof *order, error);
    bool ok = order && lf_list_reserve(&self->families, count, error);
    for (int i = 0; ok && i < count; i++)
        order[i] = i;
    for (int first = 0, end = 0; ok && first < count; first = end) {
        for (int i = first; i < count; i++) {
            if (is_similar(&plan->patterns[order[first]], &plan->patterns[order[i]])) {
                FFSWAP(int, order[i], order[end]);
                end++;
            }
        }
        lf_cpu_search *family = lf_cpu_search_create(plan, &order[first], end - first,
                                                     self->functions, self->workers, error);
        self->families.items[self->families.count++] = family;
        ok = family != NULL;
    }
    free(order);
    return ok;
}

static bool search(lf_backend *base, const AVFrame *frame, const double *min_scores,
                   lf_peaks *peaks, lf_error *error)
{
    const cpu_backend *self = (cpu_backend *)base;
    for (int i = 0; i < self->families.count; i++)
        if (!lf_cpu_search_run(self->families.items[i], frame, min_scores, peaks, error))
            return false;
    return true;
}

static bool filter(lf_backend *base, const AVFrame *frame, const lf_table *table,
                   unsigned destinations, lf_error *error)
{
    (void)destinations;
    base->output.host = lf_cpu_chain_run(((cpu_backend *)base)->chain, table->items, frame, error);
    return base->output.host != NULL;
}

static void destroy(lf_backend *base)
{
    cpu_backend *self = (cpu_backend *)base;
    for (int i = 0; i < self->families.count; i++)
        lf_cpu_search_destroy(&self->families.items[i]);
    free(self->families.items);
    lf_cpu_chain_destroy(&self->chain);
}

static void read_processor_name(char *name, size_t size)
{
    av_strlcpy(name, "CPU", size);
    FILE *info = fopen("/proc/cpuinfo", "re");
    if (!info)
        return;
    char line[256], model[128];
    while (fgets(line, sizeof line, info)) {
        if (sscanf(line, "model name : %127[^\n]", model) == 1) {
            av_strlcpy(name, model, size);
            break;
        }
    }
    fclose(info);
}

lf_backend *lf_cpu_create(const lf_plan *plan, const lf_cpu_functions *functions,
                          lf_workers *workers, lf_error *error)
{
    static const lf_backend_functions table = {
        .search = search, .filter = filter, .destroy = destroy};
    cpu_backend *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    lf_backend *base = &self->base;
    *base = (lf_backend){.functions = &table, .plan = *plan};
    self->functions = functions;
    self->workers = workers;
    const int threads = lf_workers_count(workers);
    read_processor_name(base->description, sizeof base->description);
    av_strlcatf(base->description, sizeof base->description, ", %s, %d thread%s", functions->name,
                threads, threads == 1 ? "" : "s");
    self->chain = lf_cpu_chain_create(&base->plan, functions, workers, error);
    if (!self->chain || !prepare_families(self, error))
        lf_backend_destroy(&base);
    return base;
}
