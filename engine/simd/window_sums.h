// lf_sample_functions.sum_windows, for the includer's `sample`.

_Static_assert(2 * WINDOW_REACH + 2 * LANES <= LF_WINDOW_SLACK, "room for the repeated edges");

INLINE const sample *clamped_row(const lf_window_job *job, int y)
{
    return (const sample *)lf_sample_address(job->input, job->format, 0, 0,
                                             between(y, 0, job->format->height - 1));
}

static void slide_window(uint32_t *restrict columns, const sample *restrict entering,
                         const sample *restrict leaving, int count)
{
    for (int x = 0; x < count; x++)
        columns[x] += (uint32_t)(entering[x] - (leaving ? leaving[x] : 0));
}

static void sum_windows(const lf_window_job *job, int y, bool follows, uint32_t *restrict sums)
{
    const int width = job->format->width, radius = job->radius;
    uint32_t *columns = job->columns + radius, *restrict running = job->totals;
    if (follows) {
        slide_window(columns, clamped_row(job, y + radius), clamped_row(job, y - radius - 1),
                     width);
    } else {
        memset(columns, 0, (size_t)width * sizeof *columns);
        for (int row = y - radius; row <= y + radius; row++)
            slide_window(columns, clamped_row(job, row), NULL, width);
    }
    for (int i = 1; i <= radius; i++) {
        columns[-i] = columns[0];
        columns[width - 1 + i] = columns[width - 1];
    }
    running_totals(running, (const int32_t *)job->columns, width + 2 * radius);
    for (int x = 0; x < width; x++)
        sums[x] = running[x + 2 * radius + 1] - running[x];
}
