// The menu that goes through folders to a file.
#pragma once

#include "filter/step.h"
#include "window/widgets/menu.h"

// Gets the chosen path, and returns whether the menu closes.
typedef bool file_handler(void *owner, const char *path);

// Set the first two members, and leave the rest zero.
typedef struct {
    ui_context *ui;
    menu *menu;

    char folder[PATH_MAX];       // where it was last, and starts again
    const lf_parameter *setting; // that the file is for; null for any file
    file_handler *handle;
    void *owner;
} file_browser;

// With a setting that takes a picture or a colour table, it lists only such files.
void file_browser_open(file_browser *self, const lf_parameter *setting, file_handler *handle,
                       void *owner);

// The path that is meant by what a user has typed in that folder.
void resolve_typed_path(char path[2 * PATH_MAX], const char *folder, const char *typed);

// Whether it is open without a setting.
bool file_browser_lists_any_file(const file_browser *self);

// Chooses a dropped file. Returns false unless the browser is open for a setting that takes it.
bool file_browser_take_drop(file_browser *self, const char *path);
