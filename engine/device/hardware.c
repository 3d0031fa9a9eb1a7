#include "device/hardware.h"

#include <libavutil/avstring.h>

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
                              .functions = lf_cpu_functions_get(options->simd), // TEMPORARY
                              .workers = lf_workers_create(options->threads, error),
                              .isolation = options->isolation,
                              .models = options->models};
    if (options->isolation.timeout == 0)
        hardware->isolation.timeout =
            options->device.interactive ? interactive_timeout : usual_timeout;
    const bool on_host =
        options->backend == LF_BACKEND_CPU || options->backend == LF_BACKEND_REFERENCE;
    if (!hardware->workers ||
        ((!on_host || options->want_device) && !open_device(hardware, options, error)))
        return false;
    if (options->backend == LF_BACKEND_AUTO)
        hardware->backend = hardware->reason[0] ? LF_BACKEND_CPU : LF_BACKEND_GPU;
    return true;
}

void lf_hardware_close(lf_hardware *hardware)
{
    lf_child_stop(&hardware->spare);
    lf_device_close(&hardware->device);
    lf_workers_destroy(&hardware->workers);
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
