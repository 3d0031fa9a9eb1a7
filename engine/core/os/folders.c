#include "core/os/folders.h"

#include <stdio.h>
#include <stdlib.h>

bool lf_user_path(char path[PATH_MAX], lf_user_folder folder, const char *name)
{
    static const struct {
        const char *variable, *in_home;
    } folders[] = {[LF_FOLDER_CACHE] = {"XDG_CACHE_HOME", ".cache"},
                   [LF_FOLDER_DATA] = {"XDG_DATA_HOME", ".local/share"},
                   [LF_FOLDER_CONFIG] = {"XDG_CONFIG_HOME", ".config"}};
    const char *base = getenv(folders[folder].variable);
    // The specification says that a relative path is to be ignored.
    if (base && base[0] == '/') {
        snprintf(path, PATH_MAX, "%s/lumafuse/%s", base, name);
        return true;
    }
    const char *home = getenv("HOME");
    snprintf(path, PATH_MAX, "%s/%s/lumafuse/%s", home ? home : "", folders[folder].in_home, name);
    return home != NULL;
}
