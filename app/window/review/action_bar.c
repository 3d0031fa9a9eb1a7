#include "window/review/action_bar.h"

#include "window/widgets/theme.h"

static const float height = 34;

// The buttons go from the right.
typedef struct {
    char text[512];
    button buttons[6];
    int count;
} content;

static void add(content *bar, const char *text, icon shape, widget target)
{
    bar->buttons[bar->count++] = (button){text, target, .icon = shape};
}

static void press_cancel(const widget_event *event)
{
    const action_bar *self = event->owner;
    picture_tools_cancel(self->tools);
    track_editor_select(self->tracks, 0);
    self->timeline->sound = (time_span){0};
}

static void add_cancel(action_bar *self, content *bar, const char *text)
{
    add(bar, text, ICON_CLOSE, (widget){.owner = self, .press = press_cancel});
}

static void press_track_command(const widget_event *event)
{
    track_editor_send(event->owner, event->target->subject, NULL);
}

static void press_follow(const widget_event *event)
{
    track_editor *tracks = event->owner;
    const lf_stay *stay =
        lf_stay_at(track_editor_track(tracks), time_shown_in(client_view(tracks->client)));
    if (stay)
        track_editor_send(tracks, "follow-track", rect_word(stay->bounds).text);
}

static void describe_track(action_bar *self, const lf_recorded_track *track, content *bar)
{
    const bool is_shown = lf_stay_at(track, time_shown_in(client_view(self->client))) != NULL;
    snprintf(bar->text, sizeof bar->text,
             "%s, from %s to %s. Drag its box, its corners or the ends of its bar.",
             track_title(track).text, write_time(lf_track_start(track)).text,
             write_time(lf_track_end(track)).text);
    add_cancel(self, bar, NULL);
    add(bar, "Delete", ICON_BIN,
        (widget){.owner = self->tracks,
                 .press = press_track_command,
                 .subject = "delete-track",
                 .hint = "Remove the whole track (Delete)"});
    add(bar, "Split", ICON_SCISSORS,
        (widget){.owner = self->tracks,
                 .press = is_shown ? press_track_command : NULL,
                 .subject = "split-track",
                 .hint = "Make two tracks of it, at this frame"});
    add(bar, "Follow on", ICON_FOLLOW,
        (widget){.owner = self->tracks,
                 .press = is_shown ? press_follow : NULL,
                 .hint = "Follow what is in its box, from this frame on"});
    add(bar, track->is_spared ? "Hide" : "Spare", track->is_spared ? ICON_CROSSED_EYE : ICON_EYE,
        (widget){.owner = self->tracks, .press = press_track_command, .subject = "spare"});
}

static void press_fix(const widget_event *event)
{
    track_editor *tracks = event->owner;
    if (SEND(tracks->client, "fix-doubt", integer_word(tracks->doubt_place).text))
        track_editor_show_doubt(tracks, tracks->doubt_place);
}

static void describe_doubt(action_bar *self, const doubt *own, content *bar)
{
    static const char *const texts[DOUBT_KINDS] = {
        [DOUBT_NEAR_MISS] = "This nearly matched, and is not covered.",
        [DOUBT_GAP] = "It is lost here, and comes back later.",
        [DOUBT_LOSS] = "It is lost here, in mid-picture.",
        [DOUBT_TRACKER] = "The box may have slipped here. If so, drag it back.",
        [DOUBT_CUT] = "It was followed up to this cut, and may still be there.",
        [DOUBT_SPARING] = "This is hidden again, since it might be someone else."};
    const bool spares = own->kind == DOUBT_SPARING;
    snprintf(bar->text, sizeof bar->text, "Doubt %d: %s", self->tracks->doubt_place,
             texts[own->kind]);
    add_cancel(self, bar, NULL);
    add(bar, spares ? "Spare it too" : "Cover it", spares ? ICON_EYE : ICON_TICK,
        (widget){.owner = self->tracks, .press = press_fix});
    bar->buttons[bar->count - 1].is_main = true;
}

static void press_sound(const widget_event *event)
{
    timeline *owner = event->owner;
    if (SEND(owner->client, event->target->subject,
             span_word(owner->sound.start, owner->sound.end).text))
        owner->sound = (time_span){0};
}

static void describe_sound(action_bar *self, time_span span, content *bar)
{
    snprintf(bar->text, sizeof bar->text, "%.2f seconds of sound, from %s", span.end - span.start,
             write_time(span.start).text);
    add_cancel(self, bar, "Cancel");
    add(bar, "Restore", ICON_UNDO,
        (widget){.owner = self->timeline, .press = press_sound, .subject = "restore-sound"});
    add(bar, "Bleep", ICON_TONE,
        (widget){.owner = self->timeline, .press = press_sound, .subject = "bleep"});
    add(bar, "Silence", ICON_MUTE,
        (widget){.owner = self->timeline, .press = press_sound, .subject = "silence"});
}

static void press_manner(const widget_event *event)
{
    SEND(event->owner, "hide-as", manner_name((hiding_manner)event->target->index));
}

static void describe_selection(const action_bar *self, hiding_manner chosen, content *bar)
{
    static const struct {
        const char *name, *text;
        icon icon;
    } manners[MANNERS] = {
        {"Text", "This text is hidden wherever it can be read.", ICON_TEXT},
        {"Thing", "This shape is hidden wherever it shows, in any colours.", ICON_BOXES},
        {"Follow", "This is followed as it moves. Where its box slips, drag it back.",
         ICON_FOLLOW}};
    snprintf(bar->text, sizeof bar->text, "%s", manners[chosen].text);
    add(bar, "Cancel", ICON_CLOSE, command_widget(self->client, "undo", NULL));
    for (int manner = MANNERS - 1; manner >= 0; manner--) {
        add(bar, manners[manner].name, manners[manner].icon,
            (widget){.owner = self->client, .press = press_manner, .index = manner});
        bar->buttons[bar->count - 1].is_on = manner == (int)chosen;
    }
}

static void describe(action_bar *self, content *bar)
{
    const review_view *review = &client_view(self->client)->review;
    if (self->tools->selection.is_armed || chain_editor_is_picking(self->tools->editor)) {
        add_cancel(self, bar, "Cancel");
    } else if (review->failure[0]) {
        snprintf(bar->text, sizeof bar->text, "%s", review->failure);
        add(bar, "Try again", ICON_REDO, command_widget(self->client, "analyze", NULL));
    } else if (review->outcome && span_is_set(self->timeline->sound)) {
        describe_sound(self, self->timeline->sound, bar);
    } else if (track_editor_track(self->tracks)) {
        describe_track(self, track_editor_track(self->tracks), bar);
    } else if (track_editor_doubt(self->tracks)) {
        describe_doubt(self, track_editor_doubt(self->tracks), bar);
    } else if (review->selected_as != MANNERS) {
        describe_selection(self, review->selected_as, bar);
    }
}

bool action_bar_draw(action_bar *self, const char *message, SDL_FRect *room)
{
    content bar = {0};
    describe(self, &bar);
    if (bar.count == 0 && !client_view(self->client)->review.outcome)
        return false;
    const SDL_FRect area = {room->x, room->y + room->h - height, room->w, height};
    const char *text = message ? message : bar.text;
    take_bottom(room, height);
    if (bar.count == 0 && !text[0])
        return true;
    ui_add(self->ui, (widget){.area = area});
    canvas_rect(ui_canvas(self->ui), area, 11, backdrop);
    const float right =
        buttons_draw_from_right(self->ui, bar.buttons, bar.count,
                                (SDL_FRect){area.x, area.y + 3, area.w - 3, height - 6}, 4);
    text_style style = {14, bright, false, ALIGN_LEFT, fmaxf(right - area.x - padding - gap, 20)};
    const bool is_long = canvas_count_lines(ui_canvas(self->ui), style, text) > 1;
    style.size = is_long ? 12 : style.size;
    const bool wraps = canvas_count_lines(ui_canvas(self->ui), style, text) > 1;
    canvas_paragraph(ui_canvas(self->ui), area.x + padding, area.y + (wraps ? 14.0f : 22.0f), style,
                     14, 2, text);
    return true;
}
