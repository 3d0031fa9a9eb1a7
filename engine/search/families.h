// Patterns that are searched for together, because the same tiles suit them and can share one
// forward transform.
#pragma once

#include "search/searcher.h"

enum { LF_MOST_MEMBERS = 16 };

typedef struct {
    int members[LF_MOST_MEMBERS]; // their places in the plan
    int count;
    lf_size smallest, largest;
} lf_family;

typedef LF_LIST(lf_family) lf_families;

// Of the patterns of that shift. Only those of one method come together, and if there are `kinds`,
// of one kind.
bool lf_families_of(lf_families *families, const lf_search_plan *plan, int shift, const int *kinds,
                    lf_error *error);

// How many places its smallest pattern has in an area.
static inline lf_size lf_family_positions(const lf_family *family, lf_size area)
{
    return (lf_size){area.width - family->smallest.width + 1,
                     area.height - family->smallest.height + 1};
}

void lf_family_add(lf_family *family, int index, const lf_pattern *pattern);
