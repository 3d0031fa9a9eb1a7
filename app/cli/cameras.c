#include "cli/cameras.h"

#include <unistd.h>

int visit_cameras(camera_visitor *visit, void *user)
{
    int found = 0;
    char path[32];
    for (int number = 0; lf_video_device_path(number, path); number++) {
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
