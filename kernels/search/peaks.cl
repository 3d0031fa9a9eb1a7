// Lists the positions that may be peaks, with their exact sums. The device only compares, in floats
// and with a margin; the host scores. Neighbours too close to call follow the position's record.

// Relative; many times what the conversions, the square root and one product can lose.
#define MARGIN 4e-6f

typedef struct {
    ushort x, y;
    uint pattern, rivals, sum;
    ulong squares, products;
} record;

typedef struct {
    global const uint *sum_integral, *square_integral, *products, *carries;
    global const char *live;
    global const int4 *pieces; // rectangles that tile the opaque part, as offsets of their corners
    int piece_count, pitch, is_ssd;
    int2 positions;
    uint count, pattern_sum;
    long pattern_squares;
} problem;

// Returns a number that rises with the score, or -INFINITY where there can be no hit.
static inline float measure(const problem *p, int x, int y, record *window)
{
    const int at = y * p->pitch + x;
    if (x < 0 || y < 0 || x >= p->positions.x || y >= p->positions.y || (p->live && !p->live[at]))
        return -INFINITY;
    global const uint *sums = &p->sum_integral[at], *squares = &p->square_integral[at];
    window->x = x;
    window->y = y;
    window->sum = 0;
    window->squares = 0;
    window->products = upsample(p->carries ? p->carries[at] : 0, p->products[at]);
    for (int i = 0; i < p->piece_count; i++) {
        const int4 corner = p->pieces[i];
        window->sum += sums[corner.x] - sums[corner.y] - sums[corner.z] + sums[corner.w];
        window->squares +=
            squares[corner.x] - squares[corner.y] - squares[corner.z] + squares[corner.w];
    }
    if (p->is_ssd)
        return -(float)((long)(window->squares - 2 * window->products) + p->pattern_squares);
    const long spread = p->count * window->squares - (ulong)window->sum * window->sum;
    const long covariance = p->count * window->products - (ulong)window->sum * p->pattern_sum;
    return spread < (long)p->count * p->count ? -INFINITY
                                              : (float)covariance * rsqrt((float)spread);
}

static inline float measure_neighbour(const problem *p, const record *own, int near, record *window)
{
    const int cell = near + (near >= 4);
    return measure(p, own->x + cell % 3 - 1, own->y + cell / 3 - 1, window);
}

// The first record's place holds the count, which goes on rising when the records are full.
kernel void find_peaks(global const uint *restrict sum_integral,
                       global const uint *restrict square_integral, int pitch, int2 positions,
                       global const int4 *restrict pieces, int piece_count,
                       global const char *restrict live, global const uint *restrict products,
                       global const uint *restrict carries, long4 pattern, int is_ssd, float limit,
                       global record *restrict records, uint capacity)
{
    const problem p = {sum_integral, square_integral, products, carries, live,
                       pieces,       piece_count,     pitch,    is_ssd,  positions,
                       pattern.x,    pattern.y,       pattern.z};
    record own, other;
    const float key = measure(&p, get_global_id(0), get_global_id(1), &own);
    const float margin = fabs(key) * MARGIN;
    if (!(key + margin >= limit))
        return;
    uint rivals = 0;
    for (int near = 0; near < 8; near++) {
        const float other_key = measure_neighbour(&p, &own, near, &other);
        if (other_key > key + margin)
            return;
        if (other_key >= key - margin && (other.sum != own.sum || other.squares != own.squares ||
                                          other.products != own.products))
            rivals |= 1 << near;
    }
    own.pattern = pattern.w;
    own.rivals = popcount(rivals);
    uint slot = 1 + atomic_add((volatile global uint *)records, 1 + own.rivals);
    if (slot + own.rivals >= capacity)
        return;
    records[slot] = own;
    for (int near = 0; rivals >> near; near++) {
        if (rivals >> near & 1) {
            measure_neighbour(&p, &own, near, &other);
            records[++slot] = other;
        }
    }
}
