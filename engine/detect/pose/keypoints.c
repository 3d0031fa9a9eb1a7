#include "detect/pose/keypoints.h"

enum { SECOND_PEAK_TENTHS = 7 };

// The request's rows, smoothed, with KEYPOINT_REACH more on every side.
typedef struct {
    const lf_keypoint_request *request;
    uint16_t *smoothed;
    int stride;
} strip;

typedef LF_LIST(keypoint_place) places;

static uint16_t *smoothed_at(const strip *self, int x, int y)
{
    return &self->smoothed[(y - self->request->rows.top + KEYPOINT_REACH) * self->stride + x +
                           KEYPOINT_REACH];
}

static void smooth_rows(const strip *self)
{
    const lf_keypoint_request *request = self->request;
    const lf_size size = request->size;
    for (int y = request->rows.top - KEYPOINT_REACH; y < request->rows.bottom + KEYPOINT_REACH;
         y++) {
        const uint8_t *rows[9];
        for (int i = 0; i < 9; i++)
            rows[i] =
                &request
                     ->levels[(ptrdiff_t)av_clip(y + i - 4, 0, size.height - 1) * request->stride];
        uint16_t *row = smoothed_at(self, 0, y);
        request->functions->smooth(row, rows, size.width);
        for (int i = 1; i <= KEYPOINT_REACH; i++) {
            row[-i] = row[0];
            row[size.width - 1 + i] = row[size.width - 1];
        }
    }
}

// Lists the local maxima of the Hessian's response. `responses` has room for three rows.
static bool list_peaks(const strip *self, int32_t *responses, uint8_t *flags, places *found,
                       lf_error *error)
{
    const lf_keypoint_request *request = self->request;
    const int width = request->size.width, top = FFMAX(request->rows.top, KEYPOINT_BORDER),
              bottom = FFMIN(request->rows.bottom, request->size.height - KEYPOINT_BORDER);
    for (int y = top - 2; y < bottom && width > 2 * KEYPOINT_BORDER; y++) {
        int32_t *rows[3];
        for (int i = 0; i < 3; i++)
            rows[i] = &responses[(y + i) % 3 * width];
        request->functions->respond(rows[2], smoothed_at(self, 0, y + 1), self->stride, width);
        if (y < top)
            continue;
        const int count = width - 2 * KEYPOINT_BORDER;
        request->functions->flag_peaks(flags,
                                       (const int32_t *const[3]){rows[0] + KEYPOINT_BORDER,
                                                                 rows[1] + KEYPOINT_BORDER,
                                                                 rows[2] + KEYPOINT_BORDER},
                                       LEAST_RESPONSE, count);
        for (const uint8_t *flag = flags; (flag = memchr(flag, 1, (size_t)(flags + count - flag)));
             flag++) {
            const int x = KEYPOINT_BORDER + (int)(flag - flags), own = rows[1][x];
            if (request->mask && !request->mask[y * request->stride + x])
                continue;
            const keypoint_place point = {own,
                                          (uint16_t)x,
                                          (uint16_t)y,
                                          vertex_of(rows[1][x - 1], own, rows[1][x + 1]),
                                          vertex_of(rows[0][x], own, rows[2][x]),
                                          0};
            if (!lf_list_push(found, point, error))
                return false;
        }
    }
    return true;
}

static int strongest_first(const void *first, const void *second)
{
    const keypoint_place *a = first, *b = second;
    return is_stronger(*b, *a) - is_stronger(*a, *b);
}

static bool is_strong_peak(const int bins[ANGLE_BINS], int bin, int highest)
{
    return 10 * bins[bin] >= SECOND_PEAK_TENTHS * highest &&
           bins[bin] > bins[(bin + ANGLE_BINS - 1) % ANGLE_BINS] &&
           bins[bin] >= bins[(bin + 1) % ANGLE_BINS];
}

static bool add_described(const strip *self, keypoint_place place, lf_keypoints *found,
                          lf_error *error)
{
    const uint16_t *pixel = smoothed_at(self, place.x, place.y);
    int bins[ANGLE_BINS];
    count_angles(pixel, self->stride, place, bins);
    const int best = highest_bin(bins);
    for (int i = 0; i < ANGLE_BINS; i++) {
        if (i != best && !(self->request->all_orientations && is_strong_peak(bins, i, bins[best])))
            continue;
        lf_keypoint point = {.place = place};
        point.place.angle = angle_at_bin(bins, i);
        describe_keypoint(pixel, self->stride, point.place, point.descriptor);
        if (!lf_list_push(found, point, error))
            return false;
    }
    return true;
}

bool lf_find_keypoints(const lf_keypoint_request *request, lf_scratch_block *scratch,
                       lf_keypoints *found, lf_error *error)
{
    const size_t width = (size_t)request->size.width, stride = width + 2 * (size_t)KEYPOINT_REACH,
                 samples = stride *
                           (size_t)(request->rows.bottom - request->rows.top + 2 * KEYPOINT_REACH);
    int32_t *responses = lf_scratch_fit(
        scratch, 3 * width * sizeof *responses + samples * sizeof(uint16_t) + width, error);
    if (!responses)
        return false;
    const strip self = {request, (uint16_t *)&responses[3 * width], (int)stride};
    smooth_rows(&self);
    places peaks = {0};
    bool ok = list_peaks(&self, responses, (uint8_t *)&self.smoothed[samples], &peaks, error);
    if (peaks.count > 1)
        qsort(peaks.items, (size_t)peaks.count, sizeof *peaks.items, strongest_first);
    for (int i = 0; ok && i < FFMIN(peaks.count, request->rows.most); i++)
        ok = add_described(&self, peaks.items[i], found, error);
    free(peaks.items);
    return ok;
}
