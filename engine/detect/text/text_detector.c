// Finds text and number plates by reading the frame. docs/internals.md describes the steps.
#include "core/clock.h"
#include "detect/detectors.h"
#include "detect/plate/plates.h"
#include "detect/text/matching.h"
#include "detect/text/reader.h"

// In real time, a frame waits no longer than this for its lines to be read.
static const double reading_budget_ms = 12;

static const float sure_line = 0.93f;

// After this many seconds without a key, what was typed is taken to be complete.
static const double longest_typing_pause = 20;

// All that follows from the lines of one frame, kept while they stay the same.
typedef struct {
    lf_page *page;
    lf_regions hits, precautions;
    lf_misses misses;
    const char *too_slow;
    int typed_lines;
} outcome;

typedef struct {
    lf_text_reader reader;
    outcome last;
} backend;

typedef struct {
    const lf_detector_setup *setup;
    lf_ocr_models models;
    lf_text_matcher matcher;
    backend host, device;
} detector;

static bool is_asked(const lf_detection_options *options, const char *name)
{
    return name && options->search.kinds.wanted & lf_kind_named(name);
}

// A set of lf_text_kind.
static unsigned kinds_of(const lf_detection_options *options)
{
    unsigned kinds = (unsigned)(options->queries.words.count > 0) << LF_TEXT_WORD |
                     (unsigned)(options->queries.patterns.count > 0) << LF_TEXT_REGEX;
    for (lf_text_kind kind = 0; kind < LF_TEXT_KINDS; kind++)
        kinds |= (unsigned)is_asked(options, lf_text_kind_name(kind)) << kind;
    return kinds;
}

// With a further bit for plates. Each bit has a label.
static unsigned labels_of(const lf_detection_options *options)
{
    return kinds_of(options) | (unsigned)is_asked(options, "plates") << LF_TEXT_KINDS;
}

static int label_of(unsigned labels, unsigned kind)
{
    return labels >> kind & 1 ? __builtin_popcount(labels & ((1u << kind) - 1)) : -1;
}

static bool is_wanted(const lf_detection_options *options)
{
    return kinds_of(options) != 0;
}

static bool list_labels(const lf_detection_options *options, lf_labels *labels, lf_error *error)
{
    static const char *const names[LF_TEXT_KINDS] = {
        [LF_TEXT_SECRET] = "secret", [LF_TEXT_EMAIL] = "email", [LF_TEXT_CARD] = "card",
        [LF_TEXT_IP] = "ip",         [LF_TEXT_PHONE] = "phone", [LF_TEXT_WORD] = "word",
        [LF_TEXT_REGEX] = "regex",   [LF_TEXT_ANY] = "text"};
    const lf_label plate = {"plate", .shapes = 1u << LF_BOX, .id_series = LF_PLATE_SERIES,
                            .has_looks = true, .has_text = true};
    bool ok = true;
    for (lf_text_kind kind = 0; ok && kind < LF_TEXT_KINDS; kind++)
        ok = !(kinds_of(options) >> kind & 1) ||
             lf_list_push(labels,
                          ((lf_label){names[kind], .shapes = 1u << LF_BOX | 1u << LF_QUAD,
                                      .id_series = LF_TEXT_SERIES, .has_text = true}),
                          error);
    return ok && (!is_asked(options, "plates") || lf_list_push(labels, plate, error));
}

static int same_label(const lf_detection_options *options, int label,
                      const lf_detection_options *other)
{
    unsigned kind = 0;
    while (label_of(labels_of(options), kind) != label)
        kind++;
    const lf_queries *own = &options->queries, *others = &other->queries;
    if ((kind == LF_TEXT_WORD && !lf_texts_are_among(&own->words, &others->words)) ||
        (kind == LF_TEXT_REGEX && !lf_texts_are_among(&own->patterns, &others->patterns)))
        return -1;
    return label_of(labels_of(other), kind);
}

static void free_outcome(outcome *self)
{
    lf_page_release(&self->page);
    free(self->hits.items);
    free(self->precautions.items);
    free(self->misses.items);
    *self = (outcome){0};
}

static void free_backend(backend *self)
{
    lf_text_reader_free(&self->reader);
    free_outcome(&self->last);
}

static void destroy(void *context)
{
    detector *self = context;
    free_backend(&self->host);
    free_backend(&self->device);
    lf_text_matcher_free(&self->matcher);
    lf_ocr_models_free(&self->models);
    free(self);
}

static backend *backend_of(detector *self, lf_backend_kind kind)
{
    return kind == LF_BACKEND_GPU ? &self->device : &self->host;
}

static bool prepare(void *context, lf_backend_kind kind, lf_error *error)
{
    detector *self = context;
    lf_hardware *hardware = self->setup->hardware;
    lf_ocr **ocr = &backend_of(self, kind)->reader.ocr;
    if (*ocr)
        return true;
    const bool on_device = kind == LF_BACKEND_GPU;
    if (!(*ocr = lf_ocr_create(&self->models, hardware, on_device, error)))
        return false;
    // A device that is a CPU would compile for minutes beside the CPU that plays.
    if (on_device && self->setup->warms_up && hardware->device->info.is_gpu &&
        !lf_ocr_warm_up(*ocr, self->setup->format, error))
        lf_ocr_destroy(ocr);
    return *ocr != NULL;
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->setup = setup;
    if (lf_text_matcher_init(&self->matcher, kinds_of(setup->options), &setup->options->queries,
                             error) &&
        lf_ocr_models_load(&self->models, setup->hardware, error) &&
        (setup->hardware->backend == LF_BACKEND_GPU || prepare(self, LF_BACKEND_CPU, error)))
        return self;
    destroy(self);
    return NULL;
}

static lf_search_cost cost(const void *context, lf_backend_kind kind)
{
    (void)context;
    (void)kind;
    return LF_SEQUENTIAL_SEARCH;
}

static bool make_page(const lf_shown_lines *lines, lf_page **page, lf_error *error)
{
    if (!(*page = lf_page_create(error)) || !lf_list_reserve(&(*page)->lines, lines->count, error))
        return false;
    for (int i = 0; i < lines->count; i++) {
        const lf_text_line line = lf_text_line_of(&lines->items[i]);
        (*page)->lines.items[(*page)->lines.count++] = line;
        lf_reading_retain(line.reading);
    }
    return true;
}

static bool is_typed(const lf_shown_line *line, const lf_detect_request *request)
{
    return !request->looks_back && line->caret > 0 &&
           fabs(request->frame.time - line->typed_time) < longest_typing_pause;
}

static int count_typed(const lf_shown_lines *lines, const lf_detect_request *request)
{
    int count = 0;
    for (int i = 0; i < lines->count; i++)
        count += is_typed(&lines->items[i], request);
    return count;
}

static bool add_hit(outcome *self, lf_region hit, lf_text_span span, lf_error *error)
{
    hit.variant = self->page->matches.count;
    return lf_list_push(&self->page->matches, span, error) && lf_list_push(&self->hits, hit, error);
}

static double score_of(const lf_page *page, lf_text_span span)
{
    double sum = 0;
    for (int i = span.first; i < span.end; i++)
        sum += page->lines.items[span.line].reading->characters[i].confidence;
    return round(1e4 * sum / FFMAX(span.end - span.first, 1)) / 1e4;
}

static bool take_choice(outcome *self, const lf_text_choice *choice, unsigned labels,
                        lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < choice->matches.count; i++) {
        const lf_text_match *match = &choice->matches.items[i];
        lf_region hit = {.label = label_of(labels, match->kind),
                         .score = score_of(self->page, match->span)};
        lf_cover_span(&hit, self->page, match->span);
        const lf_text_line *line = &self->page->lines.items[match->span.line];
        // Where a line is hard to read, the match may well go on into what was misread.
        if (line->reading && line->reading->confidence < sure_line && match->kind != LF_TEXT_ANY)
            lf_cover_line(&hit, &line->box);
        ok = add_hit(self, hit, match->span, error);
    }
    for (int i = 0; ok && i < choice->unfinished.count; i++) {
        const lf_text_match *match = &choice->unfinished.items[i];
        lf_region cover = {.label = label_of(labels, match->kind)};
        lf_cover_span(&cover, self->page, match->span);
        // The last character may have been left out as the caret, and the next may go unnoticed.
        cover.bounds.w += cover.has_corners ? 0 : cover.bounds.h;
        ok = lf_list_push(&self->precautions, cover, error);
    }
    for (int i = 0; ok && i < choice->exceptions.count; i++)
        ok = lf_list_push(&self->page->exceptions, choice->exceptions.items[i].span, error);
    return ok;
}

static bool match_text(detector *self, backend *own, const lf_detect_request *request,
                       lf_error *error)
{
    const lf_shown_lines *lines = &own->reader.lines;
    int *carets = lf_alloc((size_t)lines->count + 1, sizeof *carets, error);
    for (int i = 0; carets && i < lines->count; i++) {
        carets[i] = is_typed(&lines->items[i], request) ? lines->items[i].caret : 0;
    }
    lf_text_choice choice = {0};
    const bool ok = carets &&
                    lf_match_page(&self->matcher, own->last.page, carets, &choice, error) &&
                    take_choice(&own->last, &choice, labels_of(self->setup->options), error);
    own->last.too_slow = self->matcher.too_slow;
    lf_text_choice_free(&choice);
    free(carets);
    return ok;
}

static bool match_plates(outcome *self, int label, lf_error *error)
{
    lf_plates plates = {0};
    bool ok = lf_find_plates(self->page, &plates, error);
    for (int i = 0; ok && i < plates.count; i++) {
        lf_plate *plate = &plates.items[i];
        plate->region.label = label;
        ok = plate->region.score >= LF_PLATE_SCORE
                 ? add_hit(self, plate->region, plate->text, error)
                 : lf_list_push(&self->misses,
                                ((lf_miss){plate->region, .min_score = LF_PLATE_SCORE}), error);
    }
    free(plates.items);
    return ok;
}

static bool is_near_unread(const lf_page *page, int line)
{
    const lf_line_box *box = &page->lines.items[line].box;
    const lf_rect around = lf_rect_grow(lf_line_bounds(box), (int)(2 * box->height));
    for (int i = 0; i < page->lines.count; i++) {
        const lf_rect other = lf_line_bounds(&page->lines.items[i].box);
        if (!page->lines.items[i].reading && lf_rect_area(lf_rect_intersect(around, other)) > 0)
            return true;
    }
    return false;
}

// A line that is read may be the value of a name, or the rest of a word, that is not.
static bool cover_unread(backend *own, lf_error *error)
{
    const lf_page *page = own->last.page;
    for (int i = 0; i < page->lines.count; i++) {
        lf_shown_line *line = &own->reader.lines.items[i];
        line->was_released = line->was_released || !is_near_unread(page, i);
        lf_region cover = {0};
        lf_cover_line(&cover, &page->lines.items[i].box);
        if (!line->was_released && !lf_list_push(&own->last.precautions, cover, error))
            return false;
    }
    return true;
}

static int by_label(const void *first, const void *second)
{
    const lf_region *a = first, *b = second;
    return a->label != b->label ? a->label - b->label : lf_best_first(a, b);
}

static bool judge(detector *self, backend *own, const lf_detect_request *request, lf_error *error)
{
    outcome *last = &own->last;
    const int plate = label_of(labels_of(self->setup->options), LF_TEXT_KINDS);
    free_outcome(last);
    last->typed_lines = count_typed(&own->reader.lines, request);
    if (!make_page(&own->reader.lines, &last->page, error) ||
        (self->matcher.kinds && !match_text(self, own, request, error)) ||
        (plate >= 0 && !match_plates(last, plate, error)) || !cover_unread(own, error)) {
        free_outcome(last);
        return false;
    }
    if (last->hits.count > 1)
        qsort(last->hits.items, (size_t)last->hits.count, sizeof(lf_region), by_label);
    return true;
}

static bool collect(void *context, const lf_detect_request *request, lf_detections *found,
                    lf_error *error)
{
    detector *self = context;
    if (!prepare(self, request->backend, error))
        return false;
    const double start = lf_now_ms();
    backend *own = backend_of(self, request->backend);
    const lf_search_options *search = &self->setup->options->search;
    const lf_rect picture = lf_frame_bounds(request->frame.pixels);
    lf_upload upload = {0};
    const lf_text_work work = {{request->frame.pixels, request->upload ? request->upload : &upload},
                               request->frame.time,
                               self->setup->hardware->workers,
                               search->area.w ? lf_rect_intersect(search->area, picture) : picture,
                               self->setup->is_real_time ? reading_budget_ms : INFINITY};
    lf_text_news news;
    const outcome *last = &own->last;
    const bool ok = lf_text_reader_update(&own->reader, &work, &news, error) &&
                    ((last->page && !news.has_changed &&
                      last->typed_lines == count_typed(&own->reader.lines, request)) ||
                     judge(self, own, request, error)) &&
                    lf_list_append(&found->hits, &last->hits, error) &&
                    lf_list_append(&found->misses, &last->misses, error) &&
                    lf_list_append(&found->precautions, &last->precautions, error);
    lf_upload_free(&upload);
    found->page = lf_page_retain(last->page);
    if (last->too_slow)
        lf_shortfall_set(&found->shortfall, &request->frame, "text may be missed",
                         "avoid a repeat within a repeat, as in (a+)+",
                         "has text on which %s takes too long", last->too_slow);
    found->times.ms[LF_STAGE_MODEL] += lf_now_ms() - start;
    found->times.positions += (double)lf_rect_area(work.area);
    found->times.reused_positions += fmax(news.reused_share, 0) * (double)lf_rect_area(work.area);
    return ok;
}

const lf_detector_kind lf_text_detector = {
    .names = (const char *const[]){"plates", "text", "emails", "phones", "cards", "ips", "secrets",
                                   NULL},
    .is_wanted = is_wanted,
    .create = create,
    .destroy = destroy,
    .collect = collect,
    .list_labels = list_labels,
    .same_label = same_label,
    .prepare = prepare,
    .cost = cost};
