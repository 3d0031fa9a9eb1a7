// Seeded random frames, and every backend that this machine can run.
#pragma once

#include "render/backend.h"
#include "search/searcher.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

extern lf_error test_error;

#define assert_ok(call)                         \
    do {                                        \
        if (!(call)) {                          \
            fail_msg("%s", test_error.message); \
            abort();                            \
        }                                       \
    } while (0)

void seed_random(unsigned seed);

// From `low` to `high`, both included.
int random_int(int low, int high);

// Multiplies a number of rounds by $LUMAFUSE_TEST_EFFORT, for longer hunts and slow simulators.
int rounds(int usual);

// Random samples in planes with random strides and alignments.
AVFrame *random_frame(enum AVPixelFormat format, int width, int height, bool full_range);

// A rectangle of up to that size somewhere in or near it, turned and a little tilted.
lf_quad random_quad(lf_size within);
bool quad_contains(const lf_quad *quad, lf_point point);

void set_sample(AVFrame *frame, int plane, int x, int y, int value);
void assert_frames_equal(const AVFrame *a, const AVFrame *b, const char *context);

// The one that $LUMAFUSE_TEST_DEVICE names, as for --device, or null if that is "none".
lf_device *open_test_device(void);

// Group set-up and tear-down for cmocka.
int open_backends(void **state);
int close_backends(void **state);

// Null if the tests run without OpenCL.
lf_device *test_device(void);

// Backend 0 is the reference; then come each instruction set, each OpenCL correlator, and the FFT.
enum { MOST_BACKENDS = 16 };
int backend_count(void);
const char *backend_name(int index);
lf_searcher *prepare_searcher(int index, const lf_search_plan *plan);
lf_filter_backend *prepare_backend(int index, const lf_filter_plan *plan);

// Returns the filtered frame, if there is one.
AVFrame *finish_backend(lf_filter_backend *backend);
