// Lists the positions that may be peaks, with their exact sums. The device only compares, in floats
// and with a margin; the host scores. Neighbours too close to call follow the position's record.

// Relative; many times what the conversions, the square root and one product can lose.
#define MARGIN 4e-6f

typedef struct {
    global const uint *sum_integral, *square_integral;
    global const int4 *pieces; // rectangles that tile the opaque part, as offsets of their corners
    int piece_count, pitch, is_ssd;
    int2 positions;
    uint index, count, pattern_sum;
    long pattern_squares;
    bool is_exact;
    // If so, for each position:
    global const uint *products, *carries;
    global const char *live;
    // If not, the FFT's sums of (level - 128) * (the pattern's level - centre) in a tile:
    global const float *estimates;
    int2 origin;
    int tile_width, member, centre;
    float error;
    global uint *slots;
} problem;

INLINE float estimate_at(const problem *p, int x, int y)
{
    const int row = y - p->origin.y;
    return p->estimates[(2 * row - (row & 1)) * p->tile_width + x - p->origin.x];
}

// A range for a number that rises with the score. -INFINITY where there can be no hit.
INLINE float2 judge(const problem *p, const record *window)
{
    const long count = p->count, sum = window->sum, pattern_sum = p->pattern_sum;
    const float estimate = p->is_exact ? 0 : estimate_at(p, window->x, window->y);
    const long known =
        p->is_exact ? window->products : 128 * pattern_sum + p->centre * (sum - 128 * count);
    float key, doubt;
    if (p->is_ssd) {
        key = 2 * estimate - (float)((long)window->squares - 2 * known + p->pattern_squares);
        doubt = 2 * p->error;
    } else {
        const long spread = count * window->squares - sum * sum;
        if (spread < count * count)
            return -INFINITY;
        const float scale = rsqrt((float)spread);
        key = ((float)(count * known - sum * pattern_sum) + p->count * estimate) * scale;
        doubt = p->count * p->error * scale;
    }
    doubt += fabs(key) * MARGIN;
    return (float2)(key - doubt, key + doubt);
}

INLINE float2 measure(const problem *p, int x, int y, record *window)
{
    const int at = y * p->pitch + x;
    if (x < 0 || y < 0 || x >= p->positions.x || y >= p->positions.y || (p->live && !p->live[at]))
        return -INFINITY;
    global const uint *sums = &p->sum_integral[at], *squares = &p->square_integral[at];
    window->x = x;
    window->y = y;
    window->sum = 0;
    window->squares = 0;
    window->products = p->is_exact ? upsample(p->carries ? p->carries[at] : 0, p->products[at])
                                   : UNSUMMED + p->member;
    for (int i = 0; i < p->piece_count; i++) {
        const int4 corner = p->pieces[i];
        window->sum += sums[corner.x] - sums[corner.y] - sums[corner.z] + sums[corner.w];
        window->squares +=
            squares[corner.x] - squares[corner.y] - squares[corner.z] + squares[corner.w];
    }
    return judge(p, window);
}

INLINE float2 measure_neighbour(const problem *p, const record *own, int near, record *window)
{
    const int cell = near + (near >= 4);
    return measure(p, own->x + cell % 3 - 1, own->y + cell / 3 - 1, window);
}

INLINE int slot_of(global const record *window)
{
    return (window->x + window->y * 509 + window->pattern * 7919) % RECORD_SLOTS;
}

// Of the records of one position, the last to take its slot is summed for all.
INLINE void store(const problem *p, global record *records, uint number, record window)
{
    window.pattern = p->index;
    records[number] = window;
    if (!p->is_exact)
        atomic_xchg(&p->slots[slot_of(&records[number])], number);
}

INLINE void list_if_peak(const problem *p, int x, int y, float limit, global record *records,
                         uint capacity)
{
    record own, other;
    const float2 range = measure(p, x, y, &own);
    if (!(range.y >= limit))
        return;
    uint rivals = 0;
    for (int near = 0; near < 8; near++) {
        const float2 other_range = measure_neighbour(p, &own, near, &other);
        if (other_range.x > range.y)
            return;
        if (other_range.y >= range.x &&
            (!p->is_exact || other.sum != own.sum || other.squares != own.squares ||
             other.products != own.products))
            rivals |= 1 << near;
    }
    own.rivals = popcount(rivals);
    volatile global record_counts *counts = (volatile global record_counts *)records;
    if (!p->is_exact)
        atomic_add(&counts->unsummed, 1 + own.rivals);
    uint number = 1 + atomic_add(&counts->records, 1 + own.rivals);
    if (number + own.rivals >= capacity)
        return;
    store(p, records, number, own);
    for (int near = 0; rivals >> near; near++) {
        if (rivals >> near & 1) {
            measure_neighbour(p, &own, near, &other);
            store(p, records, ++number, other);
        }
    }
}

kernel void find_peaks(global const uint *restrict sum_integral,
                       global const uint *restrict square_integral, int pitch, int2 positions,
                       global const int4 *restrict pieces, int piece_count,
                       global const char *restrict live, global const uint *restrict products,
                       global const uint *restrict carries, long4 pattern, int is_ssd, float limit,
                       global record *restrict records, uint capacity)
{
    const problem p = {sum_integral, square_integral, pieces,    piece_count, pitch,     is_ssd,
                       positions,    pattern.w,       pattern.x, pattern.y,   pattern.z, true,
                       products,     carries,         live};
    list_if_peak(&p, get_global_id(0), get_global_id(1), limit, records, capacity);
}

// For ncc: no position of SIFT_ROWS from x, y down reaches the limit with a lower estimate. All
// their windows contain a smaller one, and so have at least its energy.
INLINE float least_estimate(const problem *p, int x, int y, float limit)
{
    if (p->is_ssd || limit <= 0 || x >= p->positions.x || y >= p->positions.y)
        return -INFINITY;
    const int at = y * p->pitch + x, lower = (SIFT_ROWS - 1) * p->pitch;
    global const uint *sums = &p->sum_integral[at], *squares = &p->square_integral[at];
    long count = 0, sum = 0, square_sum = 0;
    for (int i = 0; i < p->piece_count; i++) {
        const int4 corner = p->pieces[i] + (int4)(lower, lower, 0, 0);
        if (corner.z <= corner.x)
            continue;
        count += (corner.y - corner.x) * ((corner.z - corner.x) / p->pitch);
        sum += sums[corner.x] - sums[corner.y] - sums[corner.z] + sums[corner.w];
        square_sum += squares[corner.x] - squares[corner.y] - squares[corner.z] + squares[corner.w];
    }
    // A window with less energy than it has pixels counts as flat.
    const float energy = fmax((float)(count * square_sum - sum * sum) / max(count, 1L), p->count);
    // The estimate lacks this at most, because the pattern's centre is not quite its mean.
    const float centring = (float)abs(p->count * (long)p->centre - p->pattern_sum) / p->count *
                           (abs(sum - 128 * count) + 128 * (p->count - count));
    // The factors cover the rounding of these floats and of those in `judge`.
    return 0.999f * limit * sqrt(energy / p->count) - 1.001f * (centring + p->error);
}

// After inverse_rows. A work item takes SIFT_ROWS of a column. `batch` holds the first tile, the
// number of pairs, the first member, and the work items down one tile.
kernel void sift_tiles(global const uint *restrict sum_integral,
                       global const uint *restrict square_integral, int pitch, int2 area,
                       global const int4 *restrict pieces, global const member *restrict members,
                       int member_count, global const tile_place *restrict tiles, int4 batch,
                       global const float *restrict estimates, int2 tile_size, float unit_error,
                       global uint *restrict slots, int is_ssd, global record *restrict records,
                       uint capacity)
{
    const int index = get_global_id(1) / batch.w, top = get_global_id(1) % batch.w * SIFT_ROWS;
    const int number = batch.z + index / (2 * batch.y);
    if (number >= batch.z + member_count)
        return;
    const tile_place tile = tiles[batch.x + index % (2 * batch.y)];
    const uint energy = tiles[batch.x + (index & ~1) % (2 * batch.y)].energy;
    const member own = members[number];
    const problem p = {sum_integral,
                       square_integral,
                       &pieces[own.first_piece],
                       own.piece_count,
                       pitch,
                       is_ssd,
                       area - (int2)(own.width, own.height) + 1,
                       own.index,
                       own.count,
                       own.sum,
                       own.squares,
                       false,
                       0,
                       0,
                       0,
                       &estimates[((index & ~1) * tile_size.y + 2 * (index & 1)) * tile_size.x],
                       tile.area.xy,
                       tile_size.x,
                       number,
                       own.centre,
                       unit_error * own.norm * sqrt((float)energy),
                       slots};
    if (get_global_id(0) >= tile.owned.z || top >= tile.owned.w)
        return;
    const int x = tile.owned.x + get_global_id(0), first = tile.owned.y + top,
              last = min(top + SIFT_ROWS, tile.owned.w) - top - 1;
    const float least = least_estimate(&p, x, first, own.limit);
    uint candidates = 0;
    UNROLLED
    for (int i = 0; i < SIFT_ROWS; i++)
        candidates |= (estimate_at(&p, x, first + min(i, last)) >= least && i <= last) << i;
    for (int i = 0; candidates >> i; i++)
        if (candidates >> i & 1)
            list_if_peak(&p, x, first + i, own.limit, records, capacity);
}

// Of eight levels from any address, and their weights.
INLINE int multiply_eight(global const ulong *levels, int at, short8 weights)
{
    const int skipped = at % 8 * 8;
    const ulong bytes = levels[at / 8] >> skipped | levels[at / 8 + 1] << 1 << (63 - skipped);
    const int8 products = convert_int8(as_uchar8(bytes)) * convert_int8(weights);
    const int4 pairs = products.lo + products.hi;
    return pairs.x + pairs.y + pairs.z + pairs.w;
}

// Gives the unsummed records their products, a work group at a time, unless there are too many.
kernel void sum_products(global const ulong *restrict levels, int pitch,
                         global const short8 *restrict weights,
                         global const member *restrict members, global const uint *restrict slots,
                         global record *records, uint capacity, uint most_unsummed)
{
    local long totals[SUM_GROUP];
    const record_counts counts = *(global const record_counts *)records;
    const uint end =
        counts.records < capacity && counts.unsummed <= most_unsummed ? counts.records : 0;
    const int item = get_local_id(0), items = get_local_size(0);
    for (uint i = 1 + get_group_id(0); i <= end; i += get_num_groups(0)) {
        const record own = records[i];
        const bool is_unsummed = own.products >= UNSUMMED;
        const uint twin = is_unsummed ? slots[slot_of(&records[i])] : i;
        const bool is_repeated = twin != i && records[twin].x == own.x &&
                                 records[twin].y == own.y && records[twin].pattern == own.pattern;
        global const member *pattern = &members[is_unsummed ? own.products - UNSUMMED : 0];
        const int across = pattern->stride / 8,
                  parts = is_unsummed && !is_repeated ? across * pattern->height : 0;
        const int rows_on = items / across, columns_on = items % across;
        long total = 0;
        for (int part = item, x = item % across, y = item / across; part < parts; part += items) {
            total += multiply_eight(levels, (own.y + y) * pitch + own.x + 8 * x,
                                    weights[pattern->first_weight / 8 + part]);
            x += columns_on;
            y += rows_on + (x >= across);
            x -= x >= across ? across : 0;
        }
        totals[item] = total;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        for (int other = item + 16; parts && item < 16 && other < items; other += 16)
            total += totals[other];
        if (item < 16)
            totals[item] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int other = 1; parts && item == 0 && other < min(items, 16); other++)
            total += totals[other];
        if (item == 0 && is_unsummed)
            records[i].products =
                is_repeated ? REPEATED + twin : total + (long)pattern->centre * own.sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
