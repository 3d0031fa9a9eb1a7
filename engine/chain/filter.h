// The catalogue of filters, made from the declarations in kernels/filters/.
#pragma once

#include <stdbool.h>

enum { LF_MAX_PARAMETERS = 4 };

typedef enum { LF_PARAMETER_NUMBER, LF_PARAMETER_COLOR } lf_parameter_type;

typedef struct {
    const char *name, *help;
    const char *initial; // as a user would type it
    lf_parameter_type type;
    int min, max;
} lf_parameter;

typedef enum {
    LF_DISCARDS_CHROMA = 1, // the result does not depend on the chroma that comes in
    LF_OUTLINES = 2,        // applies to the border of each box, as thick as its `width`
    LF_HIDES = 4,           // applies to the boxes unless told otherwise
    LF_READS_AREA = 8,      // around each pixel, and so begins a new pass
} lf_filter_trait;

typedef struct {
    const char *name, *help;
    const char *source;
    int index; // in the catalogue
    unsigned traits;
    lf_parameter parameters[LF_MAX_PARAMETERS + 1]; // up to the first without a name
} lf_filter;

// Null past the last filter.
const lf_filter *lf_filter_at(int index);

// Ignores case and knows the other common spellings. Null if there is no such filter.
const lf_filter *lf_filter_find(const char *name);

// The index of the parameter, or -1.
int lf_filter_find_parameter(const lf_filter *filter, const char *name);
