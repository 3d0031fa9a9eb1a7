// Existing files, known by their inodes, so that no other spelling or link hides one.
#pragma once

#include "core/memory.h"
#include "settings/folders.h"

#include <sys/stat.h>

// All zeros is an empty one.
typedef LF_LIST(struct stat) file_set;

// A name may be a file's, a folder's, or a sequence's.
bool visit_named(const char *name, file_visitor *visit, void *user, lf_error *error);

// Adds the regular files that an output of that name would replace.
bool file_set_add(file_set *set, const char *output, lf_error *error);

// Between adding and asking.
void file_set_sort(file_set *set);

bool file_set_has(const file_set *set, const char *path);
