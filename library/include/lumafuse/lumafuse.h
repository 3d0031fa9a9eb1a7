// liblumafuse: finds images in pictures and videos, and filters them, with the program's results.
//
//     const lumafuse_option options[] = {{"template", "logo.png"}, {"filters", "fill"}};
//     lumafuse_processor *processor = lumafuse_create(options, 2, &error);
//     for (bool more = true; more;) {
//         more = next_picture(&picture);
//         if (!(more ? lumafuse_send(processor, &picture, -1, &error) : lumafuse_flush(processor,
//         &error)))
//             break;
//         for (lumafuse_result *result; (result = lumafuse_receive(processor));) {
//             if (lumafuse_get_picture(result, &picture, &error))
//                 use(result->regions, &picture);
//             lumafuse_free_result(result);
//         }
//     }
//     lumafuse_destroy(processor);
//
// A function that fails returns false or null, and fills `error`, which may be null. errno is then
// EINVAL for a request that cannot work, EINTR after an interrupt, the system's own code, or EIO.
//
// Threads: one at a time may use a processor, and it need not be the same one. Processors share
// nothing. A result may go to any thread, and outlive its processor.
//
// Build with `pkg-config --cflags --libs lumafuse`. Later releases keep programs working without a
// rebuild: they only add functions, and members at the end of lumafuse_search and of what the
// library hands out. It never prints, though FFmpeg does unless you call av_log_set_level.
#ifndef LUMAFUSE_LUMAFUSE_H
#define LUMAFUSE_LUMAFUSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    char message[1024]; // one line that names the cause
} lumafuse_error;

// All have 8 bits a sample. An X is a byte that means nothing.
typedef enum {
    LUMAFUSE_GRAY,
    LUMAFUSE_RGB,
    LUMAFUSE_BGR,
    LUMAFUSE_RGBA,
    LUMAFUSE_BGRA,
    LUMAFUSE_RGBX,
    LUMAFUSE_BGRX,
    LUMAFUSE_NV12,
    LUMAFUSE_YUV420,
    LUMAFUSE_YUV422,
    LUMAFUSE_YUV444
} lumafuse_format;

// Pixels in your memory. The library needs them only until the call returns.
typedef struct {
    lumafuse_format format;
    int width, height;
    void *planes[3];      // the top left sample of each that the format has
    ptrdiff_t strides[3]; // bytes from a row to the next; may be negative
    int matrix;           // of YUV: 601, 709 or 2020; 0 is 709 from 1280 wide or 577 high, else 601
    bool full_range;      // of YUV
} lumafuse_picture;

// A long option of the program without its dashes, such as {"scales", "0.5:2"}. Its name may also
// have underscores, as in "max_hits", which is how messages spell it. A switch has no value, or
// "yes" or "no". Those of outputs and the window are refused. With a picture, the value of a
// "template" is only its name.
typedef struct {
    const char *name, *value;
    const lumafuse_picture *picture;
} lumafuse_option;

typedef struct {
    const char *name;  // of its template or box
    const char *state; // "found" or "kept"; with "all-boxes" also "held" or "lead"
    int64_t id;        // stays with an instance from frame to frame
    int x, y, width, height;
    double score, scale;
    double angle, center[2], corners[4][2]; // as in --hits, and for an upright one too
    const char *text; // what a found one says, with "show-text"; or else empty
} lumafuse_region;

typedef struct {
    int64_t frame; // from 0
    double time;   // seconds
    int width, height;
    const lumafuse_region *const *regions;
    size_t region_count;
} lumafuse_result;

typedef struct lumafuse_processor lumafuse_processor;

// It copies all that it is given. Without "filters" it only searches.
lumafuse_processor *lumafuse_create(const lumafuse_option *list, size_t count,
                                    lumafuse_error *error);
void lumafuse_destroy(lumafuse_processor *processor);

// Searches and filters a frame, of any size and format. Times must rise; a negative one is a frame
// after the last, at "fps" or else 30. Where a filter covers the hits, a result waits for the
// frames of the next "lead" seconds. A failure while it works loses the frames that wait, and the
// processor starts afresh: ids begin again at 1, and "spare" ends.
bool lumafuse_send(lumafuse_processor *processor, const lumafuse_picture *picture, double time,
                   lumafuse_error *error);

// The number that the next frame gets. One that a failure loses counts, but not one that is
// refused.
int64_t lumafuse_frame_count(const lumafuse_processor *processor);

// Finishes the frames that wait. More may be sent afterwards.
bool lumafuse_flush(lumafuse_processor *processor, lumafuse_error *error);

// In place of sending: opens a video, an image, a camera or a URL, before any frame. Each read then
// does about one frame's work, and the last sets `has_ended`. Where a filter covers the hits, a
// file is searched ahead of its results, perhaps to its end, so that hits can be followed backward.
bool lumafuse_open(lumafuse_processor *processor, const char *input, lumafuse_error *error);
bool lumafuse_read(lumafuse_processor *processor, bool *has_ended, lumafuse_error *error);

// The oldest finished frame, which is yours to free, or null.
lumafuse_result *lumafuse_receive(lumafuse_processor *processor);
void lumafuse_free_result(lumafuse_result *result);

// Writes the filtered frame into a picture of its size, in any format. It fails if something that
// was to be hidden might show.
bool lumafuse_get_picture(const lumafuse_result *result, const lumafuse_picture *target,
                          lumafuse_error *error);

// The oldest line about something that was skipped, capped or ignored, or null. It lasts until the
// next call.
const char *lumafuse_next_warning(lumafuse_processor *processor);

// A long call asks it every twentieth of a second or so, on the caller's thread, and fails if it
// returns true.
void lumafuse_set_interrupt(lumafuse_processor *processor, bool (*interrupt)(void *user),
                            void *user);

// The rest searches a whole input in one call, which any number of threads may make at once.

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

// Reads the input to its end. It then fails if hits may be missing: if the input is damaged or cut
// short, or a template has reached its limit of 256 hits in a frame. After a success, `error` is
// empty, or says what was skipped, such as sizes that are too small to search for.
bool lumafuse_find(const lumafuse_search *search, lumafuse_error *error);

// Such as "0.1.0".
const char *lumafuse_version(void);

#ifdef __cplusplus
}
#endif

#endif
