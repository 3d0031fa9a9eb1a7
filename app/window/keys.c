// Which command each key sends.
#include "window/state.h"

#include "cli/looks.h"
#include "window/menus.h"
#include "window/picture_tools.h"
#include "window/timings.h"

#include <libavutil/avstring.h>

typedef struct {
    SDL_Keycode key;
    bool repeats; // while it is held down
    const char *words[5];
} binding;

static const binding keys[] = {
    {SDLK_TAB, false, {"backend"}},
    {SDLK_c, false, {"backend", "cpu"}},
    {SDLK_g, false, {"backend", "gpu"}},
    {SDLK_p, false, {"panel"}},
    {SDLK_1, false, {"switch-filter", "gray"}},
    {SDLK_2, false, {"switch-filter", "threshold"}},
    {SDLK_3, false, {"switch-filter", "highlight"}},
    {SDLK_0, false, {"look", "none"}},
    {SDLK_UP, true, {"change-filter", "threshold", "level", "4"}},
    {SDLK_DOWN, true, {"change-filter", "threshold", "level", "-4"}},
    {SDLK_u, false, {"fuse"}},
    {SDLK_v, false, {"split"}},
    {SDLK_SPACE, false, {"pause"}},
    {SDLK_LEFT, true, {"seek", "-5"}},
    {SDLK_RIGHT, true, {"seek", "+5"}},
    {SDLK_m, false, {"mute"}},
    {SDLK_BACKSPACE, false, {"remove-template"}},
    {SDLK_a, false, {"perspective"}},
    {SDLK_n, false, {"faces"}},
    {SDLK_e, false, {"export-command"}},
    {SDLK_w, false, {"save-preset"}},
    {SDLK_r, false, {"record"}},
    {SDLK_s, false, {"snapshot"}},
    {SDLK_f, false, {"fullscreen"}},
    {SDLK_o, false, {"overlay"}},
    {SDLK_h, false, {"help"}},
    {SDLK_q, false, {"quit"}},
};

// These go by the text that is typed, since their keys differ from layout to layout.
static const binding characters[] = {
    {'.', true, {"step"}},
    {'?', true, {"help"}},
    {'[', true, {"min-score", "down"}},
    {']', true, {"min-score", "up"}},
};

static void send_bound(window *self, const binding *bindings, int count, SDL_Keycode key,
                       bool is_repeat)
{
    for (int i = 0; i < count; i++)
        if (bindings[i].key == key && (bindings[i].repeats || !is_repeat))
            window_send(self, bindings[i].words);
}

// Greek is the first script after the Latin ones.
static bool is_other_script(SDL_Keycode key)
{
    return key >= 0x370 && !(key & SDLK_SCANCODE_MASK);
}

// Digits go by position, for the layouts on which they need Shift. So do the letters of other
// scripts: such keyboards have the American layout printed beside their own.
static SDL_Keycode code_of(SDL_Keysym key)
{
    static const char american[SDL_NUM_SCANCODES] = {[SDL_SCANCODE_LEFTBRACKET] = '[',
                                                     [SDL_SCANCODE_RIGHTBRACKET] = ']',
                                                     [SDL_SCANCODE_PERIOD] = '.'};
    if (key.sym == SDLK_KP_ENTER)
        return SDLK_RETURN;
    if (key.scancode == SDL_SCANCODE_0)
        return SDLK_0;
    if (key.scancode >= SDL_SCANCODE_1 && key.scancode <= SDL_SCANCODE_9)
        return SDLK_1 + (SDL_Keycode)(key.scancode - SDL_SCANCODE_1);
    if (!is_other_script(key.sym))
        return key.sym;
    return key.scancode >= SDL_SCANCODE_A && key.scancode <= SDL_SCANCODE_Z
               ? SDLK_a + (SDL_Keycode)(key.scancode - SDL_SCANCODE_A)
               : american[key.scancode];
}

// During a selection the panel is out of sight.
static bool sheet_takes(window *self, const SDL_Event *event)
{
    if (is_selecting(self))
        return false;
    return self->menu.kind ? menu_handle(self, event)
                           : self->view->shows.panel && panel_handle(self, event);
}

// It ends what was begun last, and the program only when nothing else is left.
static void escape(window *self)
{
    const view_switches shows = self->view->shows;
    if (cancel_picture_tool(self))
        return;
    if (self->menu.kind)
        menu_close(self);
    else if (self->panel.mode == PANEL_TYPING)
        self->panel.mode = PANEL_BROWSING;
    else if (shows.panel || shows.help)
        SEND(self, shows.panel ? "panel" : "help", "off");
    else if (self->boxes.is_open)
        box_editor_toggle(self);
    else if (shows.full_screen)
        SEND(self, "fullscreen", "off");
    else
        SEND(self, "quit");
}

// The keys that have no command of their own.
static void handle_window_key(window *self, SDL_Keycode key)
{
    if (key >= SDLK_F1 && key < SDLK_F1 + LOOK_COUNT)
        SEND(self, "look", looks[key - SDLK_F1].name);
    else if (key == SDLK_k || key == SDLK_l)
        toggle_menu(self, key == SDLK_k ? &camera_menu : &look_menu);
    else if (key == SDLK_t)
        toggle_selecting(self);
    else if (key == SDLK_b)
        box_editor_toggle(self);
    else if (key == SDLK_d)
        timings_switch_form(self);
    else if (key == SDLK_PAGEUP || key == SDLK_PAGEDOWN)
        scroll_by(&self->help, key == SDLK_PAGEUP ? -self->help.shown : self->help.shown);
}

// The key that typed a letter of another script, or else the text's first byte.
static SDL_Keycode character_of(const char *text)
{
    const uint8_t *next = (const uint8_t *)text;
    int32_t letter = 0;
    if (av_utf8_decode(&letter, &next, next + strlen(text), 0) < 0 || !is_other_script(letter))
        return av_tolower(text[0]);
    return code_of((SDL_Keysym){.scancode = SDL_GetScancodeFromKey(letter), .sym = letter});
}

static void handle_text(window *self, SDL_Event event)
{
    const SDL_Keycode character = character_of(event.text.text);
    if (!window_field(self))
        snprintf(event.text.text, sizeof event.text.text, "%c", character);
    if (sheet_takes(self, &event))
        return;
    // Opened by its key, the menu's field would get the letter too.
    if (character == 'i')
        toggle_menu(self, &input_menu);
    send_bound(self, characters, LF_COUNT(characters), character, false);
}

// Whether the key that has just been pressed types one of `characters`. On an Arabic keyboard
// Shift-f gives ], and on Programmer Dvorak the key 2 gives [. SDL queues the text behind the key.
static bool types_bound_character(void)
{
    SDL_Event next;
    if (SDL_PeepEvents(&next, 1, SDL_PEEKEVENT, SDL_KEYDOWN, SDL_TEXTINPUT) != 1 ||
        next.type != SDL_TEXTINPUT)
        return false;
    for (int i = 0; i < LF_COUNT(characters); i++)
        if (characters[i].key == next.text.text[0])
            return true;
    return false;
}

static void handle_key(window *self, SDL_Event event)
{
    const SDL_Keycode key = event.key.keysym.sym = code_of(event.key.keysym);
    // With AltGr a key only types: on a Czech keyboard, f gives [ and g gives ].
    if (event.key.keysym.mod &
        (KMOD_ALT | KMOD_MODE | KMOD_GUI | (window_field(self) ? 0 : KMOD_CTRL)))
        return;
    self->has_been_used = true;
    if (key == SDLK_ESCAPE) {
        if (!event.key.repeat)
            escape(self);
    } else if (!types_bound_character() && !sheet_takes(self, &event) &&
               !box_editor_handle_key(self, key)) {
        send_bound(self, keys, LF_COUNT(keys), key, event.key.repeat);
        if (!event.key.repeat)
            handle_window_key(self, key);
    }
}

void handle_key_event(window *self, const SDL_Event *event)
{
    if (event->type == SDL_KEYDOWN)
        handle_key(self, *event);
    else if (event->type == SDL_TEXTINPUT)
        handle_text(self, *event);
}
