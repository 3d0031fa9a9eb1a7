#include "search/edges.h"

// Two and a half standard deviations of one edge's product, in a match at the score limit.
static const double edge_deviation = 1.4;

static double best_of_batch(const edge_pattern *pattern, int batch)
{
    double length = 0;
    for (int i = 0; i < EDGE_BATCH; i++) {
        const edge_point edge = pattern->edges[batch * EDGE_BATCH + i];
        length += sqrt(edge.cosine * edge.cosine + edge.sine * edge.sine);
    }
    return length * DIRECTION_UNIT / (1 << BATCH_SHIFT);
}

double lf_best_edge_total(const edge_pattern *pattern)
{
    double best = 0;
    for (int batch = 0; batch < pattern->batches; batch++)
        best += best_of_batch(pattern, batch);
    return best;
}

edge_test lf_edge_test_of(const edge_pattern *pattern, int population, double share)
{
    edge_test test = {{0}};
    double best = 0;
    for (int batch = 0; batch < pattern->batches; batch++) {
        const double drawn = FFMIN((batch + 1) * EDGE_BATCH, population);
        best += best_of_batch(pattern, batch);
        // The sampling error of a mean, with the correction for a finite population.
        const double margin = edge_deviation * sqrt((1 - drawn / population) / drawn);
        test.least[batch] = (short)fmax(best * fmax(share - margin, share / 2), 1);
    }
    return test;
}

static uint64_t sort_key(const edge_place *place, int right, int down)
{
    return (uint64_t)place->pattern << 32 | (uint64_t)(place->y + down + 1) << 16 |
           (uint64_t)(place->x + right + 1);
}

static int by_sort_key(const void *first, const void *second)
{
    return FFDIFFSIGN(sort_key(first, 0, 0), sort_key(second, 0, 0));
}

bool lf_keep_edge_peaks(lf_edge_places *places, lf_error *error)
{
    edge_place *items = places->items;
    const int count = places->count;
    bool is_sorted = true;
    for (int i = 1; i < count; i++)
        is_sorted &= by_sort_key(&items[i - 1], &items[i]) < 0;
    if (!is_sorted)
        qsort(items, (size_t)count, sizeof *items, by_sort_key);
    bool *is_beaten = lf_alloc((size_t)count, sizeof *is_beaten, error);
    if (!is_beaten)
        return false;
    places->count = 0;
    // Each is compared with its neighbours to the right and below.
    for (int i = 0, below = 0; i < count; i++) {
        const edge_place own = items[i];
        below = FFMAX(below, i + 1);
        while (below < count && sort_key(&items[below], 0, 0) < sort_key(&own, -1, 1))
            below++;
        for (int other = i + 1; other < count; other = FFMAX(other + 1, below)) {
            const uint64_t order = sort_key(&items[other], 0, 0);
            if (order > sort_key(&own, 1, 1))
                break;
            if (other >= below || order == sort_key(&own, 1, 0))
                is_beaten[items[other].total > own.total ? i : other] = true;
        }
        if (!is_beaten[i])
            items[places->count++] = own;
    }
    free(is_beaten);
    return true;
}
