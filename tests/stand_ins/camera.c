// Preloaded, this answers the Video4Linux ioctls for /dev/video77, so that libavdevice's real code
// runs. Like a driver, it fills buffers on time whether or not anyone collects them.
//
// In the folder $CAMERA_FOLDER, it serves frame.jpg as MJPEG, or frame-0.jpg to frame-59.jpg in
// turn. It writes the mode in use to `mode`, and to `started` the microsecond of the first capture.
// While a file named unplugged, busy, forbidden, stepwise, multi-planar, full-709 or garbled is
// there, the camera is that.
// A YUYV frame's luma is 16 plus its number modulo 200.
//
// It has a microphone too, which answers for ALSA's device `null`. That hears a tone during the
// first tenth of each half second from the first capture on. Its clock runs at the share of its
// stated rate that is in the file `microphone-speed`.
#include "devices.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { BUFFERS = 32, BUFFER_SIZE = 1 << 22, NUMBERED_FRAMES = 60 };

typedef struct {
    uint32_t format, width, height, fps;
} mode;

static const mode modes[] = {
    {V4L2_PIX_FMT_YUYV, 320, 240, 30},   {V4L2_PIX_FMT_YUYV, 640, 480, 30},
    {V4L2_PIX_FMT_YUYV, 1920, 1080, 5},  {V4L2_PIX_FMT_MJPEG, 640, 480, 30},
    {V4L2_PIX_FMT_MJPEG, 1280, 720, 30}, {V4L2_PIX_FMT_MJPEG, 2560, 1440, 30},
};
#define EACH_MODE(m) \
    for (const mode *(m) = modes; (m) < modes + sizeof modes / sizeof *modes; (m)++)

static struct {
    const mode *mode;
    mode stepwise;
    _Atomic bool queued[BUFFERS];
    int64_t start_us, sequence;
} camera = {.mode = modes};

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int open_any(const char *path, int flags, va_list rest)
{
    const bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    if (strcmp(path, "/dev/video78") == 0)
        return loopback_open();
    if (strcmp(path, "/dev/video77") != 0)
        return (int)syscall(SYS_openat, AT_FDCWD, path, flags, creates ? va_arg(rest, int) : 0);
    if (is("unplugged") || is("forbidden"))
        return refuse(is("unplugged") ? ENOENT : EACCES);
    const int fd = memfd_create("camera", 0);
    return ftruncate(fd, (off_t)BUFFERS * BUFFER_SIZE) == 0 ? fd : -1;
}

// It may be open several times at once.
static bool is_camera(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink == 0 &&
           status.st_size == (off_t)BUFFERS * BUFFER_SIZE;
}

#define DEFINE_OPEN(name)                           \
    int name(const char *path, int flags, ...)      \
    {                                               \
        va_list rest;                               \
        va_start(rest, flags);                      \
        const int fd = open_any(path, flags, rest); \
        va_end(rest);                               \
        return fd;                                  \
    }
DEFINE_OPEN(open)
DEFINE_OPEN(open64)

static int list_size(struct v4l2_frmsizeenum *size)
{
    if (is("stepwise")) {
        size->type = V4L2_FRMSIZE_TYPE_STEPWISE;
        size->stepwise = (struct v4l2_frmsize_stepwise){32, 1600, 2, 32, 1200, 2};
        return size->index == 0 && size->pixel_format == V4L2_PIX_FMT_YUYV ? 0 : refuse(EINVAL);
    }
    uint32_t index = 0;
    EACH_MODE (m) {
        if (m->format == size->pixel_format && index++ == size->index) {
            size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
            size->discrete = (struct v4l2_frmsize_discrete){m->width, m->height};
            return 0;
        }
    }
    return refuse(EINVAL);
}

static const mode *find_mode(uint32_t format, uint32_t width)
{
    EACH_MODE (m) {
        if (m->format == format && m->width == width)
            return m;
    }
    return modes;
}

static int list_interval(struct v4l2_frmivalenum *interval)
{
    if (is("stepwise")) {
        interval->type = V4L2_FRMIVAL_TYPE_CONTINUOUS;
        interval->stepwise = (struct v4l2_frmival_stepwise){{1, 90}, {1, 1}, {1, 1}};
    } else {
        interval->type = V4L2_FRMIVAL_TYPE_DISCRETE;
        interval->discrete =
            (struct v4l2_fract){1, find_mode(interval->pixel_format, interval->width)->fps};
    }
    return interval->index == 0 ? 0 : refuse(EINVAL);
}

static int describe_rate(struct v4l2_captureparm *capture)
{
    *capture = (struct v4l2_captureparm){.capability = V4L2_CAP_TIMEPERFRAME,
                                         .timeperframe = {1, camera.mode->fps}};
    return 0;
}

static int describe_format(struct v4l2_format *format)
{
    format->fmt.pix = (struct v4l2_pix_format){.width = camera.mode->width,
                                               .height = camera.mode->height,
                                               .pixelformat = camera.mode->format,
                                               .field = V4L2_FIELD_NONE,
                                               .colorspace = V4L2_COLORSPACE_SRGB};
    if (is("full-709")) {
        format->fmt.pix.ycbcr_enc = V4L2_YCBCR_ENC_709;
        format->fmt.pix.quantization = V4L2_QUANTIZATION_FULL_RANGE;
    }
    return 0;
}

static int start_streaming(void)
{
    FILE *file = open_in_folder("mode", "w");
    fprintf(file, "%.4s %ux%u", (const char *)&camera.mode->format, camera.mode->width,
            camera.mode->height);
    camera.start_us = now_us();
    camera.sequence = 0;
    fclose(file);
    file = open_in_folder("started", "w");
    fprintf(file, "%lld", (long long)camera.start_us);
    return fclose(file);
}

static uint32_t fill(uint8_t *bytes)
{
    if (camera.mode->format == V4L2_PIX_FMT_MJPEG) {
        char name[32];
        snprintf(name, sizeof name, "frame-%d.jpg", (int)(camera.sequence % NUMBERED_FRAMES));
        FILE *file = open_in_folder(is(name) ? name : "frame.jpg", "rb");
        const size_t size = fread(bytes, 1, BUFFER_SIZE, file);
        fclose(file);
        return (uint32_t)size;
    }
    const uint32_t size = 2 * camera.mode->width * camera.mode->height;
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(i % 2 ? 128 : 16 + camera.sequence % 200);
    return size;
}

static int dequeue(int fd, struct v4l2_buffer *buffer)
{
    const int64_t due = camera.start_us + camera.sequence * 1000000 / camera.mode->fps;
    const uint32_t index = (uint32_t)(camera.sequence % BUFFERS);
    if (now_us() < due || !camera.queued[index])
        return refuse(EAGAIN);
    uint8_t *bytes =
        mmap(NULL, BUFFER_SIZE, PROT_WRITE, MAP_SHARED, fd, (off_t)index * BUFFER_SIZE);
    buffer->index = index;
    buffer->bytesused = is("garbled") ? 100 : fill(bytes);
    buffer->timestamp = (struct timeval){due / 1000000, due % 1000000};
    camera.queued[index] = false;
    camera.sequence++;
    return munmap(bytes, BUFFER_SIZE);
}

static int answer(int fd, uint32_t request, void *argument)
{
    struct v4l2_buffer *buffer = argument;
    struct v4l2_format *format = argument;
    struct v4l2_fmtdesc *listed = argument;
    struct v4l2_captureparm *capture = &((struct v4l2_streamparm *)argument)->parm.capture;
    switch (request) {
    case VIDIOC_QUERYCAP:
        *(struct v4l2_capability *)argument = (struct v4l2_capability){
            .card = "Stand-in camera",
            .capabilities = V4L2_CAP_STREAMING | (is("multi-planar") ? V4L2_CAP_VIDEO_CAPTURE_MPLANE
                                                                     : V4L2_CAP_VIDEO_CAPTURE)};
        return 0;
    case VIDIOC_ENUM_FMT:
        listed->pixelformat = listed->index ? V4L2_PIX_FMT_MJPEG : V4L2_PIX_FMT_YUYV;
        return listed->index < 2 && V4L2_TYPE_IS_MULTIPLANAR(listed->type) == is("multi-planar")
                   ? 0
                   : refuse(EINVAL);
    case VIDIOC_ENUM_FRAMESIZES:
        return list_size(argument);
    case VIDIOC_ENUM_FRAMEINTERVALS:
        return list_interval(argument);
    case VIDIOC_S_FMT:
        camera.stepwise =
            (mode){V4L2_PIX_FMT_YUYV, format->fmt.pix.width, format->fmt.pix.height, 30};
        camera.mode = is("stepwise")
                          ? &camera.stepwise
                          : find_mode(format->fmt.pix.pixelformat, format->fmt.pix.width);
        return is("busy") ? refuse(EBUSY) : describe_format(format);
    case VIDIOC_G_FMT:
        return describe_format(format);
    case VIDIOC_G_PARM:
        return describe_rate(capture);
    case VIDIOC_S_PARM:
        camera.stepwise.fps = capture->timeperframe.denominator / capture->timeperframe.numerator;
        return describe_rate(capture);
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return 0;
    case VIDIOC_QUERYBUF:
        buffer->length = BUFFER_SIZE;
        buffer->m.offset = buffer->index * BUFFER_SIZE;
        return 0;
    case VIDIOC_QBUF:
        camera.queued[buffer->index] = true;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(fd, buffer);
    case VIDIOC_STREAMON:
        return start_streaming();
    case VIDIOC_G_INPUT:
        *(int *)argument = 0;
        return 0;
    case VIDIOC_S_INPUT:
    case VIDIOC_ENUMINPUT:
    case VIDIOC_STREAMOFF:
        return 0;
    default:
        return refuse(ENOTTY);
    }
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (loopback_owns(fd))
        return loopback_answer((uint32_t)request, argument);
    if (!is_camera(fd))
        return (int)syscall(SYS_ioctl, fd, request, argument);
    return is("unplugged") ? refuse(ENODEV) : answer(fd, (uint32_t)request, argument);
}

enum { SAMPLE_RATE = 48000, PERIOD = 240 };

static struct {
    int64_t start_us, delivered;
    double samples_per_us;
} microphone;

int snd_pcm_hw_params_get_period_size_min(const void *settings, unsigned long *period,
                                          int *rounding)
{
    (void)settings;
    (void)rounding;
    *period = PERIOD;
    microphone.start_us = microphone.delivered = 0;
    return 0;
}

int snd_pcm_delay(void *device, long *waiting)
{
    (void)device;
    *waiting = (long)((double)(now_us() - microphone.start_us) * microphone.samples_per_us) -
               microphone.delivered;
    return 0;
}

static void start_microphone(void)
{
    char speed[32] = "";
    FILE *file = open_in_folder("microphone-speed", "r");
    microphone.samples_per_us = strtod(fgets(speed, sizeof speed, file), NULL) * SAMPLE_RATE / 1e6;
    microphone.start_us = now_us();
    fclose(file);
}

long snd_pcm_readi(void *device, int16_t (*samples)[2], unsigned long count)
{
    if (!microphone.start_us)
        start_microphone();
    for (long waiting; snd_pcm_delay(device, &waiting) == 0 && waiting < (long)count;)
        usleep(1000);
    for (unsigned long i = 0; i < count; i++) {
        const int64_t us = microphone.start_us - camera.start_us +
                           (int64_t)((double)microphone.delivered++ / microphone.samples_per_us);
        samples[i][0] = samples[i][1] = (int16_t)(us % 500000 >= 50000 ? 0
                                                  : us % 1000 < 500    ? 9000
                                                                       : -9000);
    }
    return (long)count;
}
