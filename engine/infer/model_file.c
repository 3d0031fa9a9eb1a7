#include "infer/model_file.h"

#include "core/os/folders.h"
#include "core/text.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <libavutil/error.h>
#include <libavutil/hash.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool lf_model_file_find(char path[PATH_MAX], const char *folder, const char *file, const char *use,
                        lf_error *error)
{
    if (folder)
        av_strlcpy(path, folder, PATH_MAX);
    else
        lf_user_path(path, LF_FOLDER_DATA, "models");
    av_strlcatf(path, PATH_MAX, "/%s", file);
    if (access(path, R_OK) == 0)
        return true;
    lf_set_error(error, LF_ERROR_FAILED,
                 "a model is needed, and there is no %s; get it with 'lumafuse get-models %s%s%s' "
                 "(from Python: python -m lumafuse.get_models %s)",
                 path, use, folder ? " --models " : "", folder ? folder : "", use);
    error->missing_models = use;
    return false;
}

enum { DIGEST_LENGTH = 2 * AV_HASH_MAX_SIZE + 1 };

static bool find_digest(const char *path, const char *algorithm, char digest[DIGEST_LENGTH],
                        lf_error *error)
{
    struct AVHashContext *hash = NULL;
    if (av_hash_alloc(&hash, algorithm) < 0)
        return lf_fail_memory(error);
    av_hash_init(hash);
    FILE *file = fopen(path, "rbe");
    uint8_t block[1 << 15];
    while (file && !feof(file) && !ferror(file))
        av_hash_update(hash, block, fread(block, 1, sizeof block, file));
    const bool ok =
        (file && !ferror(file)) || lf_fail_av(error, AVERROR(errno), "cannot read %s", path);
    if (file)
        fclose(file);
    av_hash_final_hex(hash, (uint8_t *)digest, DIGEST_LENGTH);
    av_hash_freep(&hash);
    return ok;
}

bool lf_model_file_check(const char *path, const char *use, lf_error *error)
{
    // get-models also writes an Adler-32, because the runtime's SHA-256 takes a tenth of a second.
    static const char *const algorithms[] = {"adler32", "SHA256"};
    char note_path[PATH_MAX + sizeof ".sha256"], digest[DIGEST_LENGTH];
    snprintf(note_path, sizeof note_path, "%s.sha256", path);
    lf_error cause;
    char *note = lf_read_text(note_path, 1, &cause);
    bool ok = true, matches = false;
    for (size_t i = 0; note && ok && !matches && i < sizeof algorithms / sizeof *algorithms; i++) {
        ok = find_digest(path, algorithms[i], digest, error);
        matches = ok && av_stristr(note, digest);
    }
    if (ok && !matches)
        (void)lf_fail(
            error,
            "%s may be damaged: %s; run 'lumafuse get-models %s' for that folder to repair "
            "it. If you have replaced it yourself, run 'sha256sum %s > %s' there",
            path, note ? "its checksum has changed" : cause.message, use, av_basename(path),
            av_basename(note_path));
    free(note);
    return matches;
}

lf_model *lf_model_of_bytes(const lf_hardware *hardware, const char *path, uint8_t *data,
                            size_t size, lf_error *error)
{
    lf_model *self = lf_alloc(1, sizeof *self, error);
    if (!self) {
        free(data);
        return NULL;
    }
    *self = (lf_model){hardware->models, "all",        hardware->threads,
                       .data = data,     .size = size, .lock = PTHREAD_MUTEX_INITIALIZER};
    av_strlcpy(self->path, path, sizeof self->path);
    if (!lf_onnx_read(&self->graph, path, data, size, error))
        lf_model_close(&self);
    return self;
}

static lf_model *read_model(const lf_hardware *hardware, const char *file, const char *use,
                            lf_error *error)
{
    char path[PATH_MAX];
    struct stat status = {0};
    if (!lf_model_file_find(path, hardware->models, file, use, error))
        return NULL;
    if (stat(path, &status) == 0 && status.st_size > LF_LARGEST_MODEL_MIB << 20) {
        (void)lf_fail(error, "the model %s is larger than the limit of %d MiB", path,
                      LF_LARGEST_MODEL_MIB);
        return NULL;
    }
    const size_t size = (size_t)status.st_size;
    uint8_t *data =
        lf_model_file_check(path, use, error) ? lf_alloc_unset(size + 1, 1, error) : NULL;
    FILE *stream = data ? fopen(path, "rbe") : NULL;
    const bool ok = data && ((stream && fread(data, 1, size, stream) == size) ||
                             lf_fail_av(error, AVERROR(errno), "cannot read %s", path));
    if (stream)
        fclose(stream);
    lf_model *model = ok ? lf_model_of_bytes(hardware, path, data, size, error) : NULL;
    if (model)
        model->use = use;
    if (!ok)
        free(data);
    return model;
}

static void free_model(void *opaque, uint8_t *data)
{
    (void)opaque;
    lf_model_close(&(lf_model *){(lf_model *)data});
}

static lf_model *find_or_read(const lf_hardware *hardware, const char *file, const char *use,
                              lf_error *error)
{
    lf_loaded_models *loaded = hardware->loaded;
    for (int i = 0; i < loaded->buffers.count; i++) {
        lf_model *model = (lf_model *)loaded->buffers.items[i]->data;
        if (strcmp(av_basename(model->path), file) == 0)
            return model;
    }
    lf_model *model =
        lf_list_reserve(&loaded->buffers, 1, error) ? read_model(hardware, file, use, error) : NULL;
    AVBufferRef *buffer =
        model ? av_buffer_create((uint8_t *)model, sizeof *model, free_model, NULL, 0) : NULL;
    if (buffer)
        loaded->buffers.items[loaded->buffers.count++] = buffer;
    else if (model && !lf_fail_memory(error))
        lf_model_close(&model);
    return model;
}

lf_model *lf_model_get(const lf_hardware *hardware, const char *file, const char *use,
                       lf_error *error)
{
    pthread_mutex_lock(&hardware->loaded->lock);
    lf_model *model = find_or_read(hardware, file, use, error);
    pthread_mutex_unlock(&hardware->loaded->lock);
    return model;
}

void lf_model_close(lf_model **model)
{
    if (!*model)
        return;
    av_buffer_unref(&(*model)->session);
    lf_onnx_free(&(*model)->graph);
    free((*model)->data);
    free(*model);
    *model = NULL;
}
