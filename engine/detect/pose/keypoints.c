#include "detect/pose/keypoints.h"

// A descriptor samples a grid of SIDE x SIDE without its corners, up to REACH pixels away.
enum { SIDE = 6, REACH = 11, BORDER = 3 };
static const float spacing = 2.8F;
enum { LEAST_RESPONSE = 200, ANGLE_BINS = 24, ANGLE_RADIUS = 6, ANGLE_STEP = 2 };
static const float second_peak_share = 0.7F;

// The request's rows, smoothed, with REACH more on every side.
typedef struct {
    const lf_keypoint_request *request;
    uint16_t *smoothed;
    int stride;
} strip;

static uint16_t *smoothed_at(const strip *self, int x, int y)
{
    return &self->smoothed[(y - self->request->top + REACH) * self->stride + x + REACH];
}

static void smooth_rows(const strip *self)
{
    const lf_keypoint_request *request = self->request;
    const lf_size size = request->size;
    for (int y = request->top - REACH; y < request->bottom + REACH; y++) {
        const uint8_t *rows[9];
        for (int i = 0; i < 9; i++)
            rows[i] =
                &request
                     ->levels[(ptrdiff_t)av_clip(y + i - 4, 0, size.height - 1) * request->stride];
        uint16_t *row = smoothed_at(self, 0, y);
        request->functions->smooth(row, rows, size.width);
        for (int i = 1; i <= REACH; i++) {
            row[-i] = row[0];
            row[size.width - 1 + i] = row[size.width - 1];
        }
    }
}

static double parabola_vertex(int before, int own, int after)
{
    return 0.5 * (after - before) / FFMAX(2 * own - before - after, 1);
}

// Lists the local maxima of the Hessian's response. `responses` has room for three rows.
static bool list_peaks(const strip *self, int32_t *responses, uint8_t *flags, lf_keypoints *found,
                       lf_error *error)
{
    const lf_keypoint_request *request = self->request;
    const int width = request->size.width, top = FFMAX(request->top, BORDER),
              bottom = FFMIN(request->bottom, request->size.height - BORDER);
    for (int y = top - 2; y < bottom && width > 2 * BORDER; y++) {
        int32_t *rows[3];
        for (int i = 0; i < 3; i++)
            rows[i] = &responses[(y + i) % 3 * width];
        request->functions->respond(rows[2], smoothed_at(self, 0, y + 1), self->stride, width);
        if (y < top)
            continue;
        const int count = width - 2 * BORDER;
        request->functions->flag_peaks(
            flags, (const int32_t *const[3]){rows[0] + BORDER, rows[1] + BORDER, rows[2] + BORDER},
            LEAST_RESPONSE, count);
        for (const uint8_t *flag = flags; (flag = memchr(flag, 1, (size_t)(flags + count - flag)));
             flag++) {
            const int x = BORDER + (int)(flag - flags), own = rows[1][x];
            if (request->mask && !request->mask[y * request->stride + x])
                continue;
            const lf_keypoint point = {
                {x + 0.5 + parabola_vertex(rows[1][x - 1], own, rows[1][x + 1]),
                 y + 0.5 + parabola_vertex(rows[0][x], own, rows[2][x])},
                .response = own};
            if (!lf_list_push(found, point, error))
                return false;
        }
    }
    return true;
}

static int strongest_first(const void *first, const void *second)
{
    const lf_keypoint *a = first, *b = second;
    return a->response != b->response       ? b->response - a->response
           : a->position.y != b->position.y ? FFDIFFSIGN(a->position.y, b->position.y)
                                            : FFDIFFSIGN(a->position.x, b->position.x);
}

// A gradient's angle in bins, from 0 to ANGLE_BINS. The error is under a tenth of a bin.
static float fast_atan2(float across, float down)
{
    const float lean = (fabsf(down) - fabsf(across)) / (fabsf(down) + fabsf(across) + 1e-6F);
    const float quarter = 0.5F + lean * (0.625F - 0.125F * lean * lean);
    const float half = across < 0 ? 2 - quarter : quarter;
    return (down < 0 ? 4 - half : half) * ANGLE_BINS / 4;
}

// The smoothed histogram of the gradient orientations around a point, weighted by magnitude.
static void orientation_histogram(const strip *self, lf_point position, float bins[ANGLE_BINS])
{
    float counts[ANGLE_BINS] = {0};
    const uint16_t *centre = smoothed_at(self, (int)position.x, (int)position.y);
    const float off_x = (float)(position.x - (int)position.x) - 0.5F,
                off_y = (float)(position.y - (int)position.y) - 0.5F;
    for (int y = -ANGLE_RADIUS; y <= ANGLE_RADIUS; y += ANGLE_STEP) {
        for (int x = -ANGLE_RADIUS; x <= ANGLE_RADIUS; x += ANGLE_STEP) {
            const float right = (float)x - off_x, below = (float)y - off_y,
                        window = 1 - (right * right + below * below) /
                                         ((ANGLE_RADIUS + 1) * (ANGLE_RADIUS + 1));
            if (window <= 0)
                continue;
            const uint16_t *own = &centre[y * self->stride + x];
            const float across = (float)(own[1] - own[-1]),
                        down = (float)(own[self->stride] - own[-self->stride]),
                        weight = window * sqrtf(across * across + down * down),
                        angle = fast_atan2(across, down), beyond = angle - (float)(int)angle;
            counts[(int)angle % ANGLE_BINS] += weight * (1 - beyond);
            counts[((int)angle + 1) % ANGLE_BINS] += weight * beyond;
        }
    }
    float wrapped[ANGLE_BINS + 4];
    for (int i = 0; i < ANGLE_BINS + 4; i++)
        wrapped[i] = counts[(i + ANGLE_BINS - 2) % ANGLE_BINS];
    for (int i = 0; i < ANGLE_BINS; i++)
        bins[i] = wrapped[i] + wrapped[i + 4] + 4 * (wrapped[i + 1] + wrapped[i + 3]) +
                  6 * wrapped[i + 2];
}

static void describe(const strip *self, lf_keypoint *point)
{
    float values[LF_DESCRIPTOR], sum = 0, squares = 0;
    const uint16_t *corner =
        smoothed_at(self, (int)point->position.x - REACH, (int)point->position.y - REACH);
    const float left = (float)(point->position.x - (int)point->position.x) + REACH - 0.5F,
                top = (float)(point->position.y - (int)point->position.y) + REACH - 0.5F;
    for (int i = 0; i < LF_DESCRIPTOR; i++) {
        const int cell = i + 1 + (i >= SIDE - 2) + (i >= LF_DESCRIPTOR - SIDE + 2),
                  column = cell % SIDE, row = cell / SIDE;
        const float along = ((float)column - (SIDE - 1) / 2.0F) * spacing,
                    aside = ((float)row - (SIDE - 1) / 2.0F) * spacing,
                    x = left + along * point->cosine - aside * point->sine,
                    y = top + along * point->sine + aside * point->cosine,
                    right = x - (float)(int)x, down = y - (float)(int)y;
        const uint16_t *upper = &corner[(int)y * self->stride + (int)x],
                       *lower = upper + self->stride;
        const float first = (float)upper[0] + right * (float)(upper[1] - upper[0]),
                    second = (float)lower[0] + right * (float)(lower[1] - lower[0]);
        sum += values[i] = first + down * (second - first);
    }
    for (int i = 0; i < LF_DESCRIPTOR; i++) {
        values[i] -= sum / LF_DESCRIPTOR;
        squares += values[i] * values[i];
    }
    const float gain = LF_DESCRIPTOR_LENGTH / sqrtf(squares + 1);
    for (int i = 0; i < LF_DESCRIPTOR; i++)
        point->descriptor[i] =
            (int8_t)av_clip((int)(values[i] * gain), -DIRECTION_UNIT, DIRECTION_UNIT);
}

static bool add_described(const strip *self, lf_keypoint point, lf_keypoints *found,
                          lf_error *error)
{
    float bins[ANGLE_BINS], highest = 0;
    orientation_histogram(self, point.position, bins);
    for (int i = 0; i < ANGLE_BINS; i++)
        highest = FFMAX(highest, bins[i]);
    const float least = highest * (self->request->all_orientations ? second_peak_share : 1);
    for (int i = 0; i < ANGLE_BINS; i++) {
        const float before = bins[(i + ANGLE_BINS - 1) % ANGLE_BINS],
                    after = bins[(i + 1) % ANGLE_BINS];
        if (bins[i] < least || bins[i] <= before || bins[i] < after)
            continue;
        const float angle = ((float)i + (after - before) / (4 * bins[i] - 2 * (before + after))) *
                            2 * (float)M_PI / ANGLE_BINS;
        point.cosine = cosf(angle);
        point.sine = sinf(angle);
        describe(self, &point);
        if (!lf_list_push(found, point, error))
            return false;
    }
    return true;
}

bool lf_find_keypoints(const lf_keypoint_request *request, lf_scratch_block *scratch,
                       lf_keypoints *found, lf_error *error)
{
    const size_t width = (size_t)request->size.width, stride = width + 2 * (size_t)REACH,
                 samples = stride * (size_t)(request->bottom - request->top + 2 * REACH);
    int32_t *responses = lf_scratch_fit(
        scratch, 3 * width * sizeof *responses + samples * sizeof(uint16_t) + width, error);
    if (!responses)
        return false;
    const strip self = {request, (uint16_t *)&responses[3 * width], (int)stride};
    smooth_rows(&self);
    lf_keypoints peaks = {0};
    bool ok = list_peaks(&self, responses, (uint8_t *)&self.smoothed[samples], &peaks, error);
    if (peaks.count > request->most)
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): `most` is not negative
        qsort(peaks.items, (size_t)peaks.count, sizeof *peaks.items, strongest_first);
    for (int i = 0; ok && i < FFMIN(peaks.count, request->most); i++)
        ok = add_described(&self, peaks.items[i], found, error);
    free(peaks.items);
    return ok;
}
