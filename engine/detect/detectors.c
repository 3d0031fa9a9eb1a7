#include "detect/detectors.h"

#include "core/setting_names.h"
#include "core/text.h"

#include <libavutil/avstring.h>
#include <stdarg.h>
#include <stdio.h>

// The table of kinds. Each is defined in a folder of its own.
#define KINDS(KIND)            \
    KIND(lf_template_detector) \
    KIND(lf_face_detector)     \
    KIND(lf_text_detector)     \
    KIND(lf_target_detector)   \
    KIND(lf_matte_detector)

#define DECLARE(kind) extern const lf_detector_kind kind;
#define LIST(kind) &(kind),
KINDS(DECLARE)
static const lf_detector_kind *const kinds[] = {KINDS(LIST)};
enum { KIND_COUNT = LF_COUNT(kinds) };

struct lf_detectors {
    int references;
    lf_detector_setup setup;
    lf_detection_options options;
    lf_format format;
    void *of_kind[KIND_COUNT]; // null for one that is not wanted
    lf_labels labels;
    int first_labels[KIND_COUNT + 1];
};

void lf_shortfall_set(lf_shortfall *shortfall, const lf_timed_frame *frame, const char *remark,
                      const char *advice, const char *format, ...)
{
    *shortfall = (lf_shortfall){.remark = remark};
    lf_snprintf(shortfall->advice, sizeof shortfall->advice, "%s", lf_spell_settings(advice).text);
    const size_t size = sizeof shortfall->cause;
    const int length =
        !frame ? 0
        : frame->index < 0
            ? lf_snprintf(shortfall->cause, size, "the frame at %.2f s ", frame->time)
            : snprintf(shortfall->cause, size, "frame %" PRId64 " ", frame->index);
    va_list arguments;
    va_start(arguments, format);
    lf_vsnprintf(shortfall->cause + length, size - (size_t)length, lf_spell_settings(format).text,
                 arguments);
    va_end(arguments);
}

void lf_detections_free(lf_detections *found)
{
    free(found->hits.items);
    free(found->misses.items);
    free(found->precautions.items);
    lf_page_release(&found->page);
    lf_matte_free(&found->matte);
    *found = (lf_detections){0};
}

static void raise_floor(lf_floors *self, int label, double score)
{
    if (label < self->count)
        self->scores[label] = fmin(fmax(self->scores[label], score), self->ceilings[label]);
}

void lf_floors_raise(lf_floors *floors, const lf_detections *found)
{
    const double improvement = 0.005;
    for (int i = 0; i < found->hits.count; i++)
        raise_floor(floors, found->hits.items[i].label, 1);
    for (int i = 0; i < found->misses.count; i++) {
        const lf_miss *miss = &found->misses.items[i];
        if (!miss->is_second_opinion)
            raise_floor(floors, miss->region.label, miss->region.score + improvement);
    }
}

// The name that has that bit in a set, or null. It sets the index of its kind.
static const char *name_of_bit(int bit, int *kind)
{
    for (*kind = 0; *kind < KIND_COUNT; ++*kind)
        for (const char *const *name = kinds[*kind]->names; name && *name; name++)
            if (bit-- == 0)
                return *name;
    return NULL;
}

unsigned lf_kind_named(const char *name)
{
    const char *own = NULL;
    for (int bit = 0; (own = name_of_bit(bit, &(int){0})); bit++)
        if (av_strcasecmp(own, name) == 0)
            return 1u << bit;
    return 0;
}

const char *lf_kind_name(unsigned set)
{
    return set ? name_of_bit(__builtin_ctz(set), &(int){0}) : NULL;
}

static bool is_wanted(int kind, const lf_detection_options *options)
{
    for (int bit = 0, owner = 0; name_of_bit(bit, &owner); bit++)
        if (owner == kind && options->search.kinds.wanted >> bit & 1)
            return true;
    return kinds[kind]->is_wanted && kinds[kind]->is_wanted(options);
}

bool lf_detects(const lf_detection_options *options)
{
    bool any = false;
    for (int i = 0; i < KIND_COUNT; i++)
        any |= is_wanted(i, options);
    return any;
}

bool lf_detection_alike(const lf_detection_options *a, const lf_detection_options *b)
{
    return lf_search_alike(&a->search, &b->search) &&
           lf_kind_options_equal(&a->search.kinds, &b->search.kinds) &&
           lf_queries_equal(&a->queries, &b->queries) && a->templates.count == b->templates.count &&
           lf_templates_common(&a->templates, &b->templates) == a->templates.count;
}

static bool add_kind(lf_detectors *self, int index, lf_error *error)
{
    const lf_detector_kind *kind = kinds[index];
    if (is_wanted(index, &self->options) &&
        !((self->of_kind[index] = kind->create(&self->setup, error)) &&
          (!kind->list_labels || kind->list_labels(&self->options, &self->labels, error))))
        return false;
    self->first_labels[index + 1] = self->labels.count;
    for (int i = self->first_labels[index]; i < self->labels.count; i++)
        self->labels.items[i].needs_pixels = kind->relocate != NULL;
    return true;
}

static void renumber_lowest_series(lf_labels *labels)
{
    int lowest = LF_ID_SERIES;
    for (int i = 0; i < labels->count; i++)
        lowest = FFMIN(lowest, labels->items[i].id_series);
    for (int i = 0; i < labels->count; i++)
        if (labels->items[i].id_series == lowest)
            labels->items[i].id_series = 0;
}

lf_detectors *lf_detectors_create(const lf_detector_setup *setup, lf_error *error)
{
    lf_detectors *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_detectors){1, *setup, *setup->options, .format = *setup->format};
    self->setup.options = &self->options;
    self->setup.format = &self->format;
    self->options.templates = (lf_templates){0};
    const lf_rect area = self->options.search.area;
    bool ok = lf_templates_copy(&self->options.templates, &setup->options->templates, error) &&
              (!area.w || (area.x < self->format.width && area.y < self->format.height) ||
               lf_fail(error, "the region lies outside the %dx%d picture", self->format.width,
                       self->format.height));
    for (int i = 0; ok && i < KIND_COUNT; i++)
        ok = add_kind(self, i, error);
    renumber_lowest_series(&self->labels);
    self->setup.notifier = (lf_notifier){0};
    if (!ok)
        lf_detectors_release(&self);
    return self;
}

void lf_detectors_inherit(lf_detectors *detectors, const lf_detectors *earlier)
{
    for (int i = 0; lf_format_equal(&detectors->format, &earlier->format) && i < KIND_COUNT; i++)
        if (kinds[i]->inherit && detectors->of_kind[i] && earlier->of_kind[i])
            kinds[i]->inherit(detectors->of_kind[i], earlier->of_kind[i]);
}

lf_detectors *lf_detectors_retain(lf_detectors *detectors)
{
    detectors->references++;
    return detectors;
}

void lf_detectors_release(lf_detectors **detectors)
{
    lf_detectors *self = *detectors;
    *detectors = NULL;
    if (!self || --self->references > 0)
        return;
    for (int i = 0; i < KIND_COUNT; i++)
        if (self->of_kind[i])
            kinds[i]->destroy(self->of_kind[i]);
    lf_templates_free(&self->options.templates);
    free(self->labels.items);
    free(self);
}

const lf_detector_setup *lf_detectors_setup(const lf_detectors *detectors)
{
    return &detectors->setup;
}

bool lf_detectors_suit(const lf_detectors *detectors, const lf_detection_options *options,
                       const lf_format *format)
{
    return lf_format_equal(&detectors->format, format) &&
           lf_detection_alike(&detectors->options, options);
}

bool lf_detectors_take(const lf_detectors *detectors, const AVFrame *frame)
{
    bool matters = false;
    for (int i = 0; i < KIND_COUNT; i++)
        matters |= detectors->of_kind[i] && kinds[i]->uses_appearance;
    const lf_appearance appearance = lf_appearance_of(frame);
    return !matters || lf_appearance_equal(&appearance, &detectors->setup.appearance);
}

const lf_labels *lf_detectors_labels(const lf_detectors *detectors)
{
    return &detectors->labels;
}

int lf_detectors_same_label(const lf_detectors *detectors, int label, const lf_detectors *other)
{
    int i = 0;
    while (i + 1 < KIND_COUNT && label >= detectors->first_labels[i + 1])
        i++;
    const int own = kinds[i]->same_label && other->of_kind[i] &&
                            lf_format_equal(&detectors->format, &other->format)
                        ? kinds[i]->same_label(&detectors->options,
                                               label - detectors->first_labels[i], &other->options)
                        : -1;
    return own < 0 ? -1 : other->first_labels[i] + own;
}

bool lf_detectors_prepare(lf_detectors *detectors, lf_backend_kind backend, lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < KIND_COUNT; i++)
        ok = !detectors->of_kind[i] || !kinds[i]->prepare ||
             kinds[i]->prepare(detectors->of_kind[i], backend, error);
    return ok;
}

lf_search_cost lf_detectors_cost(const lf_detectors *detectors, lf_backend_kind backend)
{
    lf_search_cost most = LF_LIGHT_SEARCH;
    for (int i = 0; i < KIND_COUNT; i++)
        if (detectors->of_kind[i] && kinds[i]->cost)
            most = FFMAX(most, kinds[i]->cost(detectors->of_kind[i], backend));
    return most;
}

int lf_detectors_capacity(const lf_detectors *detectors, lf_backend_kind backend)
{
    int most = 1;
    for (int i = 0; i < KIND_COUNT; i++)
        if (detectors->of_kind[i] && kinds[i]->capacity)
            most = FFMAX(most, kinds[i]->capacity(detectors->of_kind[i], backend));
    return most;
}

void lf_detectors_submit(lf_detectors *detectors, const lf_detect_request *request)
{
    for (int i = 0; i < KIND_COUNT; i++)
        if (detectors->of_kind[i] && kinds[i]->submit)
            kinds[i]->submit(detectors->of_kind[i], request);
}

bool lf_detectors_collect(lf_detectors *detectors, const lf_detect_request *request,
                          lf_detections *found, lf_error *error)
{
    for (int i = 0; i < KIND_COUNT; i++) {
        const int earlier_hits = found->hits.count, earlier_misses = found->misses.count,
                  earlier_precautions = found->precautions.count;
        if (detectors->of_kind[i] &&
            !kinds[i]->collect(detectors->of_kind[i], request, found, error))
            return false;
        for (int hit = earlier_hits; hit < found->hits.count; hit++)
            found->hits.items[hit].label += detectors->first_labels[i];
        for (int cover = earlier_precautions; cover < found->precautions.count; cover++)
            found->precautions.items[cover].label += detectors->first_labels[i];
        for (int miss = earlier_misses; miss < found->misses.count; miss++)
            found->misses.items[miss].region.label += detectors->first_labels[i];
    }
    return true;
}

void lf_detectors_forget(lf_detectors *detectors, lf_backend_kind backend)
{
    for (int i = 0; i < KIND_COUNT; i++)
        if (detectors->of_kind[i] && kinds[i]->forget)
            kinds[i]->forget(detectors->of_kind[i], backend);
}

void lf_detectors_conclude(const lf_detectors *detectors, lf_shortfall *shortfall)
{
    for (int i = 0; i < KIND_COUNT; i++)
        if (detectors->of_kind[i] && kinds[i]->conclude)
            kinds[i]->conclude(detectors->of_kind[i], shortfall);
}

static void shift_labels(lf_regions *regions, int by)
{
    for (int i = 0; i < regions->count; i++)
        regions->items[i].label += by;
}

bool lf_detectors_relocate(lf_detectors *detectors, const AVFrame *frame, lf_regions *regions,
                           const lf_search_options *search, lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < KIND_COUNT; i++) {
        if (!detectors->of_kind[i] || !kinds[i]->relocate)
            continue;
        shift_labels(regions, -detectors->first_labels[i]);
        ok = kinds[i]->relocate(detectors->of_kind[i], frame, regions, search, error);
        shift_labels(regions, detectors->first_labels[i]);
    }
    return ok;
}
