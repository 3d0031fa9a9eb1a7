#include "window/review/previews.h"

#include "media/convert.h"
#include "media/sound/soundtrack.h"
#include "media/timed_frame.h"

#include <libavutil/time.h>

enum {
    LONGEST_SIDE = 192,
    SAMPLES_PER_PEAK = LF_SOUND_RATE / PEAKS_PER_SECOND,
    PEAKS_AT_A_TIME = 3000,
    REST_US = 20000
};

// Up to this many seconds ahead, reading on is quicker than a seek.
static const double near_seconds = 3;

typedef struct {
    lf_source *source;
    lf_soundtrack *sound; // null without any
    lf_item current;
    lf_scaler scaler;
} preview_reader;

static bool read_frame_at(preview_reader *self, double time, lf_error *error)
{
    const double now = self->current.frame ? lf_frame_time(self->current.frame) : -INFINITY;
    time = lf_time_within_frame(time);
    if (!lf_source_describe(self->source)->is_still && (time < now || time > now + near_seconds)) {
        lf_item_free(&self->current);
        self->current = (lf_item){0};
        if (!lf_source_seek(self->source, time, error))
            return false;
    }
    for (;;) {
        const lf_timed_frame shown = self->current.frame ? lf_timed_frame_of(self->current.frame, 0)
                                                         : (lf_timed_frame){.time = -INFINITY};
        lf_item next = {0};
        if (lf_frame_end(&shown) > time || !lf_source_read(self->source, &next, error) ||
            !next.frame)
            return self->current.frame != NULL;
        lf_item_free(&self->current);
        self->current = next;
    }
}

// Null after a failure, which leaves the tile empty.
static AVFrame *read_picture(preview_reader *self, double time, lf_rect area)
{
    lf_error error;
    AVFrame *part = read_frame_at(self, time, &error) ? av_frame_clone(self->current.frame) : NULL,
            *result = av_frame_alloc();
    area = part ? lf_rect_intersect(area, lf_frame_bounds(part)) : (lf_rect){0};
    bool ok = part && result && area.w > 1 && area.h > 1;
    if (ok) {
        const double scale = fmin((double)LONGEST_SIDE / FFMAX(area.w, area.h), 1);
        part->crop_left = (size_t)area.x;
        part->crop_top = (size_t)area.y;
        part->crop_right = (size_t)(part->width - area.x - area.w);
        part->crop_bottom = (size_t)(part->height - area.y - area.h);
        result->width = FFMAX((int)(area.w * scale), 2);
        result->height = FFMAX((int)(area.h * scale), 2);
        result->format = AV_PIX_FMT_RGBA;
        result->color_range = AVCOL_RANGE_JPEG;
        ok = av_frame_apply_cropping(part, AV_FRAME_CROP_UNALIGNED) >= 0 &&
             av_frame_get_buffer(result, 0) >= 0 &&
             lf_scale(&self->scaler, part, result, lf_frame_bounds(result), &error);
    }
    av_frame_free(&part);
    if (!ok)
        av_frame_free(&result);
    return result;
}

// The earliest of those that are still on screen. Returns false if there is none.
static bool read_next_picture(previews *self, preview_reader *reader)
{
    preview *next = NULL;
    pthread_mutex_lock(&self->lock);
    for (preview *each = self->pictures; each < self->pictures + PREVIEW_COUNT; each++)
        if (each->state == PREVIEW_WANTED && each->drawing >= self->drawing - 1 &&
            (!next || each->time < next->time))
            next = each;
    if (next)
        next->state = PREVIEW_READING;
    pthread_mutex_unlock(&self->lock);
    if (!next)
        return false;
    AVFrame *pixels = read_picture(reader, next->time, next->area);
    pthread_mutex_lock(&self->lock);
    next->pixels = pixels;
    next->state = PREVIEW_DONE;
    pthread_mutex_unlock(&self->lock);
    return true;
}

static bool read_next_peaks(previews *self, const preview_reader *reader)
{
    const int first = self->peaks_read,
              end = reader->sound ? FFMIN(first + PEAKS_AT_A_TIME, self->peak_count) : first;
    for (int i = first; i < end; i++) {
        lf_sound_sample samples[SAMPLES_PER_PEAK];
        int peak = 0;
        lf_soundtrack_read(reader->sound, (int64_t)i * SAMPLES_PER_PEAK, samples, SAMPLES_PER_PEAK);
        for (int k = 0; k < SAMPLES_PER_PEAK; k++)
            peak = FFMAX3(peak, abs(samples[k].left), abs(samples[k].right));
        self->peaks[i] = av_clip_uint8(peak >> 7);
    }
    self->peaks_read = end;
    return end > first;
}

static bool read_all(void *argument, lf_error *error)
{
    previews *self = argument;
    preview_reader reader = {.source = lf_source_open(&self->source, error)};
    if (!reader.source)
        return false;
    if (self->peaks)
        reader.sound =
            lf_soundtrack_open(&self->source.input, lf_source_describe(reader.source), error);
    while (!self->task.cancel) {
        const bool has_picture = read_next_picture(self, &reader);
        if (read_next_peaks(self, &reader) || has_picture)
            self->has_news = true;
        else
            av_usleep(REST_US);
    }
    lf_scaler_free(&reader.scaler);
    lf_item_free(&reader.current);
    lf_soundtrack_close(&reader.sound);
    lf_source_close(&reader.source);
    return true;
}

// After a failure, the review goes on without them.
static void open_previews(previews *self, const input_view *input)
{
    lf_error error;
    const lf_source_options *given = &input->source;
    self->source = (lf_source_options){given->input,          .stream = given->stream,
                                       .start = given->start, .deinterlace = given->deinterlace,
                                       .threads = 1,          .cancel = &self->task.cancel};
    pthread_mutex_init(&self->lock, NULL);
    const int count =
        input->has_sound ? (int)(fmin(input->sightings.end, 1e6) * PEAKS_PER_SECOND) : 0;
    self->peaks = count > 0 ? lf_alloc((size_t)count, 1, &error) : NULL;
    self->peak_count = self->peaks ? count : 0;
    task_start(&self->task, read_all, self, &error);
}

static void upload(preview *own)
{
    glGenTextures(1, &own->texture);
    glBindTexture(GL_TEXTURE_2D, own->texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, own->pixels->linesize[0] / 4);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, own->pixels->width, own->pixels->height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, own->pixels->data[0]);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
    av_frame_free(&own->pixels);
}

void previews_begin_drawing(previews *self, const input_view *input)
{
    if (!self->source.input.path)
        open_previews(self, input);
    self->has_news = false;
    pthread_mutex_lock(&self->lock);
    self->drawing++;
    for (preview *each = self->pictures; each < self->pictures + PREVIEW_COUNT; each++)
        if (each->pixels)
            upload(each);
    pthread_mutex_unlock(&self->lock);
}

static void clear(preview *own)
{
    if (own->texture)
        glDeleteTextures(1, &own->texture);
    av_frame_free(&own->pixels);
}

void previews_close(previews *self)
{
    task_stop(&self->task);
    for (int i = 0; i < PREVIEW_COUNT; i++)
        clear(&self->pictures[i]);
    free(self->peaks);
    *self = (previews){0};
}

GLuint previews_get(previews *self, double time, lf_rect area)
{
    if (!self->source.input.path)
        return 0;
    preview *found = NULL, *oldest = NULL;
    pthread_mutex_lock(&self->lock);
    for (preview *each = self->pictures; !found && each < self->pictures + PREVIEW_COUNT; each++) {
        if (each->state && each->time == time && lf_rect_equal(each->area, area))
            found = each;
        else if (each->state != PREVIEW_READING &&
                 each->drawing < (oldest ? oldest->drawing : self->drawing))
            oldest = each;
    }
    if (!found && oldest) {
        clear(oldest);
        *(found = oldest) = (preview){PREVIEW_WANTED, time, .area = area};
    }
    if (found)
        found->drawing = self->drawing;
    pthread_mutex_unlock(&self->lock);
    return found ? found->texture : 0;
}

float previews_peak(const previews *self, double start, double end)
{
    const int last = FFMIN((int)(end * PEAKS_PER_SECOND), self->peaks_read - 1);
    int peak = 0;
    for (int i = FFMAX((int)(start * PEAKS_PER_SECOND), 0); i <= last; i++)
        peak = FFMAX(peak, self->peaks[i]);
    return (float)peak / 255;
}

bool previews_have_news(const previews *self)
{
    return self->has_news;
}
