#include "studio/box_tracks.h"

void number_boxes(lf_boxes *boxes)
{
    const int64_t last = lf_boxes_last_given_id(boxes);
    for (int i = 0; i < boxes->items.count; i++) {
        lf_region *region = &boxes->items.items[i].region;
        region->id = region->id ? region->id : last + i + 1;
    }
}

const box_track *find_box_track(const box_tracks *tracks, int64_t id)
{
    for (int i = tracks->count - 1; i >= 0; i--)
        if (tracks->items[i].id == id)
            return &tracks->items[i];
    return NULL;
}

void list_box_tracks(box_tracks *tracks, const lf_boxes *boxes, double start, double frame_seconds)
{
    tracks->count = 0;
    tracks->has_more = false;
    // From the end, so that a new box is always among them.
    for (int i = boxes->items.count - 1; i >= 0; i--) {
        const lf_box *box = &boxes->items.items[i];
        const double time =
            isnan(box->time) ? start + (double)box->frame * frame_seconds : box->time;
        box_track own = {box->region.id, box->region.bounds, time,
                         lf_box_is_span(box) ? box->end : time + frame_seconds,
                         lf_box_is_span(box)};
        const box_track *known = find_box_track(tracks, own.id);
        if (known)
            tracks->items[known - tracks->items] =
                (box_track){own.id, own.bounds, fmin(known->start, own.start),
                            fmax(known->end, own.end), false};
        else if (tracks->count < MOST_BOX_TRACKS)
            tracks->items[tracks->count++] = own;
        else
            tracks->has_more = true;
    }
}
