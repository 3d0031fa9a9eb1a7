#include "report/page.h"

#include "cli/records.h"
#include "core/embed.h"

#include <libavutil/base64.h>

LF_EMBED(style_sheet, "assets/report.css");

enum { AXIS_STEPS = 4, FEWEST_PICTURES = 3 };

typedef struct {
    const page_content *content;
    AVBPrint html;
    char prefix[24];   // of the content's ids
    int most_pictures; // in each of its lists
} page;

static void add_text(page *self, const char *text)
{
    json_t *valid = json_text(text);
    av_bprint_escape(&self->html, valid ? json_string_value(valid) : "", NULL, AV_ESCAPE_MODE_XML,
                     0);
    json_decref(valid);
}

static void add_name(page *self, int label)
{
    av_bprintf(&self->html, "<span class=name>");
    add_text(self, self->content->labels->items[label].name);
    av_bprintf(&self->html, "</span>");
}

static void add_time(page *self, double seconds)
{
    const int64_t hundredths = llround(fmax(seconds, 0) * 100);
    if (hundredths >= 360000)
        av_bprintf(&self->html, "%" PRId64 ":", hundredths / 360000);
    av_bprintf(&self->html, "%0*d:%02d.%02d", hundredths >= 360000 ? 2 : 1,
               (int)(hundredths / 6000 % 60), (int)(hundredths / 100 % 60),
               (int)(hundredths % 100));
}

static void add_span(page *self, double start, double end)
{
    add_time(self, start);
    av_bprintf(&self->html, " to ");
    add_time(self, fmin(end, self->content->end));
}

static void add_picture(page *self, const snapshot *picture)
{
    enum { PIECE = 3 * 1024 };
    if (!picture->jpeg)
        return;
    av_bprintf(&self->html, "<div class=picture><img alt=\"the frame at ");
    add_time(self, picture->time);
    av_bprintf(&self->html, "\" src=\"data:image/jpeg;base64,");
    for (int done = 0; done < picture->jpeg->size; done += PIECE) {
        char text[AV_BASE64_SIZE(PIECE)];
        av_bprintf(&self->html, "%s",
                   av_base64_encode(text, sizeof text, picture->jpeg->data + done,
                                    FFMIN(PIECE, picture->jpeg->size - done)));
    }
    const lf_rect shown = picture->shown, place = picture->place;
    av_bprintf(&self->html,
               "\"><span style=\"left:%.1f%%;top:%.1f%%;width:%.1f%%;height:%.1f%%\"></span></div>",
               100.0 * (place.x - shown.x) / shown.w, 100.0 * (place.y - shown.y) / shown.h,
               100.0 * place.w / shown.w, 100.0 * place.h / shown.h);
}

// It leads to the card of that kind and number.
static void add_bar(page *self, const char *kind, int number, double start, double end)
{
    const page_content *content = self->content;
    const double percent = 100 / fmax(content->end - content->start, 1e-3);
    av_bprintf(&self->html,
               "<a class=%s href=\"#%s%s%d\" style=\"left:%.3f%%;width:%.3f%%\" title=\"", kind,
               self->prefix, kind, number, fmax(start - content->start, 0) * percent,
               (fmin(end, content->end) - start) * percent);
    add_span(self, start, end);
    av_bprintf(&self->html, "\"></a>");
}

static void add_timeline(page *self, int label)
{
    const appearances *seen = self->content->seen;
    const moments *doubts = self->content->doubts;
    double total = 0;
    int count = 0;
    for (int i = 0; i < seen->ended.count; i++) {
        const appearance *own = &seen->ended.items[i];
        total += own->label == label ? own->end - own->start : 0;
        count += own->label == label;
    }
    av_bprintf(&self->html, "<div class=template>");
    add_name(self, label);
    if (count)
        av_bprintf(&self->html, ": on screen for %.2f s, in %d appearance%s", total, count,
                   count == 1 ? "" : "s");
    else
        av_bprintf(&self->html, ": never found");
    av_bprintf(&self->html, "<div class=timeline>");
    for (int i = 0; i < seen->ended.count; i++)
        if (seen->ended.items[i].label == label)
            add_bar(self, "seen", i + 1, seen->ended.items[i].start, seen->ended.items[i].end);
    for (int i = 0; i < FFMIN(doubts->count, LISTED_MOMENTS); i++)
        if (doubts->listed[i].label == label)
            add_bar(self, "doubt", i + 1, doubts->listed[i].start, doubts->listed[i].end);
    av_bprintf(&self->html, "</div></div>\n");
}

static void add_timelines(page *self)
{
    const page_content *content = self->content;
    av_bprintf(
        &self->html,
        "<h2>Timeline</h2>\n<p>Green is where it was found, and red a moment to look at.</p>\n");
    for (int label = 0; label < content->labels->count; label++)
        add_timeline(self, label);
    av_bprintf(&self->html, "<div class=axis>");
    for (int i = 0; i <= AXIS_STEPS; i++) {
        av_bprintf(&self->html, "<span>");
        add_time(self, content->start + (content->end - content->start) * i / AXIS_STEPS);
        av_bprintf(&self->html, "</span>");
    }
    av_bprintf(&self->html, "</div>\n");
}

static void add_moments(page *self)
{
    const moments *doubts = self->content->doubts;
    av_bprintf(
        &self->html, "<h2>Moments to look at</h2>\n<p>%s",
        doubts->count
            ? "The most doubtful come first. To cover one, run again with its <code>--box</code>."
            : "None was noticed.");
    if (doubts->count > LISTED_MOMENTS)
        av_bprintf(&self->html, " %d less doubtful ones are left out.",
                   doubts->count - LISTED_MOMENTS);
    av_bprintf(&self->html,
               "%s What looks quite unlike its template is in no list.</p>\n"
               "<ol id=%smoments class=\"cards moments\">\n",
               doubts->has_skipped ? " At times there were too many at once to follow all." : "",
               self->prefix);
    for (int i = 0; i < FFMIN(doubts->count, LISTED_MOMENTS); i++) {
        const moment *own = &doubts->listed[i];
        const moment_text text = describe_moment(own);
        av_bprintf(&self->html, "<li id=%sdoubt%d>", self->prefix, i + 1);
        if (i < self->most_pictures)
            add_picture(self, &own->picture);
        av_bprintf(&self->html, "<p>%d. ", i + 1);
        add_span(self, own->start, own->end);
        av_bprintf(&self->html, "<br>");
        add_name(self, own->label);
        av_bprintf(&self->html, " %s<br><code>%s</code></p></li>\n", text.what, text.box);
    }
    av_bprintf(&self->html, "</ol>\n");
}

static void add_appearances(page *self)
{
    const appearances *seen = self->content->seen;
    av_bprintf(&self->html, "<h2>Appearances</h2>\n");
    if (seen->ended.count == 0)
        av_bprintf(&self->html, "<p>None.</p>\n");
    if (seen->ended.count > self->most_pictures)
        av_bprintf(&self->html, "<p>Only the first %d have a picture.</p>\n", self->most_pictures);
    av_bprintf(&self->html, "<ol id=%sappearances class=cards>\n", self->prefix);
    for (int i = 0; i < seen->ended.count; i++) {
        const appearance *own = &seen->ended.items[i];
        av_bprintf(&self->html, "<li id=%sseen%d>", self->prefix, i + 1);
        if (i < self->most_pictures)
            add_picture(self, &own->picture);
        av_bprintf(&self->html, "<p>");
        add_span(self, own->start, own->end);
        av_bprintf(&self->html, "<br>");
        add_name(self, own->label);
        av_bprintf(&self->html, ", best score %.2f</p></li>\n", own->best_score);
    }
    av_bprintf(&self->html, "</ol>\n");
}

static void add_head(page *self, const char *title)
{
    av_bprint_init(&self->html, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&self->html,
               "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
               "<meta http-equiv=Content-Security-Policy "
               "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
               "<meta name=viewport content=\"width=device-width\">\n<style>\n%s</style>\n<title>",
               style_sheet);
    add_text(self, title);
    av_bprintf(&self->html, ": lumafuse report</title>\n");
}

static void add_content(page *self)
{
    const page_content *content = self->content;
    av_bprintf(&self->html, "<h1 id=%stop>", self->prefix);
    add_text(self, content->input);
    av_bprintf(&self->html, "</h1>\n<p>%" PRId64 " frame%s, from ", content->frames,
               content->frames == 1 ? "" : "s");
    add_span(self, content->start, content->end);
    av_bprintf(&self->html,
               ".%s</p>\n<p class=warning>The pictures are from the filtered video%s. "
               "The doubtful ones may show what was missed, so keep this page as private as the "
               "original.</p>\n",
               content->is_complete ? "" : " <strong>The run was cut short.</strong>",
               content->hides ? "" : ", in which no filter hides the hits");
    add_timelines(self);
    add_moments(self);
    add_appearances(self);
}

bool page_write(lf_output_file *file, const page_content *content, lf_error *error)
{
    page self = {content, .most_pictures = PICTURED_APPEARANCES};
    add_head(&self, content->input);
    add_content(&self);
    av_bprintf(&self.html, "</html>\n");
    return write_text(file, &self.html, error);
}

bool page_part_fill(page_part *part, const page_content *content, lf_error *error)
{
    page self = {content,
                 .most_pictures = FFMAX(PICTURED_APPEARANCES / part->among, FEWEST_PICTURES)};
    snprintf(self.prefix, sizeof self.prefix, "file%d-", part->number);
    av_bprint_init(&self.html, 0, AV_BPRINT_SIZE_UNLIMITED);
    add_content(&self);
    part->appearances = content->seen->ended.count;
    part->moments = content->doubts->count;
    part->doubt = part->moments ? content->doubts->listed[0].doubt : 0;
    part->is_complete = content->is_complete;
    const bool is_whole = av_bprint_is_complete(&self.html);
    return (av_bprint_finalize(&self.html, &part->html) >= 0 && is_whole) || lf_fail_memory(error);
}

void page_part_free(page_part *part)
{
    av_free(part->html);
    av_free(part->failure);
}

// An input in which nothing was found may be one in which all was missed.
static int urgency_of(const page_part *part)
{
    return part->is_skipped                      ? 0
           : part->failure || !part->is_complete ? 4
           : part->moments                       ? 3
           : part->appearances == 0              ? 2
                                                 : 1;
}

static int most_doubtful_first(const void *first, const void *second)
{
    const page_part *a = first, *b = second;
    return urgency_of(a) != urgency_of(b) ? urgency_of(b) - urgency_of(a)
           : a->doubt != b->doubt         ? FFDIFFSIGN(b->doubt, a->doubt)
           : a->moments != b->moments     ? b->moments - a->moments
                                          : a->number - b->number;
}

static void add_row(page *self, const page_part *part)
{
    const bool has_part = part->html && !part->failure;
    av_bprintf(&self->html, "<tr><td><a class=name");
    if (has_part)
        av_bprintf(&self->html, " href=\"#file%d-top\"", part->number);
    av_bprintf(&self->html, ">");
    add_text(self, part->input);
    av_bprintf(&self->html, "</a>");
    if (has_part)
        av_bprintf(&self->html, "<td>%d<td>%d<td>", part->moments, part->appearances);
    else
        av_bprintf(&self->html, "<td><td><td>");
    add_text(self, part->failure        ? part->failure
                   : part->is_skipped   ? "skipped, since its outputs exist"
                   : !part->is_complete ? "interrupted"
                   : part->appearances  ? ""
                                        : "nothing was found");
    av_bprintf(&self->html, "\n");
}

bool page_write_shared(lf_output_file *file, page_part *parts, int count, lf_error *error)
{
    page self = {0};
    char title[32];
    snprintf(title, sizeof title, "%d file%s", count, count == 1 ? "" : "s");
    qsort(parts, (size_t)count, sizeof *parts, most_doubtful_first);
    add_head(&self, title);
    av_bprintf(&self.html,
               "<h1>%s</h1>\n<p>The most doubtful come first.</p>\n<table id=files>\n"
               "<tr><th>File<th>Moments to look at<th>Appearances<th>\n",
               title);
    for (int i = 0; i < count; i++)
        add_row(&self, &parts[i]);
    av_bprintf(&self.html, "</table>\n");
    for (int i = 0; i < count; i++)
        if (parts[i].html && !parts[i].failure)
            av_bprintf(&self.html, "<section>\n%s</section>\n", parts[i].html);
    av_bprintf(&self.html, "</html>\n");
    return write_text(file, &self.html, error);
}
