// How a keypoint is placed, oriented and described; see engine/detect/pose/keypoints.h. The host
// and a device share these rules, which are in integers so that both give the same keypoints.
//
// They read a smoothed picture, whose values are 16 times the gray levels.
#ifndef KEYPOINT_REACH

#define KEYPOINT_REACH 11 // how far from its pixel anything is read
#define KEYPOINT_BORDER 3 // the picture's margin in which there is none
#define LEAST_RESPONSE 200

#define ANGLE_BINS 24
#define ANGLE_STEPS 32 // in a bin
#define FULL_TURN (ANGLE_BINS * ANGLE_STEPS)
#define SINE_SHIFT 14

#define DESCRIPTOR_VALUES 32
#define DESCRIPTOR_NORM 128 // about
#define DESCRIPTOR_LIMIT 63 // of a value, on either side of zero

typedef struct {
    int response;
    unsigned short x, y;     // of its pixel
    signed char right, down; // from that pixel's middle, in 16ths of a pixel
    short angle;             // in steps, clockwise
} keypoint_place;

// Of the descriptors of a template, the first that has the largest product with a keypoint's.
typedef struct {
    int index, product;
} nearest_descriptor;

static inline int larger(int a, int b)
{
    return a > b ? a : b;
}

static inline int magnitude_of(int value)
{
    return larger(value, -value);
}

// Where a parabola through three responses has its top, in 16ths of a pixel.
static inline signed char vertex_of(int before, int own, int after)
{
    return (signed char)(8 * (after - before) / larger(2 * own - before - after, 1));
}

static inline int is_stronger(keypoint_place a, keypoint_place b)
{
    return a.response != b.response ? a.response > b.response : a.y != b.y ? a.y < b.y : a.x < b.x;
}

// Shifted left by SINE_SHIFT. The polynomial is off by less than a thousandth.
static inline int sine_of(int angle)
{
    const int half_turn = FULL_TURN / 2, within = angle % half_turn,
              x = ((within > half_turn / 2 ? half_turn - within : within) << SINE_SHIFT) /
                  (half_turn / 2),
              square = x * x >> SINE_SHIFT,
              sine =
                  x * (25729 - (square * (10518 - (square * 1173 >> SINE_SHIFT)) >> SINE_SHIFT)) >>
                  SINE_SHIFT;
    return angle % FULL_TURN < half_turn ? sine : -sine;
}

static inline int cosine_of(int angle)
{
    return sine_of(angle + FULL_TURN / 4);
}

// A gradient's angle in 4096ths of a bin. The error is under a tenth of a bin.
static inline int angle_of_gradient(int across, int down)
{
    const int a = magnitude_of(across), b = magnitude_of(down),
              lean = (b - a) * 4096 / larger(a + b, 1),
              quarter = 2048 + lean * (2560 - lean * lean / 32768) / 4096,
              upper_half = across < 0 ? 8192 - quarter : quarter;
    return (down < 0 ? 16384 - upper_half : upper_half) * (ANGLE_BINS / 4);
}

// It is off by 3% at most.
static inline int length_of_gradient(int across, int down)
{
    const int a = magnitude_of(across), b = magnitude_of(down), longer = larger(a, b);
    return larger(longer, (3 * longer + 4 * (a + b)) / 8);
}

// The smoothed histogram of the gradients' angles around it, by their lengths. `own` is its pixel.
static inline void count_angles(IN_GLOBAL_MEMORY const unsigned short *own, int stride,
                                keypoint_place place, int bins[ANGLE_BINS])
{
    enum { RADIUS = 6, STEP = 2, WINDOW = 16 * (RADIUS + 1) };
    int counts[ANGLE_BINS + 4] = {0};
    for (int y = -RADIUS; y <= RADIUS; y += STEP) {
        for (int x = -RADIUS; x <= RADIUS; x += STEP) {
            const int right = 16 * x - place.right, below = 16 * y - place.down,
                      window = (WINDOW * WINDOW - right * right - below * below) / 16;
            if (window <= 0)
                continue;
            const int at = y * stride + x, across = own[at + 1] - own[at - 1],
                      down = own[at + stride] - own[at - stride],
                      weight = window * length_of_gradient(across, down) >> 6,
                      angle = angle_of_gradient(across, down),
                      beyond = weight * (angle & 4095) >> 12;
            counts[(angle >> 12) + 2] += weight - beyond;
            counts[(angle >> 12) + 3] += beyond;
        }
    }
    // The histogram is a circle, whose ends have two bins of overlap each.
    for (int i = 0; i < 2; i++) {
        counts[i] = counts[ANGLE_BINS + i];
        counts[2 + i] = counts[ANGLE_BINS + 2 + i] += counts[2 + i];
    }
    for (int i = 0; i < ANGLE_BINS; i++)
        bins[i] =
            counts[i] + counts[i + 4] + 4 * (counts[i + 1] + counts[i + 3]) + 6 * counts[i + 2];
}

// The first of the highest.
static inline int highest_bin(const int bins[ANGLE_BINS])
{
    int best = 0;
    for (int i = 1; i < ANGLE_BINS; i++)
        best = bins[i] > bins[best] ? i : best;
    return best;
}

// For a bin that is no lower than its neighbours.
static inline short angle_at_bin(const int bins[ANGLE_BINS], int bin)
{
    const int before = bins[(bin + ANGLE_BINS - 1) % ANGLE_BINS],
              after = bins[(bin + 1) % ANGLE_BINS],
              offset =
                  ANGLE_STEPS / 2 * (after - before) / larger(2 * bins[bin] - before - after, 1);
    return (short)((bin * ANGLE_STEPS + offset + FULL_TURN) % FULL_TURN);
}

// Rounded down, whatever the device makes of a square root.
static inline int whole_root(int square)
{
    const int root = (int)sqrtf((float)square);
    return root - (root * root > square) + ((root + 1) * (root + 1) <= square);
}

// It samples a turned grid of 6x6 without its corners, with 2.8 pixels between the samples.
static inline void describe_keypoint(IN_GLOBAL_MEMORY const unsigned short *own, int stride,
                                     keypoint_place place, IN_GLOBAL_MEMORY signed char *descriptor)
{
    enum { SIDE = 6, HALF_SPACING = 358, FINE = 8 + SINE_SHIFT };
    const int cosine = cosine_of(place.angle), sine = sine_of(place.angle),
              left = (16 * KEYPOINT_REACH + place.right) << (FINE - 4),
              top = (16 * KEYPOINT_REACH + place.down) << (FINE - 4);
    int values[DESCRIPTOR_VALUES], sum = 0, squares = 0;
    for (int i = 0; i < DESCRIPTOR_VALUES; i++) {
        const int cell = i + 1 + (i >= SIDE - 2) + (i >= DESCRIPTOR_VALUES - SIDE + 2),
                  along = (2 * (cell % SIDE) - SIDE + 1) * HALF_SPACING,
                  aside = (2 * (cell / SIDE) - SIDE + 1) * HALF_SPACING,
                  x = (left + along * cosine - aside * sine) >> SINE_SHIFT,
                  y = (top + along * sine + aside * cosine) >> SINE_SHIFT,
                  upper = ((y >> 8) - KEYPOINT_REACH) * stride + (x >> 8) - KEYPOINT_REACH,
                  lower = upper + stride,
                  first = 256 * own[upper] + (x & 255) * (own[upper + 1] - own[upper]),
                  second = 256 * own[lower] + (x & 255) * (own[lower + 1] - own[lower]);
        sum += values[i] = (256 * first + (y & 255) * (second - first) + 32768) >> 16;
    }
    for (int i = 0; i < DESCRIPTOR_VALUES; i++) {
        values[i] -= (sum + DESCRIPTOR_VALUES / 2) / DESCRIPTOR_VALUES;
        squares += values[i] * values[i];
    }
    const int gain = (DESCRIPTOR_NORM << FINE) / whole_root(squares + 1);
    for (int i = 0; i < DESCRIPTOR_VALUES; i++)
        descriptor[i] = (signed char)-larger(
            -larger(values[i] * gain / (1 << FINE), -DESCRIPTOR_LIMIT), -DESCRIPTOR_LIMIT);
}

#endif
