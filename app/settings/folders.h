// Folders, and the files in them and in all below them.
#pragma once

#include "core/error.h"

#include <limits.h>

// Each folder's files come by name, and before its subfolders. `is_hidden` says that the name of
// the file, or of a folder on the way, begins with a dot.
typedef bool file_visitor(void *user, const char *path, bool is_hidden, lf_error *error);

bool is_folder(const char *path);

// Follows links, except in circles.
bool visit_files(const char *folder, file_visitor *visit, void *user, lf_error *error);

// The first few of some files, for a message. All zeros is an empty one.
typedef struct {
    int count;
    char text[1024];
    size_t length; // without the number of the others
} name_list;

void name_list_add(name_list *list, const char *name);

// Where the paths in a file start from, with a slash: the folder that really holds it, behind any
// link. It is empty for the current folder, which is that of a pipe.
void find_folder_of_file(char folder[PATH_MAX], const char *file);

// The path of `target` from the folder of `file`, which need not exist yet. A target that is a link
// keeps its own name.
bool find_relative_path(char relative[2 * PATH_MAX], const char *file, const char *target,
                        lf_error *error);
