// Regular expressions for the kinds of private text: those of assets/text.rules, those of the
// user's own file of that name, and those of the options.
#pragma once

#include "core/memory.h"

#include <stdint.h>

// In the order of their labels. Where two match the same characters, the earlier one names them.
typedef enum {
    LF_TEXT_SECRET,
    LF_TEXT_EMAIL,
    LF_TEXT_CARD,
    LF_TEXT_IP,
    LF_TEXT_PHONE,
    LF_TEXT_WORD,
    LF_TEXT_REGEX,
    LF_TEXT_ANY,
    LF_TEXT_KINDS
} lf_text_kind;

// As the option and a file of rules spell it; null for the kinds that have options of their own.
const char *lf_text_kind_name(lf_text_kind kind);

typedef struct {
    lf_text_kind kind;
    void *code;
    char *origin; // for messages
    bool is_built_in;
} lf_rule;

// All zeros is none. One thread at a time.
typedef struct {
    LF_LIST(lf_rule) list;
    void *context, *match, *stack;
} lf_rules;

void lf_rules_free(lf_rules *rules);

// It refuses a pattern that is invalid, or that takes too long on some awkward texts.
bool lf_rules_add(lf_rules *rules, lf_text_kind kind, const char *pattern, const char *origin,
                  lf_error *error);

// Adds the rules of a file's text for a set of kinds, and checks the others too.
bool lf_rules_parse(lf_rules *rules, const char *text, const char *path, unsigned kinds,
                    lf_error *error);

// Does that for the built-in file, and for the user's if there is one.
bool lf_rules_load(lf_rules *rules, unsigned kinds, lf_error *error);

typedef struct {
    const uint32_t *codes;
    const float *confidences;
    int count;
    bool is_unfinished; // what would match if more characters followed counts too
} lf_subject;

typedef enum { LF_MATCHED, LF_UNMATCHED, LF_TOO_SLOW } lf_match_result;

typedef struct {
    int first, end;
} lf_range;

// The first match that begins at `from` or later, and is not empty.
lf_match_result lf_rules_match(lf_rules *rules, const lf_rule *rule, const lf_subject *subject,
                               int from, lf_range *match);
