// The exact sum of products of pattern and window, for every position: one kernel in three forms.
// A launch handles a band of the pattern's rows whose sum fits in 32 bits, or fewer on a slow
// device; where there are several, `carries` collects the upper bits. The host lays the weights out
// for each form.

#define CORRELATE_PARAMETERS(weight_type)                                                       \
    global const uint2 *restrict levels, int pitch, int2 positions,                             \
        global const weight_type *restrict weights, int weight_offset, int first_row, int rows, \
        int steps, global const uint2 *restrict live, global uint2 *restrict products,          \
        global uint2 *restrict carries

static inline void store_pair(global uint2 *products, global uint2 *carries, int first_row,
                              int position, uint2 value)
{
    const int at = position / 2;
    if (first_row > 0) {
        const uint2 total = products[at] + value;
        carries[at] -= as_uint2(total < value);
        value = total;
    } else if (carries) {
        carries[at] = 0;
    }
    products[at] = value;
}

#ifdef USE_MATRIX

// NVIDIA's 16x8x32 matrix instruction. The 16 rows are one row of the pattern at 16 shifts, and the
// 8 columns are one row of the frame at 8 places 16 pixels apart: 128 positions from contiguous
// loads. Each loaded row then serves WARP_HEIGHT rows of positions.
static inline void multiply_add(uint *sums, uint4 pattern, uint2 frame)
{
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(pattern.x), "r"(pattern.y), "r"(pattern.z), "r"(pattern.w), "r"(frame.x),
          "r"(frame.y));
}

kernel void correlate(CORRELATE_PARAMETERS(uint4))
{
    const int lane = get_global_id(0) % 32, quad = lane / 4, in_quad = lane % 4;
    const int x = get_global_id(0) / 32 * WARP_WIDTH, y = get_global_id(1) * WARP_HEIGHT;
    if (x >= positions.x || y >= positions.y)
        return;
    const int row_words = pitch / 8, padded_rows = (rows + WARP_HEIGHT - 1) & -WARP_HEIGHT;
    uint sums[WARP_HEIGHT][4] = {{0}};
    for (int step = 0; step < steps; step++) {
        global const uint4 *weight = &weights[weight_offset + step * padded_rows * 32 + lane];
        global const uint2 *word =
            &levels[(y + first_row) * row_words + x / 8 + 4 * step + 2 * quad + in_quad];
        // Two rings. A slot is refilled as soon as it is used up, a whole turn before it is needed.
        uint2 frame[2 * WARP_HEIGHT];
        uint4 pattern[WARP_HEIGHT];
        UNROLLED
        for (int i = 0; i < 2 * WARP_HEIGHT; i++, word += row_words)
            frame[i] = *word;
        UNROLLED
        for (int i = 0; i < WARP_HEIGHT; i++, weight += 32)
            pattern[i] = *weight;
        for (int row = 0; row < rows; row += 2 * WARP_HEIGHT) {
            UNROLLED
            for (int i = 0; i < 2 * WARP_HEIGHT; i++, word += row_words, weight += 32) {
                if (i == WARP_HEIGHT && row + i >= rows)
                    break;
                UNROLLED
                for (int j = 0; j < WARP_HEIGHT; j++)
                    multiply_add(sums[j], pattern[i % WARP_HEIGHT],
                                 frame[(i + j) % (2 * WARP_HEIGHT)]);
                frame[i] = *word;
                pattern[i % WARP_HEIGHT] = *weight;
            }
        }
    }
    UNROLLED
    for (int i = 0; i < WARP_HEIGHT; i++) {
        const int position = (y + i) * pitch + x + 32 * in_quad + 2 * quad;
        store_pair(products, carries, first_row, position, (uint2)(sums[i][0], sums[i][2]));
        store_pair(products, carries, first_row, position + 16, (uint2)(sums[i][1], sums[i][3]));
    }
}

#else

// The other forms give a work item a cell of positions, and skip it if the bound left none alive.
// Their weights have CELL_HEIGHT - 1 rows of zeros above and below, and a step is 8 pixels.
static inline bool has_work(int x, int y, int2 positions, global const uint2 *live, int pitch)
{
    if (x >= positions.x || y >= positions.y)
        return false;
    uint2 alive = !live;
    for (int i = 0; live && i < CELL_HEIGHT; i++)
        alive |= live[((y + i) * pitch + x) / 8];
    return alive.x | alive.y;
}

static inline void store_cell_row(global uint2 *products, global uint2 *carries, int first_row,
                                  int position, uint8 sums)
{
    store_pair(products, carries, first_row, position, sums.s01);
    store_pair(products, carries, first_row, position + 2, sums.s23);
    store_pair(products, carries, first_row, position + 4, sums.s45);
    store_pair(products, carries, first_row, position + 6, sums.s67);
}

#if defined(USE_DOT_PTX) || defined(USE_DOT_KHR) || defined(USE_DOT_AMD) || \
    defined(USE_DOT_ARM) || defined(USE_DOT_PLAIN)

#ifdef USE_DOT_ARM
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#endif

static inline uint dot_add(uint a, uint b, uint sum)
{
#if defined(USE_DOT_PTX)
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
#elif defined(USE_DOT_KHR)
    return sum + dot_4x8packed_uu_uint(a, b);
#elif defined(USE_DOT_AMD)
    return __builtin_amdgcn_udot4(a, b, sum, false);
#elif defined(USE_DOT_ARM)
    return sum + arm_dot(as_uchar4(a), as_uchar4(b));
#else
    const uint4 products = unpack_bytes(a) * unpack_bytes(b);
    return sum + products.x + products.y + products.z + products.w;
#endif
}

// `shifted` is the same four bytes of the pattern, moved right by 0 to 3 pixels.
static inline uint4 dot_add_shifts(uint word, uint4 shifted, uint4 sums)
{
    return (uint4)(dot_add(word, shifted.x, sums.x), dot_add(word, shifted.y, sums.y),
                   dot_add(word, shifted.z, sums.z), dot_add(word, shifted.w, sums.w));
}

kernel void correlate(CORRELATE_PARAMETERS(uint4))
{
    const int x = get_global_id(0) * CELL_WIDTH, y = get_global_id(1) * CELL_HEIGHT;
    if (!has_work(x, y, positions, live, pitch))
        return;
    uint8 sums[CELL_HEIGHT] = {0};
    for (int row = 0; row < rows + CELL_HEIGHT - 1; row++) {
        global const uint2 *word = &levels[((y + first_row + row) * pitch + x) / 8];
        uint2 here = word[0];
        for (int step = 0; step < steps; step++) {
            const uint2 next = word[step + 1];
            UNROLLED
            for (int i = 0; i < CELL_HEIGHT; i++) {
                global const uint4 *weight =
                    &weights[weight_offset + 2 * ((row + CELL_HEIGHT - 1 - i) * steps + step)];
                const uint4 first = weight[0], second = weight[1];
                sums[i].lo =
                    dot_add_shifts(here.y, second, dot_add_shifts(here.x, first, sums[i].lo));
                sums[i].hi =
                    dot_add_shifts(next.x, second, dot_add_shifts(here.y, first, sums[i].hi));
            }
            here = next;
        }
    }
    UNROLLED
    for (int i = 0; i < CELL_HEIGHT; i++)
        store_cell_row(products, carries, first_row, (y + i) * pitch + x, sums[i]);
}

#else

// Floats are every device's fastest arithmetic, and hold 256 products of bytes exactly.
#define EXACT_STEPS 32

static inline float8 to_floats(uint2 bytes)
{
    return convert_float8(as_uchar8(bytes));
}

static inline float8 slide(float8 sums, float8 a, float8 b, float4 low, float4 high)
{
    sums += a * low.x;
    sums += (float8)(a.s1234, a.s567, b.s0) * low.y;
    sums += (float8)(a.s23, a.hi, b.s01) * low.z;
    sums += (float8)(a.s3, a.hi, b.s012) * low.w;
    sums += (float8)(a.hi, b.lo) * high.x;
    sums += (float8)(a.s567, b.lo, b.s4) * high.y;
    sums += (float8)(a.s67, b.lo, b.s45) * high.z;
    return sums + (float8)(a.s7, b.lo, b.s456) * high.w;
}

kernel void correlate(CORRELATE_PARAMETERS(float4))
{
    const int x = get_global_id(0) * CELL_WIDTH, y = get_global_id(1) * CELL_HEIGHT;
    if (!has_work(x, y, positions, live, pitch))
        return;
    const int all_rows = rows + CELL_HEIGHT - 1, batch_rows = max(EXACT_STEPS / steps, 1);
    uint8 sums[CELL_HEIGHT] = {0};
    for (int first_step = 0; first_step < steps; first_step += EXACT_STEPS) {
        const int end_step = min(first_step + EXACT_STEPS, steps);
        for (int top = 0; top < all_rows; top += batch_rows) {
            float8 batch[CELL_HEIGHT] = {0};
            for (int row = top; row < min(top + batch_rows, all_rows); row++) {
                global const uint2 *word = &levels[((y + first_row + row) * pitch + x) / 8];
                float8 here = to_floats(word[first_step]);
                for (int step = first_step; step < end_step; step++) {
                    const float8 next = to_floats(word[step + 1]);
                    UNROLLED
                    for (int i = 0; i < CELL_HEIGHT; i++) {
                        global const float4 *weight =
                            &weights[weight_offset +
                                     2 * ((row + CELL_HEIGHT - 1 - i) * steps + step)];
                        batch[i] = slide(batch[i], here, next, weight[0], weight[1]);
                    }
                    here = next;
                }
            }
            UNROLLED
            for (int i = 0; i < CELL_HEIGHT; i++)
                sums[i] += as_uint8(convert_int8(batch[i]));
        }
    }
    UNROLLED
    for (int i = 0; i < CELL_HEIGHT; i++)
        store_cell_row(products, carries, first_row, (y + i) * pitch + x, sums[i]);
}

#endif
#endif
