// Where the time of one frame went, in milliseconds. The stages add up to the frame time.
#pragma once

typedef enum {
    LF_STAGE_UPLOAD,
    LF_STAGE_SEARCH,
    LF_STAGE_MODEL, // a neural network, with preparing its input and reading its output
    LF_STAGE_FILTER,
    LF_STAGE_DOWNLOAD,
    LF_STAGE_HOST, // all the rest: judging peaks, tracking, tables, calls into the driver
    LF_STAGE_COUNT
} lf_stage;

typedef struct {
    double ms[LF_STAGE_COUNT];
    // That were to be searched, and those of them whose answer was still known from the last frame.
    double positions, reused_positions;
} lf_stage_times;

static inline const char *lf_stage_name(lf_stage stage)
{
    static const char *const names[LF_STAGE_COUNT] = {"upload", "search",   "model",
                                                      "filter", "download", "host"};
    return names[stage];
}

static inline double lf_total_ms(const lf_stage_times *times)
{
    double total = 0;
    for (int stage = 0; stage < LF_STAGE_COUNT; stage++)
        total += times->ms[stage];
    return total;
}

static inline void lf_add_times(lf_stage_times *sum, const lf_stage_times *more)
{
    for (int stage = 0; stage < LF_STAGE_COUNT; stage++)
        sum->ms[stage] += more->ms[stage];
    sum->positions += more->positions;
    sum->reused_positions += more->reused_positions;
}

static inline double lf_reused_share(const lf_stage_times *times)
{
    return times->positions > 0 ? times->reused_positions / times->positions : 0;
}
