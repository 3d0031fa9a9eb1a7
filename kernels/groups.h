// The shapes of the work groups that share local memory. A device may run smaller ones.

// A tile holds the luma of a group's blocks, with a block's width and TILE_HALO rows around it.
#define TILE_BLOCKS_ACROSS 16
#define TILE_BLOCKS_DOWN 8
#define TILE_HALO 2

// A group sums the windows of this many columns and rows.
#define WINDOW_COLUMNS 256
#define WINDOW_ROWS 8

// For the summed areas, a group sums this many columns, each in up to this many stretches. Another
// sums a row, and takes up to this many pieces of this length at a time.
#define AREA_COLUMNS 32
#define AREA_STRETCHES 32
#define AREA_PIECES 64
#define AREA_PIECE 32

// The histogram is counted by this many groups at most.
#define HISTOGRAM_PARTS 128

// Marks of progress: a column for each item of a group, and rows that the groups take in turn.
#define PROGRESS_COLUMNS 1024
#define PROGRESS_ROWS 16
