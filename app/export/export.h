// Takes one whole input to files and reports, as fast as it goes.
#pragma once

#include "cli/stopping.h"
#include "export/totals.h"
#include "front_end.h"
#include "media/write/writer.h"
#include "pipeline/run.h"
#include "report/findings.h"
#include "report/reports.h"

// What it points to must outlive the export.
typedef struct {
    const options *given;
    lf_hardware *hardware;
    lf_notifier notifier;
    bool is_one_of_many; // then the templates' own warnings have been given
    page_part *part;     // of a page that several inputs share, or null
    void (*on_progress)(void *user, lf_progress progress);
    void *user;
    // If not null, it takes the place of an interrupt, and leaves no file.
    const atomic_bool *cancel;
} export_setup;

typedef struct {
    export_setup setup;
    lf_source *source;
    lf_copy_plan *copy_plan;
    lf_settings settings;
    lf_setup pipeline;
    lf_wants wants;
    lf_run *run;
    lf_sink *sink;
    lf_writer *writer;
    lf_sound_writer *sound;    // of a microphone; a file's sound comes as packets
    pthread_mutex_t finishing; // the sink
    rescuer rescuer;
    reports reports;
    stats stats;
    findings findings;
    front_end front;
    double started_ms;
    bool could_copy; // and does not

    // The outcome.
    totals totals;
    bool is_cut_short;
    char written[PATH_MAX]; // the video's name, or empty
} export_job;

export_job *export_create(const export_setup *setup, lf_error *error);
void export_destroy(export_job **job);

// Opens, processes and closes everything. An interrupted one may succeed, and `is_cut_short`.
bool export_run(export_job *job, lf_error *error);

// Where an interrupted one has left what was done, or null.
const char *export_partial_file(const export_job *job);

// Opens what the exports of these options need. Close it after a failure too.
bool open_export_hardware(lf_hardware *hardware, const options *given, lf_error *error);
