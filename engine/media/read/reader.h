// Reads a source on its own thread. A file's items wait for the consumer; of a live source only
// the newest frame is kept, and the others count as dropped.
#pragma once

#include "core/threads.h"
#include "media/read/source.h"

typedef struct lf_reader lf_reader;

// The source belongs to the reader until lf_reader_stop.
lf_reader *lf_reader_start(lf_source *source, lf_error *error);

// See lf_queue_pop. LF_QUEUE_CLOSED is the end, or a failure that lf_reader_stop reports.
lf_queue_result lf_reader_next(lf_reader *reader, lf_item *item, double timeout_ms);
long lf_reader_dropped(const lf_reader *reader);

// False if reading had failed. A source that can seek may be used again afterwards.
bool lf_reader_stop(lf_reader **reader, lf_error *error);
