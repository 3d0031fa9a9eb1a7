#include "detect/detectors.h"

#include "detect/box_detector.h"
#include "detect/face/face_detector.h"
#include "detect/template/template_detector.h"

static const lf_detector_kind *const kinds[] = {&lf_template_detector, &lf_face_detector,
                                                &lf_box_detector};
enum { KIND_COUNT = LF_COUNT(kinds) };

struct lf_detectors {
    int references;
    lf_detectors *base; // that owns the options, and the detectors that use no appearance; or null
    lf_detection_options options;
    lf_boxes boxes; // that those point to
    lf_format format;
    void *of_kind[KIND_COUNT]; // null for one that is not wanted
    int first_labels[KIND_COUNT + 1];
};

bool lf_detects(const lf_detection_options *options)
{
    bool any = false;
    for (int i = 0; i < KIND_COUNT; i++)
        any |= kinds[i]->count_labels(options) > 0;
    return any;
}

lf_detectors *lf_detectors_create(const lf_detector_setup *setup, lf_error *error)
{
    lf_detectors *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_detectors){.references = 1, .options = *setup->options, .format = *setup->format};
    self->options.templates = (lf_templates){0};
    const lf_boxes *boxes = setup->options->boxes;
    self->options.boxes = boxes ? &self->boxes : NULL;
    const lf_detector_setup own = {&self->options, &self->format, setup->hardware, setup->notifier,
                                   LF_PLAIN_APPEARANCE};
    const lf_rect area = self->options.search.area;
    bool ok = lf_templates_copy(&self->options.templates, &setup->options->templates, error) &&
              (!boxes || lf_boxes_copy(&self->boxes, boxes, error)) &&
              (!area.w || (area.x < self->format.width && area.y < self->format.height) ||
               lf_fail(error, "the region lies outside the %dx%d picture", self->format.width,
                       self->format.height));
    for (int i = 0; ok && i < KIND_COUNT; i++) {
        const int labels = kinds[i]->count_labels(&self->options);
        self->first_labels[i + 1] = self->first_labels[i] + labels;
        ok = labels == 0 || (self->of_kind[i] = kinds[i]->create(&own, error));
    }
    if (!ok)
        lf_detectors_release(&self);
    return self;
}

lf_detectors *lf_detectors_adapt(lf_detectors *base, const lf_appearance *appearance,
                                 const lf_hardware *hardware, lf_notifier notifier, lf_error *error)
{
    bool differs = false;
    for (int i = 0; i < KIND_COUNT; i++)
        differs |= base->of_kind[i] && kinds[i]->uses_appearance;
    if (!differs || lf_appearance_equal(appearance, &LF_PLAIN_APPEARANCE))
        return lf_detectors_retain(base);
    lf_detectors *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = *base;
    self->references = 1;
    self->base = lf_detectors_retain(base);
    const lf_detector_setup setup = {&base->options, &base->format, hardware, notifier,
                                     *appearance};
    bool ok = true;
    for (int i = 0; i < KIND_COUNT; i++) {
        if (base->of_kind[i] && kinds[i]->uses_appearance) {
            self->of_kind[i] = ok ? kinds[i]->create(&setup, error) : NULL;
            ok = self->of_kind[i] != NULL;
        }
    }
    if (!ok)
        lf_detectors_release(&self);
    return self;
}

lf_detectors *lf_detectors_copy(const lf_detectors *detectors, const lf_hardware *hardware,
                                lf_error *error)
{
    return lf_detectors_create(&(lf_detector_setup){.options = &detectors->options,
                                                    .format = &detectors->format,
                                                    .hardware = hardware},
                               error);
}

bool lf_detectors_are_stateless(const lf_detectors *detectors)
{
    bool all = true;
    for (int i = 0; i < KIND_COUNT; i++)
        all &= !detectors->of_kind[i] || kinds[i]->is_stateless;
    return all;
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
        if (self->of_kind[i] && (!self->base || kinds[i]->uses_appearance))
            kinds[i]->destroy(self->of_kind[i]);
    if (!self->base) {
        lf_templates_free(&self->options.templates);
        lf_boxes_free(&self->boxes);
    }
    lf_detectors_release(&self->base);
    free(self);
}

static bool search_alike(const lf_detectors *self, const lf_search_options *other,
                         const lf_format *format)
{
    return lf_format_equal(&self->format, format) && lf_search_alike(&self->options.search, other);
}

static int edition_of(const lf_detection_options *options)
{
    return options->boxes ? options->boxes->edition : -1;
}

bool lf_detectors_suit(const lf_detectors *detectors, const lf_detection_options *options,
                       const lf_format *format)
{
    const lf_templates *own = &detectors->options.templates;
    return search_alike(detectors, &options->search, format) &&
           edition_of(&detectors->options) == edition_of(options) &&
           own->count == options->templates.count &&
           lf_templates_common(own, &options->templates) == own->count;
}

const lf_format *lf_detectors_format(const lf_detectors *detectors)
{
    return &detectors->format;
}

int lf_detectors_label_count(const lf_detectors *detectors)
{
    return detectors->first_labels[KIND_COUNT];
}

static int kind_of(const lf_detectors *self, int label)
{
    int i = 0;
    while (i + 1 < KIND_COUNT && label >= self->first_labels[i + 1])
        i++;
    return i;
}

const char *lf_detectors_label(const lf_detectors *detectors, int label)
{
    const int i = kind_of(detectors, label);
    return kinds[i]->label(&detectors->options, label - detectors->first_labels[i]);
}

lf_mask lf_detectors_mask(const lf_detectors *detectors, int label)
{
    const int i = kind_of(detectors, label);
    return kinds[i]->mask ? kinds[i]->mask(&detectors->options, label - detectors->first_labels[i])
                          : (lf_mask){0};
}

int lf_detectors_same_label(const lf_detectors *detectors, int label, const lf_detectors *other)
{
    const int i = kind_of(detectors, label);
    const int own = kinds[i]->same_label && other->of_kind[i] &&
                            lf_format_equal(&detectors->format, &other->format)
                        ? kinds[i]->same_label(&detectors->options,
                                               label - detectors->first_labels[i], &other->options)
                        : -1;
    return own < 0 ? -1 : other->first_labels[i] + own;
}

bool lf_detectors_have_looks(const lf_detectors *detectors, int label)
{
    return kinds[kind_of(detectors, label)]->has_looks;
}

unsigned lf_detectors_shapes(const lf_detectors *detectors)
{
    unsigned shapes = 0;
    for (int i = 0; i < KIND_COUNT; i++)
        shapes |= detectors->of_kind[i] ? kinds[i]->shapes(&detectors->options) : 0;
    return shapes;
}

int lf_detectors_id_series(const lf_detectors *detectors, int label)
{
    const int series = kinds[kind_of(detectors, label)]->id_series;
    for (int i = 0; i < KIND_COUNT; i++)
        if (detectors->of_kind[i] && kinds[i]->id_series < series)
            return series;
    return 0;
}

bool lf_detectors_are_tracked(const lf_detectors *detectors)
{
    bool any = false;
    for (int i = 0; i < KIND_COUNT; i++)
        any |= detectors->of_kind[i] && kinds[i]->relocate;
    return any;
}

lf_plan lf_detectors_plan(const lf_detectors *detectors)
{
    lf_plan plan = {.format = detectors->format};
    for (int i = 0; i < KIND_COUNT; i++)
        if (detectors->of_kind[i] && kinds[i]->plan)
            kinds[i]->plan(detectors->of_kind[i], &plan);
    return plan;
}

bool lf_detectors_run(lf_detectors *detectors, const lf_detect_request *request,
                      lf_detections *found, lf_error *error)
{
    lf_regions *const lists[] = {&found->hits, &found->fixed};
    int labelled[LF_COUNT(lists)] = {0};
    found->hits.count = found->fixed.count = found->misses.count = 0;
    found->shortfall.cause[0] = '\0';
    for (int i = 0; i < KIND_COUNT; i++) {
        const int earlier_misses = found->misses.count;
        if (detectors->of_kind[i] &&
            !kinds[i]->detect(detectors->of_kind[i], request, found, error))
            return false;
        for (int list = 0; list < LF_COUNT(lists); list++)
            while (labelled[list] < lists[list]->count)
                lists[list]->items[labelled[list]++].label += detectors->first_labels[i];
        for (int miss = earlier_misses; miss < found->misses.count; miss++)
            found->misses.items[miss].region.label += detectors->first_labels[i];
    }
    for (int i = 0; i < found->fixed.count; i++) {
        lf_region *region = &found->fixed.items[i];
        region->id += lf_detectors_id_series(detectors, region->label) * LF_IDS_IN_SERIES;
    }
    return true;
}

static bool relocate_kind(lf_detectors *self, int kind, const AVFrame *frame, lf_regions *regions,
                          const lf_search_options *search, lf_error *error)
{
    const int first = self->first_labels[kind], end = self->first_labels[kind + 1];
    lf_regions own = {0};
    bool ok = lf_list_reserve(&own, regions->count, error);
    for (int i = 0; ok && i < regions->count; i++) {
        if (regions->items[i].label >= first && regions->items[i].label < end) {
            own.items[own.count] = regions->items[i];
            own.items[own.count++].label -= first;
        }
    }
    ok = ok && kinds[kind]->relocate(self->of_kind[kind], frame, &own, search, error);
    for (int i = 0, next = 0; ok && next < own.count; i++) {
        if (regions->items[i].label >= first && regions->items[i].label < end) {
            regions->items[i] = own.items[next++];
            regions->items[i].label += first;
        }
    }
    free(own.items);
    return ok;
}

bool lf_detectors_relocate(lf_detectors *detectors, const AVFrame *frame, lf_regions *regions,
                           const lf_search_options *search, lf_error *error)
{
    for (int i = 0; i < regions->count; i++)
        regions->items[i].score = -INFINITY;
    for (int i = 0; i < KIND_COUNT; i++)
        if (detectors->of_kind[i] && kinds[i]->relocate &&
            !relocate_kind(detectors, i, frame, regions, search, error))
            return false;
    return true;
}

void lf_detectors_conclude(const lf_detectors *detectors, lf_notifier notifier)
{
    for (int i = 0; i < KIND_COUNT; i++)
        if (detectors->of_kind[i] && kinds[i]->conclude)
            kinds[i]->conclude(detectors->of_kind[i], notifier);
}

bool lf_detections_copy(lf_detections *copy, const lf_detections *found, lf_error *error)
{
    copy->hits.count = copy->fixed.count = copy->misses.count = 0;
    copy->shortfall = found->shortfall;
    return lf_list_append(&copy->hits, &found->hits, error) &&
           lf_list_append(&copy->fixed, &found->fixed, error) &&
           lf_list_append(&copy->misses, &found->misses, error);
}

void lf_detections_free(lf_detections *found)
{
    free(found->hits.items);
    free(found->fixed.items);
    free(found->misses.items);
    *found = (lf_detections){0};
}
