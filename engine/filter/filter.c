#include "filter/filter.h"

#include "core/embed.h"
#include "core/memory.h"

#include <libavutil/avstring.h>

typedef uint16_t sample;
#include "filter/built_in.h"

#define DECLARE_INDEX(name, typed) INDEX_##name,
enum { BUILT_IN_FILTERS(DECLARE_INDEX) FILTER_COUNT };

#define DEFINE_NAME(name, typed) static const char name##_typed[] = typed;
BUILT_IN_FILTERS(DEFINE_NAME)

// A second reading collects the declarations.
#undef FILTER
#undef NUMBER
#undef REAL
#undef AUTO_NUMBER
#undef AUTO_REAL
#undef COLOR
#undef CHOICE
#undef PICTURE
#undef CUBE
#undef TEXT
#undef DEPTHS
#define DEPTHS(name)
#undef MATTE
#define MATTE(name)
#define PARAMETER(name, help, initial, ...) \
    {#name, help, initial, .type = LF_PARAMETER_##__VA_ARGS__},
#define NUMBER(name, initial, low, high, help) \
    PARAMETER(name, help, #initial, NUMBER, .min = (low), .max = (high))
#define REAL(name, initial, low, high, help) \
    PARAMETER(name, help, #initial, REAL, .min = (low), .max = (high))
#define AUTO_NUMBER(name, high, help) \
    PARAMETER(name, help, "auto", NUMBER, .has_auto = true, .max = (high))
#define AUTO_REAL(name, value, low, high, help)                                        \
    PARAMETER(name, help, "auto", REAL, .has_auto = true, .min = (low), .max = (high), \
              .usual = (value))
#define COLOR(name, initial, help) PARAMETER(name, help, initial, COLOR)
#define CHOICE(name, initial, words, help) \
    PARAMETER(name, help, initial, CHOICE, .choices = (words))
#define PICTURE(name, initial, help) PARAMETER(name, help, initial, PICTURE)
#define CUBE(name, initial, help) PARAMETER(name, help, initial, CUBE)
#define TEXT(name, help) PARAMETER(name, help, "", TEXT)
#define FILTER(name, help, traits, parameters)                                             \
    LF_EMBED(name##_source, "kernels/filters/" #name ".cl");                               \
    static const lf_filter name##_filter = {name##_typed, help,   #name, name##_source,    \
                                            INDEX_##name, traits, {0},   {parameters{0}}}; \
    MAYBE_UNUSED static pixel unused_##name FILTER_PARAMETERS(name)

#include "kernels/filters/all.h" // NOLINT(readability-duplicate-include)

#define LIST_FILTER(name, typed) &name##_filter,
static const lf_filter *const catalogue[] = {BUILT_IN_FILTERS(LIST_FILTER)};

static const struct {
    const char *spelling, *name;
} spellings[] = {{"grey", "gray"},     {"grayscale", "gray"},      {"greyscale", "gray"},
                 {"negate", "invert"}, {"posterise", "posterize"}, {"colour", "color"}};

static bool is_called(const char *name, const char *typed)
{
    bool same = av_strcasecmp(name, typed) == 0;
    for (int i = 0; i < LF_COUNT(spellings); i++)
        same |= av_strcasecmp(typed, spellings[i].spelling) == 0 &&
                av_strcasecmp(name, spellings[i].name) == 0;
    return same;
}

const lf_filter *lf_filter_at(int index)
{
    return index < INDEX_blend ? catalogue[index] : NULL;
}

const lf_filter *lf_filter_of_index(int index)
{
    return catalogue[index];
}

const lf_filter *lf_matte_filter(lf_filter_trait trait)
{
    return trait == LF_BLENDS ? &blend_filter : &clear_filter;
}

const lf_filter *lf_concealing_filter(const lf_filter *filter)
{
    return filter == &pixelate_filter                             ? &concealing_mosaic_filter
           : filter == &blur_filter || filter == &gaussian_filter ? &concealing_blur_filter
                                                                  : NULL;
}

const lf_filter *lf_filter_find(const char *name)
{
    int index = 0;
    while (lf_filter_at(index) && !is_called(catalogue[index]->name, name))
        index++;
    return lf_filter_at(index);
}

int lf_filter_parameter_count(const lf_filter *filter)
{
    int count = 0;
    while (filter->parameters[count].name)
        count++;
    return count;
}

int lf_filter_find_parameter(const lf_filter *filter, const char *name)
{
    for (int i = 0; filter->parameters[i].name; i++)
        if (is_called(filter->parameters[i].name, name))
            return i;
    return -1;
}

lf_yuv lf_filter_evaluate(const lf_filter *filter, const int *arguments, const lf_format *format,
                          int value)
{
    static filter_call *const calls[FILTER_COUNT] = {BUILT_IN_FILTERS(LIST_CALL)};
    const pixel result = calls[filter->index]((pixel){(sample)value, (sample)value, (sample)value},
                                              arguments, place_in(format, NULL));
    return (lf_yuv){result.y, result.u, result.v};
}
