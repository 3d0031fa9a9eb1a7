#include "render/isolated/server.h"

#include "core/clock.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
    lf_child link;
    lf_filter_store store;
    lf_child_setup setup;
    lf_device *device;
    lf_filter_backend *backend;
    lf_commands transfers;
    AVBufferPool *pictures;
    lf_layout layout;
    lf_table table;
} server;

// A compiler loads its libraries at its first build, but not for a source that it has cached.
static void warm_compiler(const lf_device *device)
{
    char source[128];
    snprintf(source, sizeof source, "kernel void warm(global ulong *out) { *out = %.0fUL; }",
             1000 * lf_now_ms());
    lf_error ignored;
    cl_program program = lf_program_compile(device, source, "", &ignored);
    if (program)
        clReleaseProgram(program);
}

static bool open_device(server *self, lf_error *error)
{
    lf_child_greeting greeting;
    lf_device_info info;
    char number[16];
    if (!lf_channel_receive(&self->link.channel, &greeting, sizeof greeting))
        return false;
    snprintf(number, sizeof number, "%d", greeting.device);
    if (!lf_device_choose(number, &info, error) ||
        !(self->device = lf_device_open(&info, &(lf_device_options){0}, error))) {
        error->kind = LF_ERROR_DEVICE;
        return false;
    }
    if (greeting.is_spare)
        warm_compiler(self->device);
    return true;
}

static bool attach_progress(lf_device *device, void *marks, lf_error *error)
{
    cl_int status = CL_SUCCESS;
    device->progress = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                      LF_PROGRESS_BYTES, marks, &status);
    if (!device->progress)
        lf_set_cl_error(error, "clCreateBuffer", status);
    return device->progress != NULL;
}

static bool build(server *self, lf_error *error)
{
    lf_child_setup *setup = &self->setup;
    if (!lf_setup_receive(&self->link.channel, setup, &self->store, error) ||
        !lf_child_map(&self->link, lf_shared_size(setup), error))
        return false;
    if (!setup->is_tuned)
        setup->tuning = lf_filter_tuning_default(self->device);
    const lf_filter_plan plan = {
        .format = setup->format, .chain = setup->chain, .unfused = setup->unfused};
    self->layout = lf_layout_of(&plan.format);
    lf_commands_open(&self->transfers, self->device, false);
    return (self->device->info.is_gpu || attach_progress(self->device, self->link.memory, error)) &&
           (self->pictures = lf_device_pool_create(self->device, self->layout.size, error)) &&
           (self->backend =
                lf_gpu_backend_create(self->device, &plan, &setup->tuning, setup->profile, error));
}

static uint8_t *shared(const server *self, int picture)
{
    return lf_shared_picture(&self->link, &self->setup.format, picture);
}

static bool finish_transfers(server *self, double *ms, double start_ms, lf_error *error)
{
    const bool ok = lf_cl_wait(&self->transfers, error);
    *ms += lf_now_ms() - start_ms;
    return ok;
}

static bool upload_history(server *self, const lf_child_frame *frame, lf_chain_history *before,
                           lf_child_reply *reply, lf_error *error)
{
    const double start = lf_now_ms();
    before->frames = frame->history_frames;
    for (int step = 0; step < self->setup.chain.count; step++) {
        for (int side = 0; side < LF_HISTORY_SIDES; side++) {
            lf_picture *picture = &before->pictures[step][side];
            if (frame->history[step][side] &&
                (picture->device = lf_device_pool_get(self->pictures, &self->transfers)))
                lf_cl_write(&self->transfers, lf_device_frame_memory(picture->device), 0,
                            self->layout.size, shared(self, lf_history_picture(step, side)));
        }
    }
    return finish_transfers(self, &reply->times.ms[LF_STAGE_UPLOAD], start, error);
}

static bool start_download(server *self, const lf_picture *picture, int place)
{
    if (picture->device)
        lf_cl_read(&self->transfers, lf_device_frame_memory(picture->device), 0, self->layout.size,
                   shared(self, place));
    return picture->device != NULL;
}

static bool download(server *self, const lf_picture *output, const lf_chain_history *after,
                     lf_child_reply *reply, lf_error *error)
{
    const double start = lf_now_ms();
    start_download(self, output, LF_OUTPUT_PICTURE);
    for (int step = 0; step < self->setup.chain.count; step++)
        for (int side = 0; side < LF_HISTORY_SIDES; side++)
            reply->history[step][side] =
                start_download(self, &after->pictures[step][side], lf_history_picture(step, side));
    return finish_transfers(self, &reply->times.ms[LF_STAGE_DOWNLOAD], start, error);
}

static bool filter(server *self, lf_child_reply *reply, lf_error *error)
{
    lf_child_frame frame;
    if (!lf_channel_receive(&self->link.channel, &frame, sizeof frame) ||
        !lf_table_receive(&self->link.channel, &self->table, error))
        return false;
    const lf_format *format = &self->setup.format;
    AVFrame input = {
        .format = format->pixel_format, .width = format->width, .height = format->height};
    lf_layout_attach(&self->layout, shared(self, LF_INPUT_PICTURE), &input);
    lf_chain_history before = {0}, after = {0};
    lf_picture output = {0};
    const lf_filter_request request = {&input, &self->table, LF_TO_DEVICE, &before,
                                       .after = &after};
    const bool ok = upload_history(self, &frame, &before, reply, error) &&
                    lf_filter_backend_start(self->backend, &request, error) &&
                    lf_filter_backend_finish(self->backend, &output, &reply->times, error) &&
                    (!frame.wants_pictures || download(self, &output, &after, reply, error));
    lf_picture_free(&output);
    lf_chain_history_free(&before);
    lf_chain_history_free(&after);
    return ok;
}

void lf_filter_process_serve(lf_error *error)
{
    server self = {0};
    if (!lf_child_attach(&self.link, "lumafuse-filter", error))
        return;
    lf_channel *channel = &self.link.channel;
    lf_child_reply reply = {.ok = open_device(&self, error) && build(&self, error)};
    while (lf_channel_send(channel, &reply, sizeof reply) && reply.ok) {
        reply = (lf_child_reply){0};
        reply.ok = filter(&self, &reply, error);
    }
    lf_channel_send(channel, error, sizeof *error);
    // After a failure, a driver may not survive being closed.
    _exit(EXIT_FAILURE);
}
