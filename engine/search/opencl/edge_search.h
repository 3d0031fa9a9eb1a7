// A device's search for all of a plan's edge patterns.
#pragma once

#include "search/opencl/searcher.h"

// What it holds belongs to the commands.
typedef struct {
    lf_commands *commands;
    const lf_search_plan *plan;
    cl_kernel kernel;
    cl_mem patterns, tests;
    lf_growing_buffer planes[LF_EDGE_SHIFTS], places;
} lf_gpu_edge_search;

bool lf_gpu_edge_search_init(lf_gpu_edge_search *search, lf_commands *commands,
                             const lf_search_plan *plan, lf_error *error);

// See lf_searcher_functions.
bool lf_gpu_edge_search_run(lf_gpu_edge_search *search, const lf_direction_plane *planes,
                            const edge_test *tests, lf_edge_places *places, lf_error *error);
