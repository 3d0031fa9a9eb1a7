#include "settings/option_values.h"

#include "core/c_locale.h"
#include "detect/boxes.h"
#include "frame/format.h"
#include "media/sound/sound_edits.h"
#include "process/processor.h"

#include <libavutil/avstring.h>
#include <libavutil/dict.h>
#include <libavutil/parseutils.h>

#define PARSER(name)                                                 \
    bool name(__attribute__((unused)) const option_spec *spec,       \
              __attribute__((unused)) const char *text, void *field, \
              __attribute__((unused)) lf_error *error)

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

PARSER(parse_text)
{
    *(const char **)field = text;
    return text[0] != '\0';
}

PARSER(parse_template)
{
    template_entries *list = field;
    return text[0] != '\0' && lf_list_push(list, (template_entry){.path = text}, error);
}

PARSER(parse_choice)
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

PARSER(parse_int)
{
    double number = 0;
    const bool ok = read_numbers(spec, text, 0, &number, 1, true);
    *(int *)field = ok ? (int)number : 0;
    return ok;
}

PARSER(parse_int64)
{
    double number = 0;
    const bool ok = read_numbers(spec, text, 0, &number, 1, true);
    *(int64_t *)field = ok ? (int64_t)number : 0;
    return ok;
}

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

PARSER(parse_size)
{
    int *size = field;
    return av_parse_video_size(&size[0], &size[1], text) >= 0 && size[0] <= LF_MAX_SIDE &&
           size[1] <= LF_MAX_SIDE;
}

// FFmpeg's -1 and -2 leave a side open too.
PARSER(parse_loose_size)
{
    int *size = field;
    if (!strpbrk(text, "x:"))
        return parse_size(spec, text, field, error);
    for (int side = 0; side < 2; side++) {
        char *end = NULL;
        const long length = strtol(text, &end, 10);
        if (length < -2 || length > LF_MAX_SIDE || (length == 0 && end != text) ||
            (side ? *end != '\0' : *end != 'x' && *end != ':'))
            return false;
        size[side] = (int)FFMAX(length, 0);
        text = end + 1;
    }
    return size[0] || size[1];
}

PARSER(parse_rate)
{
    const locale_t own = uselocale(lf_c_locale());
    const bool ok = av_parse_video_rate(field, text) >= 0;
    uselocale(own);
    return ok;
}

PARSER(parse_rect)
{
    double numbers[4];
    if (!read_numbers(spec, text, ',', numbers, 4, true))
        return false;
    *(lf_rect *)field =
        (lf_rect){(int)numbers[0], (int)numbers[1], (int)numbers[2], (int)numbers[3]};
    return numbers[2] > 0 && numbers[3] > 0;
}

// An end that is left open stays as it is.
static bool read_span(char *text, double *start, double *end, lf_error *error)
{
    static const option_spec seconds = {.max = 1e7};
    const char *first = strsep(&text, "-");
    return text && (first[0] || text[0]) &&
           (!first[0] || parse_time(&seconds, first, start, error)) &&
           (!text[0] || parse_time(&seconds, text, end, error)) && *end > fmax(*start, 0);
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

static bool add_sound_edit(lf_sound_edits *edits, const char *text, bool is_bleep, lf_error *error)
{
    lf_sound_edit edit = {-INFINITY, INFINITY, is_bleep};
    char copy[256];
    return av_strlcpy(copy, text, sizeof copy) < sizeof copy &&
           read_span(copy, &edit.start, &edit.end, error) && lf_list_push(edits, edit, error);
}

PARSER(parse_silence)
{
    return add_sound_edit(field, text, false, error);
}

PARSER(parse_bleep)
{
    return add_sound_edit(field, text, true, error);
}

// In the order of lf_part's bits.
static const char *const part_words[] = {"sound", "subtitles", "chapters", "tags"};

PARSER(parse_parts)
{
    do {
        const size_t length = strcspn(text, ",");
        lf_parts part = 0;
        for (int i = 0; i < LF_COUNT(part_words); i++)
            if (length == strlen(part_words[i]) &&
                av_strncasecmp(text, part_words[i], length) == 0 &&
                av_match_name(part_words[i], spec->argument))
                part = 1U << i;
        if (!part)
            return false;
        *(lf_parts *)field |= part;
        text += length;
    } while (*text++);
    return true;
}

part_names name_parts(lf_parts parts, const char *separator)
{
    part_names names = {""};
    for (int i = 0; i < LF_COUNT(part_words); i++)
        if (parts >> i & 1)
            av_strlcatf(names.text, sizeof names.text, "%s%s", names.text[0] ? separator : "",
                        part_words[i]);
    return names;
}

PARSER(parse_range)
{
    double *range = field;
    if (read_numbers(spec, text, 0, range, 1, false))
        range[1] = range[0];
    else if (!read_numbers(spec, text, ':', range, 2, false))
        return false;
    return range[0] <= range[1];
}

PARSER(parse_angles)
{
    lf_angles *angles = field;
    angles->is_set = true;
    return parse_range(spec, text, angles->range, error);
}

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

PARSER(parse_setting)
{
    const char *equals = strchr(text, '=');
    return equals && equals != text &&
           av_dict_set(field, av_strndup(text, (size_t)(equals - text)), equals + 1,
                       AV_DICT_DONT_STRDUP_KEY) >= 0;
}
