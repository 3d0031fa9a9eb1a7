// Hands over to the Python package that gets the models, which has HTTPS, ZIP and SHA-256 at hand.
#include "cli/commands.h"

#include "cli/data_folder.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <unistd.h>

exit_status run_get_models(const options *given)
{
    // -P keeps modules in the current folder from standing in for it.
    enum { OWN_WORDS = 4 };
    char *words[24] = {"python3", "-BP", "-m", "get_models"}, path[PATH_MAX];
    lf_error error;
    bool ok = find_data_file("get_models", path, &error);
    for (int i = 0; ok && given->words[i]; i++) {
        words[OWN_WORDS + i] = given->words[i];
        ok = OWN_WORDS + i + 1 < LF_COUNT(words) ||
             lf_fail_usage(&error, "get-models takes fewer arguments; see its --help");
    }
    if (ok) {
        setenv("PYTHONPATH", av_dirname(path), 1);
        execvp(words[0], words);
        (void)lf_fail_av(&error, AVERROR(errno), "get-models needs python3");
    }
    return report_failure(&error);
}
