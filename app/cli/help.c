#include "cli/commands.h"

#include "settings/option_table.h"

void print_help(void)
{
    puts("Usage: lumafuse [INPUT] [options]\n"
         "       lumafuse devices | filters | bench [INPUT]\n"
         "       lumafuse get-models [--models FOLDER]\n"
         "       lumafuse send SOCKET COMMAND [ARGUMENT...]\n\n"
         "INPUT is a video, an image, /dev/videoN, a URL, or - for a pipe. Without one, a demo "
         "plays.");
    for (const option_spec *spec = option_specs; spec < option_specs + option_count; spec++) {
        if (!spec->parse) {
            printf("\n%s:\n", spec->help);
            continue;
        }
        const int width =
            printf("  %c%c%c --%s %s", spec->letter ? '-' : ' ', spec->letter ? spec->letter : ' ',
                   spec->letter ? ',' : ' ', spec->name, spec->argument ? spec->argument : "");
        printf("%s%*s%s\n", width >= 30 ? "\n" : "", width >= 30 ? 30 : 30 - width, "", spec->help);
    }
    puts("\nExit status: 0 done, 1 failed, 2 wrong usage, 3 --expect not met, 130 interrupted.\nIn "
         "the window, h lists the keys.");
}
