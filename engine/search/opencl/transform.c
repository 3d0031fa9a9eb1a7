#include "search/opencl/transform.h"

#include "search/fft.h"

#include <float.h>

// The transforms of a tile in one direction.
typedef struct {
    lf_fft fft;
    cl_mem stages, twiddles;
    int lines;       // that a tile has in this direction
    int group_lines; // of those, for one work group
} fft_pass;

typedef struct {
    lf_size tile, step; // zeros if the patterns are too large
    fft_pass rows, columns;
} fft_tiling;

// A family has one tiling for all positions, and one for those that a small change reaches.
enum { TILINGS = 2 };

struct lf_transform_family {
    const lf_family *family;
    int first_member;
    fft_tiling tilings[TILINGS];
    cl_mem spectra[TILINGS]; // of the members, if there was room to keep them
    lf_rects patches[TILINGS];
    int chosen, first_tile;
};

// Lengths are multiples of the first, so that no stage has radix 2 and lines come in whole groups.
enum { LENGTH_UNIT = 32, LONGEST_LINE = 2048, GROUP_ELEMENTS = 1024, MOST_GROUP_LINES = 16 };

// The work of a point of the forward transform, where one of the inverse with its sifting is 1.
static const double forward_work = 0.7;
// The part of that work which is the same for any length, and a typical number of stages.
static const double fixed_stages = 12, usual_stages = 10;

static size_t local_bytes(int elements)
{
    return (size_t)(elements + (elements >> FFT_GAP_SHIFT)) * sizeof(cl_float4);
}

// Of so many tiles and patterns, in points that go through the inverse transform and the sifting.
static double tiling_work(lf_size tile, int tiles, int patterns)
{
    const double stages = lf_fft_cost(tile.width) + lf_fft_cost(tile.height) + fixed_stages;
    return (double)tile.width * tile.height * lf_divide_up(tiles, 2) * (forward_work + patterns) *
           stages / (usual_stages + fixed_stages);
}

static int longest_line(const lf_device *device)
{
    int length = LONGEST_LINE;
    // Some drivers keep a little for themselves.
    while (length > 0 && local_bytes(length) + 1024 > device->info.local_memory_bytes)
        length -= LENGTH_UNIT;
    return length < GROUP_ELEMENTS ? 0 : length;
}

// The one with the least work for a patch of so many positions.
static fft_tiling choose_tiling(const lf_device *device, const lf_family *family, lf_size patch,
                                bool in_one_tile)
{
    const int longest = longest_line(device);
    const lf_size least = {family->largest.width + 1 + (in_one_tile ? patch.width : 1),
                           family->largest.height + 1 + (in_one_tile ? patch.height : 1)};
    fft_tiling best = {0};
    double least_work = INFINITY;
    for (int width = lf_fft_length_from(least.width, LENGTH_UNIT); width <= longest;
         width = lf_fft_length_from(width + 1, LENGTH_UNIT)) {
        for (int height = lf_fft_length_from(least.height, LENGTH_UNIT); height <= longest;
             height = lf_fft_length_from(height + 1, LENGTH_UNIT)) {
            const lf_size tile = {width, height}, step = lf_tile_step(tile, family->largest);
            const double work = tiling_work(tile, lf_tiles_for(patch, step), family->count);
            if (work < least_work) {
                best = (fft_tiling){.tile = tile, .step = step};
                least_work = work;
            }
        }
    }
    return best;
}

static bool prepare_pass(fft_pass *self, lf_commands *commands, int length, int lines,
                         lf_error *error)
{
    self->lines = lines;
    for (self->group_lines = MOST_GROUP_LINES;
         self->group_lines > 1 && self->group_lines * length > GROUP_ELEMENTS;)
        self->group_lines /= 2;
    if (!lf_fft_init(&self->fft, length, LF_FFT_RADIX_8, error))
        return false;
    cl_int4 stages[LF_MOST_FFT_STAGES];
    cl_float2 twiddles[LONGEST_LINE];
    int count = 0;
    for (int i = 0; i < self->fft.stage_count; i++) {
        const lf_fft_stage *stage = &self->fft.stages[i];
        const int spacing = stage->length / stage->radix, legs = stage->radix - 1;
        stages[i] = (cl_int4){
            {stage->radix, spacing, count, lf_divide_up(1 << FFT_RECIPROCAL_SHIFT, spacing)}};
        for (int leg = 0; leg < legs; leg++)
            for (ptrdiff_t butterfly = 0; butterfly < spacing; butterfly++)
                memcpy(&twiddles[count++], &stage->twiddles[2 * (butterfly * legs + leg)],
                       sizeof *twiddles);
    }
    self->stages = lf_cl_buffer(commands, (size_t)self->fft.stage_count * sizeof *stages, stages);
    self->twiddles = lf_cl_buffer(commands, (size_t)count * sizeof *twiddles, twiddles);
    return true;
}

static bool prepare_tiling(fft_tiling *tiling, lf_commands *commands, lf_error *error)
{
    const lf_size tile = tiling->tile;
    return tiling->rows.lines ||
           (prepare_pass(&tiling->rows, commands, tile.width, tile.height / 2, error) &&
            prepare_pass(&tiling->columns, commands, tile.height, tile.width / 2, error));
}

// Over so many pairs of tiles.
static void launch_pass(const fft_pass *pass, lf_commands *commands, cl_kernel kernel, int pairs,
                        const lf_argument *arguments)
{
    // One for each butterfly of radix 8. A CPU runs them in turn, and is fastest with one.
    const int items = commands->device->info.is_gpu
                          ? lf_round_up(pass->group_lines * pass->fft.length / 8, 32)
                          : 1;
    lf_cl_launch_groups(commands, kernel, (lf_extent){pass->lines / pass->group_lines, pairs},
                        items, arguments);
}

double lf_transform_work(const lf_device *device, const lf_pattern *pattern, lf_size area)
{
    lf_family family = {0};
    lf_family_add(&family, 0, pattern);
    const lf_size positions = lf_family_positions(&family, area);
    const fft_tiling tiling = choose_tiling(device, &family, positions, false);
    return tiling.tile.width ? tiling_work(tiling.tile, lf_tiles_for(positions, tiling.step), 1)
                             : INFINITY;
}

// Of a pair.
static size_t tile_bytes_of(const fft_tiling *tiling)
{
    return (size_t)tiling->tile.width * (size_t)tiling->tile.height * 2 * sizeof(float);
}

// What every kernel of transform.cl begins with. The last is its local memory.
#define PASS_ARGUMENTS(pass)                                                                 \
    LF_MEMORY((pass)->stages), LF_MEMORY((pass)->twiddles),                                  \
        LF_VECTOR(cl_int4, (pass)->fft.stage_count, (pass)->fft.length, (pass)->group_lines, \
                  (pass)->lines),                                                            \
        ((lf_argument){local_bytes((pass)->group_lines * (pass)->fft.length), NULL})

// A launch writes this much at most, unless one pair is larger, so that it is still in the cache
// when the next launch reads it. Where that is less than a share of the device's memory, the memory
// is so fast that fewer launches gain more.
static const size_t least_batch_bytes = 24 << 20, batch_share = 400;
// Beyond this share of the device's memory, or that size, spectra are made again for each frame.
static const size_t kept_share = 8, most_kept_bytes = 768 << 20;

enum { SMALL_PATCH = 3 * CHANGE_SIDE, SUM_GROUPS_PER_UNIT = 4 };

typedef LF_LIST(cl_short) weight_list;

static bool add_member(lf_transform_search *self, int index, weight_list *weights,
                       lf_pieces *pieces, lf_error *error)
{
    const lf_pattern *pattern = &self->layer->program->plan->patterns[index];
    const int centre = (int)lround(lf_pattern_mean(pattern)),
              stride = lf_round_up(pattern->width, 8);
    const int64_t squares =
        pattern->squares - (2 * pattern->sum - pattern->count * centre) * centre;
    member own = {.squares = pattern->squares,
                  .count = (cl_uint)pattern->count,
                  .sum = (cl_uint)pattern->sum,
                  .index = index,
                  .width = pattern->width,
                  .height = pattern->height,
                  .centre = centre,
                  .first_weight = weights->count,
                  .stride = stride,
                  .first_piece = pieces->count,
                  .norm = (float)sqrt((double)squares)};
    if (!lf_list_reserve(weights, stride * pattern->height, error) ||
        !lf_add_pieces(pieces, pattern, self->layer->pitch, error))
        return false;
    for (int y = 0; y < pattern->height; y++) {
        for (int x = 0, i = y * pattern->width; x < stride; x++, i++) {
            const bool counts = x < pattern->width && (!pattern->mask || pattern->mask[i]);
            weights->items[weights->count++] = (cl_short)(counts ? pattern->levels[i] - centre : 0);
        }
    }
    own.piece_count = pieces->count - own.first_piece;
    return lf_list_push(&self->members, own, error);
}

static lf_size positions_of(const lf_transform_search *self, const lf_family *family)
{
    return lf_family_positions(family, self->layer->size);
}

bool lf_transform_search_init(lf_transform_search *search, const lf_gpu_layer *layer,
                              const lf_families *families, lf_error *error)
{
    lf_commands *commands = layer->program->commands;
    *search = (lf_transform_search){
        .layer = layer,
        .families = lf_alloc((size_t)families->count, sizeof *search->families, error)};
    weight_list weights = {0};
    lf_pieces pieces = {0};
    bool ok = search->families != NULL;
    for (; ok && search->family_count < families->count; search->family_count++) {
        const lf_family *family = &families->items[search->family_count];
        const lf_size reach = {family->largest.width + SMALL_PATCH,
                               family->largest.height + SMALL_PATCH};
        search->families[search->family_count] = (lf_transform_family){
            family, search->members.count,
            .tilings = {
                choose_tiling(commands->device, family, positions_of(search, family), false),
                choose_tiling(commands->device, family, reach, true)}};
        for (int i = 0; ok && i < family->count; i++)
            ok = add_member(search, family->members[i], &weights, &pieces, error);
    }
    if (ok) {
        search->member_table =
            lf_cl_buffer(commands, (size_t)search->members.count * sizeof(member), NULL);
        search->slots = lf_cl_buffer(commands, RECORD_SLOTS * sizeof(cl_uint), NULL);
        search->weights =
            lf_cl_buffer(commands, (size_t)weights.count * sizeof(cl_short), weights.items);
        search->pieces =
            lf_cl_buffer(commands, (size_t)pieces.count * sizeof(cl_int4), pieces.items);
    }
    free(weights.items);
    free(pieces.items);
    return ok;
}

void lf_transform_search_free(lf_transform_search *search)
{
    for (int i = 0; i < search->family_count; i++) {
        for (int tiling = 0; tiling < TILINGS; tiling++) {
            lf_fft_free(&search->families[i].tilings[tiling].rows.fft);
            lf_fft_free(&search->families[i].tilings[tiling].columns.fft);
            free(search->families[i].patches[tiling].items);
        }
    }
    free(search->families);
    free(search->members.items);
    free(search->tiles.items);
}

// The time for one pair of tiles and one pattern, over all of its launches.
static double pair_ms(const lf_transform_search *self, const fft_tiling *tiling)
{
    const lf_search_tuning *tuning = self->layer->program->tuning;
    return tiling_work(tiling->tile, 2, 1) * tuning->products_per_point / tuning->products_per_ms;
}

bool lf_transform_search_plan(lf_transform_search *search, int family, const lf_cells *cells,
                              double *work, lf_error *error)
{
    lf_transform_family *own = &search->families[family];
    *work = INFINITY;
    for (int i = 0; i < TILINGS; i++) {
        const fft_tiling *tiling = &own->tilings[i];
        if (!tiling->tile.width || pair_ms(search, tiling) > LF_LONGEST_LAUNCH_MS)
            continue;
        if (!lf_cells_cover(cells, CHANGE_SIDE, positions_of(search, own->family), tiling->step,
                            &own->patches[i], error))
            return false;
        const double needed = tiling_work(tiling->tile, own->patches[i].count, own->family->count);
        if (needed < *work) {
            *work = needed;
            own->chosen = i;
        }
    }
    return true;
}

static int pairs_of(const lf_transform_family *own)
{
    return lf_divide_up(own->patches[own->chosen].count, 2);
}

static cl_int4 vector_of(lf_rect rect)
{
    return (cl_int4){{rect.x, rect.y, rect.w, rect.h}};
}

static bool add_to_tables(lf_transform_search *self, lf_transform_family *own,
                          const double *min_scores, lf_error *error)
{
    const lf_search_plan *plan = self->layer->program->plan;
    for (int i = 0; i < own->family->count; i++) {
        member *entry = &self->members.items[own->first_member + i];
        entry->limit = (float)lf_key_limit(lf_plan_method(plan, entry->index),
                                           &plan->patterns[entry->index], min_scores[entry->index]);
    }
    const lf_rects *patches = &own->patches[own->chosen];
    own->first_tile = self->tiles.count;
    for (int i = 0; i < 2 * pairs_of(own); i++) {
        tile_place place = {0};
        if (i < patches->count)
            place = (tile_place){
                vector_of(lf_tile_around(patches->items[i], own->tilings[own->chosen].tile,
                                         self->layer->size)),
                vector_of(patches->items[i]), 0};
        if (!lf_list_push(&self->tiles, place, error))
            return false;
    }
    return true;
}

// Of `count` pairs of tiles from `first` on, or without `tiles` of so many members. The spectra
// begin at number `target` of the buffer.
static void transform_forward(lf_transform_search *self, const fft_tiling *tiling, cl_mem tiles,
                              int first, int count, cl_mem spectra, int target)
{
    const lf_gpu_layer *layer = self->layer;
    const lf_search_program *program = layer->program;
    const float scale = (float)(1.0 / tiling->tile.width / tiling->tile.height);
    launch_pass(&tiling->rows, program->commands, program->forward_rows, count,
                LF_ARGUMENTS(PASS_ARGUMENTS(&tiling->rows), LF_MEMORY(layer->levels),
                             LF_INT(layer->pitch), LF_MEMORY(tiles), LF_MEMORY(self->weights),
                             LF_MEMORY(self->member_table), LF_INT(first), LF_FLOAT(scale),
                             LF_MEMORY(self->rows.memory)));
    launch_pass(&tiling->columns, program->commands, program->forward_columns, count,
                LF_ARGUMENTS(PASS_ARGUMENTS(&tiling->columns), LF_MEMORY(self->rows.memory),
                             LF_MEMORY(spectra), LF_INT(target)));
}

static cl_mem spectra_of(lf_transform_search *self, lf_transform_family *own, int batch)
{
    lf_commands *commands = self->layer->program->commands;
    const fft_tiling *tiling = &own->tilings[own->chosen];
    const int count = own->family->count;
    const size_t bytes = tile_bytes_of(tiling) * (size_t)count;
    cl_mem spectra = own->spectra[own->chosen];
    if (spectra)
        return spectra;
    if (self->kept_bytes + bytes <=
        FFMIN(most_kept_bytes, commands->device->info.memory_bytes / kept_share)) {
        spectra = own->spectra[own->chosen] = lf_cl_buffer(commands, bytes, NULL);
        self->kept_bytes += bytes;
    } else {
        lf_cl_reserve(commands, &self->temporary_spectra, bytes);
        spectra = self->temporary_spectra.memory;
    }
    for (int first = 0; first < count; first += batch)
        transform_forward(self, tiling, NULL, own->first_member + first,
                          FFMIN(batch, count - first), spectra, first);
    return spectra;
}

typedef struct {
    int first_tile, pairs;
    int first, count; // of the family's members
} batch_range;

static void correlate(const lf_transform_search *self, const lf_transform_family *own,
                      cl_mem spectra, batch_range batch, const lf_records *records)
{
    const lf_gpu_layer *layer = self->layer;
    const lf_search_program *program = layer->program;
    const fft_tiling *tiling = &own->tilings[own->chosen];
    const lf_size tile = tiling->tile;
    const cl_int4 range = {{batch.first_tile, batch.pairs, batch.first}};
    const int count = batch.pairs * batch.count,
              items_down = lf_divide_up(tiling->step.height, SIFT_ROWS);
    launch_pass(&tiling->columns, program->commands, program->inverse_columns, count,
                LF_ARGUMENTS(PASS_ARGUMENTS(&tiling->columns), LF_MEMORY(self->tile_table.memory),
                             {sizeof range, &range}, LF_MEMORY(self->spectra.memory),
                             LF_MEMORY(spectra), LF_MEMORY(self->rows.memory)));
    launch_pass(&tiling->rows, program->commands, program->inverse_rows, count,
                LF_ARGUMENTS(PASS_ARGUMENTS(&tiling->rows), LF_MEMORY(self->tile_table.memory),
                             {sizeof range, &range}, LF_MEMORY(self->rows.memory)));
    // The extra 5% covers the rounding of the floats in which the kernel then compares.
    const double unit_error =
        1.05 * lf_correlation_error(&tiling->rows.fft, &tiling->columns.fft, ENERGY_UNIT, 1);
    lf_cl_launch(
        program->commands, program->sift_tiles,
        (lf_extent){tiling->step.width, 2 * count * items_down}, (lf_extent){64, 2},
        LF_ARGUMENTS(
            LF_MEMORY(layer->sum_integral), LF_MEMORY(layer->square_integral), LF_INT(layer->pitch),
            LF_VECTOR(cl_int2, layer->size.width, layer->size.height), LF_MEMORY(self->pieces),
            LF_MEMORY(self->member_table), LF_INT(batch.count), LF_MEMORY(self->tile_table.memory),
            LF_VECTOR(cl_int4, batch.first_tile, batch.pairs, own->first_member + batch.first,
                      items_down),
            LF_MEMORY(self->rows.memory), LF_VECTOR(cl_int2, tile.width, tile.height),
            LF_FLOAT((float)unit_error), LF_MEMORY(self->slots),
            LF_INT(lf_plan_method(program->plan, own->family->members[0]) == LF_SSD),
            LF_RECORD_ARGUMENTS(records)));
}

static bool search_family(lf_transform_search *self, lf_transform_family *own,
                          const lf_records *records, lf_error *error)
{
    lf_commands *commands = self->layer->program->commands;
    fft_tiling *tiling = &own->tilings[own->chosen];
    if (!prepare_tiling(tiling, commands, error))
        return false;
    const size_t bytes = tile_bytes_of(tiling);
    const int pairs = pairs_of(own), members = own->family->count;
    const double ms = pair_ms(self, tiling);
    const size_t batch_bytes =
        FFMAX(least_batch_bytes, commands->device->info.memory_bytes / batch_share);
    const double fitting =
        fmin((double)batch_bytes / (double)bytes, LF_LONGEST_LAUNCH_MS / fmax(ms, DBL_EPSILON));
    const int room = av_clip((int)fitting, 1, pairs * members);
    lf_cl_reserve(commands, &self->rows, (size_t)room * bytes);
    lf_cl_reserve(commands, &self->spectra, (size_t)FFMIN(room, pairs) * bytes);
    cl_mem spectra = spectra_of(self, own, room);
    lf_cl_begin_series(commands);
    for (int pair = 0; pair < pairs; pair += room) {
        batch_range batch = {own->first_tile + 2 * pair, FFMIN(room, pairs - pair), 0, 0};
        transform_forward(self, tiling, self->tile_table.memory, batch.first_tile, batch.pairs,
                          self->spectra.memory, 0);
        for (; batch.first < members; batch.first += batch.count) {
            batch.count = FFMIN(room / batch.pairs, members - batch.first);
            lf_cl_pace(commands, ms * batch.pairs * batch.count);
            correlate(self, own, spectra, batch, records);
        }
    }
    lf_cl_end_series(commands);
    return true;
}

bool lf_transform_search_run(lf_transform_search *search, const bool *wanted,
                             const double *min_scores, const lf_records *records,
                             uint32_t most_unsummed, lf_error *error)
{
    const lf_gpu_layer *layer = search->layer;
    lf_commands *commands = layer->program->commands;
    search->tiles.count = 0;
    for (int i = 0; i < search->family_count; i++)
        if (wanted[i] && !add_to_tables(search, &search->families[i], min_scores, error))
            return false;
    if (search->tiles.count == 0)
        return true;
    const size_t tile_bytes = (size_t)search->tiles.count * sizeof(tile_place);
    lf_cl_reserve(commands, &search->tile_table, tile_bytes);
    lf_cl_write(commands, search->tile_table.memory, 0, tile_bytes, search->tiles.items);
    lf_cl_write(commands, search->member_table, 0, (size_t)search->members.count * sizeof(member),
                search->members.items);
    for (int i = 0; i < search->family_count; i++)
        if (wanted[i] && !search_family(search, &search->families[i], records, error))
            return false;
    const lf_device_info *device = &commands->device->info;
    lf_cl_launch_groups(
        commands, layer->program->sum_products,
        (lf_extent){device->compute_units * SUM_GROUPS_PER_UNIT, 1}, device->is_gpu ? SUM_GROUP : 1,
        LF_ARGUMENTS(LF_MEMORY(layer->levels), LF_INT(layer->pitch), LF_MEMORY(search->weights),
                     LF_MEMORY(search->member_table), LF_MEMORY(search->slots),
                     LF_RECORD_ARGUMENTS(records), LF_INT((cl_int)most_unsummed)));
    return true;
}
