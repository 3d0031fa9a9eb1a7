// Feeds a sink from its own thread, so that encoding overlaps the work on the next frames.
#pragma once

#include "media/write/sink.h"

typedef struct lf_writer lf_writer;

// The sink belongs to the writer until lf_writer_stop.
lf_writer *lf_writer_start(lf_sink *sink, lf_error *error);

// Takes the item over, waiting for room. After false, lf_writer_stop has the cause.
bool lf_writer_send(lf_writer *writer, lf_item item);

// Writes what is still waiting, and refuses the rest. Another thread may be sending meanwhile.
// Only for a program that is about to end.
void lf_writer_finish(lf_writer *writer);

// Likewise, and then destroys it.
bool lf_writer_stop(lf_writer **writer, lf_error *error);
