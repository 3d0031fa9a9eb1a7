// Notices when a file has been saved.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

enum { LF_WATCH_INTERVAL_MS = 30 };

typedef struct {
    struct stat status;
    double changed_ms; // on lf_now_ms()
    bool unread;       // since then
} lf_file_watch;

lf_file_watch lf_watch_begin(const char *path);

// A pipe or a device, which cannot be read a second time.
static inline bool lf_watch_is_of_stream(const lf_file_watch *watch)
{
    return watch->status.st_mode && !S_ISREG(watch->status.st_mode) &&
           !S_ISDIR(watch->status.st_mode);
}

// True once for each save. Editors empty or move a file before they write it, so it must stay the
// same for two looks.
bool lf_watch_look(lf_file_watch *watch, const char *path);
