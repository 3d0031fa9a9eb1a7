#include "support.h"

#include "frame/warp.h"
#include "render/opencl/backend.h"
#include "search/opencl/searcher.h"

#include <libavutil/lfg.h>

typedef struct {
    const char *name;
    lf_hardware hardware; // for those on the host
    lf_search_tuning search;
    lf_filter_tuning filters;
} variant;

lf_error test_error;
static AVLFG generator;
static lf_device *device;
static variant variants[MOST_BACKENDS] = {{"reference", .hardware.backend = LF_BACKEND_REFERENCE}};
static int variant_count = 1;

void seed_random(unsigned seed)
{
    av_lfg_init(&generator, seed);
}

int random_int(int low, int high)
{
    return low + (int)(av_lfg_get(&generator) % (unsigned)(high - low + 1));
}

int rounds(int usual)
{
    const char *effort = getenv("LUMAFUSE_TEST_EFFORT");
    return effort ? (int)ceil(usual * strtod(effort, NULL)) : usual;
}

lf_quad random_quad(lf_size within)
{
    const lf_rect rect = {0, 0, random_int(4, within.width + 4), random_int(4, within.height + 4)};
    lf_quad quad = lf_quad_shift(lf_quad_of_rect(rect), (lf_point){-rect.w / 2.0, -rect.h / 2.0});
    quad.corners[0] = lf_between(quad.corners[0], quad.corners[2], random_int(0, 30) / 100.0);
    const lf_point centre = {random_int(0, 10 * within.width) / 10.0,
                             random_int(0, 10 * within.height) / 10.0};
    const lf_warp turning = lf_warp_similarity(random_int(0, 628) / 100.0, 1, centre);
    return lf_warp_quad(&turning, quad);
}

// A point lies within a convex outline if it is on the same side of all its edges.
bool quad_contains(const lf_quad *quad, lf_point point)
{
    int left = 0, right = 0;
    for (int i = 0; i < 4; i++) {
        const lf_point from = quad->corners[i], to = quad->corners[(i + 1) % 4];
        const double side =
            (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
        left += side < 0;
        right += side > 0;
    }
    return left == 0 || right == 0;
}

void set_sample(AVFrame *frame, int plane, int x, int y, int value)
{
    const lf_format format = lf_format_of(frame);
    void *address = lf_sample_address(frame, &format, plane, x, y);
    if (format.sample_size == 1)
        *(uint8_t *)address = (uint8_t)value;
    else
        *(uint16_t *)address = (uint16_t)value;
}

AVFrame *random_frame(enum AVPixelFormat pixel_format, int width, int height, bool full_range)
{
    AVFrame *frame = av_frame_alloc();
    frame->format = pixel_format;
    frame->width = width;
    frame->height = height;
    frame->color_range = full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    const lf_format format = lf_format_of(frame);
    const bool aligned = random_int(0, 1);
    int offsets[3] = {0}, size = 0;
    for (int plane = 0; plane < format.planes; plane++) {
        const int row = (lf_plane_width(&format, plane) + random_int(0, 40)) * format.sample_size;
        frame->linesize[plane] = aligned ? lf_round_up(row, 16) : row;
        offsets[plane] =
            aligned ? lf_round_up(size, 16) : size + random_int(0, 9) * format.sample_size;
        // Nothing follows the last row, so that the sanitizer sees a read beyond it.
        size = offsets[plane] + frame->linesize[plane] * (lf_plane_height(&format, plane) - 1) +
               lf_plane_width(&format, plane) * format.sample_size;
    }
    frame->buf[0] = av_buffer_allocz((size_t)size);
    for (int plane = 0; plane < format.planes; plane++) {
        frame->data[plane] = frame->buf[0]->data + offsets[plane];
        for (int y = 0; y < lf_plane_height(&format, plane); y++)
            for (int x = 0; x < lf_plane_width(&format, plane); x++)
                set_sample(frame, plane, x, y, random_int(0, (1 << format.depth) - 1));
    }
    return frame;
}

void assert_frames_equal(const AVFrame *a, const AVFrame *b, const char *context)
{
    const lf_format format = lf_format_of(a);
    for (int plane = 0; plane < format.planes; plane++)
        for (int y = 0; y < lf_plane_height(&format, plane); y++)
            for (int x = 0; x < lf_plane_width(&format, plane); x++)
                if (lf_sample(a, &format, plane, x, y) != lf_sample(b, &format, plane, x, y))
                    fail_msg("%s: plane %d of %dx%d differs at %d,%d: %d against %d", context,
                             plane, format.width, format.height, x, y,
                             lf_sample(a, &format, plane, x, y),
                             lf_sample(b, &format, plane, x, y));
}

static void add_cpu(lf_simd simd, int threads)
{
    variant *own = &variants[variant_count++];
    const lf_hardware_options options = {LF_BACKEND_CPU, .threads = threads, .simd = simd};
    assert_ok(lf_hardware_open(&own->hardware, &options, &test_error));
    own->name = lf_simd_name(simd);
}

static void add_gpu(lf_search_tuning search, lf_filter_tuning filters)
{
    const char *name = lf_correlator_at(search.correlator)->name;
    search.products_per_point = INFINITY;
    for (int i = 1; i < variant_count; i++)
        if (variants[i].name == name)
            return;
    variants[variant_count++] = (variant){name, {.backend = LF_BACKEND_GPU}, search, filters};
}

lf_device *open_test_device(void)
{
    const char *wanted = getenv("LUMAFUSE_TEST_DEVICE");
    if (wanted && strcmp(wanted, "none") == 0)
        return NULL;
    lf_device_info info;
    assert_ok(lf_device_choose(wanted, &info, &test_error));
    lf_device *opened = lf_device_open(&info, &(lf_device_options){0}, &test_error);
    assert_ok(opened);
    return opened;
}

static void add_device(void)
{
    for (lf_correlate_limit limit = LF_CORRELATE_BEST; limit <= LF_CORRELATE_PORTABLE; limit++) {
        device->options.instructions = limit;
        add_gpu(lf_search_tuning_find(device), lf_filter_tuning_for(device, NULL));
    }
    variant transformed = variants[variant_count - 1];
    transformed.name = "FFT";
    transformed.search.products_per_point = 0;
    variants[variant_count++] = transformed;
    lf_search_tuning search = lf_search_tuning_default(device);
    search.correlator++;
    // Whichever way of reading neighbours the device prefers, the other is tested too.
    lf_filter_tuning filters = lf_filter_tuning_default(device);
    filters.tiled = !transformed.filters.tiled;
    // It also counts as so slow that its launches are cut into bands and slices.
    search.products_per_ms = 2e4;
    filters.pixels_per_ms = 20;
    add_gpu(search, filters);
}

int open_backends(void **state)
{
    (void)state;
    add_cpu(LF_SIMD_PORTABLE, 3);
    add_cpu(LF_SIMD_AVX2, 1);
    add_cpu(LF_SIMD_BEST, 7);
    if ((device = open_test_device()))
        add_device();
    print_message("OpenCL device: %s; backends:", device ? device->info.name : "none");
    for (int i = 0; i < variant_count; i++)
        print_message(" %s%s", variants[i].name, i + 1 < variant_count ? "," : "\n");
    return 0;
}

int close_backends(void **state)
{
    (void)state;
    for (int i = 0; i < variant_count; i++)
        lf_hardware_close(&variants[i].hardware);
    lf_device_close(&device);
    return 0;
}

lf_device *test_device(void)
{
    return device;
}

int backend_count(void)
{
    return variant_count;
}

const char *backend_name(int index)
{
    return variants[index].name;
}

lf_searcher *prepare_searcher(int index, const lf_search_plan *plan)
{
    variant *chosen = &variants[index];
    const lf_backend_kind kind = chosen->hardware.backend;
    if (kind == LF_BACKEND_GPU)
        device->pixels_per_ms = chosen->filters.pixels_per_ms;
    lf_searcher *searcher =
        kind == LF_BACKEND_GPU
            ? lf_gpu_searcher_create(device, plan, &chosen->search, true, &test_error)
            : lf_searcher_create(&chosen->hardware, kind, plan, true, &test_error);
    assert_ok(searcher);
    return searcher;
}

lf_filter_backend *prepare_backend(int index, const lf_filter_plan *plan)
{
    variant *chosen = &variants[index];
    const lf_backend_kind kind = chosen->hardware.backend;
    lf_filter_backend *backend =
        kind == LF_BACKEND_GPU
            ? lf_gpu_backend_create(device, plan, &chosen->filters, true, &test_error)
            : lf_filter_backend_create(&chosen->hardware, kind, plan, true, NULL, &test_error);
    assert_ok(backend);
    return backend;
}

AVFrame *finish_backend(lf_filter_backend *backend)
{
    lf_picture output = {0};
    assert_ok(lf_filter_backend_finish(backend, &output, &(lf_stage_times){0}, &test_error));
    av_buffer_unref(&output.device);
    return output.host;
}
