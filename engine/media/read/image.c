#include "media/read/image.h"

#include "media/original.h"

#include <errno.h>
#include <sys/stat.h>

AVFrame *lf_read_still(lf_source_options options, lf_error *error)
{
    options.strictness = LF_READ_UNDAMAGED;
    lf_source *source = lf_source_open(&options, error);
    lf_item first = {0}, second = {0};
    const bool ok =
        source && lf_source_read(source, &first, error) && lf_source_read(source, &second, error) &&
        (!second.frame || lf_fail(error, "%s moves; a template or a filter takes a still picture",
                                  options.input.path));
    if (!ok)
        lf_item_free(&first);
    lf_item_free(&second);
    lf_source_close(&source);
    return first.frame;
}

AVFrame *lf_load_image(const char *path, lf_error *error)
{
    // A source would also open a URL, a device or a pipe, and wait for it.
    struct stat status;
    if (stat(path, &status) != 0) {
        lf_set_av_error(error, AVERROR(errno), "cannot read %s", path);
        return NULL;
    }
    const lf_source_options options = {.input.path = path, .most_pixels = LF_MAX_IMAGE_PIXELS};
    AVFrame *still = S_ISREG(status.st_mode) || lf_fail(error, "%s is not a file", path)
                         ? lf_read_still(options, error)
                         : NULL;
    if (!still)
        return NULL;
    const AVFrame *original = lf_frame_original(still);
    lf_scaler scaler = {0};
    AVFrame *image = lf_convert(&scaler, original ? original : still, AV_PIX_FMT_RGBA, error);
    if (image)
        av_buffer_unref(&image->opaque_ref);
    lf_scaler_free(&scaler);
    av_frame_free(&still);
    return image;
}

AVFrame *lf_new_image(int width, int height, lf_error *error)
{
    if (FFMAX(width, height) > LF_MAX_SIDE || (int64_t)width * height > LF_MAX_IMAGE_PIXELS) {
        (void)lf_fail(error, "a picture of %dx%d is beyond the limit of %d a side and %d pixels",
                      width, height, LF_MAX_SIDE, LF_MAX_IMAGE_PIXELS);
        return NULL;
    }
    AVFrame *image = av_frame_alloc();
    if (image) {
        image->format = AV_PIX_FMT_RGBA;
        image->width = width;
        image->height = height;
    }
    if (!image || av_frame_get_buffer(image, 0) < 0) {
        (void)lf_fail_memory(error);
        av_frame_free(&image);
    }
    return image;
}
