#include "window/review/dialogs.h"

#include "project/project.h"
#include "window/widgets/theme.h"

#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <unistd.h>

static const float line_height = 18, control_height = 30;

enum { MOST_LINES = 14 };

typedef struct {
    const char *heading;
    char text[PATH_MAX + 1280];
    button switches[2], buttons[3]; // the buttons go from the right
    int switch_count, button_count;
    const task_progress *progress; // may be null
} content;

static const studio_view *view_of(const dialogs *self)
{
    return client_view(self->client);
}

// The ending stays where the format is one that can be written.
static void suggest_name(dialogs *self)
{
    const studio_view *view = view_of(self);
    char real[PATH_MAX], name[PATH_MAX], path[2 * PATH_MAX];
    const char *input = lf_input_local_path(view->input.name), *base = av_basename(input),
               *dot = strrchr(base, '.');
    snprintf(name, sizeof name, "%.*s.", (int)(base - input), input);
    av_strlcpy(self->folder, realpath(name, real) ? real : name, sizeof self->folder);
    const int stem = dot ? (int)(dot - base) : (int)strlen(base);
    const char *ending = av_match_ext(base, "mp4,mov,mkv,webm,png,jpg,jpeg") ? dot
                         : view->input.sightings.end > 0                     ? ".mp4"
                                                                             : ".png";
    for (int number = 1; number == 1 || access(path, F_OK) == 0; number++) {
        char suffix[16] = "";
        if (number > 1)
            snprintf(suffix, sizeof suffix, "-%d", number);
        if (self->opened == DIALOG_SAVE)
            snprintf(name, sizeof name, "%.*s%s." PROJECT_ENDING, stem, base, suffix);
        else
            snprintf(name, sizeof name, "%.*s-edited%s%s", stem, base, suffix, ending);
        resolve_typed_path(path, self->folder, name);
    }
    text_field_init(&self->name, self->ui, name);
    av_strlcpy(self->ending, strrchr(name, '.'), sizeof self->ending);
}

static void finish_saving(dialogs *self)
{
    if (self->quits)
        SEND(self->client, "quit");
    dialogs_close(self);
}

void dialogs_open(dialogs *self, dialog_kind kind)
{
    if (!SEND(self->client, "analyze"))
        return;
    if (kind == DIALOG_SAVE && view_of(self)->review.project_path[0] &&
        SEND(self->client, "save")) {
        finish_saving(self);
        return;
    }
    self->opened = kind;
    self->is_new = true;
    self->copies = self->is_whole = false;
    suggest_name(self);
}

void dialogs_close(dialogs *self)
{
    self->opened = DIALOG_NONE;
    self->quits = false;
}

void dialogs_escape(dialogs *self)
{
    if (view_of(self)->question.kind)
        SEND(self->client, "cancel");
    else
        dialogs_close(self);
}

bool dialogs_are_open(const dialogs *self)
{
    return self->opened || view_of(self)->question.kind || view_of(self)->export.is_wanted;
}

bool dialogs_take_news(dialogs *self)
{
    const question_kind question = view_of(self)->question.kind;
    const bool has_news = self->is_new || (question && question != self->last_question);
    self->is_new = false;
    self->last_question = question;
    return has_news;
}

text_field *dialogs_field(dialogs *self)
{
    const studio_view *view = view_of(self);
    const bool is_shown =
        self->opened == DIALOG_SAVE || (self->opened == DIALOG_EXPORT && !view->export.is_wanted);
    return is_shown && !view->question.kind ? &self->name : NULL;
}

// A name that is typed without an ending gets the suggested one.
static void chosen_path(const dialogs *self, char path[2 * PATH_MAX])
{
    resolve_typed_path(path, self->folder, self->name.text);
    if (self->opened == DIALOG_SAVE ? !is_project_name(path) : !strchr(av_basename(path), '.'))
        av_strlcat(path, self->ending, (size_t)2 * PATH_MAX);
}

static bool would_replace(const dialogs *self)
{
    char path[2 * PATH_MAX];
    chosen_path(self, path);
    return access(path, F_OK) == 0;
}

static bool offers_copy(const dialogs *self)
{
    return view_of(self)->input.can_copy && lf_chain_is_idle(&view_of(self)->picture.chain, 0);
}

static void confirm(dialogs *self, bool replaces)
{
    char path[2 * PATH_MAX];
    chosen_path(self, path);
    if (!self->name.text[0] || (would_replace(self) && !replaces))
        return;
    if (self->opened == DIALOG_SAVE) {
        if (SEND(self->client, "save", path))
            finish_saving(self);
        return;
    }
    const time_span marked = self->timeline->marked;
    const command_word span = span_word(marked.start, marked.end);
    const char *words[6] = {"export", path}, **next = words + 2;
    if (span_is_set(marked) && !self->is_whole)
        *next++ = span.text;
    if (self->copies && offers_copy(self))
        *next++ = "copy";
    if (replaces)
        *next = "replace";
    if (client_send(self->client, words))
        dialogs_close(self);
}

// Enter never replaces a file.
bool dialogs_handle(dialogs *self, const SDL_Event *event)
{
    text_field *field = dialogs_field(self);
    if (field && event->type == SDL_KEYDOWN && event->key.keysym.sym == SDLK_RETURN)
        confirm(self, false);
    else if (field)
        text_field_handle(field, event);
    return field != NULL;
}

static void press_confirm(const widget_event *event)
{
    confirm(event->owner, event->target->index);
}

static void press_escape(const widget_event *event)
{
    dialogs_escape(event->owner);
}

static void press_switch(const widget_event *event)
{
    bool *value = event->owner;
    *value = !*value;
}

static void add_button(content *panel, const char *text, widget target)
{
    panel->buttons[panel->button_count] =
        (button){text, target, .is_main = panel->button_count == 0 && !panel->progress};
    panel->button_count++;
}

static void add_switch(content *panel, const char *text, icon shape, bool *value, bool is_on,
                       const char *hint)
{
    panel->switches[panel->switch_count++] =
        (button){text,
                 {.owner = value, .press = press_switch, .hint = hint},
                 is_on,
                 .icon = is_on ? ICON_TICK : shape};
}

static void describe_naming(dialogs *self, content *panel)
{
    const bool saves = self->opened == DIALOG_SAVE, replaces = would_replace(self);
    const time_span marked = self->timeline->marked;
    const int doubt_count =
        view_of(self)->review.outcome ? view_of(self)->review.outcome->doubts.count : 0;
    panel->heading = saves ? "Save the project" : "Export";
    snprintf(panel->text, sizeof panel->text, "%s It goes into %s, unless you type a path.",
             saves ? "A project holds your choices and edits, and no pictures."
                   : "The file gets what you see, without outlines and tags.",
             av_basename(self->folder));
    if (!saves && doubt_count > 0)
        av_strlcatf(panel->text, sizeof panel->text, "\nThe timeline still has %d doubt%s.",
                    doubt_count, doubt_count == 1 ? "" : "s");
    if (replaces)
        av_strlcat(panel->text, "\nA file of this name exists.", sizeof panel->text);
    if (!saves && span_is_set(marked))
        add_switch(panel, "Only the marked part", ICON_MARK_IN, &self->is_whole, !self->is_whole,
                   NULL);
    if (!saves && offers_copy(self))
        add_switch(panel, "Copy the untouched parts", ICON_BOXES, &self->copies, self->copies,
                   "This is faster and loses no quality there");
    add_button(panel,
               replaces ? "Replace"
               : saves  ? "Save"
                        : "Export",
               (widget){.owner = self, .press = press_confirm, .index = replaces});
}

static void describe_export(const dialogs *self, content *panel)
{
    static const char *const cancel[] = {"cancel", "export", NULL};
    const studio_view *view = view_of(self);
    panel->heading = "Exporting";
    panel->progress = &view->export.progress;
    if (!panel->progress->is_running)
        snprintf(panel->text, sizeof panel->text,
                 "It begins when the search has ended, which is at %.0f%%.",
                 100 * view->review.share);
    else
        snprintf(panel->text, sizeof panel->text,
                 "You can go on working. Changes from now on are not in this file.");
    add_button(panel, "Cancel", words_widget(self->client, cancel, NULL));
}

static void press_save_and_quit(const widget_event *event)
{
    dialogs *self = event->owner;
    self->quits = SEND(self->client, "cancel");
    dialogs_open(self, DIALOG_SAVE);
}

static void press_download(const widget_event *event)
{
    const dialogs *self = event->owner;
    char use[16];
    av_strlcpy(use, view_of(self)->question.subject, sizeof use);
    SEND(self->client, "get-models", use);
}

static bool open_with_video(void *owner, const char *path)
{
    const dialogs *self = owner;
    return SEND(self->client, "open", self->project_path, path);
}

static void press_find_video(const widget_event *event)
{
    dialogs *self = event->owner;
    av_strlcpy(self->project_path, view_of(self)->question.subject, sizeof self->project_path);
    SEND(self->client, "cancel");
    file_browser_open(self->browser, NULL, open_with_video, self);
}

static void describe_question(dialogs *self, content *panel)
{
    static const char *const discard[] = {"quit", "discard", NULL}, *const forget[] = {"recover",
                                                                                       "off", NULL};
    const studio_view *view = view_of(self);
    const question_view *question = &view->question;
    if (question->kind == QUESTION_QUIT) {
        panel->heading = "Quit?";
        snprintf(
            panel->text, sizeof panel->text, "%s%s",
            view->export.is_wanted ? "The export has not ended, and would leave no file. " : "",
            view->review.is_unsaved ? "Your choices and edits are not saved as a project." : "");
        if (view->review.is_unsaved)
            add_button(panel, "Save and quit",
                       (widget){.owner = self, .press = press_save_and_quit});
        add_button(panel, "Just quit", words_widget(self->client, discard, NULL));
    } else if (question->kind == QUESTION_MODELS) {
        panel->heading = "This needs a model";
        panel->progress = view->download.is_running ? &view->download : NULL;
        snprintf(panel->text, sizeof panel->text,
                 "It comes from its makers, once, and runs on this computer.\n%s", question->text);
        if (!panel->progress)
            add_button(panel, "Download", (widget){.owner = self, .press = press_download});
    } else if (question->kind == QUESTION_RECOVERY) {
        panel->heading = "Unsaved work";
        snprintf(panel->text, sizeof panel->text,
                 "Earlier work on this video was not saved. New work will replace it.");
        add_button(panel, "Recover it", command_widget(self->client, "recover", NULL));
        add_button(panel, "Forget it", words_widget(self->client, forget, NULL));
    } else {
        panel->heading = "The video has moved";
        snprintf(panel->text, sizeof panel->text,
                 "The project is of %s, which is not where it was.", question->text);
        add_button(panel, "Find it", (widget){.owner = self, .press = press_find_video});
    }
}

static void draw_progress(canvas *drawing, const task_progress *progress, SDL_FRect row)
{
    const text_style small = {12, dim, false, ALIGN_LEFT, 0};
    progress_bar_draw(drawing, (SDL_FRect){row.x, row.y + 2, row.w, 6}, progress->share);
    if (progress->is_running && !isnan(progress->seconds_left))
        canvas_text(drawing, row.x, row.y + 26, small, "%.0f%%, %s left", 100 * progress->share,
                    write_time(ceil(progress->seconds_left)).text);
}

void dialogs_draw(dialogs *self, SDL_FRect room)
{
    canvas *drawing = ui_canvas(self->ui);
    text_field *field = dialogs_field(self);
    const bool asks = view_of(self)->question.kind != QUESTION_NONE;
    content panel = {0};
    if (asks)
        describe_question(self, &panel);
    else if (field)
        describe_naming(self, &panel);
    else
        describe_export(self, &panel);
    const widget close = {.owner = self, .press = asks || field ? press_escape : NULL};
    if (close.press)
        add_button(&panel, "Cancel", close);

    const text_style plain = {13, dim, false, ALIGN_LEFT, panel_width - 2 * padding};
    const int lines = FFMIN(canvas_count_lines(drawing, plain, panel.text), MOST_LINES),
              rows = 1 + (field != NULL) + (panel.progress != NULL) + panel.switch_count;
    const float step = control_height + gap, text_height = line_height * (float)lines + gap;
    const SDL_FRect area = {room.x + room.w - panel_width, room.y, panel_width,
                            heading_height + text_height + step * (float)rows + gap};
    panel_frame_draw(self->ui, &(panel_frame){area, panel.heading, close, .list = &self->no_list});
    canvas_paragraph(drawing, area.x + padding, area.y + heading_height + 10, plain, line_height,
                     lines, panel.text);
    SDL_FRect row = {area.x + padding, area.y + heading_height + text_height, plain.max_width,
                     control_height};
    if (field) {
        text_field_draw(field, row, "The file's name");
        row.y += step;
    }
    for (int i = 0; i < panel.switch_count; i++) {
        buttons_draw_from_left(self->ui, &panel.switches[i], 1, row, 0);
        row.y += step;
    }
    if (panel.progress) {
        draw_progress(drawing, panel.progress, row);
        row.y += step;
    }
    buttons_draw_from_right(self->ui, panel.buttons, panel.button_count, row, 6);
}
