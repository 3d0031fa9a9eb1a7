// Filters from users' files, which have the form of the built-in ones. Their FILTER(...) is read
// here; the rest is for the OpenCL compiler.
#pragma once

#include "filter/asset.h"

// Just enough of C's lexical rules to find what a user's filter file declares.
typedef enum {
    LF_TOKEN_END,
    LF_TOKEN_WORD,
    LF_TOKEN_NUMBER,
    LF_TOKEN_STRING,    // with its quotes
    LF_TOKEN_DIRECTIVE, // the whole line, from the '#'
    LF_TOKEN_SIGN,      // any other single character, or a character literal
} lf_token_kind;

typedef struct {
    lf_token_kind kind;
    const char *begin, *end;
} lf_token;

// The first token from `text` on, after white space and comments.
lf_token lf_token_at(const char *text);

bool lf_token_is(lf_token token, const char *text);

// Whether it is one of these characters.
bool lf_token_is_sign(lf_token token, const char *signs);

static inline int lf_token_length(lf_token token)
{
    return (int)(token.end - token.begin);
}

// In a user's filter's `source`, this word and blanks stand where FILTER(...) stood, so that
// everything else keeps its line and column.
#define LF_HEAD_MARK "LF_TOP"

lf_token lf_filter_head(const lf_filter *filter);

// Whether a name in a chain stands for a file.
bool lf_is_filter_path(const char *name);

// Reads the file as it is now. An error in it begins with PATH:LINE.
const lf_filter *lf_filter_store_load(lf_filter_store *store, const char *path, lf_error *error);
