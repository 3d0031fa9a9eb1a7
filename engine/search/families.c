#include "search/families.h"

void lf_family_add(lf_family *family, int index, const lf_pattern *pattern)
{
    const lf_size size = {pattern->width, pattern->height};
    const lf_size smallest = family->count ? family->smallest : size, largest = family->largest;
    family->smallest =
        (lf_size){FFMIN(smallest.width, size.width), FFMIN(smallest.height, size.height)};
    family->largest =
        (lf_size){FFMAX(largest.width, size.width), FFMAX(largest.height, size.height)};
    family->members[family->count++] = index;
}

static bool are_similar(int shortest, int longest)
{
    const int always = 32; // any tile has room for this much
    return longest <= FFMAX(shortest * 3 / 2, always);
}

static bool can_take(lf_family family, const lf_pattern *pattern)
{
    if (family.count == LF_MOST_MEMBERS)
        return false;
    lf_family_add(&family, 0, pattern);
    return are_similar(family.smallest.width, family.largest.width) &&
           are_similar(family.smallest.height, family.largest.height);
}

bool lf_families_of(lf_families *families, const lf_search_plan *plan, int shift, const int *kinds,
                    lf_error *error)
{
    for (int i = 0; i < plan->pattern_count; i++) {
        const lf_pattern *pattern = &plan->patterns[i];
        if (pattern->shift != shift)
            continue;
        int home = 0;
        while (home < families->count &&
               ((kinds && kinds[families->items[home].members[0]] != kinds[i]) ||
                lf_plan_method(plan, families->items[home].members[0]) != lf_plan_method(plan, i) ||
                !can_take(families->items[home], pattern)))
            home++;
        if (home == families->count && !lf_list_push(families, (lf_family){0}, error))
            return false;
        lf_family_add(&families->items[home], i, pattern);
    }
    return true;
}
