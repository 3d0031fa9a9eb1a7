// Which command each key sends.
#include "window/state.h"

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
    {SDLK_UP, true, {"change-filter", "threshold", "level", "4"}},
    {SDLK_DOWN, true, {"change-filter", "threshold", "level", "-4"}},
    {SDLK_u, false, {"fuse"}},
    {SDLK_v, false, {"split"}},
    {SDLK_SPACE, false, {"pause"}},
    {SDLK_LEFT, true, {"seek", "-5"}},
    {SDLK_RIGHT, true, {"seek", "+5"}},
    {SDLK_m, false, {"mute"}},
    {SDLK_BACKSPACE, false, {"remove-template"}},
    {SDLK_e, false, {"export-command"}},
    {SDLK_w, false, {"save-preset"}},
    {SDLK_r, false, {"record"}},
    {SDLK_s, false, {"snapshot"}},
    {SDLK_f, false, {"fullscreen"}},
    {SDLK_o, false, {"overlay"}},
    {SDLK_h, false, {"help"}},
    {SDLK_q, false, {"quit"}},
    {SDLK_ESCAPE, false, {"quit"}},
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
    if (key.scancode >= SDL_SCANCODE_1 && key.scancode <= SDL_SCANCODE_9)
        return SDLK_1 + (SDL_Keycode)(key.scancode - SDL_SCANCODE_1);
    if (!is_other_script(key.sym))
        return key.sym;
    return key.scancode >= SDL_SCANCODE_A && key.scancode <= SDL_SCANCODE_Z
               ? SDLK_a + (SDL_Keycode)(key.scancode - SDL_SCANCODE_A)
               : american[key.scancode];
}

static bool send_for_panel(void *self, const char *const *words, const editable_chain **chain)
{
    const bool ok = window_send(self, words);
    *chain = &((window *)self)->view->chain;
    return ok;
}

static bool panel_takes(window *self, const SDL_Event *event)
{
    if (!self->view->shows.panel)
        self->panel.mode = PANEL_BROWSING;
    return self->view->shows.panel &&
           panel_handle(&self->panel, self->view, event, (panel_sender){send_for_panel, self});
}

// The key that typed a letter of another script, or else the text's first byte.
static SDL_Keycode character_of(const char *text)
{
    const uint8_t *next = (const uint8_t *)text;
    int32_t letter = 0;
    if (av_utf8_decode(&letter, &next, next + strlen(text), 0) < 0 || !is_other_script(letter))
        return text[0];
    return code_of((SDL_Keysym){.scancode = SDL_GetScancodeFromKey(letter), .sym = letter});
}

static void handle_text(window *self, SDL_Event event)
{
    const SDL_Keycode character = character_of(event.text.text);
    if (!self->view->shows.panel || self->panel.mode == PANEL_BROWSING)
        snprintf(event.text.text, sizeof event.text.text, "%c", character);
    if (!panel_takes(self, &event))
        send_bound(self, characters, LF_COUNT(characters), character, false);
}

static void handle_key(window *self, SDL_Event event)
{
    // With AltGr a key only types: on a Czech keyboard, f gives [ and g gives ].
    if (event.key.keysym.mod & (KMOD_ALT | KMOD_MODE | KMOD_CTRL | KMOD_GUI))
        return;
    event.key.keysym.sym = code_of(event.key.keysym);
    if (!panel_takes(self, &event))
        send_bound(self, keys, LF_COUNT(keys), event.key.keysym.sym, event.key.repeat);
}

void handle_key_event(window *self, const SDL_Event *event)
{
    if (event->type == SDL_KEYDOWN)
        handle_key(self, *event);
    else if (event->type == SDL_TEXTINPUT)
        handle_text(self, *event);
}
