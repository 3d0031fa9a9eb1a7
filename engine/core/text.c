#include "core/text.h"

#include <errno.h>
#include <glib.h>
#include <libavutil/avstring.h>
#include <libavutil/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

locale_t lf_c_locale(void)
{
    // For this locale the C library returns its own constant, which needs no freeing.
    return newlocale(LC_ALL_MASK, "C", NULL);
}

double lf_strtod(const char *text, char **end)
{
    return strtod_l(text, end, lf_c_locale());
}

int lf_vsnprintf(char *text, size_t size, const char *format, va_list arguments)
{
    const locale_t own = uselocale(lf_c_locale());
    const int length = vsnprintf(text, size, format, arguments);
    uselocale(own);
    return length;
}

int lf_snprintf(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = lf_vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length;
}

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

char *lf_read_text(const char *path, int most_mebibytes, lf_error *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    const size_t limit = (size_t)most_mebibytes << 20;
    FILE *file = fopen(path, "rbe");
    struct stat status = {0};
    const bool is_large =
        file && fstat(fileno(file), &status) == 0 && (size_t)status.st_size > limit;
    // Pages that are never written cost nothing.
    char *text = file && !is_large ? malloc(limit + 2) : NULL;
    const size_t size = text ? fread(text, 1, limit + 1, file) : 0;
    const int failure = is_large ? 0 : !text || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    char *result = NULL;
    if (failure) {
        lf_set_av_error(error, AVERROR(failure), "cannot read %s", path);
    } else if (!text || size > limit) {
        (void)lf_fail(error, "%s is larger than the limit of %d MiB", path, most_mebibytes);
    } else if (memchr(text, '\0', size)) {
        (void)lf_fail(error, "%s is not text; save it as UTF-8", path);
    } else {
        text[size] = '\0';
        result = strdup(text + (strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0));
        if (!result)
            (void)lf_fail_memory(error);
    }
    free(text);
    return result;
}

int lf_line_at(const char *text, const char *position)
{
    int line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

bool lf_is_utf8(const char *text)
{
    return g_utf8_validate(text, -1, NULL);
}
