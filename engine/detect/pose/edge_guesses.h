// Guesses from the backend's search for edges: a small pattern for each step in size and angle.
#pragma once

#include "detect/pose/guess.h"
#include "detect/pose/model.h"
#include "detect/pose/pyramid.h"
#include "detect/template/matcher.h"
#include "render/backend.h"

typedef struct {
    int model;
    lf_warp pose;      // of a place at the level's corner
    int population;    // of edges, from which the pattern's were drawn
    double best_total; // see search/edges.h
    double retention;  // of that, what an instance keeps between two pixels and two steps
} lf_edge_source;

// It begins as all zeros.
typedef struct {
    LF_LIST(edge_pattern) patterns;
    LF_LIST(lf_edge_source) sources;
    LF_LIST(edge_test) tests;
    lf_edge_places places;
} lf_edge_guesser;

void lf_edge_guesser_free(lf_edge_guesser *guesser);

// In perspective, that is only the template as it is.
bool lf_edge_guesser_add(lf_edge_guesser *guesser, const lf_model *model, int number,
                         lf_error *error);

// Drops all patterns but the first so many.
void lf_edge_guesser_keep(lf_edge_guesser *guesser, int count);

// The set of levels whose directions it needs.
unsigned lf_edge_guesser_levels(const lf_edge_guesser *guesser);

// Appends to `guesses`. The models and the limits go by number.
bool lf_edge_guesser_run(lf_edge_guesser *guesser, lf_backend *backend, const lf_pyramid *pyramid,
                         const lf_model *models, const lf_limits *limits, lf_guesses *guesses,
                         lf_error *error);
