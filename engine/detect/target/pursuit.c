#include "detect/target/pursuit.h"

#include "frame/device_pixels.h"

// Every so many frames, what is in the box is followed back into the last frame that was checked.
// It has to land on the box of that frame, and its colours have to be like the earlier ones.
enum { CHECK_INTERVAL = 4, CHECKS_TO_RECOVER = 2, COLOR_SAMPLES = 24, SMALLEST_SIDE = 8 };
static const double least_return = 0.3, least_likeness = 0.55, foreign_colors = 0.35;

// The exemplar is half the first one, and half a running mean, which lets the thing bend and turn.
static const float recent_share = 0.5f, exemplar_rate = 0.4f, color_rate = 0.2f;

// As shares of its size: the margin of a box, and what that grows to within a second of doubt.
static const double usual_margin = 0.1, doubt_margin = 0.5;

// In seconds: it is given up after this long in doubt, and sooner if it was leaving the picture.
static const double longest_doubt = 5, longest_doubt_at_edge = 1;

static const double unit_height = 100;

static lf_rect rect_of(lf_nano_box box, double margin)
{
    const double across = box.width * (0.5 + margin), down = box.height * (0.5 + margin);
    const int x = (int)floor(box.centre.x - across), y = (int)floor(box.centre.y - down);
    return (lf_rect){x, y, (int)ceil(box.centre.x + across) - x,
                     (int)ceil(box.centre.y + down) - y};
}

static int bin_of(const AVFrame *frame, const lf_format *format, int x, int y)
{
    int bin = lf_sample(frame, format, 0, x, y) >> (format->depth - 3);
    for (int plane = 1; plane < format->planes; plane++) {
        const int level =
            lf_sample(frame, format, plane, x >> format->shift_x, y >> format->shift_y);
        bin = 8 * bin + av_clip(((level >> (format->depth - 8)) - 96) / 8, 0, 7);
    }
    return bin;
}

// Of the middle of the box, where there is little background.
static bool take_colors(lf_palette *colors, const AVFrame *frame, lf_nano_box box, lf_error *error)
{
    const lf_format format = lf_format_of(frame);
    const lf_rect area = lf_rect_intersect(rect_of(box, -0.1), lf_frame_bounds(frame));
    *colors = (lf_palette){0};
    if (!lf_frame_fetch(frame, &area, 1, true, error))
        return false;
    for (int row = 0; lf_rect_area(area) > 0 && row < COLOR_SAMPLES; row++)
        for (int column = 0; column < COLOR_SAMPLES; column++)
            colors->roots[bin_of(frame, &format,
                                 area.x + area.w * (2 * column + 1) / (2 * COLOR_SAMPLES),
                                 area.y + area.h * (2 * row + 1) / (2 * COLOR_SAMPLES))]++;
    for (int i = 0; i < LF_COLOR_BINS; i++)
        colors->roots[i] = sqrtf(colors->roots[i]) / COLOR_SAMPLES;
    return true;
}

// The Bhattacharyya coefficient.
static double likeness_of(const lf_palette *a, const lf_palette *b)
{
    double sum = 0;
    for (int i = 0; i < LF_COLOR_BINS; i++)
        sum += a->roots[i] * b->roots[i];
    return sum;
}

static void blend(float *values, const float *others, int count, float share)
{
    for (int i = 0; i < count; i++)
        values[i] += share * (others[i] - values[i]);
}

bool lf_pursuit_begin(lf_pursuit *pursuit, lf_pursuit_frame frame, lf_rect bounds, lf_error *error)
{
    const lf_nano_box box = {lf_rect_centre(bounds), bounds.w, bounds.h};
    *pursuit = (lf_pursuit){.box = box,
                            .checked_box = box,
                            .trusted_box = box,
                            .time = lf_frame_time(frame.frame),
                            .score = 1};
    if (!lf_take_exemplar(frame.nanotrack, frame.frame, frame.upload, box, &pursuit->first,
                          error) ||
        !lf_take_window(frame.nanotrack, frame.frame, frame.upload, box, &pursuit->checkpoint,
                        error) ||
        !take_colors(&pursuit->first_colors, frame.frame, box, error))
        return false;
    pursuit->recent = pursuit->first;
    pursuit->recent_colors = pursuit->first_colors;
    return true;
}

// What one frame shows.
typedef struct {
    lf_search_window window;
    lf_exemplar exemplar;
    lf_palette colors;
    lf_nano_match match;
    double likeness;
} sighting;

static bool look_around(const lf_pursuit *self, lf_pursuit_frame frame, lf_nano_box box,
                        bool stays_near, sighting *seen, lf_error *error)
{
    seen->exemplar = self->first;
    blend(seen->exemplar.features, self->recent.features, LF_COUNT(self->recent.features),
          recent_share);
    seen->window.box = box;
    if (!lf_nanotrack_search(frame.nanotrack, frame.frame, frame.upload, &seen->exemplar,
                             stays_near, &seen->window, &seen->match, error))
        return false;
    lf_nano_box *found = &seen->match.box;
    const int width = frame.frame->width, height = frame.frame->height;
    *found =
        (lf_nano_box){{av_clipd(found->centre.x, 0, width), av_clipd(found->centre.y, 0, height)},
                      fmax(fmin(found->width, width), SMALLEST_SIDE),
                      fmax(fmin(found->height, height), SMALLEST_SIDE)};
    if (!take_colors(&seen->colors, frame.frame, *found, error))
        return false;
    seen->likeness = fmax(likeness_of(&seen->colors, &self->first_colors),
                          likeness_of(&seen->colors, &self->recent_colors));
    return true;
}

// Leaves the box's own exemplar in the sighting.
static bool check(const lf_pursuit *self, lf_pursuit_frame frame, sighting *seen, bool *passes,
                  lf_error *error)
{
    lf_nano_match back;
    if (!lf_nanotrack_search_back(frame.nanotrack, frame.frame, frame.upload, seen->match.box,
                                  &self->checkpoint, &seen->exemplar, &back, error))
        return false;
    const lf_overlap overlap = lf_rect_overlap(rect_of(back.box, 0), rect_of(self->checked_box, 0));
    *passes =
        seen->likeness >= least_likeness && lf_iou_exceeds(overlap, least_return / back.score);
    return true;
}

static void take_verdict(lf_pursuit *self, const sighting *seen, bool passes)
{
    self->frames_since_check = 0;
    self->passed_checks = passes ? self->passed_checks + 1 : 0;
    self->doubt_time = self->is_doubted ? self->doubt_time : self->time;
    self->is_doubted = !passes || (self->is_doubted && self->passed_checks < CHECKS_TO_RECOVER);
    if (self->is_doubted)
        return;
    self->checkpoint = seen->window;
    self->checked_box = self->box;
    blend(self->recent.features, seen->exemplar.features, LF_COUNT(self->recent.features),
          exemplar_rate);
    blend(self->recent_colors.roots, seen->colors.roots, LF_COLOR_BINS, color_rate);
}

static void advance(lf_pursuit *self, const sighting *seen, const AVFrame *frame)
{
    self->time = lf_frame_time(frame);
    self->score = seen->match.score;
    // The thing is hidden or gone, and is more likely to come back where it was.
    if (seen->likeness >= foreign_colors)
        self->box = seen->match.box;
}

bool lf_pursuit_step(lf_pursuit *pursuit, lf_pursuit_frame frame, lf_error *error)
{
    sighting *seen = lf_alloc_unset(2, sizeof *seen, error);
    bool ok = seen && look_around(pursuit, frame, pursuit->box, true, seen, error), passes = false;
    if (ok && pursuit->is_doubted) {
        ok = look_around(pursuit, frame, pursuit->trusted_box, false, &seen[1], error);
        if (ok && seen[1].likeness * seen[1].match.score > seen->likeness * seen->match.score + 0.1)
            *seen = seen[1];
    }
    const bool is_due = ok && (pursuit->frames_since_check + 1 >= CHECK_INTERVAL ||
                               (!pursuit->is_doubted && seen->likeness < least_likeness));
    ok = ok && (!is_due || check(pursuit, frame, seen, &passes, error));
    if (ok) {
        advance(pursuit, seen, frame.frame);
        pursuit->frames_since_check++;
        if (is_due)
            take_verdict(pursuit, seen, passes);
        pursuit->trusted_box = pursuit->is_doubted ? pursuit->trusted_box : pursuit->box;
        const bool was_leaving =
            !lf_rect_encloses(lf_frame_bounds(frame.frame), rect_of(pursuit->trusted_box, 0));
        pursuit->has_ended =
            pursuit->is_doubted &&
            fabs(pursuit->time - pursuit->doubt_time) >
                (was_leaving && seen->likeness < least_likeness ? longest_doubt_at_edge
                                                                : longest_doubt);
    }
    free(seen);
    return ok;
}

void lf_pursuit_cover(const lf_pursuit *pursuit, lf_region *region)
{
    const double seconds = pursuit->is_doubted ? fabs(pursuit->time - pursuit->doubt_time) : -1,
                 margin = usual_margin +
                          (doubt_margin - usual_margin) * av_clipd((seconds + 0.5) / 1.5, 0, 1);
    region->bounds =
        lf_rect_union(rect_of(pursuit->box, margin), rect_of(pursuit->trusted_box, margin));
    region->score = round(1e4 * pursuit->score) / 1e4;
    region->scale = round(1e3 * pursuit->box.height / unit_height) / 1e3;
    region->is_doubted = pursuit->is_doubted;
}
