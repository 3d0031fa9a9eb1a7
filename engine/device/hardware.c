#include "device/hardware.h"

#include "core/os/system.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <unistd.h>

// The default limits for a user's filter, in seconds. A window freezes meanwhile, so its limit is
// short.
static const double interactive_timeout = 3, usual_timeout = 20;

static bool open_device(lf_hardware *self, const lf_hardware_options *options, lf_error *error)
{
    const bool required = options->backend == LF_BACKEND_GPU || options->device_name;
    lf_device_info info;
    if (lf_device_choose(options->device_name, &info, error)) {
        const bool suits = info.is_gpu || required || options->any_device;
        if (!suits)
            av_strlcpy(self->reason, "OpenCL has no GPU here", sizeof self->reason);
        if (!suits && !options->want_device)
            return true;
        self->device = lf_device_open(&info, &options->device, error);
    }
    if (!self->device)
        av_strlcpy(self->reason, error->message, sizeof self->reason);
    self->has_cpu_device = self->device && info.is_gpu && options->device.interactive &&
                           options->isolation.program && lf_device_find_cpu(&self->cpu_device);
    return self->device || !required;
}

bool lf_hardware_open(lf_hardware *hardware, const lf_hardware_options *options, lf_error *error)
{
    *hardware = (lf_hardware){.backend = options->backend,
                              .simd = lf_simd_choose(options->simd),
                              .workers = lf_workers_create(options->threads, error),
                              .isolation = options->isolation,
                              .models = options->models,
                              .loaded = lf_alloc(1, sizeof *hardware->loaded, error)};
    if (!hardware->workers || !hardware->loaded)
        return false;
    hardware->threads = lf_workers_count(hardware->workers);
    hardware->loaded->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (options->isolation.timeout == 0)
        hardware->isolation.timeout =
            options->device.interactive ? interactive_timeout : usual_timeout;
    const bool on_host =
        options->backend == LF_BACKEND_CPU || options->backend == LF_BACKEND_REFERENCE;
    if ((!on_host || options->want_device) && !open_device(hardware, options, error))
        return false;
    if (options->backend == LF_BACKEND_AUTO)
        hardware->backend = hardware->reason[0] ? LF_BACKEND_CPU : LF_BACKEND_GPU;
    return true;
}

void lf_hardware_close(lf_hardware *hardware)
{
    lf_child_stop(&hardware->spare);
    lf_workers_destroy(&hardware->workers);
    if (hardware->is_share || !hardware->loaded)
        return;
    lf_device_close(&hardware->device);
    for (int i = 0; i < hardware->loaded->buffers.count; i++)
        av_buffer_unref(&hardware->loaded->buffers.items[i]);
    free(hardware->loaded->buffers.items);
    free(hardware->loaded);
    hardware->loaded = NULL;
}

bool lf_hardware_share(lf_hardware *share, const lf_hardware *whole, int threads, lf_error *error)
{
    *share = *whole;
    share->is_share = true;
    share->spare = (lf_child){0};
    if ((share->workers = lf_workers_create(threads, error)))
        lf_workers_stop_spinning(share->workers);
    return share->workers != NULL;
}

lf_allocator lf_hardware_allocator(lf_hardware *hardware)
{
    return hardware->device ? lf_device_allocator(hardware->device) : (lf_allocator){0};
}

const char *lf_backend_name(lf_backend_kind kind)
{
    static const char *const names[] = {"auto", "gpu", "cpu", "reference"};
    return names[kind];
}

enum { ANY_VENDOR = 0, AMD = 0x1002, NVIDIA = 0x10de, INTEL = 0x8086 };

typedef struct {
    const char *kernel_driver, *maker;
    cl_uint vendor;
    const char *package; // with the maker's own OpenCL; may be null
    const char *rusticl; // Mesa's name for its driver; may be null
} family;

// docs/installing.md has the same table.
static const family families[] = {
    {"i915", "Intel", INTEL, "intel-opencl-icd", "iris"},
    {"xe", "Intel", INTEL, "intel-opencl-icd", "iris"},
    {"amdgpu", "AMD", AMD, "rocm-opencl-icd", "radeonsi"},
    {"radeon", "AMD", AMD, NULL, "radeonsi"},
    {"nvidia", "NVIDIA", NVIDIA, "nvidia-opencl-icd", NULL},
    {"nouveau", "NVIDIA", NVIDIA, "nvidia-driver with nvidia-opencl-icd", "nouveau"},
    {"panfrost", "Arm Mali", ANY_VENDOR, NULL, "panfrost"},
    {"panthor", "Arm Mali", ANY_VENDOR, NULL, "panfrost"},
    {"msm", "Qualcomm Adreno", ANY_VENDOR, NULL, "freedreno"},
    {"msm_dpu", "Qualcomm Adreno", ANY_VENDOR, NULL, "freedreno"},
    {"asahi", "Apple", ANY_VENDOR, NULL, "asahi"},
};

// Null for the others, such as a virtual machine's, for which there is no advice.
static const family *family_of(const lf_render_node *node)
{
    for (int i = 0; i < LF_COUNT(families); i++)
        if (strcmp(node->driver, families[i].kernel_driver) == 0)
            return &families[i];
    return NULL;
}

static bool is_served(const family *gpu, const lf_device_list *devices)
{
    for (int i = 0; i < devices->count; i++) {
        const lf_device_info *device = &devices->items[i];
        if (device->is_gpu && !device->flaw &&
            (gpu->vendor == ANY_VENDOR || gpu->vendor == device->vendor))
            return true;
    }
    return false;
}

static bool is_listed(const family *gpu, const lf_missing_drivers *missing)
{
    for (int i = 0; i < missing->count; i++)
        if (strcmp(missing->items[i].kernel_driver, gpu->kernel_driver) == 0)
            return true;
    return false;
}

static lf_missing_driver advise(const family *gpu, const lf_render_node *node)
{
    lf_missing_driver entry = {.maker = gpu->maker, .kernel_driver = gpu->kernel_driver};
    if (access(node->path, R_OK | W_OK) != 0 && errno == EACCES)
        av_strlcatf(entry.advice, sizeof entry.advice, "join the group that owns %s; then ",
                    node->path);
    if (gpu->package)
        av_strlcatf(entry.advice, sizeof entry.advice, "install %s%s", gpu->package,
                    gpu->rusticl ? ", or " : "");
    if (gpu->rusticl)
        av_strlcatf(entry.advice, sizeof entry.advice,
                    "install mesa-opencl-icd and set RUSTICL_ENABLE=%s", gpu->rusticl);
    return entry;
}

bool lf_find_missing_drivers(const lf_device_list *devices, lf_missing_drivers *missing,
                             lf_error *error)
{
    lf_render_nodes nodes = {0};
    bool ok = lf_list_render_nodes(&nodes, error);
    for (int i = 0; ok && i < nodes.count; i++) {
        const family *gpu = family_of(&nodes.items[i]);
        if (gpu && !is_served(gpu, devices) && !is_listed(gpu, missing))
            ok = lf_list_push(missing, advise(gpu, &nodes.items[i]), error);
    }
    free(nodes.items);
    return ok;
}
