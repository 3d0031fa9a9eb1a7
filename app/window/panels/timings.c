#include "window/panels/timings.h"

#include "core/clock.h"
#include "filter/asset.h"
#include "filter/notation.h"
#include "studio/verdict.h"
#include "window/widgets/controls.h"
#include "window/widgets/theme.h"

#include <libavutil/avstring.h>

static const uint32_t backend_colors[SLOT_COUNT] = {0xffb347ff, 0x4fd6ffff};

static const float left = 32, right = 384, column_width = 171, column_gap = 10;
static const double graph_span_ms = 8000;

static int decimals(double ms)
{
    return ms >= 99.5 ? 0 : ms >= 9.95 ? 1 : 2;
}

static bool has_times(const backend_view *backend)
{
    return !backend->status && backend->meter.sample_count > 0;
}

static double seconds_building(const backend_view *backend)
{
    return floor((lf_now_ms() - backend->building_since_ms) / 1000);
}

static void draw_reuse(canvas *drawing, float x, float top, const lf_stage_times *times)
{
    const text_style small = {10, dim, false, ALIGN_RIGHT, 0};
    if (times->reused_positions == 0)
        return;
    canvas_text(drawing, x, top + 48, small, "%.0f%%", ceil(100 * lf_reused_share(times)));
    canvas_text(drawing, x, top + 60, small, "reused");
}

static void press_card(const widget_event *event)
{
    studio_client *client = event->owner;
    SEND(client, "backend", client_view(client)->backends[event->target->index].name);
}

// Returns whether the backend is the active one.
static bool draw_card_background(timings_panel *self, slot_index index, SDL_FRect area)
{
    const studio_view *view = client_view(self->client);
    const bool active = view->picture.backend == index;
    const bool is_hovered =
        !active && !view->is_export &&
        ui_add(self->ui, (widget){area, self->client, press_card, .index = (int)index,
                                  .hint = "Run the filters on this one (Tab)"});
    canvas_rect(ui_canvas(self->ui), area, 9,
                active       ? with_alpha(backend_colors[index], 0x38)
                : is_hovered ? rule
                             : card);
    return active;
}

// `size` is that of the number. A status in its place is smaller, and at most `room` wide.
static void draw_time(canvas *drawing, const backend_view *backend, float x, float y, float size,
                      float room)
{
    if (!has_times(backend)) {
        canvas_text(drawing, x, y - size / 8,
                    (text_style){6 + size * 0.35f, dim, false, ALIGN_LEFT, room}, "%s%s",
                    backend->status ? backend->status : "measuring",
                    backend->building || !backend->status ? "…" : "");
        return;
    }
    const text_style large = {.size = size, .color = bright, .bold = true};
    const double ms = lf_total_ms(&backend->meter.typical);
    char number[32];
    snprintf(number, sizeof number, "%.*f", decimals(ms), ms);
    canvas_text(drawing, x, y, large, "%s", number);
    canvas_text(drawing, x + canvas_text_width(drawing, large, number) + 5, y,
                (text_style){.size = 15, .color = dim}, "ms");
}

static void draw_card(timings_panel *self, slot_index index, float top)
{
    canvas *drawing = ui_canvas(self->ui);
    const backend_view *backend = &client_view(self->client)->backends[index];
    const float x = left + (float)index * (column_width + column_gap), inner = x + 12;
    const uint32_t color = backend_colors[index];
    const bool active = draw_card_background(self, index, (SDL_FRect){x, top, column_width, 92});
    canvas_text(drawing, inner, top + 22, (text_style){.size = 14, .color = color, .bold = true},
                "%s", backend->title);
    if (active) {
        canvas_rect(drawing, (SDL_FRect){x + column_width - 62, top + 9, 52, 17}, 9, color);
        canvas_text(drawing, x + column_width - 36, top + 21.5f,
                    (text_style){10, ink, true, ALIGN_CENTRE, 0}, "ACTIVE");
    }
    draw_time(drawing, backend, inner, top + 60, 34, column_width - 20);
    if (has_times(backend))
        draw_reuse(drawing, x + column_width - 10, top, &backend->meter.typical);
    const text_style note = {11, backend->building ? bright : dim, .max_width = column_width - 20};
    if (backend->building)
        canvas_text(drawing, inner, top + 81, note, "%s  ·  %.0f s", backend->building,
                    seconds_building(backend));
    else
        canvas_text(drawing, inner, top + 81, note, "%s", backend->device);
}

static void draw_ratio(canvas *drawing, const studio_view *view, time_scope scope, float top)
{
    static const char *const without_winner[] = {[VERDICT_NONE] = "–",
                                                 [VERDICT_MEASURING] = "measuring…",
                                                 [VERDICT_NO_WORK] = "nothing runs",
                                                 [VERDICT_TIE] = "within noise"};
    const float x = left + (float)scope * (column_width + column_gap) + 12;
    const verdict result = verdict_on(view->backends, scope);
    if (result.kind == VERDICT_WINNER)
        canvas_text(drawing, x, top,
                    (text_style){15, backend_colors[result.winner], true, ALIGN_LEFT, column_width},
                    "%s %.*f× faster", view->backends[result.winner].title,
                    result.ratio < 9.95 ? 1 : 0, result.ratio);
    else
        canvas_text(drawing, x, top, (text_style){.size = 15, .color = dim}, "%s",
                    without_winner[result.kind]);
    canvas_text(drawing, x, top + 16, (text_style){.size = 11, .color = dim}, "%s",
                scope == WITH_TRANSFERS ? "with transfers" : "without transfers");
}

#define FOR_RECENT(i, times, now)                                            \
    for (int64_t i = (times)->history_count - 1;                             \
         (i) >= FFMAX((times)->history_count - HISTORY_LENGTH, 0) &&         \
         (times)->history[(i) % HISTORY_LENGTH].at_ms > (now)-graph_span_ms; \
         (i)--)

// The axis is logarithmic, since one backend can be a hundred times as fast as the other.
static void draw_graph(canvas *drawing, const studio_view *view, SDL_FRect area)
{
    const double now = lf_now_ms();
    double low = 1, high = 1;
    for (slot_index index = 0; index < SLOT_COUNT; index++) {
        FOR_RECENT (i, &view->backends[index].meter, now) {
            const double decade =
                log10(fmax(view->backends[index].meter.history[i % HISTORY_LENGTH].ms, 0.01));
            low = fmin(low, floor(decade));
            high = fmax(high, ceil(decade));
        }
    }
    low = fmin(low, high - 1);
    for (int decade = (int)low; decade <= (int)high; decade++) {
        const float y = area.y + area.h * (float)((high - decade) / (high - low));
        canvas_rect(drawing, (SDL_FRect){area.x, y, area.w, 1}, 0, rule);
        canvas_text(drawing, right, y + 4, (text_style){10, dim, false, ALIGN_RIGHT, 0}, "%g ms",
                    pow(10, decade));
    }
    for (slot_index index = 0; index < SLOT_COUNT; index++) {
        const meter *times = &view->backends[index].meter;
        SDL_FPoint later = {0};
        FOR_RECENT (i, times, now) {
            const double decade = log10(fmax(times->history[i % HISTORY_LENGTH].ms, 0.01));
            const SDL_FPoint point = {
                area.x + area.w * (float)(1 - (now - times->history[i % HISTORY_LENGTH].at_ms) /
                                                  graph_span_ms),
                area.y + area.h * (float)((high - decade) / (high - low))};
            if (later.x == 0)
                canvas_line(drawing, point, point, 6, backend_colors[index]);
            else
                canvas_line(drawing, point, later, 1.75f, backend_colors[index]);
            later = point;
        }
    }
}

static void draw_stage_time(canvas *drawing, float x, float y, double ms)
{
    if (ms > 0)
        canvas_text(drawing, x, y, (text_style){12, bright, false, ALIGN_RIGHT, 0}, "%.*f",
                    decimals(ms) + (ms < 0.995), ms);
    else
        canvas_text(drawing, x, y, (text_style){12, dim, false, ALIGN_RIGHT, 0}, "–");
}

static void draw_stages(canvas *drawing, const studio_view *view, float top)
{
    const text_style heading = {11, dim, false, ALIGN_RIGHT, 0};
    for (lf_stage stage = 0; stage < LF_STAGE_COUNT; stage++) {
        // The heading "download" is wider than the others.
        const int after = LF_STAGE_COUNT - 1 - (int)stage;
        const float x = right - (float)(44 * after + 16 * (stage < LF_STAGE_DOWNLOAD));
        canvas_text(drawing, x, top, heading, "%s", lf_stage_name(stage));
        for (slot_index index = 0; index < SLOT_COUNT; index++) {
            const backend_view *backend = &view->backends[index];
            const float y = top + 20 * (float)(index + 1);
            draw_stage_time(drawing, x, y,
                            has_times(backend) ? backend->meter.typical.ms[stage] : 0);
            if (stage == 0)
                canvas_text(drawing, left, y,
                            (text_style){.size = 12, .color = backend_colors[index], .bold = true},
                            "%s", backend->title);
        }
    }
    canvas_text(drawing, left, top, (text_style){.size = 11, .color = dim}, "ms");
}

// Describes the chain without the folders of its files, one of which could fill the whole line.
static void describe_briefly(const lf_chain *chain, AVBPrint *text)
{
    av_bprint_init(text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    lf_chain_describe(chain, text);
    for (const lf_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        for (int i = 0; i < LF_MAX_PARAMETERS; i++) {
            const lf_asset *asset = step->assets[i];
            const char *path = asset && lf_asset_is_file(asset) ? lf_asset_name(asset) : NULL;
            char *found = path ? strstr(text->str, path) : NULL;
            const char *name = found ? found + (av_basename(path) - path) : NULL;
            if (name)
                memmove(found, name, strlen(name) + 1);
        }
    }
}

static void draw_footer(timings_panel *self, float top)
{
    canvas *drawing = ui_canvas(self->ui);
    const studio_view *view = client_view(self->client);
    const double present_ms = lf_total_ms(&self->window->present.typical),
                 delay_ms = lf_total_ms(&self->window->delay.typical);
    const picture_view *frame = &view->picture;
    AVBPrint text;
    if (frame->source) {
        describe_briefly(&frame->chain, &text);
    } else {
        const lf_chain as_set = editable_chain_as_set(&view->chain);
        describe_briefly(&as_set, &text);
    }
    canvas_rect(drawing, (SDL_FRect){left, top, right - left, 1}, 0, rule);
    canvas_text(drawing, left, top + 23,
                (text_style){.size = 14, .color = bright, .max_width = 290}, "%s",
                text.len ? text.str : "no filters");
    widget fusing =
        command_widget(self->client, "fuse", "Fuse the filters, or run a pass for each (u)");
    fusing.area = (SDL_FRect){right - 54, top + 8, 60, 22};
    if (!view->is_export)
        canvas_rect(drawing, fusing.area, 6, ui_add(self->ui, fusing) ? rule : card);
    canvas_text(drawing, right - 24, top + 23, (text_style){12, dim, false, ALIGN_CENTRE, 0}, "%s",
                frame->unfused ? "unfused" : "fused");
    char delay[32] = "";
    if (delay_ms > 0)
        snprintf(delay, sizeof delay, "  ·  delay %.0f", delay_ms);
    canvas_text(
        drawing, left, top + 42, (text_style){.size = 11, .color = dim}, "%s  ·  present %.1f%s ms",
        frame->filtered.device ? "shared CL/GL texture" : "uploaded to GL", present_ms, delay);
    canvas_text(drawing, right, top + 42, (text_style){11, dim, false, ALIGN_RIGHT, 0}, "%s",
                view->is_export ? "exporting; q stops" : "h for keys");
}

void timings_switch_form(timings_panel *self)
{
    SEND(self->client, "overlay", self->is_full ? "compact" : "full");
}

static void press_form(const widget_event *event)
{
    timings_switch_form(event->owner);
}

// Draws the background, and on the line at `y` the frame rate and the button for the other form.
// The compact cards have no room for what is being built, so that takes the frame rate's place.
static void draw_backdrop(timings_panel *self, SDL_FRect area, float x, float y, alignment align)
{
    canvas *drawing = ui_canvas(self->ui);
    const input_view *input = &client_view(self->client)->input;
    const backend_view *device = &client_view(self->client)->backends[DEVICE_SLOT];
    const text_style style = {13, dim, false, align, 0};
    ui_add(self->ui, (widget){.area = area});
    canvas_rect(drawing, area, 14, backdrop);
    if (device->building && !self->is_full)
        canvas_text(drawing, x, y, style, "%s  ·  %.0f s", device->building,
                    seconds_building(device));
    else if (input->paused)
        canvas_text(drawing, x, y, style, "paused  ·  %ld dropped", input->dropped);
    else
        canvas_text(drawing, x, y, style, "%.1f fps  ·  %ld dropped", input->fps.per_second,
                    input->dropped);
    icon_button_draw(self->ui,
                     (widget){{area.x + area.w - 36, y - 16, row_height, 22},
                              self,
                              press_form,
                              .hint = self->is_full ? "Compact timings (d)" : "Full timings (d)"},
                     self->is_full ? ICON_UP : ICON_DOWN);
}

void timings_draw_compact(timings_panel *self)
{
    canvas *drawing = ui_canvas(self->ui);
    const SDL_FRect area = {margin, margin, compact_width, compact_timings_height};
    const float width = (area.w - 3 * gap) / 2;
    draw_backdrop(self, area, area.x + 18, area.y + area.h - 11, ALIGN_LEFT);
    for (slot_index index = 0; index < SLOT_COUNT; index++) {
        const backend_view *backend = &client_view(self->client)->backends[index];
        const SDL_FRect card_area = {area.x + gap + (float)index * (width + gap), area.y + gap,
                                     width, 54};
        if (draw_card_background(self, index, card_area))
            canvas_rect(drawing, (SDL_FRect){card_area.x + width - 18, card_area.y + 9, 9, 9}, 5,
                        backend_colors[index]);
        canvas_text(drawing, card_area.x + 10, card_area.y + 19,
                    (text_style){14, backend_colors[index], true, ALIGN_LEFT, width - 30}, "%s",
                    backend->title);
        draw_time(drawing, backend, card_area.x + 10, card_area.y + 45, 24, width - 14);
    }
}

void timings_draw_full(timings_panel *self)
{
    canvas *drawing = ui_canvas(self->ui);
    const studio_view *view = client_view(self->client);
    const float top = margin + padding;
    draw_backdrop(self, (SDL_FRect){margin, margin, timings_width, full_timings_height}, right - 26,
                  top + 13, ALIGN_RIGHT);
    canvas_text(drawing, left, top + 13, (text_style){.size = 16, .color = bright, .bold = true},
                "lumafuse");
    for (slot_index index = 0; index < SLOT_COUNT; index++)
        draw_card(self, index, top + 28);
    for (time_scope scope = 0; scope < TIME_SCOPES; scope++)
        draw_ratio(drawing, view, scope, top + 144);
    draw_graph(drawing, view, (SDL_FRect){left, top + 182, right - left - 48, 104});
    draw_stages(drawing, view, top + 316);
    draw_footer(self, top + 370);
}
