#include "detect/text/boxes.h"

// The makers' limit for a pixel is 0.2. Theirs for a component's mean, 0.45, loses faint text.
enum { LOWEST_LEVEL = 51, LOWEST_MEAN = 90, FEWEST_PIXELS = 6 };

// The model is trained to mark a core that is shrunk by this factor times area over perimeter.
static const double unclip_ratio = 1.5;

// A component is level unless its middle line rises by this share of its thickness, and is this
// many times as long as it is thick.
static const double least_rise = 0.6, least_aspect = 1.8;

typedef struct {
    int x, y;
} pixel;

typedef LF_LIST(pixel) pixels;

static bool take(const lf_text_map *map, pixel at, pixels *component, int64_t *sum, lf_error *error)
{
    if (at.x < 0 || at.y < 0 || at.x >= map->size.width || at.y >= map->size.height)
        return true;
    uint8_t *level = &map->levels[(ptrdiff_t)at.y * map->size.width + at.x];
    if (*level < LOWEST_LEVEL)
        return true;
    *sum += *level;
    *level = 0;
    return lf_list_push(component, at, error);
}

static bool flood(const lf_text_map *map, pixel seed, pixels *component, int64_t *sum,
                  lf_error *error)
{
    static const pixel steps[] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    component->count = 0;
    bool ok = take(map, seed, component, sum, error);
    for (int i = 0; ok && i < component->count; i++) {
        const pixel at = component->items[i];
        for (int k = 0; ok && k < LF_COUNT(steps); k++)
            ok = take(map, (pixel){at.x + steps[k].x, at.y + steps[k].y}, component, sum, error);
    }
    return ok;
}

// The angle of its principal axis, from -60 to 120 degrees, in radians.
static double angle_of(const pixels *component)
{
    const double count = component->count;
    double x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (const pixel *at = component->items; at < component->items + component->count; at++) {
        const double right = at->x - component->items->x, down = at->y - component->items->y;
        x += right / count;
        y += down / count;
        xx += right * right / count;
        xy += right * down / count;
        yy += down * down / count;
    }
    xx -= x * x;
    xy -= x * y;
    yy -= y * y;
    // A bar of length L has a variance of L squared over 12.
    const double spread = hypot(xx - yy, 2 * xy), length = sqrt(6 * (xx + yy + spread)),
                 thickness = sqrt(6 * fmax(xx + yy - spread, 0) + 1),
                 angle = atan2(2 * xy, xx - yy) / 2;
    if (length < least_aspect * thickness || length * fabs(sin(angle)) < least_rise * thickness)
        return 0;
    if (length * fabs(cos(angle)) < least_rise * thickness)
        return M_PI / 2;
    return angle < -M_PI / 3 ? angle + M_PI : angle;
}

static lf_line_box box_of(const lf_text_map *map, const pixels *component)
{
    const double angle = angle_of(component);
    const lf_line_box axes = {.cosine = angle == M_PI / 2 ? 0 : (float)cos(angle),
                              .sine = (float)sin(angle)};
    lf_point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (const pixel *at = component->items; at < component->items + component->count; at++) {
        const lf_point place = lf_line_place(&axes, (lf_point){at->x + 0.5, at->y + 0.5});
        low = (lf_point){fmin(low.x, place.x - 0.5), fmin(low.y, place.y - 0.5)};
        high = (lf_point){fmax(high.x, place.x + 0.5), fmax(high.y, place.y + 0.5)};
    }
    const double length = high.x - low.x, thickness = high.y - low.y,
                 margin = unclip_ratio * component->count / (2 * (length + thickness));
    const lf_point start = lf_line_point(&axes, low.x - margin, (low.y + high.y) / 2);
    return (lf_line_box){(float)(map->origin.x + map->step * start.x),
                         (float)(map->origin.y + map->step * start.y),
                         axes.cosine,
                         axes.sine,
                         (float)(map->step * (length + 2 * margin)),
                         (float)(map->step * (thickness + 2 * margin))};
}

bool lf_boxes_of_map(const lf_text_map *map, lf_line_boxes *boxes, lf_error *error)
{
    pixels component = {0};
    bool ok = true;
    for (int y = 0; ok && y < map->size.height; y++) {
        const uint8_t *row = &map->levels[(ptrdiff_t)y * map->size.width];
        for (int x = 0; ok && x < map->size.width; x++) {
            int64_t sum = 0;
            ok = row[x] < LOWEST_LEVEL || (flood(map, (pixel){x, y}, &component, &sum, error) &&
                                           (component.count < FEWEST_PIXELS ||
                                            sum < (int64_t)LOWEST_MEAN * component.count ||
                                            lf_list_push(boxes, box_of(map, &component), error)));
        }
    }
    free(component.items);
    return ok;
}
