#include "media/write/nal.h"

#include <libavutil/common.h>
#include <libavutil/intreadwrite.h>

static bool fail_malformed(lf_error *error)
{
    return lf_fail(error, "has a damaged packet or header");
}

static bool split_at_start_codes(lf_nals *units, const uint8_t *data, int size, lf_error *error)
{
    const uint8_t *end = data + size;
    for (const uint8_t *code = size ? memmem(data, (size_t)size, "\0\0\1", 3) : NULL; code;) {
        const uint8_t *first = code + 3;
        code = memmem(first, (size_t)(end - first), "\0\0\1", 3);
        lf_nal unit = {first, (int)((code ? code : end) - first)};
        while (unit.size > 0 && first[unit.size - 1] == 0)
            unit.size--;
        if (unit.size > 0 && !lf_list_push(units, unit, error))
            return false;
    }
    return true;
}

// Moves `rest` past a length and its unit. A start code within that would begin a unit that nothing
// has looked at.
static bool take_unit(lf_nals *units, lf_nal *rest, int length_size, lf_error *error)
{
    int64_t size = 0;
    for (int i = 0; i < FFMIN(length_size, rest->size); i++)
        size = size << 8 | rest->data[i];
    if (length_size + size > rest->size)
        return fail_malformed(error);
    lf_nal unit = {rest->data + length_size, (int)size};
    *rest = (lf_nal){unit.data + size, rest->size - length_size - unit.size};
    while (unit.size > 0 && unit.data[unit.size - 1] == 0)
        unit.size--;
    return unit.size == 0 ||
           (memmem(unit.data, (size_t)unit.size, "\0\0\1", 3) ? fail_malformed(error)
                                                              : lf_list_push(units, unit, error));
}

bool lf_nals_of_packet(lf_nals *units, lf_nal_format format, const uint8_t *data, int size,
                       lf_error *error)
{
    units->count = 0;
    if (format.length_size == 0)
        return split_at_start_codes(units, data, size, error);
    bool ok = true;
    for (lf_nal rest = {data, size}; ok && rest.size > 0;)
        ok = take_unit(units, &rest, format.length_size, error);
    return ok;
}

// A list in a header: some bytes, of which the last ones count the units, and then those.
static bool take_list(lf_nals *units, lf_nal *rest, int prefix, int count_mask, lf_error *error)
{
    if (rest->size < prefix)
        return fail_malformed(error);
    const uint8_t *last = rest->data + prefix - 1;
    int count = (count_mask > 0xff ? AV_RB16(last - 1) : *last) & count_mask;
    *rest = (lf_nal){last + 1, rest->size - prefix};
    bool ok = true;
    while (ok && count-- > 0)
        ok = take_unit(units, rest, 2, error);
    return ok;
}

bool lf_nals_of_header(lf_nals *units, lf_nal_format *format, const AVCodecParameters *stream,
                       lf_error *error)
{
    enum { AVC_FIXED = 5, HEVC_FIXED = 23 };
    const uint8_t *data = stream->extradata;
    const int size = stream->extradata_size;
    *format = (lf_nal_format){.is_hevc = stream->codec_id == AV_CODEC_ID_HEVC};
    if (size < 4 || AV_RB24(data) <= 1)
        return lf_nals_of_packet(units, *format, data, size, error);
    const int fixed = format->is_hevc ? HEVC_FIXED : AVC_FIXED;
    if (size < fixed)
        return fail_malformed(error);
    lf_nal rest = {data + fixed, size - fixed};
    units->count = 0;
    format->length_size = 1 + (data[format->is_hevc ? fixed - 2 : fixed - 1] & 3);
    if (!format->is_hevc)
        return take_list(units, &rest, 1, 0x1f, error) && take_list(units, &rest, 1, 0xff, error);
    bool ok = true;
    for (int i = 0; ok && i < data[fixed - 1]; i++)
        ok = take_list(units, &rest, 3, 0xffff, error);
    return ok;
}

enum { HEVC_FIRST_KEY_TYPE = 16, HEVC_BROKEN_LINK = 18, HEVC_CRA = 21 };

static int hevc_type(lf_nal unit)
{
    return unit.data[0] >> 1 & 0x3f;
}

lf_nal_kind lf_nal_kind_of(lf_nal unit, bool is_hevc)
{
    static const struct {
        bool is_hevc;
        int first, last;
        lf_nal_kind kind;
    } types[] = {
        {false, 1, 4, LF_NAL_SLICE}, {false, 5, 5, LF_NAL_IDR},   {false, 6, 6, LF_NAL_SEI},
        {false, 7, 7, LF_NAL_SPS},   {false, 8, 8, LF_NAL_PPS},   {false, 9, 12, LF_NAL_MARK},
        {true, 0, 9, LF_NAL_SLICE},  {true, 16, 18, LF_NAL_CRA},  {true, 19, 20, LF_NAL_IDR},
        {true, 21, 21, LF_NAL_CRA},  {true, 32, 32, LF_NAL_VPS},  {true, 33, 33, LF_NAL_SPS},
        {true, 34, 34, LF_NAL_PPS},  {true, 35, 38, LF_NAL_MARK}, {true, 39, 40, LF_NAL_SEI}};
    const bool is_base_layer = !is_hevc || (unit.size >= 2 && !(AV_RB16(unit.data) >> 3 & 0x3f));
    const int type = is_hevc ? hevc_type(unit) : unit.data[0] & 0x1f;
    for (int i = 0; is_base_layer && i < LF_COUNT(types); i++)
        if (types[i].is_hevc == is_hevc && type >= types[i].first && type <= types[i].last)
            return types[i].kind;
    return LF_NAL_OTHER;
}

// Reads a unit without the 3 that follows two zeros. It is a plain value: a copy remembers a place.
typedef struct {
    lf_nal unit;
    int next, zeros; // in bytes
    unsigned byte;
    int left; // of that byte's bits
    bool is_past_end;
} bit_reader;

static bool has_bits(const bit_reader *self)
{
    return self->left > 0 || self->next < self->unit.size;
}

static unsigned read_bit(bit_reader *self)
{
    if (self->left == 0) {
        self->is_past_end = !has_bits(self);
        self->byte = self->is_past_end ? 0 : self->unit.data[self->next++];
        self->left = self->is_past_end ? 1 : 8;
        self->zeros = self->byte ? 0 : self->zeros + 1;
        if (self->zeros >= 2 && self->next < self->unit.size && self->unit.data[self->next] == 3) {
            self->next++;
            self->zeros = 0;
        }
    }
    return self->byte >> --self->left & 1;
}

// Returns the last 32 of them.
static unsigned read_bits(bit_reader *self, int count)
{
    unsigned value = 0;
    while (count-- > 0)
        value = value << 1 | read_bit(self);
    return value;
}

// An Exp-Golomb code. A long one gives some large number.
static int read_code(bit_reader *self)
{
    int length = 0;
    while (length < 20 && !read_bit(self))
        length++;
    return (1 << length) - 1 + (int)read_bits(self, length);
}

// The reverse of bit_reader.
typedef struct {
    AVBPrint *stream;
    int zeros;
    unsigned byte;
    int filled;
} bit_writer;

static bit_writer begin_unit(AVBPrint *stream)
{
    av_bprint_append_data(stream, "\0\0\0\1", 4);
    return (bit_writer){.stream = stream};
}

static void write_bits(bit_writer *self, unsigned value, int count)
{
    while (count-- > 0) {
        self->byte = (self->byte << 1 | (value >> count & 1)) & 0xff;
        if (++self->filled < 8)
            continue;
        if (self->zeros == 2 && self->byte <= 3) {
            av_bprint_chars(self->stream, 3, 1);
            self->zeros = 0;
        }
        av_bprint_chars(self->stream, (char)self->byte, 1);
        self->zeros = self->byte ? 0 : self->zeros + 1;
        self->filled = 0;
    }
}

static void write_code(bit_writer *self, int value)
{
    write_bits(self, (unsigned)value + 1, 2 * av_log2((unsigned)value + 1) + 1);
}

// From the reader's place to that of a copy which has read on.
static void copy_bits(bit_writer *writer, bit_reader *from, const bit_reader *to)
{
    while (has_bits(from) && (from->next != to->next || from->left != to->left))
        write_bits(writer, read_bit(from), 1);
}

// From after the id of its VPS to its own id.
static void skip_hevc_profiles(bit_reader *sps)
{
    enum { PROFILE_BITS = 88, LEVEL_BITS = 8, MOST_LAYERS = 8 };
    const int more_layers = (int)read_bits(sps, 3);
    read_bits(sps, 1 + PROFILE_BITS + LEVEL_BITS);
    int bits = more_layers ? 2 * (MOST_LAYERS - more_layers) : 0;
    for (int i = 0; i < more_layers; i++) {
        bits += read_bit(sps) ? PROFILE_BITS : 0;
        bits += read_bit(sps) ? LEVEL_BITS : 0;
    }
    read_bits(sps, bits);
}

enum { VPS_ID_BITS = 4 };

int lf_nal_set_id(lf_nal unit, bool is_hevc)
{
    const lf_nal_kind kind = lf_nal_kind_of(unit, is_hevc);
    bit_reader reader = {.unit = unit};
    read_bits(&reader, is_hevc ? 16 : 8);
    if (kind == LF_NAL_SPS)
        read_bits(&reader, is_hevc ? VPS_ID_BITS : 24);
    if (kind == LF_NAL_SPS && is_hevc)
        skip_hevc_profiles(&reader);
    const int id = kind == LF_NAL_VPS ? (int)read_bits(&reader, VPS_ID_BITS) : read_code(&reader);
    return reader.is_past_end || id >= LF_SET_IDS ? -1 : id;
}

enum { REGISTERED_DATA = 4, UNREGISTERED_DATA = 5, DISPLAY_ORIENTATION = 47 };

typedef struct {
    int type;
    uint8_t start[32]; // of its payload
} sei_message;

static int read_sei_number(bit_reader *reader)
{
    int sum = 0, part = 255;
    while (part == 255 && sum < 1 << 28)
        sum += part = (int)read_bits(reader, 8);
    return sum;
}

// False at the unit's last byte, which only marks its end.
static bool read_message(bit_reader *reader, sei_message *message)
{
    if (reader->next >= reader->unit.size - 1)
        return false;
    *message = (sei_message){.type = read_sei_number(reader)};
    for (int i = 0, size = read_sei_number(reader); i < size && !reader->is_past_end; i++) {
        const uint8_t byte = (uint8_t)read_bits(reader, 8);
        if (i < LF_COUNT(message->start))
            message->start[i] = byte;
    }
    return !reader->is_past_end;
}

static bool is_captions(const sei_message *message)
{
    return message->type == REGISTERED_DATA && memcmp(message->start, "\xb5\0\x31GA94\3", 8) == 0;
}

static bool is_harmless(const sei_message *message)
{
    // Buffering, timing, filler, recovery, film grain, frame packing, active sets, checksums, and
    // four about HDR.
    static const int types[] = {0, 1, 3, 6, 19, 45, 129, 132, 137, 144, 147, 148};
    enum { UUID_SIZE = 16 };
    bool is_listed = false;
    for (int i = 0; i < LF_COUNT(types); i++)
        is_listed |= message->type == types[i];
    // Decoders go by these encoders' own note of their version, to make up for old faults.
    const char *text = (const char *)message->start + UUID_SIZE;
    return is_listed ||
           (message->type == UNREGISTERED_DATA &&
            ((AV_RB32(message->start) == 0xdc45e9bd && !strncmp(text, "x264 - core ", 12)) ||
             (AV_RB32(message->start) == 0x2ca2de09 && !strncmp(text, "x265 (build ", 12))));
}

static bit_reader first_message(lf_nal unit, bool is_hevc)
{
    bit_reader reader = {.unit = unit};
    read_bits(&reader, is_hevc ? 16 : 8);
    return reader;
}

lf_sei_topics lf_nal_sei_topics(lf_nal unit, bool is_hevc)
{
    lf_sei_topics topics = {0};
    sei_message message;
    for (bit_reader reader = first_message(unit, is_hevc); read_message(&reader, &message);) {
        topics.captions |= is_captions(&message);
        topics.orientation |= message.type == DISPLAY_ORIENTATION;
    }
    return topics;
}

static void append_harmless_messages(AVBPrint *stream, lf_nal unit, bool is_hevc,
                                     bool keeps_captions)
{
    bit_writer writer = {0};
    bit_reader reader = first_message(unit, is_hevc);
    sei_message message;
    for (bit_reader start = reader; read_message(&reader, &message); start = reader) {
        if (!is_harmless(&message) && !(keeps_captions && is_captions(&message)))
            continue;
        if (!writer.stream) {
            writer = begin_unit(stream);
            av_bprint_append_data(stream, (const char *)unit.data, is_hevc ? 2 : 1);
        }
        copy_bits(&writer, &start, &reader);
    }
    if (writer.stream)
        write_bits(&writer, 0x80, 8);
}

void lf_nal_append_safe(AVBPrint *stream, lf_nal unit, bool is_hevc, bool keeps_captions)
{
    const lf_nal_kind kind = lf_nal_kind_of(unit, is_hevc);
    if (kind == LF_NAL_SEI)
        append_harmless_messages(stream, unit, is_hevc, keeps_captions);
    if (kind == LF_NAL_SEI || kind == LF_NAL_OTHER)
        return;
    begin_unit(stream);
    av_bprint_append_data(stream, (const char *)unit.data, (unsigned)unit.size);
}

void lf_nal_append_as_broken_link(AVBPrint *stream, lf_nal unit)
{
    enum { DISCARDS_EARLIER_PICTURES = 0x40 };
    if (unit.size < 3)
        return;
    const uint8_t start[] = {HEVC_BROKEN_LINK << 1, unit.data[1],
                             unit.data[2] & (uint8_t)~DISCARDS_EARLIER_PICTURES};
    begin_unit(stream);
    av_bprint_append_data(stream, (const char *)start, sizeof start);
    av_bprint_append_data(stream, (const char *)unit.data + sizeof start,
                          (unsigned)(unit.size - LF_COUNT(start)));
}

static void replace_code(bit_writer *writer, bit_reader *reader, int value)
{
    read_code(reader);
    write_code(writer, value);
}

void lf_nal_append_renumbered(AVBPrint *stream, lf_nal unit, const int ids[LF_SET_KINDS])
{
    const lf_nal_kind kind = lf_nal_kind_of(unit, true);
    if (kind > LF_NAL_SLICE) {
        lf_nal_append_safe(stream, unit, true, false);
        return;
    }
    bit_reader reader = {.unit = unit};
    bit_writer writer = begin_unit(stream);
    // A slice's header has a flag before the id, and that of a keyframe has two.
    const int before = 16 + (kind <= LF_NAL_PPS                      ? 0
                             : hevc_type(unit) < HEVC_FIRST_KEY_TYPE ? 1
                                                                     : 2);
    write_bits(&writer, read_bits(&reader, before), before);
    if (kind <= LF_NAL_SPS) {
        read_bits(&reader, VPS_ID_BITS);
        write_bits(&writer, (unsigned)ids[LF_NAL_VPS], VPS_ID_BITS);
    }
    if (kind == LF_NAL_SPS) {
        bit_reader id = reader;
        skip_hevc_profiles(&id);
        copy_bits(&writer, &reader, &id);
    }
    if (kind >= LF_NAL_PPS)
        replace_code(&writer, &reader, ids[LF_NAL_PPS]);
    if (kind == LF_NAL_SPS || kind == LF_NAL_PPS)
        replace_code(&writer, &reader, ids[LF_NAL_SPS]);
    while (has_bits(&reader))
        write_bits(&writer, read_bit(&reader), 1);
    // A set ends with a bit of 1, and as many zeros as fill its byte.
    if (writer.byte & ((1U << writer.filled) - 1))
        write_bits(&writer, 0, 8 - writer.filled);
}
