// What the search kernels and the host must agree on. All per-pixel arrays share one pitch.

#define BAND_ROWS 8    // of a work item in gray_levels
#define SCAN_COLUMNS 8 // of a work item in integrate_rows

#define CELL_WIDTH 8 // the positions of a work item in the portable and dot-product correlations
#define CELL_HEIGHT 4

#define WARP_WIDTH 128 // the positions of a warp in the matrix correlation
#define WARP_HEIGHT 8

#define BOUND_BLOCKS 8 // the most blocks a side into which the bound cuts a pattern
