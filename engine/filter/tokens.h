// Just enough of C's lexical rules to find what a user's filter file declares.
#pragma once

#include <stdbool.h>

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
