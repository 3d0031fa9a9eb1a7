// For filters with OWN_LOOP, whose bodies no compiler would vectorise. Each gives the bytes that
// its body does. Those that treat their planes alike read the pass's input, plane by plane.
#pragma once

#include "core/simd/vector.h"
#include "kernels/table.h"
#include "render/cpu/functions.h"

// One plane of a job, counted in its own samples.
typedef struct {
    const lf_filter_job *job;
    const int *arguments;
    int plane, width, height, shift_x, shift_y;
    lf_rect area;
} plane_job;

INLINE plane_job plane_of(const lf_filter_job *job, int plane)
{
    const lf_format *format = job->format;
    const int across = plane ? format->shift_x : 0, down = plane ? format->shift_y : 0;
    const lf_rect area = job->area;
    return (plane_job){
        job,
        &job->record[STEP_ARGUMENTS],
        plane,
        lf_plane_width(format, plane),
        lf_plane_height(format, plane),
        across,
        down,
        {area.x >> across, area.y >> down, (area.w + across) >> across, (area.h + down) >> down}};
}

// With the top and the bottom repeated.
INLINE const uint8_t *input_row(const plane_job *self, int y)
{
    const AVFrame *input = self->job->input;
    return input->data[self->plane] +
           (ptrdiff_t)av_clip(y, 0, self->height - 1) * input->linesize[self->plane];
}

// From the area's left edge.
INLINE uint8_t *target_row(const plane_job *self, int y)
{
    return lf_sample_address(self->job->target, self->job->format, self->plane, self->area.x, y);
}

INLINE int get_sample(const uint8_t *row, ptrdiff_t x, int size)
{
    return size == 1 ? row[x] : ((const uint16_t *)row)[x];
}

INLINE void set_sample(uint8_t *row, ptrdiff_t x, int value, int size)
{
    if (size == 1)
        row[x] = (uint8_t)value;
    else
        ((uint16_t *)row)[x] = (uint16_t)value;
}

// `buffer` is for the columns from `begin` to `end`. This fills those outside the plane with copies
// of its first and last sample.
INLINE void repeat_sides(uint8_t *buffer, int begin, int end, int width, int size)
{
    for (int x = begin; x < 0; x++)
        set_sample(buffer, x - begin, get_sample(buffer, -begin, size), size);
    for (int x = width; x < end; x++)
        set_sample(buffer, x - begin, get_sample(buffer, width - 1 - begin, size), size);
}

// Fills such a buffer from a row.
INLINE void copy_with_sides(uint8_t *buffer, const uint8_t *row, int begin, int end, int width,
                            int size)
{
    const ptrdiff_t first = FFMAX(begin, 0);
    memcpy(buffer + (first - begin) * size, row + first * size,
           (size_t)((FFMIN(end, width) - first) * size));
    repeat_sides(buffer, begin, end, width, size);
}

#define OWN_LOOP_NAME(name) FOR_THIS_ISA(lf_loop_##name##_)

// `function` takes a plane_job, and the size of a sample as a constant.
#define DEFINE_OWN_LOOP(name, function)                             \
    void OWN_LOOP_NAME(name)(const lf_filter_job *job);             \
    void OWN_LOOP_NAME(name)(const lf_filter_job *job)              \
    {                                                               \
        for (int plane = 0; plane < job->format->planes; plane++) { \
            const plane_job own = plane_of(job, plane);             \
            if (job->format->sample_size == 1)                      \
                function(&own, 1);                                  \
            else                                                    \
                function(&own, 2);                                  \
        }                                                           \
    }
