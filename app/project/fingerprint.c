#include "project/fingerprint.h"

#include <errno.h>
#include <libavutil/common.h>
#include <libavutil/hash.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { SAMPLES = 128, BLOCK_SIZE = 1 << 15 };

typedef struct {
    const char *path;
    FILE *file;
    struct stat status;
    struct AVHashContext *hash;
} hashed_file;

static bool fail_to_read(const hashed_file *self, lf_error *error)
{
    return lf_fail_av(error, AVERROR(errno), "cannot read %s", self->path);
}

// It is to be ended after a failure too.
static bool begin_hash(hashed_file *self, const char *algorithm, lf_error *error)
{
    if (av_hash_alloc(&self->hash, algorithm) < 0)
        return lf_fail_memory(error);
    av_hash_init(self->hash);
    return ((self->file = fopen(self->path, "rbe")) &&
            fstat(fileno(self->file), &self->status) == 0) ||
           fail_to_read(self, error);
}

static bool hash_block(hashed_file *self, lf_error *error)
{
    uint8_t block[BLOCK_SIZE];
    av_hash_update(self->hash, block, fread(block, 1, sizeof block, self->file));
    return !ferror(self->file) || fail_to_read(self, error);
}

// The digest is written only after a success.
static bool end_hash(hashed_file *self, bool ok, char digest[DIGEST_SIZE])
{
    if (ok)
        av_hash_final_hex(self->hash, (uint8_t *)digest, DIGEST_SIZE);
    if (self->file)
        fclose(self->file);
    av_hash_freep(&self->hash);
    return ok;
}

bool fingerprint_take(fingerprint *self, const char *path, lf_error *error)
{
    hashed_file video = {.path = path};
    bool ok = begin_hash(&video, "SHA256", error);
    const off_t size = video.status.st_size;
    const struct timespec time = video.status.st_mtim;
    *self = (fingerprint){.modified = (int64_t)time.tv_sec * 1000000 + time.tv_nsec / 1000};
    char digits[32];
    if (ok)
        av_hash_update(video.hash, (const uint8_t *)digits,
                       (size_t)snprintf(digits, sizeof digits, "%jd", (intmax_t)size));
    for (off_t i = 0; ok && i < SAMPLES; i++)
        ok = fseeko(video.file, FFMAX(size - BLOCK_SIZE, 0) * i / (SAMPLES - 1), SEEK_SET) == 0
                 ? hash_block(&video, error)
                 : fail_to_read(&video, error);
    return end_hash(&video, ok, self->samples);
}

bool fingerprint_check_untouched(const fingerprint *self, const char *path, lf_error *error)
{
    fingerprint now;
    return fingerprint_take(&now, path, error) &&
           ((now.modified == self->modified && strcmp(now.samples, self->samples) == 0) ||
            lf_fail(error, "%s has changed since it was opened; open it again", path));
}

bool fingerprint_complete(fingerprint *self, const char *path, const atomic_bool *cancel,
                          lf_error *error)
{
    if (self->content[0])
        return true;
    // This hash keeps up with a disk, which SHA-256 does not.
    hashed_file video = {.path = path};
    bool ok = begin_hash(&video, "murmur3", error);
    while (ok && !feof(video.file))
        ok = cancel && *cancel ? lf_fail(error, "stopped") : hash_block(&video, error);
    return end_hash(&video, ok && fingerprint_check_untouched(self, path, error), self->content);
}

bool fingerprint_compare(fingerprint *self, const char *path, bool *is_same, lf_error *error)
{
    fingerprint now;
    if (!fingerprint_take(&now, path, error))
        return false;
    *is_same = strcmp(now.samples, self->samples) == 0;
    if (*is_same && self->content[0] && now.modified != self->modified) {
        if (!fingerprint_complete(&now, path, NULL, error))
            return false;
        *is_same = strcmp(now.content, self->content) == 0;
    }
    if (*is_same)
        self->modified = now.modified;
    return true;
}
