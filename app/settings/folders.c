#include "settings/folders.h"

#include <errno.h>
#include <fts.h>
#include <libavutil/avstring.h>
#include <libavutil/error.h>
#include <string.h>
#include <sys/stat.h>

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
