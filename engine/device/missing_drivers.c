#include "device/missing_drivers.h"

#include <errno.h>
#include <glob.h>
#include <libavutil/avstring.h>
#include <stdio.h>
#include <unistd.h>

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
static const family *family_at(const char *driver_link)
{
    char target[PATH_MAX] = "";
    if (readlink(driver_link, target, sizeof target - 1) < 0)
        return NULL;
    for (int i = 0; i < LF_COUNT(families); i++)
        if (strcmp(av_basename(target), families[i].kernel_driver) == 0)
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

static lf_missing_driver advise(const family *gpu, const char *driver_link)
{
    lf_missing_driver entry = {.maker = gpu->maker};
    av_strlcpy(entry.kernel_driver, gpu->kernel_driver, sizeof entry.kernel_driver);
    const char *name = strstr(driver_link, "/renderD") + 1;
    char node[64];
    snprintf(node, sizeof node, "/dev/dri/%.*s", (int)strcspn(name, "/"), name);
    if (access(node, R_OK | W_OK) != 0 && errno == EACCES)
        av_strlcatf(entry.advice, sizeof entry.advice, "join the group that owns %s; then ", node);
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
    glob_t links = {0};
    const bool found = glob("/sys/class/drm/renderD*/device/driver", 0, NULL, &links) == 0;
    bool ok = true;
    for (size_t i = 0; found && ok && i < links.gl_pathc; i++) {
        const family *gpu = family_at(links.gl_pathv[i]);
        if (gpu && !is_served(gpu, devices) && !is_listed(gpu, missing))
            ok = lf_list_push(missing, advise(gpu, links.gl_pathv[i]), error);
    }
    globfree(&links);
    return ok;
}
