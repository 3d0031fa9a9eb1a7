#include "support.h"

#include "frame/warp.h"
#include "render/cpu/backend.h"
#include "render/opencl/backend.h"
#include "render/reference/backend.h"
#include "search/opencl/correlators.h"

#include <libavutil/lfg.h>

typedef struct {
    const char *name;
    const lf_cpu_functions *functions;
    lf_workers *workers;
    lf_tuning tuning;
} variant;

lf_error test_error;
static AVLFG generator;
static lf_device *device;
static variant variants[MOST_BACKENDS] = {{.name = "reference"}};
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
    const lf_warp turning = lf_warp_turning(random_int(0, 628) / 100.0, 1, centre);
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
    const lf_cpu_functions *functions = lf_cpu_functions_get(simd);
    variants[variant_count++] = (variant){.name = functions->name,
                                          .functions = functions,
                                          .workers = lf_workers_create(threads, &test_error)};
}

static void add_gpu(lf_tuning tuning)
{
    tuning.products_per_point = INFINITY;
    for (int i = 1; i < variant_count; i++)
        if (variants[i].name == lf_correlator_at(tuning.correlator)->name)
            return;
    variants[variant_count++] =
        (variant){.name = lf_correlator_at(tuning.correlator)->name, .tuning = tuning};
}

static void add_device(const char *wanted)
{
    lf_device_info info;
    assert_ok(lf_device_choose(wanted, &info, &test_error));
    assert_ok(device = lf_device_open(&info, &(lf_device_options){0}, &test_error));
    for (lf_correlate_limit limit = LF_CORRELATE_BEST; limit <= LF_CORRELATE_PORTABLE; limit++) {
        device->options.instructions = limit;
        add_gpu(lf_tuning_find(device));
    }
    variant transformed = variants[variant_count - 1];
    transformed.name = "FFT";
    transformed.tuning.products_per_point = 0;
    variants[variant_count++] = transformed;
    // Whichever way of reading neighbours the device prefers, the other is tested too.
    lf_tuning other = lf_tuning_default(device, lf_portable_correlator() + 1);
    other.tiled = !variants[variant_count - 1].tuning.tiled;
    // It also counts as so slow that its launches are cut into bands and slices.
    other.products_per_ms = 2e4;
    other.pixels_per_ms = 20;
    add_gpu(other);
}

int open_backends(void **state)
{
    (void)state;
    add_cpu(LF_SIMD_PORTABLE, 3);
    add_cpu(LF_SIMD_AVX2, 1);
    add_cpu(LF_SIMD_BEST, 7);
    // As for --device, or "none".
    const char *wanted = getenv("LUMAFUSE_TEST_DEVICE");
    if (!wanted || strcmp(wanted, "none") != 0)
        add_device(wanted);
    print_message("OpenCL device: %s; backends:", device ? device->info.name : "none");
    for (int i = 0; i < variant_count; i++)
        print_message(" %s%s", variants[i].name, i + 1 < variant_count ? "," : "\n");
    return 0;
}

int close_backends(void **state)
{
    (void)state;
    for (int i = 0; i < variant_count; i++)
        lf_workers_destroy(&variants[i].workers);
    lf_device_close(&device);
    return 0;
}

int backend_count(void)
{
    return variant_count;
}

const char *backend_name(int index)
{
    return variants[index].name;
}

lf_backend *prepare_backend(int index, const lf_plan *plan)
{
    const variant *chosen = &variants[index];
    lf_backend *backend = index == 0 ? lf_reference_create(plan, &test_error)
                          : chosen->workers
                              ? lf_cpu_create(plan, chosen->functions, chosen->workers, &test_error)
                              : lf_gpu_create(plan, device, &chosen->tuning, true, &test_error);
    assert_ok(backend);
    return backend;
}

AVFrame *finish_backend(lf_backend *backend)
{
    lf_picture output = {0};
    assert_ok(lf_backend_finish(backend, &output, &(lf_stage_times){0}, &test_error));
    av_buffer_unref(&output.device);
    return output.host;
}
