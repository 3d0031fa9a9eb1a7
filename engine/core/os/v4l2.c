#include "core/os/v4l2.h"

#include <fcntl.h>
#include <libavutil/avstring.h>
#include <libavutil/common.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { VIDEO_MAJOR = 81, MOST_VIDEO_DEVICES = 256 };

static const struct {
    const char *name;
    uint32_t code;
    bool compressed, is_raw_yuv;
} formats[] = {
    {"yuv420p", V4L2_PIX_FMT_YUV420, false, true}, {"nv12", V4L2_PIX_FMT_NV12, false, true},
    {"yuyv422", V4L2_PIX_FMT_YUYV, false, true},   {"uyvy422", V4L2_PIX_FMT_UYVY, false, true},
    {"rgb24", V4L2_PIX_FMT_RGB24, false, false},   {"bgr24", V4L2_PIX_FMT_BGR24, false, false},
    {"mjpeg", V4L2_PIX_FMT_MJPEG, true, false},    {"mjpeg", V4L2_PIX_FMT_JPEG, true, false},
    {"h264", V4L2_PIX_FMT_H264, true, false},      {"gray", V4L2_PIX_FMT_GREY, false, false},
};

bool lf_is_video_device(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return av_strstart(path, "/dev/video", NULL);
    return S_ISCHR(status.st_mode) && major(status.st_rdev) == VIDEO_MAJOR;
}

bool lf_video_device_path(int index, char path[32])
{
    snprintf(path, 32, "/dev/video%d", index);
    return index < MOST_VIDEO_DEVICES;
}

static AVRational rate_of(struct v4l2_fract interval)
{
    return (AVRational){(int)interval.denominator, (int)interval.numerator};
}

static bool add_rates(lf_camera *camera, int fd, uint32_t code, lf_camera_mode mode,
                      lf_camera_mode wish, lf_error *error)
{
    struct v4l2_frmivalenum interval = {
        .pixel_format = code, .width = (uint32_t)mode.width, .height = (uint32_t)mode.height};
    mode.fps = wish.fps.num ? wish.fps : (AVRational){30, 1};
    for (; ioctl(fd, VIDIOC_ENUM_FRAMEINTERVALS, &interval) == 0; interval.index++) {
        if (interval.type != V4L2_FRMIVAL_TYPE_DISCRETE) {
            const AVRational fastest = rate_of(interval.stepwise.min),
                             slowest = rate_of(interval.stepwise.max);
            mode.fps = av_cmp_q(mode.fps, fastest) > 0   ? fastest
                       : av_cmp_q(mode.fps, slowest) < 0 ? slowest
                                                         : mode.fps;
            break;
        }
        mode.fps = rate_of(interval.discrete);
        if (!lf_list_push(&camera->modes, mode, error))
            return false;
    }
    return interval.index > 0 || lf_list_push(&camera->modes, mode, error);
}

// The length of the range that is nearest to `wanted`, rounded down to a step.
static int length_in_range(int wanted, uint32_t least, uint32_t most, uint32_t step)
{
    const uint32_t length = FFMAX(FFMIN((uint32_t)wanted, most), least);
    return (int)(length - (length - least) % FFMAX(step, 1));
}

static bool add_sizes(lf_camera *camera, int fd, int format, lf_camera_mode wish, lf_error *error)
{
    const int sizes[][2] = {
        {1920, 1080}, {1280, 720}, {640, 480}, {320, 240}, {wish.width, wish.height}};
    const uint32_t code = formats[format].code;
    lf_camera_mode mode = {.format = formats[format].name,
                           .compressed = formats[format].compressed};
    struct v4l2_frmsizeenum size = {.pixel_format = code};
    const struct v4l2_frmsize_stepwise *range = &size.stepwise;
    bool ok = true;
    for (; ok && ioctl(fd, VIDIOC_ENUM_FRAMESIZES, &size) == 0; size.index++) {
        const bool discrete = size.type == V4L2_FRMSIZE_TYPE_DISCRETE;
        for (int i = 0; ok && i < (discrete ? 1 : LF_COUNT(sizes)) && sizes[i][0]; i++) {
            mode.width = discrete ? (int)size.discrete.width
                                  : length_in_range(sizes[i][0], range->min_width, range->max_width,
                                                    range->step_width);
            mode.height = discrete ? (int)size.discrete.height
                                   : length_in_range(sizes[i][1], range->min_height,
                                                     range->max_height, range->step_height);
            ok = add_rates(camera, fd, code, mode, wish, error);
        }
    }
    return ok;
}

static uint32_t capture_type(const lf_camera *camera)
{
    return camera->is_multi_planar ? V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE
                                   : V4L2_BUF_TYPE_VIDEO_CAPTURE;
}

bool lf_camera_list_modes(int fd, lf_camera *camera, lf_camera_mode wish, lf_error *error)
{
    for (int format = 0; format < LF_COUNT(formats); format++) {
        struct v4l2_fmtdesc offered = {.type = capture_type(camera)};
        for (; ioctl(fd, VIDIOC_ENUM_FMT, &offered) == 0; offered.index++)
            if (offered.pixelformat == formats[format].code &&
                !add_sizes(camera, fd, format, wish, error))
                return false;
    }
    return true;
}

void lf_camera_identify(int fd, lf_camera *camera)
{
    struct v4l2_capability device = {0};
    ioctl(fd, VIDIOC_QUERYCAP, &device);
    const uint32_t abilities =
        device.capabilities & V4L2_CAP_DEVICE_CAPS ? device.device_caps : device.capabilities;
    memcpy(camera->name, device.card, sizeof device.card);
    camera->is_multi_planar =
        (abilities & V4L2_CAP_VIDEO_CAPTURE_MPLANE) && !(abilities & V4L2_CAP_VIDEO_CAPTURE);
    camera->gives_video = (abilities & V4L2_CAP_VIDEO_CAPTURE) || camera->is_multi_planar;
    camera->takes_video = abilities & V4L2_CAP_VIDEO_OUTPUT;
}

lf_camera_colors lf_camera_query_colors(const char *path)
{
    const int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    lf_camera camera = {0};
    lf_camera_identify(fd, &camera);
    struct v4l2_format format = {.type = capture_type(&camera)};
    const bool known = ioctl(fd, VIDIOC_G_FMT, &format) == 0;
    if (fd >= 0)
        close(fd);
    const struct v4l2_pix_format *plain = &format.fmt.pix;
    const struct v4l2_pix_format_mplane *planar = &format.fmt.pix_mp;
    const uint32_t space = camera.is_multi_planar ? planar->colorspace : plain->colorspace;
    uint32_t matrix = camera.is_multi_planar ? planar->ycbcr_enc : plain->ycbcr_enc;
    uint32_t range = camera.is_multi_planar ? planar->quantization : plain->quantization;
    matrix = matrix ? matrix : V4L2_MAP_YCBCR_ENC_DEFAULT(space);
    range = range ? range : V4L2_MAP_QUANTIZATION_DEFAULT(false, space, matrix);
    // The pixel format is at the same place in both.
    bool is_raw_yuv = false;
    for (int i = 0; i < LF_COUNT(formats); i++)
        is_raw_yuv |= formats[i].code == plain->pixelformat && formats[i].is_raw_yuv;
    return (lf_camera_colors){
        .known = known && is_raw_yuv,
        .matrix = matrix == V4L2_YCBCR_ENC_709 || matrix == V4L2_YCBCR_ENC_XV709 ? AVCOL_SPC_BT709
                  : matrix == V4L2_YCBCR_ENC_BT2020    ? AVCOL_SPC_BT2020_NCL
                  : matrix == V4L2_YCBCR_ENC_SMPTE240M ? AVCOL_SPC_SMPTE240M
                                                       : AVCOL_SPC_SMPTE170M,
        .range = range == V4L2_QUANTIZATION_FULL_RANGE ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG};
}

bool lf_camera_set_output(int fd, lf_camera_mode mode, bool is_bt709, lf_camera_output *given)
{
    const uint32_t width = (uint32_t)mode.width, height = (uint32_t)mode.height;
    struct v4l2_format format = {
        .type = V4L2_BUF_TYPE_VIDEO_OUTPUT,
        .fmt.pix = {.width = width,
                    .height = height,
                    .pixelformat = V4L2_PIX_FMT_YUV420,
                    .field = V4L2_FIELD_NONE,
                    .bytesperline = width,
                    .sizeimage = width * height / 2 * 3,
                    .colorspace = is_bt709 ? V4L2_COLORSPACE_REC709 : V4L2_COLORSPACE_SMPTE170M}};
    if (ioctl(fd, VIDIOC_S_FMT, &format) != 0)
        return false;
    const struct v4l2_pix_format *taken = &format.fmt.pix;
    *given = (lf_camera_output){taken->width == width && taken->height == height &&
                                    taken->pixelformat == V4L2_PIX_FMT_YUV420,
                                (int)taken->width, (int)taken->height,
                                (int)FFMAX(taken->bytesperline, width), taken->pixelformat};
    // The rate is only what the device tells its readers, so a refusal does no harm.
    struct v4l2_streamparm timing = {
        .type = format.type,
        .parm.output.timeperframe = {(uint32_t)mode.fps.den, (uint32_t)mode.fps.num}};
    if (given->is_as_asked)
        ioctl(fd, VIDIOC_S_PARM, &timing);
    return true;
}
