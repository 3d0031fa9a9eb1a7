#include "describe.h"

#include "cli/help.h"
#include "cli/option_table.h"
#include "filter/step.h"
#include "window/client/keys.h"

#include <stdio.h>

static const char opening[] =
    ".TH LUMAFUSE 1 \"\" \"lumafuse " LUMAFUSE_VERSION "\"\n"
    ".SH NAME\n"
    "lumafuse \\- filter video live, and find, mark or hide an image in it\n"
    ".SH SYNOPSIS\n"
    ".B lumafuse\n"
    ".RI [ INPUT \"] [\" options ]\n"
    ".br\n"
    ".B lumafuse\n"
    ".IR INPUT | FOLDER \"... \" \"\\fB\\-o\\fP out/{name}.{ext} \" [ options ]\n"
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
    ".SH SEE ALSO\n"
    "Under the installation's prefix, the manual is in\n"
    ".I share/doc/lumafuse\n"
    "and the examples are in\n"
    ".IR share/lumafuse/examples .\n";

// Escapes the text, so that roff takes none of it for a request, and so that dashes and quotes that
// are copied from the page are ASCII.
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
    if (!spec->type) {
        print_text(".SS ", spec->help, "\n");
        return;
    }
    puts(".TP");
    if (spec->letter)
        printf("\\fB\\-%c\\fR, ", spec->letter);
    print_text("\\fB\\-\\-", spec->name, "\\fR");
    if (spec->argument)
        print_text(" \\fI", spec->argument, "\\fR");
    print_text(!spec->argument && (spec->traits & IN_PRESET) ? "[=no]\n" : "\n", spec->help, "\n");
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

static void print_examples(void)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    append_examples(&text, "PREFIX/share/lumafuse/looks/cinema.json");
    print_text(".SH EXAMPLES\n.nf\n", text.str, ".fi\n");
    av_bprint_finalize(&text, NULL);
}

void print_man_page(void)
{
    fputs(opening, stdout);
    print_examples();
    puts(".SH OPTIONS");
    const option_list all = all_options();
    for (int i = 0; i < all.count; i++)
        print_option(all.items[i]);
    print_filters();
    puts(".SH KEYS");
    for (int i = 0; i < key_count; i++) {
        print_text(".TP 14\n\\fB", key_list[i].keys, "\\fR\n");
        print_text("", key_list[i].action, "\n");
    }
    fputs(closing, stdout);
}
