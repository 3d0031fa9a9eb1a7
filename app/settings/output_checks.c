#include "settings/output_checks.h"

#include "filter/asset.h"
#include "settings/folders.h"

#include <libavutil/avstring.h>
#include <sys/stat.h>

// The files that exist under one output's name, which may be numbered.
typedef struct {
    LF_LIST(struct stat) files; // by inode
    const char *role;           // of what is being compared with them
} replaced;

static int by_inode(const void *first, const void *second)
{
    const struct stat *a = first, *b = second;
    return a->st_ino != b->st_ino ? FFDIFFSIGN(a->st_ino, b->st_ino)
                                  : FFDIFFSIGN(a->st_dev, b->st_dev);
}

// A name may be a file's, a folder's, or a sequence's.
static bool visit_named(const char *name, file_visitor *visit, void *user, lf_error *error)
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

static bool note_replaced(void *user, const char *path, bool is_hidden, lf_error *error)
{
    (void)is_hidden;
    struct stat status;
    return stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
           lf_list_push(&((replaced *)user)->files, status, error);
}

static bool check_kept(void *user, const char *path, bool is_hidden, lf_error *error)
{
    (void)is_hidden;
    const replaced *self = user;
    struct stat status;
    return stat(path, &status) != 0 ||
           !bsearch(&status, self->files.items, (size_t)self->files.count, sizeof status,
                    by_inode) ||
           lf_fail_usage(error, "%s %s; write to another file", path, self->role);
}

static bool is_kept(replaced *self, const char *name, const char *role, lf_error *error)
{
    self->role = role;
    return !name || self->files.count == 0 || visit_named(name, check_kept, self, error);
}

// A playlist names a file on each line, after "file" in a concat script. HLS has lists of lists.
static bool are_members_kept(replaced *self, const char *playlist, int depth, lf_error *error)
{
    const char *path = lf_input_local_path(playlist);
    FILE *file = depth < 3 && av_match_ext(path, "m3u8,m3u,ffconcat,ffcat,txt") && !is_folder(path)
                     ? fopen(path, "re")
                     : NULL;
    char line[PATH_MAX], member[2 * PATH_MAX];
    bool ok = true;
    while (ok && file && fgets(line, sizeof line, file)) {
        const char *rest = line;
        av_strstart(line, "file ", &rest);
        char *name = av_get_token(&rest, "\r\n");
        const int folder = name && name[0] != '/' ? (int)(av_basename(path) - path) : 0;
        snprintf(member, sizeof member, "%.*s%s", folder, path, name ? name : "");
        av_free(name);
        ok = is_folder(member) || (is_kept(self, member, "is part of the input", error) &&
                                   are_members_kept(self, member, depth + 1, error));
    }
    if (file)
        fclose(file);
    return ok;
}

static bool check_not_read(const options *given, const char *output, lf_error *error)
{
    const char *input = given->source.input.path;
    if (input && lf_is_video_device(output) && strcmp(output, input) == 0)
        return lf_fail_usage(error, "%s is the input; write to another file", output);
    replaced old = {0};
    bool ok = is_folder(output) || visit_named(output, note_replaced, &old, error);
    if (old.files.count > 1)
        qsort(old.files.items, (size_t)old.files.count, sizeof *old.files.items, by_inode);
    ok = ok && ((input && is_folder(input)) || is_kept(&old, input, "is the input", error)) &&
         (!input || old.files.count == 0 || are_members_kept(&old, input, 0, error)) &&
         is_kept(&old, given->boxes_path, "has the boxes", error) &&
         (output == given->new_preset_path ||
          is_kept(&old, given->preset_path, "is the preset", error));
    for (int i = 0; ok && i < given->templates.count; i++)
        ok = is_kept(&old, given->templates.items[i].path, "is a template", error);
    for (int i = 0; ok && i < given->chain.count; i++) {
        const lf_step *step = &given->chain.steps[i];
        ok = !(step->filter->traits & LF_FROM_USER) ||
             is_kept(&old, step->filter->name, "is a filter", error);
        for (int j = 0; ok && j < LF_MAX_PARAMETERS; j++)
            ok = !step->assets[j] || !lf_asset_is_file(step->assets[j]) ||
                 is_kept(&old, lf_asset_name(step->assets[j]), "is read by a filter", error);
    }
    free(old.files.items);
    return ok;
}

bool check_outputs(const options *given, lf_error *error)
{
    const char *const outputs[] = {given->sink.path,   given->hits_path,  given->intervals_path,
                                   given->report_path, given->stats_path, given->new_preset_path};
    int on_stdout = given->dump_kernel;
    for (int i = 0; i < LF_COUNT(outputs); i++) {
        const bool is_stdout = outputs[i] && strcmp(outputs[i], "-") == 0;
        on_stdout += is_stdout;
        if (!outputs[i] || is_stdout)
            continue;
        if (!check_not_read(given, outputs[i], error))
            return false;
        for (int j = 0; j < i; j++)
            if (outputs[j] && lf_same_file(outputs[i], outputs[j]))
                return lf_fail_usage(error, "two outputs are both %s", outputs[i]);
    }
    lf_output_kind kind;
    return (on_stdout < 2 || lf_fail_usage(error, "only one output can go to standard output")) &&
           (!given->sink.path ||
            lf_output_kind_of(given->sink.path, &given->sink.encoder, &kind, error));
}
