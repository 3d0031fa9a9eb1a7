// Filters from users' files, which have the form of the built-in ones. Their FILTER(...) is read
// here; the rest is for the OpenCL compiler.
#pragma once

#include "filter/store.h"
#include "filter/tokens.h"

// In a user's filter's `source`, this word and blanks stand where FILTER(...) stood, so that
// everything else keeps its line and column.
#define LF_HEAD_MARK "LF_TOP"

lf_token lf_filter_head(const lf_filter *filter);

// Whether a name in a chain stands for a file.
bool lf_is_filter_path(const char *name);

// Reads the file as it is now. An error in it begins with PATH:LINE.
const lf_filter *lf_filter_store_load(lf_filter_store *store, const char *path, lf_error *error);
