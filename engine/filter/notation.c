#include "filter/notation.h"

#include <libavutil/avstring.h>
#include <libavutil/mem.h>

static bool fail_filter(const char *typed, lf_error *error)
{
    char names[512] = "";
    for (int i = 0; lf_filter_at(i); i++)
        av_strlcatf(names, sizeof names, "%s, ", lf_filter_at(i)->name);
    return lf_fail_usage(error, "unknown filter '%s'; the filters are: %sor your own FILE.cl",
                         typed, names);
}

bool lf_chain_append(lf_chain *chain, const char *name, lf_filter_store *store, lf_error *error)
{
    if (chain->count == LF_MAX_STEPS)
        return lf_fail_usage(error, "a chain holds at most %d filters", LF_MAX_STEPS);
    const bool is_file = store && lf_is_filter_path(name);
    const lf_filter *filter =
        is_file ? lf_filter_store_load(store, name, error) : lf_filter_find(name);
    if (filter)
        chain->steps[chain->count++] = lf_step_default(filter);
    return filter || (!is_file && fail_filter(name, error));
}

// Reads `value` or `name=value`. A bare value goes to the parameter at `position`.
static bool parse_setting(lf_step *step, int *position, const char **cursor, lf_error *error)
{
    char *first = av_get_token(cursor, "=:,");
    const bool named = **cursor == '=';
    *cursor += named;
    char *second = named ? av_get_token(cursor, ":,") : NULL;
    const char *value = named ? second : first;
    bool ok = (first && value) || lf_fail_memory(error);
    if (ok) {
        const bool in_order = !named && *position < lf_filter_parameter_count(step->filter);
        const int index = in_order ? *position : lf_step_find_setting(step, first, error);
        const lf_filter *before = step->filter;
        ok = index >= 0 && lf_step_read(step, index, value, error);
        *position = step->filter == before ? *position : -1;
    }
    ++*position;
    av_free(first);
    av_free(second);
    return ok;
}

static bool parse_step(lf_chain *chain, const char **cursor, lf_filter_store *store,
                       lf_error *error)
{
    char *name = av_get_token(cursor, "=,");
    if (!name)
        return lf_fail_memory(error);
    const bool blank = !name[0] && **cursor != '=';
    bool ok = blank || lf_chain_append(chain, name, store, error);
    av_free(name);
    for (int position = 0; ok && !blank && (**cursor == '=' || **cursor == ':');) {
        ++*cursor;
        ok = parse_setting(&chain->steps[chain->count - 1], &position, cursor, error);
    }
    return ok;
}

bool lf_chain_parse(lf_chain *chain, const char *text, lf_filter_store *store, lf_error *error)
{
    chain->count = 0;
    for (const char *cursor = text; *cursor; cursor += *cursor == ',')
        if (!parse_step(chain, &cursor, store, error))
            return false;
    return true;
}

void lf_chain_describe_file(const char *path, AVBPrint *text)
{
    av_bprint_escape(text, path, "=,", AV_ESCAPE_MODE_BACKSLASH, 0);
}

static void describe_step(const lf_step *step, AVBPrint *text)
{
    const lf_filter *filter = step->filter;
    const bool is_file = filter->traits & LF_FROM_USER;
    const lf_step plain = lf_step_default(filter);
    if (is_file)
        lf_chain_describe_file(filter->name, text);
    else
        av_bprintf(text, "%s", filter->name);
    char separator = !is_file && strchr(filter->name, '=') ? ':' : '=';
    const lf_parameter *setting = NULL;
    for (int i = 0; (setting = lf_step_setting(step, i)); i++) {
        if (lf_step_get(step, i) == lf_step_get(&plain, i))
            continue;
        const bool bare = setting == filter->parameters && separator == '=' && !is_file;
        char value[LF_SETTING_LENGTH];
        lf_step_write(step, i, value);
        av_bprintf(text, "%c%s%s%s", separator, bare ? "" : setting->name, bare ? "" : "=", value);
        separator = ':';
    }
}

void lf_chain_describe(const lf_chain *chain, AVBPrint *text)
{
    for (int i = 0; i < chain->count; i++) {
        av_bprint_chars(text, ',', i > 0);
        describe_step(&chain->steps[i], text);
    }
}
