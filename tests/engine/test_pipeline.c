// The gate's rule on what may leave, and what the live pipeline promises about repeated frames and
// times.
#include "support.h"

#include "core/clock.h"
#include "filter/notation.h"
#include "media/compat.h"
#include "pipeline/live.h"

static lf_verdict verdict_of(const char *asked_text, const char *used_text, bool same_detectors,
                             const char *cause)
{
    int one = 0, other = 0;
    lf_workload asked = {.detectors = (lf_detectors *)&one},
                used = {.detectors = (lf_detectors *)(same_detectors ? &one : &other)};
    assert_ok(lf_chain_parse(&asked.chain, asked_text, NULL, &test_error));
    assert_ok(lf_chain_parse(&used.chain, used_text, NULL, &test_error));
    lf_shortfall shortfall = {.advice = ""};
    snprintf(shortfall.cause, sizeof shortfall.cause, "%s", cause);
    lf_clearance clearance;
    lf_judge_frame(&clearance, &asked, &used, &shortfall);
    assert_int_equal(clearance.reason[0] == '\0', clearance.verdict == LF_CLEARED);
    return clearance.verdict;
}

static void a_frame_needs_every_hiding_filter(void **state)
{
    (void)state;
    assert_int_equal(verdict_of("gray,invert", "", true, ""), LF_CLEARED);
    assert_int_equal(verdict_of("gray,blur", "blur=on=all,fill", true, ""), LF_CLEARED);
    assert_int_equal(verdict_of("blur", "blur", false, "limit"), LF_CLEARED);
    assert_int_equal(verdict_of("gray=on=hits", "gray=on=hits", false, "limit"), LF_CLEARED);
    static const char *const lacking[][2] = {{"fill", "gray"},
                                             {"blur=40", "blur=4"},
                                             {"blur,blur", "blur"},
                                             {"blur", "blur=on=hits"},
                                             {"blur,fill", "fill,blur"},
                                             {"fill,blur", "blur"},
                                             {"fill=on=hits:pad=8", "fill=on=hits"}};
    for (int i = 0; i < LF_COUNT(lacking); i++)
        assert_int_equal(verdict_of(lacking[i][0], lacking[i][1], true, ""), LF_LACKS_FILTER);
    assert_int_equal(verdict_of("fill=on=hits", "fill=on=hits", false, ""), LF_LACKS_FILTER);
    assert_int_equal(verdict_of("blur=on=rest", "blur=on=rest", false, ""), LF_LACKS_FILTER);
    assert_int_equal(verdict_of("fill=on=hits", "fill=on=hits", true, "limit"), LF_LACKS_REGIONS);
}

enum { FRAMES = 24 };

// The first frame's corner comes and goes, and drifts.
static void make_clip(AVFrame *frames[FRAMES], lf_settings *settings)
{
    for (int i = 0; i < FRAMES; i++) {
        AVFrame *frame = frames[i] = random_frame(AV_PIX_FMT_GRAY8, 96, 64, true);
        frame->time_base = (AVRational){1, 10};
        frame->pts = i;
        LF_FRAME_DURATION(frame) = 1;
        const bool shows = i > 0 && random_int(0, 2) == 0;
        for (int pixel = 0; shows && pixel < 16 * 16; pixel++)
            set_sample(frame, 0, i + pixel % 16, 20 + pixel / 16,
                       frames[0]->data[0][pixel / 16 * frames[0]->linesize[0] + pixel % 16]);
    }
    *settings = (lf_settings){.format = lf_format_of(frames[0]),
                              .detection.search = {.min_score = 0.8, .max_hits = 9},
                              .tracking.hold = 0.15,
                              .backend = LF_BACKEND_CPU};
    assert_ok(lf_chain_parse(&settings->chain, "fill", NULL, &test_error));
    assert_ok(lf_templates_cut(&settings->detection.templates, "corner", frames[0],
                               (lf_rect){0, 0, 16, 16}, &test_error));
}

typedef struct {
    lf_setup setup;
    lf_live live;
} pipeline;

static void open_pipeline(pipeline *self, lf_hardware *hardware, const lf_settings *settings)
{
    self->setup = (lf_setup){.options.rendering.hardware = hardware};
    assert_ok(lf_setup_configure(&self->setup, settings, &test_error) &&
              lf_live_init(&self->live, &(lf_analysis_options){&self->setup, .may_repeat = true},
                           &test_error));
}

static void close_pipeline(pipeline *self)
{
    lf_live_free(&self->live);
    lf_setup_free(&self->setup);
}

static const lf_result *process(pipeline *self, const AVFrame *frame, lf_succession order)
{
    const lf_request request = {
        .pixels = frame, .index = frame->pts, .succession = order, .wants.output = true};
    const lf_result *result = NULL;
    const double start = lf_now_ms();
    assert_ok(lf_live_send(&self->live, &request, &test_error) &&
              lf_live_receive(&self->live, &result, &test_error) && result);
    assert_true(order == LF_AGAIN || lf_total_ms(&result->times) <= lf_now_ms() - start);
    assert_true(result->times.ms[LF_STAGE_SEARCH] > 0 && result->times.ms[LF_STAGE_HOST] > 0);
    return result;
}

static void repeating_a_frame_changes_nothing(void **state)
{
    (void)state;
    seed_random(1);
    AVFrame *frames[FRAMES];
    lf_settings settings;
    lf_hardware hardware;
    make_clip(frames, &settings);
    assert_ok(lf_hardware_open(&hardware, &(lf_hardware_options){.backend = LF_BACKEND_CPU},
                               &test_error));
    pipeline plain, repeating;
    open_pipeline(&plain, &hardware, &settings);
    open_pipeline(&repeating, &hardware, &settings);
    int held = 0;
    for (int i = 0; i < FRAMES; i++) {
        const lf_result *expected = process(&plain, frames[i], LF_NEXT),
                        *result = process(&repeating, frames[i], LF_NEXT);
        for (int again = random_int(0, 2); again > 0; again--)
            result = process(&repeating, frames[i], LF_AGAIN);
        assert_frames_equal(expected->output, result->output, "repeated");
        assert_int_equal(expected->entry->regions.count, result->entry->regions.count);
        for (int j = 0; j < result->entry->regions.count; j++) {
            assert_int_equal(expected->entry->regions.items[j].id,
                             result->entry->regions.items[j].id);
            held += result->entry->regions.items[j].state == LF_HELD;
        }
    }
    assert_true(held > 0);
    close_pipeline(&plain);
    close_pipeline(&repeating);
    lf_hardware_close(&hardware);
    lf_templates_free(&settings.detection.templates);
    for (int i = 0; i < FRAMES; i++)
        av_frame_free(&frames[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_needs_every_hiding_filter),
        cmocka_unit_test(repeating_a_frame_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
