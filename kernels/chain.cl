// The frame around the filters. A work item owns a block of 8 luma columns, as many rows as share
// a row of chroma, and that chroma. The block stays in registers from the first filter to the last.

#define COLUMNS 8
#define ROWS (1 << SHIFT_Y)
#define CHROMA_COLUMNS (COLUMNS >> SHIFT_X)
#define UNROLLED _Pragma("unroll")

typedef struct {
    sample y[ROWS][COLUMNS], u[CHROMA_COLUMNS], v[CHROMA_COLUMNS];
    int left, top;
} block;

#define SAMPLES_PER_WORD (4 / (int)sizeof(sample))
#define SAMPLE_BITS (8 * (int)sizeof(sample))

// Whole aligned words: compilers split vloadn on small types into single loads.
static inline void load_samples(sample *samples, global const uchar *row, int first, int count)
{
    global const uint *at = (global const uint *)row + first / SAMPLES_PER_WORD;
    uint4 packed = 0;
    if (count == SAMPLES_PER_WORD)
        packed.x = *at;
    else if (count == 2 * SAMPLES_PER_WORD)
        packed.xy = *(global const uint2 *)at;
    else
        packed = *(global const uint4 *)at;
    const uint words[4] = {packed.x, packed.y, packed.z, packed.w};
    UNROLLED
    for (int i = 0; i < count; i++)
        samples[i] = (sample)(words[i / SAMPLES_PER_WORD] >> (i % SAMPLES_PER_WORD * SAMPLE_BITS));
}

static inline void store_samples(const sample *samples, global uchar *row, int first, int count)
{
    global uint *at = (global uint *)row + first / SAMPLES_PER_WORD;
    uint words[4] = {0, 0, 0, 0};
    UNROLLED
    for (int i = 0; i < count; i++)
        words[i / SAMPLES_PER_WORD] |= (uint)samples[i] << (i % SAMPLES_PER_WORD * SAMPLE_BITS);
    if (count == SAMPLES_PER_WORD)
        *at = words[0];
    else if (count == 2 * SAMPLES_PER_WORD)
        *(global uint2 *)at = (uint2)(words[0], words[1]);
    else
        *(global uint4 *)at = (uint4)(words[0], words[1], words[2], words[3]);
}

// False for a work item beyond the frame.
static inline bool load_block(block *b, global const uchar *frame, int8 layout, int2 size)
{
    b->left = get_global_id(0) * COLUMNS;
    b->top = get_global_id(1) * ROWS;
    if (b->left >= size.x || b->top >= size.y)
        return false;
    UNROLLED
    for (int row = 0; row < ROWS; row++)
        load_samples(b->y[row], frame + layout.s0 + min(b->top + row, size.y - 1) * layout.s4,
                     b->left, COLUMNS);
#if PLANES == 3
    const int x = b->left >> SHIFT_X, y = b->top >> SHIFT_Y;
    load_samples(b->u, frame + layout.s1 + y * layout.s5, x, CHROMA_COLUMNS);
    load_samples(b->v, frame + layout.s2 + y * layout.s6, x, CHROMA_COLUMNS);
#endif
    return true;
}

// Frames are padded to whole blocks.
static inline void store_in_frame(const block *b, global uchar *frame, int8 layout, int2 size)
{
    UNROLLED
    for (int row = 0; row < ROWS; row++)
        store_samples(b->y[row], frame + layout.s0 + (b->top + row) * layout.s4, b->left, COLUMNS);
#if PLANES == 3
    const int x = b->left >> SHIFT_X, y = b->top >> SHIFT_Y;
    store_samples(b->u, frame + layout.s1 + y * layout.s5, x, CHROMA_COLUMNS);
    store_samples(b->v, frame + layout.s2 + y * layout.s6, x, CHROMA_COLUMNS);
#endif
}

static inline frame_planes planes_at(global const uchar *frame, int8 layout)
{
    const frame_planes planes = {{frame + layout.s0, frame + layout.s1, frame + layout.s2},
                                 {layout.s4, layout.s5, layout.s6}};
    return planes;
}

static inline place pass_surroundings(PASS_PARAMETERS())
{
#ifdef MARKS_PROGRESS
    // See engine/render/opencl/backend.h.
    if (progress)
        progress[get_group_id(1) % PROGRESS_ROWS * PROGRESS_COLUMNS +
                 get_local_id(1) * get_local_size(0) + get_local_id(0)] =
            (get_group_id(1) << 16) + get_group_id(0) + 1;
#endif
    place at = {0};
    at.width = size.x;
    at.height = size.y;
    at.shift_x = SHIFT_X;
    at.shift_y = SHIFT_Y;
    at.time = as_float(table[TABLE_TIME]);
    at.frame = frame;
    at.levels = (levels){table[TABLE_BLACK], table[TABLE_WHITE], table[TABLE_NEUTRAL]};
    at.input.planes = PLANES;
    at.input.extra_bits = 24 - clz(at.levels.neutral);
    at.input.now = planes_at(source, source_layout);
    at.input.last_input = planes_at(last_input, last_input_layout);
    at.input.last_output = planes_at(last_output, last_output_layout);
    at.input.target = planes_at(target, target_layout);
    at.input.table = table;
    at.input.assets = assets;
    at.input.matte = matte;
    at.input.area_sums = area_sums;
    at.input.window_sums = window_sums;
    at.input.window_pitch = (size.x + COLUMNS - 1) & -COLUMNS;
    at.input.otsu_level = otsu_result ? *otsu_result : 0;
    at.input.red_weight = as_float(table[TABLE_RED_WEIGHT]);
    at.input.blue_weight = as_float(table[TABLE_BLUE_WEIGHT]);
    at.input.chroma_swing = as_float(table[TABLE_CHROMA_SWING]);
    return at;
}

static inline global const int *spans_of_row(global const int *table, global const int *record,
                                             int y)
{
    return &table[table[record[STEP_ROWS] + (y >> SHIFT_Y)]];
}

static inline pixel look_up(pixel p, place at, global const int *table, global const int *record)
{
    const int top = 2 * at.levels.neutral - 1;
    global const sample *luma = (global const sample *)&table[record[STEP_LUMA_CURVE]];
    global const sample *chroma = (global const sample *)&table[record[STEP_CHROMA_CURVE]];
    p.y = luma[min((int)p.y, top)];
    if (record[STEP_CHROMA_CURVE]) {
        p.u = chroma[min((int)p.u, top)];
        p.v = chroma[min((int)p.v, top)];
    }
    return p;
}

// What a step makes of `p`.
#define CALL(name) filter_##name(p, *(global const name##_arguments *)&record[STEP_ARGUMENTS], at)
#define LOOK_UP(name) look_up(p, at, table, record)

// A user's filter is compiled once and not for each pixel of a block, so that it reloads quickly.
#define EACH_PIXEL_APART() UNROLLED
#define IN_A_LOOP() _Pragma("unroll 1")

#define ALL_COLUMNS ((1 << COLUMNS) - 1)

// Defines name_everywhere and name_in_boxes. `columns` has a bit for each column of the block that
// the step may change. The columns go backwards, so that chroma changes last, with the top left
// luma sample that shares it.
#define DEFINE_STEP(name, result, manner)                                                       \
    static inline void name##_in_columns(block *b, place at, global const int *table,           \
                                         global const int *record, int columns)                 \
    {                                                                                           \
        manner() for (int i = ROWS * COLUMNS - 1; i >= 0; i--)                                  \
        {                                                                                       \
            const int row = i / COLUMNS, column = i % COLUMNS, chroma = column >> SHIFT_X;      \
            if (!(columns >> column & 1))                                                       \
                continue;                                                                       \
            at.x = b->left + column;                                                            \
            at.y = b->top + row;                                                                \
            pixel p = without_color(b->y[row][column], at.levels);                              \
            if (PLANES == 3) {                                                                  \
                p.u = b->u[chroma];                                                             \
                p.v = b->v[chroma];                                                             \
            }                                                                                   \
            at.input.chroma_x = at.x >> SHIFT_X;                                                \
            at.input.record = record;                                                           \
            at.original = p;                                                                    \
            if (at.pass > 0)                                                                    \
                p = pixel_near(at, 0, 0);                                                       \
            p = result(name);                                                                   \
            b->y[row][column] = p.y;                                                            \
            if (i == chroma << SHIFT_X) {                                                       \
                b->u[chroma] = p.u;                                                             \
                b->v[chroma] = p.v;                                                             \
            }                                                                                   \
        }                                                                                       \
    }                                                                                           \
    static inline void name##_everywhere(block *b, place at, global const int *table, int step) \
    {                                                                                           \
        name##_in_columns(b, at, table, &table[TABLE_STEP(step)], ALL_COLUMNS);                 \
    }                                                                                           \
    static inline void name##_in_boxes(block *b, place at, global const int *table, int step,   \
                                       int columns)                                             \
    {                                                                                           \
        global const int *record = &table[TABLE_STEP(step)];                                    \
        global const int *list = spans_of_row(table, record, b->top);                           \
        for (int i = 0; columns && i < list[0]; i++) {                                          \
            global const int *span = &list[1 + i * SPAN_SIZE];                                  \
            const int begin = span[SPAN_BEGIN] - b->left, end = span[SPAN_END] - b->left;       \
            if (begin >= COLUMNS)                                                               \
                break;                                                                          \
            if (end > 0) {                                                                      \
                at.box = *(global const covering_box *)&span[SPAN_BOX];                         \
                name##_in_columns(b, at, table, record,                                         \
                                  columns &((1 << min(end, COLUMNS)) - (1 << max(begin, 0))));  \
            }                                                                                   \
        }                                                                                       \
    }
