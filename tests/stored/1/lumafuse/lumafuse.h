// liblumafuse: finds images in a video, with the results of `lumafuse INPUT -t IMAGE --hits`.
//
// Build with `pkg-config --cflags --libs lumafuse`. Later releases keep programs working without
// a rebuild: they only add functions, and members at the end of these structs.
//
// The library keeps no state between calls, and any number of threads may search at once. It never
// prints, though FFmpeg does unless the program calls av_log_set_level.
#ifndef LUMAFUSE_LUMAFUSE_H
#define LUMAFUSE_LUMAFUSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// One instance of a template in one frame, in the pixels of the upright picture.
typedef struct {
    int64_t frame; // from 0
    double time;   // seconds from the start of the input
    size_t template_index;
    int x, y, width, height;
    double score; // up to 1
    double scale; // relative to the template
    int64_t id;   // stays with an instance from frame to frame
    bool kept;    // under the score limit, but still recognised near its last place
} lumafuse_hit;

// Zero is the default for everything but the first five.
typedef struct {
    size_t size;                  // sizeof(lumafuse_search)
    const char *input;            // a video, an image, a camera or a URL
    const char *const *templates; // paths of images, at most 256
    size_t template_count;
    // Called on the caller's thread, in the order of the frames. The hit lasts for the call.
    // Returning false ends the search, which then counts as done.
    bool (*on_hit)(const lumafuse_hit *hit, void *user);
    void *user;
    double min_score;            // above 0, up to 1; the default is 0.8
    double min_scale, max_scale; // from 0.05 to 20; the default is 1
    bool cpu_only;               // otherwise a GPU is used if there is one; the hits are the same
} lumafuse_search;

typedef struct {
    char message[1024]; // one line that names the cause
} lumafuse_error;

// Reads the input to its end. On failure it returns false and fills `error`, which may be null.
// A template has at most 256 hits in a frame.
bool lumafuse_find(const lumafuse_search *search, lumafuse_error *error);

// Such as "0.1.0".
const char *lumafuse_version(void);

#ifdef __cplusplus
}
#endif

#endif
