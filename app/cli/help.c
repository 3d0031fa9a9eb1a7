#include "cli/commands.h"

#include "cli/help.h"
#include "cli/looks.h"
#include "cli/option_table.h"
#include "settings/command_line.h"

void append_examples(AVBPrint *text, const char *look_file)
{
    av_bprintf(text, "  # Hide faces. The first time, run 'lumafuse get-models'.\n"
                     "  lumafuse talk.mp4 --find faces -f blur -o clean.mp4\n"
                     "  # Hide a picture, at half to twice its size.\n"
                     "  lumafuse talk.mp4 -t logo.png --scales 0.5:2 -f fill -o clean.mp4\n"
                     "  # List where and when a picture appears.\n"
                     "  lumafuse talk.mp4 -t logo.png --hits hits.csv\n"
                     "  # Filter the camera in a window.\n"
                     "  lumafuse /dev/video0 --mirror -f sobel\n"
                     "  # Export with a look.\n"
                     "  lumafuse talk.mp4 -o graded.mp4 --preset");
    append_shell_word(text, look_file);
    av_bprint_chars(text, '\n', 1);
}

static void print_examples(void)
{
    char path[PATH_MAX];
    lf_error error;
    const look *cinema = look_find("cinema", &error);
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    append_examples(&text, look_path(cinema, path, &error) ? path : "cinema.json");
    printf("Examples:\n%s\n", text.str);
    av_bprint_finalize(&text, NULL);
}

void print_help(void)
{
    print_examples();
    puts("Usage: lumafuse [INPUT] [options]\n"
         "       lumafuse INPUT|FOLDER... -o 'out/{name}.{ext}' [options]\n"
         "       lumafuse devices | filters | bench [INPUT]\n"
         "       lumafuse get-models [--models FOLDER]\n"
         "       lumafuse send SOCKET COMMAND [ARGUMENT...]\n\n"
         "INPUT is a video, an image, NAME.lumafuse, /dev/videoN, a URL, or - for a pipe. Without "
         "one, a demo "
         "plays.");
    const option_list all = all_options();
    for (int i = 0; i < all.count; i++) {
        const option_spec *spec = all.items[i];
        if (!spec->type) {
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
