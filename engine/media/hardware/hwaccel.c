#include "media/hardware/hwaccel.h"

#include "core/memory.h"
#include "core/os/system.h"
#include "media/hardware/cuda_driver.h"
#include "media/hardware/cuda_pool.h"

#include <libavutil/avstring.h>
#include <libavutil/hwcontext.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/pixdesc.h>

// The standards of older codecs leave the rounding to each decoder.
#define EXACT_CODECS "h264,hevc,vp8,vp9,av1"

// These threads only parse. They keep the device busy while the last picture is being taken from
// it. Where several decoders run, they do that for each other.
enum { DECODING_THREADS = 4 };

struct lf_hwaccel {
    lf_hwaccel_kind kind;
    lf_notifier notifier;
    const AVCodec *decoder;
    AVBufferRef *device;
    lf_format format; // of the first frame, and so of all
    lf_packing packing;
    bool is_sharing;
    lf_importer importer;
    int cuda_number; // of the importer's device
    lf_cuda_pool *cuda_pool;
    AVFrame *downloaded;
};

static const char *kind_name(lf_hwaccel_kind kind)
{
    static const char *const names[] = {"none", "auto", "cuda", "vaapi"};
    return names[kind];
}

// Without a name, FFmpeg takes the first node, whether or not it has a driver.
AVBufferRef *lf_open_next_vaapi_device(int *node)
{
    AVBufferRef *device = NULL;
    for (char path[32]; !device && lf_render_node_path(*node, path); ++*node)
        av_hwdevice_ctx_create(&device, AV_HWDEVICE_TYPE_VAAPI, path, NULL, 0);
    return device;
}

// It need not be the usual one: libdav1d, for one, has no use for a device.
static const AVCodec *find_decoder(enum AVCodecID id, enum AVHWDeviceType type)
{
    void *place = NULL;
    for (const AVCodec *codec; (codec = av_codec_iterate(&place));) {
        if (codec->id != id || !av_codec_is_decoder(codec) || codec->wrapper_name)
            continue;
        const AVCodecHWConfig *config = NULL;
        for (int i = 0; (config = avcodec_get_hw_config(codec, i)); i++)
            if (config->device_type == type)
                return codec;
    }
    return NULL;
}

static void stop_sharing(lf_hwaccel *self, const lf_error *cause)
{
    lf_warn(self->notifier, "decoded frames go through host memory. %s", cause->message);
    self->is_sharing = false;
    lf_cuda_pool_destroy(&self->cuda_pool);
}

static bool open_device(lf_hwaccel *self, lf_hwaccel_kind kind, enum AVCodecID codec,
                        lf_error *error)
{
    const char *name = kind_name(kind);
    const enum AVHWDeviceType type = av_hwdevice_find_type_by_name(name);
    self->kind = kind;
    self->decoder = find_decoder(codec, type);
    if (!self->decoder)
        return lf_fail(error, "this FFmpeg cannot decode %s with %s", avcodec_get_name(codec),
                       name);
    const bool may_share = kind == LF_HWACCEL_CUDA && self->importer.import;
    lf_error obstacle;
    self->is_sharing =
        may_share && lf_cuda_find_device(self->importer.uuid, &self->cuda_number, &obstacle);
    self->device = kind == LF_HWACCEL_VAAPI
                       ? lf_open_next_vaapi_device(&(int){0})
                       : lf_cuda_open_device(self->is_sharing ? self->cuda_number : 0);
    if (!self->device)
        return lf_fail(error, "no %s device can be opened", name);
    if (may_share && !self->is_sharing)
        stop_sharing(self, &obstacle);
    return true;
}

static bool open_any_device(lf_hwaccel *self, enum AVCodecID codec, lf_error *error)
{
    lf_error first, second;
    return open_device(self, LF_HWACCEL_CUDA, codec, &first) ||
           open_device(self, LF_HWACCEL_VAAPI, codec, &second) ||
           lf_fail(error, "%s, and %s", first.message, second.message);
}

enum { SEQUENCE_SET = 7, HIGH_PROFILE = 100, CAVLC_444_PROFILE = 44 };

// A sequence parameter set begins with its type, its profile, two more bytes, and then codes of
// varying length.
enum { CODES_OFFSET = 4, NEEDED_BYTES = 6 };

// In MP4's record it has a fixed place; otherwise it follows a start code.
static const uint8_t *find_sequence_set(const uint8_t *data, int size)
{
    const int in_record = 8;
    if (size >= in_record + NEEDED_BYTES && data[0] == 1)
        return data + in_record;
    for (int i = 3; i + NEEDED_BYTES <= size; i++)
        if (AV_RB24(data + i - 3) == 1 && (data[i] & 31) == SEQUENCE_SET)
            return data + i;
    return NULL;
}

bool lf_h264_is_monochrome(const AVCodecParameters *parameters)
{
    const uint8_t *set = find_sequence_set(parameters->extradata, parameters->extradata_size);
    if (!set || (set[1] < HIGH_PROFILE && set[1] != CAVLC_444_PROFILE))
        return false;
    // These are Exp-Golomb codes: the set's id, and then the chroma format, whose 0 is a single 1.
    const unsigned bits = AV_RB16(set + CODES_OFFSET);
    const int id_length = 2 * (15 - av_log2(bits)) + 1;
    return id_length < 16 && (bits << id_length & 0x8000);
}

static bool check_stream(const AVCodecParameters *stream, lf_error *error)
{
    const char *codec = avcodec_get_name(stream->codec_id);
    if (!av_match_name(codec, EXACT_CODECS))
        return lf_fail(
            error, "it is %s, and hardware is used only for H.264, HEVC, VP8, VP9 and AV1", codec);
    // FFmpeg tells NVDEC that such video has chroma, which silently ruins the picture.
    return stream->codec_id != AV_CODEC_ID_H264 || !lf_h264_is_monochrome(stream) ||
           lf_fail(error, "it is monochrome");
}

lf_hwaccel *lf_hwaccel_open(const lf_hwaccel_options *options, const AVCodecParameters *stream,
                            lf_notifier notifier, lf_error *error)
{
    lf_hwaccel *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_hwaccel){
        .notifier = notifier, .importer = options->importer, .downloaded = av_frame_alloc()};
    const enum AVCodecID codec = stream->codec_id;
    const bool ok =
        (self->downloaded || lf_fail_memory(error)) && check_stream(stream, error) &&
        (options->kind == LF_HWACCEL_AUTO ? open_any_device(self, codec, error)
                                          : open_device(self, options->kind, codec, error));
    if (!ok)
        lf_hwaccel_close(&self);
    return self;
}

void lf_hwaccel_close(lf_hwaccel **hwaccel)
{
    lf_hwaccel *self = *hwaccel;
    if (!self)
        return;
    lf_cuda_pool_destroy(&self->cuda_pool);
    av_frame_free(&self->downloaded);
    av_buffer_unref(&self->device);
    free(self);
    *hwaccel = NULL;
}

const AVCodec *lf_hwaccel_decoder(const lf_hwaccel *hwaccel)
{
    return hwaccel->decoder;
}

bool lf_hwaccel_configure(const lf_hwaccel *hwaccel, AVCodecContext *codec)
{
    codec->thread_count = codec->thread_count ? 1 : DECODING_THREADS;
    codec->export_side_data |= AV_CODEC_EXPORT_DATA_FILM_GRAIN;
    codec->hw_device_ctx = av_buffer_ref(hwaccel->device);
    return codec->hw_device_ctx != NULL;
}

// Why the frame might differ from software's, or null.
static const char *reason_to_differ(const lf_hwaccel *self, const AVFrame *frame,
                                    enum AVPixelFormat software_format)
{
    // A new decoder on the device lacks the pictures that the next ones may refer to.
    if (frame->width != self->format.width || frame->height != self->format.height ||
        software_format != self->format.pixel_format)
        return "its size or format changes";
    if (frame->width % 2 || frame->height % 2)
        return "it has an odd side";
    if (frame->crop_left || frame->crop_top)
        return "it is cropped at the left or the top";
    if (av_frame_get_side_data(frame, AV_FRAME_DATA_FILM_GRAIN_PARAMS))
        return "it has film grain";
    return NULL;
}

static bool check_frame(lf_hwaccel *self, const AVCodecContext *codec, const AVFrame *frame,
                        lf_error *error)
{
    const char *name = kind_name(self->kind);
    // Where the device refuses a video, FFmpeg goes on without it.
    if (!frame->hw_frames_ctx)
        return lf_fail(error, "%s does not take %s of this profile at %dx%d in %s", name,
                       avcodec_get_name(codec->codec_id), frame->width, frame->height,
                       av_get_pix_fmt_name(frame->format));
    if (!self->format.width)
        self->format = lf_format_of(&(AVFrame){
            .format = codec->sw_pix_fmt, .width = frame->width, .height = frame->height});
    const char *reason = reason_to_differ(self, frame, codec->sw_pix_fmt);
    if (reason)
        return lf_fail(error, "%s", reason);
    const enum AVPixelFormat stored = ((AVHWFramesContext *)frame->hw_frames_ctx->data)->sw_format;
    return lf_packing_of(stored, &self->format, &self->packing) ||
           lf_fail(error, "%s stores it as %s, which is not supported", name,
                   av_get_pix_fmt_name(stored));
}

// False if the frame has to be downloaded instead.
static bool share(lf_hwaccel *self, const AVFrame *decoded, AVFrame *result)
{
    if (!self->is_sharing)
        return false;
    lf_error error;
    if (!self->cuda_pool)
        self->cuda_pool = lf_cuda_pool_create(self->importer, self->device, self->cuda_number,
                                              &self->format, self->packing, &error);
    const lf_surface surface = lf_surface_of(decoded, self->packing);
    if (!self->cuda_pool || !lf_cuda_pool_copy(self->cuda_pool, &surface, result, &error))
        stop_sharing(self, &error);
    return self->is_sharing;
}

static bool download(lf_hwaccel *self, const AVFrame *decoded, AVFrame *result, lf_error *error)
{
    AVFrame *stored = self->downloaded;
    stored->format = ((AVHWFramesContext *)decoded->hw_frames_ctx->data)->sw_format;
    const int status = av_hwframe_transfer_data(stored, decoded, 0);
    if (status < 0)
        return lf_fail_av(error, status, "a frame cannot be downloaded");
    const lf_surface surface = lf_surface_of(stored, self->packing);
    lf_surface_unpack(&surface, result, lf_format_bounds(&self->format), self->format.planes);
    return true;
}

bool lf_hwaccel_convert(lf_hwaccel *hwaccel, const AVCodecContext *codec, lf_frame_pool *pool,
                        AVFrame *frame, lf_error *error)
{
    AVFrame *result = check_frame(hwaccel, codec, frame, error)
                          ? lf_frame_pool_get(pool, &hwaccel->format, frame, error)
                          : NULL;
    const bool ok =
        result && (share(hwaccel, frame, result) || download(hwaccel, frame, result, error));
    av_frame_unref(frame);
    if (ok)
        av_frame_move_ref(frame, result);
    av_frame_free(&result);
    return ok;
}

const char *lf_hwaccel_describe(const lf_hwaccel *hwaccel)
{
    return hwaccel->kind == LF_HWACCEL_VAAPI ? "vaapi, downloaded"
           : hwaccel->is_sharing             ? "cuda, direct"
                                             : "cuda, downloaded";
}

int lf_hwaccel_count_engines(const lf_hwaccel *hwaccel)
{
    return hwaccel->kind == LF_HWACCEL_CUDA ? lf_cuda_count_decoders(hwaccel->device) : 1;
}
