#include "cli/findings.h"

#include "cli/messages.h"

#include <libavutil/avstring.h>

// By method: how far under the limit a miss is near, and the lowest score worth a mention.
static const double near_margins[] = {[LF_NCC] = 0.1, [LF_SSD] = 0.015};
static const double lowest_mentioned[] = {[LF_NCC] = 0.3, [LF_SSD] = 0.8};
static const double joined_seconds = 1;
enum { MANY_HITS = 24 };

static double near_score(const findings *self)
{
    return self->given->search.min_score - near_margins[self->given->search.method];
}

// Only a miss better than the best so far matters, which keeps the search for them cheap.
static void update_floors(findings *self)
{
    for (int i = 0; i < self->templates->count; i++) {
        const double best = self->of[i].found ? 1
                                              : fmax(self->of[i].score + 0.005,
                                                     lowest_mentioned[self->given->search.method]);
        self->floors[i] = self->hides ? fmin(best, near_score(self)) : best;
    }
}

void findings_init(findings *self, const options *given, const lf_templates *templates, bool hides)
{
    *self = (findings){
        .given = given, .templates = templates, .hides = hides, .last_miss_end = -INFINITY};
    update_floors(self);
}

static bool is_covered(const lf_region *miss, const lf_regions *regions)
{
    for (int i = 0; i < regions->count; i++)
        if (2 * lf_rect_area(lf_rect_intersect(miss->bounds, regions->items[i].bounds)) >
            lf_rect_area(miss->bounds))
            return true;
    return false;
}

static void note_near_miss(findings *self, const lf_result *result, double score)
{
    const bool continues = result->frame.time <= self->last_miss_end + joined_seconds;
    self->miss_count += !continues;
    self->last_miss_end = result->frame.time + result->frame.duration;
    if (self->miss_count > LISTED_MISSES)
        return;
    const int last = self->miss_count - 1;
    self->misses[last].start = continues ? self->misses[last].start : result->frame.time;
    self->misses[last].end = self->last_miss_end;
    self->misses[last].score = fmax(self->misses[last].score, score);
}

static void warn_of_plain_templates(findings *self, const lf_result *result)
{
    for (int first = 0, end = 0; first < result->regions->count; first = end) {
        const lf_region *regions = result->regions->items;
        const int label = regions[first].label;
        int count = 0;
        for (; end < result->regions->count && regions[end].label == label; end++)
            count += regions[end].state == LF_FOUND;
        if (label >= self->templates->count || count < MANY_HITS || self->is_plain[label])
            continue;
        self->is_plain[label] = true;
        say("warning: %s matches %d places at %.2f s. If they are not all it, it is too plain: cut "
            "it with more detail, or raise --min-score",
            self->templates->items[label].name, count, result->frame.time);
    }
}

void findings_add(findings *self, const lf_result *result)
{
    warn_of_plain_templates(self, result);
    for (int i = 0; i < result->regions->count; i++) {
        const lf_region *region = &result->regions->items[i];
        if (region->label < self->templates->count && region->state == LF_FOUND &&
            !self->of[region->label].found)
            self->of[region->label] = (finding){true, region->score, result->frame.time};
    }
    for (int i = 0; i < result->misses->count; i++) {
        const lf_region *miss = &result->misses->items[i];
        finding *best = &self->of[miss->label];
        if (!best->found && miss->score > best->score)
            *best = (finding){false, miss->score, result->frame.time};
        if (self->hides && miss->score >= near_score(self) && !is_covered(miss, result->regions))
            note_near_miss(self, result, miss->score);
    }
    update_floors(self);
}

static void advise_on_template(const findings *self, int index)
{
    const lf_search_options *search = &self->given->search;
    const finding *best = &self->of[index];
    const char *name = self->templates->items[index].name;
    // Rounded up, it could seem to have reached the limit.
    const double score = floor(best->score * 1000) / 1000;
    const char *scales = search->scales[0] < search->scales[1]
                             ? "a wider --scales"
                             : "--scales 0.5:2 if its size may differ";
    if (best->score >= search->min_score - 2 * near_margins[search->method] && best->score > 0)
        say("%s was never found; its best score was %.3f, at %.2f s. If that is it, try "
            "--min-score %.2f, or %s",
            name, score, best->time, floor(best->score * 100 - 1) / 100, scales);
    else if (best->score > 0)
        say("%s was never found; its best score was %.3f, at %.2f s. Try %s, or cut it from a "
            "frame",
            name, score, best->time, scales);
    else
        say("%s was never found; nothing scored even %g. Try %s, or cut it from a frame", name,
            lowest_mentioned[search->method], scales);
}

void findings_advise(const findings *self)
{
    for (int i = 0; i < self->templates->count; i++)
        if (!self->of[i].found && self->given->expect != EXPECT_ABSENT)
            advise_on_template(self, i);
    char times[LISTED_MISSES * 64] = "";
    for (int i = 0; i < FFMIN(self->miss_count, LISTED_MISSES); i++)
        av_strlcatf(times, sizeof times, "%s%.2f-%.2f s (%.2f)", i ? ", " : "",
                    self->misses[i].start, self->misses[i].end,
                    floor(self->misses[i].score * 100) / 100);
    if (self->miss_count > LISTED_MISSES)
        av_strlcatf(times, sizeof times, " and %d more", self->miss_count - LISTED_MISSES);
    if (times[0])
        say("near misses that were not hidden, to check: %s", times);
}

bool findings_meet_expectation(const findings *self)
{
    const expectation expect = self->given->expect;
    bool met = true;
    for (int i = 0; expect != EXPECT_NOTHING && i < self->templates->count; i++) {
        const finding *own = &self->of[i];
        if (own->found && expect == EXPECT_ABSENT)
            say("%s should be absent, but is found at %.2f s with score %.3f",
                self->templates->items[i].name, own->time, own->score);
        met &= own->found == (expect == EXPECT_PRESENT);
    }
    return met;
}
