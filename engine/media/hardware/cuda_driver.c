#include "media/hardware/cuda_driver.h"

#include <dlfcn.h>
#include <ffnvcodec/dynlink_cuviddec.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

// It is loaded once, and stays loaded.
static lf_cuda_driver driver;
static const char *failure; // of loading it, or null

// Device addresses are pointers here, as they are in FFmpeg's frames, and that takes 64 bits.
static void load_driver(void)
{
    void *library = sizeof(void *) == 8 ? dlopen("libcuda.so.1", RTLD_LAZY) : NULL;
    failure = library ? NULL : "NVIDIA's 64-bit CUDA driver is not installed";
#define FIND(name, ...)                                                              \
    if (!failure && !(driver.name = (__typeof__(driver.name))dlsym(library, #name))) \
        failure = "the CUDA driver lacks " #name;
    LF_CUDA_CALLS(FIND, FIND)
}

const lf_cuda_driver *lf_cuda_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    return failure ? NULL : &driver;
}

bool lf_cuda_check(const char *call, CUresult status, lf_error *error)
{
    if (status == CUDA_SUCCESS)
        return true;
    const char *text = NULL;
    driver.cuGetErrorString(status, &text);
    return lf_fail(error, "CUDA: %s failed with %s (%d)", call, text ? text : "an error", status);
}

bool lf_cuda_find_device(const uint8_t uuid[16], int *number, lf_error *error)
{
    if (!lf_cuda_get())
        return lf_fail(error, "%s", failure);
    if (!lf_cuda_check("cuInit", driver.cuInit(0), error))
        return false;
    CUdevice device = 0;
    for (*number = 0; driver.cuDeviceGet(&device, *number) == CUDA_SUCCESS; ++*number) {
        CUuuid own;
        if (driver.cuDeviceGetUuid(&own, device) == CUDA_SUCCESS &&
            memcmp(own.bytes, uuid, sizeof own.bytes) == 0)
            return true;
    }
    return lf_fail(error, "CUDA does not list the OpenCL device");
}

// Contexts are slow to make and take turns on the GPU, so all decoders share the primary one.
// FFmpeg refuses that if another library in the process has given it other flags.
AVBufferRef *lf_cuda_open_device(int number)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    AVBufferRef *device = NULL;
    AVDictionary *options = NULL;
    av_dict_set(&options, "primary_ctx", "1", 0);
    if (av_hwdevice_ctx_create(&device, AV_HWDEVICE_TYPE_CUDA, name, options, 0) < 0)
        av_hwdevice_ctx_create(&device, AV_HWDEVICE_TYPE_CUDA, name, NULL, 0);
    av_dict_free(&options);
    return device;
}

bool lf_cuda_enter(const AVBufferRef *device, lf_error *error)
{
    return lf_cuda_check("cuCtxPushCurrent_v2",
                         driver.cuCtxPushCurrent_v2(lf_cuda_context_of(device)->cuda_ctx), error);
}

void lf_cuda_leave(void)
{
    driver.cuCtxPopCurrent_v2(&(CUcontext){0});
}

int lf_cuda_count_decoders(const AVBufferRef *device)
{
    // FFmpeg's decoder has loaded it.
    void *library = dlopen("libnvcuvid.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return 1;
    tcuvidGetDecoderCaps *ask = (tcuvidGetDecoderCaps *)dlsym(library, "cuvidGetDecoderCaps");
    CUVIDDECODECAPS answer = {cudaVideoCodec_H264, .eChromaFormat = cudaVideoChromaFormat_420};
    if (ask && lf_cuda_get() && lf_cuda_enter(device, &(lf_error){0})) {
        ask(&answer);
        lf_cuda_leave();
    }
    dlclose(library);
    return answer.nNumNVDECs > 1 ? answer.nNumNVDECs : 1;
}
