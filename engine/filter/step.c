#include "filter/step.h"

#include "core/memory.h"

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>

static const char *const extents[] = {
    [LF_ON_DEFAULT] = "auto", [LF_ON_ALL] = "all", [LF_ON_HITS] = "hits", [LF_ON_REST] = "rest"};

const lf_parameter lf_placing[] = {
    {"on",
     "all, hits or rest; auto is all, but hits for a filter that hides if there is a template or a "
     "box",
     "auto", LF_PARAMETER_EXTENT, LF_ON_DEFAULT, LF_ON_REST},
    {"pad", "pixels added around each box", "0", LF_PARAMETER_NUMBER, 0, LF_MAX_PAD},
};

const lf_parameter *lf_step_setting(const lf_step *step, int index)
{
    const int beyond = index - lf_filter_parameter_count(step->filter);
    if (beyond < 0)
        return &step->filter->parameters[index];
    return beyond < LF_PLACING_COUNT && !(step->filter->traits & LF_OUTLINES) ? &lf_placing[beyond]
                                                                              : NULL;
}

int lf_step_find_setting(const lf_step *step, const char *name, lf_error *error)
{
    const int own = lf_filter_find_parameter(step->filter, name);
    char names[512] = "";
    const lf_parameter *setting = NULL;
    for (int i = 0; (setting = lf_step_setting(step, i)); i++) {
        if (i == own || av_strcasecmp(setting->name, name) == 0)
            return i;
        av_strlcatf(names, sizeof names, "%s%s", i ? ", " : "", setting->name);
    }
    (void)lf_fail_usage(error, "%s: unexpected '%s'; its parameters are: %s", step->filter->name,
                        name, names);
    return -1;
}

double lf_step_get(const lf_step *step, int index)
{
    const int beyond = index - lf_filter_parameter_count(step->filter);
    return beyond < 0 ? step->values[index] : beyond == 0 ? (int)step->on : step->pad;
}

void lf_step_put(lf_step *step, int index, double value)
{
    const int beyond = index - lf_filter_parameter_count(step->filter);
    if (beyond < 0)
        step->values[index] = value + 0.0; // -0 becomes 0
    else if (beyond == 0)
        step->on = (lf_extent_choice)value;
    else
        step->pad = (int)value;
}

static bool read_color(const char *text, double *value)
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

static bool read_extent(const char *text, double *value)
{
    for (int i = 0; i < LF_COUNT(extents); i++) {
        *value = i;
        if (av_strcasecmp(text, extents[i]) == 0)
            return true;
    }
    return false;
}

static bool read_number(const lf_parameter *setting, const char *text, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && !*end && *value >= setting->min && *value <= setting->max &&
           (setting->type == LF_PARAMETER_REAL || *value == floor(*value));
}

// A word in place of the first value can name another filter, as in threshold=otsu.
static bool take_variant(lf_step *step, const char *word)
{
    char name[64];
    snprintf(name, sizeof name, "%s=%s", step->filter->name, word);
    const lf_filter *variant = lf_filter_find(name);
    if (variant)
        *step = lf_step_carry_over(step, variant);
    return variant != NULL;
}

bool lf_step_read(lf_step *step, int index, const char *text, lf_error *error)
{
    if (index == 0 && take_variant(step, text))
        return true;
    const lf_parameter *setting = lf_step_setting(step, index);
    double value = 0;
    char expected[128] = "all, hits or rest";
    bool ok = false;
    if (setting->type == LF_PARAMETER_EXTENT) {
        ok = read_extent(text, &value);
    } else if (setting->type == LF_PARAMETER_COLOR) {
        ok = read_color(text, &value);
        av_strlcpy(expected, "auto, #RRGGBB or a name such as red", sizeof expected);
    } else {
        ok = read_number(setting, text, &value);
        snprintf(expected, sizeof expected, "a %snumber from %.10g to %.10g",
                 setting->type == LF_PARAMETER_NUMBER ? "whole " : "", setting->min, setting->max);
    }
    if (ok)
        lf_step_put(step, index, value);
    return ok || lf_fail_usage(error, "%s: %s must be %s, not '%s'", step->filter->name,
                               setting->name, expected, text);
}

void lf_step_write(const lf_step *step, int index, char text[LF_SETTING_LENGTH])
{
    const double value = lf_step_get(step, index);
    const lf_parameter_type type = lf_step_setting(step, index)->type;
    if (type == LF_PARAMETER_EXTENT)
        av_strlcpy(text, extents[(int)value], LF_SETTING_LENGTH);
    else if (type == LF_PARAMETER_COLOR && value == LF_COLOR_AUTO)
        av_strlcpy(text, "auto", LF_SETTING_LENGTH);
    else if (type == LF_PARAMETER_COLOR)
        snprintf(text, LF_SETTING_LENGTH, "0x%06x", (unsigned)value);
    else if (snprintf(text, LF_SETTING_LENGTH, "%.15g", value) > 0 && strtod(text, NULL) != value)
        snprintf(text, LF_SETTING_LENGTH, "%.17g", value);
}

lf_step lf_step_default(const lf_filter *filter)
{
    lf_step step = {.filter = filter};
    lf_error checked_when_loaded;
    for (int i = 0; filter->parameters[i].name; i++)
        lf_step_read(&step, i, filter->parameters[i].initial, &checked_when_loaded);
    return step;
}

lf_step lf_step_carry_over(const lf_step *step, const lf_filter *filter)
{
    const lf_step plain = lf_step_default(step->filter);
    lf_step result = lf_step_default(filter);
    const lf_parameter *setting = NULL;
    for (int i = 0; (setting = lf_step_setting(step, i)); i++) {
        lf_error ignored;
        char text[LF_SETTING_LENGTH];
        lf_step_write(step, i, text);
        const int index = lf_step_find_setting(&result, setting->name, &ignored);
        if (index >= 0 && lf_step_get(step, i) != lf_step_get(&plain, i))
            lf_step_read(&result, index, text, &ignored);
    }
    return result;
}
