#include "cli/looks.h"

#include "cli/data_folder.h"

#include <libavutil/avstring.h>
#include <stdio.h>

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
    char name[64];
    snprintf(name, sizeof name, "looks/%s.json", self->name);
    return find_data_file(name, path, error);
}
