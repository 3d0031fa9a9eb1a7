#include "detect/matte/focus.h"

// Lengths are in units of the frame's shorter side. The model does well on a picture of the first
// length, and still fairly on the second. A frame of up to the third is never cut into pictures.
static const double own_length = 4.0 / 3, longest_picture = 1.6, longest_uncut = 1.9;

// Of the part that one scout clears, and of the reference.
static const double scouted_length = 0.6, reference_length = 0.55;

// In bands, around people and around what a scout clears.
enum { MARGIN = 2 };

// In frames: the least time from one scout to the next, the most for which a band that does not
// change is left alone, and the least from one search for lost people to the next.
enum { SCOUT_PERIOD = 3, LONGEST_NEGLECT = 90, SEARCH_PERIOD = 45 };

// The model is certain of nearly all of a person, and of much less of what it mistakes for one. A
// patch must have that share to stay in focus, and to come into it by a scout or a search.
static const double clarity_to_keep = 0.4, clarity_to_find = 0.65;

// The certain part of a person has this area at least. A patch that fills more of its bands than
// this has no head and shoulders; the model sees such in cloth and fur.
static const double least_area = 0.01, most_filling = 0.8;

static double frame_length(const lf_focus *self)
{
    return (double)FFMAX(self->frame.width, self->frame.height) /
           FFMIN(self->frame.width, self->frame.height);
}

static double band_length(const lf_focus *self)
{
    return frame_length(self) / lf_band_count(self->grid);
}

static int bands_in(const lf_focus *self, double length)
{
    return av_clip((int)lround(length / band_length(self)), 1, lf_band_count(self->grid));
}

// How many cells of a band a census looks at.
static int census_size(const lf_focus *self)
{
    return BAND_CELLS * lf_cells_across(self->grid) / 4;
}

static band_set bands_from(int first, int count)
{
    return count > 0 ? UINT64_MAX >> (MOST_BANDS - count) << first : 0;
}

static band_set all_bands(const lf_focus *self)
{
    return bands_from(0, lf_band_count(self->grid));
}

static band_set widened(const lf_focus *self, band_set bands, int margin)
{
    for (int i = 0; i < margin; i++)
        bands |= bands << 1 | bands >> 1;
    return bands & all_bands(self);
}

// A tall picture is never cut, because the model does not know legs without their body.
static int pictures_for(const lf_focus *self, band_set focus)
{
    if (self->grid.is_tall || frame_length(self) <= longest_uncut)
        return 1;
    const double length = count_bands(focus) * band_length(self);
    return av_clip((int)ceil(length / longest_picture), 1, LF_MOST_SHOWN_PICTURES);
}

static matte_strip strip_for(const lf_focus *self, band_set focus, int first_picture, int pictures)
{
    const int focused = count_bands(focus), others = lf_band_count(self->grid) - focused,
              pixels = pictures * (MODEL_SIDE - PICTURE_OVERLAP) + PICTURE_OVERLAP;
    // The nearer the frame is to a shape that the model knows, the less is squeezed, so that people
    // who appear there are still seen at once.
    const double room = own_length * pixels / MODEL_SIDE / band_length(self),
                 squeeze = av_clipd((room - focused) / FFMAX(others, 1),
                                    fmin(pow(own_length / frame_length(self), 2.5), 1), 1),
                 length = pixels / (focused + squeeze * others);
    return (matte_strip){focus, (float)length, (float)(length * squeeze), first_picture, pictures};
}

static matte_strip shown_strip(const lf_focus *self)
{
    return strip_for(self, self->people, 0, pictures_for(self, self->people));
}

lf_focus lf_focus_start(const lf_format *format)
{
    lf_focus self = {{format->width, format->height}, .grid = lf_fitter_grid(format)};
    self.strips[LF_SHOWN_STRIP] = shown_strip(&self);
    return self;
}

bool lf_focus_can_move(const lf_focus *focus)
{
    return frame_length(focus) > 1.05 * own_length;
}

// What a census shows of people. A patch is a run of bands in which the model is certain of
// something.
typedef struct {
    band_set bands;    // of all patches that are clear enough
    band_set clearest; // the bands of one
    double clarity;    // of that one
} finding;

static finding find_people(const lf_focus *self, const band_census *bands, band_set within,
                           double least_clarity)
{
    const int count = lf_band_count(self->grid), size = census_size(self);
    finding found = {0};
    for (int first = 0, end = 0; first < count; first = ++end) {
        int possible = 0, certain = 0;
        for (; end < count && (within >> end & 1) && bands[end].certain > size / 50; end++) {
            possible += bands[end].possible;
            certain += bands[end].certain;
        }
        const double clarity = (double)certain / FFMAX(possible, 1);
        if (clarity < least_clarity || certain * band_length(self) < least_area * size ||
            possible > most_filling * size * (end - first))
            continue;
        found.bands |= bands_from(first, end - first);
        if (clarity > found.clarity)
            found = (finding){found.bands, bands_from(first, end - first), clarity};
    }
    return found;
}

static void take_reference(lf_focus *self, band_set patch)
{
    const int length = count_bands(patch), kept = FFMIN(length, bands_in(self, reference_length));
    self->reference = patch ? bands_from(__builtin_ctzll(patch) + (length - kept) / 2, kept) : 0;
}

// The focus stays for as long as it fits, since each change makes the mask's edge jump a little.
static void focus_on(lf_focus *self, band_set people)
{
    if ((widened(self, people, MARGIN - 1) & ~self->people) ||
        (self->people & ~widened(self, people, MARGIN + 1)))
        self->people = widened(self, people, MARGIN);
}

static void follow(lf_focus *self, const band_census *shown, band_set newcomers, double clarity)
{
    const finding found = find_people(self, shown, all_bands(self), clarity);
    take_reference(self, found.clearest);
    focus_on(self, found.bands | newcomers);
}

// Chooses the most neglected part for `scouted`, and counts it as seen. False if no band is due.
static bool send_scout(lf_focus *self)
{
    const int count = lf_band_count(self->grid), length = bands_in(self, scouted_length);
    bool is_due = false;
    for (int band = 0; band < count; band++) {
        self->neglect[band] = self->people >> band & 1 ? 0 : self->neglect[band];
        is_due |= self->neglect[band] >= 1;
    }
    int best = 0;
    float most = 0;
    for (int first = 0; is_due && first + length <= count; first++) {
        float sum = 0;
        for (int band = first; band < first + length; band++)
            sum += self->neglect[band];
        if (sum > most) {
            most = sum;
            best = first;
        }
    }
    if (is_due)
        memset(&self->neglect[best], 0, (size_t)length * sizeof *self->neglect);
    self->scouted = is_due ? widened(self, bands_from(best, length), MARGIN) : 0;
    return is_due;
}

static matte_strip scout_strip(const lf_focus *self, int picture)
{
    return strip_for(self, self->scouted | self->reference, picture, 1);
}

static finding find_newcomers(const lf_focus *self, const band_census *scout)
{
    return find_people(self, scout, self->scouted & ~self->people, clarity_to_find);
}

bool lf_focus_advance(lf_focus *focus, const lf_census *census)
{
    const band_set last_people = focus->people;
    const band_census *shown = census->bands[LF_SHOWN_STRIP];
    follow(focus, shown, find_newcomers(focus, census->bands[LF_SCOUT_STRIP]).bands,
           clarity_to_keep);
    focus->search_wait = FFMAX(focus->search_wait - 1, 0);
    if (last_people && !(focus->people & last_people) && focus->search_wait == 0) {
        focus->search_wait = SEARCH_PERIOD;
        return false;
    }
    // Someone who walks in changes the picture, and so draws the next scout.
    for (int band = 0; band < lf_band_count(focus->grid); band++)
        focus->neglect[band] +=
            1.0F / LONGEST_NEGLECT + 2.0F * (float)shown[band].changed / (float)census_size(focus);
    focus->scouted = 0;
    const matte_strip strip = focus->strips[LF_SHOWN_STRIP] = shown_strip(focus);
    const bool scouts = focus->scout_wait == 0 && send_scout(focus);
    focus->strips[LF_SCOUT_STRIP] = scouts ? scout_strip(focus, strip.pictures) : (matte_strip){0};
    focus->scout_wait = scouts ? SCOUT_PERIOD - 1 : FFMAX(focus->scout_wait - 1, 0);
    return true;
}

// Scouts all that is out of focus.
static bool sweep(lf_focus *self, lf_focus_probe *probe, void *user, finding *all, lf_error *error)
{
    *all = (finding){0};
    for (int band = 0; band < MOST_BANDS; band++)
        self->neglect[band] = 1;
    while (send_scout(self)) {
        const band_census *bands = probe(user, scout_strip(self, 0), error);
        if (!bands)
            return false;
        const finding found = find_newcomers(self, bands);
        const band_set both = all->bands | found.bands;
        *all = found.clarity > all->clarity ? found : *all;
        all->bands = both;
    }
    return true;
}

static bool probe_focus(lf_focus *self, lf_focus_probe *probe, void *user, double clarity,
                        lf_error *error)
{
    const band_census *bands = probe(user, shown_strip(self), error);
    if (bands)
        follow(self, bands, 0, clarity);
    return bands != NULL;
}

// Scouts without a reference take furniture for people, so only their clearest find is believed.
// All others must then show beside that one.
bool lf_focus_search(lf_focus *focus, lf_focus_probe *probe, void *user, lf_error *error)
{
    *focus = (lf_focus){focus->frame, .grid = focus->grid, .search_wait = focus->search_wait};
    finding found = {0};
    bool ok = probe_focus(focus, probe, user, clarity_to_find, error);
    if (ok && !focus->people && (ok = sweep(focus, probe, user, &found, error))) {
        focus_on(focus, found.clearest);
        ok = !focus->people || probe_focus(focus, probe, user, clarity_to_keep, error);
    }
    if (ok && focus->people && (ok = sweep(focus, probe, user, &found, error)) && found.bands) {
        focus->people |= widened(focus, found.bands, MARGIN);
        ok = probe_focus(focus, probe, user, clarity_to_keep, error);
    }
    focus->strips[LF_SHOWN_STRIP] = shown_strip(focus);
    return ok;
}

// The part of a run of bands that lies in one picture of the strip. It may have no area.
static lf_view view_of(const lf_focus *self, matte_strip strip, int picture, int first, int end)
{
    const bool is_tall = self->grid.is_tall;
    const double origin = picture * (MODEL_SIDE - PICTURE_OVERLAP),
                 begin = place_on_strip(strip, first, 0) - origin,
                 finish = (end < lf_band_count(self->grid) ? place_on_strip(strip, end, 0)
                                                           : place_on_strip(strip, end - 1, 1)) -
                          origin,
                 band = (double)FFMAX(self->frame.width, self->frame.height) /
                        lf_band_count(self->grid),
                 along =
                     band / (strip.focus >> first & 1 ? strip.focused_length : strip.other_length),
                 across = (double)FFMIN(self->frame.width, self->frame.height) / MODEL_SIDE;
    const int left = av_clip((int)lround(begin), 0, MODEL_SIDE),
              length = av_clip((int)lround(finish), left, MODEL_SIDE) - left;
    const double start = first * band + (left - begin) * along;
    return (lf_view){.picture = strip.first_picture + picture,
                     .place = is_tall ? (lf_rect){0, left, MODEL_SIDE, length}
                                      : (lf_rect){left, 0, length, MODEL_SIDE},
                     .to_frame = is_tall ? (lf_warp){{across, 0, 0, 0, along, start, 0, 0, 1}}
                                         : (lf_warp){{along, 0, start, 0, across, 0, 0, 0, 1}}};
}

int lf_focus_views(const lf_focus *focus, matte_strip strip, lf_view *views)
{
    const int bands = lf_band_count(focus->grid);
    int count = 0;
    for (int first = 0, end = 0; first < bands; first = end) {
        while (end < bands && (strip.focus >> end & 1) == (strip.focus >> first & 1))
            end++;
        for (int picture = 0; picture < strip.pictures; picture++) {
            const lf_view view = view_of(focus, strip, picture, first, end);
            if (lf_rect_area(view.place) > 0)
                views[count++] = view;
        }
    }
    return count;
}
