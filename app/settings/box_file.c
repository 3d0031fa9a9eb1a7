#include "settings/box_file.h"

#include "core/text_file.h"
#include "settings/box_line.h"
#include "settings/csv.h"

#include <jansson.h>
#include <libavutil/avstring.h>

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
    // Ignoring it would cover one frame, where many were meant.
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
