// The keys that send a command, on any keyboard layout, and the list of all keys for the user.
#pragma once

#include "window/client/client.h"

typedef struct {
    const char *keys, *action;
} key_help;

// For the help panel and the man page.
extern const key_help key_list[];
extern const int key_count;

// The code by which a key is bound, whatever the layout.
SDL_Keycode keys_code_of(SDL_Keysym key);

// The same for typed text: its first byte in lower case, or for a letter that is not Latin, the
// code of the key that typed it.
SDL_Keycode keys_character_of(const char *text);

// Whether the key that has just been pressed types a character with a command of its own, in which
// case the key's command must not be sent too. On an Arabic keyboard Shift-f gives ], and on
// Programmer Dvorak the key 2 gives [.
bool keys_types_bound_character(void);

// These send the command of a key or of a typed character, if it has one.
void keys_send_key(studio_client *client, SDL_Keycode key, bool is_repeat);
void keys_send_character(studio_client *client, SDL_Keycode character);
