// The definition of filtering: each filter in turn, one pixel at a time.
#include "render/backend.h"
#include "frame/statistics.h"

typedef uint16_t sample;
#define LAYER_SAMPLE(data, index, at) \
    ((at).input.extra_bits ? ((const uint16_t *)(data))[index] : (sample)(data)[index])
#include "filter/built_in.h"

typedef struct {
    lf_filter_backend base;
    lf_frame_pool *pool;
} reference;

// One step's input in 16 bits, whatever the frame's depth, and what is prepared from it.
typedef struct {
    const lf_format *format;
    const lf_chain *chain;
    const lf_filter_request *request;
    lf_frame_pool *pool;
    const int *table;
    int step;
    sample *planes; // of the source, and then of the history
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

static size_t samples_in(const lf_format *format)
{
    return (size_t)format->width * (size_t)format->height * (size_t)format->planes;
}

static frame_planes widen(const work *self, const AVFrame *frame, size_t slot)
{
    const lf_format *format = self->format;
    frame_planes result = {0};
    sample *next = self->planes + slot * samples_in(format);
    for (int plane = 0; plane < (format->planes == 3 ? 3 : 1); plane++) {
        result.data[plane] = (const uint8_t *)next;
        result.stride[plane] = lf_plane_width(format, plane) * (int)sizeof *next;
        for (int y = 0; y < lf_plane_height(format, plane); y++)
            for (int x = 0; x < lf_plane_width(format, plane); x++)
                *next++ = (sample)lf_sample(frame, format, plane, x, y);
    }
    return result;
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

static void prepare_step(work *self, const lf_pass_frames *frames, unsigned traits)
{
    const AVFrame *frame = frames->source->host;
    const lf_format *format = self->format;
    const lf_rect area = lf_table_area(self->table, self->step);
    self->at.input.now = widen(self, frame, 0);
    if (traits & (LF_READS_HISTORY | LF_BLENDS)) {
        self->at.input.last_input = widen(self, frames->last[LF_LAST_INPUT]->host, 1);
        self->at.input.last_output = widen(self, frames->last[LF_LAST_OUTPUT]->host, 2);
    }
    self->at.input.record = &self->table[TABLE_STEP(self->step)];
    self->at.input.assets = lf_table_asset_of(self->request->table, self->step);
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

static void run_step(const work *self, AVFrame *frame, const lf_filter *filter, bool is_everywhere)
{
    static filter_call *const calls[] = {BUILT_IN_FILTERS(LIST_CALL)};
    const lf_format *format = self->format;
    const int *values = &self->table[TABLE_STEP(self->step) + STEP_ARGUMENTS];
    for (int y = 0; y < format->height; y++) {
        for (int x = 0; x < format->width; x++) {
            place at = self->at;
            at.x = x;
            at.y = y;
            at.input.chroma_x = x >> at.shift_x;
            if (!is_everywhere && !covers(self->table, self->step, &at))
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

static bool create_frame(void *context, const lf_pass *pass, const lf_picture *base,
                         lf_picture *target, lf_error *error)
{
    (void)pass;
    const work *self = context;
    target->host = lf_frame_pool_get(self->pool, self->format, self->request->frame, error);
    if (target->host)
        av_frame_copy(target->host, base->host);
    return target->host != NULL;
}

// It has one step at most.
static void run_pass(void *context, const lf_pass *pass, const lf_pass_frames *frames)
{
    work *self = context;
    if (pass->first == pass->end)
        return;
    self->step = pass->first;
    self->at.pass = pass->stage;
    prepare_step(self, frames, pass->traits);
    run_step(self, frames->target->host, self->chain->steps[self->step].filter,
             pass->is_everywhere);
}

static bool start(lf_filter_backend *base, const lf_filter_request *request, lf_error *error)
{
    const lf_filter_plan *plan = &base->plan;
    const lf_format *format = &plan->format;
    const size_t pixels = (size_t)format->width * (size_t)format->height;
    const bool reads_area = lf_chain_has_trait(&plan->chain, LF_READS_AREA);
    const bool reads_window = lf_chain_has_trait(&plan->chain, LF_READS_WINDOW);
    const size_t frames = lf_chain_has_trait(&plan->chain, LF_READS_HISTORY | LF_BLENDS) ? 3 : 1;
    work self = {.format = format,
                 .chain = &plan->chain,
                 .request = request,
                 .pool = ((reference *)base)->pool,
                 .table = request->table->items,
                 .planes = lf_alloc(frames * samples_in(format), sizeof(sample), error),
                 .area_sums =
                     lf_alloc(reads_area ? lf_area_sums_count(format) : 0, sizeof(uint32_t), error),
                 .window_sums = lf_alloc(reads_window ? 2 * pixels : 0, sizeof(uint32_t), error),
                 .at = place_in(format, NULL)};
    self.at.input.table = self.table;
    self.at.input.area_sums = self.area_sums;
    self.at.input.window_sums = self.window_sums;
    self.at.input.window_pitch = format->width;
    lf_passes passes = {0};
    const bool ok = self.planes && self.area_sums && self.window_sums &&
                    lf_passes_compile(&passes, &plan->chain, true, error) &&
                    lf_passes_run(&passes, (lf_pass_runner){&self, create_frame, run_pass}, request,
                                  &base->output, error);
    free(passes.items);
    free(self.planes);
    free(self.area_sums);
    free(self.window_sums);
    return ok;
}

static void destroy(lf_filter_backend *base)
{
    lf_frame_pool_destroy(&((reference *)base)->pool);
}

lf_filter_backend *lf_reference_backend_create(const lf_filter_plan *plan, lf_error *error)
{
    static const lf_filter_backend_functions functions = {start, NULL, destroy};
    reference *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    lf_filter_backend *base = &self->base;
    *base = (lf_filter_backend){*plan, "scalar C, 1 thread", .functions = &functions};
    self->pool = lf_frame_pool_create((lf_allocator){0}, error);
    if (!self->pool || !lf_chain_runs_on_host(&plan->chain, error))
        lf_filter_backend_destroy(&base);
    return base;
}
