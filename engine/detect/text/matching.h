// Chooses the characters of a page that were asked for, and forgives what reading gets wrong.
#pragma once

#include "detect/detector.h"
#include "detect/text/rules.h"

// All zeros is one that matches nothing.
typedef struct {
    unsigned kinds; // a set of lf_text_kind
    lf_rules rules;
    const lf_queries *queries;
    const char *too_slow; // the origin of a rule that gave up on the last page, or null
} lf_text_matcher;

// The queries must outlive it. Free it after a failure too.
bool lf_text_matcher_init(lf_text_matcher *matcher, unsigned kinds, const lf_queries *queries,
                          lf_error *error);
void lf_text_matcher_free(lf_text_matcher *matcher);

typedef struct {
    lf_text_span span;
    lf_text_kind kind;
} lf_text_match;

typedef LF_LIST(lf_text_match) lf_text_matches;

typedef struct {
    lf_text_matches matches;
    lf_text_matches unfinished; // what may yet become a match as it is typed
    lf_text_matches exceptions;
} lf_text_choice;

void lf_text_choice_free(lf_text_choice *choice);

// `carets` is null, or has for each line the number of characters up to where it is being typed, or
// 0. The choice must be empty.
bool lf_match_page(lf_text_matcher *matcher, const lf_page *page, const int *carets,
                   lf_text_choice *choice, lf_error *error);
