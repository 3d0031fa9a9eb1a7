#include "search/opencl/records.h"

enum { FIRST_CAPACITY = 1 << 14, SMALLEST_READ = 64 };

static bool reserve(lf_records *self, size_t count, lf_error *error)
{
    lf_cl_reserve(self->commands, &self->device, count * sizeof(record));
    const lf_allocator pinned = lf_device_allocator(self->commands->device);
    av_buffer_unref(&self->host);
    self->host = pinned.allocate(pinned.self, self->device.size);
    if (!self->host)
        self->host = av_buffer_alloc(self->device.size);
    return (self->host || lf_fail_memory(error)) && lf_commands_ok(self->commands, error);
}

bool lf_records_init(lf_records *records, lf_commands *commands, lf_error *error)
{
    *records = (lf_records){.commands = commands, .expected = SMALLEST_READ};
    return reserve(records, FIRST_CAPACITY, error);
}

void lf_records_free(lf_records *records)
{
    av_buffer_unref(&records->host);
}

static void read_records(const lf_records *self, size_t first, size_t end)
{
    lf_cl_read(self->commands, self->device.memory, first * sizeof(record),
               (end - first) * sizeof(record), (record *)self->host->data + first);
}

void lf_records_fetch(lf_records *records)
{
    records->fetched = FFMIN(records->expected, records->device.size / sizeof(record));
    read_records(records, 0, records->fetched);
}

static void expect_as_many(lf_records *self)
{
    const size_t count = lf_records_counts(self).records;
    self->expected = count + count / 4 + SMALLEST_READ;
}

bool lf_records_clear(lf_records *records, bool grows, lf_error *error)
{
    static const record_counts none = {0};
    if (grows) {
        expect_as_many(records);
        if (!reserve(records, records->expected, error))
            return false;
    }
    lf_cl_write(records->commands, records->device.memory, 0, sizeof none, &none);
    return true;
}

static double score_of(const lf_search_plan *plan, const record *list, const record *window)
{
    const lf_pattern *pattern = &plan->patterns[window->pattern];
    const lf_method method = lf_plan_method(plan, (int)window->pattern);
    if (window->products >= REPEATED)
        window = &list[window->products - REPEATED];
    return lf_score(method, pattern,
                    (lf_sums){window->sum, (int64_t)window->squares, (int64_t)window->products});
}

bool lf_records_judge(lf_records *records, const lf_search_plan *plan, const double *min_scores,
                      lf_peaks *peaks, lf_error *error)
{
    const size_t end = 1 + (size_t)lf_records_counts(records).records;
    expect_as_many(records);
    if (end > records->fetched) {
        read_records(records, records->fetched, end);
        if (!lf_cl_wait(records->commands, error))
            return false;
    }
    const record *list = (const record *)records->host->data;
    for (const record *own = &list[1]; own < &list[end]; own += 1 + own->rivals) {
        const lf_peak peak = {own->x, own->y, score_of(plan, list, own)};
        bool is_peak = peak.score >= min_scores[own->pattern];
        for (cl_uint i = 1; is_peak && i <= own->rivals; i++)
            is_peak = score_of(plan, list, &own[i]) <= peak.score;
        if (is_peak && !lf_list_push(&peaks[own->pattern], peak, error))
            return false;
    }
    return true;
}
