#include "cli/options.h"

#include "cli/option_checks.h"
#include "cli/option_table.h"
#include "media/camera/camera.h"
#include "project/as_options.h"
#include "settings/command_line.h"
#include "settings/folders.h"

#include <getopt.h>
#include <sys/stat.h>

// getopt_long's code for a long option is this plus its place in the list.
enum { FIRST_LONG_CODE = 256 };

static const option_spec *spec_of(const option_list *all, int code)
{
    for (int i = 0; i < all->count; i++)
        if (code && (code == all->items[i]->letter || code == FIRST_LONG_CODE + i))
            return all->items[i];
    return NULL;
}

bool options_set(options *self, const option_spec *spec, const char *value, lf_error *error)
{
    return option_set(self, &self->processing.uses, spec, value, error);
}

static bool take_option(options *self, const option_list *all, int code, const char *typed,
                        lf_error *error)
{
    const option_spec *spec = spec_of(all, code == ':' || code == '?' ? optopt : code);
    if (!spec)
        return optopt ? lf_fail_usage(error, "unknown option -%c; see --help", optopt)
                      : lf_fail_usage(error, "unknown or ambiguous option %s; see --help", typed);
    if (code == ':' || code == '?')
        return lf_fail_usage(error, "--%s takes %s", spec->name,
                             spec->argument ? spec->argument : "no value");
    return options_set(self, spec, optarg, error);
}

static bool is_no_file(const char *word)
{
    struct stat status;
    return stat(word, &status) != 0 || S_ISDIR(status.st_mode);
}

static bool take_word(options *self, const char *word, lf_error *error)
{
    static const char *const commands[] = {
        [COMMAND_DEVICES] = "devices", [COMMAND_FILTERS] = "filters", [COMMAND_BENCH] = "bench"};
    const bool may_be_command =
        self->command == COMMAND_RUN && !self->processing.source.input.path && is_no_file(word);
    for (command i = COMMAND_DEVICES; may_be_command && i <= COMMAND_BENCH; i++) {
        if (strcmp(word, commands[i]) == 0) {
            self->command = i;
            return true;
        }
    }
    if (self->command != COMMAND_RUN && (self->command != COMMAND_BENCH || self->inputs.count > 0))
        return lf_fail_usage(error, "unexpected '%s'; see --help", word);
    if (self->inputs.count == 0)
        self->processing.source.input.path = word;
    return lf_list_push(&self->inputs, word, error);
}

static bool read_arguments(options *self, int argc, char **argv, lf_error *error)
{
    struct option longs[MAX_OPTIONS + 1] = {0}, *next = longs;
    char letters[2 * MAX_OPTIONS] = "-:", *letter = letters + 2;
    const option_list all = all_options();
    for (int i = 0; i < all.count; i++) {
        const option_spec *spec = all.items[i];
        if (spec->type)
            *next++ = (struct option){spec->name,
                                      spec->argument             ? required_argument
                                      : spec->traits & IN_PRESET ? optional_argument
                                                                 : no_argument,
                                      NULL, FIRST_LONG_CODE + i};
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && spec->argument)
            *letter++ = ':';
    }
    optind = 0;
    bool ok = true;
    for (int code = 0; ok && (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;)
        ok = code == 1 && optarg ? take_word(self, optarg, error)
                                 : take_option(self, &all, code, argv[optind - 1], error);
    while (ok && optind < argc)
        ok = take_word(self, argv[optind++], error);
    return ok;
}

static bool choose_mode(options *self, lf_error *error)
{
    const bool reports = options_report(self);
    const bool writes = self->sink.path || reports;
    if (self->headless && self->window)
        return lf_fail_usage(error, "--headless and --window exclude each other");
    self->only_saves_preset = self->new_preset_path && self->command == COMMAND_RUN &&
                              !self->processing.source.input.path && !writes && !self->window &&
                              !self->stats_path && !self->dump_kernel && !self->control_path;
    self->window |= !writes && !self->headless;
    // A virtual camera is fed from the studio; any other output is only watched.
    self->plays = (self->window || self->control_path) && !reports &&
                  (!self->sink.path || lf_is_video_device(self->sink.path));
    return true;
}

static const size_t output_offsets[OUTPUT_COUNT] = {
    offsetof(options, sink.path), offsetof(options, hits_path), offsetof(options, intervals_path),
    offsetof(options, report_path), offsetof(options, stats_path)};

const char *options_output(const options *given, output_role role)
{
    return *(const char *const *)((const char *)given + output_offsets[role]);
}

void options_set_output(options *self, output_role role, const char *path)
{
    *(const char **)((char *)self + output_offsets[role]) = path;
}

bool options_use_marks(const options *given)
{
    bool found = false;
    for (output_role role = 0; role < OUTPUT_COUNT; role++) {
        const char *path = options_output(given, role);
        found |= path && (strstr(path, NAME_MARK) || strstr(path, ENDING_MARK));
    }
    return found;
}

bool options_name_several(const options *given)
{
    return given->inputs.count > 1 ||
           (given->inputs.count == 1 && is_folder(given->inputs.items[0]));
}

bool options_need_batch_plan(const options *given)
{
    return given->command == COMMAND_RUN && !given->plays &&
           (options_name_several(given) || options_use_marks(given) || given->skips_existing);
}

static bool check_several_inputs(const options *self, lf_error *error)
{
    if (self->inputs.count > 1 && !self->sink.path && !options_report(self))
        return lf_fail_usage(error,
                             "unexpected '%s': only an export takes several inputs, and its "
                             "output is named with -o",
                             self->inputs.items[1]);
    if (!options_name_several(self) || self->command != COMMAND_RUN)
        return true;
    if (self->window || self->control_path || self->dump_kernel || self->new_preset_path)
        return lf_fail_usage(
            error, "the window, --control, --dump-kernel and --save-preset take "
                   "one input; a folder or several can be exported with -o 'out/{name}.{ext}'");
    return self->processing.spared.count == 0 ||
           lf_fail_usage(
               error, "--spare takes one input, since in another its ids would be someone else's");
}

static bool complete_output(options *self, lf_error *error)
{
    self->sink.mode = self->overwrite ? LF_OUTPUT_REPLACE : LF_OUTPUT_NEW;
    self->sink.encoder.has_crf = self->sink.encoder.crf >= 0;
    self->sink.encoder.settings = self->encoder_settings;
    self->sink.start = self->processing.source.start;
    self->sink.duration = self->processing.source.duration;
    return !(self->kept & self->dropped) ||
           lf_fail_usage(error, "--keep and --drop both name %s",
                         name_parts(self->kept & self->dropped, ", ").text);
}

static bool complete_detection(options *self, lf_error *error)
{
    processing_options *processing = &self->processing;
    self->searches = processing->templates.count > 0 || processing_finds_kinds(processing) ||
                     options_want_demo_template(self);
    self->detects = self->searches || processing->has_boxes || processing->record;
    processing->search.second_opinion = self->report_path != NULL;
    if ((options_report(self) && !self->detects) || (self->expect && !self->searches))
        return lf_fail_usage(error, "--hits, --intervals, --report and --expect need a template: "
                                    "add -t IMAGE, or --find");
    if (self->detects && !processing->chooses_chain)
        return lf_chain_parse(&processing->chain, "highlight", NULL, error);
    // In a studio, the user can still add a template.
    return self->detects || self->plays || !lf_chain_covers_regions(&processing->chain) ||
           lf_fail_usage(error, "erase, on=hits and on=rest need a template: add -t IMAGE, --find "
                                "faces or a --box");
}

options options_default(void)
{
    return (options){.processing = processing_defaults, .sink.encoder.crf = -1};
}

// The words after the socket are for the studio, and may begin with a dash.
static bool read_send(options *self, int argc, char **argv, lf_error *error)
{
    self->command = COMMAND_SEND;
    self->help = argc == 3 && (strcmp(argv[2], "-h") == 0 || strcmp(argv[2], "--help") == 0);
    if (argc < 4)
        return self->help || lf_fail_usage(error, "send takes SOCKET COMMAND [ARGUMENT...]; the "
                                                  "command 'commands' lists the others");
    self->control_path = argv[2];
    self->words = argv + 3;
    return true;
}

bool options_parse(options *result, int argc, char **argv, lf_notifier notifier, lf_error *error)
{
    *result = options_default();
    // If a file is named `send`, it is the input, unless a socket and a command follow.
    if (argc > 1 && strcmp(argv[1], "send") == 0 &&
        (is_no_file(argv[1]) || (argc > 3 && argv[2][0] != '-')))
        return read_send(result, argc, argv, error);
    if (argc > 1 && strcmp(argv[1], "get-models") == 0 && is_no_file(argv[1])) {
        result->command = COMMAND_GET_MODELS;
        result->words = argv + 2;
        return true;
    }
    return read_arguments(result, argc, argv, error) &&
           (result->help ||
            (choose_mode(result, error) && take_project(result, notifier, error) &&
             complete_output(result, error) &&
             processing_complete(&result->processing, notifier, error) &&
             complete_detection(result, error) && check_several_inputs(result, error) &&
             (options_need_batch_plan(result) || check_outputs(result, error))));
}

void options_free(options *self)
{
    processing_free(&self->processing);
    free((void *)self->inputs.items);
    free(self->sink.sound_edits.items);
    av_dict_free(&self->encoder_settings);
}

void describe_as_options(const options *settings, AVBPrint *line)
{
    const options defaults = options_default();
    append_processing(line, &settings->processing);
    append_options(line, program_table, settings, &defaults,
                   lf_input_is_captured(&settings->processing.source.input) ? 0 : NEEDS(CAPTURE));
}
