#include "detect/template/scaled_template.h"

bool lf_scaled_template_has(const lf_scaled_template *scaled, lf_rect size)
{
    const int length = FFMAX(size.w, size.h);
    const lf_rect usual = lf_template_rect(scaled->image, length),
                  other = lf_template_other_rect(scaled->image, length);
    return length >= scaled->shortest && length <= scaled->longest &&
           ((size.w == usual.w && size.h == usual.h) || (size.w == other.w && size.h == other.h));
}

bool lf_scaled_template_init(lf_scaled_template *scaled, const lf_template *image,
                             const lf_search_functions *functions, const lf_search_options *options,
                             lf_error *omission, lf_error *error)
{
    *scaled = (lf_scaled_template){
        .image = image,
        .options = *options,
        .functions = functions,
        .step = 1,
        .core = lf_opaque_bounds(image->planes[LF_ALPHA], image->width, image->height, 128)};
    lf_lengths lengths;
    if (!lf_template_lengths(&lengths, image, scaled->core,
                             options->scales[0] > 0 ? options->scales : (double[2]){1, 1},
                             options->area, omission, error))
        return false;
    scaled->shortest = lengths.shortest;
    scaled->longest = lengths.longest;
    scaled->sizes = lf_alloc((size_t)scaled->longest - (size_t)scaled->shortest + 1,
                             2 * sizeof(lf_sized *), error);
    return scaled->sizes &&
           (scaled->shortest == scaled->longest ||
            lf_template_size_step(image, &scaled->step, &scaled->halfway_score, error));
}

int lf_scaled_template_next_length(const lf_scaled_template *scaled, int length)
{
    if (scaled->shortest == scaled->longest)
        return length ? 0 : scaled->shortest;
    // The steps count from the template's own size. One that falls just outside the range is moved
    // to its end, so that no length is more than half a step from a searched one.
    const double own = lf_template_length(scaled->image), unit = log(scaled->step);
    const long last = lround(log(scaled->longest / own) / unit);
    for (long power = lround(log(scaled->shortest / own) / unit); power <= last; power++) {
        const int next = av_clip((int)lround(own * exp((double)power * unit)), scaled->shortest,
                                 scaled->longest);
        if (next > length)
            return next;
    }
    return 0;
}

static void free_sized(lf_sized *sized)
{
    if (!sized)
        return;
    lf_pattern_free(&sized->pattern);
    lf_weights_free(&sized->weights);
    free(sized->chroma[0]);
    free(sized->chroma[1]);
    free(sized);
}

static lf_sized *make_sized(const lf_scaled_template *scaled, lf_rect size)
{
    lf_error error;
    lf_sized *sized = lf_alloc(1, sizeof *sized, &error);
    bool ok = sized && lf_template_pattern(&sized->pattern, scaled->image, size, &error) &&
              lf_weights_init(&sized->weights, scaled->functions, &sized->pattern, &error);
    if (ok && lf_blocks_suit(&sized->pattern))
        sized->split = lf_blocks_of(&sized->pattern);
    if (ok)
        sized->core = lf_opaque_bounds(sized->pattern.mask, size.w, size.h, 1);
    for (int i = 0; ok && scaled->options.match_color && i < 2; i++)
        ok = (sized->chroma[i] =
                  lf_template_resize(scaled->image, i ? LF_RED : LF_BLUE, size, &error)) != NULL;
    if (!ok)
        free_sized(sized);
    return ok ? sized : NULL;
}

const lf_sized *lf_scaled_template_sized(lf_scaled_template *scaled, lf_rect size)
{
    const int length = FFMAX(size.w, size.h);
    const bool other = lf_rect_area(size) != lf_rect_area(lf_template_rect(scaled->image, length));
    lf_sized *_Atomic *slot = &scaled->sizes[2 * (length - scaled->shortest) + other];
    lf_sized *known = *slot, *made = known ? NULL : make_sized(scaled, size);
    if (made && atomic_compare_exchange_strong(slot, &known, made)) {
        scaled->pixels += lf_rect_area(size);
        return made;
    }
    // Another thread may have filled the slot meanwhile.
    free_sized(made);
    return known;
}

void lf_scaled_template_trim(lf_scaled_template *scaled, int64_t most_pixels)
{
    if (scaled->pixels <= most_pixels)
        return;
    for (int i = 0; i < 2 * (scaled->longest - scaled->shortest + 1); i++)
        free_sized(atomic_exchange(&scaled->sizes[i], NULL));
    scaled->pixels = 0;
}

void lf_scaled_template_free(lf_scaled_template *scaled)
{
    lf_scaled_template_trim(scaled, 0);
    free(scaled->sizes);
}
