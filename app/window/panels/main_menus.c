#include "window/panels/main_menus.h"

#include "cli/cameras.h"
#include "cli/looks.h"

static const char *current_input(void *owner)
{
    const main_menus *self = owner;
    return client_view(self->client)->input.name;
}

// The camera in use is not opened again, since it would refuse a second reader.
static bool choose_camera(void *owner, const char *path)
{
    const main_menus *self = owner;
    return strcmp(path, current_input(owner)) == 0 || SEND(self->client, "open", path);
}

static const menu_kind camera_menu = {.help = "A recording ends when the input changes.",
                                      .choose = choose_camera,
                                      .current = current_input};

static void add_camera(void *user, const char *path, const lf_camera *camera, const char *refusal)
{
    const main_menus *self = user;
    const bool is_output = self->output_path && strcmp(self->output_path, path) == 0;
    if (refusal)
        menu_add(self->menu, path, "no permission", NULL);
    else if (camera->modes.count > 0 && !is_output)
        menu_add(self->menu, path, camera->name, NULL);
}

static void open_camera_menu(main_menus *self)
{
    menu_open(self->menu, &camera_menu, self, "Choose a camera");
    visit_cameras(add_camera, self);
    if (self->menu->items.count == 0)
        self->menu->help = "No camera was found. Plug one in, and open this list again.";
}

static const char *current_look(void *owner)
{
    const main_menus *self = owner;
    const char *name = look_in(&client_view(self->client)->chain);
    return name ? name : "none";
}

// The menu stays open, so that the next look can be tried at once.
static bool choose_look(void *owner, const char *name)
{
    const main_menus *self = owner;
    SEND(self->client, "look", name);
    return false;
}

static const menu_kind look_menu = {.help = "A look adds to your own filters, and they all stay.",
                                    .choose = choose_look,
                                    .current = current_look};

static void open_look_menu(main_menus *self)
{
    menu_open(self->menu, &look_menu, self, "Try a look");
    menu_add(self->menu, "none", "0", NULL);
    for (int i = 0; i < LOOK_COUNT; i++) {
        char note[64];
        snprintf(note, sizeof note, "%s    F%d", looks[i].help, i + 1);
        menu_add(self->menu, looks[i].name, note, NULL);
    }
}

static bool open_file(void *client, const char *path)
{
    return client_open_file(client, path, false);
}

main_menu main_menus_current(const main_menus *self)
{
    if (self->menu->kind == &camera_menu)
        return MAIN_MENU_CAMERAS;
    if (self->menu->kind == &look_menu)
        return MAIN_MENU_LOOKS;
    return file_browser_lists_any_file(self->browser) ? MAIN_MENU_FILES : MAIN_MENU_NONE;
}

void main_menus_toggle(main_menus *self, main_menu which)
{
    if (main_menus_current(self) == which) {
        menu_close(self->menu);
        return;
    }
    if (!SEND(self->client, "panel", "off") || !SEND(self->client, "help", "off"))
        return;
    if (which == MAIN_MENU_CAMERAS)
        open_camera_menu(self);
    else if (which == MAIN_MENU_LOOKS)
        open_look_menu(self);
    else
        file_browser_open(self->browser, NULL, open_file, self->client);
}
