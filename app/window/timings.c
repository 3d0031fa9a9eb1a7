#include "window/timings.h"

#include "core/clock.h"
#include "filter/notation.h"
#include "window/theme.h"

static const uint32_t backend_colors[LF_SLOT_COUNT] = {0xffb347ff, 0x4fd6ffff};

static const float panel_height = 446;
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

static void draw_reuse(canvas *drawing, float x, float top, const lf_stage_times *times)
{
    const text_style small = {10, dim, false, ALIGN_RIGHT, 0};
    if (times->reused_positions == 0)
        return;
    canvas_text(drawing, x, top + 48, small, "%.0f%%", ceil(100 * lf_reused_share(times)));
    canvas_text(drawing, x, top + 60, small, "reused");
}

static void draw_card(canvas *drawing, const studio_view *view, lf_slot_index index, float top)
{
    const backend_view *backend = &view->backends[index];
    const float x = left + (float)index * (column_width + column_gap), inner = x + 12;
    const uint32_t color = backend_colors[index];
    const bool active = view->picture.backend == index;
    canvas_rect(drawing, (SDL_FRect){x, top, column_width, 92}, 9,
                active ? (color & 0xffffff00) | 0x2b : card);
    canvas_text(drawing, inner, top + 22, (text_style){.size = 14, .color = color, .bold = true},
                "%s", backend->title);
    if (active) {
        canvas_rect(drawing, (SDL_FRect){x + column_width - 62, top + 9, 52, 17}, 9, color);
        canvas_text(drawing, x + column_width - 36, top + 21.5f,
                    (text_style){10, ink, true, ALIGN_CENTRE, 0}, "ACTIVE");
    }
    if (has_times(backend)) {
        const text_style large = {.size = 34, .color = bright, .bold = true};
        const double ms = lf_total_ms(&backend->meter.typical);
        char number[32];
        snprintf(number, sizeof number, "%.*f", decimals(ms), ms);
        canvas_text(drawing, inner, top + 60, large, "%s", number);
        canvas_text(drawing, inner + canvas_text_width(drawing, large, number) + 5, top + 60,
                    (text_style){.size = 15, .color = dim}, "ms");
        draw_reuse(drawing, x + column_width - 10, top, &backend->meter.typical);
    } else {
        canvas_text(drawing, inner, top + 56, (text_style){.size = 18, .color = dim}, "%s",
                    backend->status ? backend->status : "measuring…");
    }
    canvas_text(drawing, inner, top + 81,
                (text_style){.size = 11, .color = dim, .max_width = column_width - 20}, "%s",
                backend->device);
}

static void draw_ratio(canvas *drawing, const studio_view *view, int column, float top, double cpu,
                       double gpu, const char *caption)
{
    const float x = left + (float)column * (column_width + column_gap) + 12;
    const lf_slot_index winner = gpu < cpu ? LF_DEVICE : LF_HOST;
    const double ratio = fmax(cpu, gpu) / fmin(cpu, gpu);
    if (has_times(&view->backends[LF_HOST]) && has_times(&view->backends[LF_DEVICE]) &&
        isfinite(ratio))
        canvas_text(drawing, x, top,
                    (text_style){.size = 15, .color = backend_colors[winner], .bold = true},
                    "%s %.*f× faster", view->backends[winner].title, ratio < 99.5 ? 1 : 0, ratio);
    else
        canvas_text(drawing, x, top, (text_style){.size = 15, .color = dim}, "–");
    canvas_text(drawing, x, top + 16, (text_style){.size = 11, .color = dim}, "%s", caption);
}

#define FOR_RECENT(i, times, now)                                            \
    for (int64_t i = (times)->history_count - 1;                             \
         (i) >= FFMAX((times)->history_count - HISTORY_LENGTH, 0) &&         \
         (times)->history[(i) % HISTORY_LENGTH].at_ms > (now)-graph_span_ms; \
         (i)--)

// Logarithmic, since the two can be a hundredfold apart.
static void draw_graph(canvas *drawing, const studio_view *view, SDL_FRect area)
{
    const double now = lf_now_ms();
    double low = 1, high = 1;
    for (lf_slot_index index = 0; index < LF_SLOT_COUNT; index++) {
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
    for (lf_slot_index index = 0; index < LF_SLOT_COUNT; index++) {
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

static void draw_stages(canvas *drawing, const studio_view *view, float top)
{
    for (lf_stage stage = 0; stage < LF_STAGE_COUNT; stage++) {
        const float x = right - 59 * (float)(LF_STAGE_COUNT - 1 - stage);
        canvas_text(drawing, x, top, (text_style){11, dim, false, ALIGN_RIGHT, 0}, "%s",
                    lf_stage_name(stage));
        for (lf_slot_index index = 0; index < LF_SLOT_COUNT; index++) {
            const backend_view *backend = &view->backends[index];
            const double ms = backend->meter.typical.ms[stage];
            const float y = top + 20 * (float)(index + 1);
            if (has_times(backend) && ms > 0)
                canvas_text(drawing, x, y, (text_style){13, bright, false, ALIGN_RIGHT, 0}, "%.*f",
                            decimals(ms) + (ms < 0.995), ms);
            else
                canvas_text(drawing, x, y, (text_style){13, dim, false, ALIGN_RIGHT, 0}, "–");
            if (stage == 0)
                canvas_text(drawing, left, y,
                            (text_style){.size = 13, .color = backend_colors[index], .bold = true},
                            "%s", backend->title);
        }
    }
    canvas_text(drawing, left, top, (text_style){.size = 11, .color = dim}, "ms");
}

static void draw_footer(canvas *drawing, const studio_view *view, double present_ms,
                        double delay_ms, float top)
{
    const picture_view *picture = &view->picture;
    const lf_chain chain = picture->source ? picture->chain : editable_chain_as_set(&view->chain);
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    lf_chain_describe(&chain, &text);
    canvas_rect(drawing, (SDL_FRect){left, top, right - left, 1}, 0, rule);
    canvas_text(drawing, left, top + 23,
                (text_style){.size = 14, .color = bright, .max_width = 290}, "%s",
                text.len ? text.str : "no filters");
    canvas_text(drawing, right, top + 23, (text_style){12, dim, false, ALIGN_RIGHT, 0}, "%s",
                picture->unfused ? "unfused" : "fused");
    char delay[32] = "";
    if (delay_ms > 0)
        snprintf(delay, sizeof delay, "  ·  delay %.0f", delay_ms);
    canvas_text(
        drawing, left, top + 42, (text_style){.size = 11, .color = dim}, "%s  ·  present %.1f%s ms",
        picture->filtered.device ? "shared CL/GL texture" : "uploaded to GL", present_ms, delay);
    canvas_text(drawing, right, top + 42, (text_style){11, dim, false, ALIGN_RIGHT, 0}, "%s",
                view->is_export ? "exporting; q stops" : "h for keys");
}

static double without_transfers(const lf_stage_times *times)
{
    return lf_total_ms(times) - times->ms[LF_STAGE_UPLOAD] - times->ms[LF_STAGE_DOWNLOAD];
}

SDL_FRect timings_draw(canvas *drawing, const studio_view *view, double present_ms, double delay_ms)
{
    const float top = margin + padding;
    const SDL_FRect area = {margin, margin, timings_width, panel_height};
    const input_view *input = &view->input;
    canvas_rect(drawing, area, 14, backdrop);
    canvas_text(drawing, left, top + 13, (text_style){.size = 16, .color = bright, .bold = true},
                "lumafuse");
    const text_style status = {13, dim, false, ALIGN_RIGHT, 0};
    if (input->paused)
        canvas_text(drawing, right, top + 13, status, "paused  ·  %ld dropped", input->dropped);
    else
        canvas_text(drawing, right, top + 13, status, "%.1f fps  ·  %ld dropped",
                    input->fps.per_second, input->dropped);
    for (lf_slot_index index = 0; index < LF_SLOT_COUNT; index++)
        draw_card(drawing, view, index, top + 28);
    const lf_stage_times *cpu = &view->backends[LF_HOST].meter.typical,
                         *gpu = &view->backends[LF_DEVICE].meter.typical;
    draw_ratio(drawing, view, 0, top + 144, lf_total_ms(cpu), lf_total_ms(gpu), "with transfers");
    draw_ratio(drawing, view, 1, top + 144, without_transfers(cpu), without_transfers(gpu),
               "without transfers");
    draw_graph(drawing, view, (SDL_FRect){left, top + 182, right - left - 48, 104});
    draw_stages(drawing, view, top + 316);
    draw_footer(drawing, view, present_ms, delay_ms, top + 370);
    return area;
}
