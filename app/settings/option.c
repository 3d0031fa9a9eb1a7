#include "settings/option.h"

#include <libavutil/avstring.h>

const option_use *option_use_of(const option_uses *uses, const option_spec *spec)
{
    for (int i = 0; i < uses->count; i++)
        if (uses->items[i].spec == spec)
            return &uses->items[i];
    return NULL;
}

static lf_spelled identifier_of(const option_spec *spec)
{
    lf_spelled identifier;
    av_strlcpy(identifier.text, spec->name, sizeof identifier.text);
    for (char *dash = identifier.text; (dash = strchr(dash, '-'));)
        *dash = '_';
    return identifier;
}

const option_spec *option_find(const option_spec *table, const char *name)
{
    for (const option_spec *spec = table; spec->help; spec++)
        if (spec->type &&
            (strcmp(spec->name, name) == 0 || strcmp(identifier_of(spec).text, name) == 0))
            return spec;
    return NULL;
}

lf_spelled option_label(const option_spec *spec)
{
    return lf_spell_setting(identifier_of(spec).text);
}

bool option_set(void *owner, option_uses *uses, const option_spec *spec, const char *value,
                lf_error *error)
{
    const option_use *known = option_use_of(uses, spec);
    option_use *use = &uses->items[known ? known - uses->items : uses->count++];
    const char *earlier = use->value;
    const bool replaces =
        !spec->type->accumulates && value && earlier && strcmp(earlier, value) != 0;
    // Dropping the earlier value must not leave anything unhidden or unchecked.
    if (replaces && spec->if_repeated && !(spec->may_replace && spec->may_replace(earlier)))
        return lf_fail_usage(error, "%s is given twice, and '%s' would be lost; %s",
                             option_label(spec).text, earlier, spec->if_repeated);
    *use = (option_use){spec, value, use->was_replaced || replaces};
    error->message[0] = '\0';
    if (spec->type->parse(spec, value, (char *)owner + spec->offset, error))
        return true;
    return !error->message[0] &&
           lf_fail_usage(error, "%s takes %s, not '%s'", option_label(spec).text,
                         spec->expected ? spec->expected : spec->argument, value);
}

void format_options(const option_spec *table, const void *owner, const void *defaults,
                    unsigned wanted, unsigned forced, value_sink sink)
{
    for (const option_spec *spec = table; spec->help; spec++) {
        const char *field = (const char *)owner + spec->offset;
        if ((spec->traits & wanted) &&
            ((spec->traits & forced) ||
             memcmp(field, (const char *)defaults + spec->offset, spec->size) != 0))
            spec->type->format(spec, field, sink);
    }
}

const char *why_idle(const option_spec *spec, const unmet_needs *unmet)
{
    for (option_need need = 0; need < NEED_COUNT; need++)
        if ((spec->needs >> need & 1) && unmet->reasons[need])
            return unmet->reasons[need];
    return NULL;
}

void warn_if_idle(const option_uses *uses, const option_spec *spec, const char *reason,
                  lf_notifier notifier)
{
    const option_use *use = option_use_of(uses, spec);
    if (use && reason)
        lf_warn(notifier, "%s has no effect %s", option_label(spec).text,
                lf_spell_settings(reason).text);
    else if (use && use->was_replaced)
        lf_warn(notifier, "only the last %s counts%s%s", option_label(spec).text,
                spec->if_repeated ? "; " : "", spec->if_repeated ? spec->if_repeated : "");
}
