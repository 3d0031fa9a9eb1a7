// The filters' loops for the includer's `sample` and `look_up`. Luma and chroma get a loop each, so
// that the compiler drops whatever a plane does not depend on and vectorises the rest.
#include "chain/built_in.h"

#define ROW(frame, plane, y) \
    ((sample *)((frame).data[plane] + (ptrdiff_t)(y) * (frame).stride[plane]))

// Source and target are the same or apart, never partly overlapping.
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

enum { PIECE = 2048 };

typedef struct {
    uint8_t *data[3];
    int stride[3];
} planes;

// All of it is known when a filter's loop is compiled, or stays the same throughout the loop.
typedef struct {
    filter_call *call;
    unsigned traits;
    const int *arguments;
    planes source, target;
    int reach; // to either side
} loop;

INLINE planes planes_of(const AVFrame *frame)
{
    return (planes){{frame->data[0], frame->data[1], frame->data[2]},
                    {frame->linesize[0], frame->linesize[1], frame->linesize[2]}};
}

INLINE void copy_samples(sample *target, const sample *source, int count)
{
    if (target != source)
        memcpy(target, source, (size_t)count * sizeof(sample));
}

// `u` is null for gray.
INLINE void filter_luma_between(loop self, place at, int begin, int end, const sample *u,
                                const sample *v)
{
    const sample *in = ROW(self.source, 0, at.y), neutral = (sample)at.levels.neutral;
    sample *out = ROW(self.target, 0, at.y);
    INDEPENDENT
    for (int x = begin; x < end; x++) {
        at.x = x;
        at.input.chroma_x = x >> at.shift_x;
        const pixel p = {in[x], u ? u[x >> at.shift_x] : neutral, u ? v[x >> at.shift_x] : neutral};
        out[x] = self.call(p, self.arguments, at).y;
    }
}

INLINE void filter_luma(loop self, place at, int end, const sample *u, const sample *v)
{
    const int begin = at.x;
    if (self.traits & KEEPS_LUMA) {
        copy_samples(ROW(self.target, 0, at.y) + begin, ROW(self.source, 0, at.y) + begin,
                     end - begin);
    } else if (self.traits & (READS_NEIGHBOURS | READS_AREA)) {
        const int first = between(self.reach, begin, end),
                  last = between(at.width - self.reach, first, end);
        filter_luma_between(self, at, begin, first, u, v);
        filter_luma_between(self, at, last, end, u, v);
        at.input.clear_of_sides = true;
        filter_luma_between(self, at, first, last, u, v);
    } else {
        filter_luma_between(self, at, begin, end, u, v);
    }
}

// `new_u` and `new_v` begin at column `origin`.
INLINE void filter_chroma_between(loop self, place at, int begin, int end, sample *new_u,
                                  sample *new_v, int origin)
{
    const int row = at.y >> at.shift_y;
    const sample *y = ROW(self.source, 0, at.y), *u = ROW(self.source, 1, row),
                 *v = ROW(self.source, 2, row);
    INDEPENDENT
    for (int x = begin; x < end; x++) {
        at.x = x << at.shift_x;
        at.input.chroma_x = x;
        const pixel p = self.call((pixel){y[at.x], u[x], v[x]}, self.arguments, at);
        new_u[x - origin] = p.u;
        new_v[x - origin] = p.v;
    }
}

INLINE void filter_chroma(loop self, place at, int begin, int end, sample *new_u, sample *new_v)
{
    if (!(self.traits & READS_AREA)) {
        filter_chroma_between(self, at, begin, end, new_u, new_v, begin);
        return;
    }
    const int first = between(AV_CEIL_RSHIFT(self.reach, at.shift_x), begin, end);
    const int last = between((at.width - self.reach) >> at.shift_x, first, end);
    filter_chroma_between(self, at, begin, first, new_u, new_v, begin);
    filter_chroma_between(self, at, last, end, new_u, new_v, begin);
    at.input.clear_of_sides = true;
    at.input.planes = 3;
    filter_chroma_between(self, at, first, last, new_u, new_v, begin);
}

// Filters at most PIECE chroma samples of one row, with the luma rows that share them.
INLINE void filter_piece(loop self, place at, int end, int rows, int shift_x)
{
    const int top = at.y, row = top >> at.shift_y, first = at.x >> shift_x;
    const int count = AV_CEIL_RSHIFT(end, shift_x) - first;
    const sample *u = ROW(self.source, 1, row), *v = ROW(self.source, 2, row);
    sample *target_u = ROW(self.target, 1, row) + first,
           *target_v = ROW(self.target, 2, row) + first;
    // In place, each loop needs what the other overwrites, so new chroma waits here.
    sample waiting_u[PIECE], waiting_v[PIECE];
    const bool waits =
        target_u == u + first && !(self.traits & (KEEPS_LUMA | KEEPS_CHROMA | DISCARDS_CHROMA));
    sample *new_u = waits ? waiting_u : target_u, *new_v = waits ? waiting_v : target_v;
    at.shift_x = shift_x;
    if (self.traits & KEEPS_CHROMA) {
        copy_samples(target_u, u + first, count);
        copy_samples(target_v, v + first, count);
    } else {
        filter_chroma(self, at, first, first + count, new_u, new_v);
    }
    for (; at.y < top + rows; at.y++)
        filter_luma(self, at, end, u, v);
    copy_samples(target_u, new_u, count);
    copy_samples(target_v, new_v, count);
}

INLINE void filter_area(filter_call *call, unsigned traits, const lf_filter_job *job)
{
    // Copies, because to the compiler any sample that is written might change the originals.
    int arguments[TABLE_STEP(1) - TABLE_STEP(0) - STEP_ARGUMENTS];
    memcpy(arguments, &job->record[STEP_ARGUMENTS], sizeof arguments);
    const int left = job->area.x, right = left + job->area.w, bottom = job->area.y + job->area.h;
    place at = place_in(job->format, job->input);
    at.input.area_sums = job->area_sums;
    at.input.window_sums = job->window_sums;
    at.input.window_top = job->window_top;
    at.input.window_pitch = at.width;
    at.input.otsu_level = job->otsu_level;
    if (job->box)
        at.box = *(const covering_box *)job->box;
    const int radius = job->record[STEP_RADIUS];
    const int reach = !(traits & READS_AREA) ? 1 : radius < 0 ? 0 : radius_in_box(radius, at);
    const loop self = {call, traits, arguments, planes_of(job->source), planes_of(job->target),
                       reach};
    for (at.y = job->area.y; at.y < bottom; at.y += 1 << at.shift_y) {
        const int rows = FFMIN(1 << at.shift_y, bottom - at.y);
        for (at.x = left; at.x < right; at.x += PIECE) {
            const int end = FFMIN(at.x + PIECE, right);
            if (at.input.planes == 1)
                filter_luma(self, at, end, NULL, NULL);
            else if (at.shift_x)
                filter_piece(self, at, end, rows, 1);
            else
                filter_piece(self, at, end, rows, 0);
        }
    }
}

static void look_up_area(const lf_filter_job *job)
{
    const lf_format *format = job->format;
    const planes source = planes_of(job->source), target = planes_of(job->target);
    const lf_rect area = job->area;
    for (int plane = 0; plane < format->planes; plane++) {
        const int shift_x = plane ? format->shift_x : 0, shift_y = plane ? format->shift_y : 0;
        const int x = area.x >> shift_x, count = AV_CEIL_RSHIFT(area.x + area.w, shift_x) - x;
        const int curve = job->record[plane ? STEP_CHROMA_CURVE : STEP_LUMA_CURVE];
        for (int y = area.y >> shift_y; y < AV_CEIL_RSHIFT(area.y + area.h, shift_y); y++) {
            if (curve)
                look_up(ROW(target, plane, y) + x, ROW(source, plane, y) + x, count,
                        (const sample *)&job->table[curve], (1 << format->depth) - 1);
            else
                copy_samples(ROW(target, plane, y) + x, ROW(source, plane, y) + x, count);
        }
    }
}

#define DEFINE_LOOP(name, typed)                          \
    static void loop_##name(const lf_filter_job *job)     \
    {                                                     \
        if (name##_traits & TABULATED)                    \
            look_up_area(job);                            \
        else                                              \
            filter_area(call_##name, name##_traits, job); \
    }
BUILT_IN_FILTERS(DEFINE_LOOP)

#define LIST_LOOP(name, typed) loop_##name,
static void (*const filter_loops[])(const lf_filter_job *) = {BUILT_IN_FILTERS(LIST_LOOP)};
