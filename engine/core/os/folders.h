// Where the user's files are kept, by the XDG Base Directory Specification.
#pragma once

#include <limits.h>
#include <stdbool.h>

typedef enum {
    LF_FOLDER_CACHE,  // $XDG_CACHE_HOME/lumafuse, or else ~/.cache/lumafuse
    LF_FOLDER_DATA,   // $XDG_DATA_HOME/lumafuse, or else ~/.local/share/lumafuse
    LF_FOLDER_CONFIG, // $XDG_CONFIG_HOME/lumafuse, or else ~/.config/lumafuse
} lf_user_folder;

// Writes the path of `name` in that folder, and creates nothing. If the user has no home, it
// returns false, and the path is good only for a message.
bool lf_user_path(char path[PATH_MAX], lf_user_folder folder, const char *name);
