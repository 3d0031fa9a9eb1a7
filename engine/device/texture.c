#include "device/texture.h"

#include <CL/cl_gl.h>

enum { GL_TEXTURE_2D = 0x0de1 };

struct lf_texture {
    lf_commands commands;
    cl_mem image;
};

lf_rect lf_texture_plane(const lf_format *format, int plane)
{
    const int width = lf_layout_of(format).stride[plane] / format->sample_size;
    return (lf_rect){plane == 2 ? width : 0, plane ? format->height : 0, width,
                     lf_plane_height(format, plane)};
}

static void acquire(lf_texture *self)
{
    (void)LF_ENQUEUE(&self->commands, clEnqueueAcquireGLObjects, 1, &self->image, 0, NULL, NULL);
}

static bool release(lf_texture *self, lf_error *error)
{
    // Also after a failure, or GL would not get the texture back.
    if (self->commands.queue && self->image)
        lf_cl_check(
            &self->commands, "clEnqueueReleaseGLObjects",
            clEnqueueReleaseGLObjects(self->commands.queue, 1, &self->image, 0, NULL, NULL));
    return lf_cl_wait(&self->commands, error);
}

// PoCL ends the process when asked for what it lacks. NVIDIA shares without saying so.
bool lf_device_may_share(const lf_device *device)
{
    return device->has_gl_context &&
           (device->info.is_gpu || lf_device_has_extension(device, "cl_khr_gl_sharing"));
}

lf_texture *lf_texture_share(lf_device *device, unsigned gl_texture, lf_error *error)
{
    if (!lf_device_may_share(device)) {
        lf_set_error(error, LF_ERROR_DEVICE, "the OpenCL driver cannot share with this GL context");
        return NULL;
    }
    lf_texture *texture = lf_alloc(1, sizeof *texture, error);
    if (!texture)
        return NULL;
    lf_commands_open(&texture->commands, device, false);
    cl_int status = CL_SUCCESS;
    texture->image = clCreateFromGLTexture(device->context, CL_MEM_WRITE_ONLY, GL_TEXTURE_2D, 0,
                                           gl_texture, &status);
    lf_cl_check(&texture->commands, "clCreateFromGLTexture", status);
    acquire(texture);
    if (!release(texture, error))
        lf_texture_destroy(&texture);
    return texture;
}

void lf_texture_destroy(lf_texture **texture)
{
    lf_texture *self = *texture;
    if (!self)
        return;
    lf_commands_close(&self->commands);
    if (self->image)
        clReleaseMemObject(self->image);
    free(self);
    *texture = NULL;
}

bool lf_texture_fill(lf_texture *texture, const AVBufferRef *frame, const lf_format *format,
                     lf_error *error)
{
    lf_commands *commands = &texture->commands;
    const lf_layout layout = lf_layout_of(format);
    acquire(texture);
    for (int plane = 0; plane < format->planes && !commands->failed; plane++) {
        const lf_rect place = lf_texture_plane(format, plane);
        const size_t origin[] = {(size_t)place.x, (size_t)place.y, 0},
                     extent[] = {(size_t)place.w, (size_t)place.h, 1};
        lf_cl_check(commands, "clEnqueueCopyBufferToImage",
                    clEnqueueCopyBufferToImage(commands->queue, lf_device_frame_memory(frame),
                                               texture->image, layout.offset[plane], origin, extent,
                                               0, NULL, NULL));
    }
    return release(texture, error);
}
