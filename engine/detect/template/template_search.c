#include "detect/template/template_search.h"

#include "core/clock.h"
#include "detect/template/matcher.h"
#include "media/original.h"
#include "search/nms.h"
#include "search/resize.h"

enum { MATCHERS = 2, MOST_MISSES = 8, VIEWS = 3 };

// From where a second opinion is worth hearing, by its method.
static const double doubtful_scores[LF_METHOD_COUNT] = {[LF_NCC] = 0.7, [LF_SHAPE] = 0.45};

// A match of any image in any view of the frame. The lowest rank is the plainest.
typedef struct {
    lf_miss match;
    int rank;
} ranked;

typedef struct {
    int label, variant;
    lf_method method;
    bool is_second_opinion;
} image_origin;

// The images of one matcher.
typedef struct {
    const lf_matcher_kind *kind;
    void *matcher; // null if no image needs it
    LF_LIST(image_origin) origins;
    LF_LIST(lf_limits) limits; // of the present call
} image_group;

struct lf_template_search {
    const lf_detector_setup *setup;
    lf_search_options general; // with the area filled in
    lf_templates *variants;    // for each template
    int most_images;
    image_group groups[MATCHERS];
    lf_error omission; // names sizes that are asked for and cannot be searched; or is empty
    lf_searcher *searchers[LF_BACKEND_REFERENCE + 1]; // null for a backend that is not prepared
    lf_searcher **failed; // the one of those that has to be replaced, or null
    LF_LIST(ranked) matches;
};

static bool add_image(lf_template_search *self, const lf_template *image,
                      const lf_search_options *options, image_origin origin, lf_error *error)
{
    lf_error *omission = origin.is_second_opinion ? &(lf_error){0} : &self->omission;
    image_group *group =
        &self->groups[options->method == LF_SHAPE || lf_search_gives_corners(options)];
    if (!group->matcher)
        group->matcher =
            group->kind->create(&self->general, self->setup->hardware, self->most_images, error);
    if (!group->matcher || !lf_list_reserve(&group->origins, 1, error) ||
        !lf_list_reserve(&group->limits, 1, error) ||
        !group->kind->add(group->matcher, image, options, self->setup->appearance.pixel_aspect,
                          omission, error))
        return false;
    origin.method = options->method;
    group->origins.items[group->origins.count++] = origin;
    group->limits.count++;
    return true;
}

static void add_variants(lf_template_search *self, const lf_search_options *options,
                         image_origin origin)
{
    const lf_template *image = &self->setup->options->templates.items[origin.label];
    const lf_templates *variants = &self->variants[origin.label];
    for (origin.variant = 1; origin.variant <= variants->count; origin.variant++) {
        const lf_template *variant = &variants->items[origin.variant - 1];
        const lf_rect size = {0, 0, variant->width, variant->height};
        // One that is larger than the picture cannot be in it.
        lf_error misfit;
        if (lf_rect_area(size) >= (int64_t)image->width * image->height || !lf_is_under_floor(size))
            add_image(self, variant, options, origin, &misfit);
        else if (!origin.is_second_opinion)
            (void)lf_fail(&self->omission,
                          "%s would be %dx%d in these frames, which is too small to be found",
                          image->name, size.w, size.h);
    }
}

// The other method sees what this one is blind to. Not every template suits it.
static void add_second_opinion(lf_template_search *self, int label, lf_search_options options)
{
    const lf_template *image = &self->setup->options->templates.items[label];
    const image_origin origin = {label, .is_second_opinion = true};
    options.method = options.method == LF_SHAPE ? LF_NCC : LF_SHAPE;
    options.min_score = 0;
    options.match_color = false;
    lf_error unsuited;
    if (!image->is_flat && !options.perspective &&
        add_image(self, image, &options, origin, &unsuited))
        add_variants(self, &options, origin);
}

static bool check_method(const lf_template *image, const lf_search_options *options,
                         lf_method asked, lf_notifier notifier, lf_error *error)
{
    if (options->perspective && options->method != LF_NCC)
        return lf_fail_usage(error,
                             "{{perspective}} scores by ncc, so %s cannot have {{method}} %s",
                             image->name, lf_method_name(options->method));
    if (options->method != asked)
        lf_warn(notifier, "%s has nothing but an outline, so it gets {{method}} shape",
                image->name);
    if (options->method != LF_NCC)
        return true;
    if (!image->is_flat && image->is_transparent && lf_template_is_mostly_outline(image))
        lf_warn(notifier,
                "%s has little but its outline, which ncc ignores, so it may match anywhere; use "
                "{{method}} shape",
                image->name);
    return lf_template_check_detail(image, error);
}

static bool add_template(lf_template_search *self, int label, lf_error *error)
{
    const lf_template *image = &self->setup->options->templates.items[label];
    const lf_search_options options = lf_template_options(image, &self->general);
    const image_origin origin = {.label = label};
    if (!check_method(image, &options, lf_own_options_apply(&image->own, &self->general).method,
                      self->setup->notifier, error) ||
        !add_image(self, image, &options, origin, error))
        return false;
    add_variants(self, &options, origin);
    if (options.second_opinion)
        add_second_opinion(self, label, options);
    return true;
}

lf_template_search *lf_template_search_create(const lf_detector_setup *setup, lf_error *error)
{
    lf_template_search *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    const lf_templates *templates = &setup->options->templates;
    *self =
        (lf_template_search){setup, setup->options->search,
                             lf_alloc((size_t)templates->count, sizeof *self->variants, error),
                             .groups = {{.kind = &lf_upright_matcher}, {.kind = &lf_pose_matcher}}};
    const lf_rect picture = lf_format_bounds(setup->format), area = self->general.area;
    self->general.area = area.w ? lf_rect_intersect(area, picture) : picture;
    bool ok = self->variants != NULL;
    for (int i = 0; ok && i < templates->count; i++) {
        const lf_search_options options = lf_template_options(&templates->items[i], &self->general);
        ok = lf_template_variants(&self->variants[i], &templates->items[i], &setup->appearance,
                                  setup->format->matrix,
                                  options.method == LF_SSD || options.match_color, error);
        self->most_images += (1 + self->variants[i].count) * (1 + options.second_opinion);
    }
    for (int i = 0; ok && i < templates->count; i++)
        ok = add_template(self, i, error);
    if (!ok)
        lf_template_search_destroy(&self);
    return self;
}

void lf_template_search_destroy(lf_template_search **search)
{
    lf_template_search *self = *search;
    if (!self)
        return;
    for (int i = 0; i < LF_COUNT(self->searchers); i++)
        lf_searcher_destroy(&self->searchers[i]);
    for (image_group *group = self->groups; group < self->groups + MATCHERS; group++) {
        if (group->matcher)
            group->kind->destroy(group->matcher);
        free(group->origins.items);
        free(group->limits.items);
    }
    for (int i = 0; self->variants && i < self->setup->options->templates.count; i++)
        lf_templates_free(&self->variants[i]);
    free(self->variants);
    free(self->matches.items);
    free(self);
    *search = NULL;
}

lf_search_plan lf_template_search_plan(const lf_template_search *search)
{
    lf_search_plan plan = {.format = *search->setup->format};
    for (int i = 0; i < MATCHERS; i++)
        if (search->groups[i].matcher)
            search->groups[i].kind->plan(search->groups[i].matcher, &plan);
    return plan;
}

static bool prepare_device(lf_template_search *self, lf_searcher *searcher, lf_error *error)
{
    for (const image_group *group = self->groups; group < self->groups + MATCHERS; group++)
        if (group->matcher && group->kind->prepare &&
            !group->kind->prepare(group->matcher, searcher->commands, error))
            return false;
    return !self->setup->warms_up || lf_searcher_warm_up(searcher, error);
}

bool lf_template_search_prepare(lf_template_search *search, lf_backend_kind backend,
                                lf_error *error)
{
    const lf_detector_setup *setup = search->setup;
    lf_searcher **searcher = &search->searchers[backend];
    if (*searcher)
        return true;
    const lf_search_plan plan = lf_template_search_plan(search);
    *searcher = lf_searcher_create(setup->hardware, backend, &plan, setup->profile, error);
    if (*searcher && backend == LF_BACKEND_GPU && !prepare_device(search, *searcher, error))
        lf_searcher_destroy(searcher);
    return *searcher != NULL;
}

void lf_template_search_forget(lf_template_search *search, lf_backend_kind backend)
{
    if (search->searchers[backend] && search->failed != &search->searchers[backend])
        lf_searcher_forget(search->searchers[backend]);
}

static lf_search_options options_of(const lf_template_search *self, int index,
                                    const lf_search_options *general)
{
    return lf_template_options(&self->setup->options->templates.items[index], general);
}

// -1 if it is not in that group.
static int image_of(const image_group *group, const lf_region *region)
{
    for (int i = 0; i < group->origins.count; i++) {
        const image_origin *origin = &group->origins.items[i];
        if (origin->label == region->label && origin->variant == region->variant &&
            !origin->is_second_opinion)
            return i;
    }
    return -1;
}

static bool relocate_group(const lf_template_search *self, image_group *group, const AVFrame *frame,
                           lf_regions *regions, const lf_search_options *search, lf_error *error)
{
    for (int i = 0; i < group->origins.count; i++) {
        const lf_search_options own = options_of(self, group->origins.items[i].label, search);
        group->limits.items[i] = (lf_limits){.min_score = lf_keep_score(&own), .floor = 1};
    }
    lf_regions moved = {0};
    bool ok = lf_list_append(&moved, regions, error);
    for (int i = 0; i < moved.count; i++)
        moved.items[i].label = image_of(group, &moved.items[i]);
    ok = ok && group->kind->relocate(group->matcher, frame, group->limits.items, &moved, error);
    for (int i = 0; ok && i < moved.count; i++) {
        lf_region *region = &moved.items[i];
        if (region->label >= 0 && region->score >= group->limits.items[region->label].min_score) {
            region->label = regions->items[i].label;
            regions->items[i] = *region;
        }
    }
    free(moved.items);
    return ok;
}

bool lf_template_search_relocate(lf_template_search *search, const AVFrame *frame,
                                 lf_regions *regions, const lf_search_options *options,
                                 lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && regions->count > 0 && i < MATCHERS; i++)
        ok = !search->groups[i].matcher ||
             relocate_group(search, &search->groups[i], frame, regions, options, error);
    return ok;
}

static lf_limits limits_of(const lf_template_search *self, const image_origin *origin,
                           const lf_detect_request *request)
{
    if (origin->is_second_opinion)
        return (lf_limits){doubtful_scores[origin->method], 1, .may_skip = true};
    const lf_search_options own = options_of(self, origin->label, request->search);
    return (lf_limits){.min_score = lf_min_score(&own),
                       .floor = request->floors ? request->floors->scores[origin->label] : 1};
}

static bool search_group(lf_template_search *self, image_group *group,
                         const lf_detect_request *request, const AVFrame *pixels, int view,
                         lf_detections *detections, lf_error *error)
{
    const lf_search_call call = {self->searchers[request->backend],
                                 view == 0 ? request->upload : NULL, &detections->times};
    for (int i = 0; i < group->origins.count; i++)
        group->limits.items[i] = limits_of(self, &group->origins.items[i], request);
    lf_matches found;
    if (!group->kind->find(group->matcher, &call, pixels, group->limits.items, &found, error) ||
        !lf_list_reserve(&self->matches, found.matches->count, error))
        return false;
    for (int i = 0; i < found.matches->count; i++) {
        lf_region region = found.matches->items[i];
        const image_origin from = group->origins.items[region.label];
        const lf_limits limits = group->limits.items[region.label];
        region.label = from.label;
        region.variant = from.variant;
        if (region.score >= fmin(limits.min_score, limits.floor))
            self->matches.items[self->matches.count++] =
                (ranked){{region, limits.min_score, from.method, true, from.is_second_opinion},
                         view * (self->variants[from.label].count + 1) + from.variant};
    }
    if (found.is_crowded)
        lf_shortfall_set(&detections->shortfall, &request->frame, "there may be more",
                         "raise {{min_score}}, or narrow {{region}}",
                         "has too many near matches to look at all");
    return true;
}

// The views after the first show the frame against white and black, since what is in a picture's
// alpha shows only against a ground that differs from it.
static bool search_view(lf_template_search *self, const lf_detect_request *request, int view,
                        lf_detections *found, lf_error *error)
{
    AVFrame *flat = view > 0 ? lf_frame_flatten(request->frame.pixels, view == 1, error) : NULL;
    bool ok = view == 0 || flat;
    for (int i = 0; ok && i < MATCHERS; i++)
        ok = !self->groups[i].matcher ||
             search_group(self, &self->groups[i], request, flat ? flat : request->frame.pixels,
                          view, found, error);
    av_frame_free(&flat);
    return ok;
}

// Those of one label and opinion form a series.
static int series_of(const ranked *own)
{
    return 2 * own->match.region.label + own->match.is_second_opinion;
}

static int by_series_and_score(const void *first, const void *second)
{
    const ranked *a = first, *b = second;
    if (series_of(a) != series_of(b))
        return series_of(a) - series_of(b);
    const int order = lf_best_first(&a->match.region, &b->match.region);
    return order ? order : a->rank - b->rank;
}

static void sort_matches(lf_template_search *self)
{
    ranked *matches = self->matches.items;
    bool is_sorted = true;
    for (int i = 1; i < self->matches.count; i++)
        is_sorted &= by_series_and_score(&matches[i - 1], &matches[i]) <= 0;
    if (!is_sorted)
        qsort(matches, (size_t)self->matches.count, sizeof *matches, by_series_and_score);
}

// The series from `first` to before `end`. Of the hits on one instance, the lowest rank counts.
static bool judge_series(const lf_template_search *self, const lf_detect_request *request,
                         int first, int end, lf_detections *found, lf_error *error)
{
    const ranked *matches = self->matches.items;
    const AVFrame *pixels = request->frame.pixels;
    const lf_search_options options =
        options_of(self, matches[first].match.region.label, request->search);
    lf_nms nms;
    bool ok = lf_nms_init(&nms, (lf_nms_rule){LF_INSTANCE_IOU, .suppresses_nested = true},
                          (lf_size){pixels->width, pixels->height}, end - first, error);
    int passed = first;
    for (; ok && passed < end && !matches[passed].match.is_second_opinion &&
           matches[passed].match.region.score >= lf_min_score(&options);
         passed++)
        lf_nms_add(&nms, lf_nms_box_of(&matches[passed].match.region), matches[passed].rank);
    for (int i = first, hits = 0; ok && i < passed && hits < options.max_hits; i++) {
        if (lf_nms_suppressor(&nms, lf_nms_box_of(&matches[i].match.region), matches[i].rank))
            continue;
        ok = lf_list_push(&found->hits, matches[i].match.region, error);
        if (++hits == options.max_hits)
            lf_shortfall_set(&found->shortfall, &request->frame, "there may be more",
                             "raise it, or {{min_score}}", "reached {{max_hits}} %d",
                             options.max_hits);
    }
    lf_nms_free(&nms);
    for (int i = passed; ok && i < FFMIN(end, passed + MOST_MISSES); i++)
        ok = lf_list_push(&found->misses, matches[i].match, error);
    return ok;
}

static bool search_frame(lf_template_search *self, const lf_detect_request *request,
                         lf_detections *found, lf_error *error)
{
    self->matches.count = 0;
    if (self->omission.message[0])
        lf_shortfall_set(&found->shortfall, NULL, "other sizes are not found",
                         "keep {{scales}} within that, or use a larger template", "%s",
                         self->omission.message);
    for (int view = lf_frame_is_transparent(request->frame.pixels) ? VIEWS - 1 : 0; view >= 0;
         view--)
        if (!search_view(self, request, view, found, error))
            return false;
    sort_matches(self);
    const ranked *matches = self->matches.items;
    bool ok = true;
    for (int first = 0, end = 0; ok && first < self->matches.count; first = end) {
        while (end < self->matches.count && series_of(&matches[end]) == series_of(&matches[first]))
            end++;
        ok = judge_series(self, request, first, end, found, error);
    }
    return ok;
}

bool lf_template_search_run(lf_template_search *search, const lf_detect_request *request,
                            lf_detections *found, lf_error *error)
{
    lf_searcher **searcher = &search->searchers[request->backend];
    if (search->failed == searcher) {
        lf_searcher_destroy(searcher);
        search->failed = NULL;
    }
    if (!lf_template_search_prepare(search, request->backend, error))
        return false;
    const double start = lf_now_ms(), earlier_ms = lf_total_ms(&found->times);
    if (!search_frame(search, request, found, error)) {
        search->failed = searcher;
        return false;
    }
    // The searcher has added its own time.
    found->times.ms[LF_STAGE_HOST] +=
        fmax(lf_now_ms() - start - (lf_total_ms(&found->times) - earlier_ms), 0);
    return true;
}
