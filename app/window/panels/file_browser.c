#include "window/panels/file_browser.h"

#include "settings/folders.h"
#include "settings/templates.h"

#include <dirent.h>
#include <errno.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>

static bool accepts(const file_browser *self, const char *name)
{
    return !self->setting || (self->setting->type == LF_PARAMETER_CUBE ? av_match_ext(name, "cube")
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

static void add_entries(file_browser *self, DIR *folder)
{
    const int first = self->menu->items.count;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char path[2 * PATH_MAX], name[NAME_MAX + 2];
        snprintf(path, sizeof path, "%s/%s", self->folder, entry->d_name);
        const bool is_subfolder =
            entry->d_type == DT_DIR || (entry->d_type != DT_REG && is_folder(path));
        snprintf(name, sizeof name, "%s%s", entry->d_name, is_subfolder ? "/" : "");
        if (name[0] != '.' && (is_subfolder || accepts(self, name)))
            menu_add(self->menu, name, "", NULL);
    }
    if (self->menu->items.count > first)
        qsort(self->menu->items.items + first, (size_t)(self->menu->items.count - first),
              sizeof(menu_item), folders_first);
}

// After a failure, the menu stays as it was.
static bool enter_folder(file_browser *self, const menu_kind *kind, const char *path)
{
    const lf_parameter *setting = self->setting;
    char real[PATH_MAX];
    DIR *folder = realpath(path, real) ? opendir(real) : NULL;
    if (!folder) {
        lf_error error;
        lf_set_av_error(&error, AVERROR(errno), "cannot read %s", path);
        ui_show_message(self->ui, "%s", error.message);
        return false;
    }
    menu_open(self->menu, kind, self,
              !setting                             ? "Open a file"
              : setting->type == LF_PARAMETER_CUBE ? "Choose a .cube table"
                                                   : "Choose a picture");
    av_strlcpy(self->folder, real, sizeof self->folder);
    av_strlcpy(self->menu->folder, real, sizeof self->menu->folder);
    menu_add(self->menu, "../", "the folder above", NULL);
    if (getenv("HOME"))
        menu_add(self->menu, "~/", "your home folder", NULL);
    add_entries(self, folder);
    closedir(folder);
    return true;
}

void resolve_typed_path(char path[2 * PATH_MAX], const char *folder, const char *typed)
{
    const size_t size = (size_t)2 * PATH_MAX;
    const char *home = getenv("HOME");
    if (home && av_strstart(typed, "~/", NULL))
        snprintf(path, size, "%s%s", home, typed + 1);
    else if (typed[0] == '/' || strstr(typed, "://"))
        av_strlcpy(path, typed, size);
    else
        snprintf(path, size, "%s/%s", folder[1] ? folder : "", typed);
}

static bool choose_path(void *owner, const char *typed)
{
    file_browser *self = owner;
    char path[2 * PATH_MAX];
    resolve_typed_path(path, self->folder, typed);
    if (!is_folder(path))
        return self->handle(self->owner, path);
    enter_folder(self, self->menu->kind, path);
    return false;
}

static const menu_kind any_file_menu = {.placeholder = "Type or paste a name, path or URL",
                                        .help = "A video, a picture, a project, a preset, a .cube "
                                                "table or a .cl filter. Or drop it on the window.",
                                        .choose = choose_path};

static const menu_kind asset_menu = {.placeholder = "Type or paste a name or path",
                                     .help = "Or drop the file on the window.",
                                     .choose = choose_path};

void file_browser_open(file_browser *self, const lf_parameter *setting, file_handler *handle,
                       void *owner)
{
    const menu_kind *kind = setting ? &asset_menu : &any_file_menu;
    self->setting = setting;
    self->handle = handle;
    self->owner = owner;
    if (!enter_folder(self, kind, is_folder(self->folder) ? self->folder : "."))
        enter_folder(self, kind, "/");
}

bool file_browser_lists_any_file(const file_browser *self)
{
    return self->menu->kind == &any_file_menu;
}

bool file_browser_take_drop(file_browser *self, const char *path)
{
    if (self->menu->kind != &asset_menu || !accepts(self, path))
        return false;
    if (self->handle(self->owner, path))
        menu_close(self->menu);
    return true;
}
