#include "detect/template/examiner.h"

#include "detect/template/local_search.h"
#include "frame/device_pixels.h"
#include "search/cells.h"

// How far under the limit a match at a neighbouring size is still worth refining.
static const double refining_margins[][2] = {
    [LF_SEARCH_EXACT] = {[LF_NCC] = 0.2, [LF_SSD] = 0.06},
    [LF_SEARCH_FAST] = {[LF_NCC] = 0.14, [LF_SSD] = 0.045}};

enum { CACHED_PIXELS = 32 << 20, GUESS_REACH = 2 << (LF_SHIFTS - 1) };

bool lf_examiner_init(lf_examiner *examiner, lf_rect area, const lf_hardware *hardware,
                      int most_templates, lf_error *error)
{
    const int threads = lf_workers_count(hardware->workers);
    *examiner = (lf_examiner){
        area, hardware,
        .templates = lf_alloc((size_t)most_templates, sizeof *examiner->templates, error),
        .surroundings = lf_alloc((size_t)threads, sizeof *examiner->surroundings, error)};
    return examiner->templates && examiner->surroundings;
}

void lf_examiner_free(lf_examiner *examiner)
{
    for (int i = 0; i < examiner->template_count; i++)
        lf_scaled_template_free(&examiner->templates[i]);
    for (int i = 0; examiner->surroundings && i < lf_workers_count(examiner->hardware->workers);
         i++)
        lf_surroundings_free(&examiner->surroundings[i]);
    free(examiner->templates);
    free(examiner->surroundings);
}

double lf_hopeful_score(const lf_scaled_template *scaled, double min_score)
{
    if (!lf_scaled_template_varies(scaled))
        return min_score;
    const double margin = refining_margins[scaled->options.mode][scaled->options.method];
    const double usual = fmax(min_score - margin, min_score / 2);
    // Scores are cosines, and half a step of size turns a smooth template only a little.
    const double turned = cos(acos(min_score) + acos(scaled->halfway_score));
    return scaled->options.method == LF_NCC ? fmax(usual, turned) : usual;
}

typedef struct {
    lf_examiner *examiner;
    lf_examination kind;
    const AVFrame *frame;
    lf_region *regions;
    const lf_limits *limits;
} job;

// How a region may change.
typedef struct {
    int radius;  // of the look around
    int stride;  // the first of its length
    int freedom; // of its length
    int reach;   // of all that is read; 0 if no other place is tried
} latitude;

static bool is_valid(const job *self, const lf_region *region)
{
    return region->label >= 0 &&
           lf_scaled_template_has(&self->examiner->templates[region->label], region->bounds);
}

static latitude latitude_of(const job *self, const lf_region *region)
{
    if (self->kind == LF_EXAMINE_GUESS)
        return (latitude){.reach = GUESS_REACH};
    const bool is_lost = self->kind == LF_EXAMINE_LOST;
    const lf_scaled_template *scaled = &self->examiner->templates[region->label];
    if (!is_lost && region->score < lf_hopeful_score(scaled, self->limits[region->label].min_score))
        return (latitude){0};
    const int length = FFMAX(region->bounds.w, region->bounds.h);
    const int half_step = (int)ceil(length * (scaled->step - 1) / 2);
    // A weak match says little about size: left free, its region would shrink onto some detail.
    const int freedom = half_step == 0 ? 0 : is_lost ? length / 50 + 1 : 3 * half_step;
    const int radius = is_lost ? lf_near_distance(region->bounds) : 0;
    return (latitude){radius, FFMIN(half_step, freedom), freedom,
                      radius + (freedom > 0 ? freedom / 2 + 4 : 0)};
}

static bool checks_color(const job *self, const lf_region *region)
{
    return self->examiner->templates[region->label].options.match_color &&
           self->kind != LF_EXAMINE_GUESS;
}

static void examine_region(void *context, int index, int thread)
{
    const job *self = context;
    const lf_examiner *examiner = self->examiner;
    lf_region *region = &self->regions[index];
    if (!is_valid(self, region)) {
        region->score = -INFINITY;
        return;
    }
    const latitude allowed = latitude_of(self, region);
    const int length = FFMAX(region->bounds.w, region->bounds.h);
    lf_scaled_template *scaled = &examiner->templates[region->label];
    const double min_score = self->limits[region->label].min_score,
                 hopeful = lf_hopeful_score(scaled, min_score);
    lf_surroundings *around = &examiner->surroundings[thread];
    around->options = (lf_surroundings_options){.frame = self->frame,
                                                .search_area = examiner->area,
                                                .method = scaled->options.method,
                                                .scaled = scaled,
                                                .shortest = length - allowed.freedom,
                                                .longest = length + allowed.freedom,
                                                .partial = self->kind == LF_EXAMINE_LOST};
    if (allowed.reach > 0) {
        lf_surroundings_read(around, region->bounds, allowed.reach);
        if (self->kind == LF_EXAMINE_GUESS)
            *region = lf_local_search_climb(around, *region);
        else if (self->kind == LF_EXAMINE_LOST)
            *region = lf_local_search_around(around, *region, allowed.radius, hopeful);
        if (region->score >= hopeful)
            *region = lf_local_search_refine(around, *region, allowed.stride, min_score,
                                             1.01 * (min_score - hopeful));
    }
    if (checks_color(self, region) && region->score > 0 &&
        !lf_surroundings_match_color(around, region->bounds))
        region->score = -INFINITY;
}

static bool fetch_surroundings(const job *self, int count, lf_error *error)
{
    lf_rects areas = {0};
    bool ok = true, chroma = false;
    for (const lf_region *region = self->regions; ok && count-- > 0; region++) {
        if (!is_valid(self, region))
            continue;
        const int reach = latitude_of(self, region).reach;
        chroma |= checks_color(self, region);
        if (reach > 0 || checks_color(self, region))
            ok = lf_list_push(&areas, lf_rect_grow(region->bounds, reach), error);
    }
    ok = ok && lf_frame_fetch(self->frame, areas.items, areas.count, chroma, error);
    free(areas.items);
    return ok;
}

bool lf_examine(lf_examiner *examiner, lf_examination kind, const AVFrame *frame,
                lf_regions *regions, const lf_limits *limits, lf_error *error)
{
    job all = {examiner, kind, frame, regions->items, limits};
    if (lf_frame_device_pixels(frame) && !fetch_surroundings(&all, regions->count, error))
        return false;
    lf_workers_run(examiner->hardware->workers, examine_region, &all, regions->count);
    for (int i = 0; i < examiner->template_count; i++)
        lf_scaled_template_trim(&examiner->templates[i], CACHED_PIXELS / examiner->template_count);
    for (int i = 0; i < lf_workers_count(examiner->hardware->workers); i++)
        if (examiner->surroundings[i].out_of_memory)
            return lf_fail_memory(error);
    return true;
}
