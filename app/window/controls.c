// The window's keys, and files dropped on it.
#include "window/player.h"

#include "cli/inputs.h"

static const double seek_seconds = 5;
enum { LEVEL_STEP = 4 };

// The filters of the keys 1, 2 and 3.
static const char *const switchable[] = {"gray", "threshold", "highlight"};

// One that the chain lacks is put where it belongs, switched off. Null if there is no room.
static slot *switchable_slot(player *self, const char *name)
{
    rack *steps = &self->rack;
    const lf_step missing = lf_step_default(lf_filter_find(name));
    const int place =
        missing.filter->traits & LF_OUTLINES ? steps->count : rack_find(steps, "gray") + 1;
    lf_error error;
    if (rack_find(steps, name) >= 0 || rack_insert(steps, place, &missing, false, &error))
        return &steps->slots[rack_find(steps, name)];
    player_tell(self, "%s", error.message);
    return NULL;
}

void player_switch_filter(player *self, const char *name, bool on)
{
    const slot *first = switchable_slot(self, name);
    for (slot *item = self->rack.slots; first && item < self->rack.slots + self->rack.count; item++)
        item->on = item->step.filter == first->step.filter ? on : item->on;
    player_revise(self);
}

static void toggle_filter(player *self, const char *name)
{
    const slot *first = switchable_slot(self, name);
    if (!first)
        return;
    player_switch_filter(self, name, !first->on);
    const bool needs_template =
        first->on && lf_step_uses_boxes(&first->step) && self->recipe.templates.count == 0;
    player_tell(self, "%s %s%s", name, first->on ? "on" : "off",
                needs_template ? ": drag a rectangle to search for it" : "");
}

static void change_level(player *self, int change)
{
    slot *threshold = switchable_slot(self, "threshold");
    if (!threshold)
        return;
    double *level = &threshold->step.values[0];
    *level = av_clip_uint8((int)*level + change);
    player_tell(self, "threshold %g%s", *level, threshold->on ? "" : " (2 switches it on)");
    player_revise(self);
}

static void choose_side(player *self, side_index index)
{
    lf_error error;
    if (self->sides[index].broken)
        player_tell(self, "%s", self->sides[index].error.message);
    else if (index == SIDE_CPU && !lf_plan_runs_on_host(&self->recipe.plan, &error))
        player_tell(self, "%s", error.message);
    else
        self->chosen = index;
}

// Keys that act again while they are held down. False for any other.
static bool handle_repeating_key(player *self, SDL_Keycode key)
{
    if (key == SDLK_UP || key == SDLK_DOWN)
        change_level(self, key == SDLK_UP ? LEVEL_STEP : -LEVEL_STEP);
    else if (key == SDLK_LEFT || key == SDLK_RIGHT)
        player_seek(self,
                    self->playback.frame_time + (key == SDLK_RIGHT ? seek_seconds : -seek_seconds));
    else if (key == SDLK_PERIOD)
        playback_step(&self->playback);
    else
        return false;
    return true;
}

// Keys that change only what is seen and heard. False for any other.
static bool handle_view_key(player *self, SDL_Keycode key)
{
    switch (key) {
    case SDLK_p:
        self->panel.mode = self->panel.mode == PANEL_CLOSED ? PANEL_BROWSING : PANEL_CLOSED;
        return true;
    case SDLK_v:
        self->splits ^= true;
        if (self->splits && self->playback.frame && !self->playback.reopened)
            picture_upload(&self->picture, TEXTURE_SOURCE, self->playback.frame);
        return true;
    case SDLK_m:
        self->muted ^= true;
        player_tell(self, "sound %s", self->muted ? "off" : "on");
        player_renew_sound(self);
        return true;
    case SDLK_f:
        display_toggle_full_screen(&self->display);
        return true;
    case SDLK_o:
        self->hides_overlay ^= true;
        self->message_until_ms = 0;
        return true;
    case SDLK_h:
        self->shows_help ^= true;
        return true;
    default:
        return false;
    }
}

static void handle_key(player *self, SDL_Keysym key)
{
    // By position, for the layouts on which digits need Shift.
    if (key.scancode >= SDL_SCANCODE_1 && key.scancode <= SDL_SCANCODE_3) {
        toggle_filter(self, switchable[key.scancode - SDL_SCANCODE_1]);
        return;
    }
    switch (key.sym) {
    case SDLK_TAB:
        choose_side(self, player_wanted_side(self) == SIDE_CPU ? SIDE_GPU : SIDE_CPU);
        break;
    case SDLK_c:
        choose_side(self, SIDE_CPU);
        break;
    case SDLK_g:
        choose_side(self, SIDE_GPU);
        break;
    case SDLK_u:
        self->recipe.plan.unfused ^= true;
        self->recipe.version++;
        player_tell(self, "%s",
                    self->recipe.plan.unfused ? "a pass for each filter"
                                              : "filters fused into one pass");
        player_revise(self);
        break;
    case SDLK_SPACE:
        playback_toggle_pause(&self->playback);
        break;
    case SDLK_s:
        self->pictures_wanted++;
        self->unprocessed = true;
        break;
    case SDLK_r:
        player_toggle_recording(self);
        break;
    case SDLK_e:
        player_print_command(self);
        break;
    case SDLK_w:
        player_write_preset(self);
        break;
    case SDLK_BACKSPACE:
        player_remove_templates(self, false);
        player_tell(self, "templates left: %d", self->recipe.templates.count);
        break;
    case SDLK_q:
    case SDLK_ESCAPE:
        self->quits = true;
        break;
    default:
        break;
    }
}

static void take_drop(player *self, const char *path)
{
    lf_error error;
    lf_chain added = {0};
    if (is_image_name(path))
        player_load_template(self, path);
    else if (!av_match_ext(path, "cl"))
        player_switch_input(self, path);
    else if (lf_chain_append(&added, path, &self->rack.store, &error) &&
             rack_insert(&self->rack, self->rack.count, added.steps, true, &error))
        player_revise(self);
    else
        player_tell(self, "%s", error.message);
}

// For the characters whose keys differ from layout to layout.
static void handle_character(player *self, char character)
{
    self->shows_help ^= character == '?';
    if (character != '[' && character != ']')
        return;
    lf_search_options *search = &self->recipe.search;
    const double step = search->method == LF_SSD ? 0.005 : 0.02;
    search->min_score = av_clipd(search->min_score + (character == ']' ? step : -step), step, 1);
    lf_follower_reset(&self->follower);
    self->unprocessed = true;
    player_tell(self, "score limit %g", search->min_score);
}

static bool offer_to_panel(player *self, const SDL_Event *event)
{
    const panel_answer answer = panel_handle(&self->panel, event);
    if (answer == PANEL_REFUSED)
        player_tell(self, "%s", self->panel.refusal.message);
    if (answer >= PANEL_CHANGED_CHAIN)
        player_revise(self);
    return answer != PANEL_IGNORED;
}

void controls_handle(player *self, const SDL_Event *event)
{
    self->undrawn |= event->type != SDL_MOUSEMOTION || self->drag.kind != DRAG_NONE;
    const bool is_key = event->type == SDL_KEYDOWN;
    if ((is_key && (event->key.keysym.mod & (KMOD_LALT | KMOD_CTRL | KMOD_GUI))) ||
        offer_to_panel(self, event))
        return;
    if (is_key && !handle_repeating_key(self, event->key.keysym.sym) && !event->key.repeat &&
        !handle_view_key(self, event->key.keysym.sym))
        handle_key(self, event->key.keysym);
    if (event->type == SDL_TEXTINPUT)
        handle_character(self, event->text.text[0]);
    if (event->type == SDL_DROPFILE) {
        take_drop(self, event->drop.file);
        SDL_free(event->drop.file);
    }
    self->quits |= event->type == SDL_QUIT;
    pointer_handle(self, event);
}
