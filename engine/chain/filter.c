#include "chain/filter.h"

#include "core/embed.h"
#include "core/memory.h"

#include <libavutil/avstring.h>
#include <stdint.h>

// The first reading defines the types that the bodies need; the second collects the declarations.
typedef uint8_t sample;
#include "kernels/pixel.h"

#include "kernels/filters/all.h"

#define DECLARE_INDEX(name) INDEX_##name,
enum { BUILT_IN_FILTERS(DECLARE_INDEX) };

#undef FILTER
#undef NUMBER
#undef COLOR
#define DISCARDS_CHROMA LF_DISCARDS_CHROMA
#define OUTLINES LF_OUTLINES
#define HIDES LF_HIDES
#define READS_AREA LF_READS_AREA
#define NUMBER(name, initial, min, max, help) \
    {#name, help, #initial, LF_PARAMETER_NUMBER, min, max},
#define COLOR(name, initial, help) {#name, help, initial, LF_PARAMETER_COLOR, 0, 0},
#define FILTER(name, help, traits, parameters)                                      \
    LF_EMBED(name##_source, "kernels/filters/" #name ".cl");                        \
    static const lf_filter name##_filter = {#name,        help,   name##_source,    \
                                            INDEX_##name, traits, {parameters{0}}}; \
    MAYBE_UNUSED static pixel unused_##name FILTER_PARAMETERS(name)

#include "kernels/filters/all.h" // NOLINT(readability-duplicate-include)

#define LIST_FILTER(name) &name##_filter,
static const lf_filter *const catalogue[] = {BUILT_IN_FILTERS(LIST_FILTER) NULL};

static const struct {
    const char *spelling, *name;
} spellings[] = {
    {"grey", "gray"}, {"grayscale", "gray"}, {"greyscale", "gray"}, {"colour", "color"}};

static bool is_called(const char *name, const char *typed)
{
    for (int i = 0; i < LF_COUNT(spellings); i++)
        if (av_strcasecmp(typed, spellings[i].spelling) == 0)
            typed = spellings[i].name;
    return av_strcasecmp(name, typed) == 0;
}

const lf_filter *lf_filter_at(int index)
{
    return catalogue[index];
}

const lf_filter *lf_filter_find(const char *name)
{
    const lf_filter *const *filter = catalogue;
    while (*filter && !is_called((*filter)->name, name))
        filter++;
    return *filter;
}

int lf_filter_find_parameter(const lf_filter *filter, const char *name)
{
    for (int i = 0; filter->parameters[i].name; i++)
        if (is_called(filter->parameters[i].name, name))
            return i;
    return -1;
}
