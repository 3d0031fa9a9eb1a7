#include "core/output_file.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <libavutil/error.h>
#include <libavutil/random_seed.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool lf_output_open(lf_output_file *file, const char *path, lf_output_mode mode, lf_error *error)
{
    *file = (lf_output_file){0};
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
        return lf_fail(error, "%s exists; add -y to replace it", path);
    } else if (exists ? realpath(path, file->path) != NULL : errno == ENOENT) {
        snprintf(file->temporary, sizeof file->temporary, "%.*s.lumafuse-%08x",
                 folder_length(file->path), file->path, av_get_random_seed());
        file->stream = fopen(file->temporary, "wbxe");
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

static void choose_partial_name(lf_output_file *file)
{
    char whole[PATH_MAX];
    av_strlcpy(whole, file->path, sizeof whole);
    const char *dot = strrchr(whole + folder_length(whole), '.');
    const size_t stem = dot ? (size_t)(dot - whole) : strlen(whole);
    for (int attempt = 1; attempt == 1 || access(file->path, F_OK) == 0; attempt++) {
        file->path[stem] = '\0';
        av_strlcat(file->path, ".partial", sizeof file->path);
        if (attempt > 1)
            av_strlcatf(file->path, sizeof file->path, "-%d", attempt);
        av_strlcat(file->path, whole + stem, sizeof file->path);
    }
}

bool lf_output_close(lf_output_file *file, lf_output_outcome outcome, lf_error *error)
{
    if (!file->stream)
        return true;
    const bool keep = outcome != LF_OUTPUT_DISCARD;
    bool ok = fclose(file->stream) == 0 || !keep || fail_writing(file, error);
    file->stream = NULL;
    if (!file->temporary[0])
        return ok;
    if (outcome == LF_OUTPUT_PARTIAL)
        choose_partial_name(file);
    if (ok && keep)
        ok = rename(file->temporary, file->path) == 0 || fail_writing(file, error);
    if (!ok || !keep)
        unlink(file->temporary);
    return ok;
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
