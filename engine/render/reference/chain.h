#pragma once

#include "frame/pool.h"
#include "render/backend.h"

// A new frame from the pool: each filter in turn, one pixel at a time.
bool lf_reference_chain(const lf_plan *plan, const lf_filter_request *request, lf_frame_pool *pool,
                        lf_picture *result, lf_error *error);
