#include "core/text_file.h"

#include <errno.h>
#include <libavutil/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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
