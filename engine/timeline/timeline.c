#include "timeline/timeline.h"

bool lf_entry_add_shortfall(lf_timeline_entry *entry, const lf_shortfall *shortfall,
                            lf_error *error)
{
    if (entry->shortfall || !shortfall || !shortfall->cause[0])
        return true;
    if ((entry->shortfall = lf_alloc(1, sizeof *shortfall, error)))
        *entry->shortfall = *shortfall;
    return entry->shortfall != NULL;
}

lf_said lf_what_is_said(const lf_label *label, const lf_timeline_entry *entry,
                        const lf_region *region)
{
    lf_said said;
    said.text[0] = '\0';
    if (label && label->has_text && region->state == LF_FOUND)
        lf_match_text(said.text, sizeof said.text, entry->page, region);
    return said;
}

static void *trimmed(void *items, int count, int *capacity, size_t size)
{
    void *smaller = count < *capacity ? reallocarray(items, (size_t)count + !count, size) : NULL;
    *capacity = count;
    return smaller ? smaller : items;
}

void lf_entry_trim(lf_timeline_entry *entry)
{
    lf_regions *regions = &entry->regions;
    lf_misses *misses = &entry->misses;
    regions->items = trimmed(regions->items, regions->count, &regions->capacity, sizeof(lf_region));
    misses->items = trimmed(misses->items, misses->count, &misses->capacity, sizeof(lf_miss));
}

void lf_entry_free(lf_timeline_entry *entry)
{
    free(entry->regions.items);
    free(entry->misses.items);
    free(entry->breaks.items);
    free(entry->shortfall);
    lf_page_release(&entry->page);
    *entry = (lf_timeline_entry){0};
}

lf_timeline_entry lf_timeline_take(lf_timeline *timeline)
{
    lf_timeline_entry *entries = timeline->entries.items, oldest = entries[timeline->taken++];
    // Moving up only when half of the list is gone keeps the cost for each entry constant.
    if (2 * timeline->taken >= timeline->entries.count) {
        timeline->entries.count -= timeline->taken;
        timeline->settled -= timeline->taken;
        memmove(entries, entries + timeline->taken,
                (size_t)timeline->entries.count * sizeof oldest);
        timeline->taken = 0;
    }
    return oldest;
}

void lf_timeline_free(lf_timeline *timeline)
{
    for (int i = timeline->taken; i < timeline->entries.count; i++)
        lf_entry_free(&timeline->entries.items[i]);
    free(timeline->entries.items);
    free(timeline->labels.items);
}
