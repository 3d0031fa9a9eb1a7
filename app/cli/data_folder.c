#include "cli/data_folder.h"

#include "core/memory.h"
#include "core/os/system.h"

#include <libavutil/avstring.h>
#include <stdio.h>
#include <unistd.h>

bool find_data_file(const char *name, char path[PATH_MAX], lf_error *error)
{
    static const char *const folders[] = {".", LUMAFUSE_INSTALLED_DATA};
    // The link is not followed to its end, since an upgrade may have replaced the program.
    char program[PATH_MAX] = "", wanted[2 * PATH_MAX] = "";
    if (readlink(LF_OWN_PROGRAM, program, sizeof program - 1) < 0)
        return lf_fail(error, "cannot find %s without %s", name, LF_OWN_PROGRAM);
    const char *home = av_dirname(program);
    for (int i = 0; i < LF_COUNT(folders); i++) {
        snprintf(wanted, sizeof wanted, "%s/%s/%s", home, folders[i], name);
        if (realpath(wanted, path))
            return true;
    }
    return lf_fail(error, "%s is not installed: there is no %s", name, wanted);
}
