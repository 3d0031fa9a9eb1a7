#include "window/client/client.h"

#include "settings/templates.h"

#include <libavformat/avformat.h>

struct studio_client {
    studio *server;
    studio_view *view;
    int64_t view_serial;
};

studio_client *client_create(studio *server, lf_error *error)
{
    studio_client *self = lf_alloc(1, sizeof *self, error);
    if (self)
        self->server = server;
    return self;
}

void client_destroy(studio_client **client)
{
    if (!*client)
        return;
    studio_view_free(&(*client)->view);
    free(*client);
    *client = NULL;
}

bool client_fetch_view(studio_client *self, double timeout_ms)
{
    studio_view *next = NULL;
    const bool is_running = studio_next_view(self->server, &next, timeout_ms);
    if (next) {
        studio_view_free(&self->view);
        self->view = next;
        self->view_serial++;
    }
    return is_running;
}

const studio_view *client_view(const studio_client *self)
{
    return self->view;
}

int64_t client_view_serial(const studio_client *self)
{
    return self->view_serial;
}

bool client_send(studio_client *self, const char *const *words)
{
    lf_error shown_by_the_studio;
    json_t *answer =
        studio_command(self->server, &(studio_request){.words = words}, &shown_by_the_studio);
    const bool ok = answer != NULL;
    json_decref(answer);
    client_fetch_view(self, 0);
    return ok;
}

static void press_command(const widget_event *event)
{
    SEND(event->owner, event->target->subject);
}

widget command_widget(studio_client *self, const char *name, const char *hint)
{
    return (widget){.owner = self, .press = press_command, .subject = name, .hint = hint};
}

static void press_words(const widget_event *event)
{
    client_send(event->owner, event->target->subject);
}

widget words_widget(studio_client *self, const char *const *words, const char *hint)
{
    return (widget){
        .owner = self, .press = press_words, .subject = (const void *)words, .hint = hint};
}

command_word integer_word(int64_t number)
{
    command_word word;
    snprintf(word.text, sizeof word.text, "%" PRId64, number);
    return word;
}

command_word real_word(double number)
{
    command_word word;
    snprintf(word.text, sizeof word.text, "%f", number);
    return word;
}

command_word rect_word(lf_rect rect)
{
    command_word word;
    snprintf(word.text, sizeof word.text, "%d,%d,%d,%d", rect.x, rect.y, rect.w, rect.h);
    return word;
}

command_word span_word(double start, double end)
{
    command_word word;
    snprintf(word.text, sizeof word.text, "%f-%f", fmax(start, 0), end);
    return word;
}

command_word chain_place_word(int entry)
{
    return integer_word(entry + 1);
}

void describe_filter(AVBPrint *chain, const char *filter, const char *value)
{
    av_bprint_init(chain, 0, AV_BPRINT_SIZE_UNLIMITED);
    lf_chain_describe_file(filter, chain);
    if (value) {
        av_bprint_chars(chain, '=', 1);
        av_bprint_escape(chain, value, "=:,", AV_ESCAPE_MODE_BACKSLASH, 0);
    }
}

static bool append_filter(studio_client *self, const char *filter, const char *value)
{
    AVBPrint chain;
    describe_filter(&chain, filter, value);
    const bool ok = SEND(self, "add-filter", chain.str);
    av_bprint_finalize(&chain, NULL);
    return ok;
}

// People try colour tables one after another, so a new one replaces the table of their last `lut`.
static bool open_color_table(studio_client *self, const char *path)
{
    const editable_chain *chain = &self->view->chain;
    for (int i = chain->count - 1; i >= 0; i--) {
        if (chain->entries[i].step.filter == lf_filter_find("lut") && !chain->entries[i].look)
            return SEND(self, "set-filter", chain_place_word(i).text, "file", path) &&
                   SEND(self, "switch-filter", chain_place_word(i).text, "on");
    }
    return append_filter(self, "lut", path);
}

bool client_open_file(studio_client *self, const char *path, bool is_dropped)
{
    if (av_match_ext(path, "cl"))
        return append_filter(self, path, NULL);
    if (av_match_ext(path, "cube"))
        return open_color_table(self, path);
    if (av_match_ext(path, "json"))
        return SEND(self, "preset", path, "keep");
    return SEND(self, is_dropped && is_image_name(path) ? "template" : "open", path);
}
