#include "studio/sightings.h"

double sightings_share(const sightings *self, double time)
{
    return av_clipd((time - self->start) / (self->end - self->start), 0, 1);
}

void sightings_add(sightings *self, const lf_timeline_entry *entry)
{
    if (self->end <= self->start)
        return;
    // A file of joined pieces is longer than it says.
    self->end = fmax(self->end, entry->frame.time);
    unsigned colors = 0;
    for (int i = 0; i < entry->regions.count; i++) {
        const lf_region *region = &entry->regions.items[i];
        colors |= lf_region_is_seen(region) ? 1u << region->label % SIGHTING_COLORS : 0;
    }
    const double from = sightings_share(self, entry->frame.time),
                 to = sightings_share(self, entry->frame.time + entry->frame.duration);
    const int first = FFMIN((int)(from * SIGHTING_BINS), SIGHTING_BINS - 1);
    for (int bin = first; bin == first || bin < to * SIGHTING_BINS; bin++)
        self->seen[bin] |= (uint8_t)colors;
}
