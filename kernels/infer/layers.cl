// The start of every network's program; engine/infer/kernel_source.c writes the rest. Each layer
// becomes a function that gives four channels of one pixel: those of chunk c, in picture n, at row
// y and column x. Fusing layers means that one function calls another.
//
// In the last chunk, channels beyond a layer's last may hold anything, even NaN.
//
// Each kernel defines PARAMETERS and ARGUMENTS for its buffers and sizes, and OWN for its names.

#define INLINE static inline __attribute__((always_inline))

// Unrolling lets a GPU start many loads at once. A CPU would only take longer to compile.
#ifdef UNROLLS
#define UNROLLED _Pragma("unroll")
#define PARTLY_UNROLLED _Pragma("unroll 4")
#define ROLLED _Pragma("unroll 1")
#define BATCH 8
#else
#define UNROLLED
#define PARTLY_UNROLLED
#define ROLLED
#define BATCH 2
#endif

#define LAYER(name) INLINE float4 OWN(name)(PARAMETERS, int n, int c, int y, int x)
#define AT(name, n, c, y, x) OWN(name)(ARGUMENTS, n, c, y, x)
#define CHANNEL_AT(name, n, channel, y, x) lane(AT(name, n, (channel) >> 2, y, x), (channel)&3)

#define CHUNKS(channels) (((channels) + 3) / 4)
#define FOR_LANES(macro) (float4)(macro(0), macro(1), macro(2), macro(3))

INLINE float lane(float4 chunk, int index)
{
    return index == 0 ? chunk.x : index == 1 ? chunk.y : index == 2 ? chunk.z : chunk.w;
}

// Puts `rest` in place of the channels beyond the last.
INLINE float4 masked(float4 chunk, int c, int channels, float rest)
{
    return channels % 4 == 0 ? chunk
                             : select((float4)rest, chunk, 4 * c + (int4)(0, 1, 2, 3) < channels);
}

// The channel of a lane, or the last one for a lane beyond that.
INLINE int channel_of(int c, int index, int channels)
{
    return channels % 4 == 0 ? 4 * c + index : min(4 * c + index, channels - 1);
}

// The picture, the row and the column of a pixel's number, as z, y and x.
INLINE int3 place_of(uint pixel, uint rows, uint columns)
{
    const uint line = pixel / columns, n = line / rows;
    return (int3)(pixel - line * columns, line - n * rows, n);
}

// Between kernels, a tensor is stored chunk by chunk, and each chunk row by row. The form with
// matrix instructions stores halves.
#define STORED_INDEX(channels, rows, columns) \
    (((n * CHUNKS(channels) + c) * (rows) + y) * (columns) + x)
#ifdef USES_MATRIX
#define STORED(buffer, channels, rows, columns) \
    unpack(((global const uint2 *)buffer)[STORED_INDEX(channels, rows, columns)])
#define STORE(value, channels, rows, columns) \
    ((global uint2 *)output)[STORED_INDEX(channels, rows, columns)] = pack(value)
#else
#define STORED(buffer, channels, rows, columns) buffer[STORED_INDEX(channels, rows, columns)]
#define STORE(value, channels, rows, columns) output[STORED_INDEX(channels, rows, columns)] = value
#endif

// Constants are stored in the same order, always as floats, and are broadcast along sides of 1.
#define CONSTANT(buffer, pictures, channels, rows, columns)                                  \
    buffer[((n * (pictures > 1) * CHUNKS(channels) + c) * rows + y * (rows > 1)) * columns + \
           x * (columns > 1)]

// Inputs, outputs and reshaped tensors are plain floats, with a stride for each axis.
#define STRIDED_INDEX(strides, channel) \
    (n * (strides).s0 + (channel) * (strides).s1 + y * (strides).s2 + x * (strides).s3)

INLINE float4 strided(global const float *values, int channels, int4 strides, int n, int c, int y,
                      int x)
{
#define LOAD(index) values[STRIDED_INDEX(strides, channel_of(c, index, channels))]
    return FOR_LANES(LOAD);
#undef LOAD
}

INLINE void store_strided(global float *values, float4 chunk, int channels, int4 strides, int n,
                          int c, int y, int x)
{
    UNROLLED
    for (int i = 0; i < 4; i++)
        if (4 * c + i < channels)
            values[STRIDED_INDEX(strides, 4 * c + i)] = lane(chunk, i);
}

// Windows. `size`, `stride` and `padding` are int2, for the rows and the columns. Each tap is
// loaded, from the nearest pixel if it lies outside, so that no load waits for a branch.
#define FOR_TAPS(source, rows, columns, size, stride, padding, is_padded, statement)      \
    UNROLLED                                                                              \
    for (int dy = 0; dy < (size).s0; dy++) {                                              \
        UNROLLED                                                                          \
        for (int dx = 0; dx < (size).s1; dx++) {                                          \
            const int wanted_y = y * (stride).s0 + dy - (padding).s0,                     \
                      wanted_x = x * (stride).s1 + dx - (padding).s1,                     \
                      row = is_padded ? min(max(wanted_y, 0), rows - 1) : wanted_y,       \
                      column = is_padded ? min(max(wanted_x, 0), columns - 1) : wanted_x; \
            const bool is_inside = row == wanted_y && column == wanted_x;                 \
            const float4 value = AT(source, n, c, row, column);                           \
            statement;                                                                    \
        }                                                                                 \
    }

#define DEPTHWISE(source, rows, columns, size, stride, padding, is_padded, weights) \
    float4 sum = 0;                                                                 \
    FOR_TAPS(source, rows, columns, size, stride, padding, is_padded,               \
             const float4 more = sum + value * AT(weights, 0, c, dy, dx);           \
             sum = is_inside ? more : sum)                                          \
    return sum

#define MAX_POOL(source, rows, columns, size, stride, padding, is_padded) \
    float4 highest = -INFINITY;                                           \
    FOR_TAPS(source, rows, columns, size, stride, padding, is_padded,     \
             highest = is_inside ? fmax(highest, value) : highest)        \
    return highest

#define AVERAGE_POOL(source, rows, columns, size, stride, padding, is_padded, counts_padding) \
    float4 sum = 0;                                                                           \
    int count = 0;                                                                            \
    FOR_TAPS(source, rows, columns, size, stride, padding, is_padded,                         \
             sum = is_inside ? sum + value : sum;                                             \
             count += is_inside || counts_padding)                                            \
    return sum / (float)count

// Enlarging, by whole factors.

#define NEAREST(source, factors) return AT(source, n, c, y / (factors).s0, x / (factors).s1)

#define BILINEAR(source, factors, rows, columns)                                             \
    const float down = fmax((y + 0.5f) / (factors).s0 - 0.5f, 0.0f),                         \
                across = fmax((x + 0.5f) / (factors).s1 - 0.5f, 0.0f);                       \
    const int top = (int)down, left = (int)across, bottom = min(top + 1, rows - 1),          \
              right = min(left + 1, columns - 1);                                            \
    return mix(                                                                              \
        mix(AT(source, n, c, top, left), AT(source, n, c, top, right), across - left),       \
        mix(AT(source, n, c, bottom, left), AT(source, n, c, bottom, right), across - left), \
        down - top)

// `statement` sets `value` for `channel`.
#define BY_CHANNEL(channels, statement)                 \
    float values[4];                                    \
    UNROLLED                                            \
    for (int i = 0; i < 4; i++) {                       \
        const int channel = channel_of(c, i, channels); \
        float value;                                    \
        statement;                                      \
        values[i] = value;                              \
    }                                                   \
    return (float4)(values[0], values[1], values[2], values[3])

#define DEPTH_TO_SPACE(source, block, channels, is_channel_major)                          \
    const int within = y % (block).s0 * (block).s1 + x % (block).s1;                       \
    BY_CHANNEL(channels, const int deep = is_channel_major                                 \
                                              ? channel * (block).s0 * (block).s1 + within \
                                              : within * channels + channel;               \
               value = CHANNEL_AT(source, n, deep, y / (block).s0, x / (block).s1))

// Joining. `step` is an int4 that is 1 for the axis, and `length` is the first tensor's along it.

#define CONCAT(first, second, step, length)                                             \
    const int4 at = (int4)(n, c, y, x), along = at * step, rest = at - step * (length); \
    return along.s0 + along.s1 + along.s2 + along.s3 < (length)                         \
               ? AT(first, n, c, y, x)                                                  \
               : AT(second, rest.s0, rest.s1, rest.s2, rest.s3)

// For a first tensor that ends within a chunk.
#define CONCAT_CHANNELS(first, second, length, channels)                                \
    BY_CHANNEL(channels, value = channel < length ? CHANNEL_AT(first, n, channel, y, x) \
                                                  : CHANNEL_AT(second, n, channel - length, y, x))

// Sums and the like.

#define ADD(a, b) ((a) + (b))

// Combines into `result` the terms for i = first, first + step and so on, below `end`. Several are
// loaded before the first is used, since each load takes a GPU hundreds of cycles.
#define FOLD(result, combine, first, step, end, term)                                 \
    ROLLED for (int batch = first; batch < (end); batch += BATCH * (step))            \
    {                                                                                 \
        float4 terms[BATCH];                                                          \
        UNROLLED                                                                      \
        for (int j = 0; j < BATCH; j++) {                                             \
            const int i = min(batch + j * (step), (end)-1);                           \
            terms[j] = term;                                                          \
        }                                                                             \
        UNROLLED                                                                      \
        for (int j = 0; j < BATCH; j++) {                                             \
            result = batch + j * (step) < (end) ? combine(result, terms[j]) : result; \
        }                                                                             \
    }

#define PRODUCT(left, right, length)                                           \
    float4 sum = 0;                                                            \
    FOLD(sum, ADD, 0, 1, length, AT(left, n, c, y, i) * AT(right, n, c, i, x)) \
    return sum

#define REDUCE(source, combine, start, divisor, step, length)                    \
    float4 result = start;                                                       \
    FOLD(result, combine, 0, 1, length,                                          \
         AT(source, n + (step).s0 * i, c, y + (step).s2 * i, x + (step).s3 * i)) \
    return result / (float)(divisor)

#define REDUCE_CHANNELS(source, combine, start, divisor, channels) \
    float4 result = start;                                         \
    FOLD(result, combine, 0, 1, CHUNKS(channels),                  \
         masked(AT(source, n, i, y, x), i, channels, start))       \
    return combine(combine(result.x, result.y), combine(result.z, result.w)) / (float)(divisor)

// Each kernel has this function, which computes a chunk of its result and stores it if it is
// wanted. `sums` come from the kernel's convolution, if it has one.
#define FINISH                                                                               \
    INLINE void OWN(finish)(global float4 *restrict output, PARAMETERS, int n, int c, int y, \
                            int x, float4 sums, bool is_wanted)

// A kernel in which each work item computes one chunk of one pixel.
#define MAP_KERNEL                                                                           \
    kernel void OWN(run)(global float4 *restrict output, PARAMETERS)                         \
    {                                                                                        \
        if (get_global_id(0) >= PICTURES * CHUNKS(CHANNELS) * ROWS * COLUMNS)                \
            return;                                                                          \
        const int3 at = place_of(get_global_id(0), ROWS, COLUMNS);                           \
        OWN(finish)                                                                          \
        (output, ARGUMENTS, at.z / CHUNKS(CHANNELS), at.z % CHUNKS(CHANNELS), at.y, at.x, 0, \
         true);                                                                              \
    }

// A pooling kernel has a work group for each picture. It takes global means, and then the layers
// that follow from them one after the other, through the local array `pooled`.

#define FOR_OWN_CHUNKS(channels) \
    for (int c = get_local_id(0); c < CHUNKS(channels); c += get_local_size(0))

#define POOL_LAYER(name, place, channels)                              \
    FOR_OWN_CHUNKS(channels) pooled[place + c] = AT(name, n, c, 0, 0); \
    barrier(CLK_LOCAL_MEM_FENCE)

// Several work items share each chunk's `count` terms, and leave their sums in `parts`.
#define POOL_SUM(place, channels, count, term, divisor)                                         \
    {                                                                                           \
        enum {                                                                                  \
            SHARERS =                                                                           \
                POOLING_ITEMS / CHUNKS(channels) < 128 ? POOLING_ITEMS / CHUNKS(channels) : 128 \
        };                                                                                      \
        for (int part = get_local_id(0); part < SHARERS * CHUNKS(channels);                     \
             part += get_local_size(0)) {                                                       \
            const int c = part / SHARERS;                                                       \
            float4 sum = 0;                                                                     \
            FOLD(sum, ADD, part % SHARERS, SHARERS, count, term)                                \
            parts[part % SHARERS * CHUNKS(channels) + c] = sum;                                 \
        }                                                                                       \
        barrier(CLK_LOCAL_MEM_FENCE);                                                           \
        FOR_OWN_CHUNKS(channels)                                                                \
        {                                                                                       \
            float4 sum = 0;                                                                     \
            UNROLLED                                                                            \
            for (int i = 0; i < SHARERS; i++)                                                   \
                sum += parts[i * CHUNKS(channels) + c];                                         \
            pooled[place + c] = sum / (float)(divisor);                                         \
        }                                                                                       \
    }                                                                                           \
    barrier(CLK_LOCAL_MEM_FENCE)

#define POOL_MEAN(source, place, channels, rows, columns) \
    POOL_SUM(place, channels, rows *columns,              \
             AT(source, n, c, (uint)i / columns, (uint)i % columns), rows *columns)

#define POOL_DENSE(source, place, channels, weights, inputs) \
    POOL_SUM(place, channels, inputs, CHANNEL_AT(source, n, i, 0, 0) * AT(weights, 0, c, 0, i), 1)
