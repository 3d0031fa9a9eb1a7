#include "settings/option_values.h"

#include "core/text.h"
#include "detect/detectors.h"
#include "frame/format.h"
#include "timeline/boxes.h"
#include "track/sparing.h"

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>

// Any number that was typed with up to 15 digits comes back as it was typed.
#define REAL "%.15g"

void put_value(value_sink sink, const option_spec *spec, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    lf_vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sink.take(sink.user, spec, text);
}

// Reads `count` numbers in the spec's range, with `separator` between them and nothing after.
static bool read_numbers(const option_spec *spec, const char *text, char separator, double *numbers,
                         int count, bool whole)
{
    for (int i = 0; i < count; i++) {
        char *end = NULL;
        numbers[i] = lf_strtod(text, &end);
        if (end == text || !(numbers[i] >= spec->min && numbers[i] <= spec->max) ||
            (whole && numbers[i] != floor(numbers[i])))
            return false;
        end += strspn(end, " ");
        if (*end != (i + 1 < count ? separator : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

PARSER(parse_switch)
{
    *(bool *)field = !text || av_match_name(text, "yes,true,on,1");
    return *(bool *)field || av_match_name(text, "no,false,off,0");
}

static FORMATTER(format_switch)
{
    put_value(sink, spec, "%s", *(const bool *)field ? "yes" : "no");
}

const value_type switch_type = {parse_switch, .format = format_switch};

static PARSER(parse_text)
{
    *(const char **)field = text;
    return text[0] != '\0';
}

static PARSER(parse_chain)
{
    *(const char **)field = text;
    return true;
}

static FORMATTER(format_text)
{
    const char *text = *(const char *const *)field;
    if (text)
        sink.take(sink.user, spec, text);
}

const value_type text_type = {parse_text, .format = format_text};
const value_type chain_type = {parse_chain, .format = format_text};

static PARSER(parse_choice)
{
    const char *choice = spec->argument;
    for (int index = 0; *choice; index++) {
        const size_t length = strcspn(choice, "|");
        if (length == strlen(text) && av_strncasecmp(choice, text, length) == 0) {
            *(int *)field = index + (int)spec->min;
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return false;
}

static FORMATTER(format_choice)
{
    const char *choice = spec->argument;
    for (int index = (int)spec->min; index < *(const int *)field; index++)
        choice += strcspn(choice, "|") + 1;
    put_value(sink, spec, "%.*s", (int)strcspn(choice, "|"), choice);
}

const value_type choice_type = {parse_choice, .format = format_choice};

PARSER(parse_kinds)
{
    unsigned *kinds = field;
    char copy[256];
    char *rest = NULL;
    const char *name =
        av_strlcpy(copy, text, sizeof copy) < sizeof copy ? av_strtok(copy, ", ", &rest) : NULL;
    bool ok = name != NULL;
    for (; ok && name; name = av_strtok(NULL, ", ", &rest)) {
        if (av_strcasecmp(name, "nothing") == 0)
            *kinds = 0;
        else if (av_strcasecmp(name, "private") == 0)
            ok = parse_kinds(spec, "emails,phones,cards,ips,secrets", field, error);
        else
            ok = lf_kind_named(name) != 0;
        *kinds |= lf_kind_named(name);
    }
    return ok;
}

kinds_text write_kinds(unsigned kinds)
{
    kinds_text list = {""};
    for (; kinds; kinds &= kinds - 1)
        av_strlcatf(list.text, sizeof list.text, "%s%s", list.text[0] ? "," : "",
                    lf_kind_name(kinds));
    return list.text[0] ? list : (kinds_text){"nothing"};
}

static FORMATTER(format_kinds)
{
    put_value(sink, spec, "%s", write_kinds(*(const unsigned *)field).text);
}

const value_type kinds_type = {parse_kinds, format_kinds, .accumulates = true};

PARSER(parse_texts)
{
    lf_texts *texts = field;
    if (!text[strspn(text, " \t\r\n")] || strlen(text) > LF_LONGEST_QUERY || !lf_is_utf8(text))
        return false;
    if (lf_texts_find(texts, text) >= 0)
        return true;
    if (texts->count == LF_MOST_TEXTS)
        return lf_fail_usage(error, "there can be at most %d such texts", LF_MOST_TEXTS);
    texts->items[texts->count++] = text;
    return true;
}

static FORMATTER(format_texts)
{
    const lf_texts *texts = field;
    for (int i = 0; i < texts->count; i++)
        sink.take(sink.user, spec, texts->items[i]);
}

const value_type texts_type = {parse_texts, format_texts, .accumulates = true, .is_list = true};

static PARSER(parse_int)
{
    double number = 0;
    const bool ok = read_numbers(spec, text, 0, &number, 1, true);
    *(int *)field = ok ? (int)number : 0;
    return ok;
}

static FORMATTER(format_int)
{
    put_value(sink, spec, "%d", *(const int *)field);
}

const value_type int_type = {parse_int, format_int, .is_numeric = true};

static PARSER(parse_index)
{
    const bool ok = parse_int(spec, text, field, error);
    *(int *)field += ok;
    return ok;
}

static FORMATTER(format_index)
{
    if (*(const int *)field > 0)
        put_value(sink, spec, "%d", *(const int *)field - 1);
}

const value_type index_type = {parse_index, format_index, .is_numeric = true};

PARSER(parse_int64)
{
    double number = 0;
    const bool ok = read_numbers(spec, text, 0, &number, 1, true);
    *(int64_t *)field = ok ? (int64_t)number : 0;
    return ok;
}

static FORMATTER(format_int64)
{
    put_value(sink, spec, "%" PRId64, *(const int64_t *)field);
}

const value_type int64_type = {parse_int64, format_int64, .is_numeric = true};

PARSER(parse_real)
{
    return read_numbers(spec, text, 0, field, 1, false);
}

PARSER(parse_time)
{
    int64_t microseconds = 0;
    double *seconds = field;
    if (av_parse_time(&microseconds, text, 1) < 0)
        return read_numbers(spec, text, 0, seconds, 1, false);
    *seconds = (double)microseconds / 1e6;
    return *seconds >= spec->min && *seconds <= spec->max;
}

static FORMATTER(format_real)
{
    put_value(sink, spec, REAL, *(const double *)field);
}

const value_type real_type = {parse_real, format_real, .is_numeric = true};
const value_type time_type = {parse_time, format_real, .is_numeric = true};

static PARSER(parse_size)
{
    int *size = field;
    return av_parse_video_size(&size[0], &size[1], text) >= 0 && size[0] <= LF_MAX_SIDE &&
           size[1] <= LF_MAX_SIDE;
}

static FORMATTER(format_size)
{
    const int *size = field;
    put_value(sink, spec, "%dx%d", size[0], size[1]);
}

const value_type size_type = {parse_size, .format = format_size};

static PARSER(parse_rate)
{
    const locale_t own = uselocale(lf_c_locale());
    const bool ok = av_parse_video_rate(field, text) >= 0;
    uselocale(own);
    return ok;
}

static FORMATTER(format_rate)
{
    const AVRational *rate = field;
    put_value(sink, spec, "%d/%d", rate->num, rate->den);
}

const value_type rate_type = {parse_rate, .format = format_rate};

PARSER(parse_rect)
{
    double numbers[4];
    if (!read_numbers(spec, text, ',', numbers, 4, true))
        return false;
    *(lf_rect *)field =
        (lf_rect){(int)numbers[0], (int)numbers[1], (int)numbers[2], (int)numbers[3]};
    return numbers[2] > 0 && numbers[3] > 0;
}

static FORMATTER(format_rect)
{
    const lf_rect *rect = field;
    put_value(sink, spec, "%d,%d,%d,%d", rect->x, rect->y, rect->w, rect->h);
}

const value_type rect_type = {parse_rect, format_rect, .is_numeric = true, .separator = ','};

static PARSER(parse_range)
{
    double *range = field;
    if (read_numbers(spec, text, 0, range, 1, false))
        range[1] = range[0];
    else if (!read_numbers(spec, text, ':', range, 2, false))
        return false;
    return range[0] <= range[1];
}

static FORMATTER(format_range)
{
    const double *range = field;
    put_value(sink, spec, REAL ":" REAL, range[0], range[1]);
}

const value_type range_type = {parse_range, format_range, .is_numeric = true, .separator = ':'};

static PARSER(parse_angles)
{
    lf_angles *angles = field;
    angles->is_set = true;
    return parse_range(spec, text, angles->range, error);
}

static FORMATTER(format_angles)
{
    const lf_angles *angles = field;
    if (angles->is_set)
        format_range(spec, angles->range, sink);
}

const value_type angles_type = {parse_angles, format_angles, .is_numeric = true, .separator = ':'};

static PARSER(parse_template)
{
    template_entries *list = field;
    return text[0] != '\0' && lf_list_push(list, (template_entry){.path = text}, error);
}

static FORMATTER(format_templates)
{
    const template_entries *list = field;
    for (int i = 0; i < list->count; i++)
        sink.take(sink.user, spec, list->items[i].path);
}

const value_type template_type = {parse_template, format_templates, .accumulates = true};

bool read_span(const char *text, double *start, double *end, lf_error *error)
{
    static const option_spec seconds = {.max = 1e7};
    char copy[256], *last = copy;
    if (av_strlcpy(copy, text, sizeof copy) >= sizeof copy)
        return false;
    const char *first = strsep(&last, "-");
    return last && (first[0] || last[0]) &&
           (!first[0] || parse_time(&seconds, first, start, error)) &&
           (!last[0] || parse_time(&seconds, last, end, error)) && *end > fmax(*start, 0);
}

// The times have no exponent, whose minus sign would be taken for the dash between them.
span_text write_span(double start, double end)
{
    span_text span = {"-"};
    const int length =
        isfinite(start) ? lf_snprintf(span.text, sizeof span.text, "%.6f-", start) : 1;
    if (isfinite(end))
        lf_snprintf(span.text + length, sizeof span.text - (size_t)length, "%.6f", end);
    return span;
}

PARSER(parse_box)
{
    static const option_spec pixels = {.min = -LF_MAX_SIDE, .max = 2 * LF_MAX_SIDE};
    lf_boxes *boxes = field;
    lf_box box = {
        .region = {.score = 1, .scale = 1}, .frame = -1, .time = -INFINITY, .end = INFINITY};
    char copy[256], *span = copy;
    return av_strlcpy(copy, text, sizeof copy) < sizeof copy &&
           parse_rect(&pixels, strsep(&span, "@"), &box.region.bounds, error) &&
           (!span || read_span(span, &box.time, &box.end, error)) &&
           (box.region.label = lf_boxes_label(boxes, LF_BOX_NAME, error)) >= 0 &&
           lf_list_push(&boxes->items, box, error);
}

// The boxes of a file are left to the option that names the file.
static FORMATTER(format_boxes)
{
    const lf_boxes *boxes = field;
    for (int i = 0; i < boxes->items.count; i++) {
        const lf_box *box = &boxes->items.items[i];
        const lf_rect bounds = box->region.bounds;
        const bool is_timed = isfinite(box->time) || isfinite(box->end);
        if (!box->line)
            put_value(sink, spec, "%d,%d,%d,%d%s%s", bounds.x, bounds.y, bounds.w, bounds.h,
                      is_timed ? "@" : "", is_timed ? write_span(box->time, box->end).text : "");
    }
}

const value_type box_type = {parse_box, format_boxes, .accumulates = true};

// The times may have colons of their own, so each colon is tried as the one before the span.
static bool read_target_times(char *text, lf_target *target, lf_error *error)
{
    static const option_spec seconds = {.max = 1e7};
    const char *dash = strchr(text, '-');
    int readings = !dash && parse_time(&seconds, text, &target->time, error);
    for (char *colon = text; dash && (colon = strchr(colon, ':')) && colon < dash; *colon++ = ':') {
        lf_target own = {target->bounds, .start = -INFINITY, .end = INFINITY};
        *colon = '\0';
        if (parse_time(&seconds, text, &own.time, error) &&
            read_span(colon + 1, &own.start, &own.end, error) && own.time >= own.start &&
            own.time < own.end && readings++ == 0)
            *target = own;
    }
    return readings == 1 ||
           (readings > 1 &&
            lf_fail_usage(error, "'%s' can be read in two ways; give the times in seconds", text));
}

PARSER(parse_target)
{
    static const option_spec pixels = {.min = -LF_MAX_SIDE, .max = 2 * LF_MAX_SIDE};
    lf_target target = {.start = -INFINITY, .end = INFINITY};
    char copy[256], *times = copy;
    return av_strlcpy(copy, text, sizeof copy) < sizeof copy &&
           parse_rect(&pixels, strsep(&times, "@"), &target.bounds, error) &&
           (!times || read_target_times(times, &target, error)) &&
           lf_targets_add(field, target, error);
}

static FORMATTER(format_targets)
{
    const lf_targets *targets = field;
    for (const lf_target *own = targets->items; own < targets->items + targets->count; own++) {
        const bool is_limited = isfinite(own->start) || isfinite(own->end);
        put_value(sink, spec, "%d,%d,%d,%d@%.6f%s%s", own->bounds.x, own->bounds.y, own->bounds.w,
                  own->bounds.h, own->time, is_limited ? ":" : "",
                  is_limited ? write_span(own->start, own->end).text : "");
    }
}

const value_type target_type = {parse_target, format_targets, .accumulates = true, .is_list = true};

PARSER(parse_ids)
{
    static const option_spec ids = {.min = 1, .max = 1e15};
    lf_spared *spared = field;
    double numbers[LF_MOST_SPARED];
    int count = 1;
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        count++;
    if (spared->count + count > LF_MOST_SPARED ||
        !read_numbers(&ids, text, ',', numbers, count, true))
        return false;
    for (int i = 0; i < count; i++)
        if (lf_spared_find(spared, (int64_t)numbers[i]) < 0)
            spared->ids[spared->count++] = (int64_t)numbers[i];
    return true;
}

static FORMATTER(format_ids)
{
    const lf_spared *spared = field;
    for (int i = 0; i < spared->count; i++)
        format_int64(spec, &spared->ids[i], sink);
}

const value_type ids_type = {parse_ids, format_ids, .accumulates = true};
