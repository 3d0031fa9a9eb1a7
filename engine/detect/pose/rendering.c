#include "detect/pose/rendering.h"

enum { SHORTEST_CELL_SIDE = 8, MOSTLY_OPAQUE = 160, NOISE = 2, SHORT_BLUR = 6 };

// Or else any crisp edges would do for a faint template.
static const float least_clarity = 0.6F;

lf_warp lf_sketch_to_pose(const lf_template *image, lf_size size)
{
    return lf_warp_scaling((double)image->width / size.width, (double)image->height / size.height,
                           (lf_point){-image->width / 2.0, -image->height / 2.0});
}

typedef struct {
    lf_rendering *rendering;
    lf_sketch sketch;
    lf_warp to_pose;
    bool takes_rim;
} renderer;

static bool list_edges(const renderer *self, lf_error *error)
{
    lf_rendering *rendering = self->rendering;
    int count = 0;
    for (int y = -1; y <= self->sketch.size.height; y++) {
        for (int x = -1; x <= self->sketch.size.width; x++) {
            const lf_direction own = lf_sketch_direction(&self->sketch, x, y);
            const float length = lf_direction_length(own);
            if (length < LF_SHORTEST_EDGE)
                continue;
            const int lane = count++ % LF_CHUNK;
            if (lane == 0 && !lf_list_push(&rendering->edges, (lf_edge_chunk){0}, error))
                return false;
            lf_edge_chunk *chunk = &rendering->edges.items[rendering->edges.count - 1];
            const lf_point point = lf_warp_apply(&self->to_pose, (lf_point){x + 0.5, y + 0.5});
            chunk->x[lane] = (float)point.x;
            chunk->y[lane] = (float)point.y;
            chunk->cosine[lane] = own.cosine;
            chunk->sine[lane] = own.sine;
            chunk->length[lane] = length * fmaxf(own.clarity, least_clarity);
            rendering->edge_length += chunk->length[lane];
        }
    }
    return true;
}

static bool is_opaque(const lf_sketch *sketch, int x, int y)
{
    return lf_rect_contains((lf_rect){0, 0, sketch->size.width, sketch->size.height}, x, y) &&
           sketch->planes[LF_ALPHA][y * sketch->size.width + x] >= MOSTLY_OPAQUE;
}

static bool is_inner(const lf_sketch *sketch, int x, int y)
{
    return is_opaque(sketch, x, y) && is_opaque(sketch, x - 1, y) && is_opaque(sketch, x + 1, y) &&
           is_opaque(sketch, x, y - 1) && is_opaque(sketch, x, y + 1);
}

// In the picture, the outermost pixels are blended with a background that is not known. A thin
// template has little else.
static bool needs_rim(const lf_sketch *sketch)
{
    int opaque = 0, inner = 0;
    for (int y = 0; y < sketch->size.height; y++) {
        for (int x = 0; x < sketch->size.width; x++) {
            opaque += is_opaque(sketch, x, y);
            inner += is_inner(sketch, x, y);
        }
    }
    return 2 * inner < opaque;
}

// For each pixel of the sketch.
static float slope_at(const lf_sketch *sketch, int x, int y, int right, int down)
{
    const int before = is_opaque(sketch, x - right, y - down),
              after = is_opaque(sketch, x + right, y + down);
    const uint8_t *own = &sketch->planes[LF_LEVELS][y * sketch->size.width + x];
    const ptrdiff_t step = down * sketch->size.width + right;
    return (float)(own[after * step] - own[-before * step]) / (float)FFMAX(before + after, 1);
}

static void add_pixel(const renderer *self, lf_cell *cell, lf_pixel_chunk *chunk, int lane,
                      int column, int row)
{
    const lf_sketch *sketch = &self->sketch;
    const lf_point point = lf_warp_apply(&self->to_pose, (lf_point){column + 0.5, row + 0.5});
    const double x = chunk->x[lane] = (float)point.x, y = chunk->y[lane] = (float)point.y,
                 across = chunk->across[lane] =
                     slope_at(sketch, column, row, 1, 0) / (float)self->to_pose.m[0],
                 down = chunk->down[lane] =
                     slope_at(sketch, column, row, 0, 1) / (float)self->to_pose.m[4],
                 inwards = -(across * x + down * y);
    chunk->level[lane] =
        (float)(sketch->planes[LF_LEVELS][row * sketch->size.width + column] - 128);
    chunk->weight[lane] = 1;
    const double terms[LF_TERMS] = {across * x,         across * y, across,      down * x,
                                    down * y,           down,       inwards * x, inwards * y,
                                    chunk->level[lane], 1};
    for (int i = 0; i < LF_TERMS; i++)
        for (int j = 0; j < LF_TERMS; j++)
            cell->products[i][j] += terms[i] * terms[j];
}

static bool add_cell(const renderer *self, lf_rect area, lf_error *error)
{
    lf_rendering *rendering = self->rendering;
    lf_cell cell = {.first_chunk = rendering->pixels.count,
                    .outline = lf_warp_quad(&self->to_pose, lf_quad_of_rect(area))};
    int count = 0;
    for (int y = area.y; y < area.y + area.h; y++) {
        for (int x = area.x; x < area.x + area.w; x++) {
            if (!(self->takes_rim ? is_opaque : is_inner)(&self->sketch, x, y))
                continue;
            if (count % LF_CHUNK == 0 &&
                !lf_list_push(&rendering->pixels, (lf_pixel_chunk){0}, error))
                return false;
            add_pixel(self, &cell, &rendering->pixels.items[rendering->pixels.count - 1],
                      count++ % LF_CHUNK, x, y);
        }
    }
    cell.chunk_count = rendering->pixels.count - cell.first_chunk;
    const double *levels = cell.products[LF_TERM_LEVEL],
                 spread = count * levels[LF_TERM_LEVEL] - levels[LF_TERM_ONE] * levels[LF_TERM_ONE],
                 deviation = sqrt(fmax(spread, 0)) / FFMAX(count, 1);
    cell.weight = count * sqrt(fmax(deviation - NOISE, 0));
    rendering->cell_weight += cell.weight;
    rendering->pixel_count += count;
    return count == 0 || lf_list_push(&rendering->cells, cell, error);
}

static bool list_cells(renderer *self, lf_error *error)
{
    const lf_sketch *sketch = &self->sketch;
    const lf_rect core = lf_opaque_bounds(sketch->planes[LF_ALPHA], sketch->size.width,
                                          sketch->size.height, MOSTLY_OPAQUE);
    const int columns = av_clip(core.w / SHORTEST_CELL_SIDE, 1, LF_CELLS_A_SIDE),
              rows = av_clip(core.h / SHORTEST_CELL_SIDE, 1, LF_CELLS_A_SIDE);
    self->takes_rim = needs_rim(sketch);
    bool ok = true;
    for (int i = 0; ok && i < columns * rows; i++) {
        const int left = core.w * (i % columns) / columns, top = core.h * (i / columns) / rows;
        ok = add_cell(self,
                      (lf_rect){core.x + left, core.y + top,
                                core.w * (i % columns + 1) / columns - left,
                                core.h * (i / columns + 1) / rows - top},
                      error);
    }
    return ok;
}

lf_rendering *lf_rendering_create(const lf_template *image, double scale, int blur,
                                  bool is_first_level, const lf_search_options *options,
                                  lf_error *error)
{
    renderer self = {.rendering = lf_alloc(1, sizeof *self.rendering, error)};
    bool ok = self.rendering && lf_sketch_init(&self.sketch, image, scale, error);
    const int length = (blur + LF_BLUR_DIRECTIONS - 1) / LF_BLUR_DIRECTIONS * SHORT_BLUR;
    const double direction = (blur - 1) * M_PI / LF_BLUR_DIRECTIONS;
    ok = ok && (!blur || lf_sketch_blur(
                             &self.sketch,
                             (lf_point){length * cos(direction), length * sin(direction)}, error));
    if (ok) {
        self.to_pose = lf_sketch_to_pose(image, self.sketch.size);
        const bool has_edges = options->method == LF_SHAPE;
        ok = (!has_edges || (lf_sketch_add_directions(&self.sketch, true, is_first_level, error) &&
                             list_edges(&self, error))) &&
             ((has_edges && !lf_search_gives_corners(options)) || list_cells(&self, error));
        self.rendering->sharp_pixel_count =
            self.rendering->pixel_count / (1 + (double)length / SHORT_BLUR);
    }
    lf_sketch_free(&self.sketch);
    if (!ok)
        lf_rendering_destroy(self.rendering);
    return ok ? self.rendering : NULL;
}

void lf_rendering_destroy(lf_rendering *rendering)
{
    if (!rendering)
        return;
    free(rendering->edges.items);
    free(rendering->pixels.items);
    free(rendering->cells.items);
    free(rendering);
}
