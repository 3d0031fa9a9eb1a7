// The menus of cameras and of looks.
#include "window/menus.h"

#include "cli/cameras.h"
#include "cli/looks.h"
#include "window/state.h"

static const char *current_input(window *self)
{
    return self->view->input.name;
}

// A camera that is open already would refuse a second reader.
static bool choose_camera(window *self, const char *path)
{
    return strcmp(path, current_input(self)) == 0 || SEND(self, "open", path);
}

static void add_camera(void *user, const char *path, const lf_camera *camera, const char *refusal)
{
    window *self = user;
    const char *fed = self->given->sink.path;
    if (refusal)
        menu_add(self, path, "no permission", NULL);
    else if (camera->modes.count > 0 && !(fed && strcmp(fed, path) == 0))
        menu_add(self, path, camera->name, NULL);
}

static void open_camera_menu(window *self)
{
    menu_open(self, &camera_menu, "Choose a camera");
    visit_cameras(add_camera, self);
    if (self->menu.items.count == 0)
        self->menu.help = "No camera was found. Plug one in, and open this list again.";
}

const menu_kind camera_menu = {.help = "A recording ends when the input changes.",
                               .open = open_camera_menu,
                               .choose = choose_camera,
                               .current = current_input};

static const char *current_look(window *self)
{
    const char *name = look_in(&self->view->chain);
    return name ? name : "none";
}

// It stays open, for trying the next.
static bool choose_look(window *self, const char *name)
{
    SEND(self, "look", name);
    return false;
}

static void open_look_menu(window *self)
{
    menu_open(self, &look_menu, "Try a look");
    menu_add(self, "none", "0", NULL);
    for (int i = 0; i < LOOK_COUNT; i++) {
        char note[64];
        snprintf(note, sizeof note, "%s    F%d", looks[i].help, i + 1);
        menu_add(self, looks[i].name, note, NULL);
    }
}

const menu_kind look_menu = {.help = "A look adds to your own filters, and they all stay.",
                             .open = open_look_menu,
                             .choose = choose_look,
                             .current = current_look};

void toggle_menu(window *self, const menu_kind *kind)
{
    if (self->menu.kind == kind)
        menu_close(self);
    else if (SEND(self, "panel", "off") && SEND(self, "help", "off"))
        kind->open(self);
}
