// The commands that edit the user's boxes.
#include "studio/commands/commands.h"

#include "cli/records.h"
#include "settings/box_file.h"

#include <libavutil/avstring.h>

void show_boxes(studio *self)
{
    list_box_tracks(&self->view.boxes, &self->boxes.current, self->transport.source.start,
                    av_q2d(av_inv_q(self->transport.info.frame_rate)));
}

bool change_with_boxes(studio *self, studio_setup *wanted, lf_boxes *boxes, lf_error *error)
{
    if (boxes)
        boxes->edition = ++self->boxes.last_edition;
    wanted->settings.boxes = boxes;
    if (!studio_change(self, wanted, error))
        return false;
    lf_boxes_free(&self->boxes.current);
    self->boxes.current = boxes ? *boxes : (lf_boxes){0};
    if (boxes)
        *boxes = (lf_boxes){0};
    self->setup.settings.boxes = boxes ? &self->boxes.current : NULL;
    show_boxes(self);
    return true;
}

// Takes `edited` over, and puts it in effect unless making it has failed.
static bool change_boxes(studio *self, lf_boxes *edited, bool ok, lf_error *error)
{
    studio_setup wanted = self->setup;
    const lf_filter *kept = NULL;
    ok = ok && prepare_for_regions(self, &wanted.chain, &kept, error) &&
         change_with_boxes(self, &wanted, edited, error);
    if (ok && kept)
        studio_tell(self, "%s stays on the whole picture until you set on=hits", kept->name);
    lf_boxes_free(edited);
    return ok;
}

static bool append_box(lf_boxes *boxes, const char *text, int64_t id, lf_error *error)
{
    if (!parse_box(NULL, text, boxes, error))
        return lf_fail_usage(error, "a box is X,Y,W,H in pixels, perhaps with @START-END, not '%s'",
                             text);
    boxes->items.items[boxes->items.count - 1].region.id = id;
    return true;
}

// Copies the boxes, and gives the id that the text names.
static bool begin_edit(const studio *self, const char *text, lf_boxes *edited, int64_t *id,
                       lf_error *error)
{
    const lf_boxes *boxes = &self->boxes.current;
    bool is_known = false;
    if (parse_int64(&(option_spec){.min = 1, .max = 1e15}, text, id, error))
        for (int i = 0; i < boxes->items.count; i++)
            is_known |= boxes->items.items[i].region.id == *id;
    return (is_known || lf_fail(error, "no box has the id '%s'; 'boxes' lists them", text)) &&
           lf_boxes_copy(edited, boxes, error);
}

static void drop_id(lf_boxes *boxes, int64_t id)
{
    int kept = 0;
    for (int i = 0; i < boxes->items.count; i++)
        if (boxes->items.items[i].region.id != id)
            boxes->items.items[kept++] = boxes->items.items[i];
    boxes->items.count = kept;
}

bool add_box(studio *self, command_call *call, lf_error *error)
{
    lf_boxes edited = {0};
    const int64_t id = lf_boxes_last_given_id(&self->boxes.current) + 1;
    const bool ok = lf_boxes_copy(&edited, &self->boxes.current, error) &&
                    append_box(&edited, call->arguments[0], id, error);
    json_object_set_new(call->answer, "id", json_integer(id));
    return change_boxes(self, &edited, ok, error);
}

bool set_box(studio *self, command_call *call, lf_error *error)
{
    lf_boxes edited = {0};
    int64_t id = 0;
    const bool ok = begin_edit(self, call->arguments[0], &edited, &id, error);
    drop_id(&edited, id);
    return change_boxes(self, &edited, ok && append_box(&edited, call->arguments[1], id, error),
                        error);
}

bool move_box(studio *self, command_call *call, lf_error *error)
{
    lf_boxes edited = {0};
    int64_t id = 0;
    double right = 0, down = 0;
    bool ok = read_number(call->arguments[1], -LF_MAX_SIDE, LF_MAX_SIDE, &right, error) &&
              read_number(call->arguments[2], -LF_MAX_SIDE, LF_MAX_SIDE, &down, error) &&
              begin_edit(self, call->arguments[0], &edited, &id, error);
    const lf_point by = {round(right), round(down)};
    for (int i = 0; ok && i < edited.items.count; i++) {
        lf_region *region = &edited.items.items[i].region;
        if (region->id != id)
            continue;
        region->bounds.x += (int)by.x;
        region->bounds.y += (int)by.y;
        region->corners = lf_quad_shift(region->corners, by);
        ok = FFMAX(abs(region->bounds.x), abs(region->bounds.y)) < BOX_REACH ||
             lf_fail(error, "that is too far from the picture");
    }
    return change_boxes(self, &edited, ok, error);
}

bool remove_box(studio *self, command_call *call, lf_error *error)
{
    lf_boxes edited = {0};
    int64_t id = 0;
    const bool ok = begin_edit(self, call->arguments[0], &edited, &id, error);
    drop_id(&edited, id);
    return change_boxes(self, &edited, ok, error);
}

bool list_boxes(studio *self, command_call *call, lf_error *error)
{
    const box_tracks *tracks = &self->view.boxes;
    json_t *list = json_array();
    for (int i = tracks->count - 1; i >= 0; i--) {
        const box_track *own = &tracks->items[i];
        // JSON has no infinity, so an open end is null.
        json_array_append_new(list, json_pack("{sI si si si si so? so?}", "id", (json_int_t)own->id,
                                              "x", own->bounds.x, "y", own->bounds.y, "w",
                                              own->bounds.w, "h", own->bounds.h, "start",
                                              json_real(own->start), "end", json_real(own->end)));
    }
    if (tracks->has_more)
        studio_tell(self, "only the last %d boxes are listed", MOST_BOX_TRACKS);
    return json_object_set_new(call->answer, "boxes", list) == 0 || lf_fail_memory(error);
}

bool save_boxes(studio *self, command_call *call, lf_error *error)
{
    char path[PATH_MAX];
    unused_name(path, "boxes", "jsonl");
    if (!self->setup.settings.boxes)
        return lf_fail(error, "there are no boxes");
    if (!box_file_save(&self->boxes.current, path, error))
        return false;
    av_strlcpy(self->boxes.saved_path, path, sizeof self->boxes.saved_path);
    self->boxes.saved_edition = self->boxes.current.edition;
    studio_announce(self, "saved %s; use it with --boxes", path);
    json_object_set_new(call->answer, "file", json_text(path));
    return true;
}

bool save_changed_boxes(studio *self, lf_error *error)
{
    return self->boxes.saved_edition == self->boxes.current.edition ||
           !self->setup.settings.boxes || save_boxes(self, &(command_call){0}, error);
}
