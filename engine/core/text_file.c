#include "core/text_file.h"

#include <errno.h>
#include <libavutil/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_all(const char *path, char *text, lf_error *error)
{
    FILE *file = fopen(path, "rbe");
    const size_t size = file ? fread(text, 1, LF_MAX_TEXT_BYTES + 1, file) : 0;
    const int failure = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (failure)
        return lf_fail_av(error, AVERROR(failure), "cannot read %s", path);
    if (size > LF_MAX_TEXT_BYTES)
        return lf_fail(error, "%s is larger than the limit of 1 MiB", path);
    text[size] = '\0';
    return strlen(text) == size || lf_fail(error, "%s is not text; save it as UTF-8", path);
}

char *lf_read_text(const char *path, lf_error *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    char *buffer = malloc(LF_MAX_TEXT_BYTES + 1), *text = NULL;
    if (buffer ? read_all(path, buffer, error) : lf_fail_memory(error)) {
        text = strdup(buffer + (strncmp(buffer, mark, strlen(mark)) == 0 ? strlen(mark) : 0));
        if (!text)
            (void)lf_fail_memory(error);
    }
    free(buffer);
    return text;
}

int lf_line_at(const char *text, const char *position)
{
    int line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}
