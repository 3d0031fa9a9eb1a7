// What the search kernels and the host must agree on. All per-pixel arrays share one pitch.

#define BAND_ROWS 8    // of a work item in gray_levels
#define SCAN_COLUMNS 8 // of a work item in integrate_rows

#define CELL_WIDTH 8 // the positions of a work item in the portable and dot-product correlations
#define CELL_HEIGHT 4

#define WARP_WIDTH 128 // the positions of a warp in the matrix correlation
#define WARP_HEIGHT 8

#define CHANGE_SIDE 16 // of the squares in which changes are noted, and positions ruled out

#define FFT_GAP_SHIFT 3 // local memory has a gap after every 8 elements
#define FFT_RECIPROCAL_SHIFT 21
#define ENERGY_UNIT 64
#define RECORD_SLOTS 65536 // of the table that finds repeated records
#define SIFT_ROWS 8        // of a work item in sift_tiles
#define SUM_GROUP 256      // the most work items that share a record in sum_products

#define BOUND_BLOCKS 8 // the most blocks a side into which the bound cuts a pattern
