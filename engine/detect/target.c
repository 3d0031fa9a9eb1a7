#include "detect/target.h"

static bool fits(const lf_template *image, int length, lf_rect room)
{
    const lf_rect size = lf_template_rect(image, length);
    return size.w <= room.w && size.h <= room.h && lf_rect_area(size) <= LF_MAX_PATTERN_PIXELS;
}

static bool is_too_small(const lf_template *image, int length)
{
    const lf_rect size = lf_template_rect(image, length);
    return length < lf_template_length(image) && (FFMIN(size.w, size.h) < LF_MIN_SCALED_SIDE ||
                                                  lf_rect_area(size) < LF_MIN_SCALED_PIXELS);
}

bool lf_target_init(lf_target *target, const lf_template *image, const double scales[2],
                    lf_rect room, bool with_chroma, lf_notifier notifier, lf_error *error)
{
    const int own = lf_template_length(image), wished = (int)lround(own * scales[0]);
    *target = (lf_target){.image = image,
                          .shortest = wished,
                          .longest = (int)lround(own * scales[1]),
                          .step = 1,
                          .with_chroma = with_chroma};
    pthread_mutex_init(&target->lock, NULL);
    while (is_too_small(image, target->shortest))
        target->shortest++;
    const lf_rect smallest = lf_template_rect(image, target->shortest);
    if (target->shortest > target->longest)
        return lf_fail(error, "template %s cannot be scaled that small; the floor is %dx%d",
                       image->name, smallest.w, smallest.h);
    if (!fits(image, target->shortest, room))
        return lf_fail(error, "template %s is %dx%d%s, larger than the %dx%d picture to search",
                       image->name, smallest.w, smallest.h,
                       target->shortest == own ? "" : " at its smallest scale", room.w, room.h);
    while (!fits(image, target->longest, room))
        target->longest--;
    if (target->shortest > wished)
        lf_warn(notifier,
                "%s is searched from scale %.2f (%dx%d) up: smaller sizes give false hits",
                image->name, (double)target->shortest / own, smallest.w, smallest.h);
    target->sizes = lf_alloc((size_t)target->longest - (size_t)target->shortest + 1,
                             2 * sizeof(lf_sized *), error);
    return target->sizes &&
           (target->shortest == target->longest ||
            lf_template_size_step(image, &target->step, &target->halfway_score, error));
}

int lf_target_next_length(const lf_target *target, int length)
{
    if (target->shortest == target->longest)
        return length ? 0 : target->shortest;
    // The steps count from the template's own size. One that falls just outside the range is moved
    // to its end, so that no length is more than half a step from a searched one.
    const double own = lf_template_length(target->image), unit = log(target->step);
    const long last = lround(log(target->longest / own) / unit);
    for (long power = lround(log(target->shortest / own) / unit); power <= last; power++) {
        const int next = av_clip((int)lround(own * exp((double)power * unit)), target->shortest,
                                 target->longest);
        if (next > length)
            return next;
    }
    return 0;
}

static void free_sized(lf_sized **sized)
{
    if (!*sized)
        return;
    lf_pattern_free(&(*sized)->pattern);
    lf_weights_free(&(*sized)->weights);
    free((*sized)->chroma[0]);
    free((*sized)->chroma[1]);
    free(*sized);
    *sized = NULL;
}

static lf_sized *make_sized(const lf_target *target, lf_rect size)
{
    lf_error error;
    lf_sized *sized = lf_alloc(1, sizeof *sized, &error);
    bool ok = sized && lf_template_pattern(&sized->pattern, target->image, size, &error) &&
              lf_weights_init(&sized->weights, &sized->pattern, &error);
    for (int i = 0; ok && target->with_chroma && i < 2; i++)
        ok = (sized->chroma[i] =
                  lf_template_resize(target->image, i ? LF_RED : LF_BLUE, size, &error)) != NULL;
    if (!ok)
        free_sized(&sized);
    return sized;
}

const lf_sized *lf_target_sized(lf_target *target, lf_rect size)
{
    const int length = FFMAX(size.w, size.h);
    const bool other = lf_rect_area(size) != lf_rect_area(lf_template_rect(target->image, length));
    pthread_mutex_lock(&target->lock);
    lf_sized **slot = &target->sizes[2 * (length - target->shortest) + other];
    if (!*slot) {
        *slot = make_sized(target, size);
        target->pixels += lf_rect_area(size);
    }
    const lf_sized *sized = *slot;
    pthread_mutex_unlock(&target->lock);
    return sized;
}

void lf_target_trim(lf_target *target, int64_t most_pixels)
{
    if (target->pixels <= most_pixels)
        return;
    for (int i = 0; i < 2 * (target->longest - target->shortest + 1); i++)
        free_sized(&target->sizes[i]);
    target->pixels = 0;
}

void lf_target_free(lf_target *target)
{
    lf_target_trim(target, 0);
    free(target->sizes);
    pthread_mutex_destroy(&target->lock);
}
