// The menus that go through folders to a file.
#include "window/menus.h"

#include "settings/folders.h"
#include "settings/templates.h"
#include "window/files.h"
#include "window/state.h"

#include <dirent.h>
#include <errno.h>
#include <libavutil/avstring.h>
#include <unistd.h>

static bool suits(const file_wish *wish, const char *name)
{
    return !wish->setting || (wish->setting->type == LF_PARAMETER_CUBE ? av_match_ext(name, "cube")
                                                                       : is_image_name(name));
}

static bool has_slash(const menu_item *item)
{
    return strchr(item->name, '/') != NULL;
}

static int folders_first(const void *a, const void *b)
{
    const int order = has_slash(b) - has_slash(a);
    return order ? order
                 : av_strcasecmp(((const menu_item *)a)->name, ((const menu_item *)b)->name);
}

static void add_entries(window *self, DIR *folder)
{
    const int first = self->menu.items.count;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char path[2 * PATH_MAX], name[NAME_MAX + 2];
        snprintf(path, sizeof path, "%s/%s", self->files.folder, entry->d_name);
        const bool leads_on =
            entry->d_type == DT_DIR || (entry->d_type != DT_REG && is_folder(path));
        snprintf(name, sizeof name, "%s%s", entry->d_name, leads_on ? "/" : "");
        if (name[0] != '.' && (leads_on || suits(&self->files, name)))
            menu_add(self, name, "", NULL);
    }
    if (self->menu.items.count > first)
        qsort(self->menu.items.items + first, (size_t)(self->menu.items.count - first),
              sizeof(menu_item), folders_first);
}

// After a failure, the menu stays as it was.
static bool enter_folder(window *self, const menu_kind *kind, const char *path)
{
    const lf_parameter *setting = self->files.setting;
    char real[PATH_MAX];
    DIR *folder = realpath(path, real) ? opendir(real) : NULL;
    if (!folder) {
        lf_error error;
        lf_set_av_error(&error, AVERROR(errno), "cannot read %s", path);
        window_tell(self, "%s", error.message);
        return false;
    }
    menu_open(self, kind,
              !setting                             ? "Open a file"
              : setting->type == LF_PARAMETER_CUBE ? "Choose a .cube table"
                                                   : "Choose a picture");
    av_strlcpy(self->files.folder, real, sizeof self->files.folder);
    av_strlcpy(self->menu.place, real, sizeof self->menu.place);
    menu_add(self, "../", "the folder above", NULL);
    if (getenv("HOME"))
        menu_add(self, "~/", "your home folder", NULL);
    add_entries(self, folder);
    closedir(folder);
    return true;
}

static bool choose_path(window *self, const char *typed)
{
    char path[2 * PATH_MAX];
    const char *home = getenv("HOME");
    if (home && av_strstart(typed, "~/", NULL))
        snprintf(path, sizeof path, "%s%s", home, typed + 1);
    else if (typed[0] == '/' || strstr(typed, "://"))
        av_strlcpy(path, typed, sizeof path);
    else
        snprintf(path, sizeof path, "%s/%s", self->files.folder[1] ? self->files.folder : "",
                 typed);
    if (!is_folder(path))
        return self->files.use(self, path);
    enter_folder(self, self->menu.kind, path);
    return false;
}

static void browse(window *self, const menu_kind *kind, const lf_parameter *setting,
                   bool (*use)(window *self, const char *path))
{
    self->files.setting = setting;
    self->files.use = use;
    if (!enter_folder(self, kind, is_folder(self->files.folder) ? self->files.folder : "."))
        enter_folder(self, kind, "/");
}

static bool open_file(window *self, const char *path)
{
    return take_file(self, path, false);
}

static void open_input_menu(window *self)
{
    browse(self, &input_menu, NULL, open_file);
}

const menu_kind input_menu = {
    .prompt = "Type or paste a name, path or URL",
    .help =
        "A video, a picture, a preset, a .cube table or a .cl filter. Or drop it on the window.",
    .open = open_input_menu,
    .choose = choose_path};

static const menu_kind asset_menu = {.prompt = "Type or paste a name or path",
                                     .help = "Or drop the file on the window.",
                                     .choose = choose_path};

void open_asset_menu(window *self, const lf_parameter *setting,
                     bool (*use)(window *self, const char *path))
{
    browse(self, &asset_menu, setting, use);
}

bool asset_menu_takes(window *self, const char *path)
{
    if (self->menu.kind != &asset_menu || !suits(&self->files, path))
        return false;
    if (self->files.use(self, path))
        menu_close(self);
    return true;
}
