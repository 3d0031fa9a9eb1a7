#include "infer/runtime.h"

#include <dlfcn.h>
#include <math.h>

// Debian 12 has no header of ONNX Runtime's. Its C API is a table of functions that only grows, and
// these are the places of those that are needed, by the names that it has for them. All else is
// opaque. A function that can fail returns a status, which is null if it did not.
enum { API_VERSION = 14, LOG_ONLY_FATAL = 4 };

#define FUNCTIONS(X)                                                                               \
    X(2, const char *, GetErrorMessage, void *)                                                    \
    X(3, void *, CreateEnv, int, const char *, void **)                                            \
    X(6, void *, DisableTelemetryEvents, void *)                                                   \
    X(8, void *, CreateSessionFromArray, void *, const void *, size_t, void *, void **)            \
    X(9, void *, Run, void *, void *, const char **, void **, size_t, const char **, size_t,       \
      void **)                                                                                     \
    X(10, void *, CreateSessionOptions, void **)                                                   \
    X(24, void *, SetIntraOpNumThreads, void *, int)                                               \
    X(49, void *, CreateTensorWithDataAsOrtValue, void *, void *, size_t, const int64_t *, size_t, \
      int, void **)                                                                                \
    X(51, void *, GetTensorMutableData, void *, float **)                                          \
    X(60, void *, GetTensorElementType, void *, int *)                                             \
    X(61, void *, GetDimensionsCount, void *, size_t *)                                            \
    X(62, void *, GetDimensions, void *, int64_t *, size_t)                                        \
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

// One for each model. Several threads may run it at once.
typedef struct {
    FUNCTIONS(DECLARE)
    void *environment, *memory, *handle;
    const lf_model *model;
} session;

struct lf_runtime {
    const session *session;
    void *results[LF_MOST_TENSORS];
    lf_scratch_block batches[LF_MOST_TENSORS]; // the results for several pictures, joined
};

// On models this small, more threads would only wait for each other.
enum { MOST_THREADS = 8 };

// The runtime stays loaded, since it has threads and exit handlers of its own, and so it is checked
// once.
static bool load_runtime(session *self, const char *path, lf_error *error)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    if (!library && !lf_model_file_check(path, self->model->use, error))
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

static bool check(const session *self, void *status, lf_error *error)
{
    if (!status)
        return true;
    const char *message = self->GetErrorMessage(status);
    lf_set_error(error, LF_ERROR_FAILED, "the model %s has failed: %.*s", self->model->path,
                 (int)strcspn(message, "\n"), message);
    self->ReleaseStatus(status);
    return false;
}

static bool start(session *self, lf_error *error)
{
    void *options = NULL;
    // Spinning between frames would take cores from the codecs.
    const bool ok =
        check(self, self->CreateEnv(LOG_ONLY_FATAL, "lumafuse", &self->environment), error) &&
        check(self, self->DisableTelemetryEvents(self->environment), error) &&
        check(self, self->CreateCpuMemoryInfo(0, 0, &self->memory), error) &&
        check(self, self->CreateSessionOptions(&options), error) &&
        check(self, self->SetIntraOpNumThreads(options, FFMIN(self->model->threads, MOST_THREADS)),
              error) &&
        check(self, self->AddSessionConfigEntry(options, "session.intra_op.allow_spinning", "0"),
              error) &&
        check(self,
              self->CreateSessionFromArray(self->environment, self->model->data, self->model->size,
                                           options, &self->handle),
              error);
    self->ReleaseSessionOptions(options);
    return ok;
}

static void free_session(void *opaque, uint8_t *data)
{
    (void)opaque;
    session *self = (session *)data;
    self->ReleaseSession(self->handle);
    self->ReleaseMemoryInfo(self->memory);
    self->ReleaseEnv(self->environment);
    free(self);
}

static bool open_session(lf_model *model, lf_error *error)
{
    session *self = lf_alloc(1, sizeof *self, error);
    char path[PATH_MAX];
    if (self)
        self->model = model;
    if (!self || !lf_model_file_find(path, model->folder, "libonnxruntime.so", model->use, error) ||
        !load_runtime(self, path, error)) {
        free(self);
        return false;
    }
    if (start(self, error) && ((model->session = av_buffer_create((uint8_t *)self, sizeof *self,
                                                                  free_session, NULL, 0)) ||
                               lf_fail_memory(error)))
        return true;
    free_session(NULL, (uint8_t *)self);
    return false;
}

lf_runtime *lf_runtime_create(lf_model *model, lf_error *error)
{
    pthread_mutex_lock(&model->lock);
    const bool ok = model->session || open_session(model, error);
    pthread_mutex_unlock(&model->lock);
    lf_runtime *self = ok ? lf_alloc(1, sizeof *self, error) : NULL;
    if (self)
        self->session = (const session *)model->session->data;
    return self;
}

static void release_results(lf_runtime *self)
{
    for (int i = 0; i < LF_MOST_TENSORS; i++) {
        self->session->ReleaseValue(self->results[i]);
        self->results[i] = NULL;
    }
}

void lf_runtime_destroy(lf_runtime **runtime)
{
    lf_runtime *self = *runtime;
    if (!self)
        return;
    release_results(self);
    for (int i = 0; i < LF_MOST_TENSORS; i++)
        free(self->batches[i].data);
    free(self);
    *runtime = NULL;
}

// A batch may be run in several parts, each with the same share of every tensor.
typedef struct {
    int index, count;
} batch_part;

static bool take_shape(const session *self, void *form, batch_part part, lf_shape *shape,
                       lf_error *error)
{
    size_t rank = 0;
    int64_t sides[LF_MAX_RANK] = {0};
    if (!check(self, self->GetDimensionsCount(form, &rank), error) ||
        !check(self, self->GetDimensions(form, sides, LF_MAX_RANK), error))
        return false;
    shape->rank = (int)FFMIN(rank, LF_MAX_RANK);
    for (int axis = 0; axis < shape->rank; axis++)
        shape->sides[axis] = (int)sides[axis] * (axis == 0 ? part.count : 1);
    return true;
}

static bool take_output(lf_runtime *runtime, int index, lf_tensor *output, batch_part part,
                        lf_error *error)
{
    const session *self = runtime->session;
    void *result = runtime->results[index], *form = NULL;
    size_t count = 0;
    int type = 0;
    const bool ok =
        check(self, self->GetTensorTypeAndShape(result, &form), error) &&
        check(self, self->GetTensorShapeElementCount(form, &count), error) &&
        check(self, self->GetTensorElementType(form, &type), error) &&
        (output->shape.rank > 0 || take_shape(self, form, part, &output->shape, error)) &&
        check(self, self->GetTensorMutableData(result, &output->values), error);
    self->ReleaseTensorTypeAndShapeInfo(form);
    bool is_valid = ok && (int64_t)count * part.count == lf_shape_count(&output->shape) &&
                    type == LF_ONNX_FLOAT;
    for (size_t i = 0, end = is_valid ? count : 0; i < end; i++)
        is_valid &= !isnan(output->values[i]);
    if (!is_valid)
        return ok && lf_fail(error, "the model %s has failed: its output %s makes no sense",
                             self->model->path, output->name);
    if (part.count == 1)
        return true;
    float *all =
        lf_scratch_fit(&runtime->batches[index], (size_t)part.count * count * sizeof *all, error);
    if (all)
        memcpy(all + (size_t)part.index * count, output->values, count * sizeof *all);
    return (output->values = all) != NULL;
}

static bool wrap_input(const session *self, const lf_tensor *input, batch_part part, void **tensor,
                       lf_error *error)
{
    const size_t count = (size_t)(lf_shape_count(&input->shape) / part.count);
    int64_t sides[LF_MAX_RANK];
    for (int axis = 0; axis < LF_MAX_RANK; axis++)
        sides[axis] = input->shape.sides[axis] / (axis == 0 ? part.count : 1);
    return check(self,
                 self->CreateTensorWithDataAsOrtValue(
                     self->memory, input->values + (size_t)part.index * count,
                     count * sizeof(float), sides, (size_t)input->shape.rank, LF_ONNX_FLOAT,
                     tensor),
                 error);
}

bool lf_runtime_run(lf_runtime *runtime, const lf_tensor *inputs, int input_count,
                    lf_tensor *outputs, int output_count, lf_error *error)
{
    const session *self = runtime->session;
    const char *input_names[LF_MOST_TENSORS], *output_names[LF_MOST_TENSORS];
    for (int i = 0; i < input_count; i++)
        input_names[i] = inputs[i].name;
    for (int i = 0; i < output_count; i++)
        output_names[i] = outputs[i].name;
    batch_part part = {0,
                       lf_onnx_takes_one_picture(&self->model->graph) ? inputs->shape.sides[0] : 1};
    bool ok = true;
    for (; ok && part.index < part.count; part.index++) {
        void *tensors[LF_MOST_TENSORS] = {0};
        release_results(runtime);
        for (int i = 0; ok && i < input_count; i++)
            ok = wrap_input(self, &inputs[i], part, &tensors[i], error);
        ok = ok && check(self,
                         self->Run(self->handle, NULL, input_names, tensors, (size_t)input_count,
                                   output_names, (size_t)output_count, runtime->results),
                         error);
        for (int i = 0; i < input_count; i++)
            self->ReleaseValue(tensors[i]);
        for (int i = 0; ok && i < output_count; i++)
            ok = take_output(runtime, i, &outputs[i], part, error);
    }
    return ok;
}
