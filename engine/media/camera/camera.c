#include "media/camera/camera.h"

#include "core/clock.h"
#include "frame/format.h"
#include "media/compat.h"

#include <errno.h>
#include <fcntl.h>
#include <libavutil/avstring.h>
#include <libavutil/imgutils.h>
#include <libavutil/time.h>
#include <unistd.h>

void lf_set_camera_error(lf_error *error, int code, const char *path)
{
    if (code == AVERROR(EBUSY))
        (void)lf_fail(error, "camera %s is busy: another program is using it", path);
    else if (code == AVERROR(EACCES) || code == AVERROR(EPERM))
        (void)lf_fail(error, "no permission to use camera %s: join the 'video' group", path);
    else if (code == AVERROR(ENOENT) || code == AVERROR(ENODEV) || code == AVERROR(ENXIO))
        (void)lf_fail(error, "camera %s is unplugged or does not exist", path);
    else
        lf_set_av_error(error, code, "cannot read camera %s", path);
}

static bool query_for(const char *path, lf_camera_mode wish, lf_camera *camera, lf_error *error)
{
    *camera = (lf_camera){0};
    const int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        lf_set_camera_error(error, AVERROR(errno), path);
        return false;
    }
    lf_camera_identify(fd, camera);
    const bool ok =
        camera->gives_video
            ? lf_camera_list_modes(fd, camera, wish, error)
            : lf_fail(error, "%s does not capture video; 'lumafuse devices' lists the cameras",
                      path);
    close(fd);
    return ok;
}

bool lf_camera_query(const char *path, lf_camera *camera, lf_error *error)
{
    return query_for(path, (lf_camera_mode){0}, camera, error);
}

void lf_camera_tag_frame(const lf_camera_colors *colors, AVFrame *frame)
{
    frame->colorspace = colors->known ? colors->matrix : frame->colorspace;
    frame->color_range = colors->known ? colors->range : frame->color_range;
}

// Modes are compared by these keys in order, and the larger key wins.
typedef struct {
    double keys[5];
} rank;

static rank rank_of(const lf_camera_mode *mode, double wanted_fps)
{
    const double fps = av_q2d(mode->fps), area = (double)mode->width * mode->height;
    const bool fits = mode->width <= 1920 && mode->height <= 1080;
    return (rank){{fits, fps > wanted_fps * 0.98 ? wanted_fps : fps, fits ? area : -area,
                   !mode->compressed, -fabs(fps - wanted_fps)}};
}

static bool is_better(rank a, rank b)
{
    int key = 0;
    while (key + 1 < LF_COUNT(a.keys) && a.keys[key] == b.keys[key])
        key++;
    return a.keys[key] > b.keys[key];
}

const lf_camera_mode *lf_camera_best_mode(const lf_camera *camera, lf_camera_mode wish)
{
    const double fps = wish.fps.num ? av_q2d(wish.fps) : 30;
    const lf_camera_mode *best = NULL;
    for (int i = 0; i < camera->modes.count; i++) {
        const lf_camera_mode *mode = &camera->modes.items[i];
        if ((wish.width && (mode->width != wish.width || mode->height != wish.height)) ||
            (wish.fps.num && fabs(av_q2d(mode->fps) - fps) > fps * 0.02))
            continue;
        if (!best || is_better(rank_of(mode, fps), rank_of(best, fps)))
            best = mode;
    }
    return best;
}

bool lf_camera_choose_mode(const char *path, lf_camera_mode wish, lf_camera_mode *mode,
                           lf_error *error)
{
    lf_camera camera;
    bool ok = query_for(path, wish, &camera, error) &&
              (!camera.is_multi_planar || LF_OPENS_MULTI_PLANAR ||
               lf_fail(error, "camera %s is multi-planar, which takes FFmpeg 7 or later", path));
    const lf_camera_mode *best = lf_camera_best_mode(&camera, wish);
    *mode = best ? *best : wish; // a driver that lists nothing decides for itself
    if (ok && !best && camera.modes.count > 0) {
        char choices[2048] = "", text[64];
        for (int i = 0; i < camera.modes.count; i++) {
            const lf_camera_mode *offered = &camera.modes.items[i];
            snprintf(text, sizeof text, " %dx%d at %.4g fps,", offered->width, offered->height,
                     av_q2d(offered->fps));
            if (!strstr(choices, text))
                av_strlcat(choices, text, sizeof choices);
        }
        ok = lf_fail(error, "camera %s has no such mode; it offers%.*s", path,
                     (int)strlen(choices) - 1, choices);
    }
    free(camera.modes.items);
    return ok;
}

double lf_capture_time(int64_t stamp)
{
    const double now = lf_now_ms(), steady = (double)stamp / 1000;
    const double calendar = now - ((double)av_gettime() / 1000 - steady), plausible_ms = 10000;
    return fabs(now - steady) < plausible_ms     ? steady
           : fabs(now - calendar) < plausible_ms ? calendar
                                                 : NAN;
}

// A longer gap in a file is cut short, so that stopping never has to wait for it.
static const double longest_wait_ms = 1000, most_late_ms = 100;

struct lf_virtual_camera {
    const char *path;
    int fd;
    int stride;
    size_t size; // of a frame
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

static bool negotiate(lf_virtual_camera *self, const AVFrame *prototype, AVRational rate,
                      lf_error *error)
{
    const lf_camera_mode mode = {
        .width = prototype->width, .height = prototype->height, .fps = rate};
    lf_camera_output given;
    if (!lf_camera_set_output(self->fd, mode, lf_format_of(prototype).matrix == AVCOL_SPC_BT709,
                              &given))
        return fail_device(self, errno, error);
    if (!given.is_as_asked)
        return lf_fail(error,
                       "%s stays at %dx%d %.4s and will not take %dx%d YU12; close the programs "
                       "that show it, or give that size with {{output_size}}",
                       self->path, given.width, given.height, (const char *)&given.fourcc,
                       mode.width, mode.height);
    self->stride = given.stride;
    self->size = (size_t)given.stride * (size_t)given.height / 2 * 3;
    self->bytes = lf_alloc(self->size, 1, error);
    return self->bytes != NULL;
}

lf_virtual_camera *lf_virtual_camera_open(const char *path, const AVFrame *prototype,
                                          AVRational rate, bool paced, lf_error *error)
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
            ? negotiate(self, prototype, rate, error)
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
        const int shift = plane > 0, stride = camera->stride >> shift;
        av_image_copy_plane(next, stride, frame->data[plane], frame->linesize[plane],
                            frame->width >> shift, frame->height >> shift);
        next += stride * (frame->height >> shift);
    }
    if (camera->paced)
        wait_until(camera, seconds);
    // The device takes each write for one frame.
    const ssize_t written = write(camera->fd, camera->bytes, camera->size);
    return written == (ssize_t)camera->size ||
           fail_device(camera, written < 0 ? errno : EMSGSIZE, error);
}
