#include "detect/queries.h"

int lf_texts_find(const lf_texts *texts, const char *text)
{
    int index = texts->count - 1;
    while (index >= 0 && strcmp(texts->items[index], text) != 0)
        index--;
    return index;
}

bool lf_texts_are_among(const lf_texts *texts, const lf_texts *others)
{
    bool are = true;
    for (int i = 0; are && i < texts->count; i++)
        are = lf_texts_find(others, texts->items[i]) >= 0;
    return are;
}

bool lf_targets_add(lf_targets *targets, lf_target target, lf_error *error)
{
    if (targets->count == LF_MOST_TARGETS)
        return lf_fail_usage(error, "at most %d things can be followed", LF_MOST_TARGETS);
    targets->items[targets->count++] = target;
    return true;
}

bool lf_targets_begin(const lf_targets *targets, const lf_targets *others)
{
    bool begins = targets->count <= others->count;
    for (int i = 0; begins && i < targets->count; i++) {
        const lf_target *a = &targets->items[i], *b = &others->items[i];
        begins = lf_rect_equal(a->bounds, b->bounds) && a->time == b->time &&
                 a->start == b->start && a->end == b->end;
    }
    return begins;
}

static bool are_equal(const lf_texts *a, const lf_texts *b)
{
    return lf_texts_are_among(a, b) && lf_texts_are_among(b, a);
}

bool lf_queries_equal(const lf_queries *a, const lf_queries *b)
{
    return are_equal(&a->words, &b->words) && are_equal(&a->patterns, &b->patterns) &&
           are_equal(&a->exceptions, &b->exceptions) && a->targets.count == b->targets.count &&
           lf_targets_begin(&a->targets, &b->targets);
}
