#include "infer/fusion.h"

#include <libavutil/common.h>

// In place of a layer's number, where the users of a layer differ.
enum { SEVERAL = -1 };

// A convolution's work items are few and busy, so they load their input through no larger window.
enum { MOST_TAPS_BEFORE_CONVOLUTION = 9 };

enum { MOST_SMALL_PIXELS = 256, MOST_SMALL_CHANNELS = 128 };

// What follows from the layers alone.
typedef struct {
    int user_count;
    bool feeds_more_than_maps;
    bool follows_convolution; // it could be computed on the sums of one
} traits;

// What is known of a layer's users, once they are placed.
typedef struct {
    int count;
    int root, function; // that they share. The function is SEVERAL too if it needs another place.
    bool is_repeated;   // one of them needs a value more than once
    bool feeds_convolution;
    int kernel_operands; // of a root: how many its kernel has so far
} usage;

typedef struct {
    const lf_net_layer *layers;
    const lf_network_tuning *tuning;
    lf_net_placement *placements;
    traits *traits;
    usage *usages;
} fuser;

int lf_tile_chunks(const lf_net_layer *convolution, const lf_network_tuning *tuning)
{
    const int chunks = lf_net_layer_chunks(convolution),
              even = lf_divide_up(chunks, lf_divide_up(chunks, tuning->widest_tile));
    return tuning->uses_matrix ? lf_round_up(even, 4) : even;
}

static bool has_same_sides(const lf_net_layer *a, const lf_net_layer *b)
{
    return memcmp(a->sides, b->sides, sizeof a->sides) == 0;
}

// Whether it only picks another place to load from.
static bool only_redirects(const fuser *self, const lf_net_layer *layer)
{
    return layer->kind == LF_NET_NEAREST ||
           (layer->kind == LF_NET_CONCAT && !lf_joins_within_chunk(self->layers, layer));
}

// Computing the input of such a convolution once for each tile takes less time than a launch.
static bool is_small(const fuser *self, const lf_net_layer *convolution)
{
    return lf_net_layer_pixels(convolution) <= MOST_SMALL_PIXELS &&
           self->layers[convolution->operands[0]].sides[LF_CHANNELS] <= MOST_SMALL_CHANNELS;
}

static bool repeats_operand(const fuser *self, const lf_net_layer *layer, int operand)
{
    const lf_window *window = &layer->window;
    const bool overlaps =
        window->size[0] > window->stride[0] || window->size[1] > window->stride[1];
    switch (layer->kind) {
    case LF_NET_MAP:
    case LF_NET_COPY:
        return !has_same_sides(layer, &self->layers[layer->operands[operand]]);
    case LF_NET_CONVOLUTION:
        return overlaps || (lf_tile_count(layer, self->tuning) > 1 && !is_small(self, layer));
    case LF_NET_DEPTHWISE:
    case LF_NET_MAX_POOL:
    case LF_NET_AVERAGE_POOL:
        return overlaps || operand > 0;
    case LF_NET_CONCAT:
        return !only_redirects(self, layer);
    case LF_NET_SUM:
    case LF_NET_MEAN:
    case LF_NET_MAXIMUM:
    case LF_NET_GLOBAL_MEAN:
        return false;
    default:
        return true;
    }
}

static void find_traits(const fuser *self, int count)
{
    for (const lf_net_layer *layer = self->layers; layer < self->layers + count; layer++) {
        for (int j = 0; j < layer->operand_count; j++) {
            self->traits[layer->operands[j]].user_count++;
            self->traits[layer->operands[j]].feeds_more_than_maps |= !lf_is_elementwise(layer);
        }
    }
    for (int i = 0; i < count; i++) {
        const lf_net_layer *layer = &self->layers[i];
        self->traits[i].follows_convolution = layer->kind == LF_NET_CONVOLUTION;
        for (int j = 0; lf_is_elementwise(layer) && j < layer->operand_count; j++) {
            const traits *operand = &self->traits[layer->operands[j]];
            self->traits[i].follows_convolution |= operand->follows_convolution &&
                                                   !operand->feeds_more_than_maps &&
                                                   !repeats_operand(self, layer, j);
        }
    }
}

// A pool would take in the layers before it, unless those are stored for another user.
static bool is_too_heavy_for_convolution(const fuser *self, const lf_net_layer *layer)
{
    return lf_window_taps(&layer->window) > MOST_TAPS_BEFORE_CONVOLUTION ||
           ((layer->kind == LF_NET_MAX_POOL || layer->kind == LF_NET_AVERAGE_POOL) &&
            self->traits[layer->operands[0]].user_count == 1);
}

static int counted_operands(const fuser *self, const lf_net_layer *layer)
{
    int count = 0;
    for (int i = 0; i < layer->operand_count; i++)
        count += self->layers[layer->operands[i]].kind != LF_NET_SCALAR;
    return FFMAX(count, 1);
}

// For a layer whose users are all in one kernel.
static lf_home home_within_kernel(const fuser *self, int index)
{
    const lf_net_layer *layer = &self->layers[index];
    const usage *used = &self->usages[index];
    const lf_net_layer *root = &self->layers[used->root];
    const lf_net_placement *kernel = &self->placements[used->root];
    const bool is_needed_once = !used->is_repeated && (used->count == 1 || used->function >= 0);
    // A pooling kernel runs on one compute unit, so it takes on little work for each pixel.
    if ((root->is_pooled && !layer->is_pooled && !lf_is_elementwise(layer)) ||
        (used->feeds_convolution && is_too_heavy_for_convolution(self, layer)))
        return LF_STORED;
    if (lf_is_summed_by_group(layer) || (layer->is_pooled && !is_needed_once))
        return root->is_pooled && root->sides[LF_BATCH] == layer->sides[LF_BATCH] &&
                       kernel->pooled_chunks + lf_net_layer_chunks(layer) <= LF_MOST_POOLED_CHUNKS
                   ? LF_POOLED
                   : LF_STORED;
    if (self->traits[index].follows_convolution &&
        (used->function != used->root || (kernel->convolution && !lf_is_elementwise(layer))))
        return LF_STORED;
    return is_needed_once || only_redirects(self, layer) ? LF_COMPUTED : LF_STORED;
}

static lf_home home_of(const fuser *self, int index)
{
    const lf_net_layer *layer = &self->layers[index];
    const usage *used = &self->usages[index];
    if (layer->kind == LF_NET_SCALAR || layer->kind == LF_NET_CONSTANT ||
        layer->kind == LF_NET_INPUT || layer->kind == LF_NET_STRIDED)
        return LF_LOADED;
    return layer->kind == LF_NET_COPY || used->root == SEVERAL ||
                   self->usages[used->root].kernel_operands + counted_operands(self, layer) >
                       LF_MOST_KERNEL_OPERANDS
               ? LF_STORED
               : home_within_kernel(self, index);
}

static void add_use(usage *used, int root, int function, bool is_repeated)
{
    used->root = used->count == 0 || used->root == root ? root : SEVERAL;
    used->function = used->count == 0 || used->function == function ? function : SEVERAL;
    used->is_repeated |= is_repeated;
    used->count++;
}

// Its users have been placed.
static void place(const fuser *self, int index)
{
    const lf_net_layer *layer = &self->layers[index];
    const usage *used = &self->usages[index];
    const lf_home home = home_of(self, index);
    const bool is_computed = home == LF_COMPUTED;
    const int root = home == LF_STORED ? index : used->root,
              function = is_computed && lf_is_elementwise(layer) && used->function >= 0
                             ? used->function
                             : index;
    self->placements[index] = (lf_net_placement){home, root, .function = function};
    if (home != LF_LOADED) {
        lf_net_placement *kernel = &self->placements[root];
        self->usages[root].kernel_operands += counted_operands(self, layer);
        if (layer->kind == LF_NET_CONVOLUTION)
            kernel->convolution = index;
        if (home == LF_POOLED || lf_is_summed_by_group(layer))
            kernel->pooled_chunks += lf_net_layer_chunks(layer);
    }
    for (int i = 0; i < layer->operand_count; i++) {
        const bool repeats = repeats_operand(self, layer, i);
        self->usages[layer->operands[i]].feeds_convolution |=
            layer->kind == LF_NET_CONVOLUTION || (is_computed && used->feeds_convolution);
        add_use(&self->usages[layer->operands[i]], root,
                lf_is_elementwise(layer) && !repeats ? function : SEVERAL,
                repeats || (is_computed && used->is_repeated));
    }
}

static void place_all(const fuser *self, const lf_net_layers *layers)
{
    memset(self->usages, 0, (size_t)layers->count * sizeof *self->usages);
    for (int i = 0; i < layers->output_count; i++)
        add_use(&self->usages[layers->outputs[i]], SEVERAL, SEVERAL, false);
    for (int i = layers->count - 1; i >= 0; i--)
        if (self->usages[i].count > 0)
            place(self, i);
}

static size_t size_of(const lf_net_layer *layer, const lf_network_tuning *tuning)
{
    const size_t pixels = (size_t)lf_net_layer_pixels(layer);
    return layer->kind == LF_NET_COPY ? pixels * (size_t)layer->sides[LF_CHANNELS] * sizeof(float)
                                      : pixels * (size_t)lf_net_layer_chunks(layer) * LF_CHUNK *
                                            (tuning->uses_matrix ? sizeof(cl_half) : sizeof(float));
}

// The root of the last kernel that reads each layer, or INT_MAX for an output.
static void find_last_readers(int *last, const lf_net_layers *layers,
                              const lf_net_placement *placements)
{
    for (int i = 0; i < layers->output_count; i++)
        last[layers->outputs[i]] = INT_MAX;
    for (int i = layers->count - 1; i >= 0; i--) {
        const lf_net_layer *layer = &layers->items[i];
        const int reader = placements[i].home == LF_LOADED ? last[i] : placements[i].root;
        for (int j = 0; j < layer->operand_count; j++)
            last[layer->operands[j]] = FFMAX(last[layer->operands[j]], reader);
    }
}

// Of two free buffers, the smaller one that is large enough, or else the larger one.
static bool fits_better(size_t candidate, size_t best, size_t needed)
{
    return best >= needed ? candidate >= needed && candidate < best : candidate > best;
}

// Each root gets a buffer that no later kernel reads.
static bool assign_buffers(lf_fusion *self, const lf_net_layers *layers,
                           const lf_network_tuning *tuning, lf_error *error)
{
    int *last = lf_alloc(2 * (size_t)layers->count, sizeof *last, error);
    if (!last || !lf_list_reserve(&self->buffer_sizes, layers->count, error)) {
        free(last);
        return false;
    }
    int *busy_until = last + layers->count;
    size_t *sizes = self->buffer_sizes.items;
    find_last_readers(last, layers, self->placements);
    for (int i = 0; i < layers->count; i++) {
        if (self->placements[i].home != LF_STORED)
            continue;
        const size_t needed = size_of(&layers->items[i], tuning);
        int best = -1;
        for (int j = 0; j < self->buffer_sizes.count; j++)
            if (busy_until[j] < i && (best < 0 || fits_better(sizes[j], sizes[best], needed)))
                best = j;
        if (best < 0)
            sizes[best = self->buffer_sizes.count++] = 0;
        sizes[best] = FFMAX(sizes[best], needed);
        busy_until[best] = last[i];
        self->placements[i].buffer = best;
    }
    free(last);
    return true;
}

bool lf_fuse(lf_fusion *fusion, const lf_net_layers *layers, const lf_network_tuning *tuning,
             lf_error *error)
{
    const size_t count = (size_t)layers->count;
    *fusion = (lf_fusion){.placements = lf_alloc(count, sizeof *fusion->placements, error)};
    const fuser self = {layers->items, tuning, fusion->placements,
                        lf_alloc(count, sizeof(traits), error),
                        lf_alloc(count, sizeof(usage), error)};
    const bool ok = self.placements && self.traits && self.usages;
    if (ok) {
        find_traits(&self, layers->count);
        place_all(&self, layers);
        // A map that was kept apart for a convolution in vain may join its users after all.
        for (int i = 0; i < layers->count; i++)
            if (lf_is_elementwise(&layers->items[i]) &&
                !self.placements[self.placements[i].root].convolution)
                self.traits[i].follows_convolution = false;
        place_all(&self, layers);
    }
    free(self.traits);
    free(self.usages);
    return ok && assign_buffers(fusion, layers, tuning, error);
}

void lf_fusion_free(lf_fusion *fusion)
{
    free(fusion->placements);
    free(fusion->buffer_sizes.items);
    *fusion = (lf_fusion){0};
}
