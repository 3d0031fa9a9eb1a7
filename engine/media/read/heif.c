#include "media/read/heif.h"

#include "core/memory.h"
#include "media/convert.h"

#include <libavutil/avstring.h>
#include <libavutil/pixdesc.h>
#include <libheif/heif.h>
#include <pthread.h>

enum { ALPHA_PLANE = 3, MOST_AUXILIARIES = 64 };

typedef struct {
    const lf_image_header *header;
    const char *name;
    struct heif_context *context;
    struct heif_image_handle *handle;
    struct heif_image *image;
    struct heif_image *alpha;             // may be null
    struct heif_color_profile_nclx *tags; // may be null
} photo;

// It loads the decoders' plugins, which a run without a photo need not wait for.
static void start_library(void)
{
    heif_init(NULL);
}

static bool check(const photo *self, struct heif_error status, lf_error *error)
{
    const bool lacks_decoder = status.subcode == heif_suberror_Unsupported_codec ||
                               status.code == heif_error_Plugin_loading_error;
    return status.code == heif_error_Ok ||
           lf_fail(error, "cannot decode %s: %.*s%s", self->name,
                   (int)strcspn(status.message, "\n"), status.message,
                   lacks_decoder ? "; HEIC needs libheif-plugin-libde265, and AVIF "
                                   "libheif-plugin-dav1d"
                                 : "");
}

static bool open_photo(photo *self, const AVPacket *file, lf_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    self->context = heif_context_alloc();
    if (!check(self,
               heif_context_read_from_memory_without_copy(self->context, file->data,
                                                          (size_t)file->size, NULL),
               error))
        return false;
    const int count = heif_context_get_number_of_top_level_images(self->context);
    if (count > 1)
        return lf_fail(error,
                       "%s holds %d pictures, of which only one could be read; split it first, as "
                       "with 'heif-convert FILE picture.png'",
                       self->name, count);
    return check(self, heif_context_get_primary_image_handle(self->context, &self->handle), error);
}

// libheif leaves the alpha unturned in most AVIF files, and version 1.15 cannot mirror more than 8
// bits, so it is asked for each picture as stored. Gray is not made RGB, which would ignore its
// range.
static struct heif_error decode_as_stored(const struct heif_image_handle *handle, bool is_gray,
                                          struct heif_image **image)
{
    struct heif_decoding_options *options = heif_decoding_options_alloc();
    options->ignore_transformations = true;
    const struct heif_error status =
        heif_decode_image(handle, image, is_gray ? heif_colorspace_undefined : heif_colorspace_RGB,
                          is_gray ? heif_chroma_undefined : heif_chroma_444, options);
    heif_decoding_options_free(options);
    return status;
}

// The other auxiliary pictures are depth maps, gain maps and mattes.
static bool is_alpha(const struct heif_image_handle *auxiliary)
{
    const char *type = NULL;
    heif_image_handle_get_auxiliary_type(auxiliary, &type);
    const bool found = type && av_match_name(type, "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha,"
                                                   "urn:mpeg:hevc:2015:auxid:1");
    heif_image_handle_free_auxiliary_types(auxiliary, &type);
    return found;
}

// Version 1.15 leaves it out of a picture that is cropped or turned by a quarter.
static bool decode_alpha(photo *self, lf_error *error)
{
    heif_item_id ids[MOST_AUXILIARIES];
    const int count =
        heif_image_handle_get_list_of_auxiliary_image_IDs(self->handle, 0, ids, LF_COUNT(ids));
    bool ok = true;
    for (int i = 0; ok && i < count && !self->alpha; i++) {
        struct heif_image_handle *auxiliary = NULL;
        heif_image_handle_get_auxiliary_image_handle(self->handle, ids[i], &auxiliary);
        if (auxiliary && is_alpha(auxiliary))
            ok = check(self, decode_as_stored(auxiliary, true, &self->alpha), error);
        heif_image_handle_release(auxiliary);
    }
    return ok;
}

static bool decode(photo *self, lf_error *error)
{
    if (!check(self, decode_as_stored(self->handle, self->header->heif.is_gray, &self->image),
               error))
        return false;
    if (heif_image_handle_get_nclx_color_profile(self->handle, &self->tags).code != heif_error_Ok)
        heif_image_get_nclx_color_profile(self->image, &self->tags);
    return decode_alpha(self, error);
}

static const struct heif_image *image_of(const photo *self, int plane)
{
    return plane == ALPHA_PLANE && self->alpha ? self->alpha : self->image;
}

static enum heif_channel channel_of(const photo *self, int plane)
{
    static const enum heif_channel gbr[] = {heif_channel_G, heif_channel_B, heif_channel_R};
    if (plane == ALPHA_PLANE && !self->alpha)
        return heif_channel_Alpha;
    return heif_image_has_channel(image_of(self, plane), heif_channel_Y)
               ? heif_channel_Y
               : gbr[plane % LF_COUNT(gbr)];
}

static int depth_of(const photo *self, int plane)
{
    return heif_image_get_bits_per_pixel_range(image_of(self, plane), channel_of(self, plane));
}

static lf_rect bounds_of(const photo *self, int plane)
{
    return (lf_rect){0, 0, heif_image_get_width(image_of(self, plane), channel_of(self, plane)),
                     heif_image_get_height(image_of(self, plane), channel_of(self, plane))};
}

static enum AVPixelFormat choose_format(const photo *self)
{
    const bool is_deep = depth_of(self, 0) > 8;
    // A grid may keep the alpha with each of its tiles.
    if (self->alpha || heif_image_has_channel(self->image, heif_channel_Alpha))
        return is_deep ? AV_PIX_FMT_GBRAP16 : AV_PIX_FMT_GBRAP;
    if (self->header->heif.is_gray)
        return is_deep ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8;
    return is_deep ? AV_PIX_FMT_GBRP16 : AV_PIX_FMT_GBRP;
}

static lf_rect shown_area(const photo *self)
{
    const lf_heif_properties *crop = &self->header->heif;
    const lf_rect whole = bounds_of(self, 0);
    if (!crop->is_cropped)
        return whole;
    int start[2], length[2];
    for (int axis = 0; axis < 2; axis++) {
        const int side = axis ? whole.h : whole.w;
        length[axis] = (int)lround(av_clipd(crop->crop_size[axis], 0, side));
        start[axis] = (int)av_clipd((side - length[axis]) / 2.0 + crop->crop_offset[axis], 0, side);
    }
    return lf_rect_intersect((lf_rect){start[0], start[1], length[0], length[1]}, whole);
}

static void set_sample(uint8_t *row, int x, bool is_deep, int64_t value)
{
    lf_write_sample(row, 1 + is_deep, x, (int)av_clip64(value, 0, is_deep ? 65535 : 255));
}

// Stretches the samples to the full range of the frame's depth, and an alpha that is stored at
// another size to the picture's.
static bool copy_plane(const photo *self, int plane, lf_rect area, AVFrame *frame, lf_error *error)
{
    const int depth = depth_of(self, plane);
    const lf_rect bounds = bounds_of(self, plane), whole = bounds_of(self, 0);
    int stride = 0;
    const uint8_t *data =
        heif_image_get_plane_readonly(image_of(self, plane), channel_of(self, plane), &stride);
    if (!data || depth < 8 || depth > 16 || bounds.w <= 0 || bounds.h <= 0)
        return lf_fail(error, "cannot decode %s: its channels do not fit together", self->name);
    const bool is_deep = depth_of(self, 0) > 8;
    const bool is_limited = self->header->heif.is_gray && plane != ALPHA_PLANE && self->tags &&
                            !self->tags->full_range_flag;
    const int black = is_limited ? 16 << (depth - 8) : 0;
    const double gain =
        (is_deep ? 65535.0 : 255.0) / (is_limited ? 219 << (depth - 8) : (1 << depth) - 1);
    for (ptrdiff_t y = 0; y < area.h; y++) {
        const uint8_t *in = data + (area.y + y) * bounds.h / whole.h * stride;
        uint8_t *out = frame->data[plane] + y * frame->linesize[plane];
        for (int x = 0; x < area.w; x++) {
            const int column = bounds.w == whole.w
                                   ? area.x + x
                                   : (int)((int64_t)(area.x + x) * bounds.w / whole.w);
            set_sample(out, x, is_deep,
                       lrint((lf_read_sample(in, 1 + (depth > 8), column) - black) * gain));
        }
    }
    return true;
}

static void unpremultiply(AVFrame *frame, bool is_deep)
{
    const int64_t opaque = is_deep ? 65535 : 255;
    for (int plane = 0; plane < ALPHA_PLANE; plane++) {
        for (ptrdiff_t y = 0; y < frame->height; y++) {
            const uint8_t *alphas = frame->data[ALPHA_PLANE] + y * frame->linesize[ALPHA_PLANE];
            uint8_t *row = frame->data[plane] + y * frame->linesize[plane];
            for (int x = 0; x < frame->width; x++) {
                const int alpha = FFMAX(lf_read_sample(alphas, 1 + is_deep, x), 1);
                set_sample(row, x, is_deep,
                           (lf_read_sample(row, 1 + is_deep, x) * opaque + alpha / 2) / alpha);
            }
        }
    }
}

// libheif and FFmpeg both number the colour tags as ITU-T H.273 does.
static bool describe(const photo *self, AVFrame *frame, lf_error *error)
{
    frame->color_range = AVCOL_RANGE_JPEG;
    frame->colorspace = lf_format_is_rgb(frame->format) ? AVCOL_SPC_RGB : AVCOL_SPC_UNSPECIFIED;
    const size_t profile_size = heif_image_handle_get_raw_color_profile_size(self->handle);
    if (self->tags) {
        frame->color_primaries = (enum AVColorPrimaries)self->tags->color_primaries;
        frame->color_trc = (enum AVColorTransferCharacteristic)self->tags->transfer_characteristics;
    }
    // A profile overrules the tags, but only they can say that a picture is HDR.
    if (profile_size && !lf_is_hdr(frame)) {
        frame->color_primaries = AVCOL_PRI_UNSPECIFIED;
        frame->color_trc = AVCOL_TRC_UNSPECIFIED;
    }
    const int32_t *matrix = self->header->heif.matrix;
    AVFrameSideData *turn =
        av_frame_new_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX, 9 * sizeof *matrix);
    AVFrameSideData *profile =
        profile_size ? av_frame_new_side_data(frame, AV_FRAME_DATA_ICC_PROFILE, profile_size)
                     : NULL;
    if (!turn || (profile_size && !profile))
        return lf_fail_memory(error);
    memcpy(turn->data, matrix, turn->size);
    return !profile ||
           check(self, heif_image_handle_get_raw_color_profile(self->handle, profile->data), error);
}

static bool fill_frame(const photo *self, AVFrame *frame, lf_error *error)
{
    const lf_rect area = shown_area(self);
    if (area.w <= 0 || area.h <= 0)
        return lf_fail(error, "the crop of %s leaves nothing of the picture", self->name);
    frame->format = choose_format(self);
    frame->width = area.w;
    frame->height = area.h;
    bool ok = av_frame_get_buffer(frame, 0) >= 0 || lf_fail_memory(error);
    const int planes = av_pix_fmt_count_planes(frame->format);
    for (int plane = 0; ok && plane < planes; plane++)
        ok = copy_plane(self, plane, area, frame, error);
    if (ok && planes > ALPHA_PLANE && heif_image_handle_is_premultiplied_alpha(self->handle))
        unpremultiply(frame, depth_of(self, 0) > 8);
    return ok && describe(self, frame, error);
}

AVFrame *lf_heif_decode(const AVPacket *file, const lf_image_header *header, const char *name,
                        lf_error *error)
{
    photo self = {.header = header, .name = name};
    AVFrame *frame = av_frame_alloc();
    if (!(frame || lf_fail_memory(error)) || !open_photo(&self, file, error) ||
        !decode(&self, error) || !fill_frame(&self, frame, error))
        av_frame_free(&frame);
    heif_nclx_color_profile_free(self.tags);
    heif_image_release(self.alpha);
    heif_image_release(self.image);
    heif_image_handle_release(self.handle);
    heif_context_free(self.context);
    return frame;
}
