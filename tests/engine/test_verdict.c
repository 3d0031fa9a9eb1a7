// When the overlay names a winner.
#include "studio/verdict.h"
#include "support.h"

typedef lf_stage_times samples[FEWEST_SAMPLES];

#define WORK(time)                    \
    {                                 \
        .ms[LF_STAGE_FILTER] = (time) \
    }

static verdict judge(const samples cpu, const samples device, int count, time_scope scope)
{
    static backend_view backends[SLOT_COUNT];
    memset(backends, 0, sizeof backends);
    for (int i = 0; i < count; i++) {
        meter_sample(&backends[HOST_SLOT].meter, &cpu[i]);
        meter_sample(&backends[DEVICE_SLOT].meter, &device[i]);
    }
    return verdict_on(backends, scope);
}

static void noise_and_small_differences_are_ties(void **state)
{
    (void)state;
    const samples steady = {WORK(1), WORK(1.01), WORK(1.02)},
                  near = {WORK(1.05), WORK(1.06), WORK(1.07)},
                  noisy = {WORK(0.9), WORK(2.02), WORK(3)}, slow = {WORK(1.9), WORK(2.02), WORK(3)};
    assert_int_equal(judge(steady, near, 3, WITH_TRANSFERS).kind, VERDICT_TIE);
    assert_int_equal(judge(steady, noisy, 3, WITH_TRANSFERS).kind, VERDICT_TIE);
    assert_int_equal(judge(steady, slow, 2, WITH_TRANSFERS).kind, VERDICT_MEASURING);
    const verdict clear = judge(steady, slow, 3, WITH_TRANSFERS);
    assert_true(clear.kind == VERDICT_WINNER && clear.winner == HOST_SLOT);
    assert_float_equal(clear.ratio, 2, 1e-6);
}

static void a_model_counts_in_both_ratios(void **state)
{
    (void)state;
    const lf_stage_times cpu = {.ms[LF_STAGE_MODEL] = 100},
                         gpu = {.ms = {[LF_STAGE_UPLOAD] = 1, [LF_STAGE_MODEL] = 1}};
    for (time_scope scope = 0; scope < TIME_SCOPES; scope++) {
        const verdict result = judge((samples){cpu, cpu, cpu}, (samples){gpu, gpu, gpu}, 3, scope);
        assert_true(result.kind == VERDICT_WINNER && result.winner == DEVICE_SLOT);
        assert_float_equal(result.ratio, scope == WITH_TRANSFERS ? 50 : 100, 1e-6);
    }
}

static void nobody_wins_when_nothing_runs(void **state)
{
    (void)state;
    const lf_stage_times idle = {.ms[LF_STAGE_HOST] = 0.001};
    const samples copies = {WORK(0.1), WORK(0.1), WORK(0.1)};
    assert_int_equal(judge((samples){idle, idle, idle}, copies, 3, WITH_TRANSFERS).kind,
                     VERDICT_NO_WORK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_and_small_differences_are_ties),
        cmocka_unit_test(a_model_counts_in_both_ratios),
        cmocka_unit_test(nobody_wins_when_nothing_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
