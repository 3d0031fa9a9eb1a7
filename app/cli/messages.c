#include "cli/messages.h"

#include <libavutil/log.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };

static const char prefix[] = "lumafuse: ";

atomic_bool interrupted;
static atomic_bool progress_shown;

static void print_warning(void *user, const char *message)
{
    (void)user;
    say("warning: %s", message);
}

const lf_notifier warnings = {.warn = print_warning};

static void put(FILE *stream, const char *before, const char *text, lf_lines lines,
                const char *after)
{
    AVBPrint shown;
    av_bprint_init(&shown, 0, AV_BPRINT_SIZE_UNLIMITED);
    lf_append_printable(&shown, text, lines);
    flockfile(stream);
    const bool clears = stream == stderr && atomic_exchange(&progress_shown, false);
    fprintf(stream, "%s%s%s%s", clears ? "\r\033[K" : "", before, shown.str, after);
    funlockfile(stream);
    av_bprint_finalize(&shown, NULL);
}

static void put_line(FILE *stream, const char *before, const char *format, va_list arguments)
{
    AVBPrint line;
    av_bprint_init(&line, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_vbprintf(&line, format, arguments);
    put(stream, before, line.str, LF_ONE_LINE, "\n");
    av_bprint_finalize(&line, NULL);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_line(stderr, prefix, format, arguments);
    va_end(arguments);
}

void say_lines(const char *text)
{
    put(stderr, prefix, text, LF_MANY_LINES, "\n");
}

// FFmpeg's own callback lets DEL, the C1 controls, backspaces and line breaks through.
void say_for_ffmpeg(void *context, int level, const char *format, va_list arguments)
{
    static _Thread_local int begins_line = 1;
    // The upper bits may hold a colour.
    if (level >= 0 && (level & 0xff) > av_log_get_level())
        return;
    char line[PATH_MAX + 1024] = "";
    av_log_format_line2(context, level, format, arguments, line, sizeof line, &begins_line);
    const size_t length = strlen(line);
    if (length > 0 && line[length - 1] == '\n')
        line[length - 1] = '\0';
    put(stderr, "", line, LF_ONE_LINE, length > 0 && begins_line ? "\n" : "");
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_line(stdout, "", format, arguments);
    va_end(arguments);
}

void print_lines(const char *text)
{
    put(stdout, "", text, LF_MANY_LINES, "");
}

exit_status report_failure(const lf_error *error)
{
    put(stderr, prefix, error->message, lf_lines_of(error), "\n");
    return interrupted                     ? STATUS_INTERRUPTED
           : error->kind == LF_ERROR_USAGE ? STATUS_USAGE
                                           : STATUS_FAILED;
}

void show_activity(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    flockfile(stderr);
    // The new line covers the old one, which flickers less than clearing that first.
    progress_shown = false;
    put(stderr, "\r", line, LF_ONE_LINE, "\033[K");
    progress_shown = true;
    funlockfile(stderr);
}

void show_progress(double share, long long frames, double elapsed_seconds)
{
    static double next_seconds = 0.1;
    if (elapsed_seconds < next_seconds)
        return;
    next_seconds = elapsed_seconds + 0.1;
    char bar[BAR_WIDTH + 16] = "", left[32] = "";
    if (share > 0) {
        const int filled = (int)(share * BAR_WIDTH);
        const int seconds = (int)(elapsed_seconds * (1 - share) / share + 0.5);
        snprintf(bar, sizeof bar, "[%-*.*s] %3d%%  ", BAR_WIDTH, filled, "########################",
                 (int)(share * 100));
        snprintf(left, sizeof left, "  %d:%02d left", seconds / 60, seconds % 60);
    }
    show_activity("%s%lld frames  %.0f fps%s", bar, frames, (double)frames / elapsed_seconds, left);
}
