// What an export can tell a person at its end: templates that were never found, with their best
// scores; near misses that were left unhidden; and whether --expect is met.
#pragma once

#include "cli/options.h"

enum { LISTED_MISSES = 12 };

typedef struct {
    bool found;
    double score, time; // of the first hit, or else of the best miss
} finding;

typedef struct {
    const options *given;
    const lf_templates *templates;
    bool hides;
    double floors[LF_MAX_TEMPLATES]; // from which misses are still of interest
    finding of[LF_MAX_TEMPLATES];
    bool is_plain[LF_MAX_TEMPLATES]; // and has been said to be
    struct {
        double start, end, score;
    } misses[LISTED_MISSES];
    int miss_count; // goes on counting when the list is full
    double last_miss_end;
} findings;

void findings_init(findings *self, const options *given, const lf_templates *templates, bool hides);
void findings_add(findings *self, const lf_result *result);
void findings_advise(const findings *self);

// Says why, if not.
bool findings_meet_expectation(const findings *self);
