// A GL texture that the chain's last kernel writes, so that a frame reaches the screen without
// returning to the host. It holds the luma plane with the two chroma planes side by side under it,
// as R8, or as RG8 with a deep sample's low byte in red.
#pragma once

#include "backend/opencl/commands.h"

struct lf_texture {
    cl_mem image;
};

// Drivers misreport sharing both ways, so this finds out by acquiring the texture and releasing it.
// GL must have finished with the texture, here and before each use.
lf_texture *lf_texture_share(lf_device *device, unsigned gl_texture, lf_error *error);
void lf_texture_destroy(lf_texture **texture);

void lf_texture_acquire(lf_texture *texture, lf_commands *commands);
void lf_texture_release(lf_texture *texture, lf_commands *commands);
