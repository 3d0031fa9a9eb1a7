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
    if (!filter)
        return !is_file && fail_filter(name, error);
    lf_step *step = &chain->steps[chain->count++];
    *step = lf_step_default(filter);
    // An empty text is drawn too, if the time follows it.
    return !store || filter->parameters[0].type != LF_PARAMETER_TEXT ||
           lf_step_read(step, 0, "", store, error);
}

// As av_get_token, but in a value that does not begin with a quote, one is an apostrophe.
static char *take_value(const char **cursor, const char *ends)
{
    const char *text = *cursor + strspn(*cursor, " \n\t\r");
    if (*text == '\'')
        return av_get_token(cursor, ends);
    AVBPrint escaped;
    av_bprint_init(&escaped, 0, AV_BPRINT_SIZE_UNLIMITED);
    while (*text && !strchr(ends, *text)) {
        const int length = *text == '\\' && text[1] ? 2 : 1;
        av_bprintf(&escaped, "%s%.*s", *text == '\'' ? "\\" : "", length, text);
        text += length;
    }
    *cursor = text;
    char *value =
        av_bprint_is_complete(&escaped) ? av_get_token(&(const char *){escaped.str}, "") : NULL;
    av_bprint_finalize(&escaped, NULL);
    return value;
}

// Reads `value` or `name=value`. A bare value goes to the parameter at `position`, but none follows
// a text, of which it would more likely be a part.
static bool parse_setting(lf_step *step, int *position, const char **cursor, lf_filter_store *store,
                          lf_error *error)
{
    char *first = take_value(cursor, "=:,");
    const bool named = **cursor == '=';
    *cursor += named;
    char *second = named ? take_value(cursor, ":,") : NULL;
    const char *value = named ? second : first;
    const bool has_text = step->filter->parameters[0].type == LF_PARAMETER_TEXT;
    bool ok = (first && value) || lf_fail_memory(error);
    if (ok) {
        const bool in_order =
            !named && *position < (has_text ? 1 : lf_filter_parameter_count(step->filter));
        const int index = in_order ? *position : lf_step_find_setting(step, first, error);
        const lf_filter *before = step->filter;
        ok = index >= 0 && lf_step_read(step, index, value, store, error);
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
        ok = parse_setting(&chain->steps[chain->count - 1], &position, cursor, store, error);
    }
    return ok;
}

static bool advise_quotes(const lf_chain *chain, lf_error *error)
{
    const bool follows_text =
        chain->count > 0 &&
        chain->steps[chain->count - 1].filter->parameters[0].type == LF_PARAMETER_TEXT;
    if (follows_text && (av_strstart(error->message, "unknown filter", NULL) ||
                         strstr(error->message, "unexpected")))
        av_strlcat(error->message,
                   "; a text with , : or = goes in quotes, as in \"text='Hello, you'\"",
                   sizeof error->message);
    return false;
}

bool lf_chain_parse(lf_chain *chain, const char *text, lf_filter_store *store, lf_error *error)
{
    chain->count = 0;
    for (const char *cursor = text; *cursor; cursor += *cursor == ',')
        if (!parse_step(chain, &cursor, store, error))
            return advise_quotes(chain, error);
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
        char buffer[LF_SETTING_LENGTH];
        const char *value = lf_step_text(step, i, buffer);
        if (lf_step_same_setting(step, &plain, i) || (!value[0] && !setting->initial[0]))
            continue;
        const bool bare = setting == filter->parameters && separator == '=' && !is_file;
        av_bprintf(text, "%c%s%s", separator, bare ? "" : setting->name, bare ? "" : "=");
        av_bprint_escape(text, value, "=:,", AV_ESCAPE_MODE_BACKSLASH, 0);
        separator = ':';
    }
}

void lf_chain_describe(const lf_chain *chain, AVBPrint *text)
{
    for (int i = 0, described = 0; i < chain->count; i++) {
        if (chain->steps[i].filter->traits & LF_SERVES_MATTE)
            continue;
        av_bprint_chars(text, ',', described++ > 0);
        describe_step(&chain->steps[i], text);
    }
}
