#include "settings/box_file.h"

#include "core/output_file.h"
#include "core/text.h"
#include "settings/csv.h"
#include "settings/json.h"
#include "settings/option_values.h"

#include <libavutil/avstring.h>

typedef enum {
    COLUMN_FRAME,
    COLUMN_TIME,
    COLUMN_X,
    COLUMN_Y,
    COLUMN_W,
    COLUMN_H,
    COLUMN_TEMPLATE,
    COLUMN_SCORE,
    COLUMN_SCALE,
    COLUMN_STATE,
    COLUMN_ID,
    COLUMN_KEY,
    COLUMN_UNTIL,
    COLUMN_SHAPE,
    COLUMN_SPARED,
    COLUMN_CORNERS,
    // These follow from the corners.
    COLUMN_TEXT,
    COLUMN_ANGLE,
    COLUMN_CX,
    COLUMN_CY,
    COLUMN_COUNT
} box_column;

// The values of one line, whatever the file's form.
typedef struct {
    const char *values[COLUMN_COUNT]; // null or empty where there is none
    int number;                       // in the file
    bool is_localised;                // numbers may have a decimal comma, or dots between thousands
} box_line;

// The name of each column, followed by its other spellings.
static const char *const column_names[COLUMN_COUNT] = {
    [COLUMN_FRAME] = "frame",
    [COLUMN_TIME] = "time",
    [COLUMN_X] = "x,left",
    [COLUMN_Y] = "y,top",
    [COLUMN_W] = "w,width",
    [COLUMN_H] = "h,height",
    [COLUMN_TEMPLATE] = "template,name,label",
    [COLUMN_SCORE] = "score",
    [COLUMN_SCALE] = "scale",
    [COLUMN_STATE] = "state",
    [COLUMN_ID] = "id",
    [COLUMN_KEY] = "key,keyframe,key frame,key_frame,key-frame",
    [COLUMN_UNTIL] = "until",
    [COLUMN_SHAPE] = "shape",
    [COLUMN_SPARED] = "spared",
    [COLUMN_CORNERS] = "corners",
    [COLUMN_TEXT] = "text",
    [COLUMN_ANGLE] = "angle",
    [COLUMN_CX] = "cx",
    [COLUMN_CY] = "cy",
};

static const double largest_whole = 1e15;

// Ignores case. Returns -1 for a name that is no column's.
static int find_box_column(const char *name)
{
    for (int column = 0; column < COLUMN_COUNT && !strchr(name, ','); column++)
        if (av_match_name(name, column_names[column]))
            return column;
    return -1;
}

// Whether a name such as `end` or `duration` seems to say how long a box lasts.
static bool is_name_of_an_end(const char *name)
{
    char words[64];
    av_strlcpy(words, name, sizeof words);
    char *rest = NULL;
    for (char *word = av_strtok(words, " _-.,(", &rest); word;
         word = av_strtok(NULL, " _-.,(", &rest))
        if (av_match_name(
                word,
                "end,endtime,endframe,stop,to,till,until,out,last,duration,length,frames,seconds"))
            return true;
    return false;
}

static const char *value_of(const box_line *line, box_column column)
{
    return line->values[column] ? line->values[column] : "";
}

static bool refuse(const box_line *line, box_column column, const char *expected, lf_error *error)
{
    const char *name = column_names[column], *text = value_of(line, column);
    const int length = (int)strcspn(name, ",");
    return text[0] ? lf_fail(error, "%.*s takes %s, not '%.40s'", length, name, expected, text)
                   : lf_fail(error, "%.*s is missing", length, name);
}

// A number such as 1.280 means 1280 in some countries, and a fraction in others.
static bool is_ambiguous(const char *text)
{
    text += text[0] == '-';
    const size_t digits = strspn(text, "0123456789");
    return digits >= 1 && digits <= 3 && text[0] != '0' && text[digits] == '.' &&
           strspn(text + digits + 1, "0123456789") == 3 && !text[digits + 4];
}

// An empty value leaves `number` as it is.
static bool read_number(const box_line *line, box_column column, double low, double high,
                        const char *expected, double *number, lf_error *error)
{
    char text[64];
    if (av_strlcpy(text, value_of(line, column), sizeof text) >= sizeof text)
        return refuse(line, column, expected, error);
    char *comma = line->is_localised ? strchr(text, ',') : NULL;
    if (comma)
        *comma = '.';
    const bool is_time = column == COLUMN_TIME || column == COLUMN_UNTIL;
    const bool has_fractions = is_time || column == COLUMN_SCORE || column == COLUMN_SCALE;
    if (line->is_localised && !has_fractions && is_ambiguous(text))
        return refuse(line, column, "a number without a separator of thousands", error);
    const option_spec limits = {.min = low, .max = high};
    return !text[0] ||
           (strchr(text, ':') && is_time ? parse_time : parse_real)(&limits, text, number, error) ||
           refuse(line, column, expected, error);
}

static bool read_whole(const box_line *line, box_column column, int64_t *whole, lf_error *error)
{
    static const char expected[] = "a whole number from 0";
    double number = (double)*whole;
    if (!read_number(line, column, 0, largest_whole, expected, &number, error))
        return false;
    *whole = (int64_t)number;
    return number == floor(number) || refuse(line, column, expected, error);
}

// Fractions are rounded outwards.
static bool read_bounds(const box_line *line, lf_rect *bounds, lf_error *error)
{
    double numbers[4] = {NAN, NAN, NAN, NAN};
    for (box_column column = COLUMN_X; column <= COLUMN_H; column++) {
        const bool is_size = column >= COLUMN_W;
        const char *expected = is_size ? "a number of pixels above 0" : "a number of pixels";
        double *number = &numbers[column - COLUMN_X];
        if (!read_number(line, column, is_size ? 1e-3 : -BOX_REACH, BOX_REACH, expected, number,
                         error))
            return false;
        if (isnan(*number))
            return refuse(line, column, expected, error);
    }
    const int x = (int)floor(numbers[0]), y = (int)floor(numbers[1]);
    *bounds = (lf_rect){x, y, (int)ceil(numbers[0] + numbers[2]) - x,
                        (int)ceil(numbers[1] + numbers[3]) - y};
    return true;
}

// The corners must agree with x, y, w and h. If only one of the two was edited, it is not clear
// which is meant.
static bool read_corners(const box_line *line, lf_region *region, lf_error *error)
{
    if (!value_of(line, COLUMN_CORNERS)[0])
        return true;
    lf_quad quad = {0};
    json_t *list = json_loads(value_of(line, COLUMN_CORNERS), 0, NULL);
    bool ok = json_array_size(list) == 4;
    for (size_t i = 0; ok && i < 4; i++) {
        lf_point *corner = &quad.corners[i];
        ok = json_unpack(json_array_get(list, i), "[FF!]", &corner->x, &corner->y) == 0 &&
             fmax(fabs(corner->x), fabs(corner->y)) <= BOX_REACH;
    }
    json_decref(list);
    const lf_rect given = region->bounds;
    if (ok)
        lf_region_set_corners(region, quad);
    if (!ok || !lf_quad_is_convex(&region->corners))
        return refuse(line, COLUMN_CORNERS, "four [x,y] in [ ], in order around a convex shape",
                      error);
    const lf_rect own = region->bounds;
    return (lf_rect_encloses(lf_rect_grow(own, 1), given) &&
            lf_rect_encloses(lf_rect_grow(given, 1), own)) ||
           lf_fail(error,
                   "the corners span %d,%d,%d,%d, but x, y, w and h are %d,%d,%d,%d; change both, "
                   "or remove the corners",
                   own.x, own.y, own.w, own.h, given.x, given.y, given.w, given.h);
}

// Beside regions with corners, --hits gives a plain box the corners of its bounds.
static bool read_shape(const box_line *line, lf_region *region, lf_error *error)
{
    const char *name = value_of(line, COLUMN_SHAPE);
    region->is_ellipse = av_strcasecmp(name, lf_shape_name(LF_ELLIPSE)) == 0;
    if (region->is_ellipse || av_match_name(name, "box,rect,rectangle"))
        return true;
    return !name[0] || av_strcasecmp(name, lf_shape_name(LF_QUAD)) == 0
               ? read_corners(line, region, error)
               : refuse(line, COLUMN_SHAPE, "box, ellipse or quad", error);
}

static bool read_spared(const box_line *line, lf_region *region, lf_error *error)
{
    const char *text = value_of(line, COLUMN_SPARED);
    return !text[0] || parse_switch(NULL, text, &region->is_spared, error) ||
           refuse(line, COLUMN_SPARED, "true or false", error);
}

static bool read_state(const box_line *line, lf_box *box, bool *unknown, lf_error *error)
{
    const char *state = value_of(line, COLUMN_STATE), *key = value_of(line, COLUMN_KEY);
    box->is_key = av_strcasecmp(key, "x") == 0 || find_box_column(key) == COLUMN_KEY;
    if (key[0] && !box->is_key && !parse_switch(NULL, key, &box->is_key, error))
        return refuse(line, COLUMN_KEY, "yes or no", error);
    bool known = !state[0] || find_box_column(state) == COLUMN_KEY;
    box->is_key |= state[0] && known;
    for (lf_region_state other = 0; other < LF_STATE_COUNT; other++) {
        if (av_strcasecmp(state, lf_state_name(other)) == 0) {
            box->region.state = other;
            known = true;
        }
    }
    *unknown = !known;
    return true;
}

// A state that is not known counts as `found`, and sets `unknown_state`.
static bool add_box_line(lf_boxes *boxes, const box_line *line, bool *unknown_state,
                         lf_error *error)
{
    lf_box box = {
        .region = {.score = 1, .scale = 1}, .frame = -1, .time = NAN, .line = line->number};
    lf_region *region = &box.region;
    if (!read_whole(line, COLUMN_FRAME, &box.frame, error) ||
        !read_number(line, COLUMN_TIME, 0, 1e9, "a time such as 2.5 or 1:30", &box.time, error) ||
        !read_number(line, COLUMN_UNTIL, 0, 1e9, "a time such as 2.5 or 1:30", &box.end, error) ||
        !read_bounds(line, &region->bounds, error) || !read_shape(line, region, error) ||
        !read_spared(line, region, error) ||
        !read_number(line, COLUMN_SCORE, -1e9, 1e9, "a number", &region->score, error) ||
        !read_number(line, COLUMN_SCALE, 0, 1e9, "a number", &region->scale, error) ||
        !read_whole(line, COLUMN_ID, &region->id, error) ||
        !read_state(line, &box, unknown_state, error))
        return false;
    if (box.frame < 0 && isnan(box.time))
        return lf_fail(error, "a box needs a frame or a time");
    if (value_of(line, COLUMN_UNTIL)[0] && (!lf_box_is_span(&box) || box.is_key))
        return lf_fail(error, "until needs an earlier time, and goes with no frame and no key");
    if (box.is_key && !value_of(line, COLUMN_ID)[0])
        return lf_fail(error, "a key frame needs an id, which says what it belongs to");
    const char *name = value_of(line, COLUMN_TEMPLATE);
    region->label = lf_boxes_label(boxes, name[0] ? name : LF_BOX_NAME, error);
    return region->label >= 0 && lf_list_push(&boxes->items, box, error);
}

enum { MOST_MEBIBYTES = 512, FEWEST_COLUMNS = 5 };

typedef struct {
    lf_boxes *boxes;
    lf_notifier notifier;
    int line;
    bool warned_of_state, warned_of_column, warned_of_comment, warned_of_hash;
} reader;

static bool add_line(reader *self, box_line *line, lf_error *error)
{
    bool unknown = false;
    line->number = self->line;
    if (!add_box_line(self->boxes, line, &unknown, error))
        return false;
    if (unknown && !self->warned_of_state)
        lf_warn(self->notifier, "%s:%d: the state '%.40s' counts as found; a key frame's is 'key'",
                self->boxes->path, self->line, line->values[COLUMN_STATE]);
    self->warned_of_state |= unknown;
    return true;
}

// Sets `column` to -1 for one that is ignored.
static bool find_column(reader *self, const char *name, int *column, lf_error *error)
{
    *column = find_box_column(name);
    if (*column >= 0 || !name[0])
        return true;
    // If such a column were ignored, its box would cover one frame where many were meant.
    if (is_name_of_an_end(name))
        return lf_fail(error, "'%.40s' is not known; the time at which a box ends is called until",
                       name);
    if (!self->warned_of_column)
        lf_warn(self->notifier, "%s:%d: '%.40s' is ignored, as is any other unknown column",
                self->boxes->path, self->line, name);
    self->warned_of_column = true;
    return true;
}

static bool read_object(reader *self, json_t *object, lf_error *error)
{
    box_line line = {0};
    char *texts[COLUMN_COUNT] = {0};
    const char *name = NULL;
    json_t *value = NULL;
    bool ok = json_is_object(object) || lf_fail(error, "a line is one object in { }");
    json_object_foreach(object, name, value)
    {
        int column = -1;
        ok = ok && find_column(self, name, &column, error);
        if (column < 0 || json_is_null(value))
            continue;
        ok = !line.values[column] || lf_fail(error, "'%.40s' is given twice", name);
        if (ok && !json_is_string(value))
            texts[column] = json_dumps(value, JSON_ENCODE_ANY);
        line.values[column] = texts[column] ? texts[column] : json_string_value(value);
    }
    ok = ok && add_line(self, &line, error);
    for (int column = 0; column < COLUMN_COUNT; column++)
        free(texts[column]);
    return ok;
}

static void warn_of_comment(reader *self)
{
    if (!self->warned_of_comment)
        lf_warn(self->notifier, "%s:%d is a comment, so its box is not covered", self->boxes->path,
                self->line);
    self->warned_of_comment = true;
}

static bool read_json_lines(reader *self, const char *text, lf_error *error)
{
    bool ok = true;
    while (ok && *text) {
        self->line++;
        const size_t length = strcspn(text, "\r\n"), blanks = strspn(text, " \t");
        if (text[blanks] == '#') {
            const size_t marks = strspn(text, "# \t");
            json_t *object = json_loadb(text + marks, length - marks, 0, NULL);
            if (json_is_object(object))
                warn_of_comment(self);
            json_decref(object);
        } else if (blanks < length) {
            json_error_t status;
            json_t *object = json_loadb(text, length, JSON_REJECT_DUPLICATES, &status);
            ok = object ? read_object(self, object, error) : lf_fail(error, "%s", status.text);
            json_decref(object);
        }
        text +=
            length + (text[length] != '\0') + (text[length] == '\r' && text[length + 1] == '\n');
    }
    return ok;
}

typedef struct {
    int columns[MOST_CELLS]; // of each cell, or -1
    int count;
} header;

static bool is_header(const csv_reader *row)
{
    bool has_x = false, has_y = false;
    for (int i = 0; i < row->count; i++) {
        has_x |= find_box_column(row->cells[i]) == COLUMN_X;
        has_y |= find_box_column(row->cells[i]) == COLUMN_Y;
    }
    return has_x && has_y;
}

static bool read_header(reader *self, const csv_reader *row, header *names, lf_error *error)
{
    bool has[COLUMN_COUNT] = {0};
    names->count = row->count;
    for (int i = 0; i < row->count; i++) {
        if (!find_column(self, row->cells[i], &names->columns[i], error))
            return false;
        const int column = names->columns[i];
        if (column >= 0 && has[column])
            return lf_fail(error, "there are two columns for '%s'", row->cells[i]);
        if (column >= 0)
            has[column] = true;
    }
    return ((has[COLUMN_FRAME] || has[COLUMN_TIME]) && has[COLUMN_W] && has[COLUMN_H]) ||
           lf_fail(error, "the columns must include frame or time, x, y, w and h");
}

static bool read_row(reader *self, const csv_reader *row, const header *names, lf_error *error)
{
    if (row->count > names->count)
        return lf_fail(error, "the line has %d values for %d columns%s", row->count, names->count,
                       row->separator == ',' ? "; a decimal comma needs semicolons between them"
                                             : "");
    box_line line = {.is_localised = true};
    for (int i = 0; i < row->count; i++) {
        // --hits puts an apostrophe before what a spreadsheet would take for a formula.
        const char *cell = row->cells[i];
        if (names->columns[i] >= 0)
            line.values[names->columns[i]] =
                cell + (cell[0] == '\'' && cell[1] && strchr("=+-@\t\r", cell[1]));
    }
    return add_line(self, &line, error);
}

// A row that begins with # may have a name such as "#1 plate", or be a comment. If it makes a box
// as it stands, it is one.
static void read_doubtful_row(reader *self, const csv_reader *row, const header *names)
{
    int numbers = 0;
    for (int i = 0; i < FFMIN(row->count, names->count); i++)
        numbers += names->columns[i] >= COLUMN_X && names->columns[i] <= COLUMN_H &&
                   strpbrk(row->cells[i], "0123456789");
    lf_error ignored;
    if (numbers < 4)
        return;
    if (!read_row(self, row, names, &ignored)) {
        warn_of_comment(self);
        return;
    }
    if (!self->warned_of_hash)
        lf_warn(self->notifier,
                "%s:%d begins with #, but is a complete box, and so is covered; delete the line to "
                "be rid of it",
                self->boxes->path, self->line);
    self->warned_of_hash = true;
}

// Spreadsheets may put a title or `sep=;` first, and joined files have a header again.
static bool read_csv(reader *self, char *text, lf_error *error)
{
    csv_reader row = csv_begin(text);
    header names = {.count = 0};
    bool ok = true, has_text = false;
    while (ok && *row.next) {
        if (names.count == 0)
            csv_guess_separator(&row);
        ok = csv_read_row(&row, error);
        self->line = row.line;
        if (ok && row.is_comment) {
            read_doubtful_row(self, &row, &names);
            row.count = 0;
        }
        has_text |= row.count > 0;
        if (ok && is_header(&row))
            ok = read_header(self, &row, &names, error);
        else if (ok && names.count > 0 && row.count > 0)
            ok = read_row(self, &row, &names, error);
        else if (ok && row.count >= FEWEST_COLUMNS)
            break;
    }
    if (ok && names.count == 0 && row.count < FEWEST_COLUMNS)
        self->line = 1;
    return ok && (names.count > 0 || !has_text ||
                  lf_fail(error, "the first line must name the columns, such as frame,x,y,w,h"));
}

static bool comes_first(const char *name, const char *other)
{
    return strcmp(other, LF_BOX_NAME) == 0 ||
           (strcmp(name, LF_BOX_NAME) != 0 && strcmp(name, other) < 0);
}

// A label decides the colour. --hits lists a frame's hits in the order of their templates, so that
// gives the labels back as far as templates were seen together; the rest go by name.
static void restore_labels(lf_boxes *boxes)
{
    bool follows[LF_MAX_BOX_NAMES][LF_MAX_BOX_NAMES] = {0}, placed[LF_MAX_BOX_NAMES] = {0};
    const int count = boxes->names.count;
    for (int i = 1; i < boxes->items.count; i++) {
        const lf_box *box = &boxes->items.items[i], *before = box - 1;
        if (box->frame >= 0 && box->frame == before->frame && box->region.state == LF_FOUND &&
            before->region.state == LF_FOUND && box->region.label != before->region.label)
            follows[box->region.label][before->region.label] = true;
    }
    char *names[LF_MAX_BOX_NAMES];
    int labels[LF_MAX_BOX_NAMES] = {0};
    for (int next = 0; next < count; next++) {
        int best = 0, fewest = INT_MAX;
        for (int label = 0; label < count; label++) {
            int waits_for = 0;
            for (int other = 0; other < count; other++)
                waits_for += follows[label][other] && !placed[other];
            if (!placed[label] && (waits_for < fewest || (waits_for == fewest &&
                                                          comes_first(boxes->names.items[label],
                                                                      boxes->names.items[best])))) {
                best = label;
                fewest = waits_for;
            }
        }
        placed[best] = true;
        labels[best] = next;
        names[next] = boxes->names.items[best];
    }
    for (int label = 0; label < count; label++)
        boxes->names.items[label] = names[label];
    for (int i = 0; i < boxes->items.count; i++)
        boxes->items.items[i].region.label = labels[boxes->items.items[i].region.label];
}

static bool is_json(const char *text)
{
    for (text += strspn(text, " \t\r\n"); *text == '#'; text += strspn(text, " \t\r\n"))
        text += strcspn(text, "\r\n");
    return *text == '{';
}

bool box_file_parse(lf_boxes *boxes, const char *path, char *text, lf_notifier notifier,
                    lf_error *error)
{
    reader self = {.boxes = boxes, .notifier = notifier};
    const int earlier = boxes->items.count;
    boxes->path = path;
    lf_error cause;
    if (!(is_json(text) ? read_json_lines(&self, text, &cause) : read_csv(&self, text, &cause)))
        return lf_fail(error, "%s:%d: %s", path, self.line, cause.message);
    if (boxes->items.count == earlier)
        lf_warn(notifier, "%s has no boxes", path);
    restore_labels(boxes);
    return true;
}

bool box_file_load(lf_boxes *boxes, const char *path, lf_notifier notifier, lf_error *error)
{
    char *text = lf_read_text(path, MOST_MEBIBYTES, error);
    const bool ok = text && box_file_parse(boxes, path, text, notifier, error);
    free(text);
    return ok;
}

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

char *box_file_text(const lf_boxes *boxes, lf_error *error)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    bool ok = true;
    for (int i = 0; ok && i < boxes->items.count; i++) {
        json_t *value = describe_box(boxes, &boxes->items.items[i]);
        char *line = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15));
        ok = line != NULL;
        av_bprintf(&text, "%s\n", ok ? line : "");
        free(line);
        json_decref(value);
    }
    char *result = NULL;
    av_bprint_finalize(&text, ok && av_bprint_is_complete(&text) ? &result : NULL);
    if (!result)
        (void)lf_fail_memory(error);
    return result;
}

bool box_file_save(const lf_boxes *boxes, const char *path, lf_error *error)
{
    lf_output_file file = {0};
    char *text = box_file_text(boxes, error);
    const bool ok = text && lf_output_open(&file, path, LF_OUTPUT_NEW, error) &&
                    lf_output_write(&file, text, strlen(text), error);
    av_free(text);
    return lf_output_close(&file, ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, error) && ok;
}
