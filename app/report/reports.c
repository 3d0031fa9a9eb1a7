#include "report/reports.h"

#include "cli/inputs.h"

bool reports_open(reports *self, const report_setup *setup, lf_error *error)
{
    const options *given = setup->given;
    const bool has_page = given->report_path != NULL;
    unsigned shapes = 0;
    for (int i = 0; i < setup->labels->count; i++)
        shapes |= setup->labels->items[i].shapes;
    *self = (reports){
        *setup,
        .hits = {.shapes = shapes,
                 .shows_text = given->processing.shows_text,
                 .may_spare = given->processing.spared.count > 0 ||
                              lf_boxes_any_spared(setup->settings->boxes)},
        .intervals = {.labels = setup->labels, input_name(given), setup->clock},
        .seen = {given->processing.source.start, given->processing.tracking.hold, has_page,
                 .may_picture_text = setup->hides || given->processing.shows_text},
        .doubts = {&setup->settings->detection, setup->sought_labels,
                   has_page && !given->processing.tracking.disabled, .takes_pictures = has_page}};
    const lf_output_mode mode = given->sink.mode;
    return (!given->hits_path || (lf_output_open(&self->hits.file, given->hits_path, mode, error) &&
                                  hits_write_header(&self->hits, error))) &&
           (!given->intervals_path ||
            (lf_output_open(&self->intervals.file, given->intervals_path, mode, error) &&
             intervals_write_header(&self->intervals, error))) &&
           (!has_page || setup->part ||
            lf_output_open(&self->page, given->report_path, mode, error));
}

bool reports_add(reports *self, const lf_result *result, lf_error *error)
{
    if (self->frames++ == 0)
        self->start = fmax(result->entry->frame.time, self->seen.from);
    self->end = self->intervals.end = lf_frame_end(&result->entry->frame);
    for (int i = 0; i < result->entry->regions.count; i++) {
        const lf_region *region = &result->entry->regions.items[i];
        self->seen_regions += lf_region_is_seen(region);
        if (self->hits.file.stream && region->is_marked &&
            !hits_write(&self->hits, result->entry, &self->setup.labels->items[region->label],
                        region, error))
            return false;
    }
    const bool has_intervals = self->intervals.file.stream, has_page = self->seen.takes_pictures;
    return (!(has_intervals || has_page) || appearances_add(&self->seen, result, error)) &&
           (!has_intervals || intervals_write(&self->intervals, &self->seen, false, error)) &&
           (!(self->setup.hides || has_page ||
              self->setup.settings->detection.queries.targets.count > 0) ||
            moments_add(&self->doubts, result, error));
}

static bool write_page(reports *self, bool is_complete, lf_error *error)
{
    appearances_sort(&self->seen);
    const page_content content = {input_name(self->setup.given),
                                  self->setup.labels,
                                  self->start,
                                  self->end,
                                  self->frames,
                                  is_complete,
                                  self->setup.hides,
                                  &self->seen,
                                  &self->doubts};
    return self->setup.part ? page_part_fill(self->setup.part, &content, error)
                            : page_write(&self->page, &content, error);
}

bool reports_close(reports *self, lf_output_outcome outcome, lf_error *error)
{
    moments_end(&self->doubts);
    bool ok =
        outcome == LF_OUTPUT_DISCARD ||
        (appearances_end(&self->seen, error) &&
         (!self->intervals.file.stream ||
          intervals_write(&self->intervals, &self->seen, true, error)) &&
         (!self->seen.takes_pictures || write_page(self, outcome == LF_OUTPUT_COMPLETE, error)));
    lf_output_file *const files[] = {&self->page, &self->intervals.file, &self->hits.file};
    for (int i = 0; i < LF_COUNT(files); i++)
        ok &= lf_output_close(files[i], ok ? outcome : LF_OUTPUT_DISCARD, error);
    return ok;
}

void reports_free(reports *self)
{
    appearances_free(&self->seen);
    moments_free(&self->doubts);
}
