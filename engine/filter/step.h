// One filter in a chain, with its settings: the filter's parameters, and then `on` and `pad`.
#pragma once

#include "filter/asset.h"

enum { LF_COLOR_AUTO = -1, LF_NOT_GIVEN = -2, LF_MAX_PAD = 4096, LF_SETTING_LENGTH = 32 };

// Where a filter applies. The first is for lf_chain_resolve_auto to decide.
typedef enum {
    LF_ON_DEFAULT,
    LF_ON_ALL,
    LF_ON_HITS,
    LF_ON_REST,
    LF_ON_PERSON,
    LF_ON_BACKGROUND
} lf_extent_choice;

typedef struct {
    const lf_filter *filter;
    double values[LF_MAX_PARAMETERS]; // a colour: 0xRRGGBB or LF_COLOR_AUTO; an asset: LF_NOT_GIVEN
    lf_asset *assets[LF_MAX_PARAMETERS]; // null for a picture that is a colour, or not given
    lf_extent_choice on;
    int pad; // pixels added around each box
} lf_step;

// The settings `on` and `pad`, which every filter but an outlining one has.
enum { LF_PLACING_COUNT = 2 };
extern const lf_parameter lf_placing[LF_PLACING_COUNT];

lf_step lf_step_default(const lf_filter *filter);

// The same step with another version of its filter. Values that were set carry over by name, as
// far as the new version takes them.
lf_step lf_step_carry_over(const lf_step *step, const lf_filter *filter);

// Whether it depends on where the people are; see filter/matte.h.
static inline bool lf_step_uses_matte(const lf_step *step)
{
    return step->on == LF_ON_PERSON || step->on == LF_ON_BACKGROUND;
}

// Whether the regions decide what the step touches.
static inline bool lf_step_uses_regions(const lf_step *step)
{
    return (step->filter->traits & LF_OUTLINES) || step->on == LF_ON_HITS || step->on == LF_ON_REST;
}

// Whether it applies only to some spans of each row.
static inline bool lf_step_has_spans(const lf_step *step)
{
    return lf_step_uses_regions(step) || lf_step_uses_matte(step) ||
           (step->filter->traits & LF_PLACED);
}

// Null past the last one.
const lf_parameter *lf_step_setting(const lf_step *step, int index);

// The index of the setting, or -1 and an error that lists them.
int lf_step_find_setting(const lf_step *step, const char *name, lf_error *error);

double lf_step_get(const lf_step *step, int index);
void lf_step_put(lf_step *step, int index, double value);

// The value of a parameter that the filter has, resolved as by lf_parameter_resolve.
double lf_step_value(const lf_step *step, const char *name);

// Whether it is an overlay on hits that was given no size and no place, and so covers each.
bool lf_step_fits_regions(const lf_step *step);

// Whether a setting is the same in two steps with one filter.
bool lf_step_same_setting(const lf_step *a, const lf_step *b, int index);

// A text that is refused changes nothing, and one such as threshold's `otsu` changes the filter.
// An asset is loaded into the store, which may be null if the text names none.
bool lf_step_read(lf_step *step, int index, const char *text, lf_filter_store *store,
                  lf_error *error);

// What a listing says of it in brackets: its range or its choices, and its default.
void lf_parameter_describe(const lf_parameter *parameter, char *text, size_t size);

// What lf_step_read would take for the setting. It lies in `buffer`, or in the store.
const char *lf_step_text(const lf_step *step, int index, char buffer[LF_SETTING_LENGTH]);

// Fails if its values leave the filter nothing to do.
bool lf_step_check(const lf_step *step, lf_error *error);

int lf_choice_count(const lf_parameter *parameter);
