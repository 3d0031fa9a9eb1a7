#include "filter/matte.h"

#include "device/device_frame.h"
#include "filter/chain.h"

// Up to 16:9 the grid is square. A longer picture gets more cells, so that they are no longer than
// they are there. There are hardly more cells than pixels.
static int cells_along(int side, int other_side)
{
    const int wanted = av_clip(MATTE_SIDE * 9 / 16 * side / other_side, MATTE_SIDE, 2 * MATTE_SIDE);
    return FFMIN((wanted + 8) / 16 * 16, lf_round_up(side, 16));
}

lf_size lf_matte_grid(const lf_format *format)
{
    return (lf_size){cells_along(format->width, format->height),
                     cells_along(format->height, format->width)};
}

void lf_matte_free(lf_matte *matte)
{
    lf_handover_free(&matte->making);
    av_buffer_unref(&matte->host);
    av_buffer_unref(&matte->device);
}

bool lf_matte_fetch(lf_matte *matte, lf_device *device, lf_error *error)
{
    if (matte->host)
        return true;
    if (!(matte->host = av_buffer_alloc(sizeof(matte_cells))))
        return lf_fail_memory(error);
    const cl_int status =
        clEnqueueReadBuffer(device->mapping_queue, lf_device_frame_memory(matte->device), CL_TRUE,
                            0, sizeof(matte_cells), matte->host->data, 1, &matte->making.end, NULL);
    if (status == CL_SUCCESS)
        return true;
    av_buffer_unref(&matte->host);
    lf_set_cl_error(error, "clEnqueueReadBuffer", status);
    return false;
}

static const matte_cells *cells_of(const lf_span_request *request)
{
    return (const matte_cells *)request->matte->data;
}

static lf_axis source_axis(const lf_span_request *request, bool across)
{
    return lf_chain_source_axis(request->chain, request->index, request->format, across);
}

static int cell_count(const lf_span_request *request, bool across)
{
    const lf_size grid = lf_matte_grid(request->format);
    return across ? grid.width : grid.height;
}

static int frame_length(const lf_span_request *request, bool across)
{
    return across ? request->format->width : request->format->height;
}

// In the source's pixels.
static double cell_length(const lf_span_request *request, bool across)
{
    return (double)frame_length(request, across) / cell_count(request, across);
}

static matte_axis axis_to_grid(const lf_span_request *request, bool across)
{
    const lf_axis axis = source_axis(request, across);
    const double length = cell_length(request, across);
    return (matte_axis){
        (int)lround(ldexp((axis.origin + axis.step / 2) / length - 0.5, MATTE_BITS)),
        (int)lround(ldexp(axis.step / length, MATTE_BITS)), cell_count(request, across)};
}

static matte_axis axis_to_source(const lf_span_request *request, bool across)
{
    const lf_axis axis = source_axis(request, across);
    return (matte_axis){(int)lround(ldexp(axis.origin + axis.step / 2, 16)),
                        (int)lround(ldexp(axis.step, 16)), frame_length(request, across)};
}

// How far a built-in filter that hides reads around its pixel.
static double reach_of(const lf_step *step, const lf_format *format)
{
    if (step->filter->traits & LF_WEIGHTED)
        return 3 * lf_step_value(step, "sigma");
    return step->values[0] > 0 ? step->values[0] : FFMAX(lf_matte_box_side(format) / 2, 8);
}

// In the pixels that the step gets.
static double moved_cell_length(const lf_span_request *request, bool across)
{
    return av_clipd(cell_length(request, across) / source_axis(request, across).step, -LF_MAX_SIDE,
                    LF_MAX_SIDE);
}

static void set_mirror_reach(matte_step *described, const lf_span_request *request)
{
    const double width = moved_cell_length(request, true),
                 height = moved_cell_length(request, false);
    // The next step reads around the edge too, which is some cells wide.
    const double reach = reach_of(&request->chain->steps[request->index + 1], request->format) +
                         5 * fmax(fabs(width), fabs(height));
    described->distance_across = (int)fmax(fabs(width) / reach * MIRROR_REACH, 1);
    described->distance_down = (int)fmax(fabs(height) / reach * MIRROR_REACH, 1);
    described->pixels_across = (int)lround(256 * width);
    described->pixels_down = (int)lround(256 * height);
}

// The fitted edge follows the source's colours, and so could redraw what an earlier step has
// hidden. Around the regions, the plain mask is used instead. This appends those rectangles of
// cells.
static bool append_hidden_cells(lf_table *table, const lf_span_request *request, int *count,
                                lf_error *error)
{
    lf_chain earlier = *request->chain;
    earlier.count = request->index;
    *count = lf_chain_hides_hits(&earlier) ? request->regions->count : 0;
    int pad = 0;
    for (int i = 0; i < earlier.count; i++)
        pad = FFMAX(pad, earlier.steps[i].pad);
    if (!lf_list_reserve(table, 4 * *count, error))
        return false;
    const double width = cell_length(request, true), height = cell_length(request, false);
    for (int i = 0; i < *count; i++, table->count += 4) {
        const lf_region *region = &request->regions->items[i];
        const lf_rect box = lf_rect_grow(region->bounds, pad + (int)lf_region_doubt(region) + 2);
        const lf_rect cells = lf_rect_intersect(
            lf_rect_grow((lf_rect){(int)(box.x / width), (int)(box.y / height),
                                   (int)(box.w / width), (int)(box.h / height)},
                         3),
            (lf_rect){0, 0, cell_count(request, true), cell_count(request, false)});
        memcpy(&table->items[table->count], &cells, sizeof cells);
    }
    return true;
}

static int kinds_of(const lf_step *step)
{
    const unsigned traits = step->filter->traits;
    const bool is_on_person = step->on == LF_ON_PERSON || (traits & LF_CLEARS);
    return 1 << MATTE_EDGE |
           (traits & LF_BLENDS ? 0 : 1 << (is_on_person ? MATTE_PERSON : MATTE_BACKGROUND));
}

// Appends the step's matte_step, and what follows that.
static bool describe_step(lf_table *table, const lf_span_request *request, matte_step *described,
                          lf_error *error)
{
    const lf_step *step = &request->chain->steps[request->index];
    const unsigned traits = step->filter->traits;
    const int place = table->count, size = sizeof *described / sizeof *table->items;
    *described = (matte_step){axis_to_grid(request, true), axis_to_grid(request, false),
                              .kinds = kinds_of(step)};
    if (traits & LF_CLEARS)
        set_mirror_reach(described, request);
    if (!lf_list_reserve(table, size, error))
        return false;
    table->count += size;
    if ((traits & LF_BLENDS) &&
        !append_hidden_cells(table, request, &described->hidden_count, error))
        return false;
    memcpy(&table->items[place], described, sizeof *described);
    const matte_parameter argument = {.across = described->across,
                                      described->down,
                                      axis_to_source(request, true),
                                      axis_to_source(request, false),
                                      step->on == LF_ON_PERSON};
    if (traits & LF_SERVES_MATTE)
        memcpy(&table->items[TABLE_STEP(request->index) + STEP_ARGUMENTS], &argument,
               sizeof argument);
    return true;
}

static int cells_in(const matte_step *step)
{
    return step->across.length * step->down.length;
}

static AVBufferRef *make_fits(const lf_span_request *request, const matte_step *step,
                              const lf_rect *hidden)
{
    AVBufferRef *fits = av_buffer_ref(request->matte);
    if (fits)
        fits->size = sizeof(matte_fit) * (size_t)cells_in(step);
    if (fits && step->hidden_count > 0 && av_buffer_make_writable(&fits) < 0)
        av_buffer_unref(&fits);
    for (const lf_rect *cells = hidden; fits && cells < hidden + step->hidden_count; cells++)
        for (int y = cells->y; y < cells->y + cells->h; y++)
            for (int x = cells->x, cell = y * step->across.length + x; x < cells->x + cells->w;
                 x++, cell++)
                ((matte_fit *)fits->data)[cell] =
                    (matte_fit){.offset = cells_of(request)->plain[cell]};
    return fits;
}

// The first pass of the distance transform in kernels/matte/steps.h: a sweep down and a sweep up.
static void find_background_in_columns(const uint8_t *restrict kinds, const matte_step *step,
                                       int16_t *restrict downs)
{
    const int columns = step->across.length, cells = cells_in(step);
    const int16_t none = (int16_t)rows_beyond_reach(*step);
    for (int cell = 0; cell < columns; cell++)
        downs[cell] = (int16_t)(kinds[cell] == MATTE_BACKGROUND ? 0 : none);
    for (int row = columns; row < cells; row += columns) {
        for (int cell = row; cell < row + columns; cell++) {
            const int16_t above = downs[cell - columns],
                          own = (int16_t)(above <= 0 && above - 1 > -none ? above - 1 : none);
            downs[cell] = (int16_t)(kinds[cell] == MATTE_BACKGROUND ? 0 : own);
        }
    }
    for (int row = cells - 2 * columns; row >= 0; row -= columns) {
        for (int cell = row; cell < row + columns; cell++) {
            const int16_t own = downs[cell], below = (int16_t)(downs[cell + columns] + 1);
            const bool is_nearer = (below > 0) & (below < FFABS(own));
            downs[cell] = (int16_t)(is_nearer ? below : own);
        }
    }
}

// Most of a row's flagged cells lie deep inside a person. Clearing their flags spares the search.
static void unflag_out_of_reach(uint8_t *flags, const int16_t *downs, matte_step step)
{
    const int columns = step.across.length, none = rows_beyond_reach(step),
              reach = MIRROR_REACH / step.distance_across;
    for (int first = 0, end = 0; first < columns; first = ++end) {
        while (end < columns && downs[end] == none)
            end++;
        if (end - first > 2 * reach)
            memset(&flags[first + reach], 0, (size_t)(end - first - 2 * reach));
    }
}

// Clears the flags of the cells that stay as they are.
static AVBufferRef *make_mirror_offsets(const uint8_t *kinds, matte_step step, uint8_t *flags)
{
    const size_t cells = (size_t)cells_in(&step);
    int16_t *downs = av_malloc(cells * sizeof *downs);
    AVBufferRef *made = downs ? av_buffer_allocz(cells * sizeof(mirror_offset)) : NULL;
    if (made)
        find_background_in_columns(kinds, &step, downs);
    for (int y = 0, cell = 0; made && y < step.down.length; y++) {
        unflag_out_of_reach(&flags[cell], &downs[cell], step);
        for (int x = 0; x < step.across.length; x++, cell++) {
            if (!flags[cell])
                continue;
            const mirror_offset offset = mirror_offset_of(kinds, downs, step, x, y);
            ((mirror_offset *)made->data)[cell] = offset;
            flags[cell] = offset.right || offset.down;
        }
    }
    av_free(downs);
    return made;
}

// Columns, or rows, whose samples of chroma have their first and their last pixel in the same
// cells.
typedef struct {
    int begin, cells[2];
} run;

typedef LF_LIST(run) runs;

// It appends one more run, whose `begin` marks the end.
static bool list_runs(runs *list, matte_axis axis, int begin, int end, int shift, lf_error *error)
{
    bool ok = true;
    for (int i = begin; ok && i < end; i += 1 << shift) {
        const run own = {
            i, {matte_place(axis, i) >> MATTE_BITS, matte_place(axis, i + shift) >> MATTE_BITS}};
        ok = (i > begin &&
              memcmp(own.cells, list->items[list->count - 1].cells, sizeof own.cells) == 0) ||
             lf_list_push(list, own, error);
    }
    return ok && lf_list_push(list, (run){.begin = end}, error);
}

static void append_span(lf_table *table, int begin, int end, const void *box)
{
    int *span = &table->items[table->count];
    span[SPAN_BEGIN] = begin;
    span[SPAN_END] = end;
    memcpy(&span[SPAN_BOX], box, (SPAN_SIZE - SPAN_BOX) * sizeof *span);
    table->count += SPAN_SIZE;
}

// `flags` has one for each cell in which the step applies.
static void append_row(lf_table *table, const uint8_t *flags, int pitch, const run *row,
                       const runs *columns, const void *box)
{
    uint8_t either[2 * MATTE_SIDE];
    for (int x = 0; x < pitch; x++)
        either[x] = flags[row->cells[0] * pitch + x] | flags[row->cells[1] * pitch + x];
    char applies[LF_MAX_SIDE + 1];
    const size_t last = (size_t)columns->count - 1;
    for (size_t i = 0; i < last; i++)
        applies[i] =
            (char)('0' + (either[columns->items[i].cells[0]] | either[columns->items[i].cells[1]]));
    applies[last] = '\0';
    int *count = &table->items[table->count++];
    *count = 0;
    for (const char *at = applies; (at = strchr(at, '1')); ++*count) {
        const int begin = columns->items[at - applies].begin;
        at += strspn(at, "1");
        append_span(table, begin, columns->items[at - applies].begin, box);
    }
}

// Appends the step's rows, which all share an empty list so far.
static bool append_empty_rows(lf_table *table, const lf_span_request *request, lf_error *error)
{
    const int first = table->count, count = lf_plane_height(request->format, 1);
    if (!lf_list_reserve(table, count + 1, error))
        return false;
    table->items[TABLE_STEP(request->index) + STEP_ROWS] = first;
    for (int i = 0; i <= count; i++)
        table->items[table->count++] = i < count ? first + count : 0;
    return true;
}

// Those rows of pixels get the list that is appended next.
static void assign_rows(lf_table *table, const lf_span_request *request, int top, int bottom)
{
    const int rows = table->items[TABLE_STEP(request->index) + STEP_ROWS],
              shift = request->format->shift_y;
    for (int y = top; y < bottom; y += 1 << shift)
        table->items[rows + (y >> shift)] = table->count;
}

static bool append_flagged(lf_table *table, const lf_span_request *request, const matte_step *step,
                           const uint8_t *flags, lf_rect within, const void *box, lf_error *error)
{
    const lf_format *format = request->format;
    runs columns = {0}, rows = {0};
    bool ok =
        list_runs(&columns, step->across, within.x, within.x + within.w, format->shift_x, error) &&
        list_runs(&rows, step->down, within.y, within.y + within.h, format->shift_y, error);
    for (int i = 0; ok && i < rows.count - 1; i++) {
        assign_rows(table, request, rows.items[i].begin, rows.items[i + 1].begin);
        if ((ok = lf_list_reserve(table, 1 + columns.count * SPAN_SIZE, error)))
            append_row(table, flags, step->across.length, &rows.items[i], &columns, box);
    }
    free(columns.items);
    free(rows.items);
    return ok;
}

static bool append_whole(lf_table *table, const lf_span_request *request, lf_rect within,
                         const void *box, lf_error *error)
{
    if (!lf_list_reserve(table, 1 + SPAN_SIZE, error))
        return false;
    assign_rows(table, request, within.y, within.y + within.h);
    table->items[table->count++] = within.w > 0;
    append_span(table, within.x, within.x + within.w, box);
    return true;
}

static void flag_cells(uint8_t *restrict flags, const uint8_t *restrict kinds, matte_step step)
{
    const uint8_t pure = step.kinds >> MATTE_PERSON & 1       ? MATTE_PERSON
                         : step.kinds >> MATTE_BACKGROUND & 1 ? MATTE_BACKGROUND
                                                              : MATTE_EDGE;
    for (int cell = 0; cell < cells_in(&step); cell++)
        flags[cell] = (kinds[cell] == MATTE_EDGE) | (kinds[cell] == pure);
}

bool lf_matte_append_step(lf_table *table, const lf_span_request *request, lf_rect within,
                          const void *box, lf_error *error)
{
    const int index = request->index, place = table->count;
    const unsigned traits = request->chain->steps[index].filter->traits;
    matte_step step;
    if (!describe_step(table, request, &step, error) || !append_empty_rows(table, request, error))
        return false;
    if (!request->matte) {
        table->items[TABLE_STEP(index) + STEP_MATTE] = place;
        return append_whole(table, request, within, box, error);
    }
    uint8_t flags[MATTE_MOST_CELLS];
    flag_cells(flags, cells_of(request)->kinds, step);
    if (traits & LF_SERVES_MATTE) {
        const lf_rect *hidden = (const lf_rect *)((const matte_step *)&table->items[place] + 1);
        const lf_prepared asset = {
            .data = traits & LF_BLENDS
                        ? make_fits(request, &step, hidden)
                        : make_mirror_offsets(cells_of(request)->kinds, step, flags)};
        if (!(asset.data || lf_fail_memory(error)) ||
            !lf_table_add_asset(table, index, &table->items[TABLE_STEP(index) + STEP_ARGUMENTS],
                                asset, error))
            return false;
    }
    return append_flagged(table, request, &step, flags, within, box, error);
}
