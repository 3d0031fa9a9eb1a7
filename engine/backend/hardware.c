#include "backend/hardware.h"

#include "backend/cpu/backend.h"
#include "backend/opencl/backend.h"
#include "backend/opencl/correlators.h"
#include "backend/reference/backend.h"

#include <libavutil/avstring.h>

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
    if (self->device)
        self->tuning = lf_tuning_default(self->device, lf_portable_correlator());
    else
        av_strlcpy(self->reason, error->message, sizeof self->reason);
    return self->device || !required;
}

bool lf_hardware_open(lf_hardware *hardware, const lf_hardware_options *options, lf_error *error)
{
    *hardware = (lf_hardware){.backend = options->backend,
                              .functions = lf_cpu_functions_get(options->simd),
                              .workers = lf_workers_create(options->threads, error)};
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
    lf_device_close(&hardware->device);
    lf_workers_destroy(&hardware->workers);
}

lf_allocator lf_hardware_allocator(lf_hardware *hardware)
{
    return hardware->device ? lf_device_allocator(hardware->device) : (lf_allocator){0};
}

lf_backend *lf_hardware_backend(lf_hardware *hardware, lf_backend_kind kind, const lf_plan *plan,
                                bool profile, lf_error *error)
{
    if (kind == LF_BACKEND_REFERENCE)
        return lf_reference_create(plan, error);
    if (kind == LF_BACKEND_CPU)
        return lf_cpu_create(plan, hardware->functions, hardware->workers, error);
    lf_tune_for(&hardware->tuning, hardware->device, plan);
    return lf_gpu_create(plan, hardware->device, &hardware->tuning, profile, error);
}

const char *lf_backend_name(lf_backend_kind kind)
{
    static const char *const names[] = {"auto", "gpu", "cpu", "reference"};
    return names[kind];
}
