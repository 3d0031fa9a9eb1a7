#include "backend/opencl/texture.h"

#include <CL/cl_gl.h>

enum { GL_TEXTURE_2D = 0x0de1 };

lf_texture *lf_texture_share(lf_device *device, unsigned gl_texture, lf_error *error)
{
    // PoCL ends the process when asked for what it lacks. NVIDIA shares without saying so.
    if (!device->has_gl_context ||
        (!device->info.is_gpu && !lf_device_has_extension(device, "cl_khr_gl_sharing"))) {
        lf_set_error(error, LF_ERROR_DEVICE, "the OpenCL driver cannot share with this GL context");
        return NULL;
    }
    lf_texture *texture = lf_alloc(1, sizeof *texture, error);
    if (!texture)
        return NULL;
    lf_commands commands;
    lf_commands_open(&commands, device, false);
    cl_int status = CL_SUCCESS;
    texture->image = clCreateFromGLTexture(device->context, CL_MEM_WRITE_ONLY, GL_TEXTURE_2D, 0,
                                           gl_texture, &status);
    lf_cl_check(&commands, "clCreateFromGLTexture", status);
    lf_texture_acquire(texture, &commands);
    lf_texture_release(texture, &commands);
    if (!lf_cl_wait(&commands, error))
        lf_texture_destroy(&texture);
    lf_commands_close(&commands);
    return texture;
}

void lf_texture_destroy(lf_texture **texture)
{
    if (*texture && (*texture)->image)
        clReleaseMemObject((*texture)->image);
    free(*texture);
    *texture = NULL;
}

void lf_texture_acquire(lf_texture *texture, lf_commands *commands)
{
    if (!commands->failed)
        lf_cl_check(commands, "clEnqueueAcquireGLObjects",
                    clEnqueueAcquireGLObjects(commands->queue, 1, &texture->image, 0, NULL,
                                              lf_cl_event(commands)));
}

void lf_texture_release(lf_texture *texture, lf_commands *commands)
{
    // Also after a failure, or GL would not get the texture back.
    if (commands->queue && texture->image)
        lf_cl_check(commands, "clEnqueueReleaseGLObjects",
                    clEnqueueReleaseGLObjects(commands->queue, 1, &texture->image, 0, NULL,
                                              lf_cl_event(commands)));
}
