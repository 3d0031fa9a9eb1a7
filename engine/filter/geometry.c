#include "filter/geometry.h"

#include "kernels/geometry.h"

static lf_axis axis_of(const lf_step *step, const lf_format *format, bool across)
{
    const int length = across ? format->width : format->height;
    if (step->filter == lf_filter_find("flip")) {
        const int direction = (int)lf_step_value(step, "direction");
        return (across ? flips_across : flips_down)(direction) ? (lf_axis){length, -1}
                                                               : (lf_axis){0, 1};
    }
    const zoom_axis zoom = zoom_axis_of((float)lf_step_value(step, "factor"),
                                        (float)lf_step_value(step, across ? "x" : "y"), length);
    return (lf_axis){zoom.origin / 65536.0, zoom.step / 65536.0};
}

static void move_along(lf_axis way, int shift, int *begin, int *length)
{
    // A sample is mixed into results up to half of its width beyond it.
    const double reach = fabs(way.step) < 1 ? 0.5 * (1 << shift) : 0;
    const double a = (*begin - reach - way.origin) / way.step,
                 b = (*begin + *length + reach - way.origin) / way.step;
    // Several zooms in a row would overflow.
    const double limit = 4 * LF_MAX_SIDE;
    *begin = (int)av_clipd(floor(fmin(a, b)), -limit, limit);
    *length = (int)av_clipd(ceil(fmax(a, b)), -limit, limit) - *begin;
}

lf_rect lf_chain_move_rect(const lf_chain *chain, int index, const lf_format *format, lf_rect rect)
{
    for (const lf_step *step = chain->steps; step < chain->steps + index; step++) {
        if (!lf_step_moves_all(step))
            continue;
        rect = lf_rect_to_grid(rect, format, false);
        move_along(axis_of(step, format, true), format->shift_x, &rect.x, &rect.w);
        move_along(axis_of(step, format, false), format->shift_y, &rect.y, &rect.h);
    }
    return rect;
}

lf_quad lf_chain_move_quad(const lf_chain *chain, int index, const lf_format *format, lf_quad quad,
                           bool covers)
{
    // Across a sample of chroma, and the half of one that it is mixed into.
    const double reach = 1.5 * hypot(1 << format->shift_x, 1 << format->shift_y);
    for (const lf_step *step = chain->steps; step < chain->steps + index; step++) {
        if (!lf_step_moves_all(step))
            continue;
        const lf_axis across = axis_of(step, format, true), down = axis_of(step, format, false);
        quad = lf_quad_grow(quad, covers ? reach : 0);
        for (lf_point *corner = quad.corners; corner < quad.corners + 4; corner++)
            *corner = (lf_point){(corner->x - across.origin) / across.step,
                                 (corner->y - down.origin) / down.step};
    }
    return quad;
}

lf_axis lf_chain_source_axis(const lf_chain *chain, int index, const lf_format *format, bool across)
{
    lf_axis whole = {0, 1};
    for (const lf_step *step = chain->steps; step < chain->steps + index; step++) {
        if (!lf_step_moves_all(step))
            continue;
        const lf_axis own = axis_of(step, format, across);
        whole = (lf_axis){whole.origin + own.origin * whole.step, own.step * whole.step};
    }
    return whole;
}

int lf_step_origin(const lf_step *step, const lf_format *format, bool across, int index)
{
    const lf_axis way = axis_of(step, format, across);
    return av_clip((int)(way.origin + (index + 0.5) * way.step), 0,
                   (across ? format->width : format->height) - 1);
}
