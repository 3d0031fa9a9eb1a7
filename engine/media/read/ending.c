#include "media/read/ending.h"

#include <libavutil/avstring.h>
#include <stdbool.h>

// What may follow the last packet of a Matroska file that was written live.
enum { BLOCK_TRAILER = 64 };

typedef struct {
    const AVFormatContext *container;
    AVIOContext *io;
    int64_t size, unused;
    int64_t position; // after the last packet
} ended_file;

// -1 for one that says "unknown".
static int64_t read_ebml_size(AVIOContext *io)
{
    const unsigned first = (unsigned)avio_r8(io) | 0x100;
    const int more = first & 0xff ? 7 - av_log2(first & 0xff) : 7;
    int64_t size = first & (0x7fu >> more);
    for (int i = 0; i < more; i++)
        size = size << 8 | avio_r8(io);
    return size == (INT64_C(1) << 7 * (more + 1)) - 1 ? -1 : size;
}

// The position of the cluster with the last keyframe that was read, or 0.
static int64_t last_indexed_position(const ended_file *file)
{
    int64_t last = 0;
    for (unsigned i = 0; i < file->container->nb_streams; i++) {
        AVStream *stream = file->container->streams[i];
        for (int entry = 0; entry < avformat_index_get_entries_count(stream); entry++) {
            const int64_t position = avformat_index_get_entry(stream, entry)->pos;
            last = position < file->position ? FFMAX(last, position) : last;
        }
    }
    return last;
}

// FFmpeg skips from damage to the next cluster. Damage in the last cluster therefore leaves no gap
// in the times, and shows only in that the sizes of the elements do not lead to the end.
static bool elements_reach(const ended_file *file, int64_t end)
{
    enum { CLUSTER = 0x1f43b675, LOWEST_FIRST_BYTE = 0x10 };
    AVIOContext *io = file->io;
    int64_t at = last_indexed_position(file);
    if (!at)
        return true;
    while (at < end && avio_seek(io, at, SEEK_SET) == at) {
        uint32_t id = (uint32_t)avio_r8(io);
        if (id < LOWEST_FIRST_BYTE)
            return false;
        for (int more = 7 - av_log2(id); more > 0; more--)
            id = id << 8 | (uint32_t)avio_r8(io);
        const int64_t size = read_ebml_size(io);
        at = avio_tell(io) + (id == CLUSTER ? 0 : FFMAX(size, 0));
    }
    return at == end;
}

static lf_ending matroska_ending(const ended_file *file)
{
    AVIOContext *io = file->io;
    avio_seek(io, 4, SEEK_SET);
    avio_skip(io, read_ebml_size(io));
    if (avio_rb32(io) != 0x18538067) // the segment
        return LF_ENDING_UNKNOWN;
    const int64_t segment = read_ebml_size(io);
    if (segment < 0)
        return file->unused > BLOCK_TRAILER ? LF_ENDING_CUT : LF_ENDING_UNKNOWN;
    const int64_t end = avio_tell(io) + segment;
    return end <= file->size && elements_reach(file, end) ? LF_ENDING_WHOLE : LF_ENDING_CUT;
}

// A large AVI is several RIFF chunks.
static lf_ending riff_ending(const ended_file *file)
{
    AVIOContext *io = file->io;
    int64_t end = 0;
    while (end < file->size && avio_seek(io, end, SEEK_SET) == end &&
           avio_rl32(io) == MKTAG('R', 'I', 'F', 'F')) {
        const uint32_t length = avio_rl32(io);
        end = length == UINT32_MAX ? file->size : FFALIGN(end + 8 + length, 2);
    }
    return end > file->size + 1 ? LF_ENDING_CUT : LF_ENDING_UNKNOWN;
}

static lf_ending gif_ending(const ended_file *file)
{
    AVIOContext *io = file->io;
    unsigned char tail[16] = {0};
    avio_seek(io, FFMAX(file->size - (int64_t)sizeof tail, 0), SEEK_SET);
    const int count = avio_read(io, tail, sizeof tail);
    return count > 0 && memmem(tail, (size_t)count, "\0;", 2) ? LF_ENDING_WHOLE : LF_ENDING_CUT;
}

// The last page is whole, and says that it is the last.
static lf_ending ogg_ending(const ended_file *file)
{
    enum { HEADER = 27, LONGEST_PAGE = HEADER + 255 * 256, ENDS_STREAM = 4 };
    AVIOContext *io = file->io;
    uint8_t tail[LONGEST_PAGE];
    avio_seek(io, FFMAX(file->size - LONGEST_PAGE, 0), SEEK_SET);
    const int count = avio_read(io, tail, sizeof tail);
    for (int page = count - HEADER; page >= 0; page--) {
        if (memcmp(tail + page, "OggS", 5) != 0 || !(tail[page + 5] & ENDS_STREAM))
            continue;
        const int sizes = page + HEADER, segments = tail[sizes - 1];
        int end = sizes + segments;
        for (int i = sizes; i < FFMIN(sizes + segments, count); i++)
            end += tail[i];
        if (end == count)
            return LF_ENDING_WHOLE;
    }
    return LF_ENDING_CUT;
}

// One of the header's objects has the file's size.
static lf_ending asf_ending(const ended_file *file)
{
    enum { FIRST_OBJECT = 30, SIZE_IN_OBJECT = 40, MOST_OBJECTS = 32 };
    AVIOContext *io = file->io;
    const uint32_t file_properties = 0x8cabdca1;
    int64_t object = FIRST_OBJECT;
    for (int i = 0; i < MOST_OBJECTS && avio_seek(io, object, SEEK_SET) == object; i++) {
        if (avio_rl32(io) == file_properties) {
            avio_seek(io, object + SIZE_IN_OBJECT, SEEK_SET);
            return avio_rl64(io) > (uint64_t)file->size ? LF_ENDING_CUT : LF_ENDING_UNKNOWN;
        }
        avio_skip(io, 12);
        object += avio_rl32(io);
    }
    return LF_ENDING_UNKNOWN;
}

// The last bytes lead back to the index.
static lf_ending nut_ending(const ended_file *file)
{
    AVIOContext *io = file->io;
    avio_seek(io, file->size - 12, SEEK_SET);
    const uint64_t back = avio_rb64(io);
    return back < (uint64_t)file->size &&
                   avio_seek(io, file->size - (int64_t)back, SEEK_SET) >= 0 &&
                   avio_rb16(io) == ('N' << 8 | 'X')
               ? LF_ENDING_WHOLE
               : LF_ENDING_CUT;
}

// Only a file without fragments lists all its packets in advance.
static lf_ending mp4_ending(const ended_file *file)
{
    bool is_listed = true;
    for (unsigned i = 0; i < file->container->nb_streams; i++) {
        AVStream *stream = file->container->streams[i];
        const int count = avformat_index_get_entries_count(stream);
        const AVIndexEntry *last = avformat_index_get_entry(stream, count - 1);
        if (last && last->pos + last->size > file->size)
            return LF_ENDING_CUT;
        is_listed &= count <= stream->nb_frames;
    }
    return is_listed ? LF_ENDING_WHOLE : LF_ENDING_UNKNOWN;
}

static lf_ending transport_stream_ending(const ended_file *file)
{
    const int64_t size = file->size;
    return size % 188 && size % 192 && size % 204 ? LF_ENDING_CUT : LF_ENDING_UNKNOWN;
}

static const struct {
    const char *name;
    lf_ending (*ending)(const ended_file *file);
} containers[] = {
    {"mpegts", transport_stream_ending},
    {"matroska", matroska_ending},
    {"mp4", mp4_ending},
    {"ogg", ogg_ending},
    {"asf", asf_ending},
    {"nut", nut_ending},
    {"avi", riff_ending},
    {"gif", gif_ending},
};

lf_ending lf_ending_of(const AVFormatContext *container, int64_t unused)
{
    const char *name = container->iformat->name;
    AVIOContext *io = container->pb;
    if (av_match_name("yuv4mpegpipe", name))
        return unused > 0 ? LF_ENDING_CUT : LF_ENDING_WHOLE;
    const ended_file file = {container, io, io && io->seekable ? avio_size(io) : 0, unused,
                             io ? avio_tell(io) - unused : 0};
    for (size_t i = 0; file.size > 0 && i < FF_ARRAY_ELEMS(containers); i++)
        if (av_match_name(containers[i].name, name))
            return containers[i].ending(&file);
    return LF_ENDING_UNKNOWN;
}
