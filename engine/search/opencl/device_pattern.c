#include "search/opencl/device_pattern.h"

#include "kernels/search/layout.h"

// The most products of bytes whose sum always fits in 32 bits.
enum { PRODUCTS_PER_WORD = UINT32_MAX / (255 * 255), UNIT_BYTES = 16 };

// Each band costs a few rows more than it has, so shorter ones would waste too much.
enum { SHORT_BAND_ROWS = 16 };

static bool upload_weights(lf_device_pattern *self, lf_commands *commands,
                           const lf_correlator *correlator, double band_pixels, lf_error *error)
{
    const lf_pattern *pattern = self->pattern;
    const int exact_rows = PRODUCTS_PER_WORD / pattern->width;
    const double quick_rows = fmax(band_pixels / pattern->width, SHORT_BAND_ROWS);
    const int bands = lf_divide_up(pattern->height, (int)fmin(exact_rows, quick_rows));
    self->steps = correlator->steps(pattern->width);
    self->band_rows = lf_divide_up(pattern->height, bands);
    self->band_units = correlator->units(self->steps, self->band_rows);
    const size_t band_bytes = (size_t)self->band_units * UNIT_BYTES;
    uint8_t *units = lf_alloc((size_t)bands, band_bytes, error);
    if (!units)
        return false;
    for (int band = 0, row = 0; row < pattern->height; band++, row += self->band_rows)
        correlator->lay_out(units + (size_t)band * band_bytes, pattern, row,
                            FFMIN(self->band_rows, pattern->height - row));
    self->weights = lf_cl_buffer(commands, (size_t)bands * band_bytes, units);
    free(units);
    return true;
}

bool lf_add_pieces(lf_pieces *pieces, const lf_pattern *pattern, int pitch, lf_error *error)
{
    const int width = pattern->width, height = pattern->height;
    const size_t pixels = (size_t)width * (size_t)height;
    uint8_t *uncovered = lf_alloc(pixels, 1, error);
    if (!uncovered)
        return false;
    if (pattern->mask)
        memcpy(uncovered, pattern->mask, pixels);
    else
        memset(uncovered, 1, pixels);
    bool ok = true;
    for (uint8_t *corner = uncovered; ok && corner < uncovered + pixels; corner++) {
        if (!*corner)
            continue;
        lf_rect piece = {(int)(corner - uncovered) % width, (int)(corner - uncovered) / width, 0,
                         0};
        while (piece.x + piece.w < width && corner[piece.w])
            piece.w++;
        for (uint8_t *row = corner;
             piece.y + piece.h < height && (piece.h + 1) * piece.w <= PRODUCTS_PER_WORD &&
             !memchr(row, 0, (size_t)piece.w);
             row += width, piece.h++)
            memset(row, 0, (size_t)piece.w);
        const int top = piece.y * pitch + piece.x, bottom = top + piece.h * pitch;
        ok = lf_list_push(pieces, ((cl_int4){{top, top + piece.w, bottom, bottom + piece.w}}),
                          error);
    }
    free(uncovered);
    return ok;
}

bool lf_device_pattern_init(lf_device_pattern *self, lf_commands *commands,
                            const lf_pattern *pattern, const lf_correlator *correlator, int pitch,
                            double band_pixels, lf_error *error)
{
    *self = (lf_device_pattern){.pattern = pattern};
    if (correlator->uses_bound && lf_blocks_suit(pattern)) {
        self->split = lf_blocks_of(pattern);
        self->blocks = lf_cl_buffer(commands, sizeof self->split.blocks, self->split.blocks);
    }
    lf_pieces pieces = {0};
    const bool ok = upload_weights(self, commands, correlator, band_pixels, error) &&
                    lf_add_pieces(&pieces, pattern, pitch, error);
    self->piece_count = pieces.count;
    if (ok)
        self->pieces = lf_cl_buffer(commands, (size_t)pieces.count * sizeof(cl_int4), pieces.items);
    free(pieces.items);
    return ok && lf_commands_ok(commands, error);
}
