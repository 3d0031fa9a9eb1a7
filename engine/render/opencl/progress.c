#include "render/opencl/progress.h"

bool lf_progress_attach(lf_device *device, void *marks, lf_error *error)
{
    cl_int status = CL_SUCCESS;
    device->progress = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                      LF_PROGRESS_BYTES, marks, &status);
    if (!device->progress)
        lf_set_cl_error(error, "clCreateBuffer", status);
    return device->progress != NULL;
}

void lf_progress_clear(lf_commands *commands)
{
    cl_mem marks = commands->device->progress;
    if (marks && !commands->failed)
        lf_cl_check(commands, "clEnqueueFillBuffer",
                    clEnqueueFillBuffer(commands->queue, marks, &(cl_uint16){0}, sizeof(cl_uint16),
                                        0, LF_PROGRESS_BYTES, 0, NULL, NULL));
}

uint32_t lf_progress_digest(const void *marks)
{
    const volatile uint32_t *words = marks;
    uint32_t digest = 0;
    for (int i = 0; i < PROGRESS_ROWS * PROGRESS_COLUMNS; i++)
        digest = digest * 31 + words[i];
    return digest;
}
