// The filters' loops for one sample size. Luma and chroma get a loop each, so that the compiler
// drops whatever a plane does not depend on and vectorises the rest.
#include "kernels/pixel.h"

#include "kernels/filters/all.h"

#define ROW(frame, plane, y) \
    ((sample *)((frame).data[plane] + (ptrdiff_t)(y) * (frame).stride[plane]))

// Source and target are the same or apart, never partly overlapping.
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

typedef struct {
    uint8_t *data[3];
    int stride[3];
} planes;

typedef pixel filter_call(pixel p, const void *arguments, place at);

INLINE planes planes_of(const AVFrame *frame)
{
    return (planes){{frame->data[0], frame->data[1], frame->data[2]},
                    {frame->linesize[0], frame->linesize[1], frame->linesize[2]}};
}

INLINE void filter_gray_row(filter_call *call, const void *arguments, place at, int end,
                            const sample *source, sample *target)
{
    INDEPENDENT
    for (int x = at.x; x < end; x++) {
        at.x = x;
        target[x] = call(without_color(source[x], at.levels), arguments, at).y;
    }
}

// Filters at most PIECE chroma samples of one row, with the luma rows that share them.
enum { PIECE = 2048 };
INLINE void filter_piece(filter_call *call, const void *arguments, place at, int end, int rows,
                         planes source, planes target, int shift_x, int shift_y)
{
    const int begin = at.x, top = at.y, first = begin >> shift_x;
    const int count = AV_CEIL_RSHIFT(end, shift_x) - first;
    const sample *u = ROW(source, 1, top >> shift_y), *v = ROW(source, 2, top >> shift_y);
    // In place, each loop needs what the other overwrites, so new chroma waits here.
    sample new_u[PIECE], new_v[PIECE];
    const sample *leading = ROW(source, 0, top);
    for (int i = 0; i < count; i++) {
        at.x = (first + i) << shift_x;
        const pixel p = call((pixel){leading[at.x], u[first + i], v[first + i]}, arguments, at);
        new_u[i] = p.u;
        new_v[i] = p.v;
    }
    for (at.y = top; at.y < top + rows; at.y++) {
        const sample *in = ROW(source, 0, at.y);
        sample *out = ROW(target, 0, at.y);
        INDEPENDENT
        for (int x = begin; x < end; x++) {
            at.x = x;
            out[x] = call((pixel){in[x], u[x >> shift_x], v[x >> shift_x]}, arguments, at).y;
        }
    }
    memcpy(ROW(target, 1, top >> shift_y) + first, new_u, (size_t)count * sizeof(sample));
    memcpy(ROW(target, 2, top >> shift_y) + first, new_v, (size_t)count * sizeof(sample));
}

INLINE void filter_area(filter_call *call, const void *arguments, const lf_filter_job *job)
{
    const lf_format format = *job->format;
    const planes source = planes_of(job->source), target = planes_of(job->target);
    const int left = job->area.x, right = left + job->area.w, bottom = job->area.y + job->area.h;
    place at = {.levels = {format.black, format.white, format.neutral},
                .area = {job->area_sums, format.width, format.height, format.planes, format.shift_x,
                         format.shift_y}};
    if (job->box)
        at.box = *(const covering_box *)job->box;
    for (at.y = job->area.y; at.y < bottom; at.y += 1 << format.shift_y) {
        const int rows = FFMIN(1 << format.shift_y, bottom - at.y);
        for (at.x = left; at.x < right; at.x += PIECE) {
            const int end = FFMIN(at.x + PIECE, right);
            if (format.planes == 1)
                filter_gray_row(call, arguments, at, end, ROW(source, 0, at.y),
                                ROW(target, 0, at.y));
            else if (format.shift_x)
                filter_piece(call, arguments, at, end, rows, source, target, 1, format.shift_y);
            else
                filter_piece(call, arguments, at, end, rows, source, target, 0, format.shift_y);
        }
    }
}

#define DEFINE_LOOP(name)                                                  \
    INLINE pixel call_##name(pixel p, const void *arguments, place at)     \
    {                                                                      \
        return filter_##name(p, *(const name##_arguments *)arguments, at); \
    }                                                                      \
    static void loop_##name(const lf_filter_job *job)                      \
    {                                                                      \
        name##_arguments arguments;                                        \
        memcpy(&arguments, job->arguments, sizeof arguments);              \
        filter_area(call_##name, &arguments, job);                         \
    }
BUILT_IN_FILTERS(DEFINE_LOOP)

#define LIST_LOOP(name) loop_##name,
#define FILTER_LOOPS                \
    {                               \
        BUILT_IN_FILTERS(LIST_LOOP) \
    }
