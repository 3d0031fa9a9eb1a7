#include "window/player.h"

#include "inputs.h"
#include "media/scaler.h"

static const double seek_seconds = 5;
enum { LEVEL_STEP = 4 };

// The filters of the keys 1, 2 and 3.
static const char *const switchable[] = {"gray", "threshold", "highlight"};

static const key_help help[] = {
    {"Tab", "switch between CPU and GPU"},
    {"c  g", "use the CPU, use the GPU"},
    {"1  2  3", "gray, threshold, highlight on or off"},
    {"Up  Down", "raise or lower the threshold"},
    {"u", "fuse the filters, or run them one by one"},
    {"Space  .", "pause; step one frame"},
    {"Left  Right", "seek by five seconds"},
    {"drag", "search for what is in the rectangle"},
    {"Shift-drag", "search for that as well"},
    {"drop a file", "play a video; search for an image"},
    {"Backspace", "remove the last template"},
    {"[  ]", "lower or raise the score limit"},
    {"e", "print the command that exports this"},
    {"s", "save the picture as a PNG"},
    {"f", "full screen"},
    {"o", "hide or show the overlay"},
    {"h  ?", "this list"},
    {"q  Esc", "quit"},
};

static int find_step(const player *self, const char *name)
{
    for (int i = 0; i < self->steps.count; i++)
        if (self->steps.steps[i].filter == lf_filter_find(name))
            return i;
    return -1;
}

// The switchable filters that the chain lacks wait in it, switched off, where they belong.
void controls_init(player *self)
{
    lf_chain *chain = &self->steps;
    *chain = self->given->chain;
    for (int i = 0; i < chain->count; i++)
        self->step_is_on[i] = true;
    for (int key = 0; key < LF_COUNT(switchable) && chain->count < LF_MAX_STEPS; key++) {
        if (find_step(self, switchable[key]) >= 0)
            continue;
        const int place = key == 0   ? 0
                          : key == 1 ? find_step(self, switchable[0]) + 1
                                     : chain->count;
        for (int i = chain->count++; i > place; i--) {
            chain->steps[i] = chain->steps[i - 1];
            self->step_is_on[i] = self->step_is_on[i - 1];
        }
        chain->steps[place] = lf_step_default(lf_filter_find(switchable[key]));
        self->step_is_on[place] = false;
    }
}

static void toggle_filter(player *self, const char *name)
{
    const int first = find_step(self, name);
    if (first < 0)
        return;
    const bool on = !self->step_is_on[first];
    for (int i = first; i < self->steps.count; i++)
        if (self->steps.steps[i].filter == self->steps.steps[first].filter)
            self->step_is_on[i] = on;
    const bool needs_template =
        on && lf_step_uses_boxes(&self->steps.steps[first]) && self->recipe.templates.count == 0;
    player_tell(self, "%s %s%s", name, on ? "on" : "off",
                needs_template ? ": drag a rectangle to search for it" : "");
    player_revise(self);
}

static void change_level(player *self, int change)
{
    const int index = find_step(self, "threshold");
    if (index < 0)
        return;
    double *level = &self->steps.steps[index].values[0];
    *level = av_clip_uint8((int)*level + change);
    player_tell(self, "threshold %g%s", *level,
                self->step_is_on[index] ? "" : " (2 switches it on)");
    player_revise(self);
}

static void choose_side(player *self, side_index index)
{
    if (self->sides[index].broken)
        player_tell(self, "%s", self->sides[index].error.message);
    else
        self->chosen = index;
}

static void seek(player *self, double seconds)
{
    lf_error error;
    if (!playback_seek_by(&self->playback, seconds, &error))
        player_tell(self, "%s", error.message);
}

// Keys that act again while they are held down. False for any other.
static bool handle_repeating_key(player *self, SDL_Keycode key)
{
    if (key == SDLK_UP || key == SDLK_DOWN)
        change_level(self, key == SDLK_UP ? LEVEL_STEP : -LEVEL_STEP);
    else if (key == SDLK_LEFT || key == SDLK_RIGHT)
        seek(self, key == SDLK_RIGHT ? seek_seconds : -seek_seconds);
    else if (key == SDLK_PERIOD)
        playback_step(&self->playback);
    else
        return false;
    return true;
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
        choose_side(self, self->chosen == SIDE_CPU ? SIDE_GPU : SIDE_CPU);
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
        player_save_picture(self);
        break;
    case SDLK_e:
        player_print_command(self);
        break;
    case SDLK_BACKSPACE:
        player_remove_templates(self, false);
        player_tell(self, "templates left: %d", self->recipe.templates.count);
        break;
    case SDLK_f:
        display_toggle_full_screen(&self->display);
        break;
    case SDLK_o:
        self->hides_overlay ^= true;
        self->message_until_ms = 0;
        break;
    case SDLK_h:
        self->shows_help ^= true;
        break;
    case SDLK_q:
    case SDLK_ESCAPE:
        self->quits = true;
        break;
    default:
        break;
    }
}

// Call after adding a template at the end; it goes again if it cannot be searched for.
static void welcome_template(player *self, bool replaces)
{
    lf_templates *templates = &self->recipe.templates;
    const int last = templates->count - 1, highlight = find_step(self, "highlight");
    lf_error error;
    if (!player_templates_fit(self, &self->recipe.plan.format, &error)) {
        player_tell(self, "%s", error.message);
        player_remove_templates(self, false);
        return;
    }
    player_tell(self, "searching for %d×%d pixels", templates->items[last].width,
                templates->items[last].height);
    if (replaces) {
        FFSWAP(lf_template, templates->items[0], templates->items[last]);
        FFSWAP(AVFrame *, self->cut_outs[0], self->cut_outs[last]);
        while (templates->count > 1)
            player_remove_templates(self, false);
    }
    self->recipe.version++;
    self->recipe.templates_version++;
    player_revise(self);
    if (highlight >= 0 && !lf_chain_covers_boxes(&self->recipe.plan.chain))
        self->step_is_on[highlight] = true;
    player_revise(self);
}

static AVFrame *cut_out(const AVFrame *frame, lf_rect area)
{
    // In 4:4:4, any corner can be cut at.
    lf_scaler scaler = {0};
    lf_error error;
    AVFrame *piece = lf_convert(&scaler, frame, AV_PIX_FMT_YUV444P, &error);
    lf_scaler_free(&scaler);
    if (!piece)
        return NULL;
    piece->colorspace = lf_format_of(frame).matrix;
    piece->color_trc = AVCOL_TRC_UNSPECIFIED; // the levels as they are, not tone-mapped
    av_buffer_unref(&piece->opaque_ref);
    for (int plane = 0; plane < 3; plane++)
        piece->data[plane] += (ptrdiff_t)area.y * piece->linesize[plane] + area.x;
    piece->width = area.w;
    piece->height = area.h;
    return piece;
}

static void take_selection(player *self)
{
    const lf_rect area = picture_from_window(&self->picture, self->drag_from, self->drag_to);
    lf_templates *templates = &self->recipe.templates;
    lf_error error;
    if (!self->playback.frame || (area.w < 2 && area.h < 2))
        return;
    if (!lf_templates_cut(templates, "selection", self->playback.frame, area, &error)) {
        player_tell(self, "%s", error.message);
        return;
    }
    self->cut_outs[templates->count - 1] = cut_out(self->playback.frame, area);
    welcome_template(self, !self->drag_adds);
}

static void take_drop(player *self, const char *path)
{
    lf_error error;
    if (!is_image_name(path))
        player_switch_input(self, path);
    else if (lf_templates_load(&self->recipe.templates, path, NULL, 0,
                               self->recipe.plan.format.matrix, &error))
        welcome_template(self, false);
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

static void handle_button(player *self, const SDL_MouseButtonEvent *button)
{
    if (button->button != SDL_BUTTON_LEFT)
        return;
    self->drag_to = display_pixel_at(&self->display, button->x, button->y);
    if (button->state == SDL_PRESSED) {
        self->drag_from = self->drag_to;
        self->drag_adds = SDL_GetModState() & KMOD_SHIFT;
    } else if (self->dragging) {
        take_selection(self);
    }
    self->dragging = button->state == SDL_PRESSED;
}

void controls_handle(player *self, const SDL_Event *event)
{
    switch (event->type) {
    case SDL_QUIT:
        self->quits = true;
        break;
    case SDL_KEYDOWN:
        if (!(event->key.keysym.mod & (KMOD_LALT | KMOD_CTRL | KMOD_GUI)) &&
            !handle_repeating_key(self, event->key.keysym.sym) && !event->key.repeat)
            handle_key(self, event->key.keysym);
        break;
    case SDL_TEXTINPUT:
        handle_character(self, event->text.text[0]);
        break;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
        handle_button(self, &event->button);
        break;
    case SDL_MOUSEMOTION:
        self->drag_to = display_pixel_at(&self->display, event->motion.x, event->motion.y);
        break;
    case SDL_DROPFILE:
        take_drop(self, event->drop.file);
        SDL_free(event->drop.file);
        break;
    default:
        break;
    }
    self->undrawn |= event->type != SDL_MOUSEMOTION || self->dragging;
}

void controls_draw_help(player *self, SDL_FPoint window)
{
    overlay_draw_help(self->canvas, window, help, LF_COUNT(help));
}
