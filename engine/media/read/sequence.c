#include "media/read/sequence.h"

#include <dirent.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/bprint.h>
#include <sys/stat.h>
#include <unistd.h>

// -1 if the pattern does not give that name.
static int number_in(const char *name, const char *pattern)
{
    for (const char *digits = name; *digits; digits++) {
        int number = 0;
        for (int length = 0; length < 9 && av_isdigit(digits[length]); length++) {
            char expected[NAME_MAX + 1];
            number = 10 * number + digits[length] - '0';
            if (av_get_frame_filename(expected, sizeof expected, pattern, number) == 0 &&
                strcmp(expected, name) == 0)
                return number;
        }
    }
    return -1;
}

// A width such as %999999d fits no file name, yet FFmpeg would write all its digits for each file.
static bool can_give_names(const char *pattern)
{
    for (const char *sign = pattern; (sign = strchr(sign, '%')) && sign[1]; sign += 2)
        if (strtol(sign + 1, NULL, 10) > NAME_MAX)
            return false;
    return av_filename_number_test(pattern);
}

static int by_number(const void *a, const void *b)
{
    return ((const lf_numbered_file *)a)->number - ((const lf_numbered_file *)b)->number;
}

bool lf_sequence_list(const char *pattern, lf_sequence *sequence, lf_error *error)
{
    const char *name = av_basename(pattern);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(strlen(pattern) - strlen(name)), pattern);
    *sequence = (lf_sequence){0};
    DIR *entries = can_give_names(name) ? opendir(folder) : NULL;
    folder[strlen(folder) - 1] = '\0';
    bool ok = true;
    for (const struct dirent *entry; ok && entries && (entry = readdir(entries));) {
        lf_numbered_file file = {number_in(entry->d_name, name), NULL};
        if (file.number < 0)
            continue;
        ok = lf_list_reserve(sequence, 1, error) &&
             ((file.path = av_asprintf("%s%s", folder, entry->d_name)) || lf_fail_memory(error));
        if (ok)
            sequence->items[sequence->count++] = file;
    }
    if (entries)
        closedir(entries);
    if (sequence->count > 1)
        qsort(sequence->items, (size_t)sequence->count, sizeof *sequence->items, by_number);
    return ok;
}

void lf_sequence_free(lf_sequence *sequence)
{
    for (int i = 0; i < sequence->count; i++)
        av_free(sequence->items[i].path);
    free(sequence->items);
    *sequence = (lf_sequence){0};
}

bool lf_sequence_check(const lf_sequence *sequence, lf_error *error)
{
    for (int i = 0; i < sequence->count; i++) {
        const char *path = sequence->items[i].path;
        struct stat status;
        if (stat(path, &status) != 0 || access(path, R_OK) != 0)
            return lf_fail_av(error, AVERROR(errno), "cannot read %s", path);
        if (!S_ISREG(status.st_mode) || status.st_size == 0)
            return lf_fail(error, "%s is %s", path, status.st_size ? "not a file" : "empty");
    }
    return true;
}

int lf_sequence_first_gap(const lf_sequence *sequence)
{
    for (int i = 1; i < sequence->count; i++)
        if (sequence->items[i].number != sequence->items[i - 1].number + 1)
            return i;
    return 0;
}

char *lf_sequence_script(const lf_sequence *sequence, int rate_numerator, int rate_denominator,
                         lf_error *error)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&text, "ffconcat version 1.0\n");
    const int64_t tick = (int64_t)AV_TIME_BASE * rate_denominator;
    bool ok = true;
    for (int i = 0; i < sequence->count; i++) {
        ok = ok && (!strpbrk(sequence->items[i].path, "\r\n") ||
                    lf_fail(error, "a sequence with gaps cannot have a line break in its name"));
        av_bprintf(&text, "file file:");
        av_bprint_escape(&text, sequence->items[i].path, NULL, AV_ESCAPE_MODE_QUOTE, 0);
        av_bprintf(&text, "\noption framerate %d/%d\nduration %" PRId64 "us\n", rate_numerator,
                   rate_denominator,
                   av_rescale(i + 1, tick, rate_numerator) - av_rescale(i, tick, rate_numerator));
    }
    char *script = NULL;
    av_bprint_finalize(&text, ok && av_bprint_is_complete(&text) ? &script : NULL);
    if (ok && !script)
        (void)lf_fail_memory(error);
    return script;
}
