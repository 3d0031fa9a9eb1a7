// Where in a file each label has been seen so far.
#pragma once

#include "timeline/timeline.h"

enum { SIGHTING_BINS = 1024, SIGHTING_COLORS = 8 };

typedef struct {
    double start, end;           // seconds; an input that cannot seek has no length
    uint8_t seen[SIGHTING_BINS]; // a bit for each of the labels' colours
} sightings;

// From 0 at the start to 1 at the end.
double sightings_share(const sightings *self, double time);

void sightings_add(sightings *self, const lf_timeline_entry *entry);
