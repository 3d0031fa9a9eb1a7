// Which command each key sends.
#include "window/state.h"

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
    {SDLK_PERIOD, true, {"step"}},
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

// Digits go by position, for the layouts on which they need Shift.
static SDL_Keycode code_of(SDL_Keysym key)
{
    return key.scancode >= SDL_SCANCODE_1 && key.scancode <= SDL_SCANCODE_9
               ? SDLK_1 + (SDL_Keycode)(key.scancode - SDL_SCANCODE_1)
               : key.sym;
}

static bool send_for_panel(void *self, const char *const *words, const editable_chain **chain)
{
    const bool ok = window_send(self, words);
    *chain = &((window *)self)->view->chain;
    return ok;
}

void handle_key_event(window *self, const SDL_Event *event)
{
    const bool is_key = event->type == SDL_KEYDOWN;
    if ((!is_key && event->type != SDL_TEXTINPUT) ||
        (is_key && (event->key.keysym.mod & (KMOD_LALT | KMOD_CTRL | KMOD_GUI))))
        return;
    if (!self->view->shows.panel)
        self->panel.mode = PANEL_BROWSING;
    else if (panel_handle(&self->panel, self->view, event, (panel_sender){send_for_panel, self}))
        return;
    if (is_key)
        send_bound(self, keys, LF_COUNT(keys), code_of(event->key.keysym), event->key.repeat);
    else
        send_bound(self, characters, LF_COUNT(characters), event->text.text[0], false);
}
