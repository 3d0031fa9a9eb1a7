#include "media/hardware/cuda_driver.h"

#include <dlfcn.h>
#include <string.h>

bool lf_cuda_check(const lf_cuda_driver *driver, const char *call, int status, lf_error *error)
{
    if (status == 0)
        return true;
    const char *text = NULL;
    driver->cuGetErrorString(status, &text);
    return lf_fail(error, "CUDA: %s failed with %s (%d)", call, text ? text : "an error", status);
}

static bool find_calls(lf_cuda_driver *driver, lf_error *error)
{
    void *library = sizeof(void *) == 8 ? dlopen("libcuda.so.1", RTLD_LAZY) : NULL;
    if (!library)
        return lf_fail(error, "NVIDIA's 64-bit CUDA driver is not installed");
#define FIND(name, ...)                                                    \
    if (!(driver->name = (__typeof__(driver->name))dlsym(library, #name))) \
        return lf_fail(error, "the CUDA driver lacks " #name);
    LF_CUDA_CALLS(FIND)
#undef FIND
    return true;
}

bool lf_cuda_load(lf_cuda_driver *driver, const uint8_t uuid[16], int *number, lf_error *error)
{
    if (!find_calls(driver, error) || !LF_CUDA(driver, error, cuInit, 0))
        return false;
    for (int i = 0, device = 0; driver->cuDeviceGet(&device, i) == 0; i++) {
        uint8_t own[16];
        if (driver->cuDeviceGetUuid(own, device) == 0 && memcmp(own, uuid, sizeof own) == 0) {
            *number = i;
            return true;
        }
    }
    return lf_fail(error, "CUDA does not list the OpenCL device");
}
