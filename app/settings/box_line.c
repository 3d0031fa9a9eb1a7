#include "settings/box_line.h"

#include "settings/option_values.h"

#include <jansson.h>
#include <libavutil/avstring.h>

// Each with its other spellings.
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
    [COLUMN_ANGLE] = "angle",
    [COLUMN_CX] = "cx",
    [COLUMN_CY] = "cy",
};

static const double largest_whole = 1e15;

int find_box_column(const char *name)
{
    for (int column = 0; column < COLUMN_COUNT && !strchr(name, ','); column++)
        if (av_match_name(name, column_names[column]))
            return column;
    return -1;
}

bool is_name_of_an_end(const char *name)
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

// Such as 1.280, which is a width in one country and a fraction in the next.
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

// A line in which only the one or the other was edited is in doubt.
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

bool add_box_line(lf_boxes *boxes, const box_line *line, bool *unknown_state, lf_error *error)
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
