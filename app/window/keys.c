// Which command each key sends.
#include "window/state.h"

typedef struct {
    SDL_Keycode key;
    const char *words[5];
    bool repeats; // while it is held down
} binding;

static const binding keys[] = {
    {SDLK_TAB, {"backend"}, false},
    {SDLK_c, {"backend", "cpu"}, false},
    {SDLK_g, {"backend", "gpu"}, false},
    {SDLK_p, {"panel"}, false},
    {SDLK_1, {"switch-filter", "gray"}, false},
    {SDLK_2, {"switch-filter", "threshold"}, false},
    {SDLK_3, {"switch-filter", "highlight"}, false},
    {SDLK_UP, {"change-filter", "threshold", "level", "4"}, true},
    {SDLK_DOWN, {"change-filter", "threshold", "level", "-4"}, true},
    {SDLK_u, {"fuse"}, false},
    {SDLK_v, {"split"}, false},
    {SDLK_SPACE, {"pause"}, false},
    {SDLK_PERIOD, {"step"}, true},
    {SDLK_LEFT, {"seek", "-5"}, true},
    {SDLK_RIGHT, {"seek", "+5"}, true},
    {SDLK_m, {"mute"}, false},
    {SDLK_BACKSPACE, {"remove-template"}, false},
    {SDLK_e, {"export-command"}, false},
    {SDLK_w, {"save-preset"}, false},
    {SDLK_r, {"record"}, false},
    {SDLK_s, {"snapshot"}, false},
    {SDLK_f, {"fullscreen"}, false},
    {SDLK_o, {"overlay"}, false},
    {SDLK_h, {"help"}, false},
    {SDLK_q, {"quit"}, false},
    {SDLK_ESCAPE, {"quit"}, false},
};

// These go by the text that is typed, since their keys differ from layout to layout.
static const binding characters[] = {
    {'?', {"help"}, true},
    {'[', {"min-score", "down"}, true},
    {']', {"min-score", "up"}, true},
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
