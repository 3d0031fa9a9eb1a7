#include "cli/options.h"

#include "cli/presets.h"
#include "media/camera.h"

#include <getopt.h>
#include <sys/stat.h>

enum { FIRST_LONG_CODE = 256 };

static const option_spec *spec_of(int code)
{
    for (int i = 0; i < option_count; i++)
        if (code && option_specs[i].parse &&
            (code == option_specs[i].letter || code == FIRST_LONG_CODE + i))
            return &option_specs[i];
    return NULL;
}

static bool take_option(options *self, int code, const char *typed, lf_error *error)
{
    const option_spec *spec = spec_of(code == ':' || code == '?' ? optopt : code);
    if (!spec)
        return optopt ? lf_fail_usage(error, "unknown option -%c; see --help", optopt)
                      : lf_fail_usage(error, "unknown or ambiguous option %s; see --help", typed);
    if (code == ':' || code == '?')
        return lf_fail_usage(error, "--%s takes %s", spec->name,
                             spec->argument ? spec->argument : "no value");
    self->was_given[spec - option_specs] = true;
    // An empty chain is a chain.
    if (spec->parse(spec, optarg, (char *)self + spec->offset, error) ||
        spec->offset == offsetof(options, chain_text))
        return true;
    return lf_fail_usage(error, "--%s takes %s, not '%s'", spec->name,
                         spec->expected ? spec->expected : spec->argument, optarg);
}

static bool take_word(options *self, const char *word, lf_error *error)
{
    static const char *const commands[] = {
        [COMMAND_DEVICES] = "devices", [COMMAND_FILTERS] = "filters", [COMMAND_BENCH] = "bench"};
    struct stat status;
    const bool may_be_command = self->command == COMMAND_RUN && !self->source.input.path &&
                                (stat(word, &status) != 0 || S_ISDIR(status.st_mode));
    for (command i = COMMAND_DEVICES; may_be_command && i <= COMMAND_BENCH; i++) {
        if (strcmp(word, commands[i]) == 0) {
            self->command = i;
            return true;
        }
    }
    if (self->source.input.path || self->command == COMMAND_DEVICES ||
        self->command == COMMAND_FILTERS)
        return lf_fail_usage(
            error, "unexpected '%s': there is one input, and an output is named with -o", word);
    self->source.input.path = word;
    return true;
}

static bool read_arguments(options *self, int argc, char **argv, lf_error *error)
{
    struct option longs[MAX_OPTIONS + 1] = {0}, *next = longs;
    char letters[2 * MAX_OPTIONS] = "-:", *letter = letters + 2;
    for (int i = 0; i < option_count; i++) {
        if (option_specs[i].parse)
            *next++ = (struct option){option_specs[i].name,
                                      option_specs[i].argument    ? required_argument
                                      : option_specs[i].in_preset ? optional_argument
                                                                  : no_argument,
                                      NULL, FIRST_LONG_CODE + i};
        if (option_specs[i].letter)
            *letter++ = option_specs[i].letter;
        if (option_specs[i].letter && option_specs[i].argument)
            *letter++ = ':';
    }
    optind = 0;
    bool ok = true;
    for (int code = 0; ok && (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;)
        ok = code == 1 && optarg ? take_word(self, optarg, error)
                                 : take_option(self, code, argv[optind - 1], error);
    while (ok && optind < argc)
        ok = take_word(self, argv[optind++], error);
    return ok;
}

static bool check_not_read(const options *self, const char *output, lf_error *error)
{
    const char *input = self->source.input.path;
    if (input && (lf_same_file(output, strcmp(input, "-") == 0 ? "/dev/stdin" : input) ||
                  (lf_is_video_device(output) && strcmp(output, input) == 0)))
        return lf_fail_usage(error, "%s is the input; write to another file", output);
    for (int i = 0; i < self->templates.count; i++)
        if (lf_same_file(output, self->templates.items[i]))
            return lf_fail_usage(error, "%s is a template; write to another file", output);
    for (int i = 0; i < self->chain.count; i++) {
        const lf_filter *filter = self->chain.steps[i].filter;
        if ((filter->traits & LF_FROM_USER) && lf_same_file(output, filter->name))
            return lf_fail_usage(error, "%s is a filter; write to another file", output);
    }
    return !self->preset_path || output == self->new_preset_path ||
           !lf_same_file(output, self->preset_path) ||
           lf_fail_usage(error, "%s is the preset; write to another file", output);
}

static bool check_outputs(const options *self, lf_error *error)
{
    const char *const outputs[] = {self->sink.path, self->hits_path, self->intervals_path,
                                   self->stats_path, self->new_preset_path};
    int on_stdout = self->dump_kernel;
    for (int i = 0; i < LF_COUNT(outputs); i++) {
        const bool is_stdout = outputs[i] && strcmp(outputs[i], "-") == 0;
        on_stdout += is_stdout;
        if (!outputs[i] || is_stdout)
            continue;
        if (!check_not_read(self, outputs[i], error))
            return false;
        for (int j = 0; j < i; j++)
            if (outputs[j] && lf_same_file(outputs[i], outputs[j]))
                return lf_fail_usage(error, "two outputs are both %s", outputs[i]);
    }
    lf_output_kind kind;
    return (on_stdout < 2 || lf_fail_usage(error, "only one output can go to standard output")) &&
           (!self->sink.path ||
            lf_output_kind_of(self->sink.path, &self->sink.encoder, &kind, error));
}

static bool choose_mode(options *self, lf_error *error)
{
    const bool reports = self->hits_path || self->intervals_path || self->expect;
    const bool writes = self->sink.path || reports;
    if (self->headless && self->window)
        return lf_fail_usage(error, "--headless and --window exclude each other");
    self->only_saves_preset = self->new_preset_path && self->command == COMMAND_RUN &&
                              !self->source.input.path && !writes && !self->window &&
                              !self->stats_path && !self->dump_kernel;
    // A virtual camera is fed from the interactive window; any other output is only watched.
    const bool performs =
        self->window && !reports && self->sink.path && lf_is_video_device(self->sink.path);
    self->window |= !writes && !self->headless;
    self->headless |= writes && !performs;
    return true;
}

static bool complete(options *self, lf_error *error)
{
    self->chooses_chain = self->chain_text != NULL;
    if (self->preset_path && !preset_load(self, self->preset_path, error))
        return false;
    const bool searches = self->templates.count > 0 || !self->source.input.path;
    if (self->search.min_score == 0)
        self->search.min_score = lf_default_min_score(self->search.method);
    self->source.stream++;
    self->sink.mode = self->overwrite ? LF_OUTPUT_REPLACE : LF_OUTPUT_NEW;
    self->sink.encoder.has_crf = self->sink.encoder.crf >= 0;
    self->sink.encoder.settings = self->encoder_settings;
    self->sink.start = self->source.start;
    self->sink.duration = self->source.duration;
    if (!choose_mode(self, error))
        return false;
    if ((self->hits_path || self->intervals_path || self->expect) && !searches)
        return lf_fail_usage(error,
                             "--hits, --intervals and --expect need a template: add -t IMAGE");
    if (self->follow.keep_score > self->search.min_score)
        return lf_fail_usage(error, "--keep-score %g is above --min-score %g",
                             self->follow.keep_score, self->search.min_score);
    if (self->templates.count > LF_MAX_TEMPLATES)
        return lf_fail_usage(error, "there can be at most %d templates", LF_MAX_TEMPLATES);
    const char *text = self->chooses_chain ? self->chain_text : searches ? "highlight" : "";
    return (!text || lf_chain_parse(&self->chain, text, &self->store, error)) &&
           (searches || !self->headless || !lf_chain_covers_boxes(&self->chain) ||
            lf_fail_usage(error, "on=hits and on=rest need a template: add -t IMAGE")) &&
           check_outputs(self, error);
}

bool options_parse(options *result, int argc, char **argv, lf_error *error)
{
    *result = (options){.source.stream = -1,
                        .search.max_hits = LF_DEFAULT_MAX_HITS,
                        .follow = {.hold = LF_DEFAULT_HOLD, .lead = LF_DEFAULT_LEAD},
                        .sink.encoder.crf = -1};
    return read_arguments(result, argc, argv, error) && (result->help || complete(result, error));
}

void options_free(options *self)
{
    free(self->templates.items);
    lf_filter_store_free(&self->store);
    av_dict_free(&self->encoder_settings);
}
