#include "frame/thumbnail.h"

#include "frame/device_pixels.h"

enum { SIDE = LF_THUMBNAIL_SIDE, MOST_LINES = SIDE * LF_MOST_CELL_SAMPLES };

// The rows are too far apart for the processor to foresee the next ones, and a frame that has just
// been decoded is not in this core's cache.
enum { ROWS_AHEAD = 3 };

// Adds the samples of a row to their columns' sums, and asks for the same places in a later row.
static void add_row(int *restrict sums, const uint8_t *row, const uint8_t *later, int sample_size,
                    const int *columns, int count)
{
    for (int i = 0; i < count; i += 4) {
        __builtin_prefetch(later + (ptrdiff_t)columns[i] * sample_size);
        for (int j = i; j < i + 4; j++)
            sums[j] += sample_size == 1 ? row[columns[j]] : ((const uint16_t *)row)[columns[j]];
    }
}

bool lf_take_gray_cells(uint8_t *levels, int side, const AVFrame *frame, lf_rect area, int samples,
                        lf_error *error)
{
    // Rows at an even distance can be fetched from a device without those between them.
    const int lines = side * samples, step = FFMAX(area.h / lines, 1);
    const lf_format format = lf_format_of(frame);
    int columns[MOST_LINES] = {0}, rows[MOST_LINES] = {0};
    for (int i = 0; i < lines; i++) {
        columns[i] = av_clip(area.x + (2 * i + 1) * area.w / (2 * lines), 0, format.width - 1);
        rows[i] = av_clip(area.y + (2 * i + 1) * area.h / (2 * lines), 0, format.height - 1) /
                  step * step;
    }
    const lf_rect read = {columns[0], rows[0], columns[lines - 1] - columns[0] + 1,
                          rows[lines - 1] - rows[0] + 1};
    if (!lf_frame_fetch_rows(frame, read, step, error))
        return false;
    for (int y = 0; y < side; y++) {
        int sums[MOST_LINES] = {0};
        for (int line = y * samples; line < (y + 1) * samples; line++)
            add_row(
                sums, lf_sample_address(frame, &format, 0, 0, rows[line]),
                lf_sample_address(frame, &format, 0, 0, rows[FFMIN(line + ROWS_AHEAD, lines - 1)]),
                format.sample_size, columns, lines);
        for (int x = 0; x < side; x++) {
            int sum = 0;
            for (int i = x * samples; i < (x + 1) * samples; i++)
                sum += sums[i];
            levels[y * side + x] = lf_gray_level(&format, sum / (samples * samples));
        }
    }
    return true;
}

double lf_thumbnail_correlation(const lf_thumbnail *a, const lf_thumbnail *b, int right, int down)
{
    int sum_a = 0, sum_b = 0, squares_a = 0, squares_b = 0, products = 0;
    for (int y = FFMAX(-down, 0); y < SIDE - FFMAX(down, 0); y++) {
        for (int x = FFMAX(-right, 0); x < SIDE - FFMAX(right, 0); x++) {
            const int first = a->levels[y * SIDE + x],
                      second = b->levels[(y + down) * SIDE + x + right];
            sum_a += first;
            sum_b += second;
            squares_a += first * first;
            squares_b += second * second;
            products += first * second;
        }
    }
    const double count = (SIDE - abs(right)) * (SIDE - abs(down)),
                 spread = (count * squares_a - (double)sum_a * sum_a) *
                          (count * squares_b - (double)sum_b * sum_b);
    return spread > 0 ? (count * products - (double)sum_a * sum_b) / sqrt(spread) : 0;
}
