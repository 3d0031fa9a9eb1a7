#include "search/cpu/workspace.h"

bool lf_workspace_init(lf_workspace *workspace, const lf_search_functions *functions,
                       lf_workers *workers, lf_error *error)
{
    *workspace = (lf_workspace){
        .functions = functions,
        .workers = workers,
        .scratches = lf_alloc((size_t)lf_workers_count(workers), sizeof(lf_scratch), error)};
    return workspace->scratches != NULL;
}

void lf_workspace_free(lf_workspace *workspace)
{
    for (int i = 0; workspace->scratches && i < lf_workers_count(workspace->workers); i++) {
        lf_scratch *scratch = &workspace->scratches[i];
        for (int member = 0; member < LF_MOST_MEMBERS; member++)
            free(scratch->peaks[member].items);
        lf_scanner_destroy(&scratch->scanner);
        free(scratch->block.data);
    }
    free(workspace->scratches);
}

static void *take(uint8_t **next, size_t size)
{
    *next += size;
    return *next - size;
}

// The block is not cleared, so what a thread never uses takes no memory.
static bool fit(lf_scratch *self, const lf_tile_fft *fft, ptrdiff_t stride, lf_error *error)
{
    const size_t levels = (size_t)stride * (size_t)fft->down.length, tile = lf_tile_bytes(fft);
    const size_t strip = (size_t)fft->down.length * 2 * (size_t)fft->lanes * sizeof(float);
    const size_t size =
        2 * levels + strip + LF_TILE_KINDS * tile + (size_t)fft->across.length * sizeof(double);
    uint8_t *next = lf_scratch_fit(&self->block, size, error);
    if (!next)
        return false;
    self->levels[0] = take(&next, levels);
    self->levels[1] = take(&next, levels);
    self->strip = take(&next, strip);
    for (int kind = 0; kind < LF_TILE_KINDS; kind++)
        self->tiles[kind] = take(&next, tile);
    self->strip_energies = (double *)next;
    return true;
}

bool lf_workspace_fit(lf_workspace *workspace, const lf_tile_fft *fft, ptrdiff_t stride,
                      lf_error *error)
{
    for (int i = 0; i < lf_workers_count(workspace->workers); i++) {
        lf_scratch *scratch = &workspace->scratches[i];
        if (fft->across.length > workspace->widest) {
            lf_scanner_destroy(&scratch->scanner);
            scratch->scanner = lf_scanner_create(fft->across.length, error);
        }
        if (!scratch->scanner || !fit(scratch, fft, stride, error))
            return false;
    }
    workspace->widest = FFMAX(workspace->widest, fft->across.length);
    return true;
}
