// The files of --hits, --intervals and --report, and what they are made from.
#pragma once

#include "cli/options.h"
#include "report/hits.h"
#include "report/intervals.h"
#include "report/page.h"

// What it points to must last until the reports are freed.
typedef struct {
    const options *given;
    const lf_settings *settings;
    const lf_labels *labels;
    int sought_labels; // the others are of boxes
    edit_clock clock;
    bool hides;      // the chain does, and something shows its frames
    page_part *part; // takes the place of the page's file; or null
} report_setup;

typedef struct {
    report_setup setup;
    hits_file hits;
    intervals_file intervals;
    lf_output_file page;
    appearances seen;
    moments doubts; // of a run that hides, or has a page
    double start, end;
    int64_t frames, seen_regions;
} reports;

// Close and free it after a failure too.
bool reports_open(reports *self, const report_setup *setup, lf_error *error);
bool reports_add(reports *self, const lf_result *result, lf_error *error);
bool reports_close(reports *self, lf_output_outcome outcome, lf_error *error);
void reports_free(reports *self);
