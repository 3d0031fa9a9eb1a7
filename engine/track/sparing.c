#include "track/sparing.h"

int lf_spared_find(const lf_spared *spared, int64_t id)
{
    int place = spared->count - 1;
    while (place >= 0 && spared->ids[place] != id)
        place--;
    return place;
}

void lf_sparing_apply(lf_sparing *sparing, const lf_spared *spared, lf_region *region)
{
    const int place = region->is_confusable ? -1 : lf_spared_find(spared, region->id);
    region->is_spared = place >= 0;
    if (region->is_spared)
        sparing->was_spared[place] = true;
}

void lf_tell_of_ended_sparing(const lf_spared *spared, const lf_timeline_entry *entry,
                              const lf_labels *labels, lf_notifier notifier)
{
    static const char *const causes[] = {
        [LF_AT_CUT] = "at a scene cut",
        [LF_AT_CROSSING] = "where another comes close enough to be confused with it",
        [LF_AT_CHANGE] = "where it suddenly moves or looks different"};
    for (int i = 0; i < entry->breaks.count; i++) {
        const lf_break *ended = &entry->breaks.items[i];
        if (lf_spared_find(spared, ended->id) < 0 || lf_spared_find(spared, ended->successor) >= 0)
            continue;
        const char *name = labels->items[ended->label].name;
        if (ended->successor)
            lf_warn(notifier,
                    "the sparing of %s %" PRId64 " ends at %.2f s, %s; it is hidden again as id "
                    "%" PRId64 ", which may be another",
                    name, ended->id, entry->frame.time, causes[ended->cause], ended->successor);
        else
            lf_warn(notifier, "the sparing of %s %" PRId64 " ends at %.2f s, %s", name, ended->id,
                    entry->frame.time, causes[ended->cause]);
    }
}

void lf_sparing_conclude(const lf_sparing *sparing, const lf_spared *spared, lf_notifier notifier)
{
    for (int i = 0; i < spared->count; i++)
        if (!sparing->was_spared[i])
            lf_warn(notifier,
                    "{{spare}} %" PRId64
                    " has no effect: nothing with that id was found apart from "
                    "others, and a box is never spared",
                    spared->ids[i]);
}
