#include "infer/network.h"

#include "core/os/folders.h"
#include "core/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <libavutil/avstring.h>
#include <libavutil/error.h>
#include <libavutil/hash.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

bool lf_model_file_check(const char *path, lf_error *error)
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
        (void)lf_fail(error,
                      "%s may be damaged: %s; run 'lumafuse get-models' for that folder to repair "
                      "it. If you have replaced it yourself, run 'sha256sum %s > %s' there",
                      path, note ? "its checksum has changed" : cause.message, av_basename(path),
                      av_basename(note_path));
    free(note);
    return matches;
}

// Debian 12 has no header of ONNX Runtime's. Its C API is a table of functions that only grows, and
// these are the places of those that are needed, by the names that it has for them. All else is
// opaque. A function that can fail returns a status, which is null if it did not.
enum { API_VERSION = 14, LOG_ONLY_FATAL = 4, TENSOR_OF_FLOATS = 1 };

#define FUNCTIONS(X)                                                                               \
    X(2, const char *, GetErrorMessage, void *)                                                    \
    X(3, void *, CreateEnv, int, const char *, void **)                                            \
    X(6, void *, DisableTelemetryEvents, void *)                                                   \
    X(7, void *, CreateSession, void *, const char *, void *, void **)                             \
    X(9, void *, Run, void *, void *, const char **, void **, size_t, const char **, size_t,       \
      void **)                                                                                     \
    X(10, void *, CreateSessionOptions, void **)                                                   \
    X(24, void *, SetIntraOpNumThreads, void *, int)                                               \
    X(49, void *, CreateTensorWithDataAsOrtValue, void *, void *, size_t, const int64_t *, size_t, \
      int, void **)                                                                                \
    X(51, void *, GetTensorMutableData, void *, const float **)                                    \
    X(60, void *, GetTensorElementType, void *, int *)                                             \
    X(64, void *, GetTensorShapeElementCount, void *, size_t *)                                    \
    X(65, void *, GetTensorTypeAndShape, void *, void **)                                          \
    X(69, void *, CreateCpuMemoryInfo, int, int, void **)                                          \
    X(92, void, ReleaseEnv, void *)                                                                \
    X(93, void, ReleaseStatus, void *)                                                             \
    X(94, void, ReleaseMemoryInfo, void *)                                                         \
    X(95, void, ReleaseSession, void *)                                                            \
    X(96, void, ReleaseValue, void *)                                                              \
    X(99, void, ReleaseTensorTypeAndShapeInfo, void *)                                             \
    X(100, void, ReleaseSessionOptions, void *)                                                    \
    X(130, void *, AddSessionConfigEntry, void *, const char *, const char *)

typedef void function(void);

typedef struct {
    function *const *(*GetApi)(uint32_t version);
} api_base;

#define DECLARE(place, result, name, ...) result (*name)(__VA_ARGS__);
#define TAKE(place, result, name, ...) self->name = (result(*)(__VA_ARGS__))table[place];

struct lf_network {
    FUNCTIONS(DECLARE)
    void *environment, *memory, *session, *results[LF_MOST_OUTPUTS];
    char path[PATH_MAX];
};

// On models this small, more threads would only wait for each other.
enum { MOST_THREADS = 8 };

static bool find_file(char path[PATH_MAX], const char *given, const char *file, lf_error *error)
{
    if (given)
        av_strlcpy(path, given, PATH_MAX);
    else
        lf_user_path(path, LF_FOLDER_DATA, "models");
    av_strlcatf(path, PATH_MAX, "/%s", file);
    return access(path, R_OK) == 0 ||
           lf_fail(error,
                   "faces and people need models, and there is no %s; get them with 'lumafuse "
                   "get-models%s%s' (from Python: python -m lumafuse.get_models)",
                   path, given ? " --models " : "", given ? given : "");
}

// The runtime stays loaded, since it has threads and exit handlers of its own, and so it is checked
// once.
static bool load_runtime(lf_network *self, const char *path, lf_error *error)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    if (!library && !lf_model_file_check(path, error))
        return false;
    library = library ? library : dlopen(path, RTLD_NOW | RTLD_NODELETE);
    const api_base *(*get_base)(void) = library ? dlsym(library, "OrtGetApiBase") : NULL;
    function *const *table = get_base ? get_base()->GetApi(API_VERSION) : NULL;
    if (!table)
        return lf_fail(error, "cannot load ONNX Runtime: %s; 'lumafuse get-models' replaces it",
                       get_base ? "it is too old" : dlerror());
    FUNCTIONS(TAKE)
    return true;
}

static bool check(const lf_network *self, void *status, lf_error *error)
{
    if (!status)
        return true;
    const char *message = self->GetErrorMessage(status);
    lf_set_error(error, LF_ERROR_FAILED, "the model %s has failed: %.*s", self->path,
                 (int)strcspn(message, "\n"), message);
    self->ReleaseStatus(status);
    return false;
}

static bool start(lf_network *self, int threads, lf_error *error)
{
    void *options = NULL;
    // Spinning between frames would take cores from the codecs.
    const bool ok =
        check(self, self->CreateEnv(LOG_ONLY_FATAL, "lumafuse", &self->environment), error) &&
        check(self, self->DisableTelemetryEvents(self->environment), error) &&
        check(self, self->CreateCpuMemoryInfo(0, 0, &self->memory), error) &&
        check(self, self->CreateSessionOptions(&options), error) &&
        check(self, self->SetIntraOpNumThreads(options, FFMIN(threads, MOST_THREADS)), error) &&
        check(self, self->AddSessionConfigEntry(options, "session.intra_op.allow_spinning", "0"),
              error) &&
        check(self, self->CreateSession(self->environment, self->path, options, &self->session),
              error);
    self->ReleaseSessionOptions(options);
    return ok;
}

lf_network *lf_network_open(const lf_hardware *hardware, const char *file, lf_error *error)
{
    lf_network *self = lf_alloc(1, sizeof *self, error);
    char runtime[PATH_MAX];
    if (!self || !find_file(runtime, hardware->models, "libonnxruntime.so", error) ||
        !find_file(self->path, hardware->models, file, error) ||
        !lf_model_file_check(self->path, error) || !load_runtime(self, runtime, error)) {
        free(self);
        return NULL;
    }
    if (!start(self, lf_workers_count(hardware->workers), error))
        lf_network_close(&self);
    return self;
}

static void release_results(lf_network *self)
{
    for (int i = 0; i < LF_MOST_OUTPUTS; i++) {
        self->ReleaseValue(self->results[i]);
        self->results[i] = NULL;
    }
}

void lf_network_close(lf_network **network)
{
    lf_network *self = *network;
    if (!self)
        return;
    release_results(self);
    self->ReleaseSession(self->session);
    self->ReleaseMemoryInfo(self->memory);
    self->ReleaseEnv(self->environment);
    free(self);
    *network = NULL;
}

static bool take_output(const lf_network *self, void *result, lf_network_output *output,
                        lf_error *error)
{
    void *form = NULL;
    size_t count = 0;
    int type = 0;
    bool ok = check(self, self->GetTensorTypeAndShape(result, &form), error) &&
              check(self, self->GetTensorShapeElementCount(form, &count), error) &&
              check(self, self->GetTensorElementType(form, &type), error) &&
              check(self, self->GetTensorMutableData(result, &output->values), error);
    self->ReleaseTensorTypeAndShapeInfo(form);
    bool is_valid = ok && count == output->count && type == TENSOR_OF_FLOATS;
    for (size_t i = 0, end = is_valid ? count : 0; i < end; i++)
        is_valid &= !isnan(output->values[i]);
    return ok &&
           (is_valid || lf_fail(error, "the model %s has failed: its output %s makes no sense",
                                self->path, output->name));
}

bool lf_network_run(lf_network *network, float *input, lf_size size, lf_network_output *outputs,
                    int count, lf_error *error)
{
    lf_network *self = network;
    const int64_t shape[] = {1, 3, size.height, size.width};
    const size_t bytes = 3 * sizeof *input * (size_t)size.width * (size_t)size.height;
    const char *names[LF_MOST_OUTPUTS];
    for (int i = 0; i < count; i++)
        names[i] = outputs[i].name;
    release_results(self);
    void *tensor = NULL;
    bool ok =
        check(self,
              self->CreateTensorWithDataAsOrtValue(self->memory, input, bytes, shape,
                                                   LF_COUNT(shape), TENSOR_OF_FLOATS, &tensor),
              error) &&
        check(self,
              self->Run(self->session, NULL, &(const char *){"input"}, &tensor, 1, names,
                        (size_t)count, self->results),
              error);
    self->ReleaseValue(tensor);
    for (int i = 0; ok && i < count; i++)
        ok = take_output(self, self->results[i], &outputs[i], error);
    return ok;
}
