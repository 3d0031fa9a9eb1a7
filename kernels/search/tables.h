// What the host and the search kernels exchange. The includer names the types as the host does.

typedef struct {
    cl_ushort x, y;
    cl_uint pattern; // its place in the plan
    cl_uint rivals;  // the neighbours too close to call, whose records follow
    cl_uint sum;
    cl_ulong squares;
    cl_ulong products; // or UNSUMMED plus a member's number, or REPEATED plus that of a record
} record;

#define UNSUMMED ((cl_ulong)1 << 63)
#define REPEATED ((cl_ulong)1 << 62)

// In the first record's place.
typedef struct {
    cl_uint records; // goes on rising when there is no room left
    cl_uint unsummed;
} record_counts;

typedef struct {
    // In the picture: x, y, width and height.
    cl_int4 area;   // of pixels
    cl_int4 owned;  // of positions
    cl_uint energy; // of the first of a pair: at least their squares about 128, in ENERGY_UNITs
} tile_place;

// A pattern for the FFT.
typedef struct {
    cl_long squares;
    cl_uint count, sum;
    cl_int index; // in the plan
    cl_int width, height;
    cl_int centre;               // a whole level near its mean
    cl_int first_weight, stride; // of its levels less that; 0 where it is transparent
    cl_int first_piece, piece_count;
    cl_float norm; // of the weights
    cl_float limit;
} member;
