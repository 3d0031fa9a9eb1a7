#include "project/selection.h"

#include "media/timed_frame.h"

// The shares of pixels that equal their neighbour, in the whole frame and in the area.
static const double flat_frame_share = 0.75, flat_area_share = 0.3;

// Of the area's width and height, that the text must take to be what was meant.
static const double text_width_share = 0.6, text_height_share = 0.25;

// The smallest size at which a search still finds a template.
static const double least_side = 8, least_mean_side = 16;

enum { FEWEST_CHARACTERS = 3, READING_MARGIN = 48 };

static double flat_share(const AVFrame *frame, lf_rect area)
{
    const lf_format format = lf_format_of(frame);
    int64_t equal = 0;
    for (int y = area.y; y < area.y + area.h; y++)
        for (int x = area.x + 4; x < area.x + area.w; x++)
            equal += lf_sample(frame, &format, 0, x, y) == lf_sample(frame, &format, 0, x - 4, y);
    return (double)equal / (double)lf_rect_area(area);
}

bool looks_like_screen(const AVFrame *frame, lf_rect area)
{
    return flat_share(frame, lf_frame_bounds(frame)) > flat_frame_share &&
           flat_share(frame, area) > flat_area_share;
}

// The characters of a line whose middles lie in the area.
static lf_text_span span_within(const lf_page *page, int index, lf_rect area)
{
    const lf_text_line *line = &page->lines.items[index];
    lf_text_span span = {index, 0, 0};
    for (int i = 0; line->reading && i < line->reading->count; i++) {
        const lf_character *character = &line->reading->characters[i];
        const lf_point middle = lf_line_point(&line->box, character->place, 0);
        if (character->code != ' ' && lf_rect_contains(area, (int)middle.x, (int)middle.y)) {
            span.first = span.end ? span.first : i;
            span.end = i + 1;
        }
    }
    return span;
}

static bool take_lines(selected_text *result, const lf_page *page, lf_rect area, lf_error *error)
{
    lf_rect all = {0};
    bool is_sure = true;
    for (int i = 0; page && i < page->lines.count; i++) {
        const lf_text_span span = span_within(page, i, area);
        if (span.end - span.first < FEWEST_CHARACTERS)
            continue;
        if (result->count == MOST_SELECTED_LINES)
            return lf_fail(error, "select at most %d lines of text at a time", MOST_SELECTED_LINES);
        lf_region cover = {0};
        lf_cover_span(&cover, page, span);
        all = result->count ? lf_rect_union(all, cover.bounds) : cover.bounds;
        is_sure &= page->lines.items[i].reading->confidence >= LF_SURE_READING;
        lf_span_text(result->lines[result->count++], sizeof result->lines[0], page, span);
    }
    result->fills_area =
        is_sure && all.w >= text_width_share * area.w && all.h >= text_height_share * area.h;
    return true;
}

bool read_selected_text(selected_text *result, const AVFrame *frame, lf_rect area,
                        lf_hardware_options hardware, lf_error *error)
{
    const lf_format format = lf_format_of(frame);
    const lf_detection_options options = {
        .search = {
            {.wanted = lf_kind_named("text")},
            .max_hits = LF_DEFAULT_MAX_HITS,
            .area = lf_rect_intersect(lf_rect_grow(area, READING_MARGIN), lf_frame_bounds(frame))}};
    const lf_detect_request request = {lf_timed_frame_of(frame, 0), LF_JUMP,
                                       .backend = LF_BACKEND_CPU, .search = &options.search,
                                       .is_first = true};
    lf_hardware host;
    lf_detectors *reader = NULL;
    lf_detections found = {0};
    hardware.backend = LF_BACKEND_CPU;
    *result = (selected_text){0};
    const bool ok =
        lf_hardware_open(&host, &hardware, error) &&
        (reader = lf_detectors_create(
             &(lf_detector_setup){&options, &format, &host, .appearance = lf_appearance_of(frame)},
             error)) &&
        lf_detectors_prepare(reader, LF_BACKEND_CPU, error) &&
        lf_detectors_collect(reader, &request, &found, error) &&
        take_lines(result, found.page, area, error);
    lf_detections_free(&found);
    lf_detectors_release(&reader);
    lf_hardware_close(&host);
    return ok;
}

static void give_own_setting(lf_own_options *own, size_t offset)
{
    for (int i = 0; i < LF_OWN_SETTINGS; i++)
        own->has[i] |= lf_own_settings[i].offset == offset;
}

bool cut_selection(lf_templates *templates, selection_kind kind, const AVFrame *frame, lf_rect area,
                   lf_error *error)
{
    if (!lf_templates_cut(templates, "selection", frame, area, error))
        return false;
    if (kind == SELECTED_TEMPLATE)
        return true;
    // Edges are the same in a light theme and a dark one.
    lf_own_options *own = &templates->items[templates->count - 1].own;
    const double smallest = fmax(least_side / FFMIN(area.w, area.h),
                                 least_mean_side / sqrt((double)lf_rect_area(area))),
                 largest = fmin((double)frame->width / area.w, (double)frame->height / area.h);
    own->values = (lf_search_options){
        .method = LF_SHAPE,
        .scales = {av_clipd(1.1 * smallest, 0.5, 1), av_clipd(largest / 1.1, 1, 2)}};
    give_own_setting(own, offsetof(lf_search_options, method));
    give_own_setting(own, offsetof(lf_search_options, scales));
    return true;
}

selection_ref selection_of(const lf_template *image)
{
    return (selection_ref){lf_own_options_any(&image->own) ? SELECTED_THING : SELECTED_TEMPLATE,
                           image->cut_area, image->cut_time};
}
