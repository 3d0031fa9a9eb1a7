#include "device/commands.h"

#include "core/embed.h"
#include "device/cache.h"

#include <libavutil/bprint.h>
#include <math.h>

LF_EMBED(portable_source, "kernels/portable.h");

bool lf_cl_check(lf_commands *commands, const char *call, cl_int status)
{
    if (status != CL_SUCCESS && !commands->failed) {
        commands->failed = true;
        lf_set_cl_error(&commands->error, call, status);
    }
    return !commands->failed;
}

bool lf_commands_ok(const lf_commands *commands, lf_error *error)
{
    if (commands->failed)
        *error = commands->error;
    return !commands->failed;
}

#define HAS_ROOM(commands, list) \
    (!(commands)->failed &&      \
     !((commands)->failed = !lf_list_reserve(&(commands)->list, 1, &(commands)->error)))

void lf_commands_open(lf_commands *commands, lf_device *device, bool profile)
{
    *commands = (lf_commands){.device = device, .profile = profile};
    cl_int status = CL_SUCCESS;
    commands->queue = clCreateCommandQueue(device->context, device->info.id,
                                           profile ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    lf_cl_check(commands, "clCreateCommandQueue", status);
}

void lf_commands_close(lf_commands *commands)
{
    if (commands->queue) {
        clFinish(commands->queue);
        lf_cl_take_times(commands);
        clReleaseCommandQueue(commands->queue);
    }
    for (int i = 0; i < commands->kernels.count; i++)
        clReleaseKernel(commands->kernels.items[i]);
    for (int i = 0; i < commands->buffers.count; i++)
        clReleaseMemObject(commands->buffers.items[i]);
    free(commands->kernels.items);
    free(commands->buffers.items);
    free(commands->timed.items);
    *commands = (lf_commands){0};
}

cl_event *lf_cl_event(lf_commands *commands)
{
    if (!commands->profile || !HAS_ROOM(commands, timed))
        return NULL;
    lf_timed_command *command = &commands->timed.items[commands->timed.count++];
    *command = (lf_timed_command){.stage = commands->stage};
    return &command->event;
}

cl_mem lf_cl_buffer(lf_commands *commands, size_t size, const void *contents)
{
    if (!HAS_ROOM(commands, buffers))
        return NULL;
    cl_int status = CL_SUCCESS;
    cl_mem buffer =
        clCreateBuffer(commands->device->context,
                       contents ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE, size,
                       (void *)contents, &status);
    if (lf_cl_check(commands, "clCreateBuffer", status))
        commands->buffers.items[commands->buffers.count++] = buffer;
    return buffer;
}

bool lf_cl_reserve(lf_commands *commands, lf_growing_buffer *buffer, size_t size)
{
    if (size <= buffer->size)
        return false;
    for (int i = 0; i < commands->buffers.count; i++) {
        if (commands->buffers.items[i] == buffer->memory) {
            clReleaseMemObject(buffer->memory);
            commands->buffers.items[i] = commands->buffers.items[--commands->buffers.count];
        }
    }
    buffer->size = FFMAX(size, buffer->size + buffer->size / 2);
    buffer->memory = lf_cl_buffer(commands, buffer->size, NULL);
    return true;
}

const char *lf_portable_source(void)
{
    return portable_source;
}

cl_program lf_cl_program(lf_commands *commands, const char *const *sources)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&text, "%s", portable_source);
    for (; *sources; sources++)
        av_bprintf(&text, "\n%s", *sources);
    cl_program program = NULL;
    if (!commands->failed && (av_bprint_is_complete(&text) || lf_fail_memory(&commands->error)))
        program =
            lf_program_get(commands->device, text.str,
                           "-Dexpf=exp -Dfabsf=fabs -Dfloorf=floor -Dsqrtf=sqrt", &commands->error);
    commands->failed = !program;
    av_bprint_finalize(&text, NULL);
    return program;
}

cl_kernel lf_cl_kernel_of(lf_commands *commands, cl_program program, const char *name)
{
    if (!HAS_ROOM(commands, kernels))
        return NULL;
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    if (lf_cl_check(commands, "clCreateKernel", status))
        commands->kernels.items[commands->kernels.count++] = kernel;
    return kernel;
}

cl_kernel lf_cl_kernel(lf_commands *commands, const char *source, const char *options,
                       const char *name)
{
    if (commands->failed)
        return NULL;
    cl_program program = lf_program_get(commands->device, source, options, &commands->error);
    commands->failed = !program;
    return lf_cl_kernel_of(commands, program, name);
}

int lf_cl_group_limit(const lf_commands *commands, cl_kernel kernel)
{
    size_t limit = 1;
    clGetKernelWorkGroupInfo(kernel, commands->device->info.id, CL_KERNEL_WORK_GROUP_SIZE,
                             sizeof limit, &limit, NULL);
    return (int)limit;
}

void lf_cl_begin_series(lf_commands *commands)
{
    pthread_mutex_lock(&commands->device->launching);
    commands->is_in_series = true;
}

void lf_cl_end_series(lf_commands *commands)
{
    commands->is_in_series = false;
    pthread_mutex_unlock(&commands->device->launching);
}

static void launch(lf_commands *commands, cl_kernel kernel, lf_extent items, lf_extent group,
                   double estimated_ms, const lf_argument *arguments)
{
    const bool is_alone = !commands->is_in_series;
    if (is_alone)
        lf_cl_begin_series(commands);
    for (cl_uint i = 0; !commands->failed && arguments[i].size; i++)
        lf_cl_check(commands, "clSetKernelArg",
                    clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value));
    const size_t local[] = {(size_t)group.x, (size_t)group.y};
    const int groups_down = lf_divide_up(items.y, group.y);
    const int slices = (int)fmin(1 + estimated_ms / LF_LONGEST_LAUNCH_MS, groups_down);
    for (int slice = 0, top = 0; slice < slices; slice++) {
        const int bottom = (int)((int64_t)groups_down * (slice + 1) / slices) * group.y;
        const size_t offset[] = {0, (size_t)top};
        const size_t global[] = {(size_t)lf_round_up(items.x, group.x), (size_t)(bottom - top)};
        lf_cl_pace(commands, estimated_ms / slices);
        (void)LF_ENQUEUE(commands, clEnqueueNDRangeKernel, kernel, 2, top ? offset : NULL, global,
                         local, 0, NULL, lf_cl_event(commands));
        top = bottom;
    }
    if (is_alone)
        lf_cl_end_series(commands);
}

void lf_cl_launch_exactly(lf_commands *commands, cl_kernel kernel, lf_extent items, lf_extent group,
                          const lf_argument *arguments)
{
    launch(commands, kernel, items, group, 0, arguments);
}

void lf_cl_launch_sliced(lf_commands *commands, cl_kernel kernel, lf_extent items, lf_extent group,
                         double estimated_ms, const lf_argument *arguments)
{
    if (commands->failed)
        return;
    for (const int limit = lf_cl_group_limit(commands, kernel); group.x * group.y > limit;)
        *(group.y > 1 ? &group.y : &group.x) /= 2;
    launch(commands, kernel, items, group, estimated_ms, arguments);
}

void lf_cl_launch(lf_commands *commands, cl_kernel kernel, lf_extent items, lf_extent group,
                  const lf_argument *arguments)
{
    lf_cl_launch_sliced(commands, kernel, items, group, 0, arguments);
}

void lf_cl_launch_groups(lf_commands *commands, cl_kernel kernel, lf_extent groups, int most_items,
                         const lf_argument *arguments)
{
    const int items = commands->failed ? 1 : FFMIN(most_items, lf_cl_group_limit(commands, kernel));
    lf_cl_launch(commands, kernel, (lf_extent){groups.x * items, groups.y}, (lf_extent){items, 1},
                 arguments);
}

void lf_cl_write(lf_commands *commands, cl_mem buffer, size_t offset, size_t size, const void *data)
{
    (void)LF_ENQUEUE(commands, clEnqueueWriteBuffer, buffer, CL_FALSE, offset, size, data, 0, NULL,
                     lf_cl_event(commands));
}

void lf_cl_read(lf_commands *commands, cl_mem buffer, size_t offset, size_t size, void *data)
{
    (void)LF_ENQUEUE(commands, clEnqueueReadBuffer, buffer, CL_FALSE, offset, size, data, 0, NULL,
                     lf_cl_event(commands));
}

void lf_cl_pace(lf_commands *commands, double estimated_ms)
{
    if (commands->unsent_ms + estimated_ms > LF_LONGEST_LAUNCH_MS)
        lf_cl_flush(commands);
    commands->unsent_ms += estimated_ms;
}

void lf_cl_flush(lf_commands *commands)
{
    commands->unsent_ms = 0;
    if (!commands->failed)
        lf_cl_check(commands, "clFlush", clFlush(commands->queue));
}

bool lf_cl_wait(lf_commands *commands, lf_error *error)
{
    commands->unsent_ms = 0;
    // Even after a failure: earlier commands may still be using host memory.
    if (commands->queue)
        lf_cl_check(commands, "clFinish", clFinish(commands->queue));
    return lf_commands_ok(commands, error);
}

static double event_ms(cl_event event, cl_profiling_info moment, cl_ulong *origin)
{
    cl_ulong nanoseconds = 0;
    clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL);
    *origin = *origin ? *origin : nanoseconds;
    return nanoseconds > *origin ? (double)(nanoseconds - *origin) * 1e-6 : 0;
}

static lf_stage_times take_times(lf_timed_commands *timed)
{
    // The gaps between the commands of one stage are counted too, because fusing filters saves
    // them. So the driver is asked only about the first and the last of them.
    lf_stage_times times = {0};
    double start = 0;
    cl_ulong origin = 0;
    for (int i = 0; i < timed->count; i++) {
        const lf_timed_command *command = &timed->items[i];
        if (!command->event)
            continue;
        if (i == 0 || command[-1].stage != command->stage)
            start = event_ms(command->event, CL_PROFILING_COMMAND_START, &origin);
        if (i + 1 == timed->count || command[1].stage != command->stage)
            times.ms[command->stage] +=
                fmax(event_ms(command->event, CL_PROFILING_COMMAND_END, &origin) - start, 0);
        clReleaseEvent(command->event);
    }
    timed->count = 0;
    return times;
}

lf_stage_times lf_cl_take_times(lf_commands *commands)
{
    return take_times(&commands->timed);
}

void lf_cl_hand_over(lf_commands *commands, lf_handover *handover)
{
    (void)LF_ENQUEUE(commands, clEnqueueMarkerWithWaitList, 0, NULL, &handover->end);
    lf_cl_flush(commands);
    FFSWAP(lf_timed_commands, handover->timed, commands->timed);
}

void lf_cl_follow(lf_commands *commands, const lf_handover *handover)
{
    if (handover->end)
        (void)LF_ENQUEUE(commands, clEnqueueBarrierWithWaitList, 1, &handover->end, NULL);
}

bool lf_handover_wait(lf_handover *handover, lf_stage_times *times, lf_error *error)
{
    const cl_int status = handover->end ? clWaitForEvents(1, &handover->end) : CL_SUCCESS;
    *times = take_times(&handover->timed);
    if (status != CL_SUCCESS)
        lf_set_cl_error(error, "clWaitForEvents", status);
    return status == CL_SUCCESS;
}

void lf_handover_free(lf_handover *handover)
{
    lf_error ignored;
    (void)lf_handover_wait(handover, &(lf_stage_times){0}, &ignored);
    if (handover->end)
        clReleaseEvent(handover->end);
    free(handover->timed.items);
    *handover = (lf_handover){0};
}
