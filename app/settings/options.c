#include "settings/options.h"

#include "media/camera/camera.h"
#include "settings/box_file.h"
#include "settings/output_checks.h"
#include "settings/presets.h"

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

// A chain that cannot be read might.
static bool chain_may_hide(const char *text)
{
    lf_chain chain;
    lf_filter_store store = {0};
    lf_error ignored;
    const bool hides = !lf_chain_parse(&chain, text, &store, &ignored) ||
                       lf_chain_has_trait(&chain, LF_HIDES | LF_COVERS | LF_FROM_USER) ||
                       lf_chain_covers_regions(&chain) || lf_chain_uses_matte(&chain);
    lf_filter_store_free(&store);
    return hides;
}

// Dropping the earlier value must not leave anything unhidden or unchecked.
static bool may_replace(const option_spec *spec, const char *earlier)
{
    return !spec->if_repeated ||
           (spec->offset == offsetof(options, chain_text) && !chain_may_hide(earlier));
}

bool options_set(options *self, const option_spec *spec, const char *value, lf_error *error)
{
    const ptrdiff_t index = spec - option_specs;
    const bool adds = spec->parse == parse_template || spec->parse == parse_box ||
                      spec->parse == parse_ids || spec->parse == parse_setting ||
                      spec->parse == parse_parts || spec->parse == parse_silence ||
                      spec->parse == parse_bleep;
    const char *earlier = self->values[index];
    const bool replaces = !adds && value && earlier && strcmp(earlier, value) != 0;
    if (replaces && !may_replace(spec, earlier))
        return lf_fail_usage(error, "--%s is given twice, and '%s' would be lost; %s", spec->name,
                             earlier, spec->if_repeated);
    self->was_replaced[index] |= replaces;
    self->values[index] = value;
    self->was_given[index] = true;
    // An empty chain is a chain.
    if (spec->parse(spec, value, (char *)self + spec->offset, error) ||
        spec->offset == offsetof(options, chain_text))
        return true;
    return lf_fail_usage(error, "--%s takes %s, not '%s'", spec->name,
                         spec->expected ? spec->expected : spec->argument, value);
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
        self->command == COMMAND_RUN && !self->source.input.path && is_no_file(word);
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

static bool choose_mode(options *self, lf_error *error)
{
    const bool reports = options_report(self);
    const bool writes = self->sink.path || reports;
    if (self->headless && self->window)
        return lf_fail_usage(error, "--headless and --window exclude each other");
    self->only_saves_preset = self->new_preset_path && self->command == COMMAND_RUN &&
                              !self->source.input.path && !writes && !self->window &&
                              !self->stats_path && !self->dump_kernel && !self->control_path;
    self->window |= !writes && !self->headless;
    // A virtual camera is fed from the studio; any other output is only watched.
    self->plays = (self->window || self->control_path) && !reports &&
                  (!self->sink.path || lf_is_video_device(self->sink.path));
    return true;
}

static bool complete_detection(options *self, lf_notifier notifier, lf_error *error)
{
    self->has_boxes = self->boxes_path || self->boxes.items.count > 0;
    self->searches =
        self->templates.count > 0 || self->search.faces.is_on || options_want_demo_template(self);
    self->detects = self->searches || self->has_boxes;
    self->search.second_opinion = self->report_path != NULL;
    if ((options_report(self) && !self->detects) || (self->expect && !self->searches))
        return lf_fail_usage(error, "--hits, --intervals, --report and --expect need a template: "
                                    "add -t IMAGE, or --find faces");
    if (self->search.keep_score > lf_min_score(&self->search))
        return lf_fail_usage(error, "--keep-score %g is above --min-score %g",
                             self->search.keep_score, lf_min_score(&self->search));
    if (self->templates.count > LF_MAX_TEMPLATES)
        return lf_fail_usage(error, "there can be at most %d templates", LF_MAX_TEMPLATES);
    return !self->boxes_path || box_file_load(&self->boxes, self->boxes_path, notifier, error);
}

bool options_complete(options *self, lf_notifier notifier, lf_error *error)
{
    self->chooses_chain = self->chain_text != NULL;
    if (self->preset_path && !preset_load(self, self->preset_path, error))
        return false;
    self->source.stream++;
    self->sink.mode = self->overwrite ? LF_OUTPUT_REPLACE : LF_OUTPUT_NEW;
    self->sink.encoder.has_crf = self->sink.encoder.crf >= 0;
    self->sink.encoder.settings = self->encoder_settings;
    self->sink.start = self->source.start;
    self->sink.duration = self->source.duration;
    if (self->kept & self->dropped)
        return lf_fail_usage(error, "--keep and --drop both name %s",
                             name_parts(self->kept & self->dropped, ", ").text);
    if (!choose_mode(self, error) || !complete_detection(self, notifier, error))
        return false;
    const char *text = self->chooses_chain ? self->chain_text : self->detects ? "highlight" : "";
    return (!text || lf_chain_parse(&self->chain, text, &self->store, error)) &&
           (self->detects || self->plays || !lf_chain_covers_regions(&self->chain) ||
            lf_fail_usage(error, "erase, on=hits and on=rest need a template: add -t IMAGE, --find "
                                 "faces or a --box")) &&
           check_outputs(self, error);
}

options options_default(void)
{
    return (options){.source.stream = -1,
                     .search.max_hits = LF_DEFAULT_MAX_HITS,
                     .tracking = {.hold = LF_DEFAULT_HOLD, .lead = LF_DEFAULT_LEAD},
                     .sink.encoder.crf = -1};
}

// Its words are the studio's, and may begin with a dash.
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
    // A file of that name is an input, but no socket follows an input.
    if (argc > 1 && strcmp(argv[1], "send") == 0 &&
        (is_no_file(argv[1]) || (argc > 3 && argv[2][0] != '-')))
        return read_send(result, argc, argv, error);
    if (argc > 1 && strcmp(argv[1], "get-models") == 0 && is_no_file(argv[1])) {
        result->command = COMMAND_GET_MODELS;
        result->words = argv + 2;
        return true;
    }
    return read_arguments(result, argc, argv, error) &&
           (result->help || options_complete(result, notifier, error));
}

lf_settings options_settings(const options *given, const lf_hardware *hardware,
                             const lf_format *video)
{
    return (lf_settings){
        .format = *video,
        .detection = {.search = given->search, .boxes = given->has_boxes ? &given->boxes : NULL},
        .tracking = given->tracking,
        .spared = given->spared,
        .chain = given->chain,
        .unfused = given->unfused,
        .all_boxes = given->all_boxes,
        .backend = hardware->backend};
}

void options_free(options *self)
{
    free(self->templates.items);
    free(self->sink.sound_edits.items);
    lf_boxes_free(&self->boxes);
    lf_filter_store_free(&self->store);
    av_dict_free(&self->encoder_settings);
}
