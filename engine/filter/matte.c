#include "filter/matte.h"

#include "filter/chain.h"

enum { LAST_CELL = MATTE_SIDE - 1, FAR = 8 * MATTE_SIDE };

static const lf_matte *matte_of(const lf_span_request *request)
{
    return (const lf_matte *)request->matte->data;
}

static lf_axis source_axis(const lf_span_request *request, bool across)
{
    return lf_chain_source_axis(request->chain, request->index, request->format, across);
}

// In the source's pixels.
static double cell_length(const lf_span_request *request, bool across)
{
    return (double)(across ? request->format->width : request->format->height) / MATTE_SIDE;
}

static matte_axis axis_to_grid(const lf_span_request *request, bool across)
{
    const lf_axis axis = source_axis(request, across);
    const double length = cell_length(request, across);
    return (matte_axis){
        (int)lround(ldexp((axis.origin + axis.step / 2) / length - 0.5, MATTE_BITS)),
        (int)lround(ldexp(axis.step / length, MATTE_BITS))};
}

static matte_axis axis_to_source(const lf_span_request *request, bool across)
{
    const lf_axis axis = source_axis(request, across);
    return (matte_axis){(int)lround(ldexp(axis.origin + axis.step / 2, 16)),
                        (int)lround(ldexp(axis.step, 16))};
}

// The fitted edge follows the source's colours, and so could redraw what an earlier step has
// hidden. Around the regions, the plain mask is used instead.
static bool make_fits(const lf_span_request *request, lf_prepared *asset, lf_error *error)
{
    lf_chain earlier = *request->chain;
    earlier.count = request->index;
    const int count = lf_chain_hides_hits(&earlier) ? request->regions->count : 0;
    int pad = 0;
    for (int i = 0; i < earlier.count; i++)
        pad = FFMAX(pad, earlier.steps[i].pad);
    if (!(asset->data = av_buffer_ref(request->matte)))
        return lf_fail_memory(error);
    asset->data->size = sizeof(matte_fit) * LF_MATTE_CELLS;
    if (count > 0 && av_buffer_make_writable(&asset->data) < 0)
        return lf_fail_memory(error);
    const double width = cell_length(request, true), height = cell_length(request, false);
    for (int i = 0; i < count; i++) {
        const lf_region *region = &request->regions->items[i];
        const lf_rect box = lf_rect_grow(region->bounds, pad + (int)lf_region_doubt(region) + 2);
        const lf_rect cells =
            lf_rect_intersect(lf_rect_grow((lf_rect){(int)(box.x / width), (int)(box.y / height),
                                                     (int)(box.w / width), (int)(box.h / height)},
                                           3),
                              (lf_rect){0, 0, MATTE_SIDE, MATTE_SIDE});
        for (int y = cells.y; y < cells.y + cells.h; y++)
            for (int cell = y * MATTE_SIDE + cells.x; cell < y * MATTE_SIDE + cells.x + cells.w;
                 cell++)
                ((matte_fit *)asset->data->data)[cell] =
                    (matte_fit){.offset = matte_of(request)->plain[cell]};
    }
    return true;
}

// Leads from a cell to the nearest cell of pure background.
typedef struct {
    int16_t right, down;
} cell_offset;

typedef struct {
    cell_offset *offsets;
    float width, height; // of a cell, in the pixels that the step gets
} distance_field;

static float square_length(const distance_field *self, cell_offset own)
{
    const float across = self->width * (float)own.right, down = self->height * (float)own.down;
    return across * across + down * down;
}

// One pass of a vector distance transform: each cell takes over the offset of the neighbour before
// it in its row or its column, if that leads to a nearer cell.
static void sweep(const distance_field *self, int direction)
{
    const int first = direction > 0 ? 0 : LAST_CELL;
    for (int y = first; y >= 0 && y <= LAST_CELL; y += direction) {
        for (int x = first; x >= 0 && x <= LAST_CELL; x += direction) {
            cell_offset *own = &self->offsets[y * MATTE_SIDE + x];
            if (!own->right && !own->down)
                continue;
            const cell_offset beside =
                                  x == first
                                      ? *own
                                      : (cell_offset){(int16_t)(own[-direction].right - direction),
                                                      own[-direction].down},
                              above =
                                  y == first
                                      ? *own
                                      : (cell_offset){own[-direction * MATTE_SIDE].right,
                                                      (int16_t)(own[-direction * MATTE_SIDE].down -
                                                                direction)};
            const cell_offset better =
                square_length(self, beside) < square_length(self, above) ? beside : above;
            if (square_length(self, better) < square_length(self, *own))
                *own = better;
        }
    }
}

// How far a built-in filter that hides reads around its pixel.
static double reach_of(const lf_step *step, const lf_format *format)
{
    if (step->filter->traits & LF_WEIGHTED)
        return 3 * lf_step_value(step, "sigma");
    return step->values[0] > 0 ? step->values[0] : FFMAX(lf_matte_box_side(format) / 2, 8);
}

// Doubling an offset leads to the mirror image, which flickers less than a repeated edge.
static bool make_mirror_offsets(const lf_span_request *request, lf_prepared *asset, uint8_t *cells,
                                lf_error *error)
{
    if (!(asset->data = av_buffer_alloc(sizeof(cell_offset) * LF_MATTE_CELLS)))
        return lf_fail_memory(error);
    const uint8_t *kinds = matte_of(request)->kinds;
    const distance_field self = {
        (cell_offset *)asset->data->data,
        (float)(cell_length(request, true) / source_axis(request, true).step),
        (float)(cell_length(request, false) / source_axis(request, false).step)};
    for (int cell = 0; cell < LF_MATTE_CELLS; cell++)
        self.offsets[cell] =
            kinds[cell] == LF_MATTE_BACKGROUND ? (cell_offset){0, 0} : (cell_offset){FAR, FAR};
    sweep(&self, 1);
    sweep(&self, -1);
    // The step reads around the edge too, which is some cells wide.
    const double reach = reach_of(&request->chain->steps[request->index + 1], request->format) +
                         5 * fmaxf(fabsf(self.width), fabsf(self.height));
    for (int cell = 0; cell < LF_MATTE_CELLS; cell++) {
        const cell_offset own = self.offsets[cell];
        cells[cell] = (own.right || own.down) && abs(own.right) < MATTE_SIDE &&
                      (kinds[cell] == LF_MATTE_EDGE || square_length(&self, own) <= reach * reach);
        if (!cells[cell])
            continue;
        const int x = cell % MATTE_SIDE + 2 * own.right, y = cell / MATTE_SIDE + 2 * own.down;
        const float times = lf_rect_contains((lf_rect){0, 0, MATTE_SIDE, MATTE_SIDE}, x, y) &&
                                    kinds[y * MATTE_SIDE + x] == LF_MATTE_BACKGROUND
                                ? 2
                                : 1;
        self.offsets[cell] = (cell_offset){
            (int16_t)av_clipf(times * self.width * (float)own.right, -LF_MAX_SIDE, LF_MAX_SIDE),
            (int16_t)av_clipf(times * self.height * (float)own.down, -LF_MAX_SIDE, LF_MAX_SIDE)};
    }
    return true;
}

bool lf_matte_prepare(const lf_span_request *request, matte_parameter *argument, lf_prepared *asset,
                      uint8_t *cells, lf_error *error)
{
    const lf_step *step = &request->chain->steps[request->index];
    const unsigned traits = step->filter->traits;
    const uint8_t *kinds = matte_of(request)->kinds,
                  other = step->on == LF_ON_PERSON ? LF_MATTE_BACKGROUND : LF_MATTE_PERSON;
    if (traits & LF_SERVES_MATTE)
        *argument = (matte_parameter){.across = axis_to_grid(request, true),
                                      axis_to_grid(request, false),
                                      axis_to_source(request, true),
                                      axis_to_source(request, false),
                                      step->on == LF_ON_PERSON};
    if (traits & LF_CLEARS)
        return make_mirror_offsets(request, asset, cells, error);
    const bool blends = traits & LF_BLENDS;
    for (int cell = 0; cell < LF_MATTE_CELLS; cell++)
        cells[cell] = (kinds[cell] == LF_MATTE_EDGE) | (!blends & (kinds[cell] != other));
    return !blends || make_fits(request, asset, error);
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

static void append_row(lf_table *table, const uint8_t *cells, const run *row, const runs *columns,
                       const void *box)
{
    uint8_t either[MATTE_SIDE];
    for (int x = 0; x < MATTE_SIDE; x++)
        either[x] = cells[row->cells[0] * MATTE_SIDE + x] | cells[row->cells[1] * MATTE_SIDE + x];
    char applies[LF_MAX_SIDE + 1];
    const size_t last = (size_t)columns->count - 1;
    for (size_t i = 0; i < last; i++)
        applies[i] =
            (char)('0' + (either[columns->items[i].cells[0]] | either[columns->items[i].cells[1]]));
    applies[last] = '\0';
    int *count = &table->items[table->count++];
    *count = 0;
    for (const char *at = applies; (at = strchr(at, '1')); ++*count) {
        int *span = &table->items[table->count];
        span[SPAN_BEGIN] = columns->items[at - applies].begin;
        at += strspn(at, "1");
        span[SPAN_END] = columns->items[at - applies].begin;
        memcpy(&span[SPAN_BOX], box, (SPAN_SIZE - SPAN_BOX) * sizeof *span);
        table->count += SPAN_SIZE;
    }
}

bool lf_matte_append_spans(lf_table *table, const lf_span_request *request, lf_rect within,
                           const void *box, lf_error *error)
{
    const lf_format *format = request->format;
    const int first = table->count, count = lf_plane_height(format, 1);
    runs columns = {0}, rows = {0};
    bool ok = list_runs(&columns, axis_to_grid(request, true), within.x, within.x + within.w,
                        format->shift_x, error) &&
              list_runs(&rows, axis_to_grid(request, false), within.y, within.y + within.h,
                        format->shift_y, error) &&
              lf_list_reserve(table, count + 1, error);
    // Rows outside share an empty list.
    for (int i = 0; ok && i <= count; i++)
        table->items[table->count++] = i < count ? first + count : 0;
    for (int i = 0; ok && i < rows.count - 1; i++) {
        for (int y = rows.items[i].begin; y < rows.items[i + 1].begin; y += 1 << format->shift_y)
            table->items[first + (y >> format->shift_y)] = table->count;
        if ((ok = lf_list_reserve(table, 1 + columns.count * SPAN_SIZE, error)))
            append_row(table, request->cells, &rows.items[i], &columns, box);
    }
    free(columns.items);
    free(rows.items);
    return ok;
}
