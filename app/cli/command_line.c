#include "cli/command_line.h"

#include "core/printable.h"

static bool is_printable(const char *word)
{
    AVBPrint shown;
    av_bprint_init(&shown, 0, AV_BPRINT_SIZE_COUNT_ONLY);
    lf_append_printable(&shown, word, LF_ONE_LINE);
    return shown.len == strlen(word);
}

// In $'...', the shell turns escapes back into the bytes.
static void add_escaped_word(AVBPrint *line, const char *option, const char *word)
{
    av_bprintf(line, "%s $'", option);
    for (const uint8_t *byte = (const uint8_t *)word; *byte; byte++)
        av_bprintf(line, *byte < ' ' || *byte > '~' || strchr("'\\", *byte) ? "\\x%02x" : "%c",
                   *byte);
    av_bprint_chars(line, '\'', 1);
}

// Quoted for the shell where it has to be.
static void add_word(AVBPrint *line, const char *option, const char *word)
{
    if (!is_printable(word)) {
        add_escaped_word(line, option, word);
        return;
    }
    const bool plain =
        word[0] &&
        !word[strspn(word,
                     "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/")];
    av_bprintf(line, "%s %s", option, plain ? "" : "'");
    for (; *word; word++)
        av_bprintf(line, *word == '\'' ? "'\\'%c" : "%c", *word);
    av_bprint_chars(line, '\'', !plain);
}

static void add_search(AVBPrint *line, const options *given)
{
    const lf_search_options *search = &given->search;
    const lf_tracking_options *tracking = &given->tracking;
    const lf_rect region = search->area;
    if (search->method != LF_NCC)
        av_bprintf(line, " --method %s", lf_method_name(search->method));
    if (search->min_score > 0)
        av_bprintf(line, " --min-score %g", search->min_score);
    if (search->mode == LF_SEARCH_FAST)
        av_bprintf(line, " --search fast");
    if (search->scales[0] > 0)
        av_bprintf(line, " --scales %g:%g", search->scales[0], search->scales[1]);
    if (search->angles.is_set)
        av_bprintf(line, " --angles %g:%g", search->angles.range[0], search->angles.range[1]);
    if (search->perspective)
        av_bprintf(line, " --perspective");
    if (search->faces.is_on)
        av_bprintf(line, " --find faces --face-score %g%s", lf_face_score(&search->faces),
                   search->faces.shape == LF_FACE_ELLIPSE ? " --face-shape ellipse" : "");
    if (region.w)
        av_bprintf(line, " --region %d,%d,%d,%d", region.x, region.y, region.w, region.h);
    if (search->max_hits != LF_DEFAULT_MAX_HITS)
        av_bprintf(line, " --max-hits %d", search->max_hits);
    if (search->keep_score > 0)
        av_bprintf(line, " --keep-score %g", lf_keep_score(search));
    if (tracking->hold != LF_DEFAULT_HOLD || tracking->lead != LF_DEFAULT_LEAD)
        av_bprintf(line, " --hold %g --lead %g", tracking->hold, tracking->lead);
    av_bprintf(line, "%s%s%s", search->match_color ? " --match-color" : "",
               tracking->disabled ? " --no-follow" : "", given->all_boxes ? " --all-boxes" : "");
}

static void add_input(AVBPrint *line, const lf_source_options *source)
{
    const lf_input_options *input = &source->input;
    // A name that begins with a dash would be taken for an option.
    char path[PATH_MAX + 2];
    snprintf(path, sizeof path, "%s%s", input->path[0] == '-' && input->path[1] ? "./" : "",
             input->path);
    if (!input->data)
        add_word(line, "", path);
    if (input->format)
        add_word(line, " --input-format", input->format);
    if (input->width)
        av_bprintf(line, " --size %dx%d", input->width, input->height);
    if (input->fps.num)
        av_bprintf(line, " --fps %d/%d", input->fps.num, input->fps.den);
    if (source->stream)
        av_bprintf(line, " --stream %d", source->stream - 1);
    if (source->start > 0)
        av_bprintf(line, " --start %.6f", source->start);
    if (source->duration > 0)
        av_bprintf(line, " --duration %.6f", source->duration);
    av_bprintf(line, "%s", source->deinterlace ? " --deinterlace" : "");
    if (source->hwaccel.kind != LF_HWACCEL_NONE)
        av_bprintf(line, " --hwaccel %s", lf_hwaccel_name(source->hwaccel.kind));
}

static void add_span(AVBPrint *line, double start, double end)
{
    av_bprintf(line, "%.6f-", fmax(start, 0));
    if (isfinite(end))
        av_bprintf(line, "%.6f", end);
}

static void add_carried(AVBPrint *line, const options *given)
{
    if (given->kept)
        add_word(line, " --keep", name_parts(given->kept, ",").text);
    if (given->dropped)
        add_word(line, " --drop", name_parts(given->dropped, ",").text);
    for (int i = 0; i < given->sink.sound_edits.count; i++) {
        const lf_sound_edit *edit = &given->sink.sound_edits.items[i];
        av_bprintf(line, " --%s ", edit->is_bleep ? "bleep" : "silence");
        add_span(line, edit->start, edit->end);
    }
}

static void add_boxes(AVBPrint *line, const options *given)
{
    for (int i = 0; i < given->boxes.items.count; i++) {
        const lf_box *box = &given->boxes.items.items[i];
        if (box->line)
            continue;
        av_bprintf(line, " %s", lf_box_origin_of(&given->boxes, box).text);
        if (isfinite(box->time) || isfinite(box->end)) {
            av_bprintf(line, "@");
            add_span(line, box->time, box->end);
        }
    }
    if (given->boxes.path)
        add_word(line, " --boxes", given->boxes.path);
}

void describe_as_options(const options *settings, AVBPrint *line)
{
    AVBPrint filters;
    av_bprint_init(&filters, 0, AV_BPRINT_SIZE_UNLIMITED);
    lf_chain_describe(&settings->chain, &filters);
    add_input(line, &settings->source);
    if (settings->microphone && lf_input_is_captured(&settings->source.input))
        add_word(line, " --microphone", settings->microphone);
    for (int i = 0; i < settings->templates.count; i++)
        add_word(line, " -t", settings->templates.items[i].path);
    add_boxes(line, settings);
    add_word(line, " -f", filters.str);
    if (settings->templates.count > 0 || settings->search.faces.is_on ||
        settings->source.input.data)
        add_search(line, settings);
    if (settings->hardware.models)
        add_word(line, " --models", settings->hardware.models);
    add_carried(line, settings);
    av_bprint_finalize(&filters, NULL);
}
