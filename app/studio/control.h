// The control socket: one JSON object a line in, and one out; docs/scripting.md has the protocol.
// Each client has a thread of its own, so that none can hold up a frame or another client.
#pragma once

#include "studio/studio.h"

typedef struct control control;

// Fails if the path is taken by anything but a socket that nobody listens on.
control *control_open(const char *path, studio *target, lf_error *error);

// After studio_end. It removes the socket.
void control_close(control **self);
