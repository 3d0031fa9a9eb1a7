#include "media/camera/virtual_camera.h"

#include "core/clock.h"
#include "core/memory.h"
#include "frame/format.h"
#include "media/camera/camera.h"

#include <errno.h>
#include <fcntl.h>
#include <libavutil/imgutils.h>
#include <libavutil/time.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <unistd.h>

// A longer gap in a file is cut short, so that stopping never has to wait for it.
static const double longest_wait_ms = 1000, most_late_ms = 100;

struct lf_virtual_camera {
    const char *path;
    int fd;
    struct v4l2_pix_format format;
    uint8_t *bytes;
    bool paced;
    double zero_ms; // when the source's time 0 was due
};

static bool fail_device(const lf_virtual_camera *self, int code, lf_error *error)
{
    if (code == ENOENT)
        return lf_fail(error,
                       "there is no %s; 'sudo modprobe v4l2loopback exclusive_caps=1' makes a "
                       "virtual camera, and 'lumafuse devices' lists it",
                       self->path);
    if (code != EBUSY && code != EACCES && code != EPERM && code != ENODEV)
        return lf_fail_av(error, AVERROR(code), "cannot feed %s", self->path);
    lf_set_camera_error(error, AVERROR(code), self->path);
    return false;
}

static bool negotiate(lf_virtual_camera *self, const AVFrame *model, AVRational rate,
                      lf_error *error)
{
    const uint32_t width = (uint32_t)model->width, height = (uint32_t)model->height;
    const bool high_definition = lf_format_of(model).matrix == AVCOL_SPC_BT709;
    const struct v4l2_pix_format wanted = {
        .width = width,
        .height = height,
        .pixelformat = V4L2_PIX_FMT_YUV420,
        .field = V4L2_FIELD_NONE,
        .bytesperline = width,
        .sizeimage = width * height / 2 * 3,
        .colorspace = high_definition ? V4L2_COLORSPACE_REC709 : V4L2_COLORSPACE_SMPTE170M};
    struct v4l2_format format = {.type = V4L2_BUF_TYPE_VIDEO_OUTPUT, .fmt.pix = wanted};
    if (ioctl(self->fd, VIDIOC_S_FMT, &format) != 0)
        return fail_device(self, errno, error);
    const struct v4l2_pix_format *given = &format.fmt.pix;
    if (given->width != width || given->height != height ||
        given->pixelformat != wanted.pixelformat)
        return lf_fail(error,
                       "%s stays at %ux%u %.4s and will not take %ux%u YU12; close the programs "
                       "that show it, or give that size with --output-size",
                       self->path, given->width, given->height, (const char *)&given->pixelformat,
                       width, height);
    self->format = *given;
    self->format.bytesperline = FFMAX(given->bytesperline, width);
    self->format.sizeimage = self->format.bytesperline * height / 2 * 3;
    // Only what the device tells its readers: a refusal does no harm.
    struct v4l2_streamparm timing = {
        .type = format.type, .parm.output.timeperframe = {(uint32_t)rate.den, (uint32_t)rate.num}};
    ioctl(self->fd, VIDIOC_S_PARM, &timing);
    self->bytes = lf_alloc(self->format.sizeimage, 1, error);
    return self->bytes != NULL;
}

lf_virtual_camera *lf_virtual_camera_open(const char *path, const AVFrame *model, AVRational rate,
                                          bool paced, lf_error *error)
{
    lf_virtual_camera *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_virtual_camera){
        .path = path, .fd = open(path, O_RDWR | O_CLOEXEC), .paced = paced, .zero_ms = -INFINITY};
    lf_camera device = {0};
    if (self->fd >= 0)
        lf_camera_identify(self->fd, &device);
    const bool ok =
        self->fd < 0 ? fail_device(self, errno, error)
        : device.takes_video
            ? negotiate(self, model, rate, error)
            : lf_fail(error,
                      "%s takes no video: it is a real camera, or another program feeds "
                      "it; 'lumafuse devices' lists the virtual ones",
                      path);
    if (!ok)
        lf_virtual_camera_close(&self);
    return self;
}

void lf_virtual_camera_close(lf_virtual_camera **camera)
{
    lf_virtual_camera *self = *camera;
    if (!self)
        return;
    if (self->fd >= 0)
        close(self->fd);
    free(self->bytes);
    free(self);
    *camera = NULL;
}

static void wait_until(lf_virtual_camera *self, double seconds)
{
    const double early_ms = self->zero_ms + 1000 * seconds - lf_now_ms();
    av_usleep((unsigned)(1000 * av_clipd(early_ms, 0, longest_wait_ms)));
    if (early_ms < -most_late_ms || early_ms > longest_wait_ms)
        self->zero_ms = lf_now_ms() - 1000 * seconds;
}

bool lf_virtual_camera_write(lf_virtual_camera *camera, const AVFrame *frame, double seconds,
                             lf_error *error)
{
    uint8_t *next = camera->bytes;
    for (int plane = 0; plane < 3; plane++) {
        const int shift = plane > 0, stride = (int)camera->format.bytesperline >> shift;
        av_image_copy_plane(next, stride, frame->data[plane], frame->linesize[plane],
                            frame->width >> shift, frame->height >> shift);
        next += stride * (frame->height >> shift);
    }
    if (camera->paced)
        wait_until(camera, seconds);
    // The device takes each write for one frame.
    const ssize_t written = write(camera->fd, camera->bytes, camera->format.sizeimage);
    return written == camera->format.sizeimage ||
           fail_device(camera, written < 0 ? errno : EMSGSIZE, error);
}
