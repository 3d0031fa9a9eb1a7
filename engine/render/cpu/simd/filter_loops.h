// The filters' loops for the includer's `sample` and `look_up`. Chroma and luma get a loop each, so
// that the compiler drops whatever a plane does not depend on and vectorises the rest, and memory
// is read in long runs. Chroma goes first, so a filter whose luma depends on it gets one loop for
// both.
#include "filter/built_in.h"
#include "render/cpu/simd/own_loops.h"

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

// All of it is known when a filter's loop is compiled, or stays the same throughout the loop.
typedef struct {
    filter_call *call;
    unsigned traits;
    const int *arguments;
    planes source, target;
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

INLINE void filter_luma_between(loop self, place at, int begin, int end)
{
    const sample *in = ROW(self.source, 0, at.y);
    sample *out = ROW(self.target, 0, at.y);
    INDEPENDENT
    for (int x = begin; x < end; x++) {
        at.x = x;
        at.input.chroma_x = x >> at.shift_x;
        out[x] = self.call(without_color(in[x], at.levels), self.arguments, at).y;
    }
}

INLINE void filter_luma_row(loop self, place at, int begin, int end)
{
    if (self.traits & KEEPS_LUMA) {
        copy_samples(ROW(self.target, 0, at.y) + begin, ROW(self.source, 0, at.y) + begin,
                     end - begin);
    } else if (self.traits & READS_NEIGHBOURS) {
        const int first = between(1, begin, end), last = between(at.width - 1, first, end);
        filter_luma_between(self, at, begin, first);
        filter_luma_between(self, at, last, end);
        at.input.clear_of_sides = true;
        filter_luma_between(self, at, first, last);
    } else {
        filter_luma_between(self, at, begin, end);
    }
}

INLINE void filter_chroma_between(loop self, place at, int begin, int end)
{
    const int row = at.y >> at.shift_y;
    const sample *y = ROW(self.source, 0, at.y), *u = ROW(self.source, 1, row),
                 *v = ROW(self.source, 2, row);
    sample *new_u = ROW(self.target, 1, row), *new_v = ROW(self.target, 2, row);
    INDEPENDENT
    for (int x = begin; x < end; x++) {
        at.x = x << at.shift_x;
        at.input.chroma_x = x;
        const pixel p = self.call((pixel){y[at.x], u[x], v[x]}, self.arguments, at);
        new_u[x] = p.u;
        new_v[x] = p.v;
    }
}

// `begin` and `end` are columns of chroma.
INLINE void filter_chroma_row(loop self, place at, int begin, int end)
{
    if (self.traits & KEEPS_CHROMA) {
        for (int plane = 1; plane < 3; plane++)
            copy_samples(ROW(self.target, plane, at.y >> at.shift_y) + begin,
                         ROW(self.source, plane, at.y >> at.shift_y) + begin, end - begin);
    } else {
        filter_chroma_between(self, at, begin, end);
    }
}

// `begin` and `end` are columns of chroma, which each have one sample of luma or a pair.
INLINE void mix_between(loop self, place at, int begin, int end, bool is_pair, bool makes_chroma)
{
    const int row = at.y >> at.shift_y;
    const sample *y = ROW(self.source, 0, at.y), *u = ROW(self.source, 1, row),
                 *v = ROW(self.source, 2, row);
    sample *new_y = ROW(self.target, 0, at.y), *new_u = ROW(self.target, 1, row),
           *new_v = ROW(self.target, 2, row);
    INDEPENDENT
    for (int x = begin; x < end; x++) {
        at.input.chroma_x = x;
        at.x = x * (1 + at.shift_x);
        const pixel left = self.call((pixel){y[at.x], u[x], v[x]}, self.arguments, at);
        if (is_pair) {
            at.x++;
            new_y[at.x] = self.call((pixel){y[at.x], u[x], v[x]}, self.arguments, at).y;
        }
        new_y[at.x - is_pair] = left.y;
        if (makes_chroma) {
            new_u[x] = left.u;
            new_v[x] = left.v;
        }
    }
}

INLINE void mix_row(loop self, place at, int begin, int end, bool makes_chroma)
{
    if (!at.shift_x) {
        at.shift_x = 0;
        mix_between(self, at, begin, end, false, makes_chroma);
        return;
    }
    at.shift_x = 1;
    mix_between(self, at, begin / 2, end / 2, true, makes_chroma);
    if (end % 2)
        mix_between(self, at, end / 2, end / 2 + 1, false, makes_chroma);
}

// Of two rows that share chroma, the lower goes first, since the upper changes it.
INLINE void mix_area(loop self, place at, lf_rect area)
{
    for (int y = area.y; y < area.y + area.h; y += 1 << at.shift_y) {
        at.y = y + 1;
        if (at.shift_y && at.y < area.y + area.h)
            mix_row(self, at, area.x, area.x + area.w, false);
        at.y = y;
        mix_row(self, at, area.x, area.x + area.w, true);
    }
}

// The arguments are a copy, because to the compiler any sample that is written might change the
// originals.
INLINE void filter_area(filter_call *call, unsigned traits, const int *arguments,
                        const lf_filter_job *job)
{
    const lf_rect area = job->area;
    place at = place_in(job->format, job->input);
    if (traits & (READS_LAST_INPUT | READS_LAST_OUTPUT | BLENDS)) {
        at.input.last_input = planes_in(job->last_input);
        at.input.last_output = planes_in(job->last_output);
    }
    at.input.assets = job->asset;
    at.input.area_sums = job->area_sums;
    at.input.window_sums = job->window_sums;
    at.input.window_top = job->window_top;
    at.input.window_pitch = at.width;
    at.input.otsu_level = job->otsu_level;
    if (job->box)
        at.box = *(const covering_box *)job->box;
    const loop self = {call, traits, arguments, planes_of(job->source), planes_of(job->target)};
    if ((traits & MIXES_PLANES) && at.input.planes == 3) {
        mix_area(self, at, area);
        return;
    }
    for (at.y = area.y; at.input.planes == 3 && at.y < area.y + area.h; at.y += 1 << at.shift_y)
        filter_chroma_row(self, at, area.x >> at.shift_x,
                          AV_CEIL_RSHIFT(area.x + area.w, at.shift_x));
    for (at.y = area.y; at.y < area.y + area.h; at.y++)
        filter_luma_row(self, at, area.x, area.x + area.w);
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

INLINE void run_filter(filter_call *call, unsigned traits, const lf_filter_job *job)
{
    int arguments[TABLE_STEP(1) - TABLE_STEP(0) - STEP_ARGUMENTS];
    memcpy(arguments, &job->record[STEP_ARGUMENTS], sizeof arguments);
    filter_area(call, traits, arguments, job);
}

#define DEFINE_LOOP(name, typed)                         \
    void OWN_LOOP_NAME(name)(const lf_filter_job *job);  \
    static void loop_##name(const lf_filter_job *job)    \
    {                                                    \
        if (name##_traits & TABULATED)                   \
            look_up_area(job);                           \
        else if (name##_traits & OWN_LOOP)               \
            OWN_LOOP_NAME(name)(job);                    \
        else                                             \
            run_filter(call_##name, name##_traits, job); \
    }
BUILT_IN_FILTERS(DEFINE_LOOP)

#define LIST_LOOP(name, typed) loop_##name,
static void (*const filter_loops[])(const lf_filter_job *) = {BUILT_IN_FILTERS(LIST_LOOP)};

_Static_assert(2 * WINDOW_REACH + 2 * LANES <= LF_WINDOW_SLACK, "room for the repeated edges");

INLINE const sample *clamped_row(const lf_window_job *job, int y)
{
    return (const sample *)lf_sample_address(job->input, job->format, 0, 0,
                                             between(y, 0, job->format->height - 1));
}

static void slide_window(uint32_t *restrict columns, const sample *restrict entering,
                         const sample *restrict leaving, int count)
{
    for (int x = 0; x < count; x++)
        columns[x] += (uint32_t)(entering[x] - (leaving ? leaving[x] : 0));
}

static void sum_windows(const lf_window_job *job, int y, bool follows, uint32_t *restrict sums)
{
    const int width = job->format->width, radius = job->radius;
    uint32_t *columns = job->columns + radius, *restrict running = job->totals;
    if (follows) {
        slide_window(columns, clamped_row(job, y + radius), clamped_row(job, y - radius - 1),
                     width);
    } else {
        memset(columns, 0, (size_t)width * sizeof *columns);
        for (int row = y - radius; row <= y + radius; row++)
            slide_window(columns, clamped_row(job, row), NULL, width);
    }
    for (int i = 1; i <= radius; i++) {
        columns[-i] = columns[0];
        columns[width - 1 + i] = columns[width - 1];
    }
    running_totals(running, (const int32_t *)job->columns, width + 2 * radius);
    for (int x = 0; x < width; x++)
        sums[x] = running[x + 2 * radius + 1] - running[x];
}
