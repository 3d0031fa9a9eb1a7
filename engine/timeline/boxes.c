#include "timeline/boxes.h"

#include "core/setting_names.h"

#include <stdio.h>
#include <string.h>

int lf_boxes_label(lf_boxes *boxes, const char *name, lf_error *error)
{
    for (int i = 0; i < boxes->names.count; i++)
        if (strcmp(boxes->names.items[i], name) == 0)
            return i;
    char *copy = strdup(name);
    if ((boxes->names.count < LF_MAX_BOX_NAMES ||
         lf_fail(error, "boxes can have at most %d names", LF_MAX_BOX_NAMES)) &&
        (copy || lf_fail_memory(error)) && lf_list_push(&boxes->names, copy, error))
        return boxes->names.count - 1;
    free(copy);
    return -1;
}

lf_box_origin lf_box_origin_of(const lf_boxes *boxes, const lf_box *box)
{
    lf_box_origin origin;
    const lf_rect bounds = box->region.bounds;
    if (box->line)
        snprintf(origin.text, sizeof origin.text, "%.240s:%d", boxes->path, box->line);
    else
        snprintf(origin.text, sizeof origin.text, "%.64s %d,%d,%d,%d", lf_spell_setting("box").text,
                 bounds.x, bounds.y, bounds.w, bounds.h);
    return origin;
}

int64_t lf_boxes_last_given_id(const lf_boxes *boxes)
{
    int64_t last = 0;
    for (int i = 0; i < boxes->items.count; i++)
        last = FFMAX(last, boxes->items.items[i].region.id);
    return last;
}

bool lf_boxes_any_spared(const lf_boxes *boxes)
{
    bool any = false;
    for (int i = 0; boxes && i < boxes->items.count; i++)
        any |= boxes->items.items[i].region.is_spared;
    return any;
}

bool lf_boxes_copy(lf_boxes *copy, const lf_boxes *boxes, lf_error *error)
{
    copy->path = boxes->path;
    copy->edition = boxes->edition;
    for (int i = 0; i < boxes->names.count; i++)
        if (lf_boxes_label(copy, boxes->names.items[i], error) < 0)
            return false;
    return lf_list_append(&copy->items, &boxes->items, error);
}

void lf_boxes_free(lf_boxes *boxes)
{
    for (int i = 0; i < boxes->names.count; i++)
        free(boxes->names.items[i]);
    free(boxes->names.items);
    free(boxes->items.items);
    *boxes = (lf_boxes){0};
}
