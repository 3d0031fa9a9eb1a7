#include "infer/network.h"

#include "infer/model_file.h"

#include <dlfcn.h>
#include <math.h>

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

struct lf_model {
    const lf_hardware *hardware;
    char path[PATH_MAX];
};

struct lf_network {
    FUNCTIONS(DECLARE)
    void *environment, *memory, *session;
    const char *path;
    lf_commands *commands;
    lf_scratch_block inputs[LF_MOST_TENSORS], outputs[LF_MOST_TENSORS];
    lf_growing_buffer buffers[LF_MOST_TENSORS];
};

// On models this small, more threads would only wait for each other.
enum { MOST_THREADS = 8 };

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

lf_model *lf_model_open(const lf_hardware *hardware, const char *file, lf_error *error)
{
    lf_model *self = lf_alloc(1, sizeof *self, error);
    if (self && lf_model_file_find(self->path, hardware->models, file, error) &&
        lf_model_file_check(self->path, error)) {
        self->hardware = hardware;
        return self;
    }
    free(self);
    return NULL;
}

void lf_model_close(lf_model **model)
{
    free(*model);
    *model = NULL;
}

lf_network *lf_network_create(const lf_model *model, lf_commands *commands, lf_error *error)
{
    lf_network *self = lf_alloc(1, sizeof *self, error);
    char runtime[PATH_MAX];
    if (!self ||
        !lf_model_file_find(runtime, model->hardware->models, "libonnxruntime.so", error) ||
        !load_runtime(self, runtime, error)) {
        free(self);
        return NULL;
    }
    self->path = model->path;
    self->commands = commands;
    if (!start(self, lf_workers_count(model->hardware->workers), error))
        lf_network_destroy(&self);
    return self;
}

void lf_network_destroy(lf_network **network)
{
    lf_network *self = *network;
    if (!self)
        return;
    self->ReleaseSession(self->session);
    self->ReleaseMemoryInfo(self->memory);
    self->ReleaseEnv(self->environment);
    for (int i = 0; i < LF_MOST_TENSORS; i++) {
        free(self->inputs[i].data);
        free(self->outputs[i].data);
    }
    free(self);
    *network = NULL;
}

static bool take_output(lf_network *self, void *result, const lf_tensor *output, int picture,
                        int batch, lf_error *error)
{
    void *form = NULL;
    const float *values = NULL;
    size_t count = 0;
    int type = 0;
    bool ok = check(self, self->GetTensorTypeAndShape(result, &form), error) &&
              check(self, self->GetTensorShapeElementCount(form, &count), error) &&
              check(self, self->GetTensorElementType(form, &type), error) &&
              check(self, self->GetTensorMutableData(result, &values), error);
    self->ReleaseTensorTypeAndShapeInfo(form);
    bool is_valid =
        ok && (int64_t)count * batch == lf_shape_count(&output->shape) && type == TENSOR_OF_FLOATS;
    for (size_t i = 0, end = is_valid ? count : 0; i < end; i++)
        is_valid &= !isnan(output->values[(size_t)picture * count + i] = values[i]);
    return ok &&
           (is_valid || lf_fail(error, "the model %s has failed: its output %s makes no sense",
                                self->path, output->name));
}

static bool run_picture(lf_network *self, const lf_tensor *inputs, int input_count,
                        const lf_tensor *outputs, int output_count, int picture, lf_error *error)
{
    const char *input_names[LF_MOST_TENSORS], *output_names[LF_MOST_TENSORS];
    void *tensors[LF_MOST_TENSORS] = {0}, *results[LF_MOST_TENSORS] = {0};
    const int batch = inputs->shape.sides[0];
    bool ok = true;
    for (int i = 0; ok && i < input_count; i++) {
        const size_t count = (size_t)(lf_shape_count(&inputs[i].shape) / batch);
        int64_t sides[LF_MAX_RANK] = {1};
        for (int axis = 1; axis < inputs[i].shape.rank; axis++)
            sides[axis] = inputs[i].shape.sides[axis];
        input_names[i] = inputs[i].name;
        ok = check(self,
                   self->CreateTensorWithDataAsOrtValue(
                       self->memory, inputs[i].values + (size_t)picture * count,
                       count * sizeof(float), sides, (size_t)inputs[i].shape.rank, TENSOR_OF_FLOATS,
                       &tensors[i]),
                   error);
    }
    for (int i = 0; i < output_count; i++)
        output_names[i] = outputs[i].name;
    ok = ok && check(self,
                     self->Run(self->session, NULL, input_names, tensors, (size_t)input_count,
                               output_names, (size_t)output_count, results),
                     error);
    for (int i = 0; ok && i < output_count; i++)
        ok = take_output(self, results[i], &outputs[i], picture, batch, error);
    for (int i = 0; i < LF_MOST_TENSORS; i++) {
        self->ReleaseValue(tensors[i]);
        self->ReleaseValue(results[i]);
    }
    return ok;
}

static size_t size_of(const lf_tensor *tensor)
{
    return (size_t)lf_shape_count(&tensor->shape) * sizeof(float);
}

// Until the graph is compiled, a device's tensors go through the host.
bool lf_network_run(lf_network *network, const lf_tensor *inputs, int input_count,
                    lf_tensor *outputs, int output_count, lf_error *error)
{
    lf_commands *commands = network->commands;
    lf_tensor given[LF_MOST_TENSORS] = {{0}};
    bool ok = true;
    for (int i = 0; ok && i < input_count; i++) {
        given[i] = inputs[i];
        if (commands && (ok = (given[i].values =
                                   lf_scratch_fit(&network->inputs[i], size_of(&given[i]), error))))
            lf_cl_read(commands, given[i].memory, 0, size_of(&given[i]), given[i].values);
    }
    ok = ok && (!commands || lf_cl_wait(commands, error));
    for (int i = 0; ok && i < output_count; i++)
        ok =
            (outputs[i].values = lf_scratch_fit(&network->outputs[i], size_of(&outputs[i]), error));
    for (int picture = 0; ok && picture < inputs->shape.sides[0]; picture++)
        ok = run_picture(network, given, input_count, outputs, output_count, picture, error);
    for (int i = 0; ok && commands && i < output_count; i++) {
        lf_cl_reserve(commands, &network->buffers[i], size_of(&outputs[i]));
        outputs[i].memory = network->buffers[i].memory;
        lf_cl_write(commands, outputs[i].memory, 0, size_of(&outputs[i]), outputs[i].values);
        outputs[i].values = NULL;
    }
    return ok;
}
