#include "describe.h"

#include "filter/step.h"
#include "settings/option_table.h"
#include "window/key_list.h"

#include <stdio.h>

static const char opening[] =
    ".TH LUMAFUSE 1 \"\" \"lumafuse " LUMAFUSE_VERSION "\"\n"
    ".SH NAME\n"
    "lumafuse \\- filter video live, and find, mark or hide an image in it\n"
    ".SH SYNOPSIS\n"
    ".B lumafuse\n"
    ".RI [ INPUT \"] [\" options ]\n"
    ".br\n"
    ".B lumafuse devices\n"
    ".br\n"
    ".B lumafuse filters\n"
    ".br\n"
    ".B lumafuse bench\n"
    ".RI [ INPUT \"] [\" options ]\n"
    ".br\n"
    ".B lumafuse get\\-models\n"
    ".RB [ \\-\\-models\n"
    ".IR FOLDER ]\n"
    ".br\n"
    ".B lumafuse send\n"
    ".I SOCKET COMMAND\n"
    ".RI [ ARGUMENT ...]\n"
    ".SH DESCRIPTION\n"
    ".I INPUT\n"
    "is a video, an image, a camera, a URL, or \\- for a pipe. Without one, a demo plays.\n"
    "It is shown in a window, unless an option asks for a file.\n"
    ".PP\n"
    ".B devices\n"
    "lists the OpenCL devices and cameras,\n"
    ".B filters\n"
    "lists the filters, and\n"
    ".B bench\n"
    "times the CPU against the GPU.\n"
    ".B get\\-models\n"
    "downloads what finds faces and people.\n"
    ".B send\n"
    "gives a command to a lumafuse that runs with \\-\\-control; the command\n"
    ".B commands\n"
    "lists the others.\n";

static const char closing[] =
    ".SH WHAT AN OUTPUT CARRIES\n"
    "A run that hides regions copies no subtitles, chapters or tags, and one that takes sound\n"
    "out copies no subtitles, unless \\-\\-keep names them. The run says what it left out.\n"
    "Location tags, data tracks and attachments are never copied.\n"
    "The times of \\-\\-silence and \\-\\-bleep are those of the input.\n"
    ".SH EXIT STATUS\n"
    "0 done, 1 failed, 2 wrong usage, 3 \\-\\-expect not met, 130 interrupted.\n"
    ".SH FILES\n"
    ".TP\n"
    ".I $XDG_CACHE_HOME/lumafuse\n"
    "Built kernels and each device's tuning. It can be deleted at any time.\n"
    ".TP\n"
    ".I $XDG_DATA_HOME/lumafuse/models\n"
    "The models, their engine and their licences.\n"
    ".SH EXAMPLES\n"
    ".nf\n"
    "lumafuse /dev/video0 \\-\\-mirror \\-f sobel\n"
    "lumafuse talk.mp4 \\-t logo.png \\-\\-scales 0.5:2 \\-f fill \\-o clean.mp4\n"
    "lumafuse talk.mp4 \\-\\-find faces \\-f blur \\-\\-bleep 1:05\\-1:07 \\-o clean.mp4\n"
    "lumafuse talk.mp4 \\-t logo.png \\-\\-intervals seen.csv\n"
    ".fi\n"
    ".SH SEE ALSO\n"
    "Under the installation's prefix, the manual is in\n"
    ".I share/doc/lumafuse\n"
    "and the examples are in\n"
    ".IR share/lumafuse/examples .\n";

// So that nothing in it reads as a request, and what is copied from the page is ASCII.
static void print_text(const char *before, const char *text, const char *after)
{
    printf("%s\\&", before);
    for (; *text; text++)
        fputs(*text == '-'    ? "\\-"
              : *text == '\\' ? "\\e"
              : *text == '\'' ? "\\(aq"
                              : (char[]){*text, '\0'},
              stdout);
    fputs(after, stdout);
}

static void print_option(const option_spec *spec)
{
    if (!spec->parse) {
        print_text(".SS ", spec->help, "\n");
        return;
    }
    puts(".TP");
    if (spec->letter)
        printf("\\fB\\-%c\\fR, ", spec->letter);
    print_text("\\fB\\-\\-", spec->name, "\\fR");
    if (spec->argument)
        print_text(" \\fI", spec->argument, "\\fR");
    print_text(!spec->argument && spec->in_preset ? "[=no]\n" : "\n", spec->help, "\n");
}

static void print_parameter(const lf_parameter *parameter)
{
    char values[1024];
    lf_parameter_describe(parameter, values, sizeof values);
    print_text(".br\n\\fI", parameter->name, "\\fR: ");
    print_text("", parameter->help, " (");
    print_text("", values, ")\n");
}

static void print_filters(void)
{
    puts(".SH FILTERS\n"
         "Commas separate the filters of a chain, and colons their parameters:\n"
         ".BR gray,threshold=128,highlight=color=red:width=3 .\n"
         "A name that ends in .cl or has a slash is a filter file of your own.");
    for (int i = 0; lf_filter_at(i); i++) {
        print_text(".TP\n.B ", lf_filter_at(i)->name, "\n");
        print_text("", lf_filter_at(i)->help, "\n");
        for (const lf_parameter *parameter = lf_filter_at(i)->parameters; parameter->name;
             parameter++)
            print_parameter(parameter);
    }
    puts(".PP\nEvery filter but highlight also takes:");
    for (int i = 0; i < LF_PLACING_COUNT; i++)
        print_parameter(&lf_placing[i]);
}

void print_man_page(void)
{
    printf("%s.SH OPTIONS\n", opening);
    for (int i = 0; i < option_count; i++)
        print_option(&option_specs[i]);
    print_filters();
    puts(".SH KEYS");
    for (int i = 0; i < key_count; i++) {
        print_text(".TP 14\n\\fB", key_list[i].keys, "\\fR\n");
        print_text("", key_list[i].action, "\n");
    }
    fputs(closing, stdout);
}
