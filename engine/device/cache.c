#include "device/cache.h"

#include "core/os/folders.h"
#include "core/output_file.h"

#include <libavutil/avstring.h>
#include <libavutil/crc.h>
#include <libavutil/mem.h>
#include <libavutil/sha.h>
#include <sys/stat.h>

static bool key_of(lf_cache_key *key, const lf_device *device, const char *first,
                   const char *second, lf_error *error)
{
    struct AVSHA *sha = av_sha_alloc();
    if (!sha)
        return lf_fail_memory(error);
    av_sha_init(sha, 8 * sizeof key->bytes);
    const char *const texts[] = {device->info.name, device->info.platform_name, device->info.driver,
                                 first, second};
    for (int i = 0; i < LF_COUNT(texts); i++)
        av_sha_update(sha, (const uint8_t *)texts[i], strlen(texts[i]) + 1);
    av_sha_final(sha, key->bytes);
    av_free(sha);
    return true;
}

static bool entry_path(const lf_cache_key *key, char path[PATH_MAX])
{
    char name[33] = "";
    for (int i = 0; i < 16; i++)
        av_strlcatf(name, sizeof name, "%02x", key->bytes[i]);
    return lf_user_path(path, LF_FOLDER_CACHE, name);
}

// Drivers crash on damaged binaries, so an entry ends with its checksum.
static uint32_t checksum(const void *data, size_t size)
{
    return av_crc(av_crc_get_table(AV_CRC_32_IEEE), 1, data, size);
}

// Null if there is no sound entry. The caller frees the result.
static void *load_entry(const lf_cache_key *key, size_t *size)
{
    char path[PATH_MAX];
    FILE *file = entry_path(key, path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    struct stat status;
    uint32_t stored = 0;
    void *data = NULL;
    if (fstat(fileno(file), &status) == 0 && (size_t)status.st_size > sizeof stored) {
        *size = (size_t)status.st_size - sizeof stored;
        data = malloc(*size);
    }
    if (data && (fread(data, *size, 1, file) != 1 || fread(&stored, sizeof stored, 1, file) != 1 ||
                 stored != checksum(data, *size))) {
        free(data);
        data = NULL;
    }
    fclose(file);
    return data;
}

static void store_entry(const lf_cache_key *key, const void *data, size_t size)
{
    char path[PATH_MAX];
    if (!entry_path(key, path))
        return;
    const uint32_t sum = checksum(data, size);
    lf_output_file file = {0};
    lf_error ignored;
    const bool ok = lf_make_folders_for(path, 0700, &ignored) &&
                    lf_output_open(&file, path, LF_OUTPUT_REPLACE, &ignored) &&
                    lf_output_write(&file, data, size, &ignored) &&
                    lf_output_write(&file, &sum, sizeof sum, &ignored);
    lf_output_close(&file, ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, &ignored);
}

static void store_binary(cl_program program, const lf_cache_key *key)
{
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? malloc(size) : NULL;
    if (binary &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        store_entry(key, binary, size);
    free(binary);
}

// Clang follows a complaint with notes, on NVIDIA one for each of a function's dozens of overloads,
// and they would crowd the later complaints out of a message. Only the warning that explains a
// failure to link is of use. The lines that quote the source share the fate of the line above them.
static void drop_remarks(char *log)
{
    char *end = log;
    bool keeps = true;
    for (char *rest = log; rest;) {
        const char *line = strsep(&rest, "\n");
        if (strstr(line, "error: ") || strstr(line, "fatal ") || strstr(line, LF_UNDECLARED_CALL))
            keeps = true;
        else if (strstr(line, "note: ") || strstr(line, "warning: "))
            keeps = false;
        if (!keeps)
            continue;
        const size_t length = strlen(line);
        memmove(end, line, length);
        end += length;
        if (rest)
            *end++ = '\n';
    }
    *end = '\0';
}

static void report_build(const lf_device *device, cl_program program, cl_int status,
                         lf_error *error)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device->info.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log) {
        clGetProgramBuildInfo(program, device->info.id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        drop_remarks(log);
    }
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
    void *binary = load_entry(key, &size);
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

static const lf_cache_entry *find_entry(const lf_device_cache *cache, const lf_cache_key *key)
{
    for (int i = 0; i < cache->count; i++)
        if (memcmp(&cache->items[i].key, key, sizeof *key) == 0)
            return &cache->items[i];
    return NULL;
}

cl_program lf_program_get(lf_device *device, const char *source, const char *options,
                          lf_error *error)
{
    lf_device_cache *cache = &device->programs;
    lf_cache_entry wanted = {0};
    if (!key_of(&wanted.key, device, source, options, error))
        return NULL;
    pthread_mutex_lock(&cache->lock);
    const lf_cache_entry *known = find_entry(cache, &wanted.key);
    if (known) {
        wanted.program = known->program;
    } else if (lf_list_reserve(cache, 1, error)) {
        wanted.program = load_binary(device, &wanted.key, options);
        if (!wanted.program &&
            (wanted.program = lf_program_compile(device, source, options, error)))
            store_binary(wanted.program, &wanted.key);
        if (wanted.program)
            cache->items[cache->count++] = wanted;
    }
    pthread_mutex_unlock(&cache->lock);
    return wanted.program;
}

void lf_tuning_store(const lf_device *device, const lf_tuning_kind *kind, const void *tuning)
{
    lf_cache_key key;
    lf_error ignored;
    if (key_of(&key, device, kind->name, kind->version, &ignored))
        store_entry(&key, tuning, kind->size);
}

static bool load_tuning(const lf_cache_key *key, const lf_tuning_kind *kind, void *tuning)
{
    size_t size = 0;
    void *stored = load_entry(key, &size);
    const bool ok = stored && size == kind->size && kind->is_plausible(stored);
    if (ok)
        memcpy(tuning, stored, size);
    free(stored);
    return ok;
}

void lf_tuning_get(lf_device *device, const lf_tuning_kind *kind, void *tuning)
{
    lf_device_cache *cache = &device->tunings;
    lf_cache_entry wanted = {0};
    lf_error ignored;
    if (!device->info.is_gpu || !key_of(&wanted.key, device, kind->name, kind->version, &ignored))
        return;
    // The lock also keeps two measurements from disturbing each other.
    pthread_mutex_lock(&cache->lock);
    const lf_cache_entry *known = find_entry(cache, &wanted.key);
    if (known) {
        memcpy(tuning, known->tuning, kind->size);
    } else if (!load_tuning(&wanted.key, kind, tuning) && kind->measure) {
        device->is_tuning = true;
        if (kind->measure(device, tuning))
            store_entry(&wanted.key, tuning, kind->size);
        device->is_tuning = false;
    }
    // A measurement that has failed is not repeated in this run.
    if (!known && kind->measure && lf_list_reserve(cache, 1, &ignored)) {
        memcpy(wanted.tuning, tuning, kind->size);
        cache->items[cache->count++] = wanted;
    }
    pthread_mutex_unlock(&cache->lock);
}
