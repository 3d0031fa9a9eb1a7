// The layout of the array of ints that carries one frame's parameter values and boxes to the
// filters, on the CPU and on the device alike. Offsets count ints from its start.

// The table begins with the frame's levels and four floats, followed by one record for each step.
#define TABLE_BLACK 0
#define TABLE_WHITE 1
#define TABLE_NEUTRAL 2
#define TABLE_TIME 3
#define TABLE_RED_WEIGHT 4
#define TABLE_BLUE_WEIGHT 5
#define TABLE_CHROMA_SWING 6
#define TABLE_STEP(index) (8 + 33 * (index))

// In a step's record: the offset of its rows (0 if it covers the whole frame); the rectangle (x, y,
// width, height) that it may read; its `radius`, or -1; the offsets of its two curves, each a
// sample for every value (0 for one that changes nothing); the offset of its matte_step, if the
// device is to narrow its spans to the matte, or else 0; and its arguments. A WEIGHTED step has
// weights in place of curves: for its sigma, and for half of that.
#define STEP_ROWS 0
#define STEP_BOUNDS 1
#define STEP_RADIUS 5
#define STEP_LUMA_CURVE 6
#define STEP_CHROMA_CURVE 7
#define STEP_WEIGHTS(halved) (6 + (halved))
#define STEP_MATTE 8
#define STEP_ARGUMENTS 9

// The rows give, for each row of chroma, the offset of a list of spans: their count, then the
// spans, disjoint and from left to right. Their ends are luma columns on the chroma grid.
#define SPAN_BEGIN 0
#define SPAN_END 1
#define SPAN_BOX 2 // a covering_box
#define SPAN_SIZE 13

// A list of weights has its radius, and then a weight for each distance from 0 to that, and a zero.
// Each is for the sum of the two samples at its distance, and twice their total is 1 <<
// WEIGHT_BITS.
#define WEIGHT_BITS 15
#define WEIGHT_REACH 150

// How far from its pixel a filter may read an area, and a window.
#define AREA_REACH 256
#define WINDOW_REACH 100
