#include "settings/box_file.h"

#include "cli/records.h"

static const double latest_time = 1e9;

static json_t *describe_corners(const lf_quad *quad)
{
    json_t *list = json_array();
    for (int i = 0; i < 4; i++)
        json_array_append_new(list, json_pack("[ff]", quad->corners[i].x, quad->corners[i].y));
    return list;
}

static json_t *describe_box(const lf_boxes *boxes, const lf_box *box)
{
    const lf_region *region = &box->region;
    return json_pack(
        "{so* so* so* so si si si si sf sf ss sI ss* so* so* so*}", "frame",
        box->frame >= 0 ? json_integer(box->frame) : NULL, "time",
        isnan(box->time) ? NULL : json_real(fmax(box->time, 0)), "until",
        lf_box_is_span(box) ? json_real(fmin(box->end, latest_time)) : NULL, "template",
        json_text(boxes->names.items[region->label]), "x", region->bounds.x, "y", region->bounds.y,
        "w", region->bounds.w, "h", region->bounds.h, "score", region->score, "scale",
        region->scale, "state", lf_state_name(region->state), "id", (json_int_t)region->id, "shape",
        region->is_ellipse ? lf_shape_name(LF_ELLIPSE) : NULL, "spared",
        region->is_spared ? json_true() : NULL, "key", box->is_key ? json_true() : NULL, "corners",
        region->has_corners ? describe_corners(&region->corners) : NULL);
}

bool box_file_save(const lf_boxes *boxes, const char *path, lf_error *error)
{
    lf_output_file file = {0};
    bool ok = lf_output_open(&file, path, LF_OUTPUT_NEW, error);
    for (int i = 0; ok && i < boxes->items.count; i++) {
        json_t *line = describe_box(boxes, &boxes->items.items[i]);
        char *text = json_dumps(line, JSON_COMPACT | JSON_REAL_PRECISION(15));
        ok = (text || lf_fail_memory(error)) && lf_output_write(&file, text, strlen(text), error) &&
             lf_output_write(&file, "\n", 1, error);
        free(text);
        json_decref(line);
    }
    return lf_output_close(&file, ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, error) && ok;
}
