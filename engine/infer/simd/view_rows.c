#include "infer/view_rows.h"

#include "core/memory.h"
#include "core/simd/vector.h"

#include <libavutil/intreadwrite.h>

// It works on pieces of rows, whose boxes span up to MOST_LINE samples.
enum { MOST_PIECE = 1024, MOST_LINE = 8192 };

// Adds `count` samples of a row, from the column `first` on. They lie within the row.
static void add_row(float *restrict line, const uint8_t *restrict row, int sample_size, int first,
                    int count, float weight)
{
    if (sample_size == 1)
        for (int i = 0; i < count; i++)
            line[i] += weight * (float)row[first + i];
    else
        for (int i = 0; i < count; i++)
            line[i] += weight * (float)((const uint16_t *)row)[first + i];
}

// Sums the rows of the boxes at `top`, for `length` columns, which may lie in the mirror images.
static void sum_rows(float *line, const uint8_t *samples, const view_plane *plane, int sample_size,
                     int first, int length, float top)
{
    const float bottom = top + plane->box_height,
                share = 1 / (plane->box_width * plane->box_height);
    memset(line, 0, (size_t)length * sizeof *line);
    for (int done = 0; done < length;) {
        const int column = mirrored_column(first + done, plane->width);
        const bool is_mirrored = (first + done - column) % (2 * plane->width) != 0;
        const int count = FFMIN(is_mirrored ? column + 1 : plane->width - column, length - done);
        float *part = &line[done];
        for (int row = (int)floorf(top); (float)row < bottom; row++)
            add_row(part, samples + (ptrdiff_t)nearest_row(row, plane->height) * plane->stride,
                    sample_size, is_mirrored ? column + 1 - count : column, count,
                    share * overlap(row, top, bottom));
        for (int i = 0; is_mirrored && i < count / 2; i++)
            FFSWAP(float, part[i], part[count - 1 - i]);
        done += count;
    }
}

// The sum of the line up to a place. `totals` has those up to each sample.
static double total_until(const double *totals, const float *line, float place)
{
    const int whole = (int)place;
    return totals[whole] + (place - (float)whole) * line[whole];
}

// The first box begins at `left`, which is less than 1. The line has `length` samples. The sums
// have room for an even count.
static void sum_boxes(float *restrict sums, int count, const float *restrict line, int length,
                      float left, const view_plane *plane)
{
    const float step = plane->across[0];
    if (step == 1) {
        for (int x = 0; x < count; x++)
            sums[x] = line[x] + left * (line[x + 1] - line[x]);
    } else if (step == 0.5f) {
        // Chroma at the size of luma. The even and the odd pixels each have their own fraction.
        const int skip = left >= 0.5f;
        const float odd = left + 0.5f - (float)skip;
        for (ptrdiff_t x = 0; x < (count + 1) / 2; x++) {
            sums[2 * x] = line[x] + left * (line[x + 1] - line[x]);
            sums[2 * x + 1] = line[x + skip] + odd * (line[x + skip + 1] - line[x + skip]);
        }
    } else if (step < 1) {
        for (int x = 0; x < count; x++) {
            const float place = left + step * (float)x;
            const int whole = (int)place;
            sums[x] = line[whole] + (place - (float)whole) * (line[whole + 1] - line[whole]);
        }
    } else {
        double totals[MOST_LINE], total = 0;
        for (int i = 0; i < length; total += line[i++])
            totals[i] = total;
        double before = total_until(totals, line, left);
        for (int x = 0; x < count; x++) {
            const double after = total_until(totals, line, left + step * (float)(x + 1));
            sums[x] = (float)(after - before);
            before = after;
        }
    }
}

// The boxes of some pixels of a turned view. They are summed side by side, a word of samples at a
// time, in loops that the compiler vectorises.
enum { BOXES = 32 };

typedef struct {
    float lefts[BOXES], tops[BOXES]; // from the first column and row, so under 1
    int columns[BOXES], rows[BOXES]; // in bytes; the rows may lie outside the plane
    float weights[4][BOXES];         // of the samples in the present word
    float sums[BOXES];
} turned_boxes;

// How much of the sample at `index` lies in a box that begins within the first.
static inline float weight_of(int index, float begin, float length)
{
    const float share = overlap(index, begin, begin + length);
    return (share + fabsf(share)) / 2;
}

static inline __attribute__((always_inline)) void add_words(turned_boxes *boxes,
                                                            const uint8_t *samples,
                                                            const view_plane *plane,
                                                            int sample_size, int row)
{
    const int bits = 8 * sample_size, mask = (1 << bits) - 1, down = row * plane->stride,
              last_row = (plane->height - 1) * plane->stride;
    const float height = plane->box_height;
    int places[BOXES];
    uint32_t read[BOXES];
    for (int i = 0; i < BOXES; i++)
        places[i] = FFMIN(FFMAX(boxes->rows[i] + down, 0), last_row) + boxes->columns[i];
    for (int i = 0; i < BOXES; i++)
        read[i] = AV_RL32(samples + places[i]);
    for (int i = 0; i < BOXES; i++) {
        float sum = 0;
        for (int k = 0; k < 4 / sample_size; k++)
            sum += boxes->weights[k][i] * (float)((int)(read[i] >> k * bits) & mask);
        boxes->sums[i] += sum * weight_of(row, boxes->tops[i], height);
    }
}

// Gives up to BOXES values of mean_of_box for any view.
static void sample_turned(float *means, const uint8_t *samples, const view_plane *plane,
                          int sample_size, int x, int y, int count)
{
    const int rows = (int)ceilf(plane->box_height) + 1, word = 4 / sample_size,
              columns = lf_round_up((int)ceilf(plane->box_width) + 1, word),
              last_start = plane->stride > 0 ? plane->width - columns : -1;
    turned_boxes boxes;
    int is_inside[BOXES];
    const view_plane own = *plane;
    for (int i = 0; i < BOXES; i++) {
        // Beyond the first and the last row, all boxes are alike.
        const float left = left_of_box(own, x + i, y),
                    top =
                        FFMIN(FFMAX(top_of_box(own, x + i, y), -own.box_height), (float)own.height);
        const int row = (int)top - (top < 0);
        is_inside[i] = (left >= 0) & ((int)left <= last_start);
        boxes.columns[i] = is_inside[i] ? (int)left * sample_size : 0;
        boxes.rows[i] = row * own.stride;
        boxes.lefts[i] = left - (float)(int)left;
        boxes.tops[i] = top - (float)row;
        boxes.sums[i] = 0;
    }
    for (int column = 0; last_start >= 0 && column < columns; column += word) {
        for (int k = 0; k < word; k++)
            for (int i = 0; i < BOXES; i++)
                boxes.weights[k][i] = weight_of(column + k, boxes.lefts[i], plane->box_width);
        for (int row = 0; row < rows; row++)
            if (sample_size == 1)
                add_words(&boxes, samples + column, plane, 1, row);
            else
                add_words(&boxes, samples + 2 * column, plane, 2, row);
    }
    const float share = 1 / (plane->box_width * plane->box_height);
    for (int i = 0; i < count; i++)
        means[i] = is_inside[i] ? share * boxes.sums[i]
                                : mean_of_box(samples, *plane, sample_size, x + i, y);
}

// Gives `count` values of mean_of_box, from `x` on. Those of a view that is not turned share their
// rows, which are added up first.
static void sample_piece(float *means, const uint8_t *samples, const view_plane *plane,
                         int sample_size, int x, int y, int count)
{
    const int length = (int)(plane->across[0] * (float)count + plane->box_width) + 3;
    if (plane->across[0] <= 0 || plane->across[1] != 0 || plane->down[0] != 0 ||
        length > MOST_LINE) {
        for (int i = 0; i < count; i += BOXES)
            sample_turned(&means[i], samples, plane, sample_size, x + i, y,
                          FFMIN(count - i, BOXES));
        return;
    }
    const float left = plane->across[0] * (float)x + plane->across[2];
    const int first = (int)floorf(left);
    float line[MOST_LINE];
    sum_rows(line, samples, plane, sample_size, first, length,
             plane->down[1] * (float)y + plane->down[2]);
    sum_boxes(means, count, line, length, left - (float)first, plane);
}

static void convert(float *restrict channel, float means[restrict 3][MOST_PIECE], int count,
                    const view_sampling *restrict view, int index)
{
    const float white = view->white, lift = view->lift, gain = view->gains[index],
                offset = view->offsets[index];
    for (int x = 0; x < count; x++)
        channel[x] = channel_of(view->colors[index], white, means[0][x], means[1][x], means[2][x]);
    if (lift > 0)
        for (int x = 0; x < count; x++)
            channel[x] = lifted(channel[x], white, lift);
    if (gain != 1 || offset != 0)
        for (int x = 0; x < count; x++)
            channel[x] = channel[x] * gain + offset;
}

static void draw_rows(void *context, int task, int thread)
{
    (void)thread;
    const lf_view_drawing *self = context;
    const view_sampling *view = &self->sampling;
    const int longest = av_clip((int)(MOST_LINE / view->planes[0].box_width) - 4, 1, MOST_PIECE);
    float means[3][MOST_PIECE] = {{0}}, line[MOST_PIECE];
    for (int y = task * LF_VIEW_TASK_ROWS; y < FFMIN((task + 1) * LF_VIEW_TASK_ROWS, view->height);
         y++) {
        for (int x = 0; x < view->width; x += longest) {
            const int count = FFMIN(view->width - x, longest);
            const ptrdiff_t step = self->step_right;
            float *values = &self->values[view->first + y * self->step_down + x * step];
            for (int i = 0; i < view->plane_count; i++)
                sample_piece(means[i], self->frame->data[i], &view->planes[i], view->sample_size, x,
                             y, count);
            for (int i = 0; i < 3; i++, values += self->channel_size) {
                convert(step == 1 ? values : line, means, count, view, i);
                for (int k = 0; step != 1 && k < count; k++)
                    values[k * step] = line[k];
            }
        }
    }
}

const lf_view_functions FOR_THIS_ISA(lf_view_functions_) = {draw_rows};
