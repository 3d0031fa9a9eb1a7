// A colour table as it is prepared for one format, in ints. It begins with the factors that turn
// samples into red, green and blue, as shares of 1 << CUBE_FACTOR_BITS.
#define CUBE_LUMA_FACTOR 0
#define CUBE_RED_FROM_V 1
#define CUBE_GREEN_FROM_U 2
#define CUBE_GREEN_FROM_V 3
#define CUBE_BLUE_FROM_U 4
#define CUBE_FACTOR_BITS 29
// Where the unclipped part begins, or 0 if all points lie between 0 and 1.
#define CUBE_UNCLIPPED 5

// Then comes the luma of each point, with red running fastest, and then its U + (V << 16). All are
// stretched to 16 bits. If `curve_bits` is not 0, a curve of that many for each of red, green and
// blue follows, which leads from the colour to its place in the table, from 0 to 65535.
#define CUBE_POINTS 8

// Those points are clipped, so a cell with a corner beyond 0 to 1 is interpolated in red, green and
// blue instead, and clipped afterwards. The unclipped part begins with a row for each of Y, U and
// V: the factors of red, green and blue, and an offset. They give 16-bit samples times 32768.
#define CUBE_MATRIX_ROW 4
// Four planes follow, with an int for each point: red, green and blue, where 65535 stands for 1,
// and then -1 if the point is the first corner of such a cell, or else 0.
#define CUBE_PLANES (3 * CUBE_MATRIX_ROW)
