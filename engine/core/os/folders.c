#include "core/os/folders.h"

#include <stdio.h>
#include <stdlib.h>

bool lf_user_path(char path[PATH_MAX], lf_user_folder folder, const char *name)
{
    const bool is_cache = folder == LF_FOLDER_CACHE;
    const char *base = getenv(is_cache ? "XDG_CACHE_HOME" : "XDG_DATA_HOME");
    // The specification says that a relative path is to be ignored.
    if (base && base[0] == '/') {
        snprintf(path, PATH_MAX, "%s/lumafuse/%s", base, name);
        return true;
    }
    const char *home = getenv("HOME");
    snprintf(path, PATH_MAX, "%s/%s/lumafuse/%s", home ? home : "",
             is_cache ? ".cache" : ".local/share", name);
    return home != NULL;
}
