#include "window/widgets/text_field.h"

#include "window/widgets/theme.h"

#include <libavutil/avstring.h>

enum { MAX_SHOWN_BYTES = 160 };

static const float inset = 6, text_size = 14;

static size_t previous_character(const text_field *field, size_t offset)
{
    while (offset > 0 && (field->text[--offset] & 0xc0) == 0x80)
        continue;
    return offset;
}

static size_t next_character(const text_field *field, size_t offset)
{
    while (field->text[offset] && (field->text[++offset] & 0xc0) == 0x80)
        continue;
    return offset;
}

void text_field_init(text_field *field, ui_context *ui, const char *text)
{
    *field = (text_field){.ui = ui, .is_selected = text[0] != '\0'};
    av_strlcpy(field->text, text, sizeof field->text);
    field->cursor = strlen(field->text);
}

// Replaces the selection, or else the bytes between the two offsets.
static void replace(text_field *field, size_t from, size_t to, const char *text)
{
    const size_t length = strlen(field->text), added = strlen(text);
    from = field->is_selected ? 0 : from;
    to = field->is_selected ? length : to;
    if (length - (to - from) + added >= sizeof field->text) {
        ui_show_message(field->ui, "that is too long: a field holds %zu bytes",
                        sizeof field->text - 1);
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

// Drops the line end that a copied line often has, and turns other control characters into spaces.
static void join_lines(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && (uint8_t)text[length - 1] < ' ')
        text[--length] = '\0';
    for (char *c = text; *c; c++)
        if ((uint8_t)*c < ' ')
            *c = ' ';
}

void text_field_paste(text_field *field, bool from_primary)
{
    char *text = from_primary ? SDL_GetPrimarySelectionText() : SDL_GetClipboardText();
    if (text)
        join_lines(text);
    if (!text || !text[0])
        ui_show_message(field->ui, "there is no text to paste");
    else if (!is_utf8(text))
        ui_show_message(field->ui, "the text to paste is not UTF-8");
    else
        replace(field, field->cursor, field->cursor, text);
    SDL_free(text);
}

static void move_cursor(text_field *field, size_t offset)
{
    field->cursor = offset;
    field->is_selected = false;
}

static void handle_key(text_field *field, SDL_Keysym key)
{
    const size_t cursor = field->cursor;
    const bool control = key.mod & KMOD_CTRL;
    if ((control && key.sym == SDLK_v) || ((key.mod & KMOD_SHIFT) && key.sym == SDLK_INSERT))
        text_field_paste(field, false);
    else if (control && key.sym == SDLK_a)
        field->is_selected = true;
    else if (control && key.sym == SDLK_c && field->is_selected)
        SDL_SetClipboardText(field->text);
    else if (key.sym == SDLK_BACKSPACE)
        replace(field, previous_character(field, cursor), cursor, "");
    else if (key.sym == SDLK_DELETE)
        replace(field, cursor, next_character(field, cursor), "");
    else if (key.sym == SDLK_HOME || (key.sym == SDLK_LEFT && field->is_selected))
        move_cursor(field, 0);
    else if (key.sym == SDLK_END || (key.sym == SDLK_RIGHT && field->is_selected))
        move_cursor(field, strlen(field->text));
    else if (key.sym == SDLK_LEFT || key.sym == SDLK_RIGHT)
        move_cursor(field,
                    (key.sym == SDLK_LEFT ? previous_character : next_character)(field, cursor));
}

void text_field_handle(text_field *field, const SDL_Event *event)
{
    if (event->type == SDL_KEYDOWN)
        handle_key(field, event->key.keysym);
    else if (event->type == SDL_TEXTINPUT)
        replace(field, field->cursor, field->cursor, event->text.text);
}

// The width of the shown text up to that offset.
static float width_to(const text_field *field, size_t offset)
{
    char text[MAX_SHOWN_BYTES + 1];
    snprintf(text, sizeof text, "%.*s", (int)(offset - field->first_shown),
             field->text + field->first_shown);
    return canvas_text_width(ui_canvas(field->ui), (text_style){.size = text_size}, text);
}

static void place_cursor(const widget_event *event)
{
    text_field *field = event->owner;
    const float x = event->mouse->at.x - event->target->area.x - inset - 3;
    size_t offset = field->first_shown;
    while (field->text[offset] && offset < field->first_shown + MAX_SHOWN_BYTES &&
           width_to(field, offset) < x)
        offset = next_character(field, offset);
    move_cursor(field, offset);
    field->is_selected = event->mouse->clicks > 1;
}

void text_field_draw(text_field *field, SDL_FRect area, const char *placeholder)
{
    canvas *drawing = ui_canvas(field->ui);
    const float left = area.x + inset, room = area.w - 2 * inset, middle = area.y + area.h / 2;
    field->first_shown = FFMIN(field->first_shown, field->cursor);
    // Scroll until the cursor is visible, and leave room for an ellipsis after it.
    while (field->cursor - field->first_shown > MAX_SHOWN_BYTES ||
           width_to(field, field->cursor) > room - 20)
        field->first_shown = next_character(field, field->first_shown);
    ui_add(field->ui,
           (widget){area, field, place_cursor, .hint = "Ctrl-V or the right button pastes"});
    canvas_rect(drawing, area, 6, 0x000000c0);
    const float width = fminf(width_to(field, strlen(field->text)), room);
    if (field->is_selected)
        canvas_rect(drawing, (SDL_FRect){left - 1, middle - 9, width + 2, 18}, 2,
                    with_alpha(accent, 0x60));
    else
        canvas_rect(drawing,
                    (SDL_FRect){left + width_to(field, field->cursor), middle - 8, 1.5f, 16}, 0,
                    accent);
    canvas_text(drawing, left + (field->text[0] ? 0.0f : 4.0f), middle + 5,
                (text_style){text_size, field->text[0] ? bright : dim, false, ALIGN_LEFT, room},
                "%s", field->text[0] ? field->text + field->first_shown : placeholder);
}
