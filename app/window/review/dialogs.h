// The side panels that ask for a name or an answer, or show an export's progress.
#pragma once

#include "window/panels/file_browser.h"
#include "window/review/timeline.h"

// Those that the user opens. The studio's questions come before them.
typedef enum { DIALOG_NONE, DIALOG_EXPORT, DIALOG_SAVE } dialog_kind;

// Set the first four members, and leave the rest zero.
typedef struct {
    ui_context *ui;
    studio_client *client;
    const timeline *timeline;
    file_browser *browser;

    dialog_kind opened;
    char folder[PATH_MAX]; // of the video, where a plain name goes
    text_field name;
    char ending[16]; // of the suggested name
    scroll_state no_list;
    bool copies, is_whole; // the export's two switches
    bool quits;            // after saving
    bool is_new;
    question_kind last_question;
    char project_path[PATH_MAX]; // whose video is being looked for
} dialogs;

// Saving a project that has a name needs no dialog.
void dialogs_open(dialogs *self, dialog_kind kind);

// Closes the one that the user has opened.
void dialogs_close(dialogs *self);

// The same, or else it leaves a question unanswered. An export goes on.
void dialogs_escape(dialogs *self);

bool dialogs_are_open(const dialogs *self);

// True once after one has opened.
bool dialogs_take_news(dialogs *self);

// Null unless the one that is shown has one.
text_field *dialogs_field(dialogs *self);

// Takes a key or typed text. Returns false if they have no use for it.
bool dialogs_handle(dialogs *self, const SDL_Event *event);

// It lies at the top right of the room.
void dialogs_draw(dialogs *self, SDL_FRect room);
