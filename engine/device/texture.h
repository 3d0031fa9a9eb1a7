// A GL texture that a device frame is copied into, so that it reaches the screen without returning
// to the host. It is R8, or RG8 with a deep sample's low byte in red. All calls are for the thread
// of the GL context, which must have finished with the texture.
#pragma once

#include "device/device_frame.h"

typedef struct lf_texture lf_texture;

// Where a plane lies, with the padding of its rows: luma on top, and chroma side by side under it.
lf_rect lf_texture_plane(const lf_format *format, int plane);

// False if sharing cannot work, or if trying it would be unsafe.
bool lf_device_may_share(const lf_device *device);

// Drivers misreport sharing both ways, so this finds out by acquiring the texture and releasing it.
lf_texture *lf_texture_share(lf_device *device, unsigned gl_texture, lf_error *error);
void lf_texture_destroy(lf_texture **texture);

// Returns when GL may use the texture again.
bool lf_texture_fill(lf_texture *texture, const AVBufferRef *frame, const lf_format *format,
                     lf_error *error);
