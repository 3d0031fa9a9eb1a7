// Takes every frame of a source through a processor, to a writer and an observer. Decoding, the
// processor and encoding each have a thread. A frame that may not leave fails the export.
#pragma once

#include "media/write/writer.h"
#include "process/processor.h"

typedef struct {
    lf_source *source;
    lf_processor *processor; // made with lf_export_processor's options, and configured
    lf_writer *writer;       // may be null; after a failure, stopping it may tell the cause
    bool wants_output;       // even without a writer
    bool wants_touches, wants_preview;
    // Called for each frame in order, on the caller's thread, with how many a live source has
    // dropped so far. False fails the export.
    bool (*observe)(void *user, const lf_result *result, long dropped, lf_error *error);
    void *user;
} lf_export_options;

// What suits the source.
lf_processor_options lf_export_processor(lf_hardware *hardware, const lf_source_info *source);

// Returns when the source ends or is cancelled.
bool lf_export(const lf_export_options *options, lf_error *error);
