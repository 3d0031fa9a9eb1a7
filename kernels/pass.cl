// What the kernel of every pass takes; see engine/filter/passes.h. A layout holds the offsets of a
// frame's three planes in s012, and their strides in s456. `p` is a prefix for the names.
#define PASS_PARAMETERS(p)                                                                       \
    global const uchar *p##source, int8 p##source_layout, global const uchar *p##base,           \
        int8 p##base_layout, global const uchar *p##last_input, int8 p##last_input_layout,       \
        global const uchar *p##last_output, int8 p##last_output_layout, global uchar *p##target, \
        int8 p##target_layout, int2 p##size, int p##frame, global const int *p##table,           \
        global const uchar *p##assets, global const uint *p##area_sums,                          \
        global const uint *p##window_sums, global const int *p##otsu_result,                     \
        global const uchar *p##matte, global uint *p##progress

#define SURROUNDINGS(p)                                                                       \
    pass_surroundings(p##source, p##source_layout, p##base, p##base_layout, p##last_input,    \
                      p##last_input_layout, p##last_output, p##last_output_layout, p##target, \
                      p##target_layout, p##size, p##frame, p##table, p##assets, p##area_sums, \
                      p##window_sums, p##otsu_result, p##matte, p##progress)

static inline place pass_surroundings(PASS_PARAMETERS());
