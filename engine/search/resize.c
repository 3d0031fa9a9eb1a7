#include "search/resize.h"

enum { MOSTLY_OPAQUE = 192 };

lf_rect lf_template_rect(const lf_template *image, int length)
{
    const double scale = (double)length / lf_template_length(image);
    return (lf_rect){0, 0, FFMAX((int)lround(image->width * scale), 1),
                     FFMAX((int)lround(image->height * scale), 1)};
}

lf_rect lf_template_other_rect(const lf_template *image, int length)
{
    lf_rect size = lf_template_rect(image, length);
    int *shorter = image->width < image->height ? &size.w : &size.h;
    const double exact =
        (double)FFMIN(image->width, image->height) * length / lf_template_length(image);
    *shorter += (exact > *shorter) - (exact < *shorter);
    return size;
}

lf_rect lf_template_part(const lf_template *image, lf_rect part, lf_rect bounds)
{
    if (part.w == image->width && part.h == image->height)
        return bounds;
    return (lf_rect){
        bounds.x + part.x * bounds.w / image->width, bounds.y + part.y * bounds.h / image->height,
        FFMAX(part.w * bounds.w / image->width, 1), FFMAX(part.h * bounds.h / image->height, 1)};
}

static bool fits(const lf_template *image, lf_rect core, int length, lf_rect room)
{
    if (length > 2 * LF_MAX_SIDE)
        return false;
    const lf_rect size = lf_template_rect(image, length),
                  part = lf_template_part(image, core, size);
    return part.w <= room.w && part.h <= room.h && lf_rect_area(size) <= LF_MAX_PATTERN_PIXELS;
}

bool lf_template_lengths(lf_lengths *lengths, const lf_template *image, lf_rect core,
                         const double scales[2], lf_rect room, lf_error *omission, lf_error *error)
{
    const int own = lf_template_length(image), wished = (int)lround(own * scales[0]);
    int shortest = wished, longest = (int)lround(own * scales[1]);
    while (shortest < own && lf_is_under_floor(lf_template_rect(image, shortest)))
        shortest++;
    const lf_rect smallest = lf_template_rect(image, shortest);
    // The scale is rounded up, so that the printed number is itself an allowed scale.
    if (shortest > wished)
        (void)lf_fail(
            omission,
            "%s is searched only from scale %.2f (%dx%d) up (smaller sizes give false hits)",
            image->name, ceil(100.0 * shortest / own - 1e-9) / 100, smallest.w, smallest.h);
    if (shortest > longest)
        return lf_fail(error, "template %s cannot be scaled that small; the floor is %dx%d",
                       image->name, smallest.w, smallest.h);
    if (!fits(image, core, shortest, room))
        return lf_fail(error, "template %s is %dx%d%s, larger than the %dx%d picture to search",
                       image->name, smallest.w, smallest.h,
                       shortest == own ? "" : " at its smallest scale", room.w, room.h);
    while (!fits(image, core, longest, room))
        longest--;
    if (lf_rect_area(lf_template_rect(image, longest + 1)) > LF_MAX_PATTERN_PIXELS &&
        longest < lround(own * scales[1]) && lf_rect_area(room) > LF_MAX_PATTERN_PIXELS)
        (void)lf_fail(omission, "%s is searched only up to scale %.2f", image->name,
                      floor(100.0 * longest / own) / 100);
    *lengths = (lf_lengths){shortest, longest};
    return true;
}

// A value times its opacity, and that opacity: transparent pixels must not tint their neighbours.
typedef struct {
    float value, weight;
} weighted;

// The Catmull-Rom kernel, which is about as sharp as the scalers that made real videos.
static float cubic(float distance)
{
    const float d = fabsf(distance);
    return d < 1 ? (1.5f * d - 2.5f) * d * d + 1 : ((-0.5f * d + 2.5f) * d - 4) * d + 2;
}

// Resamples each column of `source`, which has `length` rows.
static void resample(weighted *restrict target, int target_length, const weighted *restrict source,
                     int length, int columns)
{
    const float ratio = (float)length / (float)target_length, radius = 2 * fmaxf(ratio, 1);
    for (int i = 0; i < target_length; i++) {
        const float centre = ((float)i + 0.5f) * ratio - 0.5f;
        const int last = FFMIN((int)(centre + radius), length - 1);
        // The pairs are summed as plain floats, which compilers can vectorise.
        float *sums = memset(&target[(ptrdiff_t)i * columns], 0, (size_t)columns * sizeof *target);
        float total = 0;
        for (int j = FFMAX((int)ceilf(centre - radius), 0); j <= last; j++) {
            const float share = cubic(2 * ((float)j - centre) / radius);
            const float *row = (const float *)&source[(ptrdiff_t)j * columns];
            for (int x = 0; x < 2 * columns; x++)
                sums[x] += share * row[x];
            total += share;
        }
        for (int x = 0; x < 2 * columns; x++)
            sums[x] /= total;
    }
}

uint8_t *lf_template_resize(const lf_template *image, lf_template_plane plane, lf_rect size,
                            lf_error *error)
{
    const int pixels = image->width * image->height;
    const size_t most = (size_t)FFMAX(size.w, image->width) * (size_t)FFMAX(size.h, image->height);
    uint8_t *result = lf_alloc((size_t)lf_rect_area(size), 1, error);
    if (result && size.w == image->width && size.h == image->height)
        return memcpy(result, image->planes[plane], (size_t)pixels);
    weighted *values = result ? lf_alloc_unset(2 * most, sizeof *values, error) : NULL;
    if (!values) {
        free(result);
        return NULL;
    }
    // The image is transposed, so that the first pass resamples horizontally.
    for (int x = 0; x < image->width; x++) {
        for (int y = 0, i = x; y < image->height; y++, i += image->width) {
            const float weight = plane == LF_ALPHA ? 1.0f : (float)image->planes[LF_ALPHA][i];
            values[x * image->height + y] =
                (weighted){(float)image->planes[plane][i] * weight, weight};
        }
    }
    weighted *resampled = values + most;
    resample(resampled, size.w, values, image->width, image->height);
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < size.w; x++)
            values[y * size.w + x] = resampled[x * image->height + y];
    resample(resampled, size.h, values, image->height, size.w);
    for (int i = 0; i < size.w * size.h; i++)
        result[i] = resampled[i].weight > 1e-3f
                        ? av_clip_uint8((int)lrintf(resampled[i].value / resampled[i].weight))
                        : 0;
    free(values);
    return result;
}

bool lf_template_pattern(lf_pattern *pattern, const lf_template *image, lf_rect size,
                         lf_error *error)
{
    uint8_t *levels = lf_template_resize(image, LF_LEVELS, size, error);
    const uint8_t *full_alpha = image->planes[LF_ALPHA];
    // Comparing the plane with itself, one value further on, tests whether all values are equal.
    const bool is_opaque =
        full_alpha[0] == 255 &&
        memcmp(full_alpha, full_alpha + 1, (size_t)image->width * (size_t)image->height - 1) == 0;
    uint8_t *alpha = is_opaque ? NULL : lf_template_resize(image, LF_ALPHA, size, error);
    // At a scaled outline, the video has blended the template with a background that is not known.
    for (int i = 0; alpha && size.w + size.h != image->width + image->height && i < size.w * size.h;
         i++)
        alpha[i] = alpha[i] >= MOSTLY_OPAQUE ? 255 : 0;
    const bool ok = levels && (alpha || is_opaque) &&
                    lf_pattern_init(pattern, size.w, size.h, levels, alpha, error);
    free(levels);
    free(alpha);
    return ok;
}

// The score of `own` at one place within `larger`, where both are opaque.
static double score_within(const lf_pattern *own, const lf_pattern *larger, int left, int top)
{
    lf_pattern shared = {0};
    lf_sums sums = {0};
    for (int y = 0; y < own->height; y++) {
        for (int x = 0; x < own->width; x++) {
            const int inner = y * own->width + x, outer = (top + y) * larger->width + left + x;
            if (own->mask && (!own->mask[inner] || (larger->mask && !larger->mask[outer])))
                continue;
            const int64_t wanted = own->levels[inner], level = larger->levels[outer];
            shared.count++;
            shared.sum += wanted;
            shared.squares += wanted * wanted;
            sums = (lf_sums){sums.sum + level, sums.squares + level * level,
                             sums.products + level * wanted};
        }
    }
    return lf_score(LF_NCC, &shared, sums);
}

bool lf_template_size_step(const lf_template *image, double *step, double *halfway_score,
                           lf_error *error)
{
    static const double steps[] = {1.10, 1.08, 1.06, 1.04, 1.03, 1.02};
    // The step may cost half of the margin within which peaks are refined, and compression the
    // rest.
    const double good_score = 0.9;
    const int length = lf_template_length(image);
    lf_pattern own = {0}, larger = {0};
    bool ok = lf_template_pattern(&own, image, lf_template_rect(image, length), error);
    // A flat template matches itself perfectly at any size.
    double best = image->is_flat;
    *step = steps[0];
    for (int i = 0; ok && i < LF_COUNT(steps) && best < good_score; i++) {
        *step = steps[i];
        ok = lf_template_pattern(&larger, image,
                                 lf_template_rect(image, (int)ceil(length * sqrt(*step))), error);
        for (int corner = 0; ok && corner < 4; corner++)
            best =
                fmax(best, score_within(&own, &larger, (larger.width - own.width + corner % 2) / 2,
                                        (larger.height - own.height + corner / 2) / 2));
        lf_pattern_free(&larger);
    }
    *halfway_score = best;
    lf_pattern_free(&own);
    return ok;
}
