#include "cli/option_table.h"

#include "cli/options.h"

#define AT(field) offsetof(options, field)
#define KEPT .in_preset = true
#define HEADING(text)  \
    {                  \
        .help = (text) \
    }
#define SWITCH(field) .parse = parse_switch, .offset = AT(field), .expected = "yes or no"
#define TEXT(field) .parse = parse_text, .offset = AT(field)
#define CHOICE(field) .parse = parse_choice, .offset = AT(field)
#define WHOLE(parser, field, low, high) \
    .parse = parser, AT(field), "a whole number from " #low " to " #high, low, high
#define SCORE(field) parse_real, AT(field), "a number above 0, up to 1", 1e-9, 1
#define TIME(field, low, high) \
    .parse = parse_time, AT(field), "a time such as 2.5 or 1:30, up to " #high " seconds", low, high

const option_spec option_specs[] = {
    HEADING("Filters and search"),
    {"filters", 'f', "CHAIN", "such as gray,./mine.cl=amount=3,highlight; see 'lumafuse filters'",
     TEXT(chain_text)},
    {"template", 't', "IMAGE", "what to search for, or a folder of such; may be repeated",
     .parse = parse_texts, .offset = AT(templates)},
    {"method", 0, "ncc|ssd", "how a match is scored (ncc)", CHOICE(search.method), KEPT},
    {"search", 0, "exact|fast", "try every position, or go from coarse to fine (exact)",
     CHOICE(search.mode), KEPT},
    {"min-score", 0, "S", "the lowest score of a hit (0.8; 0.95 for ssd)", SCORE(search.min_score),
     KEPT},
    {"max-hits", 0, "N", "the most hits for each template and frame (256)",
     WHOLE(parse_int, search.max_hits, 1, 1000000), KEPT},
    {"region", 0, "X,Y,W,H", "search only this part of the picture", parse_rect, AT(search.area),
     "X,Y,W,H in pixels, such as 0,0,640,360", 0, LF_MAX_SIDE, KEPT},
    {"scales", 0, "MIN:MAX", "the sizes at which templates may appear (1)", parse_range,
     AT(search.scales), "MIN:MAX such as 0.5:2, the smaller first, from 0.05 to 20", 0.05, 20,
     KEPT},
    {"match-color", 0, NULL, "the colours must match too", SWITCH(search.match_color), KEPT},
    {"expect", 0, "present|absent", "exit with 3 unless every template is found, or none",
     CHOICE(expect), .min = EXPECT_PRESENT},
    HEADING("Boxes"),
    {"box", 0, "X,Y,W,H[@START-END]",
     "a fixed region, always or between two times; may be repeated", .parse = parse_box,
     .offset = AT(boxes),
     .expected = "X,Y,W,H in pixels, perhaps with times, such as 0,0,640,360@2.5-1:30"},
    {"boxes", 0, "FILE", "regions from a --hits file, perhaps edited", TEXT(boxes_path)},
    HEADING("Following"),
    {"keep-score", 0, "S", "keeps a box near where it was (0.15 under --min-score)",
     SCORE(tracking.keep_score), KEPT},
    {"hold", 0, "T", "a lost box stays this long (0.3)", TIME(tracking.hold, 0, 3600), KEPT},
    {"lead", 0, "T", "a box begins this long before its first hit (0.2)",
     TIME(tracking.lead, 0, 10), KEPT},
    {"no-follow", 0, NULL, "judge every frame alone", SWITCH(tracking.disabled), KEPT},
    {"all-boxes", 0, NULL, "outline and list held and lead boxes too", SWITCH(all_boxes), KEPT},
    HEADING("Presets"),
    {"preset", 0, "FILE", "the chain, templates and search settings; options override it",
     TEXT(preset_path)},
    {"save-preset", 0, "FILE", "write them to that file, with what the window changes",
     TEXT(new_preset_path)},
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
    {"output", 'o', "FILE",
     "mp4, mov, mkv, webm, gif, y4m, png, jpg, f%04d.png, /dev/videoN; - is y4m", TEXT(sink.path)},
    {"output-size", 0, "WxH", "scale after the chain; 1280x or x720 keeps the shape",
     .parse = parse_loose_size, .offset = AT(sink.size),
     .expected = "a size such as 1280x720, 1280x or x720, up to 16384 a side"},
    {"codec", 0, "NAME", "the video encoder; ffv1 is lossless", TEXT(sink.encoder.codec)},
    {"crf", 0, "N", "quality; lower is better (18 for H.264)", .parse = parse_real,
     AT(sink.encoder.crf), "a number from 0 to 63", 0, 63},
    {"encoder-option", 0, "K=V", "passed to the encoder; may be repeated", .parse = parse_setting,
     .offset = AT(encoder_settings)},
    {"hits", 0, "FILE", "each box, as JSON Lines or .csv; - is standard output", TEXT(hits_path)},
    {"intervals", 0, "FILE", "when each template is seen, in the same forms", TEXT(intervals_path)},
    {"stats", 0, "FILE", "the time of each stage, as JSON", TEXT(stats_path)},
    {"overwrite", 'y', NULL, "replace existing files", SWITCH(overwrite)},
    {"headless", 0, NULL, "open no window, as writing a file implies", SWITCH(headless)},
    HEADING("Window"),
    {"window", 0, NULL, "show it even while writing a file", SWITCH(window)},
    {"mirror", 0, NULL, "show the picture as a mirror would; outputs stay as they are",
     SWITCH(mirror)},
    {"mute", 0, NULL, "play no sound", SWITCH(mute)},
    {"control", 0, "SOCKET", "take commands from 'lumafuse send', with or without a window",
     TEXT(control_path)},
    HEADING("Hardware"),
    {"backend", 0, "auto|gpu|cpu|reference", "auto takes a real GPU if there is one",
     CHOICE(hardware.backend)},
    {"device", 0, "N|NAME", "which OpenCL device; see 'lumafuse devices'",
     TEXT(hardware.device_name)},
    {"hwaccel", 0, "none|auto|cuda|vaapi", "decode on a GPU, or else in software (none)",
     CHOICE(source.hwaccel.kind)},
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

const int option_count = LF_COUNT(option_specs);
_Static_assert(LF_COUNT(option_specs) <= MAX_OPTIONS, "room for every option");
