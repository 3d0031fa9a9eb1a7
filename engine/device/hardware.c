#include "device/hardware.h"

#include "render/cpu/backend.h"
#include "render/isolated/backend.h"
#include "render/isolated/client.h"
#include "render/opencl/backend.h"
#include "render/reference/backend.h"
#include "search/opencl/correlators.h"

#include <libavutil/avstring.h>

// In seconds. A window stands still for that long, but nobody waits for an export's next frame.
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
    if (self->device)
        self->tuning = lf_tuning_default(self->device, lf_portable_correlator());
    else
        av_strlcpy(self->reason, error->message, sizeof self->reason);
    self->has_cpu_device = self->device && info.is_gpu && options->device.interactive &&
                           options->isolation.program && lf_device_find_cpu(&self->cpu_device);
    return self->device || !required;
}

bool lf_hardware_open(lf_hardware *hardware, const lf_hardware_options *options, lf_error *error)
{
    *hardware = (lf_hardware){.backend = options->backend,
                              .functions = lf_cpu_functions_get(options->simd),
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

static lf_backend *create_on_host(void *hardware, const lf_plan *plan, bool profile,
                                  lf_error *error)
{
    return lf_hardware_backend(hardware, LF_BACKEND_CPU, plan, profile, error);
}

static lf_backend *create_on_device(void *hardware, const lf_plan *plan, bool profile,
                                    lf_error *error)
{
    return lf_hardware_backend(hardware, LF_BACKEND_GPU, plan, profile, error);
}

lf_backend *lf_hardware_isolated_backend(lf_hardware *hardware, lf_backend_kind kind,
                                         const lf_plan *plan, bool profile,
                                         const atomic_bool *cancel, lf_error *error)
{
    const lf_isolation *isolation = &hardware->isolation;
    lf_isolated_options options = {.program = isolation->program,
                                   .device = &hardware->cpu_device,
                                   .limit_ms = 1000 * isolation->timeout,
                                   .cancel = cancel,
                                   .profile = profile,
                                   .interactive =
                                       hardware->device && hardware->device->options.interactive,
                                   .notifier = isolation->notifier,
                                   .create_local = create_on_host,
                                   .user = hardware};
    if (kind == LF_BACKEND_GPU) {
        lf_tune_for(&hardware->tuning, hardware->device, plan);
        options.device = &hardware->device->info;
        options.spare = &hardware->spare;
        options.tuning = &hardware->tuning;
        options.only_tries = options.device->is_gpu && !isolation->always;
        options.create_local = create_on_device;
    } else if (!hardware->has_cpu_device && !lf_chain_runs_on_host(&plan->chain, error)) {
        return NULL;
    }
    return lf_isolated_create(plan, &options, error);
}

void lf_hardware_start_spare(lf_hardware *hardware)
{
    if (lf_child_is_silent(&hardware->spare))
        return;
    lf_child_stop(&hardware->spare);
    // Without one, the next build starts its own, and reports a failure of that.
    lf_error ignored;
    lf_filter_process_start(&hardware->spare, hardware->isolation.program,
                            (lf_child_greeting){hardware->device->info.number, true}, &ignored);
}

const char *lf_backend_name(lf_backend_kind kind)
{
    static const char *const names[] = {"auto", "gpu", "cpu", "reference"};
    return names[kind];
}
