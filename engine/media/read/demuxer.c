#include "media/read/demuxer.h"

#include "media/read/ending.h"

#include <float.h>
#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>

static int64_t stream_rank(const AVStream *stream)
{
    const int64_t area = (int64_t)stream->codecpar->width * stream->codecpar->height;
    return (int64_t)(stream->nb_frames != 1) << 41 |
           (int64_t) !!(stream->disposition & AV_DISPOSITION_DEFAULT) << 40 | area;
}

// Writes their numbers, and returns their count.
static int list_videos(const AVFormatContext *container, char *numbers, size_t size)
{
    int count = 0;
    for (unsigned i = 0; i < container->nb_streams; i++)
        if (container->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
            av_strlcatf(numbers, size, "%s%u", count++ ? ", " : "", i);
    return count;
}

bool lf_check_only_video(const lf_input *input, lf_error *error)
{
    char choices[256] = "";
    return list_videos(input->container, choices, sizeof choices) < 2 ||
           lf_fail(error,
                   "%s has several videos or cover pictures, and a run reads only one; name each "
                   "of the streams %s in turn with {{stream}}",
                   lf_input_name(input), choices);
}

AVStream *lf_choose_video(const lf_input *input, int wanted, lf_error *error)
{
    const AVFormatContext *container = input->container;
    AVStream *chosen = NULL;
    char choices[256] = "";
    for (unsigned i = 0; i < container->nb_streams; i++) {
        AVStream *stream = container->streams[i];
        if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO)
            continue;
        if (wanted ? wanted == (int)i + 1
                   : !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC) &&
                         (!chosen || stream_rank(stream) > stream_rank(chosen)))
            chosen = stream;
    }
    // FFmpeg would draw any text file as a terminal.
    if (chosen && chosen->codecpar->codec_id != AV_CODEC_ID_ANSI)
        return chosen;
    if (!chosen && wanted && list_videos(container, choices, sizeof choices))
        (void)lf_fail_usage(error, "stream %d of %s is not video; its video streams are: %s",
                            wanted - 1, lf_input_name(input), choices);
    else
        (void)lf_fail(error, "%s has no video", lf_input_name(input));
    return NULL;
}

AVStream *lf_choose_sound(AVFormatContext *container, const AVStream *video)
{
    const AVCodec *decoder = NULL; // asking for it passes over streams that have none
    const int index =
        av_find_best_stream(container, AVMEDIA_TYPE_AUDIO, -1, video->index, &decoder, 0);
    return index < 0 ? NULL : container->streams[index];
}

// A stream may step back this far within a piece, and all may pause for this long.
enum { MOST_BACKWARD = AV_TIME_BASE, LONGEST_PAUSE = 10 * AV_TIME_BASE };

static void init_joiner(lf_joiner *joiner, const AVFormatContext *container)
{
    // A jump forward is a break only in broadcast formats; in others it is a picture that is shown
    // for long. MP4 is never joined, since its edit lists may go back in time.
    *joiner = (lf_joiner){.joins_backward = !av_match_name("mp4", container->iformat->name),
                          .joins_forward = container->iformat->flags & AVFMT_TS_DISCONT,
                          .end = AV_NOPTS_VALUE,
                          .first_join = AV_NOPTS_VALUE,
                          .last_join = AV_NOPTS_VALUE};
}

static int64_t offset_of(const lf_joiner *self, int piece)
{
    return piece ? self->offsets.items[piece - 1] : 0;
}

static bool fits(const lf_joiner *self, const lf_joined_stream *stream, int64_t time, int64_t slack)
{
    return (stream->last == AV_NOPTS_VALUE || time >= stream->last - slack) &&
           (!self->joins_forward || self->end == AV_NOPTS_VALUE ||
            time <= self->end + LONGEST_PAUSE);
}

// Another stream may have begun the next piece already, a little before or after this one.
static bool find_piece(lf_joiner *self, lf_joined_stream *stream, int64_t dts, int64_t pts,
                       lf_error *error)
{
    if (fits(self, stream, dts + offset_of(self, stream->piece), MOST_BACKWARD))
        return true;
    int piece = stream->piece + 1;
    while (piece <= self->offsets.count &&
           !fits(self, stream, dts + offset_of(self, piece), 3 * MOST_BACKWARD))
        piece++;
    if (piece > self->offsets.count && !lf_list_push(&self->offsets, self->end - pts, error))
        return false;
    self->first_join = self->first_join == AV_NOPTS_VALUE ? self->end : self->first_join;
    self->last_join = self->end;
    self->piece = FFMAX(self->piece, piece);
    stream->piece = piece;
    stream->overlaps = stream->last != AV_NOPTS_VALUE;
    return true;
}

static int64_t microseconds(int64_t stamp, const AVStream *stream)
{
    return av_clip64(av_rescale_q(stamp, stream->time_base, AV_TIME_BASE_Q), INT64_MIN / 8,
                     INT64_MAX / 8);
}

// Moves the packet to its joined time. Sound that overlaps the last piece's is made empty.
static bool join_packet(lf_joiner *joiner, const AVStream *stream, AVPacket *packet,
                        lf_error *error)
{
    const enum AVMediaType type = stream->codecpar->codec_type;
    const bool is_steady = (type == AVMEDIA_TYPE_VIDEO || type == AVMEDIA_TYPE_AUDIO) &&
                           !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
    if (!joiner->joins_backward)
        return true;
    while (joiner->streams.count <= stream->index)
        if (!lf_list_push(&joiner->streams, ((lf_joined_stream){0, AV_NOPTS_VALUE, false}), error))
            return false;
    lf_joined_stream *own = &joiner->streams.items[stream->index];
    if (own->last == AV_NOPTS_VALUE)
        own->piece = joiner->piece;
    if (is_steady && packet->dts != AV_NOPTS_VALUE) {
        const int64_t dts = microseconds(packet->dts, stream);
        const int64_t pts = packet->pts == AV_NOPTS_VALUE ? dts : microseconds(packet->pts, stream);
        if (!find_piece(joiner, own, dts, pts, error))
            return false;
        const int64_t offset = offset_of(joiner, own->piece);
        own->overlaps &= type == AVMEDIA_TYPE_AUDIO && dts + offset <= own->last;
        own->last = own->overlaps ? own->last : dts + offset;
        joiner->end = FFMAX(joiner->end, pts + offset + microseconds(packet->duration, stream));
        if (own->overlaps)
            av_shrink_packet(packet, 0);
    }
    const int64_t shift =
        av_rescale_q(offset_of(joiner, own->piece), AV_TIME_BASE_Q, stream->time_base);
    packet->pts += packet->pts == AV_NOPTS_VALUE ? 0 : shift;
    packet->dts += packet->dts == AV_NOPTS_VALUE ? 0 : shift;
    return true;
}

// No container puts this many bytes of its own between two packets.
enum { SKIPPED_BYTES = 512 };

// Sound is looked for this far from its picture; a transport stream keeps it much nearer.
static const double loosest_interleaving = 120, broadcast_interleaving = 2;

// In a broadcast format, a gap in the sound that is longer than this means that packets were lost.
static const double longest_silence = 0.5;

// A packet that is this near to a join may be flagged as corrupt without being damaged.
static const double join_seconds = 0.5;

static bool is_format(const lf_demuxer *self, const char *names)
{
    return av_match_list(self->input.container->iformat->name, names, ',') > 0;
}

bool lf_demuxer_open(lf_demuxer *demuxer, const lf_input_options *options, int stream,
                     const atomic_bool *cancel, lf_error *error)
{
    *demuxer = (lf_demuxer){.suspect_time = INFINITY};
    lf_input *input = &demuxer->input;
    if (!lf_input_open(input, options, cancel, error) ||
        !(demuxer->video = lf_choose_video(input, stream, error)))
        return false;
    demuxer->origin = input->is_live ? AV_NOPTS_VALUE : input->container->start_time;
    demuxer->first_stream_count = input->container->nb_streams;
    demuxer->scans = is_format(demuxer, "mpegts,mpeg") && !input->is_network;
    demuxer->skips_pictures = is_format(demuxer, "matroska,flv");
    demuxer->is_y4m = is_format(demuxer, "yuv4mpegpipe");
    init_joiner(&demuxer->joiner, input->container);
    return true;
}

void lf_demuxer_close(lf_demuxer *demuxer)
{
    free(demuxer->entry_points.items);
    free(demuxer->stream_ends.items);
    free(demuxer->joiner.offsets.items);
    free(demuxer->joiner.streams.items);
    lf_input_close(&demuxer->input);
}

void lf_damage_add(lf_damage *damage, double time)
{
    time = fmax(time, 0);
    damage->first = damage->places ? fmin(damage->first, time) : time;
    damage->places += !damage->places || time > damage->last + 1;
    damage->last = fmax(damage->last, time);
}

static double seconds_of(const lf_demuxer *self, const AVStream *stream, int64_t stamp)
{
    const double origin = self->origin == AV_NOPTS_VALUE ? 0 : (double)self->origin / AV_TIME_BASE;
    return (double)stamp * av_q2d(stream->time_base) - origin;
}

static double stream_end(const lf_demuxer *self, int index)
{
    return index < self->stream_ends.count ? self->stream_ends.items[index] : -INFINITY;
}

double lf_demuxer_time(const lf_demuxer *demuxer, const AVPacket *packet)
{
    const int64_t stamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    return stamp == AV_NOPTS_VALUE
               ? fmax(stream_end(demuxer, packet->stream_index), 0)
               : seconds_of(demuxer, demuxer->input.container->streams[packet->stream_index],
                            stamp);
}

// Infinite if the container does not say.
static double declared_end(const lf_demuxer *self, const AVStream *stream)
{
    const AVFormatContext *container = self->input.container;
    const AVDictionaryEntry *tag = av_dict_get(stream->metadata, "DURATION", NULL, 0);
    int64_t end = 0;
    if (container->duration_estimation_method != AVFMT_DURATION_FROM_STREAM)
        return INFINITY;
    // MP4 adds up decoding times for a track, which leaves out the pauses of its last frames.
    if (is_format(self, "mp4") && container->nb_streams == 1 && container->duration > 0)
        return (double)container->duration / AV_TIME_BASE;
    if (!is_format(self, "matroska"))
        return stream->duration > 0 && stream->start_time != AV_NOPTS_VALUE
                   ? seconds_of(self, stream, stream->start_time + stream->duration)
                   : INFINITY;
    if (!tag || av_parse_time(&end, tag->value, 1) < 0)
        end = container->nb_streams == 1 ? container->duration : 0;
    return end > 0 && end <= container->duration
               ? seconds_of(self, stream, av_rescale_q(end, AV_TIME_BASE_Q, stream->time_base))
               : INFINITY;
}

int64_t lf_demuxer_last_duration(const lf_demuxer *demuxer, int64_t pts, int64_t stated)
{
    const double end = declared_end(demuxer, demuxer->video);
    if (!isfinite(end) || !is_format(demuxer, "matroska,mp4") || demuxer->damage.places)
        return stated;
    const int64_t rest = llrint(end / av_q2d(demuxer->video->time_base)) - pts;
    return rest > 0 && llabs(rest - stated) > stated / 2 ? rest : stated;
}

static bool ends_early(lf_demuxer *self)
{
    const AVFormatContext *container = self->input.container;
    const int64_t unused = container->pb ? avio_tell(container->pb) - self->position : 0;
    const lf_ending ending = lf_ending_of(container, self->has_read ? unused : 0);
    if (ending != LF_ENDING_UNKNOWN)
        return ending == LF_ENDING_CUT;
    return container->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
           container->duration > 0 && self->read_until > 0 &&
           self->read_until < (double)container->duration / AV_TIME_BASE - 0.5;
}

// The packet counters of transport streams break where they are joined, which flags the packets
// just before as corrupt. So a flag is damage only once no join has followed.
static void confirm_suspicion(lf_demuxer *self)
{
    if (isfinite(self->suspect_time))
        lf_damage_add(&self->damage, self->suspect_time);
    self->suspect_time = INFINITY;
}

static bool end_input(lf_demuxer *self, int status, lf_error *error)
{
    const lf_input *input = &self->input;
    const double time = fmax(stream_end(self, self->video->index), 0);
    self->ended = true;
    confirm_suspicion(self);
    if (status == AVERROR_EXIT)
        return true;
    const bool is_cut = status == AVERROR_INVALIDDATA || status == AVERROR(EIO) ||
                        (status == AVERROR_EOF && !input->is_live && ends_early(self));
    // With all the bytes that the server announced, the fault is the file's.
    AVIOContext *io = input->container->pb;
    const bool came_whole = status == AVERROR_EOF && io && avio_size(io) > 0 &&
                            avio_tell(io) >= avio_size(io) && !is_format(self, "hls,dash");
    if (is_cut && input->is_network && !came_whole)
        return lf_fail(error, "%s broke off at %.2f s, before its end", lf_input_name(input), time);
    if (status != AVERROR_EOF && (!is_cut || input->is_live)) {
        lf_input_explain(input, status, error);
        return false;
    }
    // AVI counts its frames, so those that were skipped are missing at the end.
    const bool lacks_frames =
        is_format(self, "avi") && io && io->seekable && self->widest_skip > SKIPPED_BYTES &&
        time < declared_end(self, self->video) - av_q2d(self->video->time_base) / 2;
    if (is_cut || lacks_frames)
        lf_damage_add(&self->damage, is_cut ? time : self->skip_time);
    return true;
}

static bool is_near_join(const lf_demuxer *self, double time)
{
    const int64_t join = self->joiner.last_join;
    return join != AV_NOPTS_VALUE &&
           fabs(time - (double)(join - self->origin) / AV_TIME_BASE) < join_seconds;
}

// Demuxers silently skip what they cannot read. That leaves a gap in both bytes and time.
static void look_for_loss(lf_demuxer *self, const AVStream *stream, const AVPacket *packet)
{
    const double time = lf_demuxer_time(self, packet), end = stream_end(self, stream->index);
    const int64_t skip = self->position > 0 ? packet->pos - self->position : 0;
    if (skip > self->widest_skip) {
        self->widest_skip = skip;
        self->skip_time = time;
    }
    self->has_skipped |= skip > SKIPPED_BYTES;
    const bool is_video = stream == self->video;
    const double gap = isfinite(end) ? time - end : 0;
    const double length = fmax((double)packet->duration * av_q2d(stream->time_base), 0.02);
    const bool lacks_pictures =
        is_video && self->has_skipped && gap > length / 2 && self->skips_pictures;
    const bool is_silent = stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO &&
                           self->joiner.joins_forward && gap > longest_silence &&
                           self->joiner.first_join == AV_NOPTS_VALUE;
    if (lacks_pictures || is_silent)
        lf_damage_add(&self->damage, end);
    // Pictures that go on in a new stream are lost too.
    const bool moves = stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !is_video &&
                       stream->index >= (int)self->first_stream_count && !isfinite(end);
    if (moves)
        lf_damage_add(&self->damage, time);
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) && !is_near_join(self, time))
        self->suspect_time = fmin(self->suspect_time, time);
    if (is_near_join(self, self->suspect_time))
        self->suspect_time = INFINITY;
    if (!self->joiner.joins_forward || time > self->suspect_time + 2 * join_seconds)
        confirm_suspicion(self);
    self->has_skipped &= !is_video;
}

static void note_position(lf_demuxer *self, const AVPacket *packet)
{
    int64_t size = packet->size;
    for (int i = 0; i < packet->side_data_elems; i++)
        size += (int64_t)packet->side_data[i].size;
    if (self->is_y4m)
        self->position = avio_tell(self->input.container->pb);
    else if (packet->pos >= 0) // laced packets share their position
        self->position = (packet->pos == self->last_position ? self->position : packet->pos) + size;
    self->last_position = packet->pos;
}

static bool note_entry_point(lf_demuxer *self, const AVPacket *packet, lf_error *error)
{
    const int count = self->entry_points.count;
    if (packet->stream_index != self->video->index || !(packet->flags & AV_PKT_FLAG_KEY) ||
        packet->pos <= (count ? self->entry_points.items[count - 1].position : -1) ||
        packet->pts == AV_NOPTS_VALUE || !self->scans || !self->input.container->pb->seekable)
        return true;
    const lf_entry_point point = {lf_demuxer_time(self, packet), packet->pos,
                                  self->joiner.streams.items[packet->stream_index].piece};
    return lf_list_push(&self->entry_points, point, error);
}

bool lf_demuxer_read(lf_demuxer *demuxer, AVPacket *packet, lf_error *error)
{
    const int status = lf_input_read(&demuxer->input, packet);
    if (status < 0)
        return end_input(demuxer, status, error);
    const AVStream *stream = demuxer->input.container->streams[packet->stream_index];
    bool ok = join_packet(&demuxer->joiner, stream, packet, error) &&
              note_entry_point(demuxer, packet, error);
    while (ok && demuxer->stream_ends.count <= stream->index)
        ok = lf_list_push(&demuxer->stream_ends, -INFINITY, error);
    if (!ok)
        return false;
    if (!demuxer->input.is_camera)
        look_for_loss(demuxer, stream, packet);
    note_position(demuxer, packet);
    const double end =
        lf_demuxer_time(demuxer, packet) + (double)packet->duration * av_q2d(stream->time_base);
    double *own = &demuxer->stream_ends.items[stream->index];
    *own = fmax(*own, end);
    demuxer->read_until = fmax(demuxer->read_until, end);
    demuxer->has_read = true;
    return true;
}

static void resume(lf_demuxer *self, int piece)
{
    self->joiner.streams.count = 0;
    self->joiner.piece = piece;
    self->joiner.end = AV_NOPTS_VALUE;
    self->stream_ends.count = 0;
    self->read_until = 0;
    self->suspect_time = INFINITY;
    self->position = self->last_position = 0;
    self->ended = self->has_skipped = false;
}

static int seek_entry_point(lf_demuxer *self, double seconds)
{
    lf_entry_point point = {0};
    for (int i = 1; i < self->entry_points.count && self->entry_points.items[i].time <= seconds;
         i++)
        point = self->entry_points.items[i];
    resume(self, point.piece);
    return av_seek_frame(self->input.container, -1, point.position, AVSEEK_FLAG_BYTE);
}

// The same timestamp can occur many times in such a file, so only reading tells where a time is.
static int scan_to(lf_demuxer *self, double seconds)
{
    const int count = self->entry_points.count;
    int status = 0;
    if (seconds > (count ? self->entry_points.items[count - 1].time : 0)) {
        AVPacket *packet = av_packet_alloc();
        lf_error ignored;
        status = !packet ? AVERROR(ENOMEM) : self->has_read ? seek_entry_point(self, seconds) : 0;
        while (status >= 0 && !self->ended && stream_end(self, self->video->index) < seconds &&
               lf_demuxer_read(self, packet, &ignored))
            av_packet_unref(packet);
        av_packet_free(&packet);
    }
    return status < 0 || !self->has_read ? status : seek_entry_point(self, seconds);
}

// Matroska would pass over what is stored before the first picture.
static int rewind_by_index(AVFormatContext *container, int64_t origin)
{
    const AVIndexEntry *first = NULL;
    int stream = -1;
    const bool is_matroska = av_match_name("matroska", container->iformat->name);
    for (int i = 0; is_matroska && i < (int)container->nb_streams; i++) {
        const AVIndexEntry *entry = avformat_index_get_entry(container->streams[i], 0);
        if (entry && (!first || entry->pos < first->pos)) {
            first = entry;
            stream = i;
        }
    }
    return avformat_seek_file(container, stream, INT64_MIN, first ? first->timestamp : origin,
                              INT64_MAX, 0);
}

static int seek_by_index(lf_demuxer *self, double seconds)
{
    AVFormatContext *container = self->input.container;
    const int64_t origin = self->origin == AV_NOPTS_VALUE ? 0 : self->origin;
    const bool stamped = !(container->iformat->flags & AVFMT_NOTIMESTAMPS);
    resume(self, 0);
    if (self->input.is_heif) {
        self->input.next_photo = lf_input_picture_at(&self->input, seconds);
        return 0;
    }
    if (stamped && seconds > 0) {
        const int64_t target = av_rescale_q(origin + llrint(seconds * AV_TIME_BASE), AV_TIME_BASE_Q,
                                            self->video->time_base);
        if (avformat_seek_file(container, self->video->index, INT64_MIN, target, target, 0) >= 0) {
            self->has_read = true;
            return 0;
        }
    }
    if (!self->has_read)
        return 0;
    return !stamped || is_format(self, "mpegts,mpeg")
               ? av_seek_frame(container, -1, 0, AVSEEK_FLAG_BYTE)
               : rewind_by_index(container, origin);
}

bool lf_demuxer_seek(lf_demuxer *demuxer, double seconds, lf_error *error)
{
    const int status = demuxer->scans ? scan_to(demuxer, seconds - broadcast_interleaving)
                                      : seek_by_index(demuxer, seconds);
    return status >= 0 ||
           lf_fail_av(error, status, "cannot seek in %s", lf_input_name(&demuxer->input));
}

static bool is_sound(const AVStream *stream)
{
    return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO && stream->codecpar->sample_rate > 0;
}

// Whether a stream of sound that lasts beyond that time has not been read up to `reached`.
static bool lacks_sound(const lf_demuxer *self, double seconds, double reached)
{
    const AVFormatContext *container = self->input.container;
    for (int i = 0; i < (int)container->nb_streams; i++) {
        const double end = declared_end(self, container->streams[i]);
        if (is_sound(container->streams[i]) && end > seconds &&
            stream_end(self, i) < fmin(reached, end - 0.1))
            return true;
    }
    return false;
}

bool lf_demuxer_has_sound_from(lf_demuxer *demuxer, double seconds)
{
    AVPacket *packet = av_packet_alloc();
    lf_error ignored;
    uint64_t seen = 0;
    bool is_late = false;
    while (packet && !is_late && lacks_sound(demuxer, seconds, -DBL_MAX) &&
           demuxer->read_until < seconds + loosest_interleaving &&
           lf_demuxer_read(demuxer, packet, &ignored) && !demuxer->ended) {
        const AVStream *stream = demuxer->input.container->streams[packet->stream_index];
        const uint64_t bit = UINT64_C(1) << stream->index % 64;
        is_late = is_sound(stream) && !(seen & bit) && packet->pts > stream->start_time &&
                  lf_demuxer_time(demuxer, packet) > seconds;
        seen |= bit;
        av_packet_unref(packet);
    }
    av_packet_free(&packet);
    return !is_late && !lacks_sound(demuxer, seconds, -DBL_MAX);
}

bool lf_demuxer_has_sound_until(const lf_demuxer *demuxer, double seconds)
{
    // A pipe may go on for ever without the sound that it has announced.
    const AVIOContext *io = demuxer->input.container->pb;
    return demuxer->ended || !lacks_sound(demuxer, 0, seconds) ||
           ((!io || !io->seekable) && demuxer->read_until > seconds + loosest_interleaving);
}
