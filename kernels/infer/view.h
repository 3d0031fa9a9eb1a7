// How a pixel of a network's input follows from the frame. The host and the device share this.
#ifndef IN_FRAME_MEMORY

#ifdef __OPENCL_VERSION__
#define IN_FRAME_MEMORY global
#define floorf floor
#else
#define IN_FRAME_MEMORY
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

// The mean of the plane over the box of the view's pixel. For a box of one sample that is bilinear
// interpolation.
static inline float mean_of_box(IN_FRAME_MEMORY const unsigned char *samples, view_plane plane,
                                int sample_size, int x, int y)
{
    const float left = plane.across[0] * (float)x + plane.across[1] * (float)y + plane.across[2],
                top = plane.down[0] * (float)x + plane.down[1] * (float)y + plane.down[2],
                right = left + plane.box_width, bottom = top + plane.box_height;
    float sum = 0;
    for (int row = (int)floorf(top); (float)row < bottom; row++) {
        IN_FRAME_MEMORY const unsigned char *line =
            samples + (long)nearest_row(row, plane.height) * plane.stride;
        float line_sum = 0;
        for (int column = (int)floorf(left); (float)column < right; column++) {
            const int at = mirrored_column(column, plane.width);
            line_sum +=
                overlap(column, left, right) *
                (float)(sample_size == 1 ? line[at]
                                         : ((IN_FRAME_MEMORY const unsigned short *)line)[at]);
        }
        sum += overlap(row, top, bottom) * line_sum;
    }
    return sum / (plane.box_width * plane.box_height);
}

static inline float channel_of(const float weights[4], float white, float y, float u, float v)
{
    const float value = y * weights[0] + u * weights[1] + v * weights[2] + weights[3],
                raised = value > 0 ? value : 0;
    return raised < white ? raised : white;
}

#endif
