#include "render/coarse_colors.h"

#include "frame/device_pixels.h"
#include "search/rect_index.h"

// In levels of 8 bits.
enum { LUMA_STEP = 32, CHROMA_STEP = 8 };

// Colours are replaced only at these intervals, in seconds, and only if they are two steps off,
// as after a fade or a cut. The exact moment of a change would tell more than the change does.
static const double check_interval = 0.5;

typedef struct {
    int64_t sum, count;
} total;

static total total_of(const AVFrame *frame, const lf_format *format, int plane, lf_rect area)
{
    area = lf_rect_intersect(area, lf_format_bounds(format));
    const int shift_x = plane ? format->shift_x : 0, shift_y = plane ? format->shift_y : 0,
              left = area.x >> shift_x, right = AV_CEIL_RSHIFT(area.x + area.w, shift_x);
    total result = {0, 0};
    for (int y = area.y >> shift_y; area.w > 0 && y < (area.y + area.h) >> shift_y; y++) {
        for (int x = left; x < right; x++)
            result.sum += lf_sample(frame, format, plane, x, y);
        result.count += right - left;
    }
    return result;
}

static int step_of(const lf_format *format, int plane)
{
    return (plane ? CHROMA_STEP : LUMA_STEP) << (format->depth - 8);
}

// Luma goes to the middle of its step, which leaves room for the grain, and gray stays gray.
static int rounded_mean(total own, const lf_format *format, int plane)
{
    if (own.count == 0)
        return format->neutral;
    const int step = step_of(format, plane), mean = (int)(own.sum / own.count);
    return plane ? av_clip((mean + step / 2) / step * step, step, 2 * format->neutral - step)
                 : av_clip(mean, format->black, format->white - step / 2) / step * step + step / 2;
}

// The middle of a long region holds only a few characters, and would tell too much about them.
// So only one that is about as high as wide, like a head, gets a second colour.
static bool measure(lf_region *region, const AVFrame *frame, lf_error *error)
{
    const lf_format format = lf_format_of(frame);
    const lf_rect all = region->bounds,
                  inner = {all.x + all.w / 4, all.y + all.h / 4, all.w / 2, all.h / 2};
    if (!lf_frame_fetch(frame, &(lf_rect){all.x - 1, all.y - 1, all.w + 2, all.h + 2}, 1, true,
                        error))
        return false;
    const bool is_long = 2 * FFMAX(all.w, all.h) > 3 * FFMIN(all.w, all.h);
    for (int plane = 0; plane < 3; plane++) {
        const bool exists = plane < format.planes;
        total rim = exists ? total_of(frame, &format, plane, all) : (total){0, 0},
              middle = exists && !is_long ? total_of(frame, &format, plane, inner) : (total){0, 0};
        if (middle.count > 0 && middle.count < rim.count)
            rim = (total){rim.sum - middle.sum, rim.count - middle.count};
        else
            middle = rim;
        region->rim[plane] = (uint16_t)rounded_mean(rim, &format, plane);
        region->middle[plane] = (uint16_t)rounded_mean(middle, &format, plane);
    }
    return true;
}

static bool is_far_off(const lf_region *old, const lf_region *fresh, const lf_format *format)
{
    bool is_far = false;
    for (int plane = 0; plane < 3; plane++)
        is_far |=
            FFMAX(abs(old->rim[plane] - fresh->rim[plane]),
                  abs(old->middle[plane] - fresh->middle[plane])) >= 2 * step_of(format, plane);
    return is_far;
}

// The same instance in the last frame, or else whatever was in its place. Null if there is none.
static const lf_region *predecessor(const lf_coarse_colors *self, const lf_rect_index *index,
                                    const lf_region *region)
{
    const lf_rect bounds = region->bounds;
    const lf_region *found = NULL;
    for (lf_nearby near =
             lf_rect_index_near(index, lf_rect_grow(bounds, FFMAX(bounds.w, bounds.h)));
         lf_nearby_next(&near);) {
        const lf_region *old = &self->regions.items[near.number];
        if (old->id == region->id && old->label == region->label)
            return old;
        if (!found && lf_rect_overlaps(old->bounds, bounds))
            found = old;
    }
    return found;
}

bool lf_coarse_colors_assign(lf_coarse_colors *colors, const lf_timed_frame *frame,
                             lf_regions *regions, lf_error *error)
{
    const lf_format format = lf_format_of(frame->pixels);
    const bool checks = fabs(frame->time - colors->time) >= check_interval;
    lf_rect_index index;
    bool ok = lf_rect_index_init(&index, (lf_size){format.width, format.height},
                                 colors->regions.count, error);
    for (int i = 0; ok && i < colors->regions.count; i++)
        lf_rect_index_add(&index, i, colors->regions.items[i].bounds);
    for (int i = 0; ok && i < regions->count; i++) {
        lf_region *region = &regions->items[i];
        const lf_region *old = predecessor(colors, &index, region);
        if (!old || checks)
            ok = measure(region, frame->pixels, error);
        if (old && !(checks && is_far_off(old, region, &format))) {
            memcpy(region->rim, old->rim, sizeof region->rim);
            memcpy(region->middle, old->middle, sizeof region->middle);
        }
    }
    lf_rect_index_free(&index);
    colors->time = checks ? frame->time : colors->time;
    colors->regions.count = 0;
    return ok && lf_list_append(&colors->regions, regions, error);
}

void lf_coarse_colors_free(lf_coarse_colors *colors)
{
    free(colors->regions.items);
    *colors = (lf_coarse_colors){0};
}
