// What lumafuse reads back from its own cache and its own child process may have been overwritten.
#include "support.h"

#include "render/isolated/client.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

// Returns whether a frame came back from a child that answers its setup well, and the frame so.
static bool filter_with_reply(lf_child_reply reply, lf_error cause, lf_stage_times *times)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    lf_channel child_end = {.socket = ends[1]};
    lf_channel_send(&child_end, &(lf_child_reply){.ok = true}, sizeof reply);
    lf_channel_send(&child_end, &reply, sizeof reply);
    lf_channel_send(&child_end, &cause, sizeof cause);

    AVFrame *frame = random_frame(AV_PIX_FMT_GRAY8, 8, 8, true);
    const lf_child child = {.channel.socket = ends[0], .descriptor = memfd_create("shared", 0)};
    const lf_child_setup setup = {.format = lf_format_of(frame)};
    const lf_filter_request request = {.frame = frame, .table = &(lf_table){0}};
    lf_client client;
    assert_ok(lf_client_open(&client, child, &setup, (lf_watchdog){0}, &test_error));
    const bool ok = lf_client_filter(&client, &request, NULL, times, &test_error);
    lf_client_close(&client);
    av_frame_free(&frame);
    close(ends[0]);
    close(ends[1]);
    close(child.descriptor);
    return ok;
}

static void a_child_that_talks_nonsense_is_blamed(void **state)
{
    (void)state;
    lf_stage_times times = {0};
    const lf_error causes[] = {{.kind = LF_ERROR_FAILED}, {(lf_error_kind)99, .message = "a"}};
    for (int i = 0; i < LF_COUNT(causes); i++) {
        assert_false(filter_with_reply((lf_child_reply){0}, causes[i], &times));
        assert_int_equal(test_error.kind, LF_ERROR_USER_FILTER);
        assert_non_null(strstr(test_error.message, "array indexes"));
    }
    const lf_child_reply untimed = {.ok = 7, .times.ms = {NAN, -1e9}};
    assert_true(filter_with_reply(untimed, causes[0], &times));
    assert_true(lf_total_ms(&times) >= 0);
}

// With a user's filter, a tuning that is missing is not measured, so the device need not exist.
static int width_after_storing(int width)
{
    lf_device device = {.info.is_gpu = true, .pixels_per_ms = 1};
    lf_filter_tuning stored = lf_filter_tuning_default(&device);
    stored.group.x = width;
    lf_tuning_store(&device, &lf_filter_tuning_kinds[0], &stored);
    const lf_filter filter = {.traits = LF_FROM_USER};
    return lf_filter_tuning_for(&device, &(lf_chain){1, {{.filter = &filter}}}).group.x;
}

static void an_impossible_tuning_counts_as_missing(void **state)
{
    (void)state;
    assert_int_equal(width_after_storing(16), 16);
    assert_int_equal(width_after_storing(0), 32);
    assert_int_equal(width_after_storing(1 << 20), 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_that_talks_nonsense_is_blamed),
        cmocka_unit_test(an_impossible_tuning_counts_as_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
