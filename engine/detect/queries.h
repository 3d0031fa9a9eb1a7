// What the user has spelled out or pointed at, beside the kinds of thing that have names.
#pragma once

#include "core/error.h"
#include "frame/rect.h"

#include <string.h>

enum { LF_MOST_TEXTS = 256, LF_LONGEST_QUERY = 500, LF_MOST_TARGETS = 64 };

// In UTF-8. They outlive all detectors.
typedef struct {
    const char *items[LF_MOST_TEXTS];
    int count;
} lf_texts;

// A thing that is within the bounds at that time, and is to be followed between the other two.
typedef struct {
    lf_rect bounds;
    double time, start, end;
} lf_target;

typedef struct {
    lf_target items[LF_MOST_TARGETS];
    int count;
} lf_targets;

typedef struct {
    lf_texts words, patterns, exceptions;
    lf_targets targets;
} lf_queries;

// The index of an equal text, or -1.
int lf_texts_find(const lf_texts *texts, const char *text);

// Whether the second list has all that the first has.
bool lf_texts_are_among(const lf_texts *texts, const lf_texts *others);

bool lf_targets_add(lf_targets *targets, lf_target target, lf_error *error);

// Whether the second list begins with the first.
bool lf_targets_begin(const lf_targets *targets, const lf_targets *others);

bool lf_queries_equal(const lf_queries *a, const lf_queries *b);

// Exceptions alone find nothing.
static inline bool lf_queries_find_anything(const lf_queries *queries)
{
    return queries->words.count + queries->patterns.count + queries->targets.count > 0;
}
