// What a filter process and its parent say to each other. Both are the same program, so structs
// travel as they are. The parent sends a greeting. A setup and then frames follow, and each of
// those gets a reply.
#pragma once

#include "core/os/child.h"
#include "render/opencl/backend.h"

#define LF_FILTER_PROCESS_ARGUMENT "--filter-process"

typedef struct {
    int device;    // its number
    bool is_spare; // it has time to load the compiler
} lf_child_greeting;

typedef struct {
    bool is_tuned; // or else it takes the defaults
    lf_filter_tuning tuning;
    bool profile, unfused;
    lf_format format;
    lf_chain chain;
} lf_child_setup;

// The child sends bytes in place of bools, since a bool that it has corrupted could not be read
// safely.
typedef uint8_t lf_history_set[LF_MAX_STEPS][LF_HISTORY_SIDES];

// Its table follows it.
typedef struct {
    bool wants_pictures; // the output and the new history
    int history_frames;
    lf_history_set history;
} lf_child_frame;

// After a failure, its lf_error follows.
typedef struct {
    uint8_t ok;
    lf_stage_times times;
    lf_history_set history;
} lf_child_reply;

// The shared memory has the marks of progress (render/opencl/backend.h), and then pictures in the
// layout of lf_layout_of.
enum { LF_INPUT_PICTURE, LF_OUTPUT_PICTURE };

static inline int lf_history_picture(int step, int side)
{
    return LF_OUTPUT_PICTURE + 1 + step * LF_HISTORY_SIDES + side;
}

size_t lf_shared_size(const lf_child_setup *setup);
uint8_t *lf_shared_picture(const lf_child *child, const lf_format *format, int picture);

bool lf_setup_send(lf_channel *channel, const lf_child_setup *setup);

// Users' filters go into the store. The chain has no assets; their data comes with each table.
bool lf_setup_receive(lf_channel *channel, lf_child_setup *setup, lf_filter_store *store,
                      lf_error *error);

// `sent` remembers the assets that the other side has, which are not sent again. Free it as any
// table.
bool lf_table_send(lf_channel *channel, const lf_table *table, lf_table *sent, lf_error *error);
bool lf_table_receive(lf_channel *channel, lf_table *table, lf_error *error);
