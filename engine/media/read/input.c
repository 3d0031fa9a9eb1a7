#include "media/read/input.h"

#include "core/clock.h"
#include "frame/format.h"
#include "media/read/image_header.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libavdevice/version.h>
#include <libavutil/avstring.h>
#include <libavutil/time.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum { IO_BUFFER_SIZE = 1 << 16, MOST_PROBED_PIXELS = 1 << 26, MOST_PHOTO_BYTES = 1 << 30 };

bool lf_input_is_cancelled(const lf_input *self)
{
    return self->stopped || (self->cancel && *self->cancel);
}

static int should_give_up(void *opaque)
{
    lf_input *self = opaque;
    self->timed_out |= (self->is_network || self->is_live) && lf_now_ms() > self->deadline_ms;
    return lf_input_is_cancelled(self) || self->timed_out;
}

static void start_waiting(lf_input *self)
{
    self->deadline_ms = lf_now_ms() + 1000.0 * LF_STALL_SECONDS;
}

// FFmpeg's own pipe reader blocks where nothing can interrupt it.
static int read_pipe(void *opaque, uint8_t *buffer, int size)
{
    lf_input *self = opaque;
    struct pollfd waiting = {.fd = self->pipe, .events = POLLIN};
    while (poll(&waiting, 1, 50) <= 0)
        if (lf_input_is_cancelled(self))
            return AVERROR_EXIT;
    const ssize_t count = read(self->pipe, buffer, (size_t)size);
    return count > 0 ? (int)count : count == 0 ? AVERROR_EOF : AVERROR(errno);
}

static int read_memory(void *opaque, uint8_t *buffer, int size)
{
    lf_input *self = opaque;
    if (self->position >= self->options.size)
        return AVERROR_EOF;
    const size_t count = FFMIN((size_t)size, self->options.size - self->position);
    memcpy(buffer, self->options.data + self->position, count);
    self->position += count;
    return (int)count;
}

static int64_t seek_memory(void *opaque, int64_t offset, int whence)
{
    lf_input *self = opaque;
    if (whence == AVSEEK_SIZE)
        return (int64_t)self->options.size;
    self->position = (size_t)offset;
    return offset;
}

static bool use_own_io(lf_input *self, lf_error *error)
{
    const bool in_memory = self->options.data != NULL;
    uint8_t *buffer = av_malloc(IO_BUFFER_SIZE);
    self->own_io = buffer ? avio_alloc_context(buffer, IO_BUFFER_SIZE, 0, self,
                                               in_memory ? read_memory : read_pipe, NULL,
                                               in_memory ? seek_memory : NULL)
                          : NULL;
    self->container->pb = self->own_io;
    if (!self->own_io)
        av_free(buffer);
    return self->own_io || lf_fail_memory(error);
}

static void request_mode(AVDictionary **settings, lf_camera_mode mode)
{
    if (mode.format)
        av_dict_set(settings, "input_format", mode.format, 0);
    if (mode.width)
        av_dict_set(settings, "video_size", av_asprintf("%dx%d", mode.width, mode.height),
                    AV_DICT_DONT_STRDUP_VAL);
    if (mode.fps.num)
        av_dict_set(settings, "framerate", av_asprintf("%d/%d", mode.fps.num, mode.fps.den),
                    AV_DICT_DONT_STRDUP_VAL);
}

static bool prepare_local(lf_input *self, const struct stat *status, AVDictionary **settings,
                          lf_error *error)
{
    const char *path = self->options.path;
    // Playlists can name other inputs; a local one must not reach the network that way.
    av_dict_set(settings, "protocol_whitelist", "file,crypto,data", 0);
    if (self->options.data)
        return use_own_io(self, error);
    if (strcmp(path, "-") == 0 || (status && S_ISFIFO(status->st_mode))) {
        self->pipe = strcmp(path, "-") == 0 ? dup(STDIN_FILENO)
                                            : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        return self->pipe >= 0 ? use_own_io(self, error)
                               : lf_fail_av(error, AVERROR(errno), "cannot open %s", path);
    }
    if (status && S_ISREG(status->st_mode) && status->st_size == 0)
        return lf_fail(error, "%s is empty", path);
    if (status)
        av_dict_set(settings, "pattern_type", "none", 0);
    return true;
}

static bool is_device(const AVInputFormat *format)
{
    return format && format->priv_class && AV_IS_INPUT_DEVICE(format->priv_class->category);
}

// Null leaves it to probing.
static const char *format_name(const lf_input_options *options)
{
    return options->format                                       ? options->format
           : !options->data && lf_is_video_device(options->path) ? "v4l2"
                                                                 : NULL;
}

// libavdevice brings SDL, X11 and sound along, which a user of the library mostly does not need.
static void register_devices(void)
{
    void *library = dlopen("libavdevice.so." AV_STRINGIFY(LIBAVDEVICE_VERSION_MAJOR), RTLD_LAZY);
    void (*register_all)(void) = library ? dlsym(library, "avdevice_register_all") : NULL;
    if (register_all)
        register_all();
}

static const AVInputFormat *find_format(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (name)
        pthread_once(&once, register_devices);
    return name ? av_find_input_format(name) : NULL;
}

bool lf_input_is_captured(const lf_input_options *options)
{
    const AVInputFormat *format = find_format(format_name(options));
    return is_device(format) && strcmp(format->name, "lavfi") != 0;
}

static AVRational picture_rate(const lf_input *self)
{
    return self->options.fps.num ? self->options.fps : (AVRational){25, 1};
}

int lf_input_picture_at(const lf_input *input, double seconds)
{
    return (int)av_clipd(seconds * av_q2d(picture_rate(input)) + 1e-3, 0,
                         FFMAX(input->sequence.count - 1, 0));
}

// What it reads stays in the buffer, so even a pipe can go back to its start.
static bool begins_as_heif(AVIOContext *io)
{
    uint8_t start[256];
    int size = avio_read(io, start, 8);
    if (size == 8 && memcmp(start + 4, "ftyp", 4) == 0) {
        const int more = avio_read(io, start + size, (int)sizeof start - size);
        size += FFMAX(more, 0);
    }
    avio_seek(io, 0, SEEK_SET);
    return size > 0 && lf_image_header_of(start, (size_t)size).is_heif;
}

static int open_file(lf_input *self, const char *path, AVIOContext **io)
{
    char *url = av_asprintf("%s%s", self->is_network ? "" : "file:", path);
    const AVIOInterruptCB interrupt = {should_give_up, self};
    start_waiting(self);
    const int status =
        url ? avio_open2(io, url, AVIO_FLAG_READ, &interrupt, NULL) : AVERROR(ENOMEM);
    av_free(url);
    return status;
}

static int read_whole(lf_input *self, AVIOContext *io, AVPacket *packet)
{
    int status = 0;
    while (status >= 0 && packet->size < MOST_PHOTO_BYTES && !avio_feof(io)) {
        start_waiting(self);
        status = av_append_packet(io, packet, IO_BUFFER_SIZE + packet->size / 8);
    }
    return io->error < 0                      ? io->error
           : packet->size >= MOST_PHOTO_BYTES ? AVERROR(EFBIG)
           : status == AVERROR_EOF            ? 0
                                              : status;
}

static int read_photo(lf_input *self, AVPacket *packet)
{
    const int index = self->next_photo;
    if (index >= FFMAX(self->sequence.count, 1))
        return AVERROR_EOF;
    AVIOContext *io = NULL;
    int status = index == 0 ? av_packet_ref(packet, self->first_photo)
                            : open_file(self, self->sequence.items[index].path, &io);
    if (io)
        status = read_whole(self, io, packet);
    avio_closep(&io);
    packet->pts = packet->dts = self->next_photo++;
    packet->duration = 1;
    packet->pos = -1;
    packet->flags = AV_PKT_FLAG_KEY; // the short read at the file's end has marked it as corrupt
    return status;
}

// Replaces the container with one that describes the photos as FFmpeg does other pictures.
static int describe_photos(lf_input *self)
{
    if (self->container && self->container->pb == self->own_io)
        self->container->pb = NULL;
    avformat_close_input(&self->container);
    AVFormatContext *container = self->container = avformat_alloc_context();
    AVStream *stream = container ? avformat_new_stream(container, NULL) : NULL;
    if (!stream)
        return AVERROR(ENOMEM);
    container->iformat = av_find_input_format("image2");
    stream->codecpar->codec_type = AVMEDIA_TYPE_VIDEO;
    stream->r_frame_rate = stream->avg_frame_rate = picture_rate(self);
    stream->time_base = av_inv_q(stream->r_frame_rate);
    stream->duration = stream->nb_frames = FFMAX(self->sequence.count, 1);
    container->start_time = stream->start_time = 0;
    container->duration = av_rescale_q(stream->duration, stream->time_base, AV_TIME_BASE_Q);
    return 0;
}

// Sets `is_heif` and opens the input if it is such a photo. Any other is left to FFmpeg, which also
// explains what cannot be opened.
static int try_heif(lf_input *self, const char *path)
{
    AVIOContext *file = NULL;
    if (self->options.format || (!self->own_io && open_file(self, path, &file) < 0))
        return 0;
    AVIOContext *io = file ? file : self->own_io;
    int status = 0;
    self->is_heif = begins_as_heif(io);
    if (self->is_heif) {
        self->first_photo = av_packet_alloc();
        status = self->first_photo ? read_whole(self, io, self->first_photo) : AVERROR(ENOMEM);
    }
    avio_closep(&file);
    return self->is_heif && status >= 0 ? describe_photos(self) : status;
}

// A server may answer only once, so it is asked again only after FFmpeg has failed or seen a photo.
static bool may_serve_heif(const lf_input *self, int status)
{
    const AVDictionaryEntry *brands =
        status < 0 ? NULL : av_dict_get(self->container->metadata, "compatible_brands", NULL, 0);
    return self->is_network && !self->is_live &&
           (status == AVERROR_INVALIDDATA || status == AVERROR_PATCHWELCOME ||
            (brands && strstr(brands->value, "mif")));
}

// FFmpeg looks for the first picture only among the numbers 0 to 4, and stops at a gap.
static bool prepare_sequence(lf_input *self, const AVInputFormat **format, AVDictionary **settings,
                             lf_error *error)
{
    lf_sequence *files = &self->sequence;
    if (!lf_sequence_list(lf_input_local_path(self->options.path), files, error) ||
        !lf_sequence_check(files, error))
        return false;
    const int status = files->count > 0 ? try_heif(self, files->items[0].path) : 0;
    if (self->is_heif)
        return status >= 0 || lf_fail_av(error, status, "cannot read %s", files->items[0].path);
    if (!lf_sequence_first_gap(files)) {
        if (files->count > 0)
            av_dict_set_int(settings, "start_number", files->items[0].number, 0);
        return true;
    }
    const AVRational rate = picture_rate(self);
    self->options.data = self->script = lf_sequence_script(files, rate.num, rate.den, error);
    self->options.size = self->script ? strlen(self->script) : 0;
    *format = av_find_input_format("concat");
    av_dict_set(settings, "safe", "0", 0);
    return self->script != NULL;
}

static bool open_container(lf_input *self, const AVInputFormat *format, AVDictionary **settings,
                           lf_error *error)
{
    const char *path = self->options.path;
    struct stat status;
    const bool exists = !self->options.data && stat(path, &status) == 0;
    lf_camera_mode mode = {
        .width = self->options.width, .height = self->options.height, .fps = self->options.fps};
    self->is_network =
        !exists && !is_device(format) && strstr(path, "://") && !av_strstart(path, "file:", NULL);
    if ((self->is_camera && !lf_camera_choose_mode(path, mode, &mode, error)) ||
        (!exists && !self->is_network && !self->options.data && !is_device(format) &&
         !prepare_sequence(self, &format, settings, error)))
        return false;
    request_mode(settings, mode);
    const bool local = !self->is_network && !is_device(format);
    if (local && !prepare_local(self, exists ? &status : NULL, settings, error))
        return false;
    if (self->is_network)
        self->is_live = av_match_name(avio_find_protocol_name(path), "rtmp,rtmps,rtp,udp,srt") ||
                        av_strstart(path, "rtsp", NULL);
    else
        self->is_live = lf_input_is_captured(&self->options);
    if (self->is_camera)
        self->container->flags |= AVFMT_FLAG_NONBLOCK;
    const char *name = self->script ? "script" : local ? lf_input_local_path(path) : path;
    struct stat file;
    const bool can_peek = self->own_io || (stat(name, &file) == 0 && S_ISREG(file.st_mode));
    int result = local && can_peek && !self->is_heif ? try_heif(self, name) : 0;
    if (!self->is_heif) {
        char *url = av_asprintf("%s%s", local ? "file:" : "", name);
        start_waiting(self);
        result =
            url ? avformat_open_input(&self->container, url, format, settings) : AVERROR(ENOMEM);
        av_free(url);
    }
    if (may_serve_heif(self, result)) {
        const int second = try_heif(self, name);
        result = self->is_heif ? second : result;
    }
    if (result < 0)
        lf_input_explain(self, result, error);
    return result >= 0;
}

// Probing decodes a little, which must not allocate what the size limit is there to refuse.
static bool probe_streams(lf_input *self, lf_error *error)
{
    const unsigned count = self->container->nb_streams;
    AVDictionary **settings = lf_alloc(count, sizeof(AVDictionary *), error);
    if (!settings)
        return false;
    for (unsigned i = 0; i < count; i++)
        av_dict_set_int(&settings[i], "max_pixels", MOST_PROBED_PIXELS, 0);
    start_waiting(self);
    avformat_find_stream_info(self->container, settings);
    for (unsigned i = 0; i < count; i++)
        av_dict_free(&settings[i]);
    free(settings);
    if (should_give_up(self))
        lf_input_explain(self, AVERROR_EXIT, error);
    return !should_give_up(self);
}

bool lf_input_open(lf_input *input, const lf_input_options *options, const atomic_bool *cancel,
                   lf_error *error)
{
    *input = (lf_input){.options = *options, .cancel = cancel, .pipe = -1};
    const char *name = format_name(options);
    const AVInputFormat *format = find_format(name);
    if (name && !format)
        return lf_fail_usage(
            error, "this FFmpeg has no input format '%s'; 'ffmpeg -demuxers' lists them", name);
    input->is_camera = format && av_match_name("v4l2", format->name);
    input->container = avformat_alloc_context();
    if (!input->container)
        return lf_fail_memory(error);
    input->container->interrupt_callback = (AVIOInterruptCB){should_give_up, input};
    AVDictionary *settings = NULL;
    const bool opened = open_container(input, format, &settings, error);
    // What is left of the settings was of no use to the format.
    input->ignores_size = av_dict_get(settings, "video_size", NULL, 0);
    input->ignores_rate =
        av_dict_get(settings, "framerate", NULL, 0) && !input->script && !input->is_heif;
    av_dict_free(&settings);
    if (opened && input->is_camera)
        input->camera_colors = lf_camera_query_colors(options->path);
    // A device describes itself; probing would only leave stale frames behind.
    return opened && (is_device(format) || input->is_heif || probe_streams(input, error));
}

void lf_input_close(lf_input *input)
{
    // No demuxer was opened for photos, so none must be closed.
    if (input->is_heif && input->container && !input->container->priv_data)
        input->container->iformat = NULL;
    avformat_close_input(&input->container);
    if (input->own_io)
        av_freep(&input->own_io->buffer);
    avio_context_free(&input->own_io);
    lf_sequence_free(&input->sequence);
    av_freep(&input->script);
    av_packet_free(&input->first_photo);
    if (input->pipe >= 0)
        close(input->pipe);
    input->pipe = -1;
}

int lf_input_read(lf_input *input, AVPacket *packet)
{
    start_waiting(input);
    while (!should_give_up(input)) {
        const int status =
            input->is_heif ? read_photo(input, packet) : av_read_frame(input->container, packet);
        // Demuxers take a connection that breaks for the end of the file.
        const AVIOContext *io = input->container->pb;
        const bool is_broken = input->is_network && io && io->error < 0 && io->error != AVERROR_EOF;
        if (status >= 0)
            return status;
        if (status != AVERROR(EAGAIN) && !should_give_up(input))
            return is_broken ? AVERROR(EIO) : status;
        av_usleep(1000);
    }
    return lf_input_is_cancelled(input) ? AVERROR_EXIT : AVERROR(ETIMEDOUT);
}

const char *lf_input_local_path(const char *name)
{
    const char *path = name;
    if (access(name, F_OK) != 0)
        av_strstart(name, "file:", &path);
    return path;
}

void lf_input_warn(const lf_input *input, lf_notifier notifier)
{
    const lf_sequence *files = &input->sequence;
    const int gap = lf_sequence_first_gap(files);
    if (gap)
        lf_warn(notifier, "%s has gaps, first after number %d; its %d pictures follow one another",
                input->options.path, files->items[gap - 1].number, files->count);
    if (input->ignores_size)
        lf_warn(notifier, "{{size}} has no effect on %s; {{output_size}} scales",
                lf_input_name(input));
    if (input->ignores_rate)
        lf_warn(notifier, "{{fps}} has no effect on %s, which has its own times",
                lf_input_name(input));
}

const char *lf_input_name(const lf_input *input)
{
    return strcmp(input->options.path, "-") == 0 ? "standard input" : input->options.path;
}

const char *lf_input_name_at(const lf_input *input, double seconds)
{
    return input->sequence.count ? input->sequence.items[lf_input_picture_at(input, seconds)].path
                                 : lf_input_name(input);
}

void lf_input_explain(const lf_input *input, int status, lf_error *error)
{
    const char *path = lf_input_name(input);
    if (lf_input_is_cancelled(input))
        (void)lf_fail(error, "interrupted");
    else if (status == AVERROR(ETIMEDOUT) || input->timed_out)
        (void)lf_fail(error, "%s timed out: nothing came for %d seconds", path, LF_STALL_SECONDS);
    else if (input->is_camera)
        lf_set_camera_error(error, status, path);
    else if (status == AVERROR_INVALIDDATA || status == AVERROR_EOF)
        (void)lf_fail(error, "%s is not a video or an image, or is too damaged to read", path);
    else
        lf_set_av_error(error, status, "cannot read %s", path);
}
