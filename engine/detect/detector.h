// What a kind of detector is given and what it reports. docs/internals.md says how to add one.
#pragma once

#include "detect/page.h"
#include "detect/queries.h"
#include "device/hardware.h"
#include "device/upload.h"
#include "filter/matte.h"
#include "frame/region.h"
#include "search/template.h"

// What to look for in frames.
typedef struct {
    lf_templates templates; // detectors keep a copy
    lf_search_options search;
    lf_queries queries;
    bool wants_matte;
} lf_detection_options;

// Each kind counts its ids in a series of its own, so that adding one renumbers no earlier kind.
// Projects store ids, so a new series goes at the end.
enum {
    LF_FACE_SERIES,
    LF_TEMPLATE_SERIES,
    LF_BOX_SERIES, // the user's boxes
    LF_TEXT_SERIES,
    LF_PLATE_SERIES,
    LF_TARGET_SERIES,
    LF_EDIT_SERIES,  // tracks that a review's edits make
    LF_EARLY_SERIES, // a review's provisional tracks
    LF_ID_SERIES
};

// The most labels that all kinds other than templates can have together.
enum { LF_MAX_KIND_LABELS = 16 };

#define LF_IDS_IN_SERIES INT64_C(1000000000)

// One thing that regions can show, such as a template or a face. A region has its index in a list.
typedef struct {
    const char *name; // a constant, for a kind that has a name
    lf_mask mask;     // the thing's outline within its regions
    unsigned shapes;  // a bit for each lf_region_shape that they may have
    int id_series;
    bool has_looks;    // its instances can be told apart and followed by their pixels, as heads can
    bool needs_pixels; // it is followed by lf_detectors_relocate, and not through a frame's misses
    bool has_text;     // its hits are matches in their frame's page
    // Its only hit is where the user pointed. The rest is followed from there, in both directions,
    // and each variant is an instance of its own.
    bool is_pointed_at;
} lf_label;

// Whether its instances are told apart and followed by what they say.
static inline bool lf_label_is_read(const lf_label *label)
{
    return label->has_text && !label->has_looks;
}

typedef LF_LIST(lf_label) lf_labels;

// A match that scores too low to be a hit.
typedef struct {
    lf_region region;
    double min_score; // that would have made it one
    lf_method method;
    bool has_method;
    bool is_second_opinion; // see lf_search_options; it may well reach that method's usual limit
} lf_miss;

typedef LF_LIST(lf_miss) lf_misses;

// Why a frame may lack regions that it should have.
typedef struct {
    char cause[512];    // empty if it lacks none
    const char *remark; // follows the cause in a warning
    char advice[128];   // follows it in an error
} lf_shortfall;

// The cause begins with the frame's name, unless that is null, and goes on with the format.
void lf_shortfall_set(lf_shortfall *shortfall, const lf_timed_frame *frame, const char *remark,
                      const char *advice, const char *format, ...) LF_PRINTF(5);

// All zeros is an empty one.
typedef struct {
    lf_regions hits;  // by label, best first
    lf_misses misses; // likewise
    // Are covered in this frame alone, since they may hide something that is not known yet.
    lf_regions precautions;
    lf_page *page;  // null unless text is read
    lf_matte matte; // a device may still be making it
    lf_shortfall shortfall;
    lf_stage_times times;
} lf_detections;

void lf_detections_free(lf_detections *found);

// For each template, the score from which misses are of interest. They change nothing that is
// found. Below its ceiling, only a miss that beats the best so far matters, which keeps the search
// cheap.
typedef struct {
    int count;
    double scores[LF_MAX_TEMPLATES], ceilings[LF_MAX_TEMPLATES];
} lf_floors;

void lf_floors_raise(lf_floors *floors, const lf_detections *found);

// What searching a frame takes of the host, which decides whether to search several side by side.
typedef enum {
    LF_LIGHT_SEARCH,      // about as long as decoding it
    LF_HEAVY_SEARCH,      // many times that, in loops that keep a few threads busy
    LF_SERIAL_SEARCH,     // likewise, but much of it is on one thread
    LF_HUGE_SEARCH,       // so much memory that it should not run several times over
    LF_SEQUENTIAL_SEARCH, // it builds on the frames before, and so cannot be split at all
} lf_search_cost;

typedef enum {
    LF_NEXT,  // follows the last frame
    LF_JUMP,  // does not follow it, so what was tracked is forgotten
    LF_AGAIN, // is the last frame once more
} lf_succession;

typedef struct {
    lf_timed_frame frame;
    lf_succession succession;
    lf_upload *upload; // may be null
    lf_backend_kind backend;
    const lf_search_options *search; // only its two scores count
    const lf_floors *floors;         // may be null
    // Nothing is followed into it, as with a photo or after a jump. A detector that otherwise
    // spreads its passes over several frames gives it all of them.
    bool is_first;
    bool looks_back; // what is found can be followed into any earlier frame of its scene
} lf_detect_request;

// The options, the format and the hardware outlive the detector.
typedef struct {
    const lf_detection_options *options;
    const lf_format *format;
    lf_hardware *hardware;
    lf_appearance appearance;
    bool profile;     // a device times its stages
    bool looks_ahead; // the next frames can be submitted before one is collected
    bool warms_up;    // preparing takes a frame through, so that the first real one is not slow
    bool
        is_real_time; // work may be left for later frames, if what it concerns is covered meanwhile
    lf_notifier notifier;
} lf_detector_setup;

// `self` is what `create` returned. A detector counts its own labels from 0. The functions are
// explained at those of the same names in detectors.h.
typedef struct {
    // Users ask for it by any of these names, which end with null. It is also wanted if the
    // function says so. Either may be null.
    const char *const *names;
    bool (*is_wanted)(const lf_detection_options *options);
    void *(*create)(const lf_detector_setup *setup, lf_error *error);
    void (*destroy)(void *self);
    // Appends to the lists, and adds to the times.
    bool (*collect)(void *self, const lf_detect_request *request, lf_detections *found,
                    lf_error *error);

    // The rest may be zero.

    bool uses_appearance;
    // Appends them. It leaves `needs_pixels` to the caller.
    bool (*list_labels)(const lf_detection_options *options, lf_labels *labels, lf_error *error);
    int (*same_label)(const lf_detection_options *options, int label,
                      const lf_detection_options *other);
    void (*inherit)(void *self, const void *earlier);
    bool (*prepare)(void *self, lf_backend_kind backend, lf_error *error);
    lf_search_cost (*cost)(const void *self, lf_backend_kind backend);
    int (*capacity)(const void *self, lf_backend_kind backend);
    void (*submit)(void *self, const lf_detect_request *request);
    void (*forget)(void *self, lf_backend_kind backend);
    void (*conclude)(const void *self, lf_shortfall *shortfall);
    // It leaves alone the regions whose labels are not its own.
    bool (*relocate)(void *self, const AVFrame *frame, lf_regions *regions,
                     const lf_search_options *search, lf_error *error);
} lf_detector_kind;

// How far a region may move between frames and still be near.
static inline int lf_near_distance(lf_rect bounds)
{
    return FFMAX(FFMAX(bounds.w, bounds.h) / 4, 8);
}
