#include "filter/step.h"

#include "core/text.h"
#include "filter/asset.h"

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>

const lf_parameter lf_placing[] = {
    {"on",
     "all, hits, rest, person or background; auto is all, but hits for a filter that hides if "
     "anything is searched for or boxed",
     "auto", LF_PARAMETER_CHOICE, .choices = "auto|all|hits|rest|person|background"},
    {"pad", "pixels added around each box", "0", LF_PARAMETER_NUMBER, .max = LF_MAX_PAD},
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
    if (beyond < 0) {
        step->values[index] = value + 0.0; // -0 becomes 0
        step->assets[index] = NULL;
    } else if (beyond == 0) {
        step->on = (lf_extent_choice)value;
    } else {
        step->pad = (int)value;
    }
}

double lf_step_value(const lf_step *step, const char *name)
{
    const int index = lf_filter_find_parameter(step->filter, name);
    return lf_parameter_resolve(&step->filter->parameters[index], step->values[index]);
}

bool lf_step_fits_regions(const lf_step *step)
{
    return step->filter == lf_filter_find("overlay") && step->on == LF_ON_HITS &&
           step->values[lf_filter_find_parameter(step->filter, "scale")] == 0 &&
           lf_step_value(step, "anchor") == 0 && lf_step_value(step, "x") == 0 &&
           lf_step_value(step, "y") == 0;
}

static lf_asset *asset_at(const lf_step *step, int index)
{
    return index < LF_MAX_PARAMETERS ? step->assets[index] : NULL;
}

bool lf_step_same_setting(const lf_step *a, const lf_step *b, int index)
{
    return lf_step_get(a, index) == lf_step_get(b, index) &&
           asset_at(a, index) == asset_at(b, index);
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

// Null past the last one.
static const char *choice_at(const lf_parameter *setting, int index, int *length)
{
    const char *word = setting->choices;
    for (; word && index > 0; index--)
        word = strchr(word, '|') ? strchr(word, '|') + 1 : NULL;
    *length = word ? (int)strcspn(word, "|") : 0;
    return word;
}

int lf_choice_count(const lf_parameter *parameter)
{
    int count = 0, length = 0;
    while (choice_at(parameter, count, &length))
        count++;
    return count;
}

static bool read_choice(const lf_parameter *setting, const char *text, double *value,
                        char *expected, size_t size)
{
    const int count = lf_choice_count(setting);
    for (int i = 0, length = 0; i < count; i++) {
        const char *word = choice_at(setting, i, &length);
        *value = i;
        if (av_strncasecmp(word, text, (size_t)length) == 0 && !text[length])
            return true;
        av_strlcatf(expected, size, "%s%.*s",
                    i == 0          ? ""
                    : i + 1 < count ? ", "
                                    : " or ",
                    length, word);
    }
    return false;
}

static bool read_number(const lf_parameter *setting, const char *text, double *value)
{
    if (setting->has_auto && av_strcasecmp(text, setting->initial) == 0)
        return true;
    char *end = NULL;
    *value = lf_strtod(text, &end);
    return end != text && !*end && *value >= setting->min && *value <= setting->max &&
           (setting->type == LF_PARAMETER_REAL || *value == floor(*value));
}

static bool read_asset(lf_step *step, int index, const char *text, lf_filter_store *store,
                       lf_error *error)
{
    const lf_parameter *setting = lf_step_setting(step, index);
    // A placed picture has a size, which a colour lacks.
    double color = LF_NOT_GIVEN;
    const bool is_color = setting->type == LF_PARAMETER_PICTURE &&
                          !(step->filter->traits & LF_PLACED) && !strpbrk(text, "./") &&
                          read_color(text, &color) && color != LF_COLOR_AUTO;
    if (is_color || (!text[0] && setting->type != LF_PARAMETER_TEXT)) {
        lf_step_put(step, index, color);
        return true;
    }
    lf_error cause = {LF_ERROR_USAGE, .message = "no file or text can be given here"};
    lf_asset *asset = store ? lf_filter_store_asset(store, setting->type, text, &cause) : NULL;
    if (!asset) {
        lf_set_error(error, cause.kind, "%s: %s", step->filter->name, cause.message);
        return false;
    }
    step->values[index] = LF_NOT_GIVEN;
    step->assets[index] = asset;
    return true;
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

bool lf_step_read(lf_step *step, int index, const char *text, lf_filter_store *store,
                  lf_error *error)
{
    const lf_parameter *setting = lf_step_setting(step, index);
    if (lf_parameter_takes_asset(setting))
        return read_asset(step, index, text, store, error);
    if (index == 0 && take_variant(step, text))
        return true;
    double value = 0;
    char expected[256] = "";
    bool ok = false;
    if (setting->type == LF_PARAMETER_CHOICE) {
        ok = read_choice(setting, text, &value, expected, sizeof expected);
    } else if (setting->type == LF_PARAMETER_COLOR) {
        ok = read_color(text, &value);
        av_strlcpy(expected, "auto, #RRGGBB or a name such as red", sizeof expected);
    } else {
        ok = read_number(setting, text, &value);
        lf_snprintf(expected, sizeof expected, "a %snumber from %.10g to %.10g",
                    setting->type == LF_PARAMETER_NUMBER ? "whole " : "", setting->min,
                    setting->max);
    }
    if (ok)
        lf_step_put(step, index, value);
    return ok || lf_fail_usage(error, "%s: %s must be %s, not '%s'", step->filter->name,
                               setting->name, expected, text);
}

const char *lf_step_text(const lf_step *step, int index, char buffer[LF_SETTING_LENGTH])
{
    const double value = lf_step_get(step, index);
    const lf_parameter *setting = lf_step_setting(step, index);
    if (lf_parameter_takes_asset(setting) && value == LF_NOT_GIVEN)
        return step->assets[index] ? lf_asset_name(step->assets[index]) : "";
    if ((setting->type == LF_PARAMETER_COLOR && value == LF_COLOR_AUTO) ||
        (setting->has_auto && value == 0))
        return "auto";
    int length = 0;
    const char *word = choice_at(setting, setting->choices ? (int)value : 0, &length);
    if (word)
        snprintf(buffer, LF_SETTING_LENGTH, "%.*s", length, word);
    else if (!lf_parameter_is_numeric(setting))
        snprintf(buffer, LF_SETTING_LENGTH, "0x%06x", (unsigned)value);
    else if (lf_snprintf(buffer, LF_SETTING_LENGTH, "%.15g", value) > 0 &&
             lf_strtod(buffer, NULL) != value)
        lf_snprintf(buffer, LF_SETTING_LENGTH, "%.17g", value);
    return buffer;
}

lf_step lf_step_default(const lf_filter *filter)
{
    lf_step step = {.filter = filter,
                    .on = filter->traits & LF_FILLS_IN ? LF_ON_HITS : LF_ON_DEFAULT};
    lf_error checked_when_loaded;
    for (int i = 0; filter->parameters[i].name; i++) {
        const lf_parameter *parameter = &filter->parameters[i];
        if (parameter->initial_asset || parameter->type == LF_PARAMETER_TEXT)
            step.values[i] = LF_NOT_GIVEN;
        else
            lf_step_read(&step, i, parameter->initial, NULL, &checked_when_loaded);
        step.assets[i] = parameter->initial_asset;
    }
    return step;
}

lf_step lf_step_carry_over(const lf_step *step, const lf_filter *filter)
{
    const lf_step plain = lf_step_default(step->filter);
    lf_step result = lf_step_default(filter);
    const lf_parameter *setting = NULL;
    for (int i = 0; (setting = lf_step_setting(step, i)); i++) {
        lf_error ignored;
        char buffer[LF_SETTING_LENGTH];
        const int index = lf_step_find_setting(&result, setting->name, &ignored);
        if (index < 0 || lf_step_same_setting(step, &plain, i))
            continue;
        if (asset_at(step, i) && lf_step_setting(&result, index)->type == setting->type) {
            result.values[index] = LF_NOT_GIVEN;
            result.assets[index] = step->assets[i];
        } else {
            lf_step_read(&result, index, lf_step_text(step, i, buffer), NULL, &ignored);
        }
    }
    return result;
}

static bool has_hue(double color)
{
    const int red = (int)color >> 16, green = (int)color >> 8 & 255, blue = (int)color & 255;
    return color != LF_COLOR_AUTO && FFMAX3(red, green, blue) - FFMIN3(red, green, blue) >= 16;
}

bool lf_step_check(const lf_step *step, lf_error *error)
{
    const lf_filter *filter = step->filter;
    for (int i = 0; filter->parameters[i].name; i++) {
        const lf_parameter *parameter = &filter->parameters[i];
        const bool is_blank = parameter->type == LF_PARAMETER_TEXT && step->assets[i] &&
                              !lf_asset_name(step->assets[i])[0] &&
                              lf_step_value(step, "time") == 0;
        if (is_blank || (lf_parameter_takes_asset(parameter) && step->values[i] == LF_NOT_GIVEN &&
                         !step->assets[i]))
            return lf_fail_usage(error, "%s needs its %s, as in %s=%s=%s", filter->name,
                                 parameter->name, filter->name, parameter->name,
                                 parameter->type == LF_PARAMETER_TEXT   ? "Hello"
                                 : parameter->type == LF_PARAMETER_CUBE ? "look.cube"
                                                                        : "picture.png");
    }
    if ((filter->traits & LF_FILLS_IN) && step->on != LF_ON_HITS)
        return lf_fail_usage(error, "%s fills the hits from around them, so it takes only on=hits",
                             filter->name);
    if (lf_step_uses_matte(step) && step->pad > 0)
        return lf_fail_usage(error, "%s: pad is for boxes, and not for on=person or on=background",
                             filter->name);
    return filter != lf_filter_find("chromakey") || has_hue(lf_step_value(step, "color")) ||
           lf_fail_usage(error,
                         "chromakey goes by hue, so its color cannot be white, gray or black");
}

void lf_parameter_describe(const lf_parameter *parameter, char *text, size_t size)
{
    text[0] = '\0';
    if (lf_parameter_is_numeric(parameter))
        av_strlcatf(text, size, "%.10g to %.10g, ", parameter->min, parameter->max);
    if (parameter->choices && parameter != &lf_placing[0])
        av_strlcatf(text, size, "%s, ", parameter->choices);
    av_strlcatf(text, size, "%s%s", parameter->initial[0] ? "default " : "no default",
                parameter->initial);
}
