#include "report/intervals.h"

#include "cli/records.h"
#include "media/write/metadata.h"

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

static void add_cues(const intervals_file *self, const appearances *seen, AVBPrint *text,
                     char point, const char *(*escape)(char))
{
    for (int i = 0; i < seen->ended.count; i++) {
        const appearance *own = &seen->ended.items[i];
        av_bprintf(text, "%d\n", i + 1);
        add_clock(text, own->start, point);
        av_bprintf(text, " --> ");
        add_clock(text, own->end, point);
        av_bprintf(text, "\n");
        add_name(text, self->labels->items[own->label].name, escape);
        av_bprintf(text, "\n\n");
    }
}

static void add_subrip(const intervals_file *self, const appearances *seen, AVBPrint *text)
{
    add_cues(self, seen, text, ',', escape_subrip);
}

static void add_webvtt(const intervals_file *self, const appearances *seen, AVBPrint *text)
{
    av_bprintf(text, "WEBVTT\n\n");
    add_cues(self, seen, text, '.', escape_webvtt);
}

static int64_t milliseconds(double seconds)
{
    return llround(seconds * 1000);
}

// MP4 keeps only where a chapter starts. So a new one starts wherever anything comes or goes, and
// is named for all that is seen in it.
static void add_chapters(const intervals_file *self, const appearances *seen, AVBPrint *text)
{
    av_bprintf(text, ";FFMETADATA1\n");
    const appearance *all = seen->ended.items;
    const appearance *shown[LF_MAX_LABELS] = {0}; // the latest of each label that has begun
    const int64_t last = seen->ended.count ? milliseconds(self->end) : 0;
    int next = 0;
    for (int64_t start = 0, end; start < last; start = end) {
        for (; next < seen->ended.count && milliseconds(all[next].start) <= start; next++)
            shown[all[next].label] = &all[next];
        end = next < seen->ended.count ? milliseconds(all[next].start) : last;
        for (int label = 0; label < LF_MAX_LABELS; label++) {
            if (shown[label] && milliseconds(shown[label]->end) <= start)
                shown[label] = NULL;
            else if (shown[label])
                end = FFMIN(end, milliseconds(shown[label]->end));
        }
        av_bprintf(text, "\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=%" PRId64 "\nEND=%" PRId64 "\ntitle=",
                   start, end);
        int names = 0;
        for (int label = 0; label < LF_MAX_LABELS; label++) {
            if (!shown[label])
                continue;
            av_bprintf(text, "%s", names++ ? ", " : "");
            add_name(text, self->labels->items[label].name, escape_metadata);
        }
        av_bprintf(text, "%s\n", names ? "" : LF_GAP_TITLE);
    }
}

// CMX 3600: cuts from the input, each placed after the one before. Its columns leave three digits
// for an event's number, so the numbers start again after 999.
static void add_edits(const intervals_file *self, const appearances *seen, AVBPrint *text)
{
    const edit_clock *clock = &self->clock;
    av_bprintf(text, "TITLE: lumafuse\nFCM: %sDROP FRAME\n", clock->drops ? "" : "NON-");
    int64_t recorded = 0;
    for (int i = 0; i < seen->ended.count; i++) {
        const appearance *own = &seen->ended.items[i];
        const int64_t first = edit_clock_frame(clock, own->start),
                      length = FFMAX(edit_clock_frame(clock, own->end) - first, 1),
                      points[] = {first, first + length, recorded, recorded + length};
        av_bprintf(text, "\n%03d  AX       AA/V  C       ", i % 999 + 1);
        for (int point = 0; point < LF_COUNT(points); point++) {
            av_bprintf(text, " ");
            edit_clock_print(clock, points[point], text);
        }
        av_bprintf(text, "\n* FROM CLIP NAME: ");
        add_name(text, av_basename(self->input), NULL);
        av_bprintf(text, "\n* COMMENT: ");
        add_name(text, self->labels->items[own->label].name, NULL);
        av_bprintf(text, "\n");
        recorded += length;
    }
}

typedef struct {
    const char *extension;
    // The appearances are sorted by their start.
    void (*add)(const intervals_file *self, const appearances *seen, AVBPrint *text);
} form;

// Null for rows.
static const form *form_of(const intervals_file *self)
{
    static const form forms[] = {
        {"srt", add_subrip}, {"vtt", add_webvtt}, {"ffmeta", add_chapters}, {"edl", add_edits}};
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
    return form_of(self) || write_row(self, &(appearance){0}, NULL, error);
}

bool intervals_write(intervals_file *self, appearances *seen, bool is_complete, lf_error *error)
{
    const form *chosen = form_of(self);
    bool ok = true;
    for (; ok && !chosen && self->written < seen->ended.count; self->written++) {
        const appearance *own = &seen->ended.items[self->written];
        ok = write_row(self, own, self->labels->items[own->label].name, error);
    }
    if (!chosen || !is_complete)
        return ok;
    appearances_sort(seen);
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    chosen->add(self, seen, &text);
    return write_text(&self->file, &text, error);
}
