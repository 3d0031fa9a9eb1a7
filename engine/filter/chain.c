#include "filter/chain.h"

#include "kernels/geometry.h"

#include <string.h>

bool lf_chain_is_idle(const lf_chain *chain, int region_count)
{
    bool idle = !lf_chain_has_trait(chain, LF_READS_HISTORY);
    for (int i = 0; i < chain->count; i++)
        idle &= region_count == 0 && lf_step_uses_regions(&chain->steps[i]) &&
                chain->steps[i].on != LF_ON_REST;
    return idle;
}

void lf_chain_resolve_auto(lf_chain *chain, bool detects)
{
    for (lf_step *step = chain->steps; step < chain->steps + chain->count; step++)
        if (step->on == LF_ON_DEFAULT && (step->filter->traits & LF_HIDES) && detects)
            step->on = LF_ON_HITS;
}

// Whether `earlier` could move some of what a later step is to hide out of that step's reach. For a
// fill, any step that reads beyond its own pixel could. A blur leaves traces nearby anyway, so for
// it only steps count that carry pixels into later frames, or across the picture.
static bool may_leak(const lf_step *earlier, const lf_step *hiding)
{
    const unsigned traits = earlier->filter->traits;
    if (hiding->filter == lf_filter_find("fill"))
        return traits & LF_BEGINS_PASS;
    return (traits & LF_READS_HISTORY) || ((traits & LF_MOVES) && earlier->on > LF_ON_ALL);
}

static bool hides_alike(const lf_step *a, const lf_step *b)
{
    bool same = a->filter == b->filter && a->on == b->on && a->pad == b->pad;
    for (int i = 0; same && a->filter != lf_filter_find("fill") && a->filter->parameters[i].name;
         i++)
        same = lf_step_same_setting(a, b, i);
    return same;
}

// A guard is an earlier copy of the hiding step at `index`. Returns its place, or -1 for none.
static int place_of_guard(const lf_chain *chain, int index)
{
    const lf_step *hiding = &chain->steps[index];
    if (!(hiding->filter->traits & LF_HIDES) || hiding->on <= LF_ON_ALL)
        return -1;
    for (int i = 0; i < index && !hides_alike(&chain->steps[i], hiding); i++)
        if (may_leak(&chain->steps[i], hiding))
            return i;
    return -1;
}

// Inserts a step that the one at `cause` needs. The new step inherits its bit in `marks`.
static bool insert(lf_chain *chain, int place, lf_step step, int cause, uint64_t *marks,
                   lf_error *error)
{
    if (chain->count == LF_MAX_STEPS)
        return lf_fail_usage(error,
                             "a chain holds at most %d filters, and this %s counts twice or more",
                             LF_MAX_STEPS, chain->steps[cause].filter->name);
    memmove(&chain->steps[place + 1], &chain->steps[place],
            (size_t)(chain->count++ - place) * sizeof(lf_step));
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): below LF_MAX_STEPS
    const uint64_t earlier = (UINT64_C(1) << place) - 1;
    *marks = (*marks & earlier) | (*marks & ~earlier) << 1 | (*marks >> cause & 1) << place;
    chain->steps[place] = step;
    return true;
}

// The filter that conceals in place of a blur or a mosaic of the hits at its automatic size, or
// null.
static const lf_filter *concealer_of(const lf_step *step)
{
    return step->on == LF_ON_HITS && step->values[0] == 0 ? lf_concealing_filter(step->filter)
                                                          : NULL;
}

// The colours are measured in the source, so the hits are concealed before any other step sees
// them. A step that comes after others also stays where it is, to blur what those have made.
static bool conceal_hits(lf_chain *chain, uint64_t *marks, lf_error *error)
{
    for (int i = 0, front = 0; i < chain->count; i++) {
        const lf_step *step = &chain->steps[i];
        // A fill has left nothing to conceal, and not even colours may get out of it.
        if (step->filter == lf_filter_find("fill") && step->on == LF_ON_HITS)
            break;
        const lf_step concealing = {concealer_of(step), .on = LF_ON_HITS, .pad = step->pad};
        if (!concealing.filter)
            continue;
        if (i == front)
            chain->steps[front++] = concealing;
        else if (!insert(chain, front++, concealing, i++, marks, error))
            return false;
    }
    return true;
}

static bool add_matte_steps(lf_chain *chain, uint64_t *marks, lf_error *error)
{
    bool ok = true;
    for (int i = chain->count - 1; ok && i >= 0; i--) {
        const lf_step step = chain->steps[i];
        if (!lf_step_uses_matte(&step))
            continue;
        const bool smears = step.on == LF_ON_BACKGROUND && (step.filter->traits & LF_HIDES) &&
                            (step.filter->traits & LF_BEGINS_PASS) &&
                            !(step.filter->traits & LF_FROM_USER);
        ok = insert(chain, i + 1, (lf_step){lf_matte_filter(LF_BLENDS), .on = step.on}, i, marks,
                    error) &&
             (!smears || insert(chain, i, (lf_step){lf_matte_filter(LF_CLEARS), .on = step.on}, i,
                                marks, error));
    }
    return ok;
}

bool lf_chain_prepare(lf_chain *chain, bool detects, uint64_t *marks, lf_error *error)
{
    lf_chain_resolve_auto(chain, detects);
    for (int i = 0; i < chain->count; i++) {
        const int place = place_of_guard(chain, i);
        if (!lf_step_check(&chain->steps[i], error) ||
            (place >= 0 && !insert(chain, place, chain->steps[i], i, marks, error)))
            return false;
        i += place >= 0;
    }
    return conceal_hits(chain, marks, error) && add_matte_steps(chain, marks, error);
}

const lf_filter *lf_chain_find_trait(const lf_chain *chain, lf_filter_trait trait)
{
    for (int i = 0; i < chain->count; i++)
        if (chain->steps[i].filter->traits & trait)
            return chain->steps[i].filter;
    return NULL;
}

bool lf_chain_runs_on_host(const lf_chain *chain, lf_error *error)
{
    const lf_filter *filter = lf_chain_find_trait(chain, LF_FROM_USER);
    return !filter ||
           lf_fail(error, "%s needs an OpenCL device; the CPU path cannot run it", filter->name);
}

bool lf_chain_covers_regions(const lf_chain *chain)
{
    bool found = false;
    for (int i = 0; i < chain->count; i++)
        found |= chain->steps[i].on == LF_ON_HITS || chain->steps[i].on == LF_ON_REST;
    return found;
}

bool lf_chain_uses_matte(const lf_chain *chain)
{
    bool found = false;
    for (int i = 0; i < chain->count; i++)
        found |= lf_step_uses_matte(&chain->steps[i]);
    return found;
}

bool lf_chain_hides_hits(const lf_chain *chain)
{
    bool found = false;
    for (int i = 0; i < chain->count; i++)
        found |= chain->steps[i].on == LF_ON_HITS &&
                 (chain->steps[i].filter->traits & (LF_HIDES | LF_COVERS | LF_FROM_USER));
    return found;
}

bool lf_chain_draws_color(const lf_chain *chain)
{
    for (int i = 0; i < chain->count; i++)
        for (const lf_parameter *parameter = chain->steps[i].filter->parameters; parameter->name;
             parameter++)
            if (parameter->type == LF_PARAMETER_COLOR || lf_parameter_takes_asset(parameter))
                return true;
    return lf_chain_has_trait(chain, LF_FROM_USER);
}

bool lf_chain_reads_chroma(const lf_chain *chain)
{
    return chain->count == 0 || !(chain->steps[0].filter->traits & LF_DISCARDS_CHROMA) ||
           lf_step_uses_regions(&chain->steps[0]) || lf_chain_uses_matte(chain);
}

bool lf_chain_same_kernels(const lf_chain *a, const lf_chain *b)
{
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = a->steps[i].filter == b->steps[i].filter &&
               lf_step_has_spans(&a->steps[i]) == lf_step_has_spans(&b->steps[i]) &&
               lf_step_uses_matte(&a->steps[i]) == lf_step_uses_matte(&b->steps[i]);
    return same;
}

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
