#include "chain/chain.h"

#include <libavutil/avstring.h>
#include <libavutil/mem.h>
#include <libavutil/parseutils.h>
#include <stdlib.h>
#include <string.h>

static const char *const extents[] = {
    [LF_ON_ALL] = "all", [LF_ON_HITS] = "hits", [LF_ON_REST] = "rest"};

static bool parse_color(const char *text, int *value)
{
    uint8_t rgba[4];
    if (av_strcasecmp(text, "auto") == 0) {
        *value = LF_COLOR_AUTO;
        return true;
    }
    if (av_parse_color(rgba, text, -1, NULL) < 0 || rgba[3] != 255)
        return false;
    *value = rgba[0] << 16 | rgba[1] << 8 | rgba[2];
    return true;
}

static bool parse_number(const lf_step *step, const lf_parameter *parameter, const char *text,
                         int *value, lf_error *error)
{
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    if (end == text || *end || number < parameter->min || number > parameter->max)
        return lf_fail_usage(error, "%s: %s must be a whole number from %d to %d, not '%s'",
                             step->filter->name, parameter->name, parameter->min, parameter->max,
                             text);
    *value = (int)number;
    return true;
}

static bool parse_extent(lf_step *step, const char *text, lf_error *error)
{
    for (step->on = LF_ON_ALL; step->on <= LF_ON_REST; step->on++)
        if (av_strcasecmp(text, extents[step->on]) == 0)
            return true;
    return lf_fail_usage(error, "%s: on must be all, hits or rest, not '%s'", step->filter->name,
                         text);
}

static bool parse_value(lf_step *step, int index, const char *text, lf_error *error)
{
    const lf_parameter *parameter = &step->filter->parameters[index];
    if (parameter->type == LF_PARAMETER_COLOR)
        return parse_color(text, &step->values[index]) ||
               lf_fail_usage(error, "%s: %s must be auto, #RRGGBB or a name such as red, not '%s'",
                             step->filter->name, parameter->name, text);
    return parse_number(step, parameter, text, &step->values[index], error);
}

lf_step lf_step_default(const lf_filter *filter)
{
    lf_step step = {.filter = filter};
    lf_error unreachable;
    for (int i = 0; filter->parameters[i].name; i++)
        parse_value(&step, i, filter->parameters[i].initial, &unreachable);
    return step;
}

static bool fail_parameter(const lf_filter *filter, const char *typed, lf_error *error)
{
    char names[256] = "";
    for (int i = 0; filter->parameters[i].name; i++)
        av_strlcatf(names, sizeof names, "%s%s", i ? ", " : "", filter->parameters[i].name);
    if (!(filter->traits & LF_OUTLINES))
        av_strlcatf(names, sizeof names, "%son, pad", names[0] ? ", " : "");
    return lf_fail_usage(error, "%s: unexpected '%s'; its parameters are: %s", filter->name, typed,
                         names);
}

static bool fail_filter(const char *typed, lf_error *error)
{
    char names[512] = "";
    for (int i = 0; lf_filter_at(i); i++)
        av_strlcatf(names, sizeof names, "%s%s", i ? ", " : "", lf_filter_at(i)->name);
    return lf_fail_usage(error, "unknown filter '%s'; the filters are: %s", typed, names);
}

// Reads `value` or `name=value`. A bare value goes to the parameter at `position`.
static bool parse_setting(lf_step *step, int position, const char **cursor, lf_error *error)
{
    char *first = av_get_token(cursor, "=:,");
    const bool named = **cursor == '=';
    *cursor += named;
    char *second = named ? av_get_token(cursor, ":,") : NULL;
    bool ok = (first && (second || !named)) || lf_fail_memory(error);
    const bool places = ok && named && !(step->filter->traits & LF_OUTLINES);
    if (places && av_strcasecmp(first, "on") == 0) {
        ok = parse_extent(step, second, error);
    } else if (places && av_strcasecmp(first, "pad") == 0) {
        ok = parse_number(step, &(lf_parameter){.name = "pad", .max = LF_MAX_PAD}, second,
                          &step->pad, error);
    } else if (ok) {
        const int index = named ? lf_filter_find_parameter(step->filter, first) : position;
        ok = index >= 0 && index < LF_MAX_PARAMETERS && step->filter->parameters[index].name
                 ? parse_value(step, index, named ? second : first, error)
                 : fail_parameter(step->filter, first, error);
    }
    av_free(first);
    av_free(second);
    return ok;
}

static bool parse_step(lf_chain *chain, const char **cursor, lf_error *error)
{
    char *name = av_get_token(cursor, "=,");
    if (!name)
        return lf_fail_memory(error);
    const lf_filter *filter = lf_filter_find(name);
    const bool blank = !name[0] && **cursor != '=';
    const bool known = filter || blank || fail_filter(name, error);
    av_free(name);
    if (!filter)
        return known;
    if (chain->count == LF_MAX_STEPS)
        return lf_fail_usage(error, "a chain holds at most %d filters", LF_MAX_STEPS);
    lf_step *step = &chain->steps[chain->count++];
    *step = lf_step_default(filter);
    for (int position = 0; **cursor == '=' || **cursor == ':'; position++) {
        ++*cursor;
        if (!parse_setting(step, position, cursor, error))
            return false;
    }
    return true;
}

bool lf_chain_parse(lf_chain *chain, const char *text, lf_error *error)
{
    chain->count = 0;
    for (const char *cursor = text; *cursor; cursor += *cursor == ',')
        if (!parse_step(chain, &cursor, error))
            return false;
    return true;
}

static void describe_step(const lf_step *step, char *text, size_t size)
{
    const lf_step plain = lf_step_default(step->filter);
    av_strlcat(text, step->filter->name, size);
    char separator = '=';
    for (int i = 0; step->filter->parameters[i].name; i++) {
        const lf_parameter *parameter = &step->filter->parameters[i];
        if (step->values[i] == plain.values[i])
            continue;
        av_strlcatf(text, size, "%c%s%s", separator, i ? parameter->name : "", i ? "=" : "");
        if (parameter->type == LF_PARAMETER_NUMBER)
            av_strlcatf(text, size, "%d", step->values[i]);
        else if (step->values[i] == LF_COLOR_AUTO)
            av_strlcat(text, "auto", size);
        else
            av_strlcatf(text, size, "0x%06x", (unsigned)step->values[i]);
        separator = ':';
    }
    if (step->on != LF_ON_DEFAULT) {
        av_strlcatf(text, size, "%con=%s", separator, extents[step->on]);
        separator = ':';
    }
    if (step->pad)
        av_strlcatf(text, size, "%cpad=%d", separator, step->pad);
}

void lf_chain_describe(const lf_chain *chain, char *text, size_t size)
{
    text[0] = '\0';
    for (int i = 0; i < chain->count; i++) {
        av_strlcat(text, i ? "," : "", size);
        describe_step(&chain->steps[i], text, size);
    }
}

bool lf_chain_is_idle(const lf_chain *chain, int box_count)
{
    bool idle = true;
    for (int i = 0; i < chain->count; i++)
        idle &= box_count == 0 && lf_step_uses_boxes(&chain->steps[i]) &&
                chain->steps[i].on != LF_ON_REST;
    return idle;
}

void lf_chain_settle(lf_chain *chain, bool has_template)
{
    for (lf_step *step = chain->steps; step < chain->steps + chain->count; step++)
        if (step->on == LF_ON_DEFAULT && (step->filter->traits & LF_HIDES) && has_template)
            step->on = LF_ON_HITS;
}

bool lf_chain_has_trait(const lf_chain *chain, lf_filter_trait trait)
{
    bool found = false;
    for (int i = 0; i < chain->count; i++)
        found |= (chain->steps[i].filter->traits & trait) != 0;
    return found;
}

bool lf_chain_covers_boxes(const lf_chain *chain)
{
    bool found = false;
    for (int i = 0; i < chain->count; i++)
        found |= chain->steps[i].on >= LF_ON_HITS;
    return found;
}

bool lf_chain_hides_hits(const lf_chain *chain)
{
    bool found = false;
    for (int i = 0; i < chain->count; i++)
        found |= chain->steps[i].on == LF_ON_HITS && (chain->steps[i].filter->traits & LF_HIDES);
    return found;
}

bool lf_chain_draws_color(const lf_chain *chain)
{
    for (int i = 0; i < chain->count; i++)
        for (const lf_parameter *parameter = chain->steps[i].filter->parameters; parameter->name;
             parameter++)
            if (parameter->type == LF_PARAMETER_COLOR)
                return true;
    return false;
}

bool lf_chain_reads_chroma(const lf_chain *chain)
{
    return chain->count == 0 || !(chain->steps[0].filter->traits & LF_DISCARDS_CHROMA) ||
           lf_step_uses_boxes(&chain->steps[0]);
}

bool lf_chain_same_kernels(const lf_chain *a, const lf_chain *b)
{
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = a->steps[i].filter == b->steps[i].filter &&
               lf_step_uses_boxes(&a->steps[i]) == lf_step_uses_boxes(&b->steps[i]);
    return same;
}
