// What a filter declares, and the catalogue made from the files in kernels/filters/.
#pragma once

#include "frame/format.h"

enum { LF_MAX_PARAMETERS = 8, LF_MAX_STAGES = 8 };

typedef enum {
    LF_PARAMETER_NUMBER,
    LF_PARAMETER_REAL,
    LF_PARAMETER_COLOR,
    LF_PARAMETER_CHOICE,
    // The values of these are assets; see filter/asset.h.
    LF_PARAMETER_PICTURE, // or else a colour
    LF_PARAMETER_CUBE,
    LF_PARAMETER_TEXT,
} lf_parameter_type;

typedef struct lf_asset lf_asset;

typedef struct {
    const char *name, *help;
    const char *initial; // as a user would type it
    lf_parameter_type type;
    bool has_auto; // as the name of the value 0
    double min, max;
    double usual; // what `auto` stands for where nothing else decides, or 0 if the filter knows
    const char *choices;     // separated by '|'; the value counts them from 0
    lf_asset *initial_asset; // only in a user's filter
} lf_parameter;

static inline bool lf_parameter_is_numeric(const lf_parameter *parameter)
{
    return parameter->type == LF_PARAMETER_NUMBER || parameter->type == LF_PARAMETER_REAL;
}

// With `auto` replaced by the usual value.
static inline double lf_parameter_resolve(const lf_parameter *parameter, double value)
{
    return value == 0 ? parameter->usual : value;
}

static inline bool lf_parameter_takes_asset(const lf_parameter *parameter)
{
    return parameter->type >= LF_PARAMETER_PICTURE;
}

typedef enum {
    LF_DISCARDS_CHROMA = 1 << 0, // the result does not depend on the chroma that comes in
    LF_KEEPS_CHROMA = 1 << 1,
    LF_KEEPS_LUMA = 1 << 2,
    // Luma depends only on luma, and U and V each on itself in the same way. The host runs the body
    // for every value and the backends look it up, so it may be slow or use floating point.
    LF_TABULATED = 1 << 3,
    LF_OUTLINES = 1 << 4, // applies to the border of each box, as thick as its `width`
    LF_HIDES = 1 << 5,    // applies to the boxes unless told otherwise
    // What the filter reads besides its pixel; see kernels/pixel.h.
    LF_READS_AREA = 1 << 6,
    LF_READS_NEIGHBOURS = 1 << 7,
    LF_READS_WINDOW = 1 << 8,
    LF_READS_HISTOGRAM = 1 << 9,
    LF_READS_LAST_INPUT = 1 << 10,
    LF_READS_LAST_OUTPUT = 1 << 11,
    LF_FROM_USER = 1 << 12,    // runs only on OpenCL; see filter/user_filter.h
    LF_WHOLE_KERNEL = 1 << 13, // its body is a kernel's, with a work item for each pixel
    LF_COVERS = 1 << 14,       // applies everywhere, but may be there to hide something
    LF_MOVES = 1 << 15,        // moves the picture and the regions; see filter/chain.h
    LF_PLACED = 1 << 16,       // applies where `anchor`, `x` and `y` put its first parameter
    LF_WEIGHTED = 1 << 17,     // the table has the Gaussian weights of its `sigma`
    LF_MIXES_PLANES = 1 << 18, // its luma depends on chroma
    LF_OWN_LOOP = 1 << 19,     // the CPU runs a loop in simd/ in place of its body
    LF_FILLS_IN = 1 << 20,     // applies only to hits, and gets their depths; see lf_depths_make
    // These come after and before a step that uses the matte; see lf_chain_prepare.
    LF_BLENDS = 1 << 21,   // its last input is that step's input, and its last output the source
    LF_CLEARS = 1 << 22,   // mirrors the background into the people, only for that step to read
    LF_CONCEALS = 1 << 23, // paints each region from its two colours; see kernels/conceal.h

    LF_SERVES_MATTE = LF_BLENDS | LF_CLEARS,
    LF_READS_HISTORY = LF_READS_LAST_INPUT | LF_READS_LAST_OUTPUT,
    LF_NEVER_IN_PLACE = LF_READS_NEIGHBOURS | LF_READS_WINDOW | LF_READS_HISTORY | LF_WHOLE_KERNEL,
    LF_BEGINS_PASS = LF_NEVER_IN_PLACE | LF_READS_AREA | LF_READS_HISTOGRAM,
} lf_filter_trait;

// Among the traits: how many passes over the frame a filter takes, if more than one.
#define LF_STAGES(count) (((count)-1) << 24 | LF_READS_NEIGHBOURS)

typedef struct {
    const char *name; // as typed in a chain; a user's filter has its path
    const char *help;
    const char *symbol; // of a built-in filter, in C
    const char *source;
    int index; // in the catalogue
    unsigned traits;
    lf_size group;                                  // of a whole kernel
    lf_parameter parameters[LF_MAX_PARAMETERS + 1]; // up to the first without a name
} lf_filter;

static inline int lf_filter_stages(const lf_filter *filter)
{
    return (int)(filter->traits >> 24) + 1;
}

// Null past the last that users can name.
const lf_filter *lf_filter_at(int index);

// Any built-in one.
const lf_filter *lf_filter_of_index(int index);

// The one that has LF_BLENDS, or LF_CLEARS.
const lf_filter *lf_matte_filter(lf_filter_trait trait);

// The one with LF_CONCEALS that looks like this filter, or null.
const lf_filter *lf_concealing_filter(const lf_filter *filter);

// Ignores case and knows the other common spellings. Null if there is no such filter.
const lf_filter *lf_filter_find(const char *name);

int lf_filter_parameter_count(const lf_filter *filter);

// The index of the parameter, or -1.
int lf_filter_find_parameter(const lf_filter *filter, const char *name);

// What a built-in filter that reads only its pixel makes of one whose three samples are `value`.
lf_yuv lf_filter_evaluate(const lf_filter *filter, const int *arguments, const lf_format *format,
                          int value);
