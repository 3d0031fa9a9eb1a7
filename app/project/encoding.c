#include "project/encoding.h"

#include "settings/box_file.h"

#include <libavutil/avstring.h>
#include <libavutil/bprint.h>

// In a track's text, a stay has these numbers, and then eight for the corners of a quad.
enum { PAUSE, LENGTH, X, Y, WIDTH, HEIGHT, FLAGS, STAY_NUMBERS };
enum { SHAPE_FACTOR = LF_STATE_COUNT, CONFUSABLE_FACTOR = SHAPE_FACTOR * LF_SHAPE_COUNT };

static json_t *encode_rect(lf_rect rect)
{
    return json_pack("[iiii]", rect.x, rect.y, rect.w, rect.h);
}

static bool is_valid_rect(lf_rect rect)
{
    return llabs(rect.x) <= BOX_REACH && llabs(rect.y) <= BOX_REACH && rect.w > 0 && rect.h > 0 &&
           rect.w <= BOX_REACH && rect.h <= BOX_REACH;
}

static bool decode_rect(json_t *value, lf_rect *rect)
{
    return json_unpack(value, "[iiii!]", &rect->x, &rect->y, &rect->w, &rect->h) == 0 &&
           is_valid_rect(*rect);
}

static bool is_valid_span(double start, double end)
{
    return start >= -PROJECT_LATEST_TIME && start <= end && end <= PROJECT_LATEST_TIME;
}

static bool decode_name(char name[LF_TRACK_NAME_SIZE], const char *text)
{
    return av_strlcpy(name, text, LF_TRACK_NAME_SIZE) < LF_TRACK_NAME_SIZE;
}

// A JSON number for each would take several times as long to read.
static json_t *encode_track(const lf_recorded_track *track)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    long long time = 0;
    for (const lf_stay *stay = track->stays; stay < track->stays + track->count; stay++) {
        const long long start = llround(stay->start * 1e6), end = llround(stay->end * 1e6);
        const lf_rect box = stay->bounds;
        av_bprintf(&text, "%s%lld %lld %d %d %d %d %d", text.len ? ", " : "", start - time,
                   end - start, box.x, box.y, box.w, box.h,
                   (int)stay->state + SHAPE_FACTOR * (int)stay->shape +
                       CONFUSABLE_FACTOR * stay->is_confusable);
        for (int i = 0; stay->shape == LF_QUAD && i < 4; i++)
            av_bprintf(&text, " %d %d", stay->corners[i][0], stay->corners[i][1]);
        time = end;
    }
    json_t *value =
        av_bprint_is_complete(&text)
            ? json_pack("{sI sI ss ss}", "id", (json_int_t)track->id, "successor",
                        (json_int_t)track->successor, "name", track->name, "boxes", text.str)
            : NULL;
    av_bprint_finalize(&text, NULL);
    return value;
}

static bool read_numbers(const char **text, long long *numbers, int count, long long limit)
{
    for (int i = 0; i < count; i++) {
        char *end = NULL;
        numbers[i] = strtoll(*text, &end, 10);
        if (end == *text || numbers[i] < -limit || numbers[i] > limit)
            return false;
        *text = end;
    }
    return true;
}

static bool decode_stay(const char **text, long long *time, bool is_first, lf_stay *stay)
{
    long long numbers[STAY_NUMBERS], corners[8] = {0};
    if (!read_numbers(text, numbers, X, (long long)(PROJECT_LATEST_TIME * 1e6)) ||
        !read_numbers(text, numbers + X, STAY_NUMBERS - X, BOX_REACH) ||
        (numbers[PAUSE] < 0 && !is_first) || numbers[LENGTH] <= 0 || numbers[FLAGS] < 0 ||
        numbers[FLAGS] >= 2LL * CONFUSABLE_FACTOR)
        return false;
    *time += numbers[PAUSE] + numbers[LENGTH];
    *stay = (lf_stay){(double)(*time - numbers[LENGTH]) / 1e6,
                      (double)*time / 1e6,
                      {(int)numbers[X], (int)numbers[Y], (int)numbers[WIDTH], (int)numbers[HEIGHT]},
                      .shape = (lf_region_shape)(numbers[FLAGS] % CONFUSABLE_FACTOR / SHAPE_FACTOR),
                      .state = (lf_region_state)(numbers[FLAGS] % SHAPE_FACTOR),
                      .is_confusable = numbers[FLAGS] >= CONFUSABLE_FACTOR};
    const bool ok = stay->shape != LF_QUAD ||
                    read_numbers(text, corners, 8, (long long)BOX_REACH * LF_CORNER_STEPS);
    for (int i = 0; i < 8; i++)
        stay->corners[i / 2][i % 2] = (int)corners[i];
    return ok && is_valid_rect(stay->bounds) && is_valid_span(stay->start, stay->end);
}

static bool decode_track(lf_recorded_tracks *tracks, json_t *value, lf_error *error)
{
    json_int_t id = 0, successor = 0;
    const char *name = NULL, *text = NULL;
    lf_recorded_track like = {0};
    if (json_unpack(value, "{sI sI ss ss}", "id", &id, "successor", &successor, "name", &name,
                    "boxes", &text) != 0 ||
        !decode_name(like.name, name) || id <= 0)
        return lf_fail(error, "a track is incomplete");
    like.id = id;
    like.successor = successor;
    int room = 1;
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        room++;
    lf_recorded_track *track = lf_recorded_track_create(&like, room, error);
    if (!lf_recorded_tracks_add(tracks, track, error))
        return false;
    for (long long time = 0; track->count < room; track->count++)
        if (!decode_stay(&text, &time, track->count == 0, &track->stays[track->count]) ||
            *text++ != (track->count + 1 < room ? ',' : '\0'))
            return lf_fail(error, "the track %lld has a box that makes no sense", id);
    return true;
}

static json_t *encode_layer(const layer *own)
{
    json_t *tracks = json_array(), *list = json_array();
    bool ok = true;
    // One that is not complete is searched again anyway.
    for (int i = 0; own->is_complete && i < own->tracks.count; i++)
        ok &= json_array_append_new(tracks, encode_track(own->tracks.items[i])) == 0;
    for (int i = 0; own->is_complete && i < own->doubts.count; i++) {
        const doubt *each = &own->doubts.items[i];
        ok &= json_array_append_new(list, json_pack("{ss ss sf sf so}", "kind",
                                                    doubt_kind_name(each->kind), "name", each->name,
                                                    "start", each->start, "end", each->end, "box",
                                                    encode_rect(each->box))) == 0;
    }
    json_t *value =
        json_pack("{sb so so}", "complete", own->is_complete, "tracks", tracks, "doubts", list);
    if (!ok)
        json_decref(value);
    return ok ? value : NULL;
}

static bool decode_doubt(doubts *list, json_t *value, lf_error *error)
{
    const char *kind = NULL, *name = NULL;
    json_t *box = NULL;
    doubt own = {0};
    const bool ok = json_unpack(value, "{ss ss sF sF so}", "kind", &kind, "name", &name, "start",
                                &own.start, "end", &own.end, "box", &box) == 0;
    while (ok && own.kind < DOUBT_SPARING && strcmp(kind, doubt_kind_name(own.kind)) != 0)
        own.kind++;
    return ((ok && own.kind < DOUBT_SPARING && decode_name(own.name, name) &&
             decode_rect(box, &own.box) && is_valid_span(own.start, own.end)) ||
            lf_fail(error, "a doubt is incomplete")) &&
           lf_list_push(list, own, error);
}

static bool decode_layer(project *self, json_t *value, lf_error *error)
{
    json_t *tracks = NULL, *list = NULL;
    int is_complete = 0;
    if (json_unpack(value, "{sb so so}", "complete", &is_complete, "tracks", &tracks, "doubts",
                    &list) != 0 ||
        !json_is_array(tracks))
        return lf_fail(error, "a search is incomplete");
    if (!lf_list_push(&self->layers, (layer){.is_complete = is_complete}, error))
        return false;
    layer *own = &self->layers.items[self->layers.count - 1];
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(tracks); i++)
        ok = decode_track(&own->tracks, json_array_get(tracks, i), error);
    for (size_t i = 0; ok && i < json_array_size(list); i++)
        ok = decode_doubt(&own->doubts, json_array_get(list, i), error);
    return ok;
}

static json_t *encode_edit(const edit *own)
{
    json_t *track =
        own->kind < EDIT_BOX
            ? json_pack("{ss sf sf sf so}", "name", own->name, "start", own->track_start, "end",
                        own->track_end, "time", own->time, "box", encode_rect(own->bounds))
            : NULL;
    return json_pack("{ss sf sf so* so*}", "edit", edit_kind_name(own->kind), "start", own->start,
                     "end", own->end, "track", track, "place",
                     own->kind <= EDIT_BOX ? encode_rect(own->place) : NULL);
}

static bool decode_edited_track(edit *own, json_t *value)
{
    const char *name = NULL;
    json_t *bounds = NULL;
    return json_unpack(value, "{ss sF sF sF so}", "name", &name, "start", &own->track_start, "end",
                       &own->track_end, "time", &own->time, "box", &bounds) == 0 &&
           decode_name(own->name, name) && decode_rect(bounds, &own->bounds) &&
           is_valid_span(own->track_start, own->track_end);
}

static bool decode_edit(project *self, json_t *value, lf_error *error)
{
    const char *kind = NULL;
    json_t *track = NULL, *place = NULL;
    edit own = {0};
    const bool ok = json_unpack(value, "{ss sF sF s?o s?o}", "edit", &kind, "start", &own.start,
                                "end", &own.end, "track", &track, "place", &place) == 0;
    while (ok && own.kind < EDIT_KINDS && strcmp(kind, edit_kind_name(own.kind)) != 0)
        own.kind++;
    return ((ok && own.kind < EDIT_KINDS && is_valid_span(own.start, own.end) &&
             (own.kind >= EDIT_BOX || decode_edited_track(&own, track)) &&
             (own.kind > EDIT_BOX || decode_rect(place, &own.place))) ||
            lf_fail(error, "an edit is incomplete")) &&
           lf_list_push(&self->edits, own, error);
}

static const char *const selection_names[SELECTION_KINDS] = {"template", "thing", "text"};

static json_t *encode_selection(const selection_ref *own)
{
    return json_pack("{ss sf so}", "as", selection_names[own->kind], "time", own->time, "box",
                     encode_rect(own->area));
}

static bool decode_selection(project *self, json_t *value, lf_error *error)
{
    const char *kind = NULL;
    json_t *area = NULL;
    selection_ref own = {0};
    const bool ok =
        json_unpack(value, "{ss sF so}", "as", &kind, "time", &own.time, "box", &area) == 0;
    while (ok && own.kind < SELECTION_KINDS && strcmp(kind, selection_names[own.kind]) != 0)
        own.kind++;
    return ((ok && own.kind < SELECTION_KINDS && decode_rect(area, &own.area) &&
             is_valid_span(own.time, own.time)) ||
            lf_fail(error, "a selection is incomplete")) &&
           lf_list_push(&self->selections, own, error);
}

json_t *encode_project(const project *self, const char *video, lf_error *error)
{
    json_t *selections = json_array(), *layers = json_array(), *list = json_array();
    bool ok = true;
    for (int i = 0; i < self->selections.count; i++)
        ok &= json_array_append_new(selections, encode_selection(&self->selections.items[i])) == 0;
    for (int i = 0; i < self->edits.count; i++)
        ok &= json_array_append_new(list, encode_edit(&self->edits.items[i])) == 0;
    for (int i = 0; i < self->layers.count; i++)
        ok &= json_array_append_new(layers, encode_layer(&self->layers.items[i])) == 0;
    json_t *document =
        json_pack("{si s{ss ss ss sI sf sf si sb} sO ss* so so so}", "version", PROJECT_VERSION,
                  "input", "path", video, "fingerprint", self->fingerprint.samples, "content",
                  self->fingerprint.content, "modified", (json_int_t)self->fingerprint.modified,
                  "start", self->start, "duration", self->duration, "stream", self->stream - 1,
                  "deinterlace", self->deinterlace, "settings", self->settings, "boxes",
                  self->boxes, "selections", selections, "edits", list, "searches", layers);
    if (ok && document)
        return document;
    json_decref(document);
    (void)lf_fail(error, "a project cannot hold %s, whose name is not UTF-8, or memory has run out",
                  video);
    return NULL;
}

static bool decode_each(project *self, json_t *list,
                        bool (*decode)(project *, json_t *, lf_error *), lf_error *error)
{
    bool ok = json_is_array(list) || lf_fail(error, "a list is missing");
    for (size_t i = 0; ok && i < json_array_size(list); i++)
        ok = decode(self, json_array_get(list, i), error);
    return ok;
}

bool decode_project(project *self, json_t *document, lf_error *error)
{
    const char *video = NULL, *samples = NULL, *content = "", *boxes = NULL;
    json_int_t modified = 0;
    json_t *settings = NULL, *selections = NULL, *list = NULL, *layers = NULL;
    json_error_t status;
    int deinterlace = 0;
    if (json_unpack_ex(document, &status, 0, "{s{ss ss s?s s?I sF sF si sb} so s?s so so so}",
                       "input", "path", &video, "fingerprint", &samples, "content", &content,
                       "modified", &modified, "start", &self->start, "duration", &self->duration,
                       "stream", &self->stream, "deinterlace", &deinterlace, "settings", &settings,
                       "boxes", &boxes, "selections", &selections, "edits", &list, "searches",
                       &layers) != 0)
        return lf_fail(error, "%s", status.text);
    if (!is_valid_span(0, self->start) || !is_valid_span(0, self->duration) || self->stream < -1 ||
        self->stream > UINT16_MAX)
        return lf_fail(error, "its part of the video makes no sense");
    self->stream++;
    self->deinterlace = deinterlace;
    self->settings = json_incref(settings);
    av_strlcpy(self->video, video, sizeof self->video);
    av_strlcpy(self->fingerprint.samples, samples, DIGEST_SIZE);
    av_strlcpy(self->fingerprint.content, content, DIGEST_SIZE);
    self->fingerprint.modified = modified;
    return (!boxes || (self->boxes = av_strdup(boxes)) || lf_fail_memory(error)) &&
           decode_each(self, selections, decode_selection, error) &&
           decode_each(self, list, decode_edit, error) &&
           decode_each(self, layers, decode_layer, error);
}
