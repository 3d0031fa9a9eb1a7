#include "search/opencl/transform_search.h"

#include "search/opencl/device_pattern.h"

#include <float.h>

// What one launch writes, unless one pair is larger. It stays in a large cache until the next reads
// it.
static const size_t batch_bytes = 24 << 20;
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
                lf_gpu_tiling_choose(commands->device, family, positions_of(search, family), false),
                lf_gpu_tiling_choose(commands->device, family, reach, true)}};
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
        for (int tiling = 0; tiling < LF_GPU_TILINGS; tiling++) {
            lf_gpu_tiling_free(&search->families[i].tilings[tiling]);
            free(search->families[i].patches[tiling].items);
        }
    }
    free(search->families);
    free(search->members.items);
    free(search->tiles.items);
}

// For one pattern, shared among several launches.
static double pair_ms(const lf_transform_search *self, const lf_gpu_tiling *tiling)
{
    const lf_search_tuning *tuning = self->layer->program->tuning;
    return lf_gpu_tiling_work(tiling->tile, 2, 1) * tuning->products_per_point /
           tuning->products_per_ms;
}

bool lf_transform_search_plan(lf_transform_search *search, int family, const lf_cells *cells,
                              double *work, lf_error *error)
{
    lf_transform_family *own = &search->families[family];
    *work = INFINITY;
    for (int i = 0; i < LF_GPU_TILINGS; i++) {
        const lf_gpu_tiling *tiling = &own->tilings[i];
        if (!tiling->tile.width || pair_ms(search, tiling) > LF_LONGEST_LAUNCH_MS)
            continue;
        if (!lf_cells_cover(cells, CHANGE_SIDE, positions_of(search, own->family), tiling->step,
                            &own->patches[i], error))
            return false;
        const double needed =
            lf_gpu_tiling_work(tiling->tile, own->patches[i].count, own->family->count);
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
static void transform_forward(lf_transform_search *self, const lf_gpu_tiling *tiling, cl_mem tiles,
                              int first, int count, cl_mem spectra, int target)
{
    const lf_gpu_layer *layer = self->layer;
    const lf_search_program *program = layer->program;
    const float scale = (float)(1.0 / tiling->tile.width / tiling->tile.height);
    lf_gpu_pass_launch(&tiling->rows, program->commands, program->forward_rows, count,
                       LF_ARGUMENTS(LF_PASS_ARGUMENTS(&tiling->rows), LF_MEMORY(layer->levels),
                                    LF_INT(layer->pitch), LF_MEMORY(tiles),
                                    LF_MEMORY(self->weights), LF_MEMORY(self->member_table),
                                    LF_INT(first), LF_FLOAT(scale), LF_MEMORY(self->rows.memory)));
    lf_gpu_pass_launch(&tiling->columns, program->commands, program->forward_columns, count,
                       LF_ARGUMENTS(LF_PASS_ARGUMENTS(&tiling->columns),
                                    LF_MEMORY(self->rows.memory), LF_MEMORY(spectra),
                                    LF_INT(target)));
}

static cl_mem spectra_of(lf_transform_search *self, lf_transform_family *own, int batch)
{
    lf_commands *commands = self->layer->program->commands;
    const lf_gpu_tiling *tiling = &own->tilings[own->chosen];
    const int count = own->family->count;
    const size_t bytes = lf_gpu_tile_bytes(tiling) * (size_t)count;
    cl_mem spectra = own->spectra[own->chosen];
    if (spectra)
        return spectra;
    if (self->kept_bytes + bytes <=
        FFMIN(most_kept_bytes, commands->device->info.memory_bytes / kept_share)) {
        spectra = own->spectra[own->chosen] = lf_cl_buffer(commands, bytes, NULL);
        self->kept_bytes += bytes;
    } else {
        lf_cl_reserve(commands, &self->passing_spectra, bytes);
        spectra = self->passing_spectra.memory;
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
    const lf_gpu_tiling *tiling = &own->tilings[own->chosen];
    const lf_size tile = tiling->tile;
    const cl_int4 range = {{batch.first_tile, batch.pairs, batch.first}};
    const int count = batch.pairs * batch.count,
              items_down = lf_divide_up(tiling->step.height, SIFT_ROWS);
    lf_gpu_pass_launch(&tiling->columns, program->commands, program->inverse_columns, count,
                       LF_ARGUMENTS(LF_PASS_ARGUMENTS(&tiling->columns),
                                    LF_MEMORY(self->tile_table.memory), {sizeof range, &range},
                                    LF_MEMORY(self->spectra.memory), LF_MEMORY(spectra),
                                    LF_MEMORY(self->rows.memory)));
    lf_gpu_pass_launch(&tiling->rows, program->commands, program->inverse_rows, count,
                       LF_ARGUMENTS(LF_PASS_ARGUMENTS(&tiling->rows),
                                    LF_MEMORY(self->tile_table.memory), {sizeof range, &range},
                                    LF_MEMORY(self->rows.memory)));
    // The twentieth covers the floats with which a key is then worked out.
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
    lf_gpu_tiling *tiling = &own->tilings[own->chosen];
    if (!lf_gpu_tiling_prepare(tiling, commands, error))
        return false;
    const size_t bytes = lf_gpu_tile_bytes(tiling);
    const int pairs = pairs_of(own), members = own->family->count;
    const double ms = pair_ms(self, tiling);
    const double fitting =
        fmin((double)batch_bytes / (double)bytes, LF_LONGEST_LAUNCH_MS / fmax(ms, DBL_EPSILON));
    const int room = av_clip((int)fitting, 1, pairs * members);
    lf_cl_reserve(commands, &self->rows, (size_t)room * bytes);
    lf_cl_reserve(commands, &self->spectra, (size_t)FFMIN(room, pairs) * bytes);
    cl_mem spectra = spectra_of(self, own, room);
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
