// Chains as text, in FFmpeg's notation: `gray,./mine.cl=amount=3,highlight=color=red:width=3`.
#pragma once

#include "filter/chain.h"
#include "filter/user_filter.h"

#include <libavutil/bprint.h>

// Users' filters and assets are loaded into the store, which may be null if the text names none.
bool lf_chain_parse(lf_chain *chain, const char *text, lf_filter_store *store, lf_error *error);

// Appends a step with default values. `name` is a built-in filter's, or a file's path.
bool lf_chain_append(lf_chain *chain, const char *name, lf_filter_store *store, lf_error *error);

// Appends text that parses to one step with the filter of that file.
void lf_chain_describe_file(const char *path, AVBPrint *text);

// Appends text that parses to the same chain, leaving out values that are the default.
void lf_chain_describe(const lf_chain *chain, AVBPrint *text);
