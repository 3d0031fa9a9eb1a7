#include "cli/option_table.h"

#include "cli/options.h"

#include <libavutil/avassert.h>
#include <libavutil/avstring.h>

// The field is two ints, of which one is zero if that side is left open. As in FFmpeg, -1 and -2
// leave a side open too.
static PARSER(parse_loose_size)
{
    int *size = field;
    if (!strpbrk(text, "x:"))
        return size_type.parse(spec, text, field, error);
    for (int side = 0; side < 2; side++) {
        char *end = NULL;
        const long length = strtol(text, &end, 10);
        if (length < -2 || length > LF_MAX_SIDE || (length == 0 && end != text) ||
            (side ? *end != '\0' : *end != 'x' && *end != ':'))
            return false;
        size[side] = (int)FFMAX(length, 0);
        text = end + 1;
    }
    return size[0] || size[1];
}

static const value_type loose_size_type = {.parse = parse_loose_size};

static PARSER(parse_key_value)
{
    const char *equals = strchr(text, '=');
    return equals && equals != text &&
           av_dict_set(field, av_strndup(text, (size_t)(equals - text)), equals + 1,
                       AV_DICT_DONT_STRDUP_KEY) >= 0;
}

static const value_type key_value_type = {parse_key_value, .accumulates = true};

static PARSER(parse_sound_edit)
{
    lf_sound_edits *edits = field;
    lf_sound_edit edit = {-INFINITY, INFINITY, strcmp(spec->name, "bleep") == 0};
    return read_span(text, &edit.start, &edit.end, error) && lf_list_push(edits, edit, error);
}

// Silences and bleeps share a list, whose order decides what is heard where they overlap. So one of
// their rows formats both.
static FORMATTER(format_sound_edits)
{
    (void)spec;
    const lf_sound_edits *edits = field;
    for (int i = 0; i < edits->count; i++) {
        const lf_sound_edit *edit = &edits->items[i];
        sink.take(sink.user, option_find(program_table, edit->is_bleep ? "bleep" : "silence"),
                  write_span(edit->start, edit->end).text);
    }
}

static const value_type sound_edit_type = {parse_sound_edit, format_sound_edits,
                                           .accumulates = true};

// In the order of lf_part's bits.
static const char *const part_words[] = {"sound", "subtitles", "chapters", "tags"};

static PARSER(parse_parts)
{
    do {
        const size_t length = strcspn(text, ",");
        lf_parts part = 0;
        for (int i = 0; i < LF_COUNT(part_words); i++)
            if (length == strlen(part_words[i]) &&
                av_strncasecmp(text, part_words[i], length) == 0 &&
                av_match_name(part_words[i], spec->argument))
                part = 1U << i;
        if (!part)
            return false;
        *(lf_parts *)field |= part;
        text += length;
    } while (*text++);
    return true;
}

part_names name_parts(lf_parts parts, const char *separator)
{
    part_names names = {""};
    for (int i = 0; i < LF_COUNT(part_words); i++)
        if (parts >> i & 1)
            av_strlcatf(names.text, sizeof names.text, "%s%s", names.text[0] ? separator : "",
                        part_words[i]);
    return names;
}

static FORMATTER(format_parts)
{
    sink.take(sink.user, spec, name_parts(*(const lf_parts *)field, ",").text);
}

const value_type parts_type = {parse_parts, format_parts, .accumulates = true};

#define OPTION_OWNER options
#define SOUND_EDIT \
    FIELD(sound_edit, sink.sound_edits), "two times, the earlier first, such as 2.5-1:30"

enum { CARRYING = NEEDS(OUTPUT) | NEEDS(SOUND_TRACK), WITH_SOUND = CARRYING | NEEDS(SOUND) };

// It has every heading of the help. The processing settings come first under each.
const option_spec program_table[] = {
    HEADING("Filters and search"),
    {"expect", 0, "present|absent", "exit with 3 unless every template is found, or none",
     FIELD(choice, expect), .min = EXPECT_PRESENT,
     .if_repeated = "it applies to all templates, so make a run for each"},

    HEADING("Faces, text and plates"),
    HEADING("Boxes"),
    HEADING("Following"),

    HEADING("Presets"),
    {"save-preset", 0, "FILE", "write them to that file, with what the window changes",
     FIELD(text, new_preset_path), .traits = EVERYWHERE},

    HEADING("Input"),
    {"microphone", 0, "NAME",
     "for a camera or screen: default, a PulseAudio source, or alsa:DEVICE",
     FIELD(text, microphone), .traits = IN_COMMAND, .needs = WITH_SOUND | NEEDS(CAPTURE)},

    HEADING("Output"),
    {"output", 'o', "FILE",
     "mp4, mov, mkv, webm, gif, y4m, png, jpg, f%04d.png, /dev/videoN; - is y4m",
     FIELD(text, sink.path)},
    {"output-size", 0, "WxH", "scale after the chain; 1280x or x720 keeps the shape",
     FIELD(loose_size, sink.size), "a size such as 1280x720, 1280x or x720, up to 16384 a side",
     .needs = NEEDS(OUTPUT)},
    {"codec", 0, "NAME", "the video encoder; ffv1 is lossless, and copy keeps untouched parts",
     FIELD(text, sink.encoder.codec), .needs = NEEDS(OUTPUT)},
    {"crf", 0, "N", "quality; lower is better (18 for H.264)", FIELD(real, sink.encoder.crf),
     "a number from 0 to 63", 0, 63, .needs = NEEDS(OUTPUT)},
    {"encoder-option", 0, "K=V", "passed to the encoder; may be repeated",
     FIELD(key_value, encoder_settings), .needs = NEEDS(OUTPUT)},
    {"keep", 0, "subtitles,chapters,tags", "copy these although the run hides something",
     FIELD(parts, kept), "one or more of subtitles,chapters,tags", .traits = IN_COMMAND,
     .needs = CARRYING | NEEDS(LEFT_OUT_PART)},
    {"drop", 0, "sound,subtitles,chapters,tags", "leave these out", FIELD(parts, dropped),
     "one or more of sound,subtitles,chapters,tags", .traits = IN_COMMAND, .needs = CARRYING},
    {"silence", 0, "START-END", "take the sound out between two times; may be repeated", SOUND_EDIT,
     .traits = IN_COMMAND, .needs = WITH_SOUND},
    {"bleep", 0, "START-END", "put a tone in its place; may be repeated", SOUND_EDIT,
     .needs = WITH_SOUND},
    {"hits", 0, "FILE", "each box, as JSON Lines or .csv; - is standard output",
     FIELD(text, hits_path)},
    {"intervals", 0, "FILE", "when each is seen: the same, or .srt, .vtt, .ffmeta, .edl",
     FIELD(text, intervals_path)},
    {"report", 0, "FILE.html", "a page of what was found, and what may have been missed",
     FIELD(text, report_path)},
    {"stats", 0, "FILE", "the time of each stage, as JSON", FIELD(text, stats_path)},
    {"overwrite", 'y', NULL, "replace existing files", SWITCH(overwrite),
     .traits = EVERYWHERE | BY_LETTER},
    {"skip-existing", 0, NULL, "leave out the inputs whose outputs are all there",
     SWITCH(skips_existing), .needs = NEEDS(FILE_EXPORT)},
    {"headless", 0, NULL, "open no window, as writing a file implies", SWITCH(headless)},

    HEADING("Window"),
    {"window", 0, NULL, "show it even while writing a file", SWITCH(window)},
    {"mirror", 0, NULL, "show the picture as a mirror would; outputs stay as they are",
     SWITCH(mirror), .needs = NEEDS(WINDOW)},
    {"overlay", 0, "auto|full|compact|off", "the timings; auto is compact in a small window",
     FIELD(choice, overlay), .needs = NEEDS(WINDOW)},
    {"overlay-scale", 0, "FACTOR", "the size of its text (by the screen and the window)",
     FIELD(real, overlay_scale), "a number from 0.5 to 4", 0.5, 4, .needs = NEEDS(WINDOW)},
    {"mute", 0, NULL, "play no sound", SWITCH(mute), .needs = NEEDS(WINDOW) | NEEDS(PLAYBACK)},
    {"control", 0, "SOCKET", "take commands from 'lumafuse send', with or without a window",
     FIELD(text, control_path)},

    HEADING("Hardware"),
    {"filter-timeout", 0, "T", "stop a filter file that is stuck this long (3; 20 in an export)",
     TIME(processing.hardware.isolation.timeout, 0.1, 86400), .traits = ON_BENCH,
     .needs = NEEDS(FILTER_FILE)},
    {"isolate-filters", 0, NULL, "on a GPU too, run filter files only in a child process",
     SWITCH(processing.hardware.isolation.always), .traits = ON_BENCH, .needs = NEEDS(FILTER_FILE)},
    {"dump-kernel", 0, NULL, "print the chain's generated OpenCL source", SWITCH(dump_kernel)},
    {"no-sharing", 0, NULL, "upload frames to the window instead of sharing with GL",
     SWITCH(no_sharing), .needs = NEEDS(WINDOW) | NEEDS(PLAYBACK)},
    {"gles", 0, NULL, "use OpenGL ES 3.0 even if OpenGL 3.3 works", SWITCH(gles),
     .needs = NEEDS(WINDOW)},

    HEADING("Other"),
    {"json", 0, NULL, "bench: print JSON instead of tables", SWITCH(json), .traits = ON_BENCH,
     .needs = NEEDS(BENCH)},
    {"verbose", 'v', NULL, "show FFmpeg's own messages", SWITCH(verbose), .traits = EVERYWHERE},
    {"help", 'h', NULL, "show this help", SWITCH(help)},
    {"version", 0, NULL, "show the version", SWITCH(version)},
    {0},
};

static void append_row(option_list *list, const option_spec *spec)
{
    av_assert0(list->count < MAX_OPTIONS);
    list->items[list->count++] = spec;
}

option_list all_options(void)
{
    option_list list = {0};
    const option_spec *shared = processing_table;
    for (const option_spec *spec = program_table; spec->help; spec++) {
        append_row(&list, spec);
        if (!spec->type && shared->help && strcmp(shared->help, spec->help) == 0)
            while ((++shared)->type)
                append_row(&list, shared);
    }
    // Otherwise a heading of the processing settings is missing here, or is out of order.
    av_assert0(!shared->help);
    return list;
}

lf_spelled spell_as_flag(const char *identifier)
{
    const option_spec *spec = option_find(processing_table, identifier);
    spec = spec ? spec : option_find(program_table, identifier);
    lf_spelled flag;
    if (spec && (spec->traits & BY_LETTER))
        snprintf(flag.text, sizeof flag.text, "-%c", spec->letter);
    else
        snprintf(flag.text, sizeof flag.text, "--%s", spec ? spec->name : identifier);
    return flag;
}
