// One backend as the window uses it. What it should run can change at any time: the new version is
// prepared on a thread of its own, while the old one goes on working.
#pragma once

#include "backend/hardware.h"
#include "detect/finder.h"
#include "window/meter.h"

#include <pthread.h>
#include <stdatomic.h>

// What to run. `version` changes whenever a backend would have to be prepared anew for another
// reason than the chain.
typedef struct {
    int version, input_version, templates_version;
    lf_plan plan; // without the search's part
    lf_templates templates;
    lf_search_options search;
} recipe;

typedef struct {
    recipe recipe;
    lf_finder *finder;
    lf_lane lane;
} prepared;

// Set the first two fields and leave the rest zero.
typedef struct {
    lf_hardware *hardware;
    lf_backend_kind kind;
    prepared running; // its lane has no backend before the first version is ready
    meter meter;
    bool broken; // for good, with `error` as the cause
    lf_error error;

    prepared next;
    AVFrame *sample; // that the builder runs once: some drivers compile only then
    bool building, built_well;
    atomic_bool build_ended;
    pthread_t builder;
} side;

typedef enum {
    SIDE_UNCHANGED,
    SIDE_RENEWED, // a new version has taken over
    SIDE_REFUSED, // a user's filter does not compile: see `error` and the chain in `next`
} side_news;

// Call often. It starts and collects builds. The CPU builds no chain that has a user's filter.
side_news side_update(side *self, const recipe *wanted, const AVFrame *frame);

// Whether it can process frames of the current input, if perhaps with an older chain.
bool side_can_run(const side *self, const recipe *wanted);
bool side_is_current(const side *self, const recipe *wanted);

// Stops using the backend after `error`.
void side_break(side *self, const lf_error *error);
void side_free(side *self);
