#include "cli/looks.h"

#include "core/memory.h"

#include <libavutil/avstring.h>
#include <stdio.h>
#include <unistd.h>

const look looks[LOOK_COUNT] = {
    {"warm", "golden evening light"}, {"cinema", "teal and orange"},
    {"vivid", "strong and crisp"},    {"noir", "hard black and white"},
    {"sepia", "an old photograph"},   {"thermal", "like a heat camera"},
    {"sketch", "pencil on paper"},    {"neon", "glowing outlines"},
};

const look *look_find(const char *name, lf_error *error)
{
    char names[256] = "";
    for (const look *each = looks; each < looks + LOOK_COUNT; each++) {
        if (av_strcasecmp(each->name, name) == 0)
            return each;
        av_strlcatf(names, sizeof names, "%s, ", each->name);
    }
    (void)lf_fail_usage(error, "unknown look '%.100s'; the looks are: %sor none", name, names);
    return NULL;
}

bool look_path(const look *self, char path[PATH_MAX], lf_error *error)
{
    static const char *const folders[] = {"looks", LUMAFUSE_INSTALLED_LOOKS};
    // The link is not followed to its end, since an upgrade may have replaced the program.
    char program[PATH_MAX] = "", wanted[2 * PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return lf_fail(error, "cannot find the looks without /proc");
    const char *home = av_dirname(program);
    for (int i = 0; i < LF_COUNT(folders); i++) {
        snprintf(wanted, sizeof wanted, "%s/%s/%s.json", home, folders[i], self->name);
        if (realpath(wanted, path))
            return true;
    }
    return lf_fail(error, "the look %s is not installed: there is no %s", self->name, wanted);
}
