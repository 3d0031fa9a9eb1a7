#include "backend/reference/chain.h"

#include "frame/area_sums.h"
#include "frame/otsu.h"

typedef uint16_t sample;
#include "filter/built_in.h"

// One step's input in 16 bits, whatever the frame's depth, and what is prepared from it.
typedef struct {
    const lf_format *format;
    const int *table;
    int step;
    sample *planes;
    uint32_t *area_sums, *window_sums;
    place at;
} work;

static void store(AVFrame *frame, const lf_format *format, int plane, int x, int y, sample value)
{
    void *address = lf_sample_address(frame, format, plane, x, y);
    if (format->sample_size == 1)
        *(uint8_t *)address = (uint8_t)value;
    else
        *(uint16_t *)address = value;
}

// Whether the step applies at this place; if a box is the reason, it also notes the box.
static bool covers(const int *table, int step, place *at)
{
    const int rows = table[TABLE_STEP(step) + STEP_ROWS];
    if (!rows)
        return true;
    const int *list = &table[table[rows + (at->y >> at->shift_y)]];
    for (int i = 0; i < list[0]; i++) {
        const int *span = &list[1 + i * SPAN_SIZE];
        if (at->x >= span[SPAN_BEGIN] && at->x < span[SPAN_END]) {
            memcpy(&at->box, &span[SPAN_BOX], sizeof at->box);
            return true;
        }
    }
    return false;
}

static void copy_input(work *self, const AVFrame *frame)
{
    const lf_format *format = self->format;
    sample *next = self->planes;
    for (int plane = 0; plane < (format->planes == 3 ? 3 : 1); plane++) {
        self->at.input.data[plane] = (const uint8_t *)next;
        self->at.input.stride[plane] = lf_plane_width(format, plane) * (int)sizeof *next;
        for (int y = 0; y < lf_plane_height(format, plane); y++)
            for (int x = 0; x < lf_plane_width(format, plane); x++)
                *next++ = (sample)lf_sample(frame, format, plane, x, y);
    }
}

// Down the columns into the second half of the sums, and then along the rows.
static void sum_windows(work *self, int radius)
{
    const int width = self->format->width, pixels = width * self->format->height;
    uint32_t *sums = self->window_sums, *columns = sums + pixels;
    memset(sums, 0, 2 * (size_t)pixels * sizeof *sums);
    for (int i = 0; i < pixels; i++) {
        place at = self->at;
        at.x = i % width;
        at.y = i / width;
        for (int down = -radius; down <= radius; down++)
            columns[i] += luma_near(at, 0, down);
    }
    for (int i = 0; i < pixels; i++)
        for (int x = i % width - radius; x <= i % width + radius; x++)
            sums[i] += columns[i - i % width + between(x, 0, width - 1)];
}

static void prepare_step(work *self, const AVFrame *frame, unsigned traits)
{
    const lf_format *format = self->format;
    const lf_rect area = lf_table_area(self->table, self->step);
    copy_input(self, frame);
    for (int plane = 0; plane < format->planes && area.w > 0; plane++)
        lf_area_sums_fill(self->area_sums, frame, format, plane, area);
    if (traits & LF_READS_WINDOW)
        sum_windows(self, self->table[TABLE_STEP(self->step) + STEP_RADIUS]);
    if (traits & LF_READS_HISTOGRAM) {
        uint32_t counts[256] = {0};
        for (int i = 0; i < format->width * format->height; i++)
            counts[lf_gray_level(format, self->planes[i])]++;
        self->at.input.otsu_level = lf_otsu_level(counts);
    }
}

static void run_step(const work *self, AVFrame *frame, const lf_filter *filter)
{
    static filter_call *const calls[] = {BUILT_IN_FILTERS(LIST_CALL)};
    const lf_format *format = self->format;
    const int *values = &self->table[TABLE_STEP(self->step) + STEP_ARGUMENTS];
    for (int y = 0; y < format->height; y++) {
        for (int x = 0; x < format->width; x++) {
            place at = self->at;
            at.x = x;
            at.y = y;
            if (!covers(self->table, self->step, &at))
                continue;
            const pixel p = calls[filter->index](pixel_near(at, 0, 0), values, at);
            store(frame, format, 0, x, y, p.y);
            if (format->planes == 3 && !(x & at.shift_x) && !(y & at.shift_y)) {
                store(frame, format, 1, x >> at.shift_x, y >> at.shift_y, p.u);
                store(frame, format, 2, x >> at.shift_x, y >> at.shift_y, p.v);
            }
        }
    }
}

AVFrame *lf_reference_chain(const lf_plan *plan, const int *table, const AVFrame *input,
                            lf_frame_pool *pool, lf_error *error)
{
    const lf_format *format = &plan->format;
    const size_t pixels = (size_t)format->width * (size_t)format->height;
    const bool reads_area = lf_chain_has_trait(&plan->chain, LF_READS_AREA);
    const bool reads_window = lf_chain_has_trait(&plan->chain, LF_READS_WINDOW);
    work self = {.format = format,
                 .table = table,
                 .planes = lf_alloc(pixels * (size_t)format->planes, sizeof(sample), error),
                 .area_sums =
                     lf_alloc(reads_area ? lf_area_sums_count(format) : 0, sizeof(uint32_t), error),
                 .window_sums = lf_alloc(reads_window ? 2 * pixels : 0, sizeof(uint32_t), error),
                 .at = place_in(format, NULL)};
    self.at.input.area_sums = self.area_sums;
    self.at.input.window_sums = self.window_sums;
    self.at.input.window_pitch = format->width;
    AVFrame *frame = self.planes && self.area_sums && self.window_sums
                         ? lf_frame_pool_get(pool, format, input, error)
                         : NULL;
    if (frame)
        av_frame_copy(frame, input);
    for (; frame && self.step < plan->chain.count; self.step++) {
        prepare_step(&self, frame, plan->chain.steps[self.step].filter->traits);
        run_step(&self, frame, plan->chain.steps[self.step].filter);
    }
    free(self.planes);
    free(self.area_sums);
    free(self.window_sums);
    return frame;
}
