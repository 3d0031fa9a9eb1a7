// The machine's cameras, real and virtual.
#pragma once

#include "media/camera/camera.h"

// `camera` is null for one that the user may not open; `refusal` then says so.
typedef void camera_visitor(void *user, const char *path, const lf_camera *camera,
                            const char *refusal);

// Returns how many there are.
int visit_cameras(camera_visitor *visit, void *user);
