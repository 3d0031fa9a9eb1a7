#include "search/options.h"

#include <string.h>

static const struct {
    const char *name;
    double min_score, keep_margin;
    double lowest_keep_score; // under this, regions stick to bare walls
} methods[LF_METHOD_COUNT] = {[LF_NCC] = {"ncc", 0.8, 0.15, 0.65},
                              [LF_SSD] = {"ssd", 0.95, 0.015, 0.65},
                              [LF_SHAPE] = {"shape", 0.65, 0.1, 0.5}};

#define OWN(field)                                                                  \
    {                                                                               \
        offsetof(lf_search_options, field), sizeof(((lf_search_options *)0)->field) \
    }

const lf_own_setting lf_own_settings[LF_OWN_SETTINGS] = {
    OWN(method), OWN(min_score), OWN(keep_score), OWN(max_hits),
    OWN(scales), OWN(angles),    OWN(perspective)};

const char *lf_method_name(lf_method method)
{
    return methods[method].name;
}

double lf_min_score(const lf_search_options *options)
{
    return options->min_score > 0 ? options->min_score : methods[options->method].min_score;
}

double lf_keep_score(const lf_search_options *options)
{
    const double limit = lf_min_score(options);
    const double usual = fmax(limit - methods[options->method].keep_margin,
                              methods[options->method].lowest_keep_score);
    return fmin(options->keep_score > 0 ? options->keep_score : usual, limit);
}

static bool is_same_range(const double a[2], const double b[2])
{
    return a[0] == b[0] && a[1] == b[1];
}

bool lf_search_alike(const lf_search_options *a, const lf_search_options *b)
{
    return a->method == b->method && a->mode == b->mode && a->max_hits == b->max_hits &&
           lf_rect_equal(a->area, b->area) && is_same_range(a->scales, b->scales) &&
           a->angles.is_set == b->angles.is_set &&
           is_same_range(a->angles.range, b->angles.range) && a->perspective == b->perspective &&
           a->match_color == b->match_color && a->second_opinion == b->second_opinion;
}

bool lf_kind_options_equal(const lf_kind_options *a, const lf_kind_options *b)
{
    return a->wanted == b->wanted && a->face_score == b->face_score &&
           a->face_shape == b->face_shape;
}

bool lf_own_options_any(const lf_own_options *own)
{
    return memchr(own->has, true, sizeof own->has) != NULL;
}

bool lf_own_options_equal(const lf_own_options *a, const lf_own_options *b)
{
    return memcmp(a->has, b->has, sizeof a->has) == 0 && lf_search_alike(&a->values, &b->values) &&
           a->values.min_score == b->values.min_score &&
           a->values.keep_score == b->values.keep_score;
}

lf_search_options lf_own_options_apply(const lf_own_options *own, const lf_search_options *general)
{
    lf_search_options options = *general;
    // The method comes first.
    for (int i = 0; i < LF_OWN_SETTINGS; i++) {
        const lf_own_setting *setting = &lf_own_settings[i];
        if (own->has[i])
            memcpy((char *)&options + setting->offset, (const char *)&own->values + setting->offset,
                   setting->size);
        if (i == 0 && options.method != general->method)
            options.min_score = options.keep_score = 0;
    }
    return options;
}
