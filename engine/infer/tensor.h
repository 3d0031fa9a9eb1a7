// An array of floats that a network takes or gives, with its last axis innermost.
#pragma once

#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LF_MAX_RANK = 6, LF_MOST_TENSORS = 16 };

// The sides beyond the rank are 0.
typedef struct {
    int rank;
    int sides[LF_MAX_RANK];
} lf_shape;

typedef struct {
    const char *name; // in the model; it outlives the network
    lf_shape shape;
    float *values; // on the host, or
    cl_mem memory; // on the device
} lf_tensor;

static inline int64_t lf_shape_count(const lf_shape *shape)
{
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= shape->sides[axis];
    return count;
}

static inline bool lf_shape_equal(const lf_shape *a, const lf_shape *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}
