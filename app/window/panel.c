#include "window/panel.h"

#include <libavutil/avstring.h>

enum { LARGE_STEP = 10 };

static const int palette[] = {LF_COLOR_AUTO, 0x000000, 0xffffff, 0xff0000, 0xff8000,
                              0xffff00,      0x00ff00, 0x00ffff, 0x0000ff, 0xff00ff};

static bool comes_after(panel_row a, panel_row b)
{
    return a.slot > b.slot || (a.slot == b.slot && a.setting > b.setting);
}

int panel_rows(panel *self, panel_row rows[MAX_PANEL_ROWS])
{
    int count = 0;
    for (int index = 0; index < self->rack->count; index++) {
        const lf_step *step = &self->rack->slots[index].step;
        rows[count++] = (panel_row){index, -1};
        for (int i = 0; lf_step_setting(step, i); i++)
            if (i < lf_filter_parameter_count(step->filter) || lf_step_get(step, i) != 0 ||
                (self->has_templates &&
                 (lf_step_setting(step, i)->type == LF_PARAMETER_EXTENT || step->on >= LF_ON_HITS ||
                  (step->filter->traits & LF_HIDES))))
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

static double next_color(double value, int steps)
{
    int index = 0;
    for (int i = 0; i < LF_COUNT(palette); i++)
        index = palette[i] == value ? i : index;
    return palette[(index + (steps > 0 ? 1 : LF_COUNT(palette) - 1)) % LF_COUNT(palette)];
}

static double next_value(const lf_parameter *setting, double value, int steps)
{
    if (setting->type == LF_PARAMETER_COLOR)
        return next_color(value, steps);
    if (setting->type == LF_PARAMETER_EXTENT)
        steps = av_clip(steps, -1, 1);
    // A power of ten that takes 40 to 400 steps through the range.
    const double per_unit = setting->type == LF_PARAMETER_REAL
                                ? pow(10, ceil(log10(40 / fmax(setting->max - setting->min, 1e-9))))
                                : 1;
    return av_clipd((round(value * per_unit) + steps) / per_unit, setting->min, setting->max);
}

static panel_answer adjust(panel *self, int steps)
{
    lf_step *step = &self->rack->slots[self->selected.slot].step;
    // On a filter's own row, the keys go to its first parameter.
    const int index = FFMAX(self->selected.setting, 0);
    if (self->selected.setting < 0 && lf_filter_parameter_count(step->filter) == 0)
        return PANEL_HANDLED;
    lf_step_put(step, index,
                next_value(lf_step_setting(step, index), lf_step_get(step, index), steps));
    return PANEL_CHANGED_CHAIN;
}

static panel_answer move_selection(panel *self, int direction)
{
    panel_row rows[MAX_PANEL_ROWS];
    const int count = panel_rows(self, rows);
    int index = 0;
    while (index < count && comes_after(self->selected, rows[index]))
        index++;
    if (index + direction >= 0 && index + direction < count)
        self->selected = rows[index + direction];
    return PANEL_HANDLED;
}

static panel_answer move_filter(panel *self, int direction)
{
    const int from = self->selected.slot, to = av_clip(from + direction, 0, self->rack->count - 1);
    FFSWAP(slot, self->rack->slots[from], self->rack->slots[to]);
    self->selected.slot = to;
    return PANEL_CHANGED_CHAIN;
}

static void start_typing(panel *self, panel_mode mode)
{
    self->mode = mode;
    self->typed[0] = '\0';
    self->choice = 0;
}

static panel_answer browse(panel *self, const SDL_KeyboardEvent *key)
{
    const SDL_Keycode code = key->keysym.sym;
    const bool shifted = key->keysym.mod & KMOD_SHIFT,
               enters = code == SDLK_RETURN || code == SDLK_KP_ENTER;
    const bool vertical = code == SDLK_UP || code == SDLK_DOWN,
               removes = code == SDLK_DELETE || code == SDLK_x;
    if (code == SDLK_ESCAPE) {
        self->mode = PANEL_CLOSED;
        return PANEL_HANDLED;
    }
    if (!vertical && !enters && !removes && code != SDLK_LEFT && code != SDLK_RIGHT)
        return PANEL_IGNORED;
    if (self->rack->count == 0 || ((enters || removes) && key->repeat))
        return PANEL_HANDLED;
    if (vertical)
        return (shifted ? move_filter : move_selection)(self, code == SDLK_UP ? -1 : 1);
    if (removes) {
        rack_remove(self->rack, self->selected.slot);
        self->selected = (panel_row){FFMIN(self->selected.slot, self->rack->count - 1), -1};
    } else if (!enters) {
        return adjust(self, (code == SDLK_LEFT ? -1 : 1) * (shifted ? LARGE_STEP : 1));
    } else if (self->selected.setting < 0) {
        self->rack->slots[self->selected.slot].on ^= true;
    } else {
        start_typing(self, PANEL_TYPING);
        return PANEL_HANDLED;
    }
    return PANEL_CHANGED_CHAIN;
}

// What matches no name is read as -f would read it.
static bool add_typed(panel *self, lf_error *error)
{
    const lf_filter *match = panel_match(self, self->choice);
    lf_chain added;
    if (!lf_chain_parse(&added, match ? match->name : self->typed, &self->rack->store, error))
        return false;
    for (int i = 0; i < added.count; i++) {
        const int place = FFMIN(self->selected.slot + 1, self->rack->count);
        if (!rack_insert(self->rack, place, &added.steps[i], true, error))
            return false;
        self->selected = (panel_row){place, -1};
    }
    return true;
}

static panel_answer accept_typed(panel *self)
{
    const bool ok =
        self->mode == PANEL_ADDING
            ? add_typed(self, &self->refusal)
            : !self->typed[0] || lf_step_read(&self->rack->slots[self->selected.slot].step,
                                              self->selected.setting, self->typed, &self->refusal);
    self->mode = ok ? PANEL_BROWSING : self->mode;
    return ok ? PANEL_CHANGED_CHAIN : PANEL_REFUSED;
}

static panel_answer edit_typed(panel *self, const SDL_KeyboardEvent *key)
{
    const SDL_Keycode code = key->keysym.sym;
    if ((code == SDLK_RETURN || code == SDLK_KP_ENTER) && !key->repeat)
        return accept_typed(self);
    if (code == SDLK_ESCAPE)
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
    return PANEL_HANDLED;
}

panel_answer panel_handle(panel *self, const SDL_Event *event)
{
    if (self->mode == PANEL_CLOSED || (event->type != SDL_KEYDOWN && event->type != SDL_TEXTINPUT))
        return PANEL_IGNORED;
    panel_row rows[MAX_PANEL_ROWS];
    panel_rows(self, rows);
    if (event->type == SDL_KEYDOWN)
        return self->mode == PANEL_BROWSING ? browse(self, &event->key)
                                            : edit_typed(self, &event->key);
    if (self->mode != PANEL_BROWSING) {
        av_strlcat(self->typed, event->text.text, sizeof self->typed);
        self->choice = 0;
    } else if (av_tolower(event->text.text[0]) == 'a') {
        start_typing(self, PANEL_ADDING);
    } else {
        return PANEL_IGNORED;
    }
    return PANEL_HANDLED;
}
