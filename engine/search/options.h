// How templates and faces are searched for.
#pragma once

#include "search/pattern.h"

enum { LF_DEFAULT_MAX_HITS = 256 };

typedef enum {
    LF_SEARCH_EXACT, // every position
    LF_SEARCH_FAST,  // from coarse to fine
} lf_search_mode;

// Degrees, clockwise as seen.
typedef struct {
    double range[2];
    bool is_set;
} lf_angles;

#define LF_FAINTEST_FACE 0.3 // the score from which one is kept near where it was

typedef enum { LF_FACE_BOX, LF_FACE_ELLIPSE } lf_face_shape;

// For the kinds of thing that are asked for by name, and need no template.
typedef struct {
    unsigned wanted;   // a set; see lf_kind_named
    double face_score; // 0 is the usual one
    lf_face_shape face_shape;
} lf_kind_options;

typedef struct {
    lf_kind_options kinds;
    lf_method method;
    lf_search_mode mode;
    double min_score;  // 0 is the method's usual one
    double keep_score; // near where an instance was; 0 follows `min_score`
    int max_hits;      // for each template and frame
    lf_rect area;      // all zeros is the whole picture
    double scales[2];  // the smallest and the largest; zeros mean 1, or in perspective any
    lf_angles angles;
    bool perspective;
    bool match_color;
    bool second_opinion; // another method looks too, but only for misses
    bool without_reuse;  // for timing: every frame is searched in full
} lf_search_options;

const char *lf_method_name(lf_method method);

// With the zeros above filled in.
double lf_min_score(const lf_search_options *options);
double lf_keep_score(const lf_search_options *options);

static inline bool lf_search_gives_corners(const lf_search_options *options)
{
    return options->angles.is_set || options->perspective;
}

// Whether they differ in nothing but the two scores and the kinds.
bool lf_search_alike(const lf_search_options *a, const lf_search_options *b);
bool lf_kind_options_equal(const lf_kind_options *a, const lf_kind_options *b);

// A field that a template may have for itself.
typedef struct {
    size_t offset, size;
} lf_own_setting;

enum { LF_OWN_SETTINGS = 7 };
extern const lf_own_setting lf_own_settings[LF_OWN_SETTINGS];

// All zeros is none.
typedef struct {
    bool has[LF_OWN_SETTINGS];
    lf_search_options values;
} lf_own_options;

bool lf_own_options_any(const lf_own_options *own);
bool lf_own_options_equal(const lf_own_options *a, const lf_own_options *b);

// The general scores do not carry over to another method.
lf_search_options lf_own_options_apply(const lf_own_options *own, const lf_search_options *general);
