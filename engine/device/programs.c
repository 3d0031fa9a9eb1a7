#include "device/programs.h"

#include "device/cache.h"

#include <pthread.h>

typedef struct {
    lf_cache_key key;
    cl_program program;
} entry;

struct lf_program_store {
    pthread_mutex_t lock;
    LF_LIST(entry) entries;
};

lf_program_store *lf_program_store_create(lf_error *error)
{
    lf_program_store *store = lf_alloc(1, sizeof *store, error);
    if (store)
        pthread_mutex_init(&store->lock, NULL);
    return store;
}

void lf_program_store_destroy(lf_program_store **store)
{
    lf_program_store *self = *store;
    if (!self)
        return;
    for (int i = 0; i < self->entries.count; i++)
        clReleaseProgram(self->entries.items[i].program);
    pthread_mutex_destroy(&self->lock);
    free(self->entries.items);
    free(self);
    *store = NULL;
}

static void store_binary(cl_program program, const lf_cache_key *key)
{
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? malloc(size) : NULL;
    if (binary &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        lf_cache_store(key, binary, size);
    free(binary);
}

static void report_build(const lf_device *device, cl_program program, cl_int status,
                         lf_error *error)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device->info.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device->info.id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    if (log && log[0] && status == CL_BUILD_PROGRAM_FAILURE)
        lf_set_error(error, LF_ERROR_DEVICE, "OpenCL: a kernel does not compile:\n%s", log);
    else
        lf_set_cl_error(error, "clBuildProgram", status);
    free(log);
}

// From a binary if `size` is not zero, and else from source text.
static cl_program build_in(cl_context context, const lf_device *device, const void *code,
                           size_t size, const char *options, lf_error *error)
{
    cl_int status = CL_SUCCESS;
    cl_program program =
        size ? clCreateProgramWithBinary(context, 1, &device->info.id, &size,
                                         &(const unsigned char *){code}, NULL, &status)
             : clCreateProgramWithSource(context, 1, &(const char *){code}, NULL, &status);
    if (!program) {
        lf_set_cl_error(error, size ? "clCreateProgramWithBinary" : "clCreateProgramWithSource",
                        status);
        return NULL;
    }
    status = clBuildProgram(program, 1, &device->info.id, options, NULL, NULL);
    if (status != CL_SUCCESS) {
        report_build(device, program, status, error);
        clReleaseProgram(program);
        return NULL;
    }
    return program;
}

// NVIDIA's driver stops a context's queues for a tenth of a second while it makes machine code.
// Building in another context first leaves that code in the driver's cache.
static cl_program build(const lf_device *device, const void *code, size_t size, const char *options,
                        lf_error *error)
{
    if (device->precompile_context) {
        cl_program precompiled =
            build_in(device->precompile_context, device, code, size, options, error);
        if (!precompiled)
            return NULL;
        clReleaseProgram(precompiled);
    }
    return build_in(device->context, device, code, size, options, error);
}

static cl_program load_binary(const lf_device *device, const lf_cache_key *key, const char *options)
{
    size_t size = 0;
    void *binary = lf_cache_load(key, &size);
    lf_error refused;
    cl_program program = binary && size ? build(device, binary, size, options, &refused) : NULL;
    free(binary);
    return program;
}

cl_program lf_program_compile(const lf_device *device, const char *source, const char *options,
                              lf_error *error)
{
    return build(device, source, 0, options, error);
}

cl_program lf_program_get(lf_device *device, const char *source, const char *options,
                          lf_error *error)
{
    lf_program_store *store = device->programs;
    entry wanted = {0};
    if (!lf_cache_key_of(&wanted.key, device, (const char *[]){source, options, NULL}, error))
        return NULL;
    pthread_mutex_lock(&store->lock);
    for (int i = 0; i < store->entries.count; i++)
        if (memcmp(&store->entries.items[i].key, &wanted.key, sizeof wanted.key) == 0)
            wanted.program = store->entries.items[i].program;
    if (!wanted.program && lf_list_reserve(&store->entries, 1, error)) {
        wanted.program = load_binary(device, &wanted.key, options);
        if (!wanted.program &&
            (wanted.program = lf_program_compile(device, source, options, error)))
            store_binary(wanted.program, &wanted.key);
        if (wanted.program)
            store->entries.items[store->entries.count++] = wanted;
    }
    pthread_mutex_unlock(&store->lock);
    return wanted.program;
}
