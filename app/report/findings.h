// What an export can tell a person at its end: what was never found, with its best
// score; near misses that were left unhidden; and whether --expect is met.
#pragma once

#include "report/reports.h"

typedef struct {
    bool found;
    double score, time; // of the first hit, or else of the best miss
} finding;

typedef struct {
    const options *given;
    lf_notifier notifier;
    const lf_templates *templates;
    const lf_labels *labels;
    int count;        // of those that are searched for, which begin with the templates
    lf_floors floors; // for the run
    finding of[LF_MAX_LABELS];
    bool is_plain[LF_MAX_TEMPLATES]; // and has been said to be
} findings;

void findings_init(findings *self, const report_setup *setup, lf_notifier notifier);

// Fails if all is expected to be absent, and seems so, but the frame was not searched in full.
bool findings_add(findings *self, const lf_timeline_entry *entry, lf_error *error);

void findings_advise(const findings *self, const moments *doubts);

// Whether something was searched for, and nothing was found.
bool findings_are_empty(const findings *self);

// Says why not, in lines that begin with `subject`. Without a subject, it leaves what is missing to
// findings_advise.
bool findings_meet_expectation(const findings *self, const char *subject);
