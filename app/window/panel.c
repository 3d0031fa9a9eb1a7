#include "window/state.h"

#include "window/menus.h"

#include <libavutil/avstring.h>

place_name place_of(int entry)
{
    place_name result;
    snprintf(result.text, sizeof result.text, "%d", entry + 1);
    return result;
}

static bool comes_after(panel_row a, panel_row b)
{
    return a.entry > b.entry || (a.entry == b.entry && a.setting > b.setting);
}

int panel_rows(window *self, panel_row rows[MAX_PANEL_ROWS])
{
    const studio_view *view = self->view;
    panel *state = &self->panel;
    int count = 0;
    for (int index = 0; index < view->chain.count; index++) {
        const lf_step *step = &view->chain.entries[index].step;
        const bool hides = step->filter->traits & LF_HIDES;
        rows[count++] = (panel_row){index, -1};
        // While nothing is detected, `pad` is listed only if it is set, and `on` also for what
        // hides.
        for (int i = 0; lf_step_setting(step, i); i++)
            if (i < lf_filter_parameter_count(step->filter) || lf_step_get(step, i) != 0 ||
                (lf_step_setting(step, i)->type == LF_PARAMETER_CHOICE
                     ? view->detects || hides
                     : view->detects && !lf_step_uses_matte(step) &&
                           (step->on >= LF_ON_HITS || hides)))
                rows[count++] = (panel_row){index, i};
    }
    panel_row nearest = {0, -1};
    for (int i = 0; i < count && !comes_after(rows[i], state->selected); i++)
        nearest = rows[i];
    // A reload can take away the parameter that is being typed.
    if (comes_after(state->selected, nearest))
        state->mode = PANEL_BROWSING;
    state->selected = nearest;
    return count;
}

const lf_step *panel_step(const window *self, panel_row row)
{
    const editable_chain *chain = &self->view->chain;
    const lf_step *step = row.entry < chain->count ? &chain->entries[row.entry].step : NULL;
    return step && (row.setting < 0 || lf_step_setting(step, row.setting)) ? step : NULL;
}

const lf_parameter *panel_setting(const window *self, panel_row row)
{
    const lf_step *step = panel_step(self, row);
    return step && row.setting >= 0 ? lf_step_setting(step, row.setting) : NULL;
}

bool panel_add(window *self, const char *chain)
{
    const int before = self->view->chain.count,
              index = FFMIN(self->panel.selected.entry + 1, before);
    if (!SEND(self, "add-filter", chain, place_of(index).text))
        return false;
    self->panel.selected = (panel_row){FFMAX(index + self->view->chain.count - before - 1, 0), -1};
    return true;
}

void panel_switch(window *self)
{
    SEND(self, "switch-filter", place_of(self->panel.selected.entry).text);
}

void panel_move(window *self, int direction)
{
    int *entry = &self->panel.selected.entry;
    const int to = av_clip(*entry + direction, 0, self->view->chain.count - 1);
    if (SEND(self, "move-filter", place_of(*entry).text, place_of(to).text))
        *entry = to;
}

void panel_remove(window *self)
{
    panel_row *row = &self->panel.selected;
    SEND(self, "remove-filter", place_of(row->entry).text);
    *row = (panel_row){FFMAX(FFMIN(row->entry, self->view->chain.count - 1), 0), -1};
}

void panel_adjust(window *self, int steps)
{
    const panel_row row = self->panel.selected;
    const lf_step *step = panel_step(self, row);
    char number[16];
    snprintf(number, sizeof number, "%d", steps);
    // On a filter's own row, the steps go to its first parameter.
    if (step && (row.setting >= 0 || lf_filter_parameter_count(step->filter) > 0))
        SEND(self, "change-filter", place_of(row.entry).text,
             lf_step_setting(step, FFMAX(row.setting, 0))->name, number);
}

bool panel_set(window *self, const char *value)
{
    const lf_parameter *setting = panel_setting(self, self->panel.selected);
    if (!setting)
        window_tell(self, "that setting is no longer in the chain");
    return setting && SEND(self, "set-filter", place_of(self->panel.selected.entry).text,
                           setting->name, value);
}

bool panel_set_number(window *self, double value)
{
    const panel_row row = self->panel.selected;
    if (!panel_setting(self, row))
        return false;
    lf_step step = *panel_step(self, row);
    if (lf_step_get(&step, row.setting) == value)
        return true;
    char text[LF_SETTING_LENGTH];
    lf_step_put(&step, row.setting, value);
    return panel_set(self, lf_step_text(&step, row.setting, text));
}

void panel_begin_typing(window *self)
{
    const panel_row row = self->panel.selected;
    char text[LF_SETTING_LENGTH];
    self->panel.mode = PANEL_TYPING;
    field_begin(&self->panel.field, lf_step_text(panel_step(self, row), row.setting, text));
}

// Only a text can be empty.
bool panel_set_typed(window *self)
{
    const text_field *field = &self->panel.field;
    const lf_parameter *setting = panel_setting(self, self->panel.selected);
    return field->edits == 0 ||
           (!field->text[0] && setting && setting->type != LF_PARAMETER_TEXT) ||
           panel_set(self, field->text);
}

static void move_selection(window *self, int direction)
{
    panel_row rows[MAX_PANEL_ROWS];
    const int count = panel_rows(self, rows);
    int index = 0;
    while (index < count && comes_after(self->panel.selected, rows[index]))
        index++;
    if (index + direction >= 0 && index + direction < count)
        self->panel.selected = rows[index + direction];
}

static bool browse(window *self, const SDL_KeyboardEvent *key)
{
    const SDL_Keycode code = key->keysym.sym;
    const bool shifted = key->keysym.mod & KMOD_SHIFT, enters = code == SDLK_RETURN;
    const bool vertical = code == SDLK_UP || code == SDLK_DOWN,
               removes = code == SDLK_DELETE || code == SDLK_x;
    if (!vertical && !enters && !removes && code != SDLK_LEFT && code != SDLK_RIGHT)
        return false;
    self->panel.mode = PANEL_BROWSING;
    if (self->view->chain.count == 0 || ((enters || removes) && key->repeat))
        return true;
    if (vertical)
        (shifted ? panel_move : move_selection)(self, code == SDLK_UP ? -1 : 1);
    else if (removes)
        panel_remove(self);
    else if (!enters)
        panel_adjust(self, (code == SDLK_LEFT ? -1 : 1) * (shifted ? LARGE_STEP : 1));
    else if (self->panel.selected.setting < 0)
        panel_switch(self);
    else
        panel_begin_typing(self);
    return true;
}

bool panel_handle(window *self, const SDL_Event *event)
{
    panel *state = &self->panel;
    panel_row rows[MAX_PANEL_ROWS];
    panel_rows(self, rows);
    const bool is_key = event->type == SDL_KEYDOWN;
    // `a` acts when its text comes, or the menu's field would get the letter. Its key is taken too.
    if (state->mode != PANEL_TYPING && is_key)
        return event->key.keysym.sym == SDLK_a || browse(self, &event->key);
    if (state->mode != PANEL_TYPING && event->text.text[0] != 'a')
        return false;
    if (state->mode != PANEL_TYPING)
        open_filter_menu(self);
    else if (!is_key || event->key.keysym.sym != SDLK_RETURN)
        field_handle(self, &state->field, event);
    else if (!event->key.repeat && panel_set_typed(self))
        state->mode = PANEL_BROWSING;
    return true;
}
