#include "render/isolated/client.h"

#include "core/clock.h"
#include "frame/device_pixels.h"

#include <libavutil/imgutils.h>
#include <signal.h>

// A compiler gets a minute at least, and the first launch on a GPU some seconds more than the
// others. A child that uses no processor time is given up after `idle_factor` times its limit.
static const double compiler_ms = 60000, first_launch_ms = 5000, idle_factor = 20;

static void start_waiting(lf_watchdog *watchdog, lf_awaited awaited)
{
    watchdog->awaited = awaited;
    watchdog->progress = 0;
    watchdog->waited_ms = 0;
    watchdog->expired = false;
}

static bool is_overdue(const lf_watchdog *self, double cpu_ms)
{
    if (self->on_gpu && self->awaited != LF_AWAITS_BUILD)
        return self->waited_ms >
               self->limit_ms + (self->awaited == LF_AWAITS_FIRST_FRAME ? first_launch_ms : 0);
    // Without marks no pass is running, and some drivers compile a kernel only at its launch.
    const double limit = self->progress ? self->limit_ms : fmax(self->limit_ms, compiler_ms);
    return self->waited_ms > limit &&
           (cpu_ms > limit || self->waited_ms > fmax(limit * idle_factor, compiler_ms));
}

// It changes when the marks do, and is 0 while no pass runs.
static uint32_t progress_digest(const void *marks)
{
    const volatile uint32_t *words = marks;
    uint32_t digest = 0;
    for (int i = 0; i < PROGRESS_ROWS * PROGRESS_COLUMNS; i++)
        digest = digest * 31 + words[i];
    return digest;
}

static bool keeps_waiting(void *watchdog)
{
    lf_watchdog *self = watchdog;
    const uint32_t progress = progress_digest(self->child->memory);
    const double cpu_ms = lf_child_cpu_ms(self->child);
    if (progress != self->progress || self->waited_ms == 0) {
        self->progress = progress;
        self->waited_ms = 0;
        self->cpu_ms_before = cpu_ms;
    }
    // Counting ticks leaves out the time for which the program was suspended.
    self->waited_ms += LF_CHANNEL_TICK_MS;
    self->expired = is_overdue(self, cpu_ms - self->cpu_ms_before);
    return !self->expired && !(self->cancel && *self->cancel);
}

static void explain_loss(lf_client *self, lf_error *error)
{
    const lf_watchdog *watchdog = &self->watchdog;
    const int number = lf_child_stop(&self->child);
    const char *cause = number ? strsignal(number) : "its process ended";
    const lf_error_kind kind = LF_ERROR_USER_FILTER;
    self->is_lost = true;
    if (!watchdog->expired && number == SIGKILL)
        lf_set_error(error, kind, "its process was killed, perhaps for want of memory");
    else if (watchdog->awaited == LF_AWAITS_BUILD && !watchdog->expired)
        lf_set_error(error, kind, "the OpenCL compiler crashed on it (%s)", cause);
    else if (!watchdog->expired)
        lf_set_error(error, kind, "it crashed (%s); check its array indexes and pointers", cause);
    else if (watchdog->awaited == LF_AWAITS_BUILD || (!watchdog->on_gpu && !watchdog->progress))
        lf_set_error(error, kind, "the OpenCL driver did not finish with it in %.0f s",
                     watchdog->waited_ms / 1000);
    else
        lf_set_error(error, kind,
                     "it was stopped after %g s without progress; look for an endless loop, or "
                     "raise {{filter_timeout}}",
                     watchdog->limit_ms / 1000);
}

static bool has_sound_times(const lf_child_reply *reply)
{
    const double day_ms = 864e5;
    bool is_sound = true;
    for (int stage = 0; stage < LF_STAGE_COUNT; stage++)
        is_sound &= reply->times.ms[stage] >= 0 && reply->times.ms[stage] < day_ms;
    return is_sound;
}

// It reads even after a send has failed, because a child that gave up has left its reason in the
// channel.
static bool await_reply(lf_client *self, lf_child_reply *reply, lf_error *error)
{
    lf_channel *channel = &self->child.channel;
    channel->failed = self->watchdog.expired;
    if (!lf_channel_receive(channel, reply, sizeof *reply) ||
        (!reply->ok && !lf_channel_receive(channel, error, sizeof *error))) {
        explain_loss(self, error);
        return false;
    }
    // A wild index in the filter may have overwritten any of this.
    if (reply->ok) {
        if (!has_sound_times(reply))
            reply->times = (lf_stage_times){0};
        return true;
    }
    error->message[sizeof error->message - 1] = '\0';
    error->missing_models = NULL;
    if (!error->message[0] || (unsigned)error->kind > LF_ERROR_USER_FILTER) {
        self->is_lost = true;
        lf_set_error(error, LF_ERROR_USER_FILTER,
                     "its process sent nonsense; check its array indexes and pointers");
    }
    return false;
}

bool lf_filter_process_start(lf_child *child, const char *program, lf_child_greeting greeting,
                             lf_error *error)
{
    if (!lf_child_start(child, program, LF_FILTER_PROCESS_ARGUMENT, error))
        return false;
    // If it has ended already, the wait for its build finds that out.
    lf_channel_send(&child->channel, &greeting, sizeof greeting);
    return true;
}

bool lf_client_open(lf_client *client, lf_child child, const lf_child_setup *setup,
                    lf_watchdog watchdog, lf_error *error)
{
    *client = (lf_client){
        .child = child,
        .watchdog = watchdog,
        .format = setup->format,
        .steps = lf_chain_has_trait(&setup->chain, LF_READS_HISTORY) ? setup->chain.count : 0,
        .pool = lf_frame_pool_create((lf_allocator){0}, error)};
    if (!client->pool || !lf_child_map(&client->child, lf_shared_size(setup), error))
        return false;
    lf_channel *channel = &client->child.channel;
    client->watchdog.child = &client->child;
    channel->keeps_waiting = keeps_waiting;
    channel->user = &client->watchdog;
    start_waiting(&client->watchdog, LF_AWAITS_BUILD);
    lf_setup_send(channel, setup);
    lf_child_reply reply;
    return await_reply(client, &reply, error);
}

void lf_client_close(lf_client *client)
{
    lf_child_stop(&client->child);
    lf_table_free(&client->sent);
    lf_frame_pool_destroy(&client->pool);
    *client = (lf_client){0};
}

static AVFrame shared_frame(const lf_client *self, int place)
{
    const lf_layout layout = lf_layout_of(&self->format);
    AVFrame frame = {0};
    lf_layout_attach(&layout, lf_shared_picture(&self->child, &self->format, place), &frame);
    return frame;
}

static void copy_pixels(const lf_format *format, const AVFrame *from, const AVFrame *to)
{
    for (int plane = 0; plane < format->planes; plane++)
        av_image_copy_plane(
            to->data[plane], to->linesize[plane], from->data[plane], from->linesize[plane],
            lf_plane_width(format, plane) * format->sample_size, lf_plane_height(format, plane));
}

static void put_picture(const lf_client *self, const AVFrame *frame, int place)
{
    const AVFrame shared = shared_frame(self, place);
    copy_pixels(&self->format, frame, &shared);
}

static void put_history(const lf_client *self, const lf_chain_history *before,
                        lf_child_frame *frame)
{
    frame->history_frames = before->frames;
    for (int step = 0; step < self->steps; step++) {
        for (int side = 0; side < LF_HISTORY_SIDES; side++) {
            const AVFrame *picture = before->pictures[step][side].host;
            frame->history[step][side] = picture != NULL;
            if (picture)
                put_picture(self, picture, lf_history_picture(step, side));
        }
    }
}

static bool take_picture(const lf_client *self, int place, const AVFrame *properties,
                         lf_picture *picture, lf_error *error)
{
    const AVFrame shared = shared_frame(self, place);
    picture->host = lf_frame_pool_get(self->pool, &self->format, properties, error);
    if (picture->host)
        copy_pixels(&self->format, &shared, picture->host);
    return picture->host != NULL;
}

static bool take_history(const lf_client *self, const lf_child_reply *reply,
                         const lf_filter_request *request, lf_error *error)
{
    bool ok = true;
    for (int step = 0; step < self->steps; step++)
        for (int side = 0; ok && side < LF_HISTORY_SIDES; side++)
            ok = !reply->history[step][side] ||
                 take_picture(self, lf_history_picture(step, side), request->frame,
                              &request->after->pictures[step][side], error);
    return ok;
}

bool lf_client_filter(lf_client *client, const lf_filter_request *request, lf_picture *output,
                      lf_stage_times *times, lf_error *error)
{
    lf_channel *channel = &client->child.channel;
    lf_child_frame frame = {.wants_pictures = output != NULL};
    lf_child_reply reply;
    double start = lf_now_ms();
    if (!lf_frame_fetch_all(request->frame, true, error))
        return false;
    put_picture(client, request->frame, LF_INPUT_PICTURE);
    if (request->before)
        put_history(client, request->before, &frame);
    times->ms[LF_STAGE_UPLOAD] += lf_now_ms() - start;
    start_waiting(&client->watchdog, client->has_run ? LF_AWAITS_FRAME : LF_AWAITS_FIRST_FRAME);
    client->has_run = true;
    lf_channel_send(channel, &frame, sizeof frame);
    if ((!lf_table_send(channel, request->table, &client->sent, error) && !channel->failed) ||
        !await_reply(client, &reply, error))
        return false;
    lf_add_times(times, &reply.times);
    start = lf_now_ms();
    const bool ok =
        !output || (take_picture(client, LF_OUTPUT_PICTURE, request->frame, output, error) &&
                    (!request->after || take_history(client, &reply, request, error)));
    times->ms[LF_STAGE_DOWNLOAD] += lf_now_ms() - start;
    return ok;
}
