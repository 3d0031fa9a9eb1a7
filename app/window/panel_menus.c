// The menus that the panel opens.
#include "window/menus.h"

#include "window/files.h"
#include "window/state.h"

static bool add_with_value(window *self, const char *value)
{
    return add_filter_with(self, self->panel.wanted_filter->name, value, panel_add);
}

static const menu_kind text_menu = {
    .prompt = "Type or paste the text", .help = "Enter adds it.", .choose = add_with_value};

// What is no filter's name is read as -f would read it.
static bool choose_filter(window *self, const char *text)
{
    const lf_filter *filter = lf_filter_find(text);
    const lf_parameter *first = filter ? filter->parameters : NULL;
    if (!first || !lf_parameter_takes_asset(first) || first->initial[0])
        return panel_add(self, text);
    self->panel.wanted_filter = filter;
    if (first->type == LF_PARAMETER_TEXT)
        menu_open(self, &text_menu, "Add a text");
    else
        open_asset_menu(self, first, add_with_value);
    return false;
}

static const menu_kind filter_menu = {.prompt = "Type a name or a file",
                                      .help = "As for -f, such as ./mine.cl=amount=3",
                                      .choose = choose_filter};

void open_filter_menu(window *self)
{
    menu_open(self, &filter_menu, "Add a filter");
    for (int i = 0; lf_filter_at(i); i++)
        menu_add(self, lf_filter_at(i)->name, "", lf_filter_at(i)->help);
}

static const char *current_choice(window *self)
{
    const lf_step *step = panel_step(self, self->panel.selected);
    return step ? lf_step_text(step, self->panel.selected.setting, self->panel.choice) : NULL;
}

static const menu_kind choice_menu = {.choose = panel_set, .current = current_choice};

void open_setting_menu(window *self)
{
    const lf_parameter *setting = panel_setting(self, self->panel.selected);
    if (setting && lf_parameter_takes_asset(setting)) {
        open_asset_menu(self, setting, panel_set);
    } else if (setting) {
        lf_step step = *panel_step(self, self->panel.selected);
        const int index = self->panel.selected.setting;
        menu_open(self, &choice_menu, setting->name);
        self->menu.help = setting->help;
        for (int i = 0; i < lf_choice_count(setting); i++) {
            char name[LF_SETTING_LENGTH];
            lf_step_put(&step, index, i);
            menu_add(self, lf_step_text(&step, index, name), "", NULL);
        }
    }
}
