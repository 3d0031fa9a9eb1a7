#include "window/timings.h"

#include "core/clock.h"
#include "filter/notation.h"
#include "window/theme.h"

static const uint32_t side_colors[SIDE_COUNT] = {0xffb347ff, 0x4fd6ffff};

static const float panel_height = 446;
static const float left = 32, right = 384, column_width = 171, column_gap = 10;
static const double graph_span_ms = 8000;

static int decimals(double ms)
{
    return ms >= 99.5 ? 0 : ms >= 9.95 ? 1 : 2;
}

static bool has_times(const overlay_side *side)
{
    return !side->status && side->meter->count > 0;
}

static void draw_card(canvas *drawing, const overlay_panel *panel, side_index index, float top)
{
    const overlay_side *side = &panel->sides[index];
    const float x = left + (float)index * (column_width + column_gap), inner = x + 12;
    const uint32_t color = side_colors[index];
    const bool active = panel->active == index;
    canvas_rect(drawing, (SDL_FRect){x, top, column_width, 92}, 9,
                active ? (color & 0xffffff00) | 0x2b : card);
    canvas_text(drawing, inner, top + 22, (text_style){.size = 14, .color = color, .bold = true},
                "%s", side->title);
    if (active) {
        canvas_rect(drawing, (SDL_FRect){x + column_width - 62, top + 9, 52, 17}, 9, color);
        canvas_text(drawing, x + column_width - 36, top + 21.5f,
                    (text_style){10, ink, true, ALIGN_CENTRE, 0}, "ACTIVE");
    }
    if (has_times(side)) {
        const text_style large = {.size = 34, .color = bright, .bold = true};
        char number[32];
        snprintf(number, sizeof number, "%.*f", decimals(side->meter->typical.frame),
                 side->meter->typical.frame);
        canvas_text(drawing, inner, top + 60, large, "%s", number);
        canvas_text(drawing, inner + canvas_text_width(drawing, large, number) + 5, top + 60,
                    (text_style){.size = 15, .color = dim}, "ms");
    } else {
        canvas_text(drawing, inner, top + 56, (text_style){.size = 18, .color = dim}, "%s",
                    side->status ? side->status : "measuring…");
    }
    canvas_text(drawing, inner, top + 81,
                (text_style){.size = 11, .color = dim, .max_width = column_width - 20}, "%s",
                side->device);
}

static void draw_ratio(canvas *drawing, const overlay_panel *panel, side_index column, float top,
                       double cpu, double gpu, const char *caption)
{
    const float x = left + (float)column * (column_width + column_gap) + 12;
    const side_index winner = gpu < cpu ? SIDE_GPU : SIDE_CPU;
    const double ratio = fmax(cpu, gpu) / fmin(cpu, gpu);
    if (has_times(&panel->sides[SIDE_CPU]) && has_times(&panel->sides[SIDE_GPU]) && isfinite(ratio))
        canvas_text(drawing, x, top,
                    (text_style){.size = 15, .color = side_colors[winner], .bold = true},
                    "%s %.*f× faster", panel->sides[winner].title, ratio < 99.5 ? 1 : 0, ratio);
    else
        canvas_text(drawing, x, top, (text_style){.size = 15, .color = dim}, "–");
    canvas_text(drawing, x, top + 16, (text_style){.size = 11, .color = dim}, "%s", caption);
}

#define FOR_RECENT(i, history, now)                                          \
    for (int64_t i = (history)->count - 1;                                   \
         (i) >= FFMAX((history)->count - METER_LENGTH, 0) &&                 \
         (history)->samples[(i) % METER_LENGTH].at_ms > (now)-graph_span_ms; \
         (i)--)

// Logarithmic, since the two can be a hundredfold apart.
static void draw_graph(canvas *drawing, const overlay_panel *panel, SDL_FRect area)
{
    const double now = lf_now_ms();
    double low = 1, high = 1;
    for (side_index side = 0; side < SIDE_COUNT; side++) {
        FOR_RECENT (i, panel->sides[side].meter, now) {
            const double decade =
                log10(fmax(panel->sides[side].meter->samples[i % METER_LENGTH].times.frame, 0.01));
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
    for (side_index side = 0; side < SIDE_COUNT; side++) {
        const meter *history = panel->sides[side].meter;
        SDL_FPoint later = {0};
        FOR_RECENT (i, history, now) {
            const double decade = log10(fmax(history->samples[i % METER_LENGTH].times.frame, 0.01));
            const SDL_FPoint point = {
                area.x + area.w * (float)(1 - (now - history->samples[i % METER_LENGTH].at_ms) /
                                                  graph_span_ms),
                area.y + area.h * (float)((high - decade) / (high - low))};
            if (later.x == 0)
                canvas_line(drawing, point, point, 6, side_colors[side]);
            else
                canvas_line(drawing, point, later, 1.75f, side_colors[side]);
            later = point;
        }
    }
}

static void draw_stages(canvas *drawing, const overlay_panel *panel, float top)
{
    const char *const names[] = {"upload", "search", "filter",
                                 panel->shares ? "share" : "download"};
    for (int stage = 0; stage < LF_COUNT(names); stage++) {
        const float x = right - 72 * (float)(LF_COUNT(names) - 1 - stage);
        canvas_text(drawing, x, top, (text_style){11, dim, false, ALIGN_RIGHT, 0}, "%s",
                    names[stage]);
        for (side_index side = 0; side < SIDE_COUNT; side++) {
            const lf_stage_times *stages = &panel->sides[side].meter->typical.stages;
            const double ms = (const double[]){stages->upload, stages->search, stages->filter,
                                               stages->download}[stage];
            const float y = top + 20 * (float)(side + 1);
            if (has_times(&panel->sides[side]) && ms > 0)
                canvas_text(drawing, x, y, (text_style){13, bright, false, ALIGN_RIGHT, 0}, "%.*f",
                            decimals(ms) + (ms < 0.995), ms);
            else
                canvas_text(drawing, x, y, (text_style){13, dim, false, ALIGN_RIGHT, 0}, "–");
            if (stage == 0)
                canvas_text(drawing, left, y,
                            (text_style){.size = 13, .color = side_colors[side], .bold = true},
                            "%s", panel->sides[side].title);
        }
    }
    canvas_text(drawing, left, top, (text_style){.size = 11, .color = dim}, "ms");
}

static void draw_footer(canvas *drawing, const overlay_panel *panel, float top)
{
    AVBPrint chain;
    av_bprint_init(&chain, 0, AV_BPRINT_SIZE_AUTOMATIC);
    lf_chain_describe(panel->chain, &chain);
    canvas_rect(drawing, (SDL_FRect){left, top, right - left, 1}, 0, rule);
    canvas_text(drawing, left, top + 23,
                (text_style){.size = 14, .color = bright, .max_width = 290}, "%s",
                chain.len ? chain.str : "no filters");
    canvas_text(drawing, right, top + 23, (text_style){12, dim, false, ALIGN_RIGHT, 0}, "%s",
                panel->unfused ? "unfused" : "fused");
    char delay[32] = "";
    if (panel->delay_ms > 0)
        snprintf(delay, sizeof delay, "  ·  delay %.0f", panel->delay_ms);
    canvas_text(
        drawing, left, top + 42, (text_style){.size = 11, .color = dim}, "%s  ·  present %.1f%s ms",
        panel->shares && panel->active == SIDE_GPU ? "shared CL/GL texture" : "uploaded to GL",
        panel->present_ms, delay);
    canvas_text(drawing, right, top + 42, (text_style){11, dim, false, ALIGN_RIGHT, 0}, "%s",
                panel->hint);
}

void overlay_draw_panel(canvas *drawing, const overlay_panel *panel)
{
    const float top = margin + padding;
    canvas_rect(drawing, (SDL_FRect){margin, margin, timings_width, panel_height}, 14, backdrop);
    canvas_text(drawing, left, top + 13, (text_style){.size = 16, .color = bright, .bold = true},
                "lumafuse");
    const text_style status = {13, dim, false, ALIGN_RIGHT, 0};
    if (panel->paused)
        canvas_text(drawing, right, top + 13, status, "paused  ·  %ld dropped", panel->dropped);
    else
        canvas_text(drawing, right, top + 13, status, "%.1f fps  ·  %ld dropped", panel->fps,
                    panel->dropped);
    for (side_index side = 0; side < SIDE_COUNT; side++)
        draw_card(drawing, panel, side, top + 28);
    const lf_frame_times *cpu = &panel->sides[SIDE_CPU].meter->typical,
                         *gpu = &panel->sides[SIDE_GPU].meter->typical;
    draw_ratio(drawing, panel, SIDE_CPU, top + 144, cpu->frame, gpu->frame, "with transfers");
    draw_ratio(drawing, panel, SIDE_GPU, top + 144, cpu->stages.search + cpu->stages.filter,
               gpu->stages.search + gpu->stages.filter, "without transfers");
    draw_graph(drawing, panel, (SDL_FRect){left, top + 182, right - left - 48, 104});
    draw_stages(drawing, panel, top + 316);
    draw_footer(drawing, panel, top + 370);
}
