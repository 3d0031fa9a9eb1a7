#include "core/output_file.h"

#include "core/os/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libavutil/avstring.h>
#include <libavutil/error.h>
#include <libavutil/random_seed.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEMPORARY_PREFIX ".lumafuse-"

// The files that are open under a temporary name.
static lf_output_file *unfinished;
// The last folder that was cleared of leftovers, so that a long sequence reads its folder once.
static char swept_folder[PATH_MAX];
static pthread_mutex_t unfinished_lock = PTHREAD_MUTEX_INITIALIZER;

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

void lf_output_explain(const lf_output_file *file, int code, lf_error *error)
{
    lf_set_av_error(error, code, "cannot write %s",
                    strcmp(file->path, "-") == 0 ? "to standard output" : file->path);
}

static bool fail_writing(const lf_output_file *file, lf_error *error)
{
    lf_output_explain(file, AVERROR(errno), error);
    return false;
}

static bool is_temporary_name(const char *name)
{
    return fnmatch(TEMPORARY_PREFIX "????????", name, 0) == 0 &&
           strspn(name + strlen(TEMPORARY_PREFIX), "0123456789abcdef") == 8;
}

// Removes the temporary files that killed runs have left beside `path`. A running writer keeps its
// file marked as in use until the file has its final name.
static void remove_leftovers(const char *path)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s.", folder_length(path), path);
    DIR *folder = strcmp(name, swept_folder) != 0 ? opendir(name) : NULL;
    if (!folder)
        return;
    av_strlcpy(swept_folder, name, sizeof swept_folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const int file = is_temporary_name(entry->d_name)
                             ? openat(dirfd(folder), entry->d_name,
                                      O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                             : -1;
        if (file < 0)
            continue;
        if (lf_claim_if_unused(file))
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(file);
    }
    closedir(folder);
}

// Another run may take the new file for a leftover before it is locked; then it is made again.
static FILE *create_temporary(lf_output_file *file)
{
    for (;;) {
        snprintf(file->temporary, sizeof file->temporary, "%.*s" TEMPORARY_PREFIX "%08x",
                 folder_length(file->path), file->path, av_get_random_seed());
        FILE *stream = fopen(file->temporary, "wbxe");
        if (!stream)
            return NULL;
        lf_mark_in_use(fileno(stream));
        if (access(file->temporary, F_OK) == 0 || errno != ENOENT)
            return stream;
        fclose(stream);
    }
}

bool lf_output_open(lf_output_file *file, const char *path, lf_output_mode mode, lf_error *error)
{
    *file = (lf_output_file){.mode = mode};
    if (av_strlcpy(file->path, path, sizeof file->path) >= sizeof file->path - 64)
        return lf_fail_av(error, AVERROR(ENAMETOOLONG), "cannot write %.200s...", path);
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (strcmp(path, "-") == 0) {
        file->stream = fdopen(dup(STDOUT_FILENO), "wb");
    } else if (exists && !S_ISREG(status.st_mode)) {
        file->stream = fopen(path, "wbe");
    } else if (mode == LF_OUTPUT_DIRECT) {
        file->stream = fopen(path, "wbxe");
        file->is_regular = true;
    } else if (exists && mode == LF_OUTPUT_NEW) {
        return lf_fail(error, "%s exists; add {{overwrite}} to replace it", path);
    } else if (exists ? realpath(path, file->path) != NULL : errno == ENOENT) {
        pthread_mutex_lock(&unfinished_lock);
        remove_leftovers(file->path);
        file->stream = create_temporary(file);
        file->next = unfinished;
        unfinished = file->stream ? file : unfinished;
        pthread_mutex_unlock(&unfinished_lock);
        file->is_regular = true;
        if (file->stream && exists)
            fchmod(fileno(file->stream), status.st_mode & 0777);
    }
    return file->stream || fail_writing(file, error);
}

bool lf_output_write(lf_output_file *file, const void *data, size_t size, lf_error *error)
{
    return fwrite(data, 1, size, file->stream) == size || fail_writing(file, error);
}

static int keep_as_partial(lf_output_file *file)
{
    char whole[PATH_MAX];
    av_strlcpy(whole, file->path, sizeof whole);
    const char *dot = strrchr(whole + folder_length(whole), '.');
    const size_t stem = dot ? (size_t)(dot - whole) : strlen(whole);
    int status = -1;
    errno = EEXIST;
    for (int attempt = 1; status != 0 && errno == EEXIST; attempt++) {
        file->path[stem] = '\0';
        av_strlcat(file->path, ".partial", sizeof file->path);
        if (attempt > 1)
            av_strlcatf(file->path, sizeof file->path, "-%d", attempt);
        av_strlcat(file->path, whole + stem, sizeof file->path);
        status = lf_rename_unless_taken(file->temporary, file->path);
    }
    return status;
}

static bool give_name(lf_output_file *file, lf_output_outcome outcome, lf_error *error)
{
    if (outcome == LF_OUTPUT_PARTIAL)
        return keep_as_partial(file) == 0 || fail_writing(file, error);
    if ((file->mode == LF_OUTPUT_REPLACE ? rename : lf_rename_unless_taken)(file->temporary,
                                                                            file->path) == 0)
        return true;
    char wanted[PATH_MAX];
    av_strlcpy(wanted, file->path, sizeof wanted);
    return errno == EEXIST && keep_as_partial(file) == 0
               ? lf_fail(error,
                         "%s has appeared meanwhile, and is not replaced without {{overwrite}}; "
                         "the result is "
                         "in %s",
                         wanted, file->path)
               : fail_writing(file, error);
}

bool lf_output_close(lf_output_file *file, lf_output_outcome outcome, lf_error *error)
{
    if (!file->stream)
        return true;
    const bool keep = outcome != LF_OUTPUT_DISCARD, is_listed = file->temporary[0];
    if (is_listed)
        pthread_mutex_lock(&unfinished_lock);
    // A second descriptor keeps the file locked between closing and renaming it.
    const int lock = is_listed ? fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0) : -1;
    bool ok = fclose(file->stream) == 0 || !keep || fail_writing(file, error);
    file->stream = NULL;
    if (!is_listed)
        return ok;
    ok = ok && (!keep || give_name(file, outcome, error));
    if (!ok || !keep)
        unlink(file->temporary);
    if (lock >= 0)
        close(lock);
    lf_output_file **link = &unfinished;
    while (*link && *link != file)
        link = &(*link)->next;
    if (*link)
        *link = file->next;
    pthread_mutex_unlock(&unfinished_lock);
    return ok;
}

void lf_outputs_abandon(lf_notifier notifier)
{
    pthread_mutex_lock(&unfinished_lock);
    for (const lf_output_file *file = unfinished; file; file = file->next) {
        lf_output_file copy = *file;
        struct stat status;
        fflush(copy.stream);
        if (stat(copy.temporary, &status) == 0 && status.st_size > 0 && keep_as_partial(&copy) == 0)
            lf_warn(notifier, "%s was not finished", copy.path);
        else
            unlink(copy.temporary);
    }
}

bool lf_make_folders_for(const char *file, unsigned permissions, lf_error *error)
{
    char path[PATH_MAX];
    av_strlcpy(path, file, sizeof path);
    for (char *slash = strchr(path + (path[0] == '/'), '/'); slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, permissions) != 0 && errno != EEXIST)
            return lf_fail_av(error, AVERROR(errno), "cannot make the folder %s", path);
        *slash = '/';
    }
    return true;
}

static bool stat_folder(const char *path, struct stat *status)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    return stat(folder, status) == 0;
}

bool lf_same_file(const char *a, const char *b)
{
    struct stat first, second;
    const bool comparable = stat(a, &first) == 0
                                ? S_ISREG(first.st_mode) && stat(b, &second) == 0
                                : strcmp(a + folder_length(a), b + folder_length(b)) == 0 &&
                                      stat_folder(a, &first) && stat_folder(b, &second);
    return comparable && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
