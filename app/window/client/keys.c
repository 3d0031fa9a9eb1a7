#include "window/client/keys.h"

#include "cli/looks.h"

#include <libavutil/avstring.h>

// An action has room for about 34 letters.
const key_help key_list[] = {
    {"k, i", "choose a camera; open a file"},
    {"l", "list the looks"},
    {"F1-F8, 0", "try a look; take it off"},
    {"p", "edit the chain in a panel"},
    {"Tab", "switch between CPU and GPU"},
    {"c, g", "use the CPU, use the GPU"},
    {"j", "the demo's heavy or light job"},
    {"1, 2, 3", "switch gray, threshold, highlight"},
    {"Up, Down", "raise or lower the threshold"},
    {"u", "fuse the filters, or run each alone"},
    {"v", "before and after; drag the line"},
    {"Space", "pause"},
    {", .", "step one frame back or on"},
    {"Left, Right", "seek five seconds; or click the bar"},
    {"m", "sound off or on"},
    {"drop a file", "video, template, preset, .cube, .cl"},
    {"drag", "search for what is in the rectangle"},
    {"Shift-drag", "search for that as well"},
    {"t", "see the picture unfiltered, to drag"},
    {"Backspace", "remove the last template"},
    {"[  ]", "lower or raise the score limit"},
    {"a", "find templates from any side"},
    {"n", "find faces; click a tag to spare it"},
    {"b", "add, move and delete boxes"},
    {"Ctrl-z, Ctrl-y", "undo, redo"},
    {"Ctrl-e, Ctrl-s", "export; save a project"},
    {"e", "print the command to export this"},
    {"w", "write the settings to a preset"},
    {"r", "start or stop recording"},
    {"s", "save the picture as a PNG"},
    {"f", "full screen"},
    {"o", "overlay off or on; or a right click"},
    {"d", "full or compact timings"},
    {"h, ?", "this list"},
    {"Esc", "close, leave full screen, or quit"},
    {"q", "quit"},
};

const int key_count = LF_COUNT(key_list);

typedef struct {
    SDL_Keycode key;
    bool repeats; // while it is held down
    const char *words[5];
} binding;

static const binding keys[] = {
    {SDLK_TAB, false, {"backend"}},
    {SDLK_c, false, {"backend", "cpu"}},
    {SDLK_g, false, {"backend", "gpu"}},
    {SDLK_j, false, {"demo"}},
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
    {SDLK_q, false, {"quit", "ask"}},
};

// These go by the text that is typed, since their keys differ from layout to layout.
static const binding characters[] = {
    {'.', true, {"step"}},
    {',', true, {"step", "back"}},
    {'?', true, {"help"}},
    {'[', true, {"min-score", "down"}},
    {']', true, {"min-score", "up"}},
};

static void send_bound(studio_client *client, const binding *bindings, int count, SDL_Keycode key,
                       bool is_repeat)
{
    for (int i = 0; i < count; i++)
        if (bindings[i].key == key && (bindings[i].repeats || !is_repeat))
            client_send(client, bindings[i].words);
}

void keys_send_key(studio_client *client, SDL_Keycode key, bool is_repeat)
{
    if (key >= SDLK_F1 && key < SDLK_F1 + LOOK_COUNT && !is_repeat)
        SEND(client, "look", looks[key - SDLK_F1].name);
    send_bound(client, keys, LF_COUNT(keys), key, is_repeat);
}

void keys_send_character(studio_client *client, SDL_Keycode character)
{
    send_bound(client, characters, LF_COUNT(characters), character, false);
}

// Greek is the first script after the Latin ones in Unicode.
static bool is_non_latin(SDL_Keycode key)
{
    return key >= 0x370 && !(key & SDLK_SCANCODE_MASK);
}

// Digits go by position, for the layouts on which they need Shift. So do the letters of other
// scripts: such keyboards have the American layout printed beside their own.
SDL_Keycode keys_code_of(SDL_Keysym key)
{
    static const char american[SDL_NUM_SCANCODES] = {[SDL_SCANCODE_LEFTBRACKET] = '[',
                                                     [SDL_SCANCODE_RIGHTBRACKET] = ']',
                                                     [SDL_SCANCODE_COMMA] = ',',
                                                     [SDL_SCANCODE_PERIOD] = '.'};
    if (key.sym == SDLK_KP_ENTER)
        return SDLK_RETURN;
    if (key.scancode == SDL_SCANCODE_0)
        return SDLK_0;
    if (key.scancode >= SDL_SCANCODE_1 && key.scancode <= SDL_SCANCODE_9)
        return SDLK_1 + (SDL_Keycode)(key.scancode - SDL_SCANCODE_1);
    if (!is_non_latin(key.sym))
        return key.sym;
    return key.scancode >= SDL_SCANCODE_A && key.scancode <= SDL_SCANCODE_Z
               ? SDLK_a + (SDL_Keycode)(key.scancode - SDL_SCANCODE_A)
               : american[key.scancode];
}

SDL_Keycode keys_character_of(const char *text)
{
    const uint8_t *next = (const uint8_t *)text;
    int32_t letter = 0;
    if (av_utf8_decode(&letter, &next, next + strlen(text), 0) < 0 || !is_non_latin(letter))
        return av_tolower(text[0]);
    return keys_code_of((SDL_Keysym){.scancode = SDL_GetScancodeFromKey(letter), .sym = letter});
}

// SDL queues the text that a key types right behind the key.
bool keys_types_bound_character(void)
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
