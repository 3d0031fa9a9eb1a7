#include "media/read/image_header.h"

#include <libavutil/common.h>
#include <string.h>

enum {
    TAG_SUBFILE_TYPE = 254,
    TAG_WIDTH = 256,
    TAG_HEIGHT = 257,
    TAG_ORIENTATION = 274,
    TAG_MPF_ENTRIES = 0xb002,
    TYPE_SHORT = 3,
    MOST_DIRECTORIES = 256, // they may be linked in a circle
};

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

// EXIF and a JPEG's index of further pictures (MPF) are laid out as TIFF too.
static bytes as_tiff(bytes from)
{
    bytes tiff = part_of(from, has_at(from, 0, "Exif") ? 6 : 0, SIZE_MAX);
    tiff.big_endian = has_at(tiff, 0, "MM");
    return tiff;
}

// The 12 bytes of a tag in a directory, or none.
static bytes tiff_entry(bytes tiff, size_t directory, uint32_t tag)
{
    for (size_t i = 0; i < number_at(tiff, directory, 2) && directory + 12 * i < tiff.size; i++)
        if (number_at(tiff, directory + 2 + 12 * i, 2) == tag)
            return part_of(tiff, directory + 2 + 12 * i, 12);
    return part_of(tiff, 0, 0);
}

static uint32_t tiff_value(bytes tiff, size_t directory, uint32_t tag)
{
    const bytes entry = tiff_entry(tiff, directory, tag);
    return number_at(entry, 8, number_at(entry, 2, 2) == TYPE_SHORT ? 2 : 4);
}

static int orientation_of(bytes exif)
{
    const bytes tiff = as_tiff(exif);
    const uint32_t orientation = tiff_value(tiff, number_at(tiff, 4, 4), TAG_ORIENTATION);
    return orientation <= 8 ? (int)orientation : 0;
}

static lf_image_header read_tiff(bytes file)
{
    enum { THUMBNAIL = 1, MASK = 4 };
    const bytes tiff = as_tiff(file);
    size_t directory = number_at(tiff, 4, 4);
    lf_image_header header = {.width = tiff_value(tiff, directory, TAG_WIDTH),
                              .height = tiff_value(tiff, directory, TAG_HEIGHT),
                              .orientation = orientation_of(tiff)};
    for (int i = 0; i < MOST_DIRECTORIES && directory; i++) {
        const bool is_page = !(tiff_value(tiff, directory, TAG_SUBFILE_TYPE) & (THUMBNAIL | MASK));
        if (i == 0 && !is_page)
            header.several_pictures = "a raw photo or a TIFF that begins with its thumbnail";
        // A file that is cut short has its further pages beyond its end.
        if (i > 0 && is_page && (tiff_value(tiff, directory, TAG_WIDTH) || directory >= tiff.size))
            header.several_pictures = "a TIFF of several pages";
        directory = number_at(tiff, directory + 2 + 12 * (size_t)number_at(tiff, directory, 2), 4);
    }
    return header;
}

static lf_image_header read_png(bytes png)
{
    png.big_endian = true;
    lf_image_header header = {.width = number_at(png, 16, 4), .height = number_at(png, 20, 4)};
    for (size_t chunk = 8; chunk < png.size; chunk += 12 + (size_t)number_at(png, chunk, 4)) {
        if (has_at(png, chunk + 4, "eXIf"))
            header.orientation = orientation_of(part_of(png, chunk + 8, number_at(png, chunk, 4)));
        if (has_at(png, chunk + 4, "fdAT"))
            header.several_pictures = "an animated PNG";
    }
    return header;
}

static lf_image_header read_webp(bytes webp)
{
    lf_image_header header = {0};
    for (size_t chunk = 12; chunk < webp.size;
         chunk += 8 + ((size_t)number_at(webp, chunk + 4, 4) + 1) / 2 * 2) {
        if (has_at(webp, chunk, "ANIM"))
            header.several_pictures = "an animated WebP";
        if (has_at(webp, chunk, "EXIF"))
            header.orientation =
                orientation_of(part_of(webp, chunk + 8, number_at(webp, chunk + 4, 4)));
    }
    return header;
}

// Ordinary photos list a preview or a gain map there, which are no views of their own.
static bool lists_further_views(bytes mpf)
{
    enum { ENTRY_SIZE = 16, MULTI_FRAME = 2, PRIMARY = 3 };
    const bytes tag = tiff_entry(mpf, number_at(mpf, 4, 4), TAG_MPF_ENTRIES),
                entries = part_of(mpf, number_at(tag, 8, 4), number_at(tag, 4, 4));
    bool found = false;
    for (size_t at = ENTRY_SIZE; at < entries.size; at += ENTRY_SIZE) {
        const uint32_t kind = number_at(entries, at, 4) >> 16 & 0xff;
        found |= kind == MULTI_FRAME || kind == PRIMARY;
    }
    return found;
}

static lf_image_header read_jpeg(bytes jpeg)
{
    jpeg.big_endian = true;
    lf_image_header header = {0};
    size_t at = 2;
    for (; !header.width && number_at(jpeg, at, 1) == 0xff; at += 2 + number_at(jpeg, at + 2, 2)) {
        if (has_at(jpeg, at, "\xff\xe2") && has_at(jpeg, at + 4, "MPF") &&
            lists_further_views(as_tiff(part_of(jpeg, at + 8, number_at(jpeg, at + 2, 2)))))
            header.several_pictures = "a JPEG of several pictures (MPO)";
        if ((number_at(jpeg, at + 1, 1) & 0xfc) == 0xc0) { // the start of the frame
            header.width = number_at(jpeg, at + 7, 2);
            header.height = number_at(jpeg, at + 5, 2);
        }
    }
    // The search begins after the thumbnail, which has an end of its own.
    const bytes rest = part_of(jpeg, at, SIZE_MAX);
    header.lacks_end =
        !has_at(jpeg, jpeg.size - 2, "\xff\xd9") && !memmem(rest.data, rest.size, "\xff\xd9", 2);
    return header;
}

static size_t gif_palette_size(uint32_t flags)
{
    return flags & 0x80 ? (size_t)6 << (flags & 7) : 0;
}

static int count_gif_pictures(bytes gif)
{
    int count = 0;
    size_t at = 13 + gif_palette_size(number_at(gif, 10, 1));
    while (has_at(gif, at, "!") || has_at(gif, at, ",")) {
        const bool is_picture = has_at(gif, at, ",");
        count += is_picture;
        at += is_picture ? 11 + gif_palette_size(number_at(gif, at + 9, 1)) : 2;
        while (number_at(gif, at, 1))
            at += 1 + number_at(gif, at, 1);
        at++;
    }
    return count;
}

static lf_image_header read_gif(bytes gif)
{
    const uint8_t *loop = memmem(gif.data, gif.size, "\x0bNETSCAPE2.0\x03\x01", 14);
    return (lf_image_header){
        .width = number_at(gif, 6, 2),
        .height = number_at(gif, 8, 2),
        .several_pictures = count_gif_pictures(gif) > 1 ? "an animated GIF" : NULL,
        .is_gif = true,
        .gif_repeats = loop ? (int)number_at(gif, (size_t)(loop - gif.data) + 14, 2) : -1};
}

// Takes the first box off `boxes` and returns its contents. Its type is at offset 4 before that.
static bytes take_box(bytes *boxes)
{
    const bool is_large = number_at(*boxes, 0, 4) == 1;
    const size_t head = is_large ? 16 : 8, stated = number_at(*boxes, is_large ? 12 : 0, 4),
                 size = stated < head ? SIZE_MAX : stated;
    const bytes contents = part_of(*boxes, head, size - head);
    *boxes = part_of(*boxes, size, SIZE_MAX);
    return contents;
}

static bytes find_box(bytes boxes, const char *type)
{
    while (boxes.size && !has_at(boxes, 4, type))
        take_box(&boxes);
    return take_box(&boxes);
}

static double fraction_at(bytes from, size_t offset)
{
    return (double)(int32_t)number_at(from, offset, 4) / FFMAX(number_at(from, offset + 4, 4), 1);
}

// Each transformation applies to the result of those before it (ISO/IEC 23008-12, 6.5).
static void read_heif_property(bytes boxes, lf_image_header *header)
{
    lf_heif_properties *heif = &header->heif;
    const bytes type = part_of(boxes, 4, 4), body = take_box(&boxes);
    if (has_at(type, 0, "ispe")) {
        header->width = number_at(body, 4, 4);
        header->height = number_at(body, 8, 4);
    }
    heif->is_gray |= has_at(type, 0, "pixi") && number_at(body, 4, 1) == 1;
    heif->is_cropped |= has_at(type, 0, "clap");
    for (size_t axis = 0; axis < 2; axis++) {
        int32_t *shown = &heif->matrix[3 * axis]; // where this stored axis points on the screen
        if (has_at(type, 0, "clap")) {
            heif->crop_size[axis] = fraction_at(body, shown[0] ? 0 : 8);
            heif->crop_offset[axis] +=
                (shown[0] * fraction_at(body, 16) + shown[1] * fraction_at(body, 24)) / 65536;
        }
        for (uint32_t i = 0; has_at(type, 0, "irot") && i < number_at(body, 0, 1) % 4; i++) {
            FFSWAP(int32_t, shown[0], shown[1]);
            shown[1] *= -1;
        }
        if (has_at(type, 0, "imir"))
            shown[number_at(body, 0, 1) & 1 ? 0 : 1] *= -1;
    }
}

// libheif tells of an item's properties only from version 1.16 on.
static void read_heif_properties(bytes meta, lf_image_header *header)
{
    const bytes primary = find_box(meta, "pitm"), all = find_box(meta, "iprp"),
                properties = find_box(all, "ipco"), links = find_box(all, "ipma");
    const uint32_t wanted = number_at(primary, 4, number_at(primary, 0, 1) ? 4 : 2);
    const size_t id_size = number_at(links, 0, 1) ? 4 : 2,
                 link_size = 1 + (number_at(links, 3, 1) & 1);
    size_t at = 8;
    while (at < links.size && number_at(links, at, id_size) != wanted)
        at += id_size + 1 + link_size * number_at(links, at + id_size, 1);
    for (size_t i = 0; i < number_at(links, at + id_size, 1); i++) {
        const uint32_t number = number_at(links, at + id_size + 1 + i * link_size, link_size) &
                                (link_size == 1 ? 0x7f : 0x7fff);
        bytes rest = properties;
        for (uint32_t skipped = 1; skipped < number; skipped++)
            take_box(&rest);
        if (number)
            read_heif_property(rest, header);
    }
}

static lf_image_header read_heif(bytes file)
{
    static const char *const photo_brands[] = {"mif1", "mif2", "heic", "heix",
                                               "heim", "heis", "avif"};
    file.big_endian = true;
    lf_image_header header = {0};
    const bytes brands = take_box(&file);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(photo_brands); i++)
        header.is_heif |= has_at(brands, 0, photo_brands[i]);
    for (size_t at = 0; at < brands.size; at += 4) {
        if (has_at(brands, at, "msf1") || has_at(brands, at, "avis"))
            return (lf_image_header){.several_pictures = "an animated AVIF or HEIC"};
    }
    if (find_box(file, "ftyp").size)
        header.several_pictures = "several photos, one after the other";
    lf_orientation_matrix(1, header.heif.matrix);
    read_heif_properties(part_of(find_box(file, "meta"), 4, SIZE_MAX), &header);
    return header;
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
           : has_at(file, 4, "ftyp")                            ? read_heif(file)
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
