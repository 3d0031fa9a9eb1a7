#include "settings/processing.h"

#include "settings/box_file.h"
#include "settings/presets.h"

// A chain that cannot be read counts as one that hides.
static bool hides_nothing(const char *text)
{
    lf_chain chain;
    lf_filter_store store = {0};
    lf_error ignored;
    const bool hides = !lf_chain_parse(&chain, text, &store, &ignored) ||
                       lf_chain_has_trait(&chain, LF_HIDES | LF_COVERS | LF_FROM_USER) ||
                       lf_chain_covers_regions(&chain) || lf_chain_uses_matte(&chain);
    lf_filter_store_free(&store);
    return !hides;
}

#define OPTION_OWNER processing_options
#define TEXTS(field) FIELD(texts, queries.field), "a text in UTF-8, of up to 500 bytes"
#define SCORE(field) FIELD(real, field), "a number above 0, up to 1", 1e-9, 1

enum {
    SAVED = IN_PRESET | IN_COMMAND,
    OF_SEARCH = SAVED | ON_BENCH,
    OF_INPUT = IN_COMMAND | ON_BENCH,
    MATCHING = NEEDS(TEMPLATE) | NEEDS(SEARCH),
    FOLLOWING = NEEDS(FOLLOWING) | NEEDS(SEARCH),
};

const option_spec processing_table[] = {
    HEADING("Filters and search"),
    {"template", 't', "IMAGE", "what to search for, or a folder of such; may be repeated",
     FIELD(template, templates), .traits = SHAPES_PRESET | IN_COMMAND | ON_BENCH,
     .needs = NEEDS(FILTER_ON_REGIONS)},
    {"filters", 'f', "CHAIN", "such as gray,./mine.cl=amount=3,highlight; see 'lumafuse filters'",
     FIELD(chain, chain_text), .traits = SHAPES_PRESET | IN_COMMAND | ON_BENCH | ON_FILTER_LIST,
     .needs = NEEDS(FILTERING), .if_repeated = "a chain is one -f, with commas: -f fill,gray",
     .may_replace = hides_nothing},
    {"method", 0, "ncc|ssd|shape", "compare patterns, exact levels, or edges (ncc)",
     FIELD(choice, search.method), .traits = OF_SEARCH | ALWAYS_SAVED, .needs = MATCHING},
    {"search", 0, "exact|fast", "try every position, or go from coarse to fine (exact)",
     FIELD(choice, search.mode), .traits = OF_SEARCH, .needs = MATCHING | NEEDS(UPRIGHT_SEARCH)},
    {"min-score", 0, "S", "the lowest score of a hit (0.8; ssd 0.95; shape 0.65)",
     SCORE(search.min_score), .traits = OF_SEARCH, .needs = MATCHING},
    {"max-hits", 0, "N", "the most hits for each template and frame (256)",
     WHOLE(int, search.max_hits, 1, 1000000), .traits = OF_SEARCH | ALWAYS_SAVED,
     .needs = NEEDS(SEARCH)},
    {"region", 0, "X,Y,W,H", "search only this part of the picture", FIELD(rect, search.area),
     "X,Y,W,H in pixels, such as 0,0,640,360", 0, LF_MAX_SIDE, .traits = OF_SEARCH,
     .needs = NEEDS(SEARCH), .if_repeated = "give one that holds both"},
    {"scales", 0, "MIN:MAX", "the sizes at which templates may appear (1)",
     FIELD(range, search.scales), "MIN:MAX such as 0.5:2, the smaller first, from 0.05 to 20", 0.05,
     20, .traits = OF_SEARCH, .needs = MATCHING, .if_repeated = "give one range that holds both"},
    {"angles", 0, "MIN:MAX", "how far they may be turned clockwise; -180:180 is any",
     FIELD(angles, search.angles),
     "MIN:MAX in degrees such as -30:30, the smaller first, from -360 to 360", -360, 360,
     .traits = OF_SEARCH, .needs = MATCHING, .if_repeated = "give one range that holds both"},
    {"perspective", 0, NULL, "they are flat things, seen from any side and distance",
     SWITCH(search.perspective), .traits = OF_SEARCH, .needs = MATCHING},
    {"match-color", 0, NULL, "the colours must match too", SWITCH(search.match_color),
     .traits = OF_SEARCH | ALWAYS_SAVED, .needs = MATCHING},

    HEADING("Faces, text and plates"),
    {"find", 0, "KIND[,KIND...]",
     "faces, plates, text, or private: emails, phones, cards, ips, secrets",
     FIELD(kinds, search.kinds.wanted),
     "faces, plates, text, private, emails, phones, cards, ips, secrets or nothing, with commas",
     .traits = SAVED, .needs = NEEDS(FILTER_ON_KINDS)},
    {"words", 0, "TEXT", "find this text; may be repeated", TEXTS(words), .traits = SAVED,
     .needs = NEEDS(FILTER_ON_KINDS)},
    {"regex", 0, "PATTERN", "find text that matches, by PCRE2; may be repeated", TEXTS(patterns),
     .traits = SAVED, .needs = NEEDS(FILTER_ON_KINDS)},
    {"except", 0, "TEXT", "leave this text alone; may be repeated", TEXTS(exceptions),
     .traits = SAVED, .needs = NEEDS(TEXT)},
    {"show-text", 0, NULL, "lists of hits say what was read", SWITCH(shows_text),
     .needs = NEEDS(TEXT)},
    {"face-score", 0, "S", "the lowest score of a face (0.7)", FIELD(real, search.kinds.face_score),
     "a number from 0.3 to 1", LF_FAINTEST_FACE, 1, .traits = SAVED, .needs = NEEDS(FACES)},
    {"face-shape", 0, "box|ellipse", "what covers a head (box)",
     FIELD(choice, search.kinds.face_shape), .traits = SAVED, .needs = NEEDS(FACES)},
    // The printed command leaves it out, because an export numbers its hits anew.
    {"spare", 0, "ID[,ID...]", "no filter goes by these ids of --hits; may be repeated",
     FIELD(ids, spared), .expected = "up to 64 ids such as 1,3"},
    {"models", 0, "FOLDER", "where 'lumafuse get-models' has put them",
     FIELD(text, hardware.models), .traits = IN_COMMAND, .needs = NEEDS(MODEL)},

    HEADING("Boxes"),
    {"box", 0, "X,Y,W,H[@START-END]",
     "a fixed region, always or between two times; may be repeated", FIELD(box, boxes),
     "X,Y,W,H in pixels, perhaps with times, such as 0,0,640,360@2.5-1:30", .traits = IN_COMMAND,
     .needs = NEEDS(FILTER_ON_REGIONS)},
    {"boxes", 0, "FILE", "regions from a --hits file, perhaps edited", FIELD(text, boxes_path),
     .traits = IN_COMMAND, .needs = NEEDS(FILTER_ON_REGIONS),
     .if_repeated = "join the files, one after the other"},

    HEADING("Following"),
    {"track", 0, "X,Y,W,H@TIME[:START-END]",
     "follow what is there then, both ways; may be repeated", FIELD(target, queries.targets),
     "X,Y,W,H@TIME such as 10,20,64,48@2.5, perhaps with a span around that time, as in @2.5:1-8",
     .traits = SAVED, .needs = NEEDS(FILTER_ON_KINDS)},
    {"keep-score", 0, "S", "keeps a box near where it was (a little under --min-score)",
     SCORE(search.keep_score), .traits = SAVED, .needs = FOLLOWING | NEEDS(TEMPLATE)},
    {"hold", 0, "T", "a lost box stays this long (0.3)", TIME(tracking.hold, 0, 3600),
     .traits = SAVED | ALWAYS_SAVED | ON_INTERVALS, .needs = FOLLOWING},
    {"lead", 0, "T", "a box begins this long before its first hit (0.2)",
     TIME(tracking.lead, 0, 10), .traits = SAVED | ALWAYS_SAVED,
     .needs = FOLLOWING | NEEDS(FILE_EXPORT) | NEEDS(USE_OF_LEADS)},
    {"no-follow", 0, NULL, "judge every frame alone", SWITCH(tracking.disabled),
     .traits = SAVED | ALWAYS_SAVED, .needs = NEEDS(SEARCH)},
    {"all-boxes", 0, NULL, "outline and list held and lead boxes too", SWITCH(all_boxes),
     .traits = SAVED | ALWAYS_SAVED, .needs = FOLLOWING},

    HEADING("Presets"),
    {"preset", 0, "FILE", "the chain, templates and search settings; options override it",
     FIELD(text, preset_path), .traits = SHAPES_PRESET | ON_BENCH | ON_FILTER_LIST,
     .if_repeated = "make one preset of both"},

    HEADING("Input"),
    {"start", 0, "T", "begin at this time", TIME(source.start, 0, 10000000), .traits = OF_INPUT},
    {"duration", 0, "T", "take this much", TIME(source.duration, 1e-6, 10000000),
     .traits = OF_INPUT},
    {"frames", 0, "N", "stop after this many frames",
     WHOLE(int64, source.max_frames, 1, 1000000000000), .traits = ON_BENCH},
    {"stream", 0, "N", "which stream holds the video, as ffprobe counts",
     WHOLE(index, source.stream, 0, 9999), .traits = OF_INPUT},
    {"deinterlace", 0, NULL, "make interlaced video progressive", SWITCH(source.deinterlace),
     .traits = OF_INPUT},
    {"size", 0, "WxH", "the camera's size", FIELD(size, source.input.width),
     "a size such as 1280x720, up to 16384 a side", .traits = OF_INPUT, .needs = NEEDS(INPUT)},
    {"fps", 0, "N", "the camera's frame rate", FIELD(rate, source.input.fps),
     "a rate such as 30 or 30000/1001", .traits = OF_INPUT, .needs = NEEDS(INPUT)},
    {"input-format", 0, "NAME", "a libavdevice input or a demuxer, such as x11grab",
     FIELD(text, source.input.format), .traits = OF_INPUT, .needs = NEEDS(INPUT)},

    HEADING("Hardware"),
    {"backend", 0, "auto|gpu|cpu|reference", "auto takes a real GPU if there is one",
     FIELD(choice, hardware.backend), .traits = ON_BENCH},
    {"device", 0, "N|NAME", "which OpenCL device; see 'lumafuse devices'",
     FIELD(text, hardware.device_name), .traits = ON_BENCH, .needs = NEEDS(DEVICE)},
    {"hwaccel", 0, "none|auto|cuda|vaapi", "decode on a GPU, or else in software (none)",
     FIELD(choice, source.hwaccel.kind), .traits = IN_COMMAND},
    {"threads", 0, "N", "CPU threads (all cores)", WHOLE(int, hardware.threads, 1, 1024),
     .traits = ON_BENCH},
    {"segments", 0, "N", "parts of a file that are searched at once (by the hardware)",
     WHOLE(int, segments, 1, 64), .needs = NEEDS(SEARCH) | NEEDS(FILE_EXPORT)},
    {"simd", 0, "best|portable|avx2|avx512", "the newest CPU instructions to use",
     FIELD(choice, hardware.simd), .traits = ON_BENCH},
    {"gpu-instructions", 0, "best|dot|portable", "portable is plain OpenCL 1.2",
     FIELD(choice, hardware.device.instructions), .traits = ON_BENCH, .needs = NEEDS(DEVICE)},
    {"no-fuse", 0, NULL, "run a kernel for each filter", SWITCH(unfused),
     .needs = NEEDS(FILTERING)},
    {0},
};

const processing_options processing_defaults = {
    .search.max_hits = LF_DEFAULT_MAX_HITS,
    .tracking = {.hold = LF_DEFAULT_HOLD, .lead = LF_DEFAULT_LEAD}};

bool processing_complete(processing_options *self, lf_notifier notifier, lf_error *error)
{
    self->chooses_chain |= self->chain_text != NULL;
    self->has_boxes = self->boxes_path || self->boxes.items.count > 0;
    if (self->preset_path && !preset_load(self, self->preset_path, error))
        return false;
    if (self->search.keep_score > lf_min_score(&self->search))
        return lf_fail_usage(error, "%s %g is above %s %g", lf_spell_setting("keep_score").text,
                             self->search.keep_score, lf_spell_setting("min_score").text,
                             lf_min_score(&self->search));
    if (self->tracking.disabled && self->queries.targets.count > 0)
        return lf_fail_usage(error, "{{track}} follows, which {{no_follow}} forbids");
    if (self->templates.count > LF_MAX_TEMPLATES)
        return lf_fail_usage(error, "there can be at most %d templates", LF_MAX_TEMPLATES);
    return (!self->boxes_path || box_file_load(&self->boxes, self->boxes_path, notifier, error)) &&
           (!self->chain_text ||
            lf_chain_parse(&self->chain, self->chain_text, &self->store, error));
}

void processing_free(processing_options *self)
{
    free(self->templates.items);
    lf_boxes_free(&self->boxes);
    lf_record_release(&self->record);
    lf_filter_store_free(&self->store);
}

void limit_keep_score(lf_search_options *search)
{
    search->keep_score = fmin(search->keep_score, lf_min_score(search));
}

bool processing_finds_kinds(const processing_options *self)
{
    return self->search.kinds.wanted != 0 || lf_queries_find_anything(&self->queries);
}

bool processing_finds_faces(const processing_options *self)
{
    return self->search.kinds.wanted & lf_kind_named("faces");
}

void find_unmet_needs(const processing_options *self, processing_run run, unmet_needs *unmet)
{
    const char **why = unmet->reasons;
    const lf_search_options *search = &self->search;
    const bool finds_kinds = processing_finds_kinds(self),
               finds_faces = processing_finds_faces(self),
               searches = run.has_templates || finds_kinds;
    lf_chain chain = self->chain;
    lf_chain_resolve_auto(&chain, searches || self->has_boxes || self->record);
    if (!run.filters)
        chain.count = 0;
    if (!finds_faces)
        why[NEED_FACES] = "without {{find}} faces";
    if (!(search->kinds.wanted & ~lf_kind_named("faces")) &&
        self->queries.words.count + self->queries.patterns.count == 0)
        why[NEED_TEXT] = "since no text is searched for";
    if (finds_kinds && !run.has_templates)
        why[NEED_TEMPLATE] =
            finds_faces ? "on faces, which go by {{face_score}}" : "without a template";
    if (!finds_kinds && !lf_chain_uses_matte(&chain))
        why[NEED_MODEL] = "without {{find}}, {{track}}, on=person or on=background";
    if (!searches && !self->record)
        why[NEED_SEARCH] = "without a template";
    if (search->mode == LF_SEARCH_EXACT &&
        (search->method == LF_SHAPE || lf_search_gives_corners(search)))
        why[NEED_UPRIGHT_SEARCH] =
            "with {{angles}}, {{perspective}} or {{method}} shape, which go from coarse to fine";
    if (self->tracking.disabled)
        why[NEED_FOLLOWING] = "with {{no_follow}}";
    if (!self->all_boxes && !lf_chain_covers_regions(&chain))
        why[NEED_USE_OF_LEADS] = "since no filter covers the hits, and {{all_boxes}} is not given";
    if (!lf_chain_has_trait(&chain, LF_FROM_USER))
        why[NEED_FILTER_FILE] = "since no filter file runs";
    if (self->hardware.backend == LF_BACKEND_CPU || self->hardware.backend == LF_BACKEND_REFERENCE)
        why[NEED_DEVICE] = "with that {{backend}}";
}

lf_settings processing_settings(const processing_options *self, const lf_hardware *hardware,
                                const lf_format *video)
{
    return (lf_settings){.format = *video,
                         .detection = {.search = self->search, .queries = self->queries},
                         .boxes = self->has_boxes ? &self->boxes : NULL,
                         .record = self->record,
                         .tracking = self->tracking,
                         .spared = self->spared,
                         .chain = self->chain,
                         .unfused = self->unfused,
                         .all_boxes = self->all_boxes,
                         .backend = hardware->backend};
}
