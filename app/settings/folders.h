// The files in a folder and in all below it.
#pragma once

#include "core/error.h"

// Each folder's files come by name, and before its subfolders. `is_hidden` says that the name of
// the file, or of a folder on the way, begins with a dot.
typedef bool file_visitor(void *user, const char *path, bool is_hidden, lf_error *error);

bool is_folder(const char *path);

// Follows links, except in circles.
bool visit_files(const char *folder, file_visitor *visit, void *user, lf_error *error);
