#include "detect/text/reader.h"

#include "core/clock.h"

// In pixels: the context that the detector gets around what is new, how far two boxes of one line
// may differ, and how far a window is expected to be dragged between two frames.
enum { CONTEXT = 16, LINE_GAP = 32, BOX_TOLERANCE = 4, LONGEST_DRAG = 24 };

// With less contrast, a line's pixels would be recognised in the noise of any background.
enum { FAINT_CONTRAST = 24 };

enum { MOST_SAMPLES = 2048, MOST_SAMPLE_BYTES = 32 << 20, MOST_SHIFT_SEARCHES = 8 };

// Typing adds at most that many characters between two readings, and changes few lines at once.
enum { MOST_TYPED = 24, LONGEST_FIRST_WORD = 4, MOST_TYPED_LINES = 4 };

struct lf_line_sample {
    lf_levels patch;
    lf_line_box box;     // within the patch
    lf_reading *reading; // null until it is read
    int busiest_column;  // where a wrong place shows soonest
    bool is_faint;
    int64_t last_update; // in which it was on the screen
};

static void free_sample(lf_line_sample *self)
{
    lf_reading_release(&self->reading);
    free(self->patch.samples);
    free(self);
}

static void free_lines(lf_shown_lines *lines)
{
    for (int i = 0; i < lines->count; i++)
        lf_reading_release(&lines->items[i].earlier);
    free(lines->items);
    *lines = (lf_shown_lines){0};
}

static void forget(lf_text_reader *reader)
{
    lf_changes_free(&reader->changes);
    free_lines(&reader->lines);
    while (reader->samples.count > 0)
        free_sample(reader->samples.items[--reader->samples.count]);
}

void lf_text_reader_free(lf_text_reader *reader)
{
    forget(reader);
    free(reader->samples.items);
    lf_ocr_destroy(&reader->ocr);
    *reader = (lf_text_reader){0};
}

static lf_line_box shifted(lf_line_box box, int right, int down)
{
    box.x += (float)right;
    box.y += (float)down;
    return box;
}

static lf_line_box box_of(const lf_shown_line *line)
{
    return shifted(line->sample->box, line->x, line->y);
}

lf_text_line lf_text_line_of(const lf_shown_line *line)
{
    return (lf_text_line){box_of(line), line->sample->reading, line->time};
}

static lf_rect patch_area(const lf_shown_line *line)
{
    return lf_rect_shift(line->sample->patch.bounds, line->x, line->y);
}

static bool shows(const lf_text_reader *self, const lf_line_sample *sample, int x, int y)
{
    return !sample->is_faint &&
           lf_levels_show(self->changes.now, &sample->patch, x, y, sample->busiest_column);
}

static bool is_at(const lf_text_reader *self, const lf_shown_line *line, lf_shift shift)
{
    return (shift.right == 0 && shift.down == 0 &&
            !lf_tiles_differ_from(&self->changes, patch_area(line), 0)) ||
           shows(self, line->sample, line->x + shift.right, line->y + shift.down);
}

// Tries scrolling along either axis, the shortest first, and then short moves in any direction.
static bool find_shift(const lf_text_reader *self, const lf_shown_line *line, lf_shift *found)
{
    const lf_rect picture = self->changes.now->bounds;
    for (int distance = 1; distance < FFMAX(picture.w, picture.h); distance++) {
        const lf_shift shifts[] = {{0, -distance}, {0, distance}, {-distance, 0}, {distance, 0}};
        for (int i = 0; i < LF_COUNT(shifts); i++)
            if (is_at(self, line, *found = shifts[i]))
                return true;
    }
    for (int down = -LONGEST_DRAG; down <= LONGEST_DRAG; down++)
        for (int right = -LONGEST_DRAG; right <= LONGEST_DRAG; right++)
            if (is_at(self, line, *found = (lf_shift){right, down}))
                return true;
    return false;
}

// Short lines are not asked, since they may well stand in several places.
static void find_shifts(lf_text_reader *self)
{
    lf_changes *changes = &self->changes;
    const int count = self->lines.count;
    int searches = 0;
    for (int i = 0;
         i < count && searches < MOST_SHIFT_SEARCHES && changes->shift_count < LF_MOST_SHIFTS;
         i++) {
        // Those in the middle are the least likely to have left the screen.
        const lf_shown_line *line = &self->lines.items[(count / 2 + i) % count];
        bool is_settled = line->sample->box.length < 3 * line->sample->box.height;
        for (int k = 0; !is_settled && k < changes->shift_count; k++)
            is_settled = is_at(self, line, changes->shifts[k]);
        searches += !is_settled;
        if (!is_settled && find_shift(self, line, &changes->shifts[changes->shift_count]))
            changes->shift_count++;
    }
}

// The line whose patch begins about there, or null.
static const lf_shown_line *line_at(const lf_shown_lines *lines, int x, int y)
{
    for (const lf_shown_line *line = lines->items; line < lines->items + lines->count; line++)
        if (abs(line->y - y) <= BOX_TOLERANCE && abs(line->x - x) <= BOX_TOLERANCE)
            return line;
    return NULL;
}

// A line may be in several places now, since a shift also explains the tiles of its copies. Where
// it is not, whatever is left of it has to be looked at again.
static bool carry_over(lf_text_reader *self, const lf_shown_lines *old, lf_error *error)
{
    lf_changes *changes = &self->changes;
    for (int k = 0; k < changes->shift_count; k++) {
        for (int i = 0; i < old->count; i++) {
            lf_shown_line line = old->items[i];
            line.x += changes->shifts[k].right;
            line.y += changes->shifts[k].down;
            line.caret = k == 0 ? line.caret : 0;
            if (!is_at(self, &old->items[i], changes->shifts[k]) ||
                line_at(&self->lines, line.x, line.y))
                continue;
            if (!lf_list_push(&self->lines, line, error))
                return false;
            lf_reading_retain(line.earlier);
        }
    }
    for (int k = 0; k < changes->shift_count; k++) {
        for (int i = 0; i < old->count; i++) {
            const lf_shift shift = changes->shifts[k];
            const lf_rect area = lf_rect_shift(patch_area(&old->items[i]), shift.right, shift.down);
            if (!line_at(&self->lines, area.x, area.y))
                lf_changes_distrust(changes, area, k);
        }
    }
    return true;
}

static bool touch(lf_rect a, lf_rect b)
{
    return lf_rect_area(lf_rect_intersect(a, b)) > 0;
}

static void join_touching(lf_rects *areas)
{
    for (int i = 0; i < areas->count; i++)
        for (int other = 0; other < areas->count; other++) {
            if (other == i || !touch(areas->items[i], areas->items[other]))
                continue;
            const int first = FFMIN(i, other), second = FFMAX(i, other);
            areas->items[first] = lf_rect_union(areas->items[i], areas->items[other]);
            areas->items[second] = areas->items[--areas->count];
            i = first;
            other = -1;
        }
}

// What is new may be part of a line beside it, which the detector then has to see whole.
static bool list_areas(const lf_text_reader *self, lf_rect limit, lf_rects *areas, lf_error *error)
{
    if (!lf_changes_list_new(&self->changes, areas, error))
        return false;
    int kept = 0;
    for (int i = 0; i < areas->count; i++) {
        const lf_rect own = areas->items[i],
                      reach = {own.x - LINE_GAP, own.y, own.w + 2 * LINE_GAP, own.h};
        lf_rect area = reach;
        for (int k = 0; k < self->lines.count; k++)
            if (touch(patch_area(&self->lines.items[k]), reach))
                area = lf_rect_union(area, patch_area(&self->lines.items[k]));
        if (touch(own, limit))
            areas->items[kept++] = lf_rect_intersect(lf_rect_grow(area, CONTEXT), limit);
    }
    areas->count = kept;
    join_touching(areas);
    return true;
}

// The patch reaches beyond the ends, where the next character would be typed.
static lf_rect area_for(const lf_text_reader *self, const lf_line_box *box)
{
    const lf_quad quad = lf_line_quad(box, -box->height / 4, box->length + box->height / 4, 1);
    return lf_rect_intersect(lf_quad_bounds(&quad), self->changes.now->bounds);
}

static bool recall(const lf_text_reader *self, lf_rect area, lf_shown_line *line)
{
    for (int i = self->samples.count - 1; i >= 0; i--) {
        lf_line_sample *sample = self->samples.items[i];
        const int wider = area.w - sample->patch.bounds.w, higher = area.h - sample->patch.bounds.h;
        if (abs(wider) > 2 * BOX_TOLERANCE || abs(higher) > 2 * BOX_TOLERANCE)
            continue;
        for (int down = -BOX_TOLERANCE / 2; down <= BOX_TOLERANCE / 2; down++)
            for (int right = -BOX_TOLERANCE / 2; right <= BOX_TOLERANCE / 2; right++) {
                line->x = area.x + wider / 2 + right;
                line->y = area.y + higher / 2 + down;
                if (shows(self, line->sample = sample, line->x, line->y))
                    return true;
            }
    }
    return false;
}

static bool take_sample(lf_text_reader *self, const lf_line_box *box, lf_rect area,
                        lf_shown_line *line, lf_error *error)
{
    lf_line_sample *sample =
        lf_list_reserve(&self->samples, 1, error) ? lf_alloc(1, sizeof *sample, error) : NULL;
    if (!sample)
        return false;
    line->sample = self->samples.items[self->samples.count++] = sample;
    line->x = area.x;
    line->y = area.y;
    sample->box = shifted(*box, -area.x, -area.y);
    if (!lf_levels_cut(&sample->patch, self->changes.now, area, error))
        return false;
    int most = 0;
    for (int x = 0; x < area.w; x += LF_TILE) {
        const int contrast =
            lf_levels_contrast(&sample->patch, (lf_rect){x, 0, FFMIN(LF_TILE, area.w - x), area.h});
        sample->busiest_column = contrast > most ? x : sample->busiest_column;
        most = FFMAX(most, contrast);
    }
    sample->is_faint = most < FAINT_CONTRAST;
    return true;
}

// Whether a line that is still there is all that the box holds.
static bool is_known(const lf_text_reader *self, const lf_line_box *box, int count)
{
    const lf_rect bounds = lf_line_bounds(box);
    for (int i = 0; i < count; i++) {
        const lf_shown_line *line = &self->lines.items[i];
        const lf_rect area = patch_area(line);
        if (lf_rect_encloses(
                (lf_rect){area.x, area.y - BOX_TOLERANCE, area.w, area.h + 2 * BOX_TOLERANCE},
                bounds) &&
            2 * bounds.h > area.h)
            return true;
    }
    return false;
}

// The line that began at the same place in the last frame.
static const lf_shown_line *predecessor(const lf_shown_lines *old, const lf_line_box *box)
{
    const lf_shown_line *best = NULL;
    double most = 0.5;
    for (const lf_shown_line *line = old->items; line < old->items + old->count; line++) {
        const lf_line_box own = box_of(line);
        const double share = fmax(lf_line_share_within(&own, box), lf_line_share_within(box, &own));
        best = share > most ? line : best;
        most = fmax(most, share);
    }
    return best;
}

// Compares the line with its earlier reading, and drops that.
static void notice_typing(lf_shown_line *line, bool may_begin)
{
    const lf_reading *now = line->sample->reading, *old = line->earlier;
    const int old_count = old->count, shorter = FFMIN(now->count, old_count),
              added = now->count - old_count;
    int before = 0, after = 0;
    while (before < shorter && now->characters[before].code == old->characters[before].code)
        before++;
    while (before + after < shorter && now->characters[now->count - 1 - after].code ==
                                           old->characters[old_count - 1 - after].code)
        after++;
    const bool is_edit =
        old_count > 0 && abs(added) <= MOST_TYPED && 2 * (before + after) >= shorter;
    if (is_edit && added > 0) {
        // An edit near the end counts as one at the end, since the caret may have been read too.
        line->caret = now->count - (after > 2 ? after : 0);
        line->typed_time = line->time;
    } else if (line->caret > 0) {
        line->caret = av_clip(line->caret + added, FFMIN(1, now->count), now->count);
    } else if (may_begin && !is_edit && now->count <= LONGEST_FIRST_WORD) {
        line->caret = now->count;
        line->typed_time = line->time;
    }
    lf_reading_release(&line->earlier);
}

static bool add_line(lf_text_reader *self, const lf_shown_lines *old, const lf_line_box *box,
                     double time, lf_error *error)
{
    const lf_rect area = area_for(self, box);
    const lf_shown_line *before = predecessor(old, box);
    lf_shown_line line = {.time = time};
    if (lf_rect_area(area) == 0)
        return true;
    if (!(recall(self, area, &line) || take_sample(self, box, area, &line, error)) ||
        !lf_list_reserve(&self->lines, 1, error))
        return false;
    if (before) {
        line.earlier =
            lf_reading_retain(before->earlier ? before->earlier : before->sample->reading);
        line.caret = before->caret;
        line.typed_time = before->typed_time;
    }
    // Until it is compared, even a line without a predecessor has an earlier reading.
    line.earlier = line.earlier ? line.earlier : lf_reading_create(NULL, 0, error);
    self->lines.items[self->lines.count++] = line;
    return line.earlier != NULL;
}

// A line that has grown takes the place of its parts.
static void drop_absorbed(lf_shown_lines *lines, int first_new)
{
    int kept = 0;
    for (int i = 0; i < lines->count; i++) {
        const lf_line_box own = box_of(&lines->items[i]);
        bool is_absorbed = false;
        for (int k = first_new; i < first_new && !is_absorbed && k < lines->count; k++) {
            const lf_line_box other = box_of(&lines->items[k]);
            is_absorbed = other.height < 2 * own.height &&
                          lf_line_share_within(&own, &other) > 0.7 &&
                          lf_line_place(&other, lf_line_point(&own, 0, 0)).x > -own.height / 2 &&
                          lf_line_place(&other, lf_line_point(&own, own.length, 0)).x <
                              other.length + own.height / 2;
        }
        if (is_absorbed)
            lf_reading_release(&lines->items[i].earlier);
        else
            lines->items[kept++] = lines->items[i];
    }
    lines->count = kept;
}

static bool find_new_lines(lf_text_reader *self, const lf_shown_lines *old,
                           const lf_text_work *work, lf_text_news *news, lf_error *error)
{
    lf_rects areas = {0};
    lf_line_boxes boxes = {0};
    bool ok = list_areas(self, work->area, &areas, error);
    for (int i = 0; ok && i < areas.count; i++) {
        news->reused_share -=
            (double)lf_rect_area(areas.items[i]) / (double)lf_rect_area(work->area);
        ok = lf_ocr_find(self->ocr, work->frame, areas.items[i], &boxes, error);
    }
    const int carried = self->lines.count;
    for (const lf_line_box *box = boxes.items; ok && box < boxes.items + boxes.count; box++)
        ok = !lf_tiles_include(&self->changes, lf_rect_grow(lf_line_bounds(box), BOX_TOLERANCE),
                               LF_TILE_NEW) ||
             is_known(self, box, carried) || add_line(self, old, box, work->time, error);
    drop_absorbed(&self->lines, carried);
    free(areas.items);
    free(boxes.items);
    return ok;
}

static int from_the_top(const void *first, const void *second)
{
    const lf_line_box a = box_of(first), b = box_of(second);
    return a.y != b.y ? (a.y > b.y) - (a.y < b.y) : (a.x > b.x) - (a.x < b.x);
}

static bool have_moved(const lf_shown_lines *a, const lf_shown_lines *b)
{
    bool differ = a->count != b->count;
    for (int i = 0; !differ && i < a->count; i++)
        differ = a->items[i].sample != b->items[i].sample || a->items[i].x != b->items[i].x ||
                 a->items[i].y != b->items[i].y;
    return differ;
}

static bool update_lines(lf_text_reader *self, const lf_text_work *work, lf_text_news *news,
                         lf_error *error)
{
    find_shifts(self);
    lf_changes_explain(&self->changes, work->workers);
    lf_shown_lines old = self->lines;
    self->lines = (lf_shown_lines){0};
    const bool ok = carry_over(self, &old, error) && find_new_lines(self, &old, work, news, error);
    if (self->lines.count > 1)
        qsort(self->lines.items, (size_t)self->lines.count, sizeof(lf_shown_line), from_the_top);
    news->has_changed |= have_moved(&old, &self->lines);
    free_lines(&old);
    return ok;
}

// Fills the batch with those that have waited longest, each with a sample of its own.
static int choose_unread(const lf_text_reader *self, const lf_shown_line **batch)
{
    int count = 0;
    for (const int most = lf_ocr_batch(self->ocr); count < most; count++) {
        batch[count] = NULL;
        for (int i = 0; i < self->lines.count; i++) {
            const lf_shown_line *line = &self->lines.items[i];
            bool is_free =
                !line->sample->reading && (!batch[count] || line->time < batch[count]->time);
            for (int k = 0; is_free && k < count; k++)
                is_free = batch[k]->sample != line->sample;
            batch[count] = is_free ? line : batch[count];
        }
        if (!batch[count])
            break;
    }
    return count;
}

static bool read_lines(lf_text_reader *self, const lf_text_work *work, lf_text_news *news,
                       lf_error *error)
{
    const double deadline = lf_now_ms() + work->budget_ms;
    const lf_shown_line *batch[LF_MOST_OCR_LINES];
    bool ok = true;
    for (int count; ok && lf_now_ms() < deadline && (count = choose_unread(self, batch)) > 0;) {
        lf_line_box boxes[LF_MOST_OCR_LINES];
        lf_reading *readings[LF_MOST_OCR_LINES] = {0};
        for (int i = 0; i < count; i++)
            boxes[i] = box_of(batch[i]);
        ok = lf_ocr_read(self->ocr, work->frame, boxes, readings, count, error);
        for (int i = 0; i < count; i++) {
            batch[i]->sample->reading = readings[i];
            batch[i]->sample->box = shifted(boxes[i], -batch[i]->x, -batch[i]->y);
        }
        news->has_changed = true;
    }
    return ok;
}

static void compare_readings(lf_text_reader *self)
{
    lf_shown_line *const lines = self->lines.items, *const end = lines + self->lines.count;
    int fresh = 0;
    for (const lf_shown_line *line = lines; line < end; line++)
        fresh += line->earlier != NULL;
    for (lf_shown_line *line = lines; line < end; line++)
        if (line->earlier && line->sample->reading)
            notice_typing(line, self->updates > 1 && fresh <= MOST_TYPED_LINES);
}

static int by_last_update(const void *first, const void *second)
{
    const int64_t a = (*(lf_line_sample *const *)first)->last_update,
                  b = (*(lf_line_sample *const *)second)->last_update;
    return (a > b) - (a < b);
}

static void drop_old_samples(lf_text_reader *self)
{
    lf_line_sample **samples = self->samples.items;
    int64_t bytes = 0;
    for (int i = 0; i < self->lines.count; i++)
        self->lines.items[i].sample->last_update = self->updates;
    for (int i = 0; i < self->samples.count; i++)
        bytes += lf_rect_area(samples[i]->patch.bounds);
    if (self->samples.count <= MOST_SAMPLES && bytes <= MOST_SAMPLE_BYTES)
        return;
    qsort((void *)samples, (size_t)self->samples.count, sizeof(lf_line_sample *), by_last_update);
    for (int left = self->samples.count / 2; left > 0 && samples[0]->last_update < self->updates;
         left--)
        free_sample(lf_list_shift(&self->samples));
}

bool lf_text_reader_update(lf_text_reader *reader, const lf_text_work *work, lf_text_news *news,
                           lf_error *error)
{
    *news = (lf_text_news){.has_changed = !reader->changes.tiles, .reused_share = 1};
    reader->updates++;
    if (!lf_changes_begin(&reader->changes, work->frame.pixels, work->workers, error) ||
        (lf_tiles_differ_from(&reader->changes, reader->changes.now->bounds, 0) &&
         !update_lines(reader, work, news, error)) ||
        !read_lines(reader, work, news, error)) {
        forget(reader);
        return false;
    }
    compare_readings(reader);
    drop_old_samples(reader);
    return true;
}
