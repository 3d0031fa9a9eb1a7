// The list of possible peaks that the kernels fill, and the host then judges.
#pragma once

#include "search/opencl/search_program.h"

typedef struct {
    lf_commands *commands;
    lf_growing_buffer device;
    AVBufferRef *host;
    size_t expected, fetched; // so that one read usually brings them all
} lf_records;

// Free it after a failure too.
bool lf_records_init(lf_records *records, lf_commands *commands, lf_error *error);
void lf_records_free(lf_records *records);

#define LF_RECORD_ARGUMENTS(list) \
    LF_MEMORY((list)->device.memory), LF_INT((cl_int)((list)->device.size / sizeof(record)))

// The functions after this one need the commands to have been waited for.
void lf_records_fetch(lf_records *records);

static inline record_counts lf_records_counts(const lf_records *records)
{
    return *(const record_counts *)records->host->data;
}

static inline bool lf_records_overflowed(const lf_records *records)
{
    return lf_records_counts(records).records >= records->device.size / sizeof(record);
}

// For another try; with `grows`, there is then room for as many as there were.
bool lf_records_clear(lf_records *records, bool grows, lf_error *error);

// Appends the true peaks.
bool lf_records_judge(lf_records *records, const lf_search_plan *plan, const double *min_scores,
                      lf_peaks *peaks, lf_error *error);
