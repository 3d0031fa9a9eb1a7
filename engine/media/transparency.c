#include "media/transparency.h"

#include "frame/pool.h"

#include <libavutil/pixdesc.h>

// Returns the value of opaque.
static int read_alpha(uint16_t *row, const AVFrame *original, int y)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(original->format);
    if (layout->flags & AV_PIX_FMT_FLAG_PAL) {
        const uint8_t *indices = original->data[0] + (ptrdiff_t)y * original->linesize[0];
        for (int x = 0; x < original->width; x++)
            row[x] = (uint16_t)(((const uint32_t *)original->data[1])[indices[x]] >> 24);
        return 255;
    }
    const int alpha = layout->nb_components - 1;
    const AVComponentDescriptor *own = &layout->comp[alpha];
    const uint8_t *bytes =
        original->data[own->plane] + (ptrdiff_t)y * original->linesize[own->plane] + own->offset;
    // The usual case, which FFmpeg would take ten times as long for.
    if (own->depth == 8 && own->step == 4)
        for (ptrdiff_t x = 0, width = original->width; x < width; x++)
            row[x] = bytes[4 * x];
    else
        av_read_image_line(row, (const uint8_t **)original->data, original->linesize, layout, 0, y,
                           alpha, original->width, 0);
    return (1 << layout->comp[alpha].depth) - 1;
}

bool lf_frame_is_transparent(const AVFrame *frame)
{
    const AVFrame *original = lf_frame_original(frame);
    const uint64_t flags = original ? av_pix_fmt_desc_get(original->format)->flags : 0;
    if (!original || !(flags & AV_PIX_FMT_FLAG_ALPHA) || (flags & AV_PIX_FMT_FLAG_FLOAT))
        return false;
    uint16_t row[LF_MAX_SIDE];
    bool found = false;
    for (int y = 0; !found && y < original->height; y++) {
        const int opaque = read_alpha(row, original, y);
        for (int x = 0; x < original->width; x++)
            found |= row[x] != opaque;
    }
    return found;
}

AVFrame *lf_frame_flatten(const AVFrame *frame, bool on_white, lf_error *error)
{
    const lf_format format = lf_format_of(frame);
    AVFrame *flat = lf_frame_without_data(frame, error);
    if (flat && av_frame_get_buffer(flat, LF_ROW_ALIGNMENT) < 0) {
        (void)lf_fail_memory(error);
        av_frame_free(&flat);
    }
    uint16_t alpha[LF_MAX_SIDE] = {0};
    for (int plane = 0; flat && plane < format.planes; plane++) {
        const int64_t ground = plane ? format.neutral : on_white ? format.white : format.black;
        for (int y = 0; y < lf_plane_height(&format, plane); y++) {
            const int opaque =
                read_alpha(alpha, lf_frame_original(frame), y << (plane ? format.shift_y : 0));
            for (int x = 0; x < lf_plane_width(&format, plane); x++) {
                const int64_t own = lf_sample(frame, &format, plane, x, y),
                              value = ground + (own - ground) *
                                                   alpha[x << (plane ? format.shift_x : 0)] /
                                                   opaque;
                void *target = lf_sample_address(flat, &format, plane, x, y);
                if (format.sample_size == 1)
                    *(uint8_t *)target = (uint8_t)value;
                else
                    *(uint16_t *)target = (uint16_t)value;
            }
        }
    }
    return flat;
}
