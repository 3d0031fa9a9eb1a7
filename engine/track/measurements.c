#include "track/measurements.h"

#include "track/resemblance.h"

enum { LOOK_SAMPLES = 3 };

void lf_measurements_free(lf_measurements *measurements)
{
    free(measurements->relocations.items);
    free(measurements->looks.items);
    free(measurements->resemblances.items);
    *measurements = (lf_measurements){0};
}

static bool fetch_pixels(lf_lazy_frame *self, lf_error *error)
{
    return self->pixels || (self->pixels = self->lookup.get(self->lookup.user, self->entry, error));
}

static bool are_same_place(const lf_region *a, const lf_region *b)
{
    const lf_quad first = lf_region_outline(a), second = lf_region_outline(b);
    bool same = a->label == b->label && a->variant == b->variant && a->scale == b->scale &&
                lf_rect_equal(a->bounds, b->bounds);
    for (int i = 0; same && i < LF_COUNT(first.corners); i++)
        same =
            first.corners[i].x == second.corners[i].x && first.corners[i].y == second.corners[i].y;
    return same;
}

// Null if it is not known.
static const lf_region *recall_relocation(const lf_measurements *known, const lf_region *from)
{
    for (int i = 0; i < known->relocations.count; i++)
        if (are_same_place(&known->relocations.items[i].from, from))
            return &known->relocations.items[i].to;
    return NULL;
}

// False, with no change, unless all are known. The regions keep what their tracks say of them.
static bool recall_relocations(const lf_measurements *known, const lf_labels *labels,
                               lf_regions *regions)
{
    lf_region *const end = regions->items + regions->count;
    for (const lf_region *region = regions->items; region < end; region++)
        if (labels->items[region->label].needs_pixels && !recall_relocation(known, region))
            return false;
    for (lf_region *region = regions->items; region < end; region++) {
        if (!labels->items[region->label].needs_pixels)
            continue;
        const lf_region *to = recall_relocation(known, region);
        region->bounds = to->bounds;
        region->corners = to->corners;
        region->has_corners = to->has_corners;
        region->scale = to->scale;
        region->score = to->score;
    }
    return true;
}

bool lf_measure_relocations(lf_lazy_frame *frame, lf_detectors *detectors,
                            const lf_search_options *search, lf_regions *regions, lf_error *error)
{
    lf_measurements *known = frame->known;
    if (recall_relocations(known ? known : &(lf_measurements){0}, lf_detectors_labels(detectors),
                           regions))
        return true;
    lf_regions before = {0};
    bool ok = (!known || lf_list_append(&before, regions, error)) && fetch_pixels(frame, error) &&
              lf_detectors_relocate(detectors, frame->pixels, regions, search, error);
    for (int i = 0; ok && known && i < before.count; i++)
        ok = lf_list_push(&known->relocations,
                          ((lf_relocation){before.items[i], regions->items[i]}), error);
    free(before.items);
    return ok;
}

bool lf_measure_look(lf_lazy_frame *frame, lf_rect bounds, lf_thumbnail *look, lf_error *error)
{
    lf_measurements *known = frame->known;
    for (int i = 0; known && i < known->looks.count; i++) {
        if (lf_rect_equal(known->looks.items[i].bounds, bounds)) {
            *look = known->looks.items[i].look;
            return true;
        }
    }
    return fetch_pixels(frame, error) &&
           lf_thumbnail_take(look, frame->pixels, bounds, LOOK_SAMPLES, error) &&
           (!known || lf_list_push(&known->looks, ((lf_measured_look){bounds, *look}), error));
}

bool lf_measure_resemblance(lf_lazy_frame *frame, const lf_thumbnail *pattern, lf_rect *box,
                            bool *is_found, lf_error *error)
{
    lf_measurements *known = frame->known;
    for (int i = 0; known && i < known->resemblances.count; i++) {
        const lf_measured_resemblance *own = &known->resemblances.items[i];
        if (lf_rect_equal(own->from, *box) &&
            memcmp(&own->pattern, pattern, sizeof *pattern) == 0) {
            *box = own->to;
            *is_found = own->is_found;
            return true;
        }
    }
    const lf_rect from = *box;
    return fetch_pixels(frame, error) &&
           lf_find_resemblance(pattern, frame->pixels, box, is_found, error) &&
           (!known ||
            lf_list_push(&known->resemblances,
                         ((lf_measured_resemblance){*pattern, from, *box, *is_found}), error));
}
