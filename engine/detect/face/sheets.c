#include "detect/face/sheets.h"

// The model knows faces of about 10 to 300 pixels, so it also gets the frame at a quarter of its
// size, and so on. It misses a face that a side cuts in half, unless a mirror completes it.
enum { GRID = 32, MIRRORED = 32, SHRINKING = 4, SHORTEST_SHRUNK_SIDE = 96 };

// The model takes about 60 bytes for each pixel, so larger views are cut into tiles. A face that is
// too large for their overlap is large enough for the next smaller view.
enum { LONGEST_SIDE = 2048, OVERLAP = 128 };

// A pass is a way of seeing the frame beside the plain one: turned by that many eighths, or for 0
// upright with its shadows lifted. In a video each frame gets one at a sixth of its area, or as
// many as it takes to get through all in a second. Neighbouring angles come far apart in time.
static const int pass_order[LF_TURNS] = {0, 2, 6, 4, 1, 7, 3, 5};
static const double pass_share = 1.0 / 6, smallest_pass_area = 256 * 128;
static const float shadow_lift = 8;

// In pixels: the picture of a close look, and the face in its views.
enum { LOOK_WIDTH = 256, LOOK_HEIGHT = 128, SMALL_FACE = 40, LARGER_FACE = 72, LARGEST_FACE = 88 };
enum { FEW_LOOKS = 8 };

void lf_sheets_free(lf_sheets *sheets)
{
    free(sheets->sheets.items);
    free(sheets->views.items);
    *sheets = (lf_sheets){0};
}

// The view's point `own` shows the frame's point `shown`.
static lf_warp anchored(int turn, double scale, lf_point own, lf_point shown)
{
    lf_warp warp = lf_warp_similarity(lf_angle_of_turn(turn), scale, (lf_point){0, 0});
    // A cosine of 1e-16 would keep the host from its fast ways of sampling.
    for (int i = 0; i < 6; i++)
        warp.m[i] = fabs(warp.m[i]) < 1e-9 ? 0 : warp.m[i];
    const lf_point moved = lf_warp_apply(&warp, own);
    warp.m[2] = shown.x - moved.x;
    warp.m[5] = shown.y - moved.y;
    return warp;
}

static bool add_sheet(lf_sheets *self, lf_view view, lf_rect core, lf_error *error)
{
    const lf_sheet sheet = {lf_rect_size(view.place), 1, self->views.count, 1, core};
    return lf_list_push(&self->sheets, sheet, error) && lf_list_push(&self->views, view, error);
}

// Each run costs a device its launches, so a view goes below the last if that wastes little room.
static bool add_whole(lf_sheets *self, lf_view view, lf_rect picture, lf_error *error)
{
    if (self->sheets.count == 0)
        return add_sheet(self, view, view.place, error);
    lf_sheet *last = &self->sheets.items[self->sheets.count - 1];
    const lf_rect taken = {0, 0, last->size.width, last->size.height},
                  below = lf_rect_shift(view.place, 0, taken.h), both = lf_rect_union(taken, below);
    if (!lf_rect_encloses(last->core, taken) || last->view_count == LF_FEW_VIEWS ||
        both.h > LONGEST_SIDE ||
        lf_rect_area(both) - lf_rect_area(taken) - lf_rect_area(below) > lf_rect_area(picture) / 12)
        return add_sheet(self, view, view.place, error);
    *last = (lf_sheet){lf_rect_size(both), 1, last->first_view, last->view_count + 1, both};
    view.place = below;
    return lf_list_push(&self->views, view, error);
}

// The fewest equal tiles that cover a length.
static int tile_count(int length)
{
    return FFMAX(lf_divide_up(length - OVERLAP, LONGEST_SIDE - OVERLAP), 1);
}

static int tile_side(int length)
{
    const int count = tile_count(length);
    return lf_round_up(lf_divide_up(length + (count - 1) * OVERLAP, count), GRID);
}

static bool add_tile(lf_sheets *self, lf_view whole, lf_rect tile, lf_rect picture, lf_error *error)
{
    const lf_quad shown = lf_warp_quad(&whole.to_frame, lf_quad_of_rect(tile));
    if (lf_quad_overlap(shown, lf_quad_of_rect(picture)).shared <= 0)
        return true;
    const int left = tile.x > 0 ? OVERLAP / 2 : 0, top = tile.y > 0 ? OVERLAP / 2 : 0,
              right = tile.x + tile.w < whole.place.w ? OVERLAP / 2 : 0,
              bottom = tile.y + tile.h < whole.place.h ? OVERLAP / 2 : 0;
    lf_view view = whole;
    view.place = (lf_rect){0, 0, tile.w, tile.h};
    view.to_frame = lf_warp_compose(lf_warp_scaling(1, (lf_point){tile.x, tile.y}), whole.to_frame);
    return add_sheet(self, view, (lf_rect){left, top, tile.w - left - right, tile.h - top - bottom},
                     error);
}

static bool add_view(lf_sheets *self, lf_view view, lf_rect picture, lf_error *error)
{
    const lf_rect whole = view.place;
    const int columns = tile_count(whole.w), count = columns * tile_count(whole.h),
              width = tile_side(whole.w), height = tile_side(whole.h);
    if (count == 1)
        return add_whole(self, view, picture, error);
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = add_tile(self, view,
                      (lf_rect){i % columns * (width - OVERLAP), i / columns * (height - OVERLAP),
                                width, height},
                      picture, error);
    return ok;
}

static lf_view plain_view(lf_rect picture, int scale)
{
    return (lf_view){.place = {0, 0, lf_round_up(picture.w / scale + 2 * MIRRORED, GRID),
                               lf_round_up(picture.h / scale, GRID)},
                     .to_frame = lf_warp_scaling(scale, (lf_point){-MIRRORED * scale, 0})};
}

// The sides of the upright box around the turned picture.
static lf_point turned_sides(lf_rect picture, int turn)
{
    const double cosine = fabs(cos(lf_angle_of_turn(turn))),
                 sine = fabs(sin(lf_angle_of_turn(turn)));
    return (lf_point){cosine * picture.w + sine * picture.h, sine * picture.w + cosine * picture.h};
}

static lf_view pass_view(lf_rect picture, int turn, double scale)
{
    const lf_point sides = turned_sides(picture, turn);
    const lf_rect place = {0, 0, lf_round_up(FFMAX((int)lround(sides.x / scale), 1), GRID),
                           lf_round_up(FFMAX((int)lround(sides.y / scale), 1), GRID)};
    // With a whole pixel for the middle, a view at a right angle is as sharp as the frame.
    const lf_point middle = {floor(picture.w / 2.0), floor(picture.h / 2.0)};
    return (lf_view){.place = place,
                     .to_frame = anchored(turn, scale, lf_rect_centre(place), middle),
                     .lift = turn == 0 ? shadow_lift : 0};
}

static bool has_scale(lf_rect picture, int scale)
{
    return scale == 1 || FFMIN(picture.w, picture.h) >= scale * SHORTEST_SHRUNK_SIDE;
}

static bool add_due_passes(lf_sheets *self, const lf_timed_frame *frame, lf_error *error)
{
    const lf_rect picture = lf_frame_bounds(frame->pixels);
    const int count = (int)av_clipd(ceil(LF_TURNS * frame->duration), 1, LF_TURNS);
    const int64_t number =
        frame->index >= 0 ? frame->index : llround(fabs(frame->time) / fmax(frame->duration, 1e-3));
    const double area = fmax(pass_share * (double)lf_rect_area(picture), smallest_pass_area);
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        const int turn = pass_order[(number % LF_TURNS * count + i) % LF_TURNS];
        const lf_point sides = turned_sides(picture, turn);
        ok = add_view(self, pass_view(picture, turn, fmax(sqrt(sides.x * sides.y / area), 1)),
                      picture, error);
    }
    return ok;
}

bool lf_plan_survey(lf_sheets *sheets, const lf_timed_frame *frame, bool is_thorough,
                    lf_error *error)
{
    const lf_rect picture = lf_frame_bounds(frame->pixels);
    sheets->sheets.count = sheets->views.count = 0;
    bool ok = true;
    for (int scale = 1; ok && has_scale(picture, scale); scale *= SHRINKING)
        ok = add_view(sheets, plain_view(picture, scale), picture, error);
    if (!is_thorough)
        return ok && add_due_passes(sheets, frame, error);
    for (int scale = 1; ok && has_scale(picture, scale); scale *= SHRINKING)
        for (int turn = 0; ok && turn < LF_TURNS; turn++)
            ok = add_view(sheets, pass_view(picture, turn, scale), picture, error);
    return ok;
}

bool lf_plan_look(lf_sheets *sheets, const lf_face_place *face, lf_look_kind kind, lf_error *error)
{
    const lf_rect whole = {0, 0, LOOK_WIDTH, LOOK_HEIGHT};
    const lf_sheet empty = {lf_rect_size(whole), .first_view = sheets->views.count, .core = whole};
    const int count = sheets->sheets.count;
    if (!lf_list_reserve(&sheets->views, LF_TURNS, error) ||
        ((count == 0 || sheets->sheets.items[count - 1].pictures == LF_LOOKS_IN_SHEET) &&
         !lf_list_push(&sheets->sheets, empty, error)))
        return false;
    lf_sheet *sheet = &sheets->sheets.items[sheets->sheets.count - 1];
    const bool turns = kind == LF_AT_ALL_ANGLES;
    const int side = turns ? LOOK_HEIGHT / 2 : LOOK_HEIGHT, columns = LOOK_WIDTH / side;
    for (int i = 0; i < (turns ? LF_TURNS : 2); i++, sheet->view_count++) {
        const int shown_size = turns ? SMALL_FACE : i == 0 ? LARGER_FACE : LARGEST_FACE;
        sheets->views.items[sheets->views.count++] =
            (lf_view){sheet->pictures,
                      {i % columns * side, i / columns * side, side, side},
                      .to_frame = anchored(turns ? i : face->turn, face->size / shown_size,
                                           (lf_point){side / 2.0, side / 2.0}, face->centre),
                      .lift = face->lift};
    }
    sheet->pictures++;
    return true;
}

int lf_place_in_look(const lf_view *view)
{
    return (view->place.y * (LOOK_WIDTH / view->place.w) + view->place.x) / view->place.w;
}

int lf_turn_of(const lf_view *view)
{
    const double angle = atan2(view->to_frame.m[3], view->to_frame.m[0]);
    return (int)(lround(angle / lf_angle_of_turn(1)) + LF_TURNS) % LF_TURNS;
}

void lf_round_up_looks(lf_sheets *sheets)
{
    lf_sheet *last = &sheets->sheets.items[sheets->sheets.count - 1];
    last->pictures = last->pictures <= FEW_LOOKS ? FEW_LOOKS : LF_LOOKS_IN_SHEET;
}

const lf_view *lf_view_at(const lf_sheets *sheets, int sheet, int picture, lf_point point)
{
    const lf_sheet *own = &sheets->sheets.items[sheet];
    // A face that the picture's edge cuts may have its centre beyond that.
    const int x = (int)av_clipd(point.x, 0, own->size.width - 1),
              y = (int)av_clipd(point.y, 0, own->size.height - 1);
    const lf_view *views = &sheets->views.items[own->first_view];
    for (int i = 0; lf_rect_contains(own->core, x, y) && i < own->view_count; i++)
        if (views[i].picture == picture && lf_rect_contains(views[i].place, x, y))
            return &views[i];
    return NULL;
}
