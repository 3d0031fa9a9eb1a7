#include "report/findings.h"

#include "cli/messages.h"

// By method, the lowest score worth a mention.
static const double lowest_mentioned[LF_METHOD_COUNT] = {
    [LF_NCC] = 0.3, [LF_SSD] = 0.8, [LF_SHAPE] = 0.2};
enum { MANY_HITS = 24, MENTIONED_MISSES = 10 };

static lf_search_options options_of(const findings *self, int index)
{
    return lf_template_options(&self->templates->items[index], &self->given->processing.search);
}

static const char *name_of(const findings *self, int label)
{
    return self->labels->items[label].name;
}

void findings_init(findings *self, const report_setup *setup, lf_notifier notifier)
{
    const lf_templates *templates = &setup->settings->detection.templates;
    const bool wants_near_misses = setup->hides || setup->given->report_path;
    *self = (findings){.given = setup->given,
                       .notifier = notifier,
                       .templates = templates,
                       .labels = setup->labels,
                       .count = setup->sought_labels,
                       .floors.count = templates->count};
    for (int i = 0; i < templates->count; i++) {
        const lf_search_options search = options_of(self, i);
        const double ceiling = wants_near_misses ? near_score(&search) : 1;
        self->floors.ceilings[i] = ceiling;
        self->floors.scores[i] = fmin(lowest_mentioned[search.method], ceiling);
    }
}

static void warn_of_plain_templates(findings *self, const lf_timeline_entry *entry)
{
    for (int first = 0, end = 0; first < entry->regions.count; first = end) {
        const lf_region *regions = entry->regions.items;
        const int label = regions[first].label;
        int count = 0;
        for (; end < entry->regions.count && regions[end].label == label; end++)
            count += regions[end].state == LF_FOUND;
        if (label >= self->templates->count || count < MANY_HITS || self->is_plain[label])
            continue;
        self->is_plain[label] = true;
        lf_warn(self->notifier,
                "%s matches %d places at %.2f s. If they are not all it, it is too plain: cut "
                "it with more detail, or raise --min-score",
                self->templates->items[label].name, count, entry->frame.time);
    }
}

bool findings_add(findings *self, const lf_timeline_entry *entry, lf_error *error)
{
    warn_of_plain_templates(self, entry);
    for (int i = 0; i < entry->regions.count; i++) {
        const lf_region *region = &entry->regions.items[i];
        if (region->label < self->count && region->state == LF_FOUND &&
            !self->of[region->label].found)
            self->of[region->label] = (finding){true, region->score, entry->frame.time};
    }
    for (int i = 0; i < entry->misses.count; i++) {
        const lf_miss *miss = &entry->misses.items[i];
        finding *best = &self->of[miss->region.label];
        if (!miss->is_second_opinion && !best->found && miss->region.score > best->score)
            *best = (finding){false, miss->region.score, entry->frame.time};
    }
    bool vouches = self->given->expect == EXPECT_ABSENT;
    for (int i = 0; i < self->count; i++)
        vouches &= !self->of[i].found;
    return !vouches || !entry->shortfall ||
           lf_fail(error, "%s, so absence cannot be confirmed; %s", entry->shortfall->cause,
                   entry->shortfall->advice);
}

static const char *what_to_try(const lf_search_options *search)
{
    if (search->perspective)
        return "a template with more detail";
    if (search->scales[0] == search->scales[1])
        return "--scales 0.5:2 if its size may differ";
    return search->angles.is_set ? "a wider --scales or --angles" : "a wider --scales, or --angles";
}

static void advise_on_template(const findings *self, int index)
{
    const lf_search_options search = options_of(self, index);
    const finding *best = &self->of[index];
    const char *name = self->templates->items[index].name, *advice = what_to_try(&search);
    // Rounded up, it could seem to have reached the limit.
    const double score = floor(best->score * 1000) / 1000;
    if (best->score >= harmless_score(&search) && best->score > 0)
        say("%s was never found; its best score was %.3f, at %.2f s. If that is it, try "
            "--min-score %.2f, or %s",
            name, score, best->time, floor(best->score * 100 - 1) / 100, advice);
    else if (best->score > 0)
        say("%s was never found; its best score was %.3f, at %.2f s. Try %s, or cut it from a "
            "frame",
            name, score, best->time, advice);
    else
        say("%s was never found; nothing came near it. Try %s, or cut it from a frame", name,
            advice);
}

static void advise_on_kind(const lf_label *label, const finding *best)
{
    const char *name = label->name;
    if (best->score > 0 && !label->has_text)
        say("no %s was found; the best score was %.3f, at %.2f s. If that is one, lower --%s-score",
            name, floor(best->score * 1000) / 1000, best->time, name);
    else
        say("no %s was found", name);
}

static void list_near_misses(const findings *self, const moments *doubts)
{
    int mentioned = 0;
    for (int i = 0; i < FFMIN(doubts->count, LISTED_MOMENTS) && mentioned < MENTIONED_MISSES; i++) {
        const moment *own = &doubts->listed[i];
        if (own->kind == MOMENT_GAP || own->kind == MOMENT_LOST)
            continue;
        if (mentioned++ == 0)
            say(self->given->processing.queries.targets.count > 0
                    ? "doubtful moments, to check:"
                    : "near misses that were not hidden, to check:");
        const moment_text text = describe_moment(own);
        say("  %.2f-%.2f s: %s %s; %s", own->start, own->end, name_of(self, own->label), text.what,
            text.box);
    }
    const char *page = self->given->report_path;
    if (page && doubts->count > 0)
        say("%s has %d moment%s to look at", page, FFMIN(doubts->count, LISTED_MOMENTS),
            doubts->count == 1 ? "" : "s");
    else if (mentioned < doubts->count)
        say("  and %d more; --report FILE.html shows them, and looks for others",
            doubts->count - mentioned);
    else if (mentioned > 0)
        say("  --report FILE.html shows them, and looks for others");
}

void findings_advise(const findings *self, const moments *doubts)
{
    for (int i = 0; i < self->count; i++) {
        if (self->of[i].found || self->given->expect == EXPECT_ABSENT)
            continue;
        if (i < self->templates->count)
            advise_on_template(self, i);
        else
            advise_on_kind(&self->labels->items[i], &self->of[i]);
    }
    list_near_misses(self, doubts);
}

bool findings_are_empty(const findings *self)
{
    bool is_empty = self->count > 0;
    for (int i = 0; i < self->count; i++)
        is_empty &= !self->of[i].found;
    return is_empty;
}

bool findings_meet_expectation(const findings *self, const char *subject)
{
    const expectation expect = self->given->expect;
    bool met = true;
    for (int i = 0; expect != EXPECT_NOTHING && i < self->count; i++) {
        const finding *own = &self->of[i];
        if (own->found && expect == EXPECT_ABSENT)
            say("%s%s should be absent, but is found at %.2f s with score %.3f", subject,
                name_of(self, i), own->time, own->score);
        if (!own->found && expect == EXPECT_PRESENT && subject[0])
            say("%s%s should be present, but was never found", subject, name_of(self, i));
        met &= own->found == (expect == EXPECT_PRESENT);
    }
    return met;
}
