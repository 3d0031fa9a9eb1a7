#include "media/image_header.h"

#include <libavutil/common.h>
#include <string.h>

enum { TAG_WIDTH = 256, TAG_HEIGHT = 257, TAG_ORIENTATION = 274, TYPE_SHORT = 3 };

typedef struct {
    const uint8_t *data;
    size_t size;
    bool big_endian;
} bytes;

// What lies beyond the end is zero.
static uint32_t number_at(bytes from, size_t offset, size_t length)
{
    uint32_t value = 0;
    for (size_t i = 0; i < length && offset + length <= from.size; i++)
        value = value << 8 | from.data[offset + (from.big_endian ? i : length - 1 - i)];
    return value;
}

static bool has_at(bytes from, size_t offset, const char *text)
{
    return offset + strlen(text) <= from.size &&
           memcmp(from.data + offset, text, strlen(text)) == 0;
}

static bytes part_of(bytes from, size_t offset, size_t length)
{
    offset = FFMIN(offset, from.size);
    return (bytes){from.data + offset, FFMIN(length, from.size - offset), from.big_endian};
}

// EXIF is a TIFF header too.
static lf_image_header read_tiff(bytes tiff)
{
    lf_image_header header = {0};
    tiff = part_of(tiff, has_at(tiff, 0, "Exif") ? 6 : 0, SIZE_MAX);
    tiff.big_endian = has_at(tiff, 0, "MM");
    const size_t folder = number_at(tiff, 4, 4);
    for (size_t i = 0; i < number_at(tiff, folder, 2) && folder + 12 * i < tiff.size; i++) {
        const size_t entry = folder + 2 + 12 * i;
        const uint32_t tag = number_at(tiff, entry, 2),
                       value = number_at(tiff, entry + 8,
                                         number_at(tiff, entry + 2, 2) == TYPE_SHORT ? 2 : 4);
        header.width = tag == TAG_WIDTH ? value : header.width;
        header.height = tag == TAG_HEIGHT ? value : header.height;
        header.orientation = tag == TAG_ORIENTATION && value <= 8 ? (int)value : header.orientation;
    }
    return header;
}

static lf_image_header read_png(bytes png)
{
    png.big_endian = true;
    lf_image_header header = {.width = number_at(png, 16, 4), .height = number_at(png, 20, 4)};
    for (size_t chunk = 8; chunk < png.size; chunk += 12 + (size_t)number_at(png, chunk, 4))
        if (has_at(png, chunk + 4, "eXIf"))
            header.orientation =
                read_tiff(part_of(png, chunk + 8, number_at(png, chunk, 4))).orientation;
    return header;
}

static lf_image_header read_webp(bytes webp)
{
    lf_image_header header = {0};
    for (size_t chunk = 12; chunk < webp.size;
         chunk += 8 + ((size_t)number_at(webp, chunk + 4, 4) + 1) / 2 * 2) {
        header.is_animated_webp |= has_at(webp, chunk, "ANIM");
        if (has_at(webp, chunk, "EXIF"))
            header.orientation =
                read_tiff(part_of(webp, chunk + 8, number_at(webp, chunk + 4, 4))).orientation;
    }
    return header;
}

static lf_image_header read_jpeg(bytes jpeg)
{
    jpeg.big_endian = true;
    for (size_t at = 2; number_at(jpeg, at, 1) == 0xff; at += 2 + number_at(jpeg, at + 2, 2))
        if ((number_at(jpeg, at + 1, 1) & 0xfc) == 0xc0) // the start of the frame
            return (lf_image_header){.width = number_at(jpeg, at + 7, 2),
                                     .height = number_at(jpeg, at + 5, 2)};
    return (lf_image_header){0};
}

static lf_image_header read_gif(bytes gif)
{
    const uint8_t *loop = memmem(gif.data, gif.size, "\x0bNETSCAPE2.0\x03\x01", 14);
    return (lf_image_header){
        .width = number_at(gif, 6, 2),
        .height = number_at(gif, 8, 2),
        .is_gif = true,
        .gif_repeats = loop ? (int)number_at(gif, (size_t)(loop - gif.data) + 14, 2) : -1};
}

lf_image_header lf_image_header_of(const uint8_t *data, size_t size)
{
    const bytes file = {data, size, false};
    if (has_at(file, 0, "BM") && number_at(file, 14, 4) >= 40)
        return (lf_image_header){.width = number_at(file, 18, 4),
                                 .height = llabs((int32_t)number_at(file, 22, 4))};
    return has_at(file, 0, "\x89PNG")                           ? read_png(file)
           : has_at(file, 0, "RIFF") && has_at(file, 8, "WEBP") ? read_webp(file)
           : has_at(file, 0, "\xff\xd8")                        ? read_jpeg(file)
           : has_at(file, 0, "GIF8")                            ? read_gif(file)
           : has_at(file, 0, "II*") || (has_at(file, 0, "MM") && number_at(file, 2, 2) == '*' << 8)
               ? read_tiff(file)
               : (lf_image_header){0};
}

void lf_orientation_matrix(int orientation, int32_t matrix[9])
{
    static const int8_t turns[8][4] = {{1, 0, 0, 1}, {-1, 0, 0, 1}, {-1, 0, 0, -1}, {1, 0, 0, -1},
                                       {0, 1, 1, 0}, {0, 1, -1, 0}, {0, -1, -1, 0}, {0, -1, 1, 0}};
    memset(matrix, 0, 9 * sizeof *matrix);
    for (int i = 0; i < 4; i++)
        matrix[i / 2 * 3 + i % 2] = turns[orientation - 1][i] * 65536;
    matrix[8] = 1 << 30;
}
