#include "media/read/h264_header.h"

#include <libavutil/common.h>
#include <libavutil/intreadwrite.h>

enum { SEQUENCE_SET = 7, HIGH_PROFILE = 100, CAVLC_444_PROFILE = 44 };

// A set begins with its type, its profile, two more bytes, and then codes of varying length.
enum { CODES_OFFSET = 4, NEEDED_BYTES = 6 };

// In MP4's record it has a fixed place; otherwise it follows a start code.
static const uint8_t *find_sequence_set(const uint8_t *data, int size)
{
    const int in_record = 8;
    if (size >= in_record + NEEDED_BYTES && data[0] == 1)
        return data + in_record;
    for (int i = 3; i + NEEDED_BYTES <= size; i++)
        if (AV_RB24(data + i - 3) == 1 && (data[i] & 31) == SEQUENCE_SET)
            return data + i;
    return NULL;
}

bool lf_h264_is_monochrome(const AVCodecParameters *parameters)
{
    const uint8_t *set = find_sequence_set(parameters->extradata, parameters->extradata_size);
    if (!set || (set[1] < HIGH_PROFILE && set[1] != CAVLC_444_PROFILE))
        return false;
    // These are Exp-Golomb codes: the set's id, and then the chroma format, whose 0 is a single 1.
    const unsigned bits = AV_RB16(set + CODES_OFFSET);
    const int id_length = 2 * (15 - av_log2(bits)) + 1;
    return id_length < 16 && (bits << id_length & 0x8000);
}
