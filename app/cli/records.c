#include "cli/records.h"

#include "core/text.h"

#include <libavformat/avformat.h>
#include <unistd.h>

// Jansson leaves DEL and the C1 controls as they are.
static void append_json(AVBPrint *line, json_t *value, size_t flags)
{
    char *text = json_dumps(value, flags | JSON_ENCODE_ANY);
    lf_append_printable(line, text ? text : "", LF_MANY_LINES);
    free(text);
    json_decref(value);
}

static void append_csv_text(AVBPrint *line, const char *text)
{
    const bool quoted = strpbrk(text, ",\"\r\n") != NULL;
    // The apostrophe keeps a spreadsheet from running a name as a formula.
    av_bprintf(line, "%s%s", quoted ? "\"" : "", text[0] && strchr("=+-@\t\r", text[0]) ? "'" : "");
    for (; *text; text++)
        av_bprint_chars(line, *text, *text == '"' ? 2 : 1);
    av_bprint_chars(line, '"', quoted);
}

static void append_real(AVBPrint *line, double number)
{
    char text[64];
    int length = snprintf(text, sizeof text, "%.6f", number);
    while (text[length - 1] == '0' && text[length - 2] != '.')
        length--;
    av_bprintf(line, "%.*s", length, text);
}

bool write_text(lf_output_file *file, AVBPrint *text, lf_error *error)
{
    char *raw = NULL;
    if (!file->is_regular && av_bprint_is_complete(text) && isatty(fileno(file->stream))) {
        if (av_bprint_finalize(text, &raw) < 0)
            return lf_fail_memory(error);
        av_bprint_init(text, 0, AV_BPRINT_SIZE_UNLIMITED);
        lf_append_printable(text, raw, LF_MANY_LINES);
        av_free(raw);
    }
    const bool ok = av_bprint_is_complete(text) ? lf_output_write(file, text->str, text->len, error)
                                                : lf_fail_memory(error);
    av_bprint_finalize(text, NULL);
    return ok;
}

static bool write_line(lf_output_file *file, AVBPrint *line, lf_error *error)
{
    av_bprint_chars(line, '\n', 1);
    return write_text(file, line, error);
}

bool write_header(lf_output_file *file, const field *fields, lf_error *error)
{
    if (!file->temporary[0])
        setvbuf(file->stream, NULL, _IOLBF, 0); // someone may be reading along
    if (!av_match_ext(file->path, "csv"))
        return true;
    AVBPrint line;
    av_bprint_init(&line, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (const field *item = fields; item->type != FIELD_END; item++)
        if (item->type != FIELD_NONE)
            av_bprintf(&line, "%s%s", item == fields ? "" : ",", item->name);
    return write_line(file, &line, error);
}

bool write_record(lf_output_file *file, const field *fields, lf_error *error)
{
    const bool csv = av_match_ext(file->path, "csv");
    AVBPrint line;
    av_bprint_init(&line, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (const field *item = fields; item->type != FIELD_END; item++) {
        if (item->type == FIELD_NONE)
            continue;
        av_bprintf(&line, "%s", item > fields ? "," : csv ? "" : "{");
        if (!csv)
            av_bprintf(&line, "\"%s\":", item->name);
        if (item->type == FIELD_WHOLE)
            av_bprintf(&line, "%.0f", item->number);
        else if (item->type == FIELD_REAL)
            append_real(&line, item->number);
        else if (csv)
            append_csv_text(&line, item->text);
        else if (item->type == FIELD_JSON)
            av_bprintf(&line, "%s", item->text);
        else
            append_json(&line, json_text(item->text), 0);
    }
    av_bprint_chars(&line, '}', !csv);
    return write_line(file, &line, error);
}

bool write_json(lf_output_file *file, json_t *value, lf_error *error)
{
    AVBPrint line;
    av_bprint_init(&line, 0, AV_BPRINT_SIZE_UNLIMITED);
    append_json(&line, value, JSON_REAL_PRECISION(5));
    return write_line(file, &line, error);
}
