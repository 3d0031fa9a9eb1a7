#include "window/state.h"

#include "window/theme.h"

#include <libavutil/avstring.h>

enum { MOST_SHOWN_BYTES = 160 };

static const float inset = 6, text_size = 14;

static size_t before(const text_field *field, size_t place)
{
    while (place > 0 && (field->text[--place] & 0xc0) == 0x80)
        continue;
    return place;
}

static size_t after(const text_field *field, size_t place)
{
    while (field->text[place] && (field->text[++place] & 0xc0) == 0x80)
        continue;
    return place;
}

void field_begin(text_field *field, const char *text)
{
    *field = (text_field){.is_selected = text[0] != '\0'};
    av_strlcpy(field->text, text, sizeof field->text);
    field->cursor = strlen(field->text);
}

// Replaces the selection, or else the bytes between the two places.
static void replace(window *self, text_field *field, size_t from, size_t to, const char *text)
{
    const size_t length = strlen(field->text), added = strlen(text);
    from = field->is_selected ? 0 : from;
    to = field->is_selected ? length : to;
    if (length - (to - from) + added >= sizeof field->text) {
        window_tell(self, "that is too long: a field holds %zu bytes", sizeof field->text - 1);
        return;
    }
    memmove(field->text + from + added, field->text + to, length - to + 1);
    memcpy(field->text + from, text, added);
    field->cursor = from + added;
    field->first_shown = 0;
    field->is_selected = false;
    field->edits++;
}

static bool is_utf8(const char *text)
{
    const uint8_t *next = (const uint8_t *)text, *end = next + strlen(text);
    for (int32_t letter = 0; next < end;)
        if (av_utf8_decode(&letter, &next, end, 0) < 0)
            return false;
    return true;
}

// A copied line often brings its line end along.
static void join_lines(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && (uint8_t)text[length - 1] < ' ')
        text[--length] = '\0';
    for (char *c = text; *c; c++)
        if ((uint8_t)*c < ' ')
            *c = ' ';
}

void field_paste(window *self, text_field *field, bool from_selection)
{
    char *text = from_selection ? SDL_GetPrimarySelectionText() : SDL_GetClipboardText();
    if (text)
        join_lines(text);
    if (!text || !text[0])
        window_tell(self, "there is no text to paste");
    else if (!is_utf8(text))
        window_tell(self, "the text to paste is not UTF-8");
    else
        replace(self, field, field->cursor, field->cursor, text);
    SDL_free(text);
}

static void move_cursor(text_field *field, size_t place)
{
    field->cursor = place;
    field->is_selected = false;
}

static void handle_key(window *self, text_field *field, SDL_Keysym key)
{
    const size_t cursor = field->cursor;
    const bool control = key.mod & KMOD_CTRL;
    if ((control && key.sym == SDLK_v) || ((key.mod & KMOD_SHIFT) && key.sym == SDLK_INSERT))
        field_paste(self, field, false);
    else if (control && key.sym == SDLK_a)
        field->is_selected = true;
    else if (control && key.sym == SDLK_c && field->is_selected)
        SDL_SetClipboardText(field->text);
    else if (key.sym == SDLK_BACKSPACE)
        replace(self, field, before(field, cursor), cursor, "");
    else if (key.sym == SDLK_DELETE)
        replace(self, field, cursor, after(field, cursor), "");
    else if (key.sym == SDLK_HOME || (key.sym == SDLK_LEFT && field->is_selected))
        move_cursor(field, 0);
    else if (key.sym == SDLK_END || (key.sym == SDLK_RIGHT && field->is_selected))
        move_cursor(field, strlen(field->text));
    else if (key.sym == SDLK_LEFT || key.sym == SDLK_RIGHT)
        move_cursor(field, (key.sym == SDLK_LEFT ? before : after)(field, cursor));
}

void field_handle(window *self, text_field *field, const SDL_Event *event)
{
    if (event->type == SDL_KEYDOWN)
        handle_key(self, field, event->key.keysym);
    else if (event->type == SDL_TEXTINPUT)
        replace(self, field, field->cursor, field->cursor, event->text.text);
}

// Of the shown text up to that place.
static float width_to(window *self, const text_field *field, size_t place)
{
    char text[MOST_SHOWN_BYTES + 1];
    snprintf(text, sizeof text, "%.*s", (int)(place - field->first_shown),
             field->text + field->first_shown);
    return canvas_text_width(self->canvas, (text_style){.size = text_size}, text);
}

static void place_cursor(window *self, const widget *source)
{
    text_field *field = source->subject;
    const float x = self->pointer.at.x - source->area.x - inset - 3;
    size_t place = field->first_shown;
    while (field->text[place] && place < field->first_shown + MOST_SHOWN_BYTES &&
           width_to(self, field, place) < x)
        place = after(field, place);
    move_cursor(field, place);
    field->is_selected = self->pointer.clicks > 1;
}

void field_draw(window *self, text_field *field, SDL_FRect area, const char *prompt)
{
    const float left = area.x + inset, room = area.w - 2 * inset, middle = area.y + area.h / 2;
    field->first_shown = FFMIN(field->first_shown, field->cursor);
    // The text after the cursor may be shortened, which takes room of its own.
    while (field->cursor - field->first_shown > MOST_SHOWN_BYTES ||
           width_to(self, field, field->cursor) > room - 20)
        field->first_shown = after(field, field->first_shown);
    widget_add(self, (widget){area, place_cursor, .subject = field,
                              .hint = "Ctrl-V or the right button pastes"});
    canvas_rect(self->canvas, area, 6, 0x000000c0);
    const float width = fminf(width_to(self, field, strlen(field->text)), room);
    if (field->is_selected)
        canvas_rect(self->canvas, (SDL_FRect){left - 1, middle - 9, width + 2, 18}, 2,
                    with_alpha(accent, 0x60));
    else
        canvas_rect(self->canvas,
                    (SDL_FRect){left + width_to(self, field, field->cursor), middle - 8, 1.5f, 16},
                    0, accent);
    canvas_text(self->canvas, left + (field->text[0] ? 0.0f : 4.0f), middle + 5,
                (text_style){text_size, field->text[0] ? bright : dim, false, ALIGN_LEFT, room},
                "%s", field->text[0] ? field->text + field->first_shown : prompt);
}
