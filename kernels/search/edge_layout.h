// What the host and edges.cl share. engine/search/edges.h explains it.

// Edges count in batches. The sum of one fits 16 bits, and so does the total of their eighths.
#define EDGE_BATCH 32
#define EDGE_BATCHES 8
#define BATCH_SHIFT 3

// The byte for no edge, the most by which one differs from that, and the same for a pattern.
#define DIRECTION_ZERO 64
#define DIRECTION_UNIT 63
#define EDGE_UNIT 15

typedef struct {
    short x, y, cosine, sine;
} edge_point;

typedef struct {
    int shift; // of the plane that it is for
    int width, height, batches;
    edge_point edges[EDGE_BATCH * EDGE_BATCHES]; // zeros fill the last batch
} edge_pattern;

// A place passes if its total is at least this after each batch.
typedef struct {
    short least[EDGE_BATCHES];
} edge_test;

typedef struct {
    int pattern, x, y, total;
} edge_place;
