// The tracker and the leads, on detections that are made up. Their one label is followed through
// the misses, and by its pattern only in the clips that have pixels.
#include "support.h"

#include "track/leads.h"

enum { SIDE = 40, RATE = 10 };

typedef struct {
    lf_timeline timeline;
    lf_tracking_options options;
    lf_tracker tracker;
    lf_leads leads;
    bool settles_early;
    int hidden;              // pixels at the right of each thing
    AVFrame *pixels;         // may be null; it is drawn anew for each use
    int (*place)(int index); // of the head in those
    int lookups;             // by the leads
    int forward_lookups;     // by the tracker
    lf_measurements *known;  // for each frame; may be null
} clip;

// A thing in one frame. Under a score of 0.7 it is a miss.
typedef struct {
    int x, y;
    double score;
} thing;

static clip new_clip(void)
{
    clip self = {.timeline.picture = {0, 0, 640, 360}, .options = {.hold = 0.3, .lead = 0.2}};
    assert_ok(lf_list_push(&self.timeline.labels, (lf_label){.name = "thing"}, &test_error));
    return self;
}

static void free_clip(clip *self)
{
    lf_timeline_free(&self->timeline);
    lf_tracker_free(&self->tracker);
    lf_leads_free(&self->leads);
    av_frame_free(&self->pixels);
}

static lf_rect bounds_at(int x, int y)
{
    return (lf_rect){x, y, SIDE, SIDE};
}

// A round head with a checked pattern, before stripes. Only the rows that matter are drawn.
static const AVFrame *draw(clip *self, int64_t index)
{
    const int left = self->pixels ? self->place((int)index) : 0;
    for (int y = 100 - SIDE; self->pixels && y < 100 + 2 * SIDE; y++) {
        for (int x = 0; x < self->pixels->width; x++) {
            const int across = x - left - SIDE / 2, down = y - 100 - SIDE / 2;
            self->pixels->data[0][y * self->pixels->linesize[0] + x] =
                (uint8_t)(across * across + down * down < 15 * 15
                              ? 40 + 90 * ((across > 3) != (down > -4))
                              : 150 + (x + y) % 23 * 3);
        }
    }
    return self->pixels;
}

static const AVFrame *look_at_newest(void *user, const lf_timeline_entry *entry, lf_error *error)
{
    (void)error;
    ((clip *)user)->forward_lookups++;
    return draw(user, entry->frame.index);
}

static const AVFrame *look_up(void *user, const lf_timeline_entry *entry, lf_error *error)
{
    (void)error;
    ((clip *)user)->lookups++;
    return draw(user, entry->frame.index);
}

static const lf_timeline_entry *add_frame(clip *self, lf_transition transition, const thing *things,
                                          int count)
{
    const int index = self->timeline.entries.count;
    lf_timeline_entry entry = {{NULL, index, (double)index / RATE, 1.0 / RATE},
                               .transition = transition};
    for (const thing *own = things; count-- > 0; own++) {
        lf_region region = {bounds_at(own->x, own->y), .score = own->score, .scale = 1};
        region.bounds.w -= self->hidden;
        assert_ok(own->score >= 0.7
                      ? lf_list_push(&entry.regions, region, &test_error)
                      : lf_list_push(&entry.misses, (lf_miss){.region = region}, &test_error));
    }
    const lf_tracking tracking = {&self->timeline, .options = &self->options};
    const lf_frame_lookup lookup = {look_up, self};
    assert_ok(lf_tracker_advance(&self->tracker, &tracking, &entry,
                                 (lf_frame_lookup){look_at_newest, self},
                                 self->known ? &self->known[index] : NULL, &test_error));
    lf_leads_update(&self->leads, &self->tracker);
    assert_ok(lf_leads_add(&self->leads, &tracking, &self->timeline, lookup, &test_error) &&
              lf_list_append(&self->leads.arrivals, &self->tracker.arrivals, &test_error) &&
              lf_list_push(&self->timeline.entries, entry, &test_error));
    if (self->settles_early)
        assert_ok(lf_leads_settle(&self->leads, &tracking, &self->timeline, lookup, &test_error));
    return lf_timeline_newest(&self->timeline);
}

// Each letter is a frame with the thing found, missed, or absent (.); a | puts a cut before the
// next.
static clip play(const char *story, int x, int speed)
{
    clip self = new_clip();
    for (const char *letter = story; *letter; letter++, x += speed) {
        const bool is_cut = *letter == '|';
        letter += is_cut;
        add_frame(&self, is_cut ? LF_CUT : LF_SAME_SCENE,
                  &(thing){x, 100, *letter == 'f' ? 0.9 : 0.5}, *letter != '.');
    }
    return self;
}

// The first letter of the state of each frame's last region, or a dot.
static void assert_states(const char *story, int x, int speed, const char *expected)
{
    clip self = play(story, x, speed);
    char states[64] = "";
    for (int i = 0; i < self.timeline.entries.count; i++) {
        const lf_regions *regions = &self.timeline.entries.items[i].regions;
        states[i] =
            *(regions->count ? lf_state_name(regions->items[regions->count - 1].state) : ".");
    }
    assert_string_equal(states, expected);
    free_clip(&self);
}

static void a_track_is_kept_and_then_held(void **state)
{
    (void)state;
    assert_states("ffmm.....", 100, 5, "ffkkhhh..");
    assert_states("ff.|...", 100, 5, "ffh...");
    assert_states("mmmm", 100, 5, "....");
}

static void a_track_is_followed_back_while_it_is_seen(void **state)
{
    (void)state;
    assert_states("....ff", 100, 5, "..llff");
    assert_states("....mmmmmm.mmff", 100, 5, "..lllllllllllff");
    assert_states("mmm|mmff", 100, 5, "...llff");
    assert_states("mm...mff", 100, 5, "...lllff");
}

static void what_comes_over_the_edge_is_covered_from_its_first_pixel(void **state)
{
    (void)state;
    // It moves by 4, and its first columns show in the third frame.
    assert_states(".......mmff", -44, 4, "..lllllllff");
}

static void a_gap_gets_leads_only_where_the_held_box_misses(void **state)
{
    (void)state;
    assert_states("fff..ff", 100, 10, "fffhhff");
    clip self = play("fff..", 100, 10);
    add_frame(&self, LF_SAME_SCENE, &(thing){120, 130, 0.9}, 1);
    add_frame(&self, LF_SAME_SCENE, &(thing){120, 140, 0.9}, 1);
    const lf_regions *gap = &self.timeline.entries.items[4].regions;
    assert_int_equal(gap->count, 2);
    assert_int_equal(gap->items[1].state, LF_LEAD);
    assert_true(lf_rect_encloses(gap->items[1].bounds, bounds_at(120, 125)));
    free_clip(&self);
}

static void boxes_cover_what_moves_on_unseen(void **state)
{
    (void)state;
    for (int speed = -20; speed <= 20; speed += 5) {
        clip self = play("..fff...", 300, speed);
        for (int i = 0; i < self.timeline.entries.count; i++) {
            const lf_regions *regions = &self.timeline.entries.items[i].regions;
            assert_int_equal(regions->count, 1);
            assert_int_equal(regions->items[0].id, 1);
            assert_true(
                lf_rect_encloses(regions->items[0].bounds, bounds_at(300 + i * speed, 100)));
        }
        free_clip(&self);
    }
}

static void an_id_ends_at_a_cut_and_at_a_possible_one(void **state)
{
    (void)state;
    for (lf_transition transition = LF_POSSIBLE_CUT; transition <= LF_CUT; transition++) {
        clip self = play("ff", 100, 0);
        const lf_timeline_entry *entry = add_frame(&self, transition, &(thing){100, 100, 0.9}, 1);
        assert_int_equal(entry->regions.items[0].id, 2);
        assert_int_equal(entry->breaks.count, 1);
        assert_int_equal(entry->breaks.items[0].id, 1);
        assert_int_equal(entry->breaks.items[0].successor, 2);
        free_clip(&self);
    }
}

// An id that can be spared, as that of a confusable region cannot.
static void an_id_never_passes_between_two_that_cross(void **state)
{
    (void)state;
    seed_random(1);
    for (int round = 0; round < 500; round++) {
        clip self = new_clip();
        const int speeds[] = {random_int(0, 25), -random_int(3, 25)}, offset = random_int(-30, 30);
        int owners[64] = {0};
        for (int i = -12; i <= 12; i++) {
            const thing things[] = {{300 + i * speeds[0] + random_int(-1, 1), 100, 0.9},
                                    {300 + i * speeds[1] + random_int(-1, 1), 100 + offset, 0.9}};
            const bool is_hidden = lf_rect_overlaps(bounds_at(things[0].x, things[0].y),
                                                    bounds_at(things[1].x, things[1].y));
            const lf_region *hits =
                add_frame(&self, LF_SAME_SCENE, things, 2 - is_hidden)->regions.items;
            for (int j = 0; j < 2 - is_hidden; j++) {
                assert_in_range(hits[j].id, 1, LF_COUNT(owners) - 1);
                if (hits[j].is_confusable)
                    continue;
                assert_int_not_equal(owners[hits[j].id], 2 - j);
                owners[hits[j].id] = 1 + j;
            }
        }
        free_clip(&self);
    }
}

static void settling_early_loses_no_lead(void **state)
{
    (void)state;
    seed_random(2);
    int settled = 0;
    for (int round = 0; round < 100; round++) {
        clip early = new_clip(), late = new_clip();
        early.settles_early = true;
        thing own = {0};
        for (int i = 0, speed = 0, left = 0; i < 400; i++, left--, own.x += speed) {
            if (left == 0) {
                left = random_int(1, 50);
                speed = random_int(0, 3);
                own = (thing){own.score == 0.5 ? own.x : random_int(-30, 10), 100,
                              (double[]){0, 0.5, 0.9}[random_int(0, 2)]};
            }
            const lf_transition transition = random_int(0, 200) ? LF_SAME_SCENE : LF_CUT;
            add_frame(&early, transition, &own, own.score > 0);
            add_frame(&late, transition, &own, own.score > 0);
        }
        for (int i = 0; i < late.timeline.entries.count; i++)
            assert_int_equal(early.timeline.entries.items[i].regions.count,
                             late.timeline.entries.items[i].regions.count);
        settled += early.timeline.settled;
        free_clip(&early);
        free_clip(&late);
    }
    assert_true(settled > 100 * 150);
}

static clip new_head_clip(int (*place)(int index))
{
    clip self = new_clip();
    self.timeline.labels.items[0].has_looks = self.leads.may_defer = self.settles_early = true;
    self.pixels = random_frame(AV_PIX_FMT_GRAY8, 640, 360, true);
    self.place = place;
    return self;
}

// The head is found in the frames from `first` to `last`, and is only there to be seen in the rest.
static clip play_head(int (*place)(int index), int frames, int first, int last, double score)
{
    clip self = new_head_clip(place);
    for (int i = 0; i < frames; i++)
        add_frame(&self, LF_SAME_SCENE, &(thing){place(i), 100, score},
                  i == first || (i > first && i <= last));
    return self;
}

static int to_and_fro(int index)
{
    return 300 + (int)(100 * sin(index / 15.0));
}

static int count_covered(const clip *self, int begin, int end)
{
    int count = 0;
    for (int i = begin; i < end; i++) {
        const lf_regions *regions = &self->timeline.entries.items[i].regions;
        assert_in_range(regions->count, 0, 1);
        count += regions->count > 0 &&
                 lf_rect_encloses(regions->items[0].bounds,
                                  lf_rect_grow(bounds_at(self->place(i), 100), -5));
    }
    return count;
}

static void a_head_is_followed_by_its_pattern_both_ways_but_not_for_ever(void **state)
{
    (void)state;
    clip self = play_head(to_and_fro, 340, 130, 149, 0.9);
    assert_int_equal(count_covered(&self, 32, 248), 248 - 32);
    assert_int_equal(count_covered(&self, 0, 25) + count_covered(&self, 255, 340), 0);
    assert_in_range(self.lookups, 90, 110);
    assert_true(self.timeline.settled > 200);
    free_clip(&self);
    // A single doubtful hit earns it little.
    self = play_head(to_and_fro, 200, 50, 50, 0.72);
    assert_in_range(count_covered(&self, 0, 200), 15, 25);
    free_clip(&self);
}

static void measurements_that_are_made_ahead_spare_the_pixels(void **state)
{
    (void)state;
    enum { FRAMES = 40, HITS = 10 };
    lf_measurements known[FRAMES] = {0};
    clip clips[2];
    for (clip *self = clips; self < clips + 2; self++) {
        *self = new_head_clip(to_and_fro);
        self->known = known;
        for (int i = 0; i < FRAMES; i++)
            add_frame(self, LF_SAME_SCENE, &(thing){to_and_fro(i), 100, 0.9}, i < HITS);
        assert_int_equal(count_covered(self, 0, FRAMES), FRAMES);
        assert_int_equal(self->forward_lookups, self == clips ? FRAMES : 0);
    }
    for (int i = 0; i < FRAMES; i++) {
        assert_true(lf_rect_equal(clips[0].timeline.entries.items[i].regions.items->bounds,
                                  clips[1].timeline.entries.items[i].regions.items->bounds));
        lf_measurements_free(&known[i]);
    }
    free_clip(&clips[0]);
    free_clip(&clips[1]);
}

static int standing(int index)
{
    (void)index;
    return 300;
}

static void a_plate_stays_covered_while_a_part_of_it_is_hidden(void **state)
{
    (void)state;
    // The hold covers two frames after the whole one, and the lead two before the next.
    static const int hidden[] = {0, 0, 12, 12, 12, 12, 0};
    clip self = new_head_clip(standing);
    self.timeline.labels.items[0].has_text = true;
    for (int i = 0; i < LF_COUNT(hidden); i++) {
        self.hidden = hidden[i];
        add_frame(&self, LF_SAME_SCENE, &(thing){300, 100, 0.9}, 1);
    }
    add_frame(&self, LF_CUT, NULL, 0);
    for (int i = 0; i < LF_COUNT(hidden); i++) {
        const lf_regions *regions = &self.timeline.entries.items[i].regions;
        bool is_covered = false;
        for (int k = 0; k < regions->count; k++)
            is_covered |= lf_rect_encloses(regions->items[k].bounds, bounds_at(300, 100));
        assert_true(is_covered);
    }
    free_clip(&self);
}

static void a_pattern_carries_no_id_beyond_the_hold(void **state)
{
    (void)state;
    for (int gap = 2; gap <= 6; gap += 4) {
        clip self = play_head(to_and_fro, 5 + gap, 0, 4, 0.9);
        const lf_region last = lf_timeline_newest(&self.timeline)->regions.items[0];
        assert_true(last.state == LF_KEPT && last.id == 1 && last.is_confusable == (gap == 6));
        const lf_region *again =
            add_frame(&self, LF_SAME_SCENE, &(thing){to_and_fro(5 + gap), 100, 0.9}, 1)
                ->regions.items;
        assert_true(again->id == (gap == 6 ? 2 : 1) && !again->is_confusable);
        free_clip(&self);
    }
}

static int slowly_out(int index)
{
    return 30 - index;
}

static void a_head_that_leaves_is_covered_to_its_last_pixel(void **state)
{
    (void)state;
    clip self = play_head(slowly_out, 110, 0, 9, 0.9);
    for (int i = 0; slowly_out(i) + SIDE / 2 + 15 > 0; i++) {
        const lf_regions *regions = &self.timeline.entries.items[i].regions;
        assert_int_equal(regions->count, 1);
        assert_true(regions->items[0].bounds.x + regions->items[0].bounds.w >=
                    slowly_out(i) + SIDE / 2 + 15);
    }
    assert_int_equal(lf_timeline_newest(&self.timeline)->regions.count, 0);
    free_clip(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_track_is_kept_and_then_held),
        cmocka_unit_test(a_track_is_followed_back_while_it_is_seen),
        cmocka_unit_test(what_comes_over_the_edge_is_covered_from_its_first_pixel),
        cmocka_unit_test(a_gap_gets_leads_only_where_the_held_box_misses),
        cmocka_unit_test(boxes_cover_what_moves_on_unseen),
        cmocka_unit_test(an_id_ends_at_a_cut_and_at_a_possible_one),
        cmocka_unit_test(an_id_never_passes_between_two_that_cross),
        cmocka_unit_test(settling_early_loses_no_lead),
        cmocka_unit_test(a_head_is_followed_by_its_pattern_both_ways_but_not_for_ever),
        cmocka_unit_test(measurements_that_are_made_ahead_spare_the_pixels),
        cmocka_unit_test(a_plate_stays_covered_while_a_part_of_it_is_hidden),
        cmocka_unit_test(a_pattern_carries_no_id_beyond_the_hold),
        cmocka_unit_test(a_head_that_leaves_is_covered_to_its_last_pixel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
