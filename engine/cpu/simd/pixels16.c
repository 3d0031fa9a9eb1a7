#include "cpu/functions.h"
#include "cpu/simd/vector.h"

typedef uint16_t sample;
#include "cpu/simd/filter_loops.h"

void (*const FOR_THIS_ISA(lf_deep_loops_)[])(const lf_filter_job *) = FILTER_LOOPS;
