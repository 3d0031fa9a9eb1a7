#include "cli/cameras.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_VIDEO_DEVICES = 256 };

int visit_cameras(camera_visitor *visit, void *user)
{
    int found = 0;
    for (int number = 0; number < MAX_VIDEO_DEVICES; number++) {
        char path[32];
        snprintf(path, sizeof path, "/dev/video%d", number);
        lf_camera camera;
        lf_error error;
        if (lf_camera_query(path, &camera, &error) || camera.takes_video) {
            visit(user, path, &camera, NULL);
            found++;
        } else if (access(path, F_OK) == 0 && access(path, R_OK | W_OK) != 0) {
            visit(user, path, NULL, error.message);
            found++;
        }
        free(camera.modes.items);
    }
    return found;
}
