#include "settings/folders.h"

#include <errno.h>
#include <fts.h>
#include <libavutil/avstring.h>
#include <libavutil/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int files_first(const FTSENT **a, const FTSENT **b)
{
    const int order = ((*a)->fts_info == FTS_D) - ((*b)->fts_info == FTS_D);
    return order ? order : strcmp((*a)->fts_name, (*b)->fts_name);
}

bool visit_files(const char *folder, file_visitor *visit, void *user, lf_error *error)
{
    FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, files_first);
    bool ok = tree || lf_fail_av(error, AVERROR(errno), "cannot read %s", folder);
    for (FTSENT *entry; ok && (entry = fts_read(tree));) {
        entry->fts_number =
            entry->fts_level > 0 && (entry->fts_name[0] == '.' || entry->fts_parent->fts_number);
        const bool is_hidden = entry->fts_number;
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE)
            ok = visit(user, entry->fts_path, is_hidden, error);
        else if (!is_hidden && (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
                                entry->fts_info == FTS_NS))
            ok = lf_fail_av(error, AVERROR(entry->fts_errno), "cannot read %s", entry->fts_path);
    }
    if (tree)
        fts_close(tree);
    return ok;
}

void name_list_add(name_list *list, const char *name)
{
    enum { MOST_NAMED = 5 };
    list->text[list->length] = '\0';
    if (++list->count > MOST_NAMED) {
        av_strlcatf(list->text, sizeof list->text, " and %d more", list->count - MOST_NAMED);
        return;
    }
    av_strlcatf(list->text, sizeof list->text, "%s%s", list->count > 1 ? ", " : "", name);
    list->length = strlen(list->text);
}

void find_folder_of_file(char folder[PATH_MAX], const char *file)
{
    struct stat link, status;
    folder[0] = '\0';
    if (stat(file, &status) == 0 && S_ISREG(status.st_mode) &&
        (lstat(file, &link) != 0 || !S_ISLNK(link.st_mode) || !realpath(file, folder)))
        av_strlcpy(folder, file, PATH_MAX);
    char *slash = strrchr(folder, '/');
    *(slash ? slash + 1 : folder) = '\0';
}

// The real path of the folder that holds `path`, with its slash.
static bool find_real_folder(const char *path, char folder[PATH_MAX + 1])
{
    const char *slash = strrchr(path, '/');
    char typed[PATH_MAX];
    snprintf(typed, sizeof typed, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    if (!realpath(typed, folder))
        return false;
    av_strlcat(folder, folder[1] ? "/" : "", PATH_MAX + 1);
    return true;
}

bool find_relative_path(char relative[2 * PATH_MAX], const char *file, const char *target,
                        lf_error *error)
{
    const size_t size = (size_t)2 * PATH_MAX;
    char from[PATH_MAX + 1], to[PATH_MAX + 1];
    if (!find_real_folder(file, from))
        return lf_fail_av(error, AVERROR(errno), "cannot write %s", file);
    if (access(target, R_OK) != 0 || !find_real_folder(target, to))
        return lf_fail_av(error, AVERROR(errno), "cannot read %s", target);
    size_t shared = 0;
    for (size_t i = 0; to[i] && to[i] == from[i]; i++)
        shared = to[i] == '/' ? i + 1 : shared;
    relative[0] = '\0';
    for (const char *rest = from + shared; (rest = strchr(rest, '/')); rest++)
        av_strlcat(relative, "../", size);
    av_strlcatf(relative, size, "%s%s", to + shared,
                strrchr(target, '/') ? strrchr(target, '/') + 1 : target);
    return true;
}
