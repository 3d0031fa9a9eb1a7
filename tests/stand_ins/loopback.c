// /dev/video78, an output device like v4l2loopback's. What is written to it lands in the file
// `fed`, and its format and rate in `fed_format`.
//
// While a file of that name is there, it is `absent`; `taken` by another producer, which makes it a
// capture device; `locked` at 640x480 by a viewer; or wants its rows `padded`.
#include "devices.h"

#include <unistd.h>

static _Atomic ino_t fed_file;

int loopback_open(void)
{
    if (is("absent"))
        return refuse(ENOENT);
    FILE *file = open_in_folder("fed", "ab");
    const int fd = dup(fileno(file));
    fed_file = file_of(fd);
    fclose(file);
    return fd;
}

bool loopback_owns(int fd)
{
    return fed_file && file_of(fd) == fed_file;
}

static int set_format(struct v4l2_format *format)
{
    struct v4l2_pix_format *picture = &format->fmt.pix;
    if (format->type != V4L2_BUF_TYPE_VIDEO_OUTPUT)
        return refuse(EINVAL);
    if (is("locked")) {
        picture->width = 640;
        picture->height = 480;
    }
    picture->bytesperline = picture->width + (is("padded") ? 32 : 0);
    picture->sizeimage = picture->bytesperline * picture->height * 3 / 2;
    FILE *file = open_in_folder("fed_format", "w");
    fprintf(file, "%.4s %ux%u", (const char *)&picture->pixelformat, picture->width,
            picture->height);
    return fclose(file);
}

static int set_rate(const struct v4l2_streamparm *timing)
{
    const struct v4l2_fract interval = timing->parm.output.timeperframe;
    FILE *file = open_in_folder("fed_format", "a");
    fprintf(file, " %g fps", (double)interval.denominator / interval.numerator);
    return fclose(file);
}

int loopback_answer(uint32_t request, void *argument)
{
    switch (request) {
    case VIDIOC_QUERYCAP:
        *(struct v4l2_capability *)argument = (struct v4l2_capability){
            .card = "Stand-in loopback",
            .capabilities = V4L2_CAP_DEVICE_CAPS | V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_OUTPUT,
            .device_caps = is("taken") ? V4L2_CAP_VIDEO_CAPTURE : V4L2_CAP_VIDEO_OUTPUT};
        return 0;
    case VIDIOC_S_FMT:
        return set_format(argument);
    case VIDIOC_S_PARM:
        return set_rate(argument);
    default:
        return refuse(ENOTTY);
    }
}
