#include "report/intervals.h"

#include "cli/records.h"

#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/bprint.h>

// `escape` gives what stands for a character, or null for itself. A name stays on its line.
static void add_name(AVBPrint *text, const char *name, const char *(*escape)(char))
{
    json_t *valid = json_text(name);
    for (name = json_string_value(valid); name && *name; name++) {
        const char *other = (unsigned char)*name < ' ' ? " " : escape ? escape(*name) : NULL;
        av_bprint_append_data(text, other ? other : name, other ? (unsigned)strlen(other) : 1);
    }
    json_decref(valid);
}

static void add_clock(AVBPrint *text, double seconds, char point)
{
    const int64_t all = llround(fmax(seconds, 0) * 1000);
    av_bprintf(text, "%02" PRId64 ":%02d:%02d%c%03d", all / 3600000, (int)(all / 60000 % 60),
               (int)(all / 1000 % 60), point, (int)(all % 1000));
}

// SubRip has no escapes, but an invisible word joiner keeps players from seeing markup.
static const char *escape_subrip(char character)
{
    return character == '<'    ? "<\u2060"
           : character == '{'  ? "{\u2060"
           : character == '\\' ? "\\\u2060"
           : character == '>'  ? "\u2060>"
                               : NULL;
}

static const char *escape_webvtt(char character)
{
    return character == '<'   ? "&lt;"
           : character == '>' ? "&gt;"
           : character == '&' ? "&amp;"
                              : NULL;
}

static const char *escape_metadata(char character)
{
    return character == '='    ? "\\="
           : character == ';'  ? "\\;"
           : character == '#'  ? "\\#"
           : character == '\\' ? "\\\\"
                               : NULL;
}

typedef struct {
    const intervals_file *file;
    AVBPrint text;
    int number;     // of the entry, from 1
    int64_t frames; // in the edit so far
} document;

static void add_cue(document *self, const appearance *own, char point, const char *(*escape)(char))
{
    av_bprintf(&self->text, "%d\n", self->number);
    add_clock(&self->text, own->start, point);
    av_bprintf(&self->text, " --> ");
    add_clock(&self->text, own->end, point);
    av_bprintf(&self->text, "\n");
    add_name(&self->text, lf_detectors_label(self->file->labels, own->label), escape);
    av_bprintf(&self->text, "\n\n");
}

static void add_subrip(document *self, const appearance *own)
{
    add_cue(self, own, ',', escape_subrip);
}

static void add_webvtt(document *self, const appearance *own)
{
    add_cue(self, own, '.', escape_webvtt);
}

static void add_chapter(document *self, const appearance *own)
{
    av_bprintf(&self->text, "\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=%lld\nEND=%lld\ntitle=",
               llround(own->start * 1000), llround(own->end * 1000));
    add_name(&self->text, lf_detectors_label(self->file->labels, own->label), escape_metadata);
    av_bprintf(&self->text, "\n");
}

// CMX 3600: a cut from the input, placed after the one before.
static void add_edit(document *self, const appearance *own)
{
    const double rate = av_q2d(self->file->frame_rate);
    const int64_t second = FFMAX(llround(rate), 1), first = llround(own->start * rate),
                  length = FFMAX(llround(own->end * rate) - first, 1),
                  points[] = {first, first + length, self->frames, self->frames + length};
    av_bprintf(&self->text, "\n%03d  AX       AA/V  C       ", self->number);
    for (const int64_t *point = points; point < points + LF_COUNT(points); point++)
        av_bprintf(&self->text, " %02" PRId64 ":%02d:%02d:%02d", *point / second / 3600,
                   (int)(*point / second / 60 % 60), (int)(*point / second % 60),
                   (int)(*point % second));
    av_bprintf(&self->text, "\n* FROM CLIP NAME: ");
    add_name(&self->text, av_basename(self->file->input), NULL);
    av_bprintf(&self->text, "\n* COMMENT: ");
    add_name(&self->text, lf_detectors_label(self->file->labels, own->label), NULL);
    av_bprintf(&self->text, "\n");
    self->frames += length;
}

typedef struct {
    const char *extension, *header;
    void (*add)(document *self, const appearance *own);
} form;

// Null for rows.
static const form *form_of(const intervals_file *self)
{
    static const form forms[] = {{"srt", "", add_subrip},
                                 {"vtt", "WEBVTT\n\n", add_webvtt},
                                 {"ffmeta", ";FFMETADATA1\n", add_chapter},
                                 {"edl", "TITLE: lumafuse\nFCM: NON-DROP FRAME\n", add_edit}};
    for (int i = 0; i < LF_COUNT(forms); i++)
        if (av_match_ext(self->file.path, forms[i].extension))
            return &forms[i];
    return NULL;
}

// Without a name, it is the header.
static bool write_row(intervals_file *self, const appearance *own, const char *name,
                      lf_error *error)
{
    const field fields[] = {
        {"template", FIELD_TEXT, 0, name},
        {"start", FIELD_REAL, own->start, NULL},
        {"end", FIELD_REAL, own->end, NULL},
        {"first_frame", FIELD_WHOLE, (double)own->first_frame, NULL},
        {"last_frame", FIELD_WHOLE, (double)own->last_frame, NULL},
        {"best_score", FIELD_REAL, own->best_score, NULL},
        {0},
    };
    return name ? write_record(&self->file, fields, error)
                : write_header(&self->file, fields, error);
}

bool intervals_write_header(intervals_file *self, lf_error *error)
{
    const form *chosen = form_of(self);
    return chosen ? lf_output_write(&self->file, chosen->header, strlen(chosen->header), error)
                  : write_row(self, &(appearance){0}, NULL, error);
}

bool intervals_write(intervals_file *self, appearances *seen, bool is_complete, lf_error *error)
{
    const form *chosen = form_of(self);
    bool ok = true;
    for (; ok && !chosen && self->written < seen->ended.count; self->written++) {
        const appearance *own = &seen->ended.items[self->written];
        ok = write_row(self, own, lf_detectors_label(self->labels, own->label), error);
    }
    if (!chosen || !is_complete)
        return ok;
    appearances_sort(seen);
    document whole = {.file = self};
    av_bprint_init(&whole.text, 0, AV_BPRINT_SIZE_UNLIMITED);
    while (whole.number++ < seen->ended.count)
        chosen->add(&whole, &seen->ended.items[whole.number - 1]);
    return write_text(&self->file, &whole.text, error);
}
