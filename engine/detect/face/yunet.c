#include "detect/face/yunet.h"

#include "core/embed.h"
#include "detect/face/contrast.h"

LF_EMBED(yunet_rules_source, "kernels/face/yunet.h");
LF_EMBED(yunet_kernel_source, "kernels/face/yunet.cl");

// A face gives about ten boxes. A device's list grows when a frame has more than this.
enum { FIRST_ROOM = 511, OUTPUTS = 3 * GRIDS };

struct lf_yunet {
    lf_hardware *hardware;
    lf_network *network;
    lf_sampler sampler;
    lf_yunet_work work;
    LF_LIST(face_box) boxes;
    lf_scratch_block ranges;

    // For a device:
    lf_commands commands;
    cl_kernel measure_cells, stretch_levels, list_boxes;
    lf_growing_buffer device_ranges, list;
    AVBufferRef *read_list; // in pinned memory, so that reading does not block
    int room;               // of both lists
    bool has_started;       // or else `failure` says why not
    lf_error failure;
};

static bool is_on_device(const lf_yunet *self)
{
    return self->sampler.commands != NULL;
}

static bool make_room(lf_yunet *self, int room, lf_error *error)
{
    const size_t size = (size_t)(1 + room) * sizeof(face_box);
    AVBufferRef *larger = lf_device_host_buffer(self->hardware->device, size, error);
    if (!larger)
        return false;
    av_buffer_unref(&self->read_list);
    self->read_list = larger;
    self->room = room;
    lf_cl_reserve(&self->commands, &self->list, size);
    // All of the list is read for each frame, whatever it holds.
    (void)LF_ENQUEUE(&self->commands, clEnqueueFillBuffer, self->list.memory, &(cl_int){0},
                     sizeof(cl_int), 0, size, 0, NULL, NULL);
    return lf_commands_ok(&self->commands, error);
}

static bool open_device(lf_yunet *self, bool profile, lf_error *error)
{
    lf_commands *commands = self->sampler.commands = &self->commands;
    lf_commands_open(commands, self->hardware->device, profile);
    cl_program program =
        lf_cl_program(commands, (const char *[]){yunet_rules_source, yunet_kernel_source, NULL});
    self->measure_cells = lf_cl_kernel_of(commands, program, "measure_cells");
    self->stretch_levels = lf_cl_kernel_of(commands, program, "stretch_levels");
    self->list_boxes = lf_cl_kernel_of(commands, program, "list_boxes");
    return make_room(self, FIRST_ROOM, error);
}

lf_yunet *lf_yunet_create(lf_model *model, lf_hardware *hardware, bool on_device, bool profile,
                          lf_error *error)
{
    lf_yunet *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->hardware = hardware;
    self->sampler.workers = on_device ? NULL : hardware->workers;
    self->sampler.simd = hardware->simd;
    if ((on_device && !open_device(self, profile, error)) ||
        !(self->network = lf_network_create(model, self->sampler.commands, error)))
        lf_yunet_destroy(&self);
    return self;
}

void lf_yunet_destroy(lf_yunet **yunet)
{
    lf_yunet *self = *yunet;
    if (!self)
        return;
    lf_cl_wait(&self->commands, &(lf_error){0});
    lf_network_destroy(&self->network);
    lf_sampler_free(&self->sampler);
    lf_commands_close(&self->commands);
    av_buffer_unref(&self->read_list);
    free(self->boxes.items);
    free(self->ranges.data);
    free(self);
    *yunet = NULL;
}

static bool raise_contrast(lf_yunet *self, const lf_sheet *sheet, const lf_tensor *input,
                           lf_error *error)
{
    const lf_size size = sheet->size;
    lf_stretching own = {input->values, size, size.width / CELL_SIDE,
                         .rows = size.height / CELL_SIDE};
    const int all_rows = sheet->pictures * own.rows;
    const size_t bytes = (size_t)all_rows * (size_t)own.columns * sizeof(level_range);
    if (!is_on_device(self)) {
        if (!(own.ranges = lf_scratch_fit(&self->ranges, bytes, error)))
            return false;
        const lf_contrast_functions *host = lf_contrast_functions_get(self->hardware->simd);
        lf_workers_run(self->hardware->workers, host->measure_row, &own, all_rows);
        lf_workers_run(self->hardware->workers, host->stretch_row, &own, all_rows);
        return true;
    }
    lf_cl_reserve(&self->commands, &self->device_ranges, bytes);
    const lf_argument *arguments =
        LF_ARGUMENTS(LF_MEMORY(input->memory), LF_VECTOR(cl_int2, size.width, size.height),
                     LF_MEMORY(self->device_ranges.memory));
    lf_cl_launch_groups(&self->commands, self->measure_cells, (lf_extent){own.columns, all_rows},
                        MOST_CELL_ITEMS, arguments);
    lf_cl_launch(&self->commands, self->stretch_levels,
                 (lf_extent){size.width, all_rows * CELL_SIDE / STRETCHED_ROWS},
                 (lf_extent){CELL_SIDE, CELL_SIDE / STRETCHED_ROWS}, arguments);
    return true;
}

static bool list_on_host(lf_yunet *self, int sheet, const lf_tensor *outputs, lf_error *error)
{
    const lf_size size = self->work.sheets->sheets.items[sheet].size;
    for (int grid = 0; grid < GRIDS; grid++, outputs += 3) {
        for (int i = 0; i < outputs[0].shape.sides[0]; i++) {
            const float class_score = outputs[0].values[i], object_score = outputs[1].values[i];
            if (!is_too_faint(class_score, object_score, (float)LF_FAINTEST_SIGHTING) &&
                !lf_list_push(&self->boxes,
                              decode_box(class_score, object_score,
                                         &outputs[2].values[(ptrdiff_t)4 * i], sheet, grid, i,
                                         size.width, size.height),
                              error))
                return false;
        }
    }
    return true;
}

static bool list_on_device(lf_yunet *self, int sheet, const lf_tensor *outputs, lf_error *error)
{
    const lf_size size = self->work.sheets->sheets.items[sheet].size;
    const int finest = outputs[0].shape.sides[0];
    lf_cl_launch(&self->commands, self->list_boxes,
                 (lf_extent){finest + finest / 4 + finest / 16, 1}, (lf_extent){128, 1},
                 LF_ARGUMENTS(LF_MEMORY(outputs[0].memory), LF_MEMORY(outputs[1].memory),
                              LF_MEMORY(outputs[2].memory), LF_MEMORY(outputs[3].memory),
                              LF_MEMORY(outputs[4].memory), LF_MEMORY(outputs[5].memory),
                              LF_MEMORY(outputs[6].memory), LF_MEMORY(outputs[7].memory),
                              LF_MEMORY(outputs[8].memory), LF_INT(finest),
                              LF_VECTOR(cl_int2, size.width, size.height), LF_INT(sheet),
                              LF_FLOAT((float)LF_FAINTEST_SIGHTING), LF_MEMORY(self->list.memory),
                              LF_INT(self->room)));
    // The device gets going while the next sheet is enqueued, and no flush holds more than a tile.
    lf_cl_flush(&self->commands);
    return lf_commands_ok(&self->commands, error);
}

static bool run_sheet(lf_yunet *self, int index, lf_error *error)
{
    static const char *const names[OUTPUTS] = {"cls_8",   "obj_8",  "bbox_8", "cls_16", "obj_16",
                                               "bbox_16", "cls_32", "obj_32", "bbox_32"};
    const lf_sheets *sheets = self->work.sheets;
    const lf_sheet *sheet = &sheets->sheets.items[index];
    const lf_input_layout layout = {LF_BGR,
                                    255,
                                    sheet->pictures,
                                    sheet->size,
                                    &sheets->views.items[sheet->first_view],
                                    .view_count = sheet->view_count};
    const int finest = sheet->pictures * sheet->size.width * sheet->size.height / 64;
    lf_tensor input = {.name = "input"}, outputs[OUTPUTS];
    for (int i = 0; i < OUTPUTS; i++)
        outputs[i] = (lf_tensor){names[i], .shape = {2, {finest >> i / 3 * 2, i % 3 == 2 ? 4 : 1}}};
    return lf_sampler_run(&self->sampler, self->work.frame, self->work.upload, &layout, &input,
                          error) &&
           raise_contrast(self, sheet, &input, error) &&
           lf_network_run(self->network, &input, 1, outputs, OUTPUTS, error) &&
           (is_on_device(self) ? list_on_device : list_on_host)(self, index, outputs, error);
}

static bool enqueue(lf_yunet *self, lf_error *error)
{
    lf_commands *commands = &self->commands;
    bool ok = true;
    (void)LF_ENQUEUE(commands, clEnqueueFillBuffer, self->list.memory, &(cl_int){0}, sizeof(cl_int),
                     0, sizeof(cl_int), 0, NULL, NULL);
    for (int i = 0; ok && i < self->work.sheets->sheets.count; i++)
        ok = run_sheet(self, i, error);
    commands->stage = LF_STAGE_DOWNLOAD;
    lf_cl_read(commands, self->list.memory, 0, self->read_list->size, self->read_list->data);
    lf_cl_flush(commands);
    return ok;
}

void lf_yunet_start(lf_yunet *yunet, lf_yunet_work work)
{
    yunet->work = work;
    yunet->has_started = is_on_device(yunet) && enqueue(yunet, &yunet->failure);
}

static bool finish_on_device(lf_yunet *self, lf_stage_times *times, lf_error *error)
{
    for (;;) {
        const bool is_done = lf_cl_wait(&self->commands, error);
        const lf_stage_times own = lf_cl_take_times(&self->commands);
        lf_add_times(times, &own);
        if (!self->has_started)
            *error = self->failure;
        if (!is_done || !self->has_started)
            return false;
        int count = 0;
        memcpy(&count, self->read_list->data, sizeof count);
        const struct {
            const face_box *items;
            int count;
        } listed = {(const face_box *)self->read_list->data + 1, count};
        if (count <= self->room)
            return lf_list_append(&self->boxes, &listed, error);
        if (!make_room(self, 2 * count, error))
            return false;
        lf_yunet_start(self, self->work);
    }
}

static bool finish_on_host(lf_yunet *self, lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < self->work.sheets->sheets.count; i++)
        ok = lf_workers_may_go_on(self->hardware->workers, error) && run_sheet(self, i, error);
    return ok;
}

static int by_anchor(const void *first, const void *second)
{
    const face_box *a = first, *b = second;
    return a->sheet != b->sheet ? a->sheet - b->sheet : a->anchor - b->anchor;
}

static bool add_sighting(const lf_yunet *self, const face_box *box, lf_sightings *sightings,
                         lf_error *error)
{
    // A device may have got it wrong by itself, so then the CPU gets its turn.
    if (!isfinite(box->score + box->x + box->y) || isnan(box->width + box->height)) {
        lf_set_error(error, is_on_device(self) ? LF_ERROR_DEVICE : LF_ERROR_FAILED,
                     "the model of faces has failed: its output makes no sense");
        return false;
    }
    const lf_view *view =
        lf_view_at(self->work.sheets, box->sheet, box->picture, (lf_point){box->x, box->y});
    if (!view)
        return true;
    const AVFrame *frame = self->work.frame;
    const lf_point within = {(double)box->x - view->place.x, (double)box->y - view->place.y};
    const double scale = hypot(view->to_frame.m[0], view->to_frame.m[3]);
    const double size =
        av_clipd(fmaxf(box->width, box->height) * scale, 1, 2 * FFMAX(frame->width, frame->height));
    const lf_sighting sighting = {
        {lf_warp_apply(&view->to_frame, within), size, lf_turn_of(view), view->lift},
        box->score,
        box->sheet,
        view};
    return lf_list_push(sightings, sighting, error);
}

bool lf_yunet_finish(lf_yunet *yunet, lf_sightings *sightings, lf_stage_times *times,
                     lf_error *error)
{
    yunet->boxes.count = sightings->count = 0;
    bool ok =
        is_on_device(yunet) ? finish_on_device(yunet, times, error) : finish_on_host(yunet, error);
    if (yunet->boxes.count > 1)
        qsort(yunet->boxes.items, (size_t)yunet->boxes.count, sizeof(face_box), by_anchor);
    for (int i = 0; ok && i < yunet->boxes.count; i++)
        ok = add_sighting(yunet, &yunet->boxes.items[i], sightings, error);
    return ok;
}
