// The window's connection to the studio: the newest view to read, and a way to send commands.
#pragma once

#include "studio/studio.h"
#include "window/widgets/ui.h"

typedef struct studio_client studio_client;

studio_client *client_create(studio *server, lf_error *error);
void client_destroy(studio_client **client);

// Takes a newer view if one comes within that time. Returns false once the studio has ended.
bool client_fetch_view(studio_client *self, double timeout_ms);

// Null before the first. A fetch or a command may free it, so keep no pointer into it across those.
const studio_view *client_view(const studio_client *self);

// It changes with each view that is fetched.
int64_t client_view_serial(const studio_client *self);

// Sends a command and fetches the view that results. The studio itself shows why it refuses one.
bool client_send(studio_client *self, const char *const *words);
#define SEND(client, ...) client_send(client, (const char *const[]){__VA_ARGS__, NULL})

// A widget that sends a command without arguments when it is pressed. The caller sets its area.
widget command_widget(studio_client *self, const char *name, const char *hint);

// The same with arguments. The words end with a null, and must be static.
widget words_widget(studio_client *self, const char *const *words, const char *hint);

// An argument of a command.
typedef struct {
    char text[128];
} command_word;

command_word integer_word(int64_t number);
command_word real_word(double number);

command_word rect_word(lf_rect rect);
command_word span_word(double start, double end);

// Commands count the entries of the chain from 1.
command_word chain_place_word(int entry);

// Initialises `chain` with the text of one filter and its first value, which may be null.
void describe_filter(AVBPrint *chain, const char *filter, const char *value);

// Sends the command that suits a file's kind. A dropped image becomes a template, and one that was
// chosen from a menu becomes the input.
bool client_open_file(studio_client *self, const char *path, bool is_dropped);
