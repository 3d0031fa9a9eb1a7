// One frame on its way through the processor, and what a backend does to it.
#pragma once

#include "process/processor.h"

typedef struct lf_past lf_past;

// All zeros is an empty one.
typedef struct {
    lf_request request; // it owns the frame
    lf_timed_frame frame;
    lf_regions regions;
    lf_misses misses;
    lf_breaks breaks;
    AVBufferRef *matte; // once a chain has needed it
    lf_shortfall shortfall;
    lf_stage_times times;
    bool is_due;         // no later frame can give it a lead
    lf_backend *backend; // that has begun it, or null
    bool is_filtering;
    lf_table table;
    lf_picture picture;
} lf_job;

bool lf_job_init(lf_job *job, const lf_request *request, lf_error *error);
void lf_job_free(lf_job *job);

// Starts the workload's chain on the job's backend, on the regions that are not spared. Its values
// may differ from those of the backend's plan. The past must have been prepared for the job.
bool lf_job_start_filtering(lf_job *job, const lf_workload *workload, lf_past *past,
                            lf_error *error);

// Waits for the job's backend, and gives it up. After filtering, the job has its picture.
bool lf_job_finish(lf_job *job, const lf_chain *chain, lf_error *error);
