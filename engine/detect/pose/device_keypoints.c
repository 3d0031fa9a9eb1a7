#include "detect/pose/device_keypoints.h"

#include "core/embed.h"
#include "device/commands.h"

LF_EMBED(keypoint_rules_source, "kernels/pose/keypoint.h");
LF_EMBED(keypoint_kernel_source, "kernels/pose/keypoints.cl");

// About what a pixel of each kernel, and a pair of descriptors, cost in pixels of a plain filter.
enum { SMOOTHING_COST = 16, PEAK_COST = 8, PAIR_COST = 4 };

enum { ROW_ITEMS = 64 };

typedef struct {
    cl_mem descriptors;
    int count;
} device_set;

struct lf_device_keypoints {
    const lf_strips *strips;
    lf_commands commands;
    cl_kernel smooth, list_peaks, describe_peaks, find_nearest;
    LF_LIST(device_set) sets;
    int *quotas; // see describe_peaks
    int count;   // of all places
    cl_mem levels, smoothed, peak_counts, peaks, device_quotas, places, descriptors, nearest;
    AVBufferRef *read_places, *read_nearest;
};

// No two peaks touch.
static int room_for_peaks(const lf_pyramid_level *level, int rows)
{
    return lf_divide_up(level->size.width, 2) * lf_divide_up(rows, 2);
}

static size_t bytes_of(const lf_pyramid_level *level)
{
    return (size_t)level->stride * (size_t)(level->size.height - 1) + (size_t)level->size.width;
}

static bool add_set(lf_device_keypoints *self, const lf_keypoints *set, lf_error *error)
{
    const size_t count = (size_t)FFMAX(set->count, 1) * DESCRIPTOR_VALUES;
    float *values = lf_alloc(count, sizeof *values, error);
    for (int i = 0; values && i < set->count; i++)
        for (int j = 0; j < DESCRIPTOR_VALUES; j++)
            values[i * DESCRIPTOR_VALUES + j] = set->items[i].descriptor[j];
    const bool ok =
        values &&
        lf_list_push(&self->sets,
                     ((device_set){lf_cl_buffer(&self->commands, count * sizeof *values, values),
                                   set->count}),
                     error);
    free(values);
    return ok;
}

// The levels take turns in the buffers of the first, which is the largest.
static bool make_buffers(lf_device_keypoints *self, const lf_pyramid_level *first, lf_error *error)
{
    lf_commands *commands = &self->commands;
    const lf_strips *strips = self->strips;
    if (!(self->quotas = lf_alloc((size_t)strips->count + 1, sizeof *self->quotas, error)))
        return false;
    for (int i = 0; i < strips->count; i++)
        self->count = self->quotas[i + 1] = self->quotas[i] + strips->items[i].most;
    const int rows = strips->items->bottom;
    const size_t count = (size_t)self->count,
                 strip_count = (size_t)lf_divide_up(first->size.height, rows),
                 nearest_bytes = count * (size_t)self->sets.count * sizeof(nearest_descriptor);
    self->levels = lf_cl_buffer(commands, bytes_of(first), NULL);
    self->smoothed =
        lf_cl_buffer(commands,
                     (size_t)(first->size.width + 2 * KEYPOINT_REACH) *
                         (size_t)(first->size.height + 2 * KEYPOINT_REACH) * sizeof(cl_ushort),
                     NULL);
    self->peak_counts = lf_cl_buffer(commands, strip_count * sizeof(cl_int), NULL);
    self->peaks = lf_cl_buffer(
        commands, strip_count * (size_t)room_for_peaks(first, rows) * sizeof(keypoint_place), NULL);
    self->device_quotas =
        lf_cl_buffer(commands, ((size_t)strips->count + 1) * sizeof(cl_int), self->quotas);
    self->places = lf_cl_buffer(commands, count * sizeof(keypoint_place), NULL);
    self->descriptors = lf_cl_buffer(commands, count * DESCRIPTOR_VALUES, NULL);
    self->nearest = lf_cl_buffer(commands, nearest_bytes, NULL);
    return lf_commands_ok(commands, error) &&
           (self->read_places =
                lf_device_host_buffer(commands->device, count * sizeof(keypoint_place), error)) &&
           (self->read_nearest = lf_device_host_buffer(commands->device, nearest_bytes, error));
}

lf_device_keypoints *lf_device_keypoints_create(lf_device *device, const lf_pyramid *pyramid,
                                                const lf_strips *strips,
                                                const lf_keypoints *const *sets, int set_count,
                                                bool profile, lf_error *error)
{
    lf_device_keypoints *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->strips = strips;
    lf_commands *commands = &self->commands;
    lf_commands_open(commands, device, profile);
    cl_program program = lf_cl_program(
        commands, (const char *[]){keypoint_rules_source, keypoint_kernel_source, NULL});
    self->smooth = lf_cl_kernel_of(commands, program, "smooth");
    self->list_peaks = lf_cl_kernel_of(commands, program, "list_peaks");
    self->describe_peaks = lf_cl_kernel_of(commands, program, "describe_peaks");
    self->find_nearest = lf_cl_kernel_of(commands, program, "find_nearest");
    bool ok = true;
    for (int i = 0; ok && i < set_count; i++)
        ok = add_set(self, sets[i], error);
    if (!ok || !make_buffers(self, pyramid->levels, error))
        lf_device_keypoints_destroy(&self);
    return self;
}

void lf_device_keypoints_destroy(lf_device_keypoints **keypoints)
{
    lf_device_keypoints *self = *keypoints;
    if (!self)
        return;
    lf_commands_close(&self->commands);
    av_buffer_unref(&self->read_places);
    av_buffer_unref(&self->read_nearest);
    free(self->sets.items);
    free(self->quotas);
    free(self);
    *keypoints = NULL;
}

static double ms_of(const lf_device_keypoints *self, double pixels)
{
    return pixels / self->commands.device->pixels_per_ms;
}

static void clear(lf_commands *commands, cl_mem buffer, size_t size)
{
    (void)LF_ENQUEUE(commands, clEnqueueFillBuffer, buffer, &(cl_int){0}, sizeof(cl_int), 0, size,
                     0, NULL, NULL);
}

// Its strips are those from `first` to `end`.
static void search_level(lf_device_keypoints *self, const lf_pyramid_level *level, int first,
                         int end)
{
    lf_commands *commands = &self->commands;
    const lf_strip *top = &self->strips->items[first];
    const int width = level->size.width, height = level->size.height,
              room = room_for_peaks(level, top->bottom);
    const double pixels = (double)width * height;
    const lf_argument size = LF_VECTOR(cl_int2, width, height);
    commands->stage = LF_STAGE_UPLOAD;
    lf_cl_write(commands, self->levels, 0, bytes_of(level), level->planes[0]);
    commands->stage = LF_STAGE_SEARCH;
    clear(commands, self->peak_counts, (size_t)(end - first) * sizeof(cl_int));
    lf_cl_launch_sliced(commands, self->smooth,
                        (lf_extent){width + 2 * KEYPOINT_REACH, height + 2 * KEYPOINT_REACH},
                        (lf_extent){32, 4}, ms_of(self, SMOOTHING_COST * pixels),
                        LF_ARGUMENTS(LF_MEMORY(self->levels), LF_INT(level->stride), size,
                                     LF_MEMORY(self->smoothed)));
    lf_cl_launch_sliced(commands, self->list_peaks, (lf_extent){width, height}, (lf_extent){32, 4},
                        ms_of(self, PEAK_COST * pixels),
                        LF_ARGUMENTS(LF_MEMORY(self->smoothed), size,
                                     LF_VECTOR(cl_int2, top->bottom, room),
                                     LF_MEMORY(self->peak_counts), LF_MEMORY(self->peaks)));
    // Noise has a peak in about every 25th pixel, and each is compared with a few quotas of others.
    lf_cl_launch_sliced(commands, self->describe_peaks, (lf_extent){room, end - first},
                        (lf_extent){ROW_ITEMS, 1}, ms_of(self, pixels / 25 * top->most),
                        LF_ARGUMENTS(LF_MEMORY(self->smoothed), size, LF_INT(room),
                                     LF_MEMORY(self->peak_counts), LF_MEMORY(self->peaks),
                                     LF_MEMORY(self->device_quotas), LF_INT(first),
                                     LF_MEMORY(self->places), LF_MEMORY(self->descriptors)));
}

bool lf_device_keypoints_find(lf_device_keypoints *keypoints, const lf_pyramid *pyramid,
                              lf_stage_times *times, lf_error *error)
{
    lf_device_keypoints *self = keypoints;
    lf_commands *commands = &self->commands;
    const lf_strip *strips = self->strips->items;
    clear(commands, self->places, self->read_places->size);
    for (int first = 0, end = 0; first < self->strips->count; first = end) {
        while (end < self->strips->count && strips[end].level == strips[first].level)
            end++;
        search_level(self, &pyramid->levels[strips[first].level], first, end);
    }
    for (int i = 0; i < self->sets.count; i++) {
        const device_set *set = &self->sets.items[i];
        lf_cl_launch_sliced(commands, self->find_nearest,
                            (lf_extent){ROW_ITEMS, lf_divide_up(self->count, ROW_ITEMS)},
                            (lf_extent){ROW_ITEMS, 1},
                            ms_of(self, (double)PAIR_COST * self->count * set->count),
                            LF_ARGUMENTS(LF_MEMORY(self->places), LF_MEMORY(self->descriptors),
                                         LF_INT(self->count), LF_MEMORY(set->descriptors),
                                         LF_INT(set->count), LF_INT(i), LF_MEMORY(self->nearest)));
    }
    commands->stage = LF_STAGE_DOWNLOAD;
    lf_cl_read(commands, self->places, 0, self->read_places->size, self->read_places->data);
    lf_cl_read(commands, self->nearest, 0, self->read_nearest->size, self->read_nearest->data);
    const bool ok = lf_cl_wait(commands, error);
    const lf_stage_times own = lf_cl_take_times(commands);
    lf_add_times(times, &own);
    return ok;
}

lf_strip_matches lf_device_keypoints_get(const lf_device_keypoints *keypoints, int strip, int set)
{
    const int first = keypoints->quotas[strip];
    lf_strip_matches own = {(const keypoint_place *)keypoints->read_places->data + first,
                            (const nearest_descriptor *)keypoints->read_nearest->data +
                                (ptrdiff_t)set * keypoints->count + first,
                            0};
    while (own.count < keypoints->strips->items[strip].most && own.places[own.count].response > 0)
        own.count++;
    return own;
}
