#include "cli/file_set.h"

#include "media/read/input.h"

bool visit_named(const char *name, file_visitor *visit, void *user, lf_error *error)
{
    const char *path = strcmp(name, "-") == 0 ? "/dev/stdin" : lf_input_local_path(name);
    if (is_folder(path))
        return visit_files(path, visit, user, error);
    lf_sequence sequence;
    bool ok = lf_sequence_list(path, &sequence, error) && visit(user, path, false, error);
    for (int i = 0; ok && i < sequence.count; i++)
        ok = visit(user, sequence.items[i].path, false, error);
    lf_sequence_free(&sequence);
    return ok;
}

static bool add_file(void *user, const char *path, bool is_hidden, lf_error *error)
{
    (void)is_hidden;
    struct stat status;
    return stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
           lf_list_push((file_set *)user, status, error);
}

bool file_set_add(file_set *set, const char *output, lf_error *error)
{
    return is_folder(output) || visit_named(output, add_file, set, error);
}

static int by_inode(const void *first, const void *second)
{
    const struct stat *a = first, *b = second;
    return a->st_ino != b->st_ino ? FFDIFFSIGN(a->st_ino, b->st_ino)
                                  : FFDIFFSIGN(a->st_dev, b->st_dev);
}

void file_set_sort(file_set *set)
{
    if (set->count > 1)
        qsort(set->items, (size_t)set->count, sizeof *set->items, by_inode);
}

bool file_set_has(const file_set *set, const char *path)
{
    struct stat status;
    return set->count > 0 && stat(path, &status) == 0 &&
           bsearch(&status, set->items, (size_t)set->count, sizeof status, by_inode);
}
