// How a pixel of a network's input follows from the frame. The host and the device share this.
#ifndef VIEW_RULES
#define VIEW_RULES

#ifndef __OPENCL_VERSION__
#include "kernels/portable.h"
#endif

// A view as it meets one plane of the frame.
typedef struct {
    // From a pixel's column and row in the view to the top left corner of its box in the plane.
    float across[3], down[3];
    float box_width, box_height; // in samples, and 1 at least
    int width, height;           // of the plane
    int stride, offset;          // in bytes
} view_plane;

typedef struct {
    view_plane planes[3];
    int plane_count, sample_size;
    float colors[3][4]; // each channel's weights of Y, U and V, and its offset
    float white;        // channels are cut off there, and at 0
    float lift;
    float gains[3], offsets[3]; // of each channel, after all that
    int width, height;          // of the view
    int first;                  // the index of its first value in the input's first channel
} view_sampling;

static inline int mirrored_column(int x, int width)
{
    if (x >= 0 && x < width)
        return x;
    const int phase = (x < 0 ? -1 - x : x) % (2 * width);
    return phase < width ? phase : 2 * width - 1 - phase;
}

static inline int nearest_row(int y, int height)
{
    return y < 0 ? 0 : y < height ? y : height - 1;
}

// How much of the sample at `index` lies between two places.
static inline float overlap(int index, float begin, float end)
{
    const float low = (float)index, high = low + 1;
    return (end < high ? end : high) - (begin > low ? begin : low);
}

static inline int sample_at(IN_GLOBAL_MEMORY const unsigned char *line, int sample_size, int column)
{
    return sample_size == 1 ? line[column]
                            : ((IN_GLOBAL_MEMORY const unsigned short *)line)[column];
}

// The sum of a line from one place to another that is at least a sample further on.
static inline float sum_between(IN_GLOBAL_MEMORY const unsigned char *line, int sample_size,
                                int width, float left, float right)
{
    if (left >= 0 && right < (float)width) {
        const int first = (int)left, last = (int)right;
        int inner = 0;
        for (int column = first + 1; column < last; column++)
            inner += sample_at(line, sample_size, column);
        return (float)inner +
               ((float)(first + 1) - left) * (float)sample_at(line, sample_size, first) +
               (right - (float)last) * (float)sample_at(line, sample_size, last);
    }
    float sum = 0;
    for (int column = (int)floorf(left); (float)column < right; column++)
        sum += overlap(column, left, right) *
               (float)sample_at(line, sample_size, mirrored_column(column, width));
    return sum;
}

// The left side of the box of a view's pixel. A box that lies wholly in the mirror image is taken
// from where that comes from, which is quicker.
static inline float left_of_box(view_plane plane, int x, int y)
{
    const float left = plane.across[0] * (float)x + plane.across[1] * (float)y + plane.across[2],
                right = left + plane.box_width;
    return right <= 0                   ? -right
           : left >= (float)plane.width ? (float)(2 * plane.width) - right
                                        : left;
}

static inline float top_of_box(view_plane plane, int x, int y)
{
    return plane.down[0] * (float)x + plane.down[1] * (float)y + plane.down[2];
}

// The mean of the plane over that box. For a box of one sample it is bilinear interpolation.
static inline float mean_of_box(IN_GLOBAL_MEMORY const unsigned char *samples, view_plane plane,
                                int sample_size, int x, int y)
{
    const float left = left_of_box(plane, x, y), top = top_of_box(plane, x, y),
                bottom = top + plane.box_height;
    float sum = 0;
    for (int row = (int)floorf(top); (float)row < bottom; row++)
        sum += overlap(row, top, bottom) *
               sum_between(samples + (long)nearest_row(row, plane.height) * plane.stride,
                           sample_size, plane.width, left, left + plane.box_width);
    return sum / (plane.box_width * plane.box_height);
}

// NVIDIA's compiler refuses most pointers for a parameter that is declared as an array.
static inline float channel_of(const float *weights, float white, float y, float u, float v)
{
    const float value = y * weights[0] + u * weights[1] + v * weights[2] + weights[3],
                raised = value > 0 ? value : 0;
    return raised < white ? raised : white;
}

static inline float lifted(float value, float white, float lift)
{
    return value * (1 + lift) / (1 + lift / white * value);
}

#endif
