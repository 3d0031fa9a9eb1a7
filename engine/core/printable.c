#include "core/printable.h"

#include <libavutil/avstring.h>
#include <string.h>

void lf_append_printable(AVBPrint *result, const char *text, lf_lines lines)
{
    const uint8_t *next = (const uint8_t *)text, *const end = next + strlen(text);
    while (next < end) {
        const uint8_t *start = next;
        int32_t code = 0;
        const bool is_utf8 =
            av_utf8_decode(&code, &next, end, AV_UTF8_FLAG_ACCEPT_NON_CHARACTERS) >= 0;
        const bool is_layout = lines == LF_MANY_LINES && (code == '\n' || code == '\t');
        if (!is_utf8 || (code < ' ' && !is_layout)) {
            av_bprintf(result, "\\x%02x", *start);
            next = start + 1;
        } else if (code >= 0x7f && code <= 0x9f) {
            av_bprintf(result, "\\u%04x", (unsigned)code);
        } else {
            av_bprint_append_data(result, (const char *)start, (unsigned)(next - start));
        }
    }
}

void lf_copy_printable(char *result, size_t size, const char *text, lf_lines lines)
{
    AVBPrint buffer;
    av_bprint_init_for_buffer(&buffer, result, (unsigned)size);
    lf_append_printable(&buffer, text, lines);
}
