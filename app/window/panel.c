#include "window/panel.h"

#include <libavutil/avstring.h>

enum { LARGE_STEP = 10 };

// One event's work.
typedef struct {
    panel *panel;
    const studio_view *view; // until a command is sent
    const editable_chain *chain;
    panel_sender sender;
} editing;

typedef struct {
    char text[16];
} number;

static number number_of(int value)
{
    number result;
    snprintf(result.text, sizeof result.text, "%d", value);
    return result;
}

static bool send_words(editing *edit, const char *const *words)
{
    return edit->sender.send(edit->sender.self, words, &edit->chain);
}
#define SEND(edit, ...) send_words(edit, (const char *const[]){__VA_ARGS__, NULL})

static bool comes_after(panel_row a, panel_row b)
{
    return a.entry > b.entry || (a.entry == b.entry && a.setting > b.setting);
}

int panel_rows(panel *self, const studio_view *view, panel_row rows[MAX_PANEL_ROWS])
{
    int count = 0;
    for (int index = 0; index < view->chain.count; index++) {
        const lf_step *step = &view->chain.entries[index].step;
        rows[count++] = (panel_row){index, -1};
        // While nothing is detected, `on` and `pad` are listed only if they are set.
        for (int i = 0; lf_step_setting(step, i); i++)
            if (i < lf_filter_parameter_count(step->filter) || lf_step_get(step, i) != 0 ||
                (view->detects && (lf_step_setting(step, i)->type == LF_PARAMETER_CHOICE ||
                                   step->on >= LF_ON_HITS || (step->filter->traits & LF_HIDES))))
                rows[count++] = (panel_row){index, i};
    }
    panel_row nearest = {0, -1};
    for (int i = 0; i < count && !comes_after(rows[i], self->selected); i++)
        nearest = rows[i];
    // A reload can take away the parameter that is being typed.
    if (self->mode == PANEL_TYPING && comes_after(self->selected, nearest))
        self->mode = PANEL_BROWSING;
    self->selected = nearest;
    return count;
}

const lf_filter *panel_match(const panel *self, int index)
{
    for (int inside = 0; inside < 2; inside++) {
        for (int i = 0; lf_filter_at(i); i++) {
            const char *name = lf_filter_at(i)->name, *found = av_stristr(name, self->typed);
            if (found && (found > name) == inside && index-- == 0)
                return lf_filter_at(i);
        }
    }
    return NULL;
}

static void adjust(editing *edit, int steps)
{
    const panel_row row = edit->panel->selected;
    const lf_step *step = &edit->chain->entries[row.entry].step;
    // On a filter's own row, the keys go to its first parameter.
    if (row.setting >= 0 || lf_filter_parameter_count(step->filter) > 0)
        SEND(edit, "change-filter", number_of(row.entry + 1).text,
             lf_step_setting(step, FFMAX(row.setting, 0))->name, number_of(steps).text);
}

static void move_selection(editing *edit, int direction)
{
    panel *self = edit->panel;
    panel_row rows[MAX_PANEL_ROWS];
    const int count = panel_rows(self, edit->view, rows);
    int index = 0;
    while (index < count && comes_after(self->selected, rows[index]))
        index++;
    if (index + direction >= 0 && index + direction < count)
        self->selected = rows[index + direction];
}

static void move_filter(editing *edit, int direction)
{
    int *entry = &edit->panel->selected.entry;
    const int to = av_clip(*entry + direction, 0, edit->chain->count - 1);
    if (SEND(edit, "move-filter", number_of(*entry + 1).text, number_of(to + 1).text))
        *entry = to;
}

static void start_typing(panel *self, panel_mode mode)
{
    self->mode = mode;
    self->typed[0] = '\0';
    self->choice = 0;
}

static bool browse(editing *edit, const SDL_KeyboardEvent *key)
{
    panel *self = edit->panel;
    const SDL_Keycode code = key->keysym.sym;
    const bool shifted = key->keysym.mod & KMOD_SHIFT,
               enters = code == SDLK_RETURN || code == SDLK_KP_ENTER;
    const bool vertical = code == SDLK_UP || code == SDLK_DOWN,
               removes = code == SDLK_DELETE || code == SDLK_x;
    const number place = number_of(self->selected.entry + 1);
    if (code == SDLK_ESCAPE)
        return SEND(edit, "panel", "off");
    if (!vertical && !enters && !removes && code != SDLK_LEFT && code != SDLK_RIGHT)
        return false;
    if (edit->chain->count == 0 || ((enters || removes) && key->repeat))
        return true;
    if (vertical) {
        (shifted ? move_filter : move_selection)(edit, code == SDLK_UP ? -1 : 1);
    } else if (removes) {
        SEND(edit, "remove-filter", place.text);
        self->selected = (panel_row){FFMIN(self->selected.entry, edit->chain->count - 1), -1};
    } else if (!enters) {
        adjust(edit, (code == SDLK_LEFT ? -1 : 1) * (shifted ? LARGE_STEP : 1));
    } else if (self->selected.setting < 0) {
        SEND(edit, "switch-filter", place.text);
    } else {
        start_typing(self, PANEL_TYPING);
    }
    return true;
}

// What matches no name is read as -f would read it.
static bool add_typed(editing *edit)
{
    panel *self = edit->panel;
    const lf_filter *match = panel_match(self, self->choice);
    const int before = edit->chain->count, index = FFMIN(self->selected.entry + 1, before);
    if (!SEND(edit, "add-filter", match ? match->name : self->typed, number_of(index + 1).text))
        return false;
    self->selected = (panel_row){index + edit->chain->count - before - 1, -1};
    return true;
}

static bool set_typed(editing *edit)
{
    const panel *self = edit->panel;
    const panel_row row = self->selected;
    return !self->typed[0] ||
           SEND(edit, "set-filter", number_of(row.entry + 1).text,
                lf_step_setting(&edit->chain->entries[row.entry].step, row.setting)->name,
                self->typed);
}

static void edit_typed(editing *edit, const SDL_KeyboardEvent *key)
{
    panel *self = edit->panel;
    const SDL_Keycode code = key->keysym.sym;
    const bool enters = (code == SDLK_RETURN || code == SDLK_KP_ENTER) && !key->repeat;
    if (code == SDLK_ESCAPE ||
        (enters && (self->mode == PANEL_ADDING ? add_typed : set_typed)(edit)))
        self->mode = PANEL_BROWSING;
    if (code == SDLK_UP)
        self->choice = FFMAX(self->choice - 1, 0);
    if (code == SDLK_DOWN)
        self->choice += panel_match(self, self->choice + 1) != NULL;
    if (code == SDLK_BACKSPACE) {
        size_t length = strlen(self->typed);
        while (length > 0 && (self->typed[--length] & 0xc0) == 0x80)
            continue;
        self->typed[length] = '\0';
        self->choice = 0;
    }
}

bool panel_handle(panel *self, const studio_view *view, const SDL_Event *event, panel_sender sender)
{
    editing edit = {self, view, &view->chain, sender};
    panel_row rows[MAX_PANEL_ROWS];
    panel_rows(self, view, rows);
    if (self->mode == PANEL_BROWSING && event->type == SDL_KEYDOWN)
        return browse(&edit, &event->key);
    if (event->type == SDL_KEYDOWN) {
        edit_typed(&edit, &event->key);
    } else if (self->mode != PANEL_BROWSING) {
        av_strlcat(self->typed, event->text.text, sizeof self->typed);
        self->choice = 0;
    } else if (av_tolower(event->text.text[0]) == 'a') {
        start_typing(self, PANEL_ADDING);
    } else {
        return false;
    }
    return true;
}
