#include "bench/ceilings.h"

#include "bench/stopwatch.h"
#include "core/clock.h"
#include "core/embed.h"
#include "device/commands.h"

LF_EMBED(add_source, "kernels/ceilings.cl");

// Three such vectors are beyond most caches.
enum { VECTOR_FLOATS = 1 << 25, TASK_FLOATS = 1 << 18, FRAME_BYTES = 1920 * 1080 * 3 / 2 };

#define MEDIAN_MS(result, statement)                    \
    do {                                                \
        stopwatch watch = stopwatch_for(150);           \
        while (stopwatch_running(&watch)) {             \
            const double start = lf_now_ms();           \
            statement;                                  \
            stopwatch_add(&watch, lf_now_ms() - start); \
        }                                               \
        (result) = stopwatch_median(&watch);            \
    } while (0)

static double rate(double bytes, double ms)
{
    return bytes / ms * 1e-6;
}

static void add_part(void *vectors, int index, int thread)
{
    (void)thread;
    float *a = (float *)vectors + (ptrdiff_t)index * TASK_FLOATS;
    for (int i = 0; i < TASK_FLOATS; i++)
        a[2 * VECTOR_FLOATS + i] = a[i] + a[VECTOR_FLOATS + i];
}

static void launch_add(lf_commands *commands, cl_kernel kernel, const cl_mem vectors[3], int items,
                       lf_error *error)
{
    lf_cl_launch(commands, kernel, (lf_extent){items, 1}, (lf_extent){256, 1},
                 LF_ARGUMENTS(LF_MEMORY(vectors[0]), LF_MEMORY(vectors[1]), LF_MEMORY(vectors[2])));
    lf_cl_wait(commands, error);
}

static void measure_transfers(lf_commands *commands, cl_mem buffer, void *host, double *up,
                              double *down, lf_error *error)
{
    double ms = 0;
    MEDIAN_MS(ms,
              (lf_cl_write(commands, buffer, 0, FRAME_BYTES, host), lf_cl_wait(commands, error)));
    *up = rate(FRAME_BYTES, ms);
    MEDIAN_MS(ms,
              (lf_cl_read(commands, buffer, 0, FRAME_BYTES, host), lf_cl_wait(commands, error)));
    *down = rate(FRAME_BYTES, ms);
}

static bool measure_device(ceilings *result, lf_device *device, float *host, lf_error *error)
{
    const size_t bytes = VECTOR_FLOATS * sizeof(float);
    lf_commands commands;
    lf_commands_open(&commands, device, false);
    cl_kernel kernel = lf_cl_kernel(&commands, add_source, "", "add");
    const cl_mem vectors[3] = {lf_cl_buffer(&commands, bytes, host),
                               lf_cl_buffer(&commands, bytes, host),
                               lf_cl_buffer(&commands, bytes, NULL)};
    double ms = 0;
    MEDIAN_MS(ms, launch_add(&commands, kernel, vectors, VECTOR_FLOATS / 4, error));
    result->device_add = rate(3.0 * (double)bytes, ms);
    MEDIAN_MS(result->launch_ms, launch_add(&commands, kernel, vectors, 1, error));
    const lf_allocator allocator = lf_device_allocator(device);
    AVBufferRef *pinned = allocator.allocate(allocator.self, FRAME_BYTES);
    if (lf_cl_check(&commands, "clEnqueueMapBuffer", pinned ? CL_SUCCESS : CL_MAP_FAILURE) &&
        pinned)
        measure_transfers(&commands, vectors[2], pinned->data, &result->pinned_up,
                          &result->pinned_down, error);
    measure_transfers(&commands, vectors[2], host, &result->pageable_up, &result->pageable_down,
                      error);
    const bool ok = lf_commands_ok(&commands, error);
    av_buffer_unref(&pinned);
    lf_commands_close(&commands);
    return ok;
}

bool measure_ceilings(ceilings *result, lf_hardware *hardware, lf_error *error)
{
    *result = (ceilings){0};
    float *vectors = lf_alloc(3, VECTOR_FLOATS * sizeof(float), error);
    if (!vectors)
        return false;
    for (int i = 0; i < 2 * VECTOR_FLOATS; i++)
        vectors[i] = (float)(i % 1021);
    double ms = 0;
    MEDIAN_MS(ms,
              lf_workers_run(hardware->workers, add_part, vectors, VECTOR_FLOATS / TASK_FLOATS));
    result->host_add = rate(3.0 * VECTOR_FLOATS * sizeof(float), ms);
    const bool ok = !hardware->device || measure_device(result, hardware->device, vectors, error);
    free(vectors);
    return ok;
}
