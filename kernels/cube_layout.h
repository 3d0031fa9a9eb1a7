// A colour table as it is prepared for one format, in ints. It begins with the factors that turn
// samples into red, green and blue, as shares of 1 << CUBE_FACTOR_BITS.
#define CUBE_LUMA_FACTOR 0
#define CUBE_RED_FROM_V 1
#define CUBE_GREEN_FROM_U 2
#define CUBE_GREEN_FROM_V 3
#define CUBE_BLUE_FROM_U 4
#define CUBE_FACTOR_BITS 29

// Then comes the luma of each point, with red running fastest, and then its U + (V << 16). All are
// stretched to 16 bits. If `curve_bits` is not 0, a curve of that many for each of red, green and
// blue follows, which leads from the colour to its place in the table, from 0 to 65535.
#define CUBE_POINTS 8
