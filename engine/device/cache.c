#include "device/cache.h"

#include "core/output_file.h"

#include <libavutil/avstring.h>
#include <libavutil/crc.h>
#include <libavutil/mem.h>
#include <libavutil/sha.h>
#include <sys/stat.h>

bool lf_cache_key_of(lf_cache_key *key, const lf_device *device, const char *const *texts,
                     lf_error *error)
{
    struct AVSHA *sha = av_sha_alloc();
    if (!sha)
        return lf_fail_memory(error);
    av_sha_init(sha, 8 * sizeof key->bytes);
    const char *const identity[] = {device->info.name, device->info.platform_name,
                                    device->info.driver};
    for (int i = 0; i < LF_COUNT(identity); i++)
        av_sha_update(sha, (const uint8_t *)identity[i], strlen(identity[i]) + 1);
    for (; *texts; texts++)
        av_sha_update(sha, (const uint8_t *)*texts, strlen(*texts) + 1);
    av_sha_final(sha, key->bytes);
    av_free(sha);
    return true;
}

static bool entry_path(const lf_cache_key *key, char path[PATH_MAX])
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && cache[0] == '/')
        snprintf(path, PATH_MAX, "%s/lumafuse/", cache);
    else if (home)
        snprintf(path, PATH_MAX, "%s/.cache/lumafuse/", home);
    else
        return false;
    for (int i = 0; i < 16; i++)
        av_strlcatf(path, PATH_MAX, "%02x", key->bytes[i]);
    return true;
}

// Drivers crash on damaged binaries, so an entry ends with its checksum.
static uint32_t checksum(const void *data, size_t size)
{
    return av_crc(av_crc_get_table(AV_CRC_32_IEEE), 1, data, size);
}

void *lf_cache_load(const lf_cache_key *key, size_t *size)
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

void lf_cache_store(const lf_cache_key *key, const void *data, size_t size)
{
    char path[PATH_MAX];
    if (!entry_path(key, path))
        return;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    const uint32_t sum = checksum(data, size);
    lf_output_file file;
    lf_error ignored;
    const bool ok = lf_output_open(&file, path, LF_OUTPUT_REPLACE, &ignored) &&
                    lf_output_write(&file, data, size, &ignored) &&
                    lf_output_write(&file, &sum, sizeof sum, &ignored);
    lf_output_close(&file, ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, &ignored);
}
