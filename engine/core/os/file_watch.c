#include "core/os/file_watch.h"

#include "core/clock.h"

lf_file_watch lf_watch_begin(const char *path)
{
    lf_file_watch watch = {0};
    stat(path, &watch.status);
    return watch;
}

bool lf_watch_look(lf_file_watch *watch, const char *path)
{
    if (lf_watch_is_of_stream(watch))
        return false;
    const struct stat now = lf_watch_begin(path).status, *last = &watch->status;
    const bool is_same = now.st_ino == last->st_ino && now.st_size == last->st_size &&
                         now.st_ctim.tv_sec == last->st_ctim.tv_sec &&
                         now.st_ctim.tv_nsec == last->st_ctim.tv_nsec;
    const bool is_saved = is_same && watch->unread;
    watch->unread = !is_same;
    if (!is_same) {
        watch->status = now;
        watch->changed_ms = lf_now_ms();
    }
    return is_saved;
}
