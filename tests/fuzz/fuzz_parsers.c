// libFuzzer's entry for the parser that $PARSER names. Without one, it lists the table at the end
// of this file. It writes its files into the current folder, which scripts/fuzz prepares.
#include "cli/option_checks.h"
#include "cli/option_table.h"
#include "core/text.h"
#include "detect/text/matching.h"
#include "filter/cube.h"
#include "infer/kernel_source.h"
#include "infer/lowering.h"
#include "infer/model_file.h"
#include "infer/weights.h"
#include "media/hardware/hwaccel.h"
#include "media/read/ending.h"
#include "media/read/image_header.h"
#include "media/read/sequence.h"
#include "media/write/metadata.h"
#include "media/write/nal.h"
#include "project/encoding.h"
#include "project/searches.h"
#include "render/isolated/client.h"
#include "render/opencl/chain_source.h"
#include "report/edit_clock.h"
#include "settings/box_file.h"
#include "settings/presets.h"
#include "studio/control_protocol.h"
#include "studio/studio.h"

#include <errno.h>
#include <glob.h>
#include <libavutil/avstring.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

// Unlike assert, it may do the work, since no build leaves it out.
#define require(condition) ((condition) ? (void)0 : give_up(#condition, __LINE__))

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    const uint8_t *data;
    size_t size;
    char *text; // a copy up to the first zero, which a check may take apart
} input;

static lf_error error;

static const lf_format format = {.pixel_format = AV_PIX_FMT_YUV420P,
                                 .width = 64,
                                 .height = 48,
                                 .planes = 3,
                                 .depth = 8,
                                 .sample_size = 1,
                                 .shift_x = 1,
                                 .shift_y = 1,
                                 .black = 16,
                                 .white = 235,
                                 .neutral = 128,
                                 .matrix = AVCOL_SPC_BT709};

static _Noreturn void give_up(const char *condition, int line)
{
    fprintf(stderr, "line %d: not so: %s\nthe last error: %s\n", line, condition, error.message);
    abort();
}

// An input may turn a file's name into an address, so the libraries get no sockets.
int socket(int domain, int type, int protocol)
{
    (void)domain, (void)type, (void)protocol;
    errno = EACCES;
    return -1;
}

static const char *save(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wbe");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return path;
}

// Every refusal names its cause.
static bool is_taken(bool ok)
{
    require(ok || error.message[0]);
    return ok;
}

// Up to `room` - 1 words, and a null. Returns their number.
static int split(char *text, const char *separators, char **words, int room)
{
    int count = 0;
    while (text && count + 1 < room)
        words[count++] = strsep(&text, separators);
    words[count] = NULL;
    return count;
}

// One argument to a line.
static void check_options(input in)
{
    char *arguments[64] = {"lumafuse"};
    const int count = 1 + split(in.text, "\n", arguments + 1, LF_COUNT(arguments) - 1);
    options parsed;
    is_taken(options_parse(&parsed, count, arguments, (lf_notifier){0}, &error));
    options_free(&parsed);
}

// The first byte chooses an option, so that each gets its share without being spelled out.
static void check_option_value(input in)
{
    const option_list all = all_options();
    const option_spec *spec = all.items[(uint8_t)in.text[0] % all.count];
    options given = options_default();
    if (in.text[0] && spec->argument)
        is_taken(options_set(&given, spec, in.text + 1, &error));
    options_free(&given);
}

// What is written of a chain must read as the same chain.
static void check_chain(input in)
{
    lf_chain chains[2] = {0};
    lf_filter_store store = {0};
    AVBPrint texts[2];
    if (is_taken(lf_chain_parse(&chains[0], in.text, &store, &error))) {
        for (int i = 0; i < 2; i++) {
            require(i == 0 || lf_chain_parse(&chains[1], texts[0].str, &store, &error));
            av_bprint_init(&texts[i], 0, AV_BPRINT_SIZE_UNLIMITED);
            lf_chain_describe(&chains[i], &texts[i]);
        }
        require(chains[0].count == chains[1].count && strcmp(texts[0].str, texts[1].str) == 0);
        for (int step = 0; step < chains[0].count; step++)
            for (int i = 0; lf_step_setting(&chains[0].steps[step], i); i++)
                require(lf_step_get(&chains[0].steps[step], i) ==
                        lf_step_get(&chains[1].steps[step], i));
        av_bprint_finalize(&texts[0], NULL);
        av_bprint_finalize(&texts[1], NULL);
    }
    lf_filter_store_free(&store);
}

// What is saved of a preset must load again.
static void check_preset(input in)
{
    processing_options first = processing_defaults, second = processing_defaults;
    if (is_taken(preset_load(&first, save("preset.json", in.data, in.size), &error)) &&
        is_taken(preset_save(&first, "saved.json", LF_OUTPUT_REPLACE, (lf_notifier){0}, &error)))
        require(preset_load(&second, "saved.json", &error));
    processing_free(&first);
    processing_free(&second);
}

// Writes the program for a filter file, and explains a compiler's log, in which "@3" stands for the
// file's third line.
static void explain_log(const char *filter, size_t size, const char *log)
{
    lf_filter_store store = {0};
    lf_filter_plan plan = {.format = format};
    lf_chain_source source = {0};
    if (is_taken(lf_chain_append(&plan.chain, save("./mine.cl", filter, size), &store, &error) &&
                 lf_chain_prepare(&plan.chain, true, &(uint64_t){0}, &error) &&
                 lf_chain_source_generate(&source, &plan, (lf_source_style){0}, &error))) {
        error = (lf_error){.kind = LF_ERROR_DEVICE};
        for (; *log; log++)
            if (log[0] == '@' && av_isdigit(log[1]))
                av_strlcatf(error.message, sizeof error.message, "%d",
                            source.lines[0].file - 1 + *++log - '0');
            else
                av_strlcatf(error.message, sizeof error.message, "%c", *log);
        lf_user_source_explain(&source, &plan.chain, &error);
        require(av_strstart(error.message, "./mine.cl:", NULL));
    }
    av_free(source.text);
    lf_filter_store_free(&store);
}

static void check_filter_file(input in)
{
    explain_log((const char *)in.data, in.size, "a.cl:@1:1: error: a\na.cl:@9:1: error: b");
}

// A filter file, a line of dashes, and the log.
static void check_compiler_log(input in)
{
    const char *log = strstr(in.text, "\n--");
    if (log)
        explain_log(in.text, (size_t)(log - in.text), log);
}

// What the reader takes must also be safe to report in any frame.
static void check_boxes(input in)
{
    lf_boxes boxes = {0};
    lf_box_schedule *schedule =
        is_taken(box_file_parse(&boxes, "boxes", in.text, (lf_notifier){0}, &error))
            ? lf_box_schedule_create(&boxes, lf_format_bounds(&format), (lf_notifier){0}, &error)
            : NULL;
    lf_labels labels = {0};
    require(!schedule || lf_box_schedule_list_labels(schedule, &labels, &error));
    for (int i = -1; schedule && i < 10; i++) {
        lf_timeline_entry entry = {.frame = {NULL, i, (i + 1) / 10.0, 0.1}};
        require(lf_box_schedule_place(schedule, &labels, &entry, &error));
        for (int j = 0; j < entry.regions.count; j++) {
            const lf_region *box = &entry.regions.items[j];
            require(box->bounds.w > 0 && box->id > 0 && labels.items[box->label].name[0]);
        }
        lf_entry_free(&entry);
    }
    free(labels.items);
    lf_box_schedule_destroy(&schedule);
    lf_boxes_free(&boxes);
}

// It goes past the checksum, which would stop nearly every input. What is taken must be safe to
// play, and be written in a form that is taken too.
static void check_project(input in)
{
    project whole = {0}, first = {0}, second = {0};
    is_taken(project_parse(&whole, "project", in.text, &error));
    json_t *document = json_loads(in.text, 0, NULL), *written = NULL;
    if (is_taken(decode_project(&first, document, &error)) && first.layers.count <= MOST_SEARCHES) {
        const layer *layers[MOST_SEARCHES];
        for (int i = 0; i < first.layers.count; i++)
            layers[i] = &first.layers.items[i];
        project_outcome *all = outcome_create(&(outcome_parts){.layers = layers,
                                                               first.layers.count,
                                                               first.edits.items,
                                                               first.edits.count,
                                                               first.start,
                                                               first.duration},
                                              &error);
        for (int i = 0; is_taken(all) && i < 10; i++) {
            lf_timeline_entry entry = {.frame = {NULL, i, i / 10.0, 0.1}};
            require(lf_record_place(all->record, 0, &entry, &error));
            for (int j = 0; j < entry.regions.count; j++)
                require(lf_rect_area(entry.regions.items[j].bounds) > 0);
            lf_entry_free(&entry);
        }
        outcome_release(&all);
        require((written = encode_project(&first, "video", &error)) &&
                decode_project(&second, written, &error));
    }
    json_decref(document);
    json_decref(written);
    project_free(&whole);
    project_free(&first);
    project_free(&second);
}

static void check_cube(input in)
{
    lf_cube *cube = lf_cube_parse("cube", in.text, &error);
    lf_prepared prepared = {0};
    require(cube ? lf_cube_prepare(cube, &format, &prepared, &error)
                 : av_strstart(error.message, "cube:", NULL));
    av_buffer_unref(&prepared.data);
    lf_cube_free(&cube);
}

static void check_request(input in)
{
    control_request request;
    if (is_taken(control_parse(&request, (const char *)in.data, in.size, &error)))
        require(request.words[0] && !request.words[MOST_ARGUMENTS + 1]);
    json_decref(request.document);
}

// One command to a line, for a studio that has its input but does not play.
static void check_commands(input in)
{
    static const char use_files[] =
        "open,record,snapshot,save-preset,save-boxes,export-command,export,save,recover,get-models";
    char *arguments[] = {"lumafuse", "stamp.pam", "--headless", "--control", "unused", NULL};
    options given;
    lf_hardware hardware;
    static stats totals;
    require(options_parse(&given, LF_COUNT(arguments) - 1, arguments, (lf_notifier){0}, &error));
    require(lf_hardware_open(
        &hardware, &(lf_hardware_options){.backend = LF_BACKEND_CPU, .threads = 1, .models = "."},
        &error));
    studio *subject = studio_create(&(studio_options){&given, &hardware, &totals, {0}}, &error);
    require(subject && studio_open_input(subject, &error));
    for (char *rest = in.text, *words[MOST_ARGUMENTS + 2]; rest;) {
        split(strsep(&rest, "\n"), " ", words, LF_COUNT(words));
        if (av_match_name(words[0], use_files))
            continue;
        json_t *answer =
            studio_command(subject, &(studio_request){.words = (const char **)words}, &error);
        is_taken(answer);
        json_decref(answer);
    }
    studio_destroy(&subject);
    lf_hardware_close(&hardware);
    options_free(&given);
}

// A playlist is read to see that the output is none of its members.
static void check_playlist(input in)
{
    options given = options_default();
    given.processing.source.input.path = save("list.txt", in.data, in.size);
    given.sink = (lf_sink_options){.path = save("old.mp4", "", 0), .mode = LF_OUTPUT_REPLACE};
    is_taken(check_outputs(&given, &error));
}

// A pattern such as f%03d.png, for a folder that has some such files.
static void check_sequence(input in)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "numbered/%s", av_basename(in.text));
    lf_sequence sequence;
    require(lf_sequence_list(pattern, &sequence, &error));
    for (int i = 0; i < sequence.count; i++)
        require(access(sequence.items[i].path, F_OK) == 0);
    char *script = lf_sequence_script(&sequence, 25, 1, &error);
    is_taken(script);
    av_free(script);
    lf_sequence_free(&sequence);
}

static void check_image_header(input in)
{
    const lf_image_header header = lf_image_header_of(in.data, in.size);
    require(header.orientation >= 0 && header.orientation <= 8);
    require(header.width >= 0 && header.height >= 0);
    for (int axis = 0; axis < 2; axis++)
        require(isfinite(header.heif.crop_size[axis]) && isfinite(header.heif.crop_offset[axis]));
}

// The first byte chooses the codec, and whether the rest is a header or a packet. What is safe to
// copy must stay as it is when it is filtered again.
static void check_nal_units(input in)
{
    const int choice = in.size ? in.data[0] : 0, size = in.size ? (int)in.size - 1 : 0;
    const AVCodecParameters stream = {.codec_id = choice & 1 ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264,
                                      .extradata = (uint8_t *)in.data + 1,
                                      .extradata_size = size};
    lf_nal_format own = {choice & 1, (choice >> 2) % 5};
    lf_nals units = {0};
    AVBPrint kept[2], changed;
    av_bprint_init(&changed, 0, AV_BPRINT_SIZE_UNLIMITED);
    bool ok = is_taken(choice & 2 ? lf_nals_of_header(&units, &own, &stream, &error)
                                  : lf_nals_of_packet(&units, own, in.data + 1, size, &error));
    for (int i = 0; ok && i < units.count; i++) {
        require(lf_nal_set_id(units.items[i], own.is_hevc) < LF_SET_IDS);
        lf_nal_sei_topics(units.items[i], own.is_hevc);
        lf_nal_append_as_broken_link(&changed, units.items[i]);
        lf_nal_append_renumbered(&changed, units.items[i], (const int[]){1, 2, LF_FIRST_NEW_PPS});
    }
    own.length_size = 0;
    for (AVBPrint *text = kept; text < kept + 2; text++) {
        av_bprint_init(text, 0, AV_BPRINT_SIZE_UNLIMITED);
        for (int i = 0; ok && i < units.count; i++)
            lf_nal_append_safe(text, units.items[i], own.is_hevc, true);
        ok = ok &&
             lf_nals_of_packet(&units, own, (const uint8_t *)text->str, (int)text->len, &error);
    }
    require(kept[0].len == kept[1].len && memcmp(kept[0].str, kept[1].str, kept[0].len) == 0);
    av_bprint_finalize(&kept[0], NULL);
    av_bprint_finalize(&kept[1], NULL);
    av_bprint_finalize(&changed, NULL);
    free(units.items);
}

static void check_h264_header(input in)
{
    lf_h264_is_monochrome(
        &(AVCodecParameters){.extradata = (uint8_t *)in.data, .extradata_size = (int)in.size});
}

// The bytes are taken for each container in turn.
static void check_ending(input in)
{
    static const char *const names[] = {"matroska", "avi", "gif", "ogg", "asf", "nut", "mpegts"};
    AVFormatContext container = {0};
    require(avio_open(&container.pb, save("ended", in.data, in.size), AVIO_FLAG_READ) >= 0);
    for (int i = 0; i < LF_COUNT(names); i++) {
        container.iformat = av_find_input_format(names[i]);
        lf_ending_of(&container, 100);
    }
    avio_close(container.pb);
}

// The walk through the last cluster starts at a keyframe of the index. The bytes choose its place.
static void check_last_cluster(input in)
{
    const uint8_t *cluster = memmem(in.data, in.size, "\x1f\x43\xb6\x75", 4);
    AVFormatContext *container = avformat_alloc_context();
    AVStream *stream = avformat_new_stream(container, NULL);
    av_add_index_entry(stream, cluster ? cluster - in.data : 1, 0, 0, 0, AVINDEX_KEYFRAME);
    require(avio_open(&container->pb, save("ended", in.data, in.size), AVIO_FLAG_READ) >= 0);
    avio_seek(container->pb, (int64_t)in.size, SEEK_SET);
    container->iformat = av_find_input_format("matroska");
    lf_ending_of(container, 0);
    container->iformat = NULL;
    avio_closep(&container->pb);
    avformat_free_context(container);
}

// Erasing only clears bytes, but for one closing bit, and leaves nothing to erase a second time.
static void check_codec_tags(input in)
{
    uint8_t *once = av_memdup(in.data, in.size);
    AVCodecParameters stream = {
        .codec_id = AV_CODEC_ID_VORBIS, .extradata = once, .extradata_size = (int)in.size};
    lf_erase_codec_tags(&stream);
    for (size_t i = 0; i < in.size; i++)
        require(once[i] == in.data[i] || once[i] <= 1);
    stream.extradata = av_memdup(once, in.size);
    lf_erase_codec_tags(&stream);
    require(in.size == 0 || memcmp(once, stream.extradata, in.size) == 0);
    av_free(stream.extradata);
    av_free(once);
}

// A source's tag goes into an edit list and into an export. The first byte chooses the frame rate.
static void check_timecode(input in)
{
    static const AVRational rates[] = {{30000, 1001}, {25, 1}, {60000, 1001}, {500, 1}, {1, 10}};
    if (!in.text[0])
        return;
    AVFormatContext *container = avformat_alloc_context();
    AVStream *stream = avformat_new_stream(container, NULL);
    av_dict_set(&stream->metadata, "timecode", in.text + 1, 0);
    container->oformat = av_guess_format("mov", NULL, NULL);
    const lf_source_info source = {.container = container,
                                   .first = &(AVFrame){0},
                                   .frame_rate = rates[in.data[0] % LF_COUNT(rates)]};
    const edit_clock clock = edit_clock_of(&source);
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    edit_clock_print(&clock, edit_clock_frame(&clock, 3600), &text);
    require(text.len >= strlen("00:00:00:00") && !strchr(text.str, '-'));
    require(lf_carry_side_data(&source, &(lf_adapter){0}, AV_CODEC_ID_H264,
                               &(lf_muxer){.container = container}, stream, 3600, &(lf_losses){0},
                               &error));
    avformat_free_context(container);
}

static bool accept_any(const void *tuning)
{
    return tuning != NULL;
}

// An entry gives what was stored, and other bytes in its file give nothing or themselves.
static void check_cache(input in)
{
    static const uint8_t zeros[LF_MOST_TUNING_BYTES];
    lf_device device = {.info.is_gpu = true};
    const lf_tuning_kind kind = {"fuzz", "", FFMIN(in.size / 2, sizeof zeros), accept_any, NULL};
    uint8_t loaded[sizeof zeros] = {0};
    lf_tuning_store(&device, &kind, in.data);
    lf_tuning_get(&device, &kind, loaded);
    require(memcmp(loaded, in.data, kind.size) == 0);
    glob_t entries;
    require(glob("lumafuse/*", 0, NULL, &entries) == 0);
    for (size_t i = 0; i < entries.gl_pathc; i++)
        save(entries.gl_pathv[i], in.data, in.size);
    globfree(&entries);
    memset(loaded, 0, sizeof loaded);
    lf_tuning_get(&device, &kind, loaded);
    require(memcmp(loaded, zeros, kind.size) == 0 || memcmp(loaded, in.data, kind.size) == 0);
}

// The bytes are laid over a good tuning. With a user's filter, a bad one is not measured anew.
static void check_tuning(input in)
{
    lf_device device = {.info.is_gpu = true, .pixels_per_ms = 1};
    lf_filter_tuning stored = lf_filter_tuning_default(&device);
    for (size_t i = 0; i < FFMIN(in.size, sizeof stored); i++)
        ((uint8_t *)&stored)[i] ^= in.data[i];
    for (int i = 0; i < LF_COUNT(lf_filter_tuning_kinds); i++)
        lf_tuning_store(&device, &lf_filter_tuning_kinds[i], &stored);
    const lf_filter filter = {.traits = LF_FROM_USER | LF_READS_NEIGHBOURS};
    const lf_filter_tuning tuning =
        lf_filter_tuning_for(&device, &(lf_chain){1, {{.filter = &filter}}});
    require(tuning.pixels_per_ms > 0 && tuning.group.x > 0 && tuning.group.y > 0);
}

// The bytes are all that a filter process says: its replies to the setup and to each frame. A wild
// index in a filter can make them anything.
static void check_child_replies(input in)
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    require(send(ends[1], in.data, in.size, 0) >= 0 && shutdown(ends[1], SHUT_WR) == 0);
    const lf_child child = {.channel.socket = ends[0], .descriptor = memfd_create("shared", 0)};
    lf_child_setup setup = {.format = format};
    lf_frame_pool *pool = lf_frame_pool_create((lf_allocator){0}, &error);
    AVFrame *frame = av_frame_alloc();
    require(lf_chain_parse(&setup.chain, "trail", NULL, &error) &&
            lf_frame_pool_attach(pool, &format, frame, &error));
    lf_client client;
    bool ok = is_taken(lf_client_open(&client, child, &setup, (lf_watchdog){0}, &error));
    for (int i = 0; ok && i < 4; i++) {
        lf_chain_history after = {0};
        lf_picture output = {0};
        lf_stage_times times = {0};
        const lf_filter_request request = {frame, &(lf_table){0}, .after = &after};
        ok = is_taken(lf_client_filter(&client, &request, &output, &times, &error));
        require(isfinite(lf_total_ms(&times)) && lf_total_ms(&times) >= 0);
        lf_picture_free(&output);
        lf_chain_history_free(&after);
    }
    require(strlen(error.message) < sizeof error.message);
    lf_client_close(&client);
    av_frame_free(&frame);
    lf_frame_pool_destroy(&pool);
    close(ends[0]);
    close(ends[1]);
    close(child.descriptor);
}

// Only a note with a checksum of "abc" vouches for it.
static void check_checksums(input in)
{
    save("model.sha256", in.data, in.size);
    if (is_taken(lf_model_file_check(save("model", "abc", 3), "all", &error)))
        require(av_stristr(in.text, "024d0127") || av_stristr(in.text, "ba7816bf8f01cfea"));
}

static void check_rules(input in)
{
    lf_rules rules = {0};
    (void)is_taken(lf_rules_parse(&rules, in.text, "text.rules", 1, &error));
    lf_rules_free(&rules);
}

// Each line of the input is one of a page. Its first three bytes give its place and its direction.
static void check_page(input in)
{
    static const lf_queries queries = {
        {{"Project Orion", "a"}, 2}, {{"\\d{3}-\\w+"}, 1}, .exceptions = {{"a@b.cd"}, 1}};
    static lf_text_matcher matcher;
    require(matcher.kinds ||
            lf_text_matcher_init(&matcher, (1 << LF_TEXT_KINDS) - 1, &queries, &error));
    enum { MOST = 64 };
    lf_page *page = lf_page_create(&error);
    int carets[MOST];
    for (char *rest = in.text; rest && page->lines.count < MOST;) {
        const uint8_t *row = (const uint8_t *)strsep(&rest, "\n");
        const int count = FFMIN((int)strlen((const char *)row) - 3, MOST);
        lf_character characters[MOST];
        if (count < 0)
            continue;
        for (int i = 0; i < count; i++)
            characters[i] = (lf_character){row[3 + i], 8 * (float)i + 4, (float)(row[2] % 8) / 7};
        const lf_text_line line = {{8 * (float)row[0], 9 * (float)row[1], row[2] & 8 ? -1 : 1, 0,
                                    8 * (float)count + 1, 16},
                                   .reading = lf_reading_create(characters, count, &error)};
        carets[page->lines.count] = row[2] & 16 ? count : 0;
        require(lf_list_push(&page->lines, line, &error));
    }
    lf_text_choice choice = {0};
    require(lf_match_page(&matcher, page, carets, &choice, &error));
    for (int i = 0; i < choice.matches.count; i++) {
        lf_region region = {0};
        lf_cover_span(&region, page, choice.matches.items[i].span);
        require(lf_rect_area(region.bounds) > 0);
    }
    lf_text_choice_free(&choice);
    lf_page_release(&page);
}

static void generate_kernels(const lf_net_layers *layers, lf_network_tuning tuning)
{
    lf_fusion fusion;
    require(lf_fuse(&fusion, layers, &tuning, &error));
    for (int i = 0; i < layers->count; i++) {
        const lf_net_layer *layer = &layers->items[i];
        lf_kernel_arguments arguments;
        size_t size = 0;
        if (fusion.placements[i].home == LF_STORED)
            av_free(lf_kernel_source(layers, &fusion, &tuning, i, &arguments, &error));
        if (layer->kind == LF_NET_CONSTANT)
            free(lf_pack_constant(layer, &size, &error));
        if (layer->kind == LF_NET_CONVOLUTION)
            free(lf_pack_weights(&layers->items[layer->operands[1]], lf_tile_chunks(layer, &tuning),
                                 tuning.uses_matrix, &size, &error));
    }
    lf_fusion_free(&fusion);
}

// All that happens to a model before a device sees it.
static void check_model(input in)
{
    lf_onnx graph;
    lf_net_layers layers = {0};
    const lf_tensor picture = {"x", .shape = {4, {2, 3, 8, 12}}};
    if (is_taken(lf_onnx_read(&graph, "model", in.data, in.size, &error)) &&
        is_taken(lf_lower(&layers, &graph, &picture, 1, &(lf_tensor){.name = "y"}, 1, &error)))
        generate_kernels(&layers, (lf_network_tuning){(int)(in.size % 2), 4, 1, 32});
    free(layers.items);
    lf_onnx_free(&graph);
}

// The result is UTF-8 without control characters, and so stays as it is the next time.
static void check_printable(input in)
{
    char once[8 * 1024], twice[sizeof once];
    in.text[FFMIN(strlen(in.text), 1024)] = '\0';
    lf_copy_printable(once, sizeof once, in.text, LF_ONE_LINE);
    lf_copy_printable(twice, sizeof twice, once, LF_ONE_LINE);
    json_t *as_utf8 = json_string(once);
    require(as_utf8 && strcmp(once, twice) == 0);
    for (const uint8_t *c = (const uint8_t *)once; *c; c++)
        require(*c >= ' ' && *c != 0x7f && (*c != 0xc2 || c[1] >= 0xa0));
    json_decref(as_utf8);
}

// The seeds are patterns from the repository's root. scripts/fuzz makes those in MADE.
#define SEEDS " tests/fuzz/seeds/"
#define STORED " tests/stored/*/"
#define MADE " build-fuzz/samples/"

typedef struct {
    const char *name;
    void (*check)(input in);
    const char *seeds;
} parser;

static const parser parsers[] = {
    {"options", check_options, SEEDS "options*"},
    {"option-value", check_option_value, SEEDS "value*"},
    {"chain", check_chain, SEEDS "chain*"},
    {"preset", check_preset, STORED "*.json assets/looks/*.json"},
    {"filter-file", check_filter_file, STORED "*.cl examples/filters/*.cl"},
    {"compiler-log", check_compiler_log, SEEDS "log*"},
    {"boxes", check_boxes, STORED "boxes.*" SEEDS "*.csv" SEEDS "*.jsonl"},
    {"project", check_project, STORED "*.lumafuse"},
    {"cube", check_cube, STORED "*.cube" SEEDS "*.cube assets/looks/sepia.cube"},
    {"request", check_request, SEEDS "request*"},
    {"commands", check_commands, SEEDS "commands*"},
    {"playlist", check_playlist, SEEDS "playlist*"},
    {"sequence", check_sequence, SEEDS "sequence*"},
    {"image-header", check_image_header, MADE "image.*" SEEDS "image*"},
    {"h264-header", check_h264_header, MADE "video.h264"},
    {"nal-units", check_nal_units, MADE "video.h264" MADE "video.hevc"},
    {"ending", check_ending, MADE "video.*"},
    {"last-cluster", check_last_cluster, MADE "video.mkv"},
    {"codec-tags", check_codec_tags, SEEDS "vorbis*"},
    {"timecode", check_timecode, SEEDS "timecode*"},
    {"cache", check_cache, MADE "zeros"},
    {"tuning", check_tuning, MADE "zeros"},
    {"child-replies", check_child_replies, MADE "zeros" MADE "ones"},
    {"checksums", check_checksums, MADE "*.sha256"},
    {"model", check_model, SEEDS "*.onnx"},
    {"text-rules", check_rules, " assets/text.rules"},
    {"page", check_page, SEEDS "page*"},
    {"printable", check_printable, STORED "preset.json"},
};

static const parser *chosen;

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    const char *name = getenv("PARSER");
    for (int i = 0; i < LF_COUNT(parsers); i++) {
        if (!name)
            printf("%s%s\n", parsers[i].name, parsers[i].seeds);
        else if (strcmp(name, parsers[i].name) == 0)
            chosen = &parsers[i];
    }
    if (!chosen)
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    char folder[PATH_MAX];
    require(getcwd(folder, sizeof folder) && setenv("XDG_CACHE_HOME", folder, 1) == 0);
    av_log_set_level(AV_LOG_QUIET);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    error.message[0] = '\0';
    chosen->check((input){data, size, text});
    free(text);
    return 0;
}
