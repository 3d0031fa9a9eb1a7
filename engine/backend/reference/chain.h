#pragma once

#include "backend/backend.h"
#include "frame/pool.h"

// A new frame from the pool: each filter in turn, one pixel at a time.
AVFrame *lf_reference_chain(const lf_plan *plan, const int *table, const AVFrame *input,
                            lf_frame_pool *pool, lf_error *error);
