// The CPU's search for all of a plan's edge patterns.
#pragma once

#include "core/workers.h"
#include "device/functions.h"
#include "render/backend.h"

// See lf_backend_functions.
bool lf_cpu_search_edges(const lf_plan *plan, const lf_cpu_functions *functions,
                         lf_workers *workers, const lf_direction_plane *planes,
                         const edge_test *tests, lf_edge_places *places, lf_error *error);
