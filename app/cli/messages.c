#include "cli/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };

atomic_bool interrupted;
static atomic_bool progress_shown;

static void print_warning(void *user, const char *message)
{
    (void)user;
    say("warning: %s", message);
}

const lf_notifier warnings = {.warn = print_warning};

void say(const char *format, ...)
{
    flockfile(stderr);
    fprintf(stderr, "%slumafuse: ", atomic_exchange(&progress_shown, false) ? "\r\033[K" : "");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
}

exit_status report_failure(const lf_error *error)
{
    say("%s", error->message);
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
    progress_shown = true;
    fprintf(stderr, "\r%s\033[K", line);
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
