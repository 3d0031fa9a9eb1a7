#include "window/panels/chain_editor.h"

// With Shift, a key or a notch of the wheel takes this many steps.
enum { LARGE_STEP = 10 };

static const editable_chain *chain_of(const chain_editor *self)
{
    return &client_view(self->client)->chain;
}

static bool comes_after(chain_row a, chain_row b)
{
    return a.entry > b.entry || (a.entry == b.entry && a.setting > b.setting);
}

// The settings `on` and `pad` are listed only if they are set or could make a difference.
static bool is_listed(const lf_step *step, int index, bool detects)
{
    const bool hides = step->filter->traits & LF_HIDES;
    if (index < lf_filter_parameter_count(step->filter) || lf_step_get(step, index) != 0)
        return true;
    if (lf_step_setting(step, index)->type == LF_PARAMETER_CHOICE)
        return detects || hides;
    return detects && !lf_step_uses_matte(step) && (step->on >= LF_ON_HITS || hides);
}

int chain_editor_list_rows(chain_editor *self, chain_row rows[MAX_CHAIN_ROWS])
{
    const studio_view *view = client_view(self->client);
    int count = 0;
    for (int entry = 0; entry < view->chain.count; entry++) {
        const lf_step *step = &view->chain.entries[entry].step;
        rows[count++] = (chain_row){entry, -1};
        for (int i = 0; lf_step_setting(step, i); i++)
            if (is_listed(step, i, view->detects))
                rows[count++] = (chain_row){entry, i};
    }
    chain_row nearest = {0, -1};
    for (int i = 0; i < count && !comes_after(rows[i], self->selected); i++)
        nearest = rows[i];
    // Reloading a user's filter can take away the parameter that is being typed.
    if (comes_after(self->selected, nearest))
        chain_editor_cancel(self);
    self->selected = nearest;
    return count;
}

const lf_step *chain_editor_step(const chain_editor *self, chain_row row)
{
    const editable_chain *chain = chain_of(self);
    const lf_step *step = row.entry < chain->count ? &chain->entries[row.entry].step : NULL;
    return step && (row.setting < 0 || lf_step_setting(step, row.setting)) ? step : NULL;
}

const lf_parameter *chain_editor_setting(const chain_editor *self, chain_row row)
{
    const lf_step *step = chain_editor_step(self, row);
    return step && row.setting >= 0 ? lf_step_setting(step, row.setting) : NULL;
}

bool chain_editor_select(chain_editor *self, chain_row row)
{
    if (!client_view(self->client)->shows.panel || !chain_editor_step(self, row))
        return false;
    self->selected = row;
    chain_editor_cancel(self);
    return true;
}

bool chain_editor_is_selected(const chain_editor *self, chain_row row)
{
    return row.entry == self->selected.entry && row.setting == self->selected.setting;
}

static bool add_filters(chain_editor *self, const char *text)
{
    const int before = chain_of(self)->count, entry = FFMIN(self->selected.entry + 1, before);
    if (!SEND(self->client, "add-filter", text, chain_place_word(entry).text))
        return false;
    const int added = chain_of(self)->count - before;
    self->selected = (chain_row){FFMAX(entry + added - 1, 0), -1};
    return true;
}

void chain_editor_switch(chain_editor *self)
{
    SEND(self->client, "switch-filter", chain_place_word(self->selected.entry).text);
}

void chain_editor_move(chain_editor *self, int direction)
{
    const int from = self->selected.entry,
              to = av_clip(from + direction, 0, chain_of(self)->count - 1);
    if (SEND(self->client, "move-filter", chain_place_word(from).text, chain_place_word(to).text))
        self->selected.entry = to;
}

void chain_editor_remove(chain_editor *self)
{
    const int entry = self->selected.entry;
    SEND(self->client, "remove-filter", chain_place_word(entry).text);
    self->selected = (chain_row){FFMAX(FFMIN(entry, chain_of(self)->count - 1), 0), -1};
}

void chain_editor_adjust(chain_editor *self, int steps, bool large_steps)
{
    const chain_row row = self->selected;
    const lf_step *step = chain_editor_step(self, row);
    // On the row of a filter itself, the steps go to its first parameter.
    if (step && (row.setting >= 0 || lf_filter_parameter_count(step->filter) > 0))
        SEND(self->client, "change-filter", chain_place_word(row.entry).text,
             lf_step_setting(step, FFMAX(row.setting, 0))->name,
             integer_word(large_steps ? steps * LARGE_STEP : steps).text);
}

static bool set_value(void *owner, const char *value)
{
    chain_editor *self = owner;
    const lf_parameter *setting = chain_editor_setting(self, self->selected);
    if (!setting)
        ui_show_message(self->ui, "that setting is no longer in the chain");
    return setting && SEND(self->client, "set-filter", chain_place_word(self->selected.entry).text,
                           setting->name, value);
}

bool chain_editor_set_number(chain_editor *self, double value)
{
    const chain_row row = self->selected;
    if (!chain_editor_setting(self, row))
        return false;
    lf_step step = *chain_editor_step(self, row);
    if (lf_step_get(&step, row.setting) == value)
        return true;
    char text[LF_SETTING_LENGTH];
    lf_step_put(&step, row.setting, value);
    return set_value(self, lf_step_text(&step, row.setting, text));
}

void chain_editor_begin_typing(chain_editor *self)
{
    const chain_row row = self->selected;
    char text[LF_SETTING_LENGTH];
    self->mode = CHAIN_TYPING;
    text_field_init(&self->field, self->ui,
                    lf_step_text(chain_editor_step(self, row), row.setting, text));
}

text_field *chain_editor_field(chain_editor *self)
{
    return self->mode == CHAIN_TYPING ? &self->field : NULL;
}

// An empty field leaves the setting as it is, unless that is a text, which may be empty.
static bool set_typed_value(chain_editor *self)
{
    const text_field *field = &self->field;
    const lf_parameter *setting = chain_editor_setting(self, self->selected);
    return field->edits == 0 ||
           (!field->text[0] && setting && setting->type != LF_PARAMETER_TEXT) ||
           set_value(self, field->text);
}

void chain_editor_leave_field(chain_editor *self)
{
    set_typed_value(self);
    chain_editor_cancel(self);
}

void chain_editor_begin_picking(chain_editor *self)
{
    self->mode = CHAIN_PICKING_COLOR;
}

bool chain_editor_is_picking(const chain_editor *self)
{
    return self->mode == CHAIN_PICKING_COLOR;
}

void chain_editor_pick_color(chain_editor *self, double color)
{
    if (chain_editor_is_picking(self) && chain_editor_set_number(self, color))
        self->mode = CHAIN_BROWSING;
}

void chain_editor_cancel(chain_editor *self)
{
    self->mode = CHAIN_BROWSING;
}

static bool add_new_filter(void *owner, const char *first_value)
{
    chain_editor *self = owner;
    AVBPrint text;
    describe_filter(&text, self->new_filter->name, first_value);
    const bool ok = add_filters(self, text.str);
    av_bprint_finalize(&text, NULL);
    return ok;
}

static const menu_kind text_menu = {
    .placeholder = "Type or paste the text", .help = "Enter adds it.", .choose = add_new_filter};

// A filter that needs a text or a file asks for it first. Anything that is not the name of a filter
// is read as -f would read it.
static bool choose_filter(void *owner, const char *text)
{
    chain_editor *self = owner;
    const lf_filter *filter = lf_filter_find(text);
    const lf_parameter *first = filter ? filter->parameters : NULL;
    if (!first || !lf_parameter_takes_asset(first) || first->initial[0])
        return add_filters(self, text);
    self->new_filter = filter;
    if (first->type == LF_PARAMETER_TEXT)
        menu_open(self->menu, &text_menu, self, "Add a text");
    else
        file_browser_open(self->browser, first, add_new_filter, self);
    return false;
}

static const menu_kind filter_menu = {.placeholder = "Type a name or a file",
                                      .help = "As for -f, such as ./mine.cl=amount=3",
                                      .choose = choose_filter};

void chain_editor_open_filter_menu(chain_editor *self)
{
    chain_editor_cancel(self);
    menu_open(self->menu, &filter_menu, self, "Add a filter");
    for (int i = 0; lf_filter_at(i); i++)
        menu_add(self->menu, lf_filter_at(i)->name, "", lf_filter_at(i)->help);
}

static const char *current_choice(void *owner)
{
    chain_editor *self = owner;
    const lf_step *step = chain_editor_step(self, self->selected);
    return step ? lf_step_text(step, self->selected.setting, self->choice) : NULL;
}

static const menu_kind choice_menu = {.choose = set_value, .current = current_choice};

void chain_editor_open_setting_menu(chain_editor *self)
{
    const chain_row row = self->selected;
    const lf_parameter *setting = chain_editor_setting(self, row);
    if (setting && lf_parameter_takes_asset(setting)) {
        file_browser_open(self->browser, setting, set_value, self);
    } else if (setting) {
        lf_step step = *chain_editor_step(self, row);
        menu_open(self->menu, &choice_menu, self, setting->name);
        self->menu->help = setting->help;
        for (int i = 0; i < lf_choice_count(setting); i++) {
            char name[LF_SETTING_LENGTH];
            lf_step_put(&step, row.setting, i);
            menu_add(self->menu, lf_step_text(&step, row.setting, name), "", NULL);
        }
    }
}

static void move_selection(chain_editor *self, int direction)
{
    chain_row rows[MAX_CHAIN_ROWS];
    const int count = chain_editor_list_rows(self, rows);
    int index = 0;
    while (index < count && comes_after(self->selected, rows[index]))
        index++;
    if (index + direction >= 0 && index + direction < count)
        self->selected = rows[index + direction];
}

static bool handle_browsing_key(chain_editor *self, const SDL_KeyboardEvent *key)
{
    const SDL_Keycode code = key->keysym.sym;
    const bool shifted = key->keysym.mod & KMOD_SHIFT, enters = code == SDLK_RETURN;
    const bool vertical = code == SDLK_UP || code == SDLK_DOWN,
               removes = code == SDLK_DELETE || code == SDLK_x;
    if (!vertical && !enters && !removes && code != SDLK_LEFT && code != SDLK_RIGHT)
        return false;
    chain_editor_cancel(self);
    if (chain_of(self)->count == 0 || ((enters || removes) && key->repeat))
        return true;
    if (vertical)
        (shifted ? chain_editor_move : move_selection)(self, code == SDLK_UP ? -1 : 1);
    else if (removes)
        chain_editor_remove(self);
    else if (!enters)
        chain_editor_adjust(self, code == SDLK_LEFT ? -1 : 1, shifted);
    else if (self->selected.setting < 0)
        chain_editor_switch(self);
    else
        chain_editor_begin_typing(self);
    return true;
}

bool chain_editor_handle(chain_editor *self, const SDL_Event *event)
{
    // The chain may have changed since it was drawn, and listing the rows mends the selection.
    chain_row rows[MAX_CHAIN_ROWS];
    chain_editor_list_rows(self, rows);
    const bool is_key = event->type == SDL_KEYDOWN;
    if (self->mode == CHAIN_TYPING) {
        if (!is_key || event->key.keysym.sym != SDLK_RETURN)
            text_field_handle(&self->field, event);
        else if (!event->key.repeat && set_typed_value(self))
            self->mode = CHAIN_BROWSING;
        return true;
    }
    // The menu opens on the text event of `a`, or its field would get that letter. The key event is
    // swallowed, so that it does not send the command that `a` has otherwise.
    if (is_key)
        return event->key.keysym.sym == SDLK_a || handle_browsing_key(self, &event->key);
    if (event->text.text[0] != 'a')
        return false;
    chain_editor_open_filter_menu(self);
    return true;
}
