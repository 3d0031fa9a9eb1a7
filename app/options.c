#include "options.h"

#include "option_values.h"

#include <getopt.h>
#include <sys/stat.h>

#define AT(field) offsetof(options, field)
#define HEADING(text)  \
    {                  \
        .help = (text) \
    }
#define SWITCH(field) .parse = parse_switch, .offset = AT(field)
#define TEXT(field) .parse = parse_text, .offset = AT(field)
#define CHOICE(field) .parse = parse_choice, .offset = AT(field)
#define WHOLE(parser, field, low, high) \
    parser, AT(field), "a whole number from " #low " to " #high, low, high
#define SCORE(field) parse_real, AT(field), "a number above 0, up to 1", 1e-9, 1
#define TIME(field, low, high) \
    parse_time, AT(field), "a time such as 2.5 or 1:30, up to " #high " seconds", low, high

enum { FIRST_LONG_CODE = 256 };

static const option_spec specs[] = {
    HEADING("Filters and search"),
    {"filters", 'f', "CHAIN", "such as gray,threshold=128,highlight; see 'lumafuse filters'",
     TEXT(chain_text)},
    {"template", 't', "IMAGE", "what to search for, or a folder of such; may be repeated",
     .parse = parse_texts, .offset = AT(templates)},
    {"method", 0, "ncc|ssd", "how a match is scored (ncc)", CHOICE(search.method)},
    {"min-score", 0, "S", "the lowest score of a hit (0.8; 0.95 for ssd)", SCORE(search.min_score)},
    {"max-hits", 0, "N", "the most hits for each template and frame (256)",
     WHOLE(parse_int, search.max_hits, 1, 1000000)},
    {"region", 0, "X,Y,W,H", "search only this part of the picture", parse_rect, AT(search.region),
     "X,Y,W,H in pixels, such as 0,0,640,360", 0, LF_MAX_SIDE},
    {"scales", 0, "MIN:MAX", "the sizes at which templates may appear (1)", parse_range,
     AT(search.scales), "MIN:MAX such as 0.5:2, the smaller first, from 0.05 to 20", 0.05, 20},
    {"match-color", 0, NULL, "the colours must match too", SWITCH(search.match_color)},
    {"expect", 0, "present|absent", "exit with 3 unless every template is found, or none",
     CHOICE(expect), .min = EXPECT_PRESENT},
    HEADING("Following"),
    {"keep-score", 0, "S", "keeps a box near where it was (0.15 under --min-score)",
     SCORE(follow.keep_score)},
    {"hold", 0, "T", "a lost box stays this long (0.3)", TIME(follow.hold, 0, 3600)},
    {"lead", 0, "T", "a box begins this long before its first hit (0.2)", TIME(follow.lead, 0, 10)},
    {"no-follow", 0, NULL, "judge every frame alone", SWITCH(follow.disabled)},
    {"all-boxes", 0, NULL, "outline and list held and lead boxes too", SWITCH(all_boxes)},
    HEADING("Input"),
    {"start", 0, "T", "begin at this time", TIME(source.start, 0, 10000000)},
    {"duration", 0, "T", "take this much", TIME(source.duration, 1e-6, 10000000)},
    {"frames", 0, "N", "stop after this many frames",
     WHOLE(parse_int64, source.max_frames, 1, 1000000000000)},
    {"stream", 0, "N", "which stream holds the video, as ffprobe counts",
     WHOLE(parse_int, source.stream, 0, 9999)},
    {"deinterlace", 0, NULL, "make interlaced video progressive", SWITCH(source.deinterlace)},
    {"size", 0, "WxH", "the camera's size", .parse = parse_size, .offset = AT(source.input.width),
     .expected = "a size such as 1280x720, up to 16384 a side"},
    {"fps", 0, "N", "the camera's frame rate", .parse = parse_rate, .offset = AT(source.input.fps),
     .expected = "a rate such as 30 or 30000/1001"},
    {"input-format", 0, "NAME", "a libavdevice input or a demuxer, such as x11grab",
     TEXT(source.input.format)},
    HEADING("Output"),
    {"output", 'o', "FILE", "mp4, mov, mkv, webm, gif, y4m, png, jpg, pgm, f%04d.png; - is y4m",
     TEXT(sink.path)},
    {"codec", 0, "NAME", "the video encoder; ffv1 is lossless", TEXT(sink.encoder.codec)},
    {"crf", 0, "N", "quality; lower is better (18 for H.264)", parse_real, AT(sink.encoder.crf),
     "a number from 0 to 63", 0, 63},
    {"encoder-option", 0, "K=V", "passed to the encoder; may be repeated", .parse = parse_setting,
     .offset = AT(encoder_settings)},
    {"hits", 0, "FILE", "each box, as JSON Lines or .csv; - is standard output", TEXT(hits_path)},
    {"intervals", 0, "FILE", "when each template is seen, in the same forms", TEXT(intervals_path)},
    {"stats", 0, "FILE", "the time of each stage, as JSON", TEXT(stats_path)},
    {"overwrite", 'y', NULL, "replace existing files", SWITCH(sink.overwrite)},
    {"headless", 0, NULL, "open no window, as writing a file implies", SWITCH(headless)},
    {"window", 0, NULL, "show the window while writing a file", SWITCH(window)},
    HEADING("Hardware"),
    {"backend", 0, "auto|gpu|cpu|reference", "auto takes a real GPU if there is one",
     CHOICE(hardware.backend)},
    {"device", 0, "N|NAME", "which OpenCL device; see 'lumafuse devices'",
     TEXT(hardware.device_name)},
    {"threads", 0, "N", "CPU threads (all cores)", WHOLE(parse_int, hardware.threads, 1, 1024)},
    {"simd", 0, "best|portable|avx2|avx512", "the newest CPU instructions to use",
     CHOICE(hardware.simd)},
    {"gpu-instructions", 0, "best|dot|portable", "portable is plain OpenCL 1.2",
     CHOICE(hardware.device.instructions)},
    {"no-fuse", 0, NULL, "run a kernel for each filter", SWITCH(unfused)},
    {"dump-kernel", 0, NULL, "print the chain's generated OpenCL source", SWITCH(dump_kernel)},
    {"no-sharing", 0, NULL, "upload frames to the window instead of sharing with GL",
     SWITCH(no_sharing)},
    {"gles", 0, NULL, "use OpenGL ES 3.0 even if OpenGL 3.3 works", SWITCH(gles)},
    HEADING("Other"),
    {"json", 0, NULL, "bench: print JSON instead of tables", SWITCH(json)},
    {"verbose", 'v', NULL, "show FFmpeg's own messages", SWITCH(verbose)},
    {"help", 'h', NULL, "show this help", SWITCH(help)},
    {"version", 0, NULL, "show the version", SWITCH(version)},
};

void options_print_help(void)
{
    puts("Usage: lumafuse [INPUT] [options]\n"
         "       lumafuse devices | filters | bench [INPUT]\n\n"
         "INPUT is a video, an image, /dev/videoN, a URL, or - for a pipe. Without one, a demo "
         "plays.");
    for (const option_spec *spec = specs; spec < specs + LF_COUNT(specs); spec++) {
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

static const option_spec *spec_of(int code)
{
    for (int i = 0; i < LF_COUNT(specs); i++)
        if (code && (code == specs[i].letter || code == FIRST_LONG_CODE + i))
            return &specs[i];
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
    // An empty chain is a chain.
    if (spec->parse(spec, optarg, (char *)self + spec->offset, error) ||
        spec->offset == AT(chain_text))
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
    struct option longs[LF_COUNT(specs) + 1] = {0}, *next = longs;
    char letters[2 * LF_COUNT(specs)] = "-:", *letter = letters + 2;
    for (int i = 0; i < LF_COUNT(specs); i++) {
        if (specs[i].parse)
            *next++ = (struct option){specs[i].name, specs[i].argument != NULL, NULL,
                                      FIRST_LONG_CODE + i};
        if (specs[i].letter)
            *letter++ = specs[i].letter;
        if (specs[i].letter && specs[i].argument)
            *letter++ = ':';
    }
    optind = 0;
    bool ok = true;
    for (int code = 0; ok && (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;)
        ok = code == 1 ? take_word(self, optarg, error)
                       : take_option(self, code, argv[optind - 1], error);
    while (ok && optind < argc)
        ok = take_word(self, argv[optind++], error);
    return ok;
}

static bool check_outputs(const options *self, lf_error *error)
{
    const char *const outputs[] = {self->sink.path, self->hits_path, self->intervals_path,
                                   self->stats_path};
    int on_stdout = self->dump_kernel;
    for (int i = 0; i < LF_COUNT(outputs); i++) {
        if (!outputs[i])
            continue;
        if (strcmp(outputs[i], "-") == 0) {
            on_stdout++;
            continue;
        }
        const char *input = self->source.input.path;
        if (input && lf_same_file(outputs[i], strcmp(input, "-") == 0 ? "/dev/stdin" : input))
            return lf_fail_usage(error, "%s is the input; write to another file", outputs[i]);
        for (int j = 0; j < self->templates.count; j++)
            if (lf_same_file(outputs[i], self->templates.items[j]))
                return lf_fail_usage(error, "%s is a template; write to another file", outputs[i]);
        for (int j = 0; j < i; j++)
            if (outputs[j] && lf_same_file(outputs[i], outputs[j]))
                return lf_fail_usage(error, "two outputs are both %s", outputs[i]);
    }
    lf_output_kind kind;
    return (on_stdout < 2 || lf_fail_usage(error, "only one output can go to standard output")) &&
           (!self->sink.path ||
            lf_output_kind_of(self->sink.path, &self->sink.encoder, &kind, error));
}

static bool complete(options *self, lf_error *error)
{
    const bool searches = self->templates.count > 0 || !self->source.input.path;
    const bool reports = self->hits_path || self->intervals_path || self->expect;
    const bool writes = self->sink.path || reports;
    if (self->search.min_score == 0)
        self->search.min_score = self->search.method == LF_SSD ? 0.95 : 0.8;
    self->source.stream++;
    self->sink.encoder.has_crf = self->sink.encoder.crf >= 0;
    self->sink.encoder.settings = self->encoder_settings;
    self->sink.start = self->source.start;
    self->sink.duration = self->source.duration;
    if (self->headless && self->window)
        return lf_fail_usage(error, "--headless and --window exclude each other");
    self->window |= !writes && !self->headless;
    self->headless |= writes;
    if (reports && !searches)
        return lf_fail_usage(error,
                             "--hits, --intervals and --expect need a template: add -t IMAGE");
    if (self->follow.keep_score > self->search.min_score)
        return lf_fail_usage(error, "--keep-score %g is above --min-score %g",
                             self->follow.keep_score, self->search.min_score);
    if (self->templates.count > LF_MAX_TEMPLATES)
        return lf_fail_usage(error, "there can be at most %d templates", LF_MAX_TEMPLATES);
    return lf_chain_parse(&self->chain,
                          self->chain_text ? self->chain_text
                          : searches       ? "highlight"
                                           : "",
                          &self->shelf, error) &&
           (searches || !self->headless || !lf_chain_covers_boxes(&self->chain) ||
            lf_fail_usage(error, "on=hits and on=rest need a template: add -t IMAGE")) &&
           check_outputs(self, error);
}

bool options_parse(options *result, int argc, char **argv, lf_error *error)
{
    *result = (options){.source.stream = -1,
                        .search.max_hits = DEFAULT_MAX_HITS,
                        .follow = {.hold = DEFAULT_HOLD, .lead = DEFAULT_LEAD},
                        .sink.encoder.crf = -1};
    return read_arguments(result, argc, argv, error) && (result->help || complete(result, error));
}

void options_free(options *self)
{
    free(self->templates.items);
    lf_shelf_free(&self->shelf);
    av_dict_free(&self->encoder_settings);
}
