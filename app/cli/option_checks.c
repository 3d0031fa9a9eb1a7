#include "cli/option_checks.h"

#include "cli/carried.h"
#include "cli/file_set.h"
#include "cli/option_table.h"
#include "filter/asset.h"
#include "media/camera/camera.h"

#include <libavutil/avstring.h>

// The files that exist under one output's name, which may be numbered.
typedef struct {
    file_set files;
    const char *role; // of what is being compared with them
} replaced;

static bool check_kept(void *user, const char *path, bool is_hidden, lf_error *error)
{
    (void)is_hidden;
    const replaced *self = user;
    return !file_set_has(&self->files, path) ||
           lf_fail_usage(error, "%s %s; write to another file", path, self->role);
}

static bool is_kept(replaced *self, const char *name, const char *role, lf_error *error)
{
    self->role = role;
    return !name || self->files.count == 0 || visit_named(name, check_kept, self, error);
}

// A playlist names a file on each line, after "file" in a concat script. HLS has lists of lists.
static bool are_members_kept(replaced *self, const char *playlist, int depth, lf_error *error)
{
    const char *path = lf_input_local_path(playlist);
    FILE *file = depth < 3 && av_match_ext(path, "m3u8,m3u,ffconcat,ffcat,txt") && !is_folder(path)
                     ? fopen(path, "re")
                     : NULL;
    char line[PATH_MAX], member[2 * PATH_MAX];
    bool ok = true;
    while (ok && file && fgets(line, sizeof line, file)) {
        const char *rest = line;
        av_strstart(line, "file ", &rest);
        char *name = av_get_token(&rest, "\r\n");
        const int folder = name && name[0] != '/' ? (int)(av_basename(path) - path) : 0;
        snprintf(member, sizeof member, "%.*s%s", folder, path, name ? name : "");
        av_free(name);
        ok = is_folder(member) || (is_kept(self, member, "is part of the input", error) &&
                                   are_members_kept(self, member, depth + 1, error));
    }
    if (file)
        fclose(file);
    return ok;
}

static bool check_not_read(const options *given, const char *output, lf_error *error)
{
    const char *input = given->processing.source.input.path;
    if (input && lf_is_video_device(output) && strcmp(output, input) == 0)
        return lf_fail_usage(error, "%s is the input; write to another file", output);
    replaced old = {0};
    bool ok = file_set_add(&old.files, output, error);
    file_set_sort(&old.files);
    ok = ok && ((input && is_folder(input)) || is_kept(&old, input, "is the input", error)) &&
         (!input || old.files.count == 0 || are_members_kept(&old, input, 0, error)) &&
         is_kept(&old, given->project_path, "is the project", error) &&
         is_kept(&old, given->processing.boxes_path, "has the boxes", error) &&
         (output == given->new_preset_path ||
          is_kept(&old, given->processing.preset_path, "is the preset", error));
    for (int i = 0; ok && i < given->processing.templates.count; i++)
        ok = is_kept(&old, given->processing.templates.items[i].path, "is a template", error);
    for (int i = 0; ok && i < given->processing.chain.count; i++) {
        const lf_step *step = &given->processing.chain.steps[i];
        ok = !(step->filter->traits & LF_FROM_USER) ||
             is_kept(&old, step->filter->name, "is a filter", error);
        for (int j = 0; ok && j < LF_MAX_PARAMETERS; j++)
            ok = !step->assets[j] || !lf_asset_is_file(step->assets[j]) ||
                 is_kept(&old, lf_asset_name(step->assets[j]), "is read by a filter", error);
    }
    free(old.files.items);
    return ok;
}

bool check_outputs(const options *given, lf_error *error)
{
    const char *outputs[1 + OUTPUT_COUNT] = {given->new_preset_path};
    int on_stdout = given->dump_kernel;
    for (output_role role = 0; role < OUTPUT_COUNT; role++)
        outputs[1 + role] = options_output(given, role);
    for (int i = 0; i < LF_COUNT(outputs); i++) {
        const bool is_stdout = outputs[i] && strcmp(outputs[i], "-") == 0;
        on_stdout += is_stdout;
        if (!outputs[i] || is_stdout)
            continue;
        if (!check_not_read(given, outputs[i], error))
            return false;
        for (int j = 0; j < i; j++)
            if (outputs[j] && lf_same_file(outputs[i], outputs[j]))
                return lf_fail_usage(error, "two outputs are both %s", outputs[i]);
    }
    lf_output_kind kind;
    return (on_stdout < 2 || lf_fail_usage(error, "only one output can go to standard output")) &&
           (!given->sink.path ||
            lf_output_kind_of(given->sink.path, &given->sink.encoder, &kind, error));
}

static bool uses_regions(const lf_chain *chain)
{
    bool any = false;
    for (int i = 0; i < chain->count; i++)
        any |= lf_step_uses_regions(&chain->steps[i]);
    return any;
}

// These hold only in an export, because a studio can add templates and record at any time.
static void find_needs_of_export(const options *given, unmet_needs *unmet)
{
    const processing_options *processing = &given->processing;
    const processing_run run = {processing->templates.count > 0 ||
                                    options_want_demo_template(given),
                                options_filter(given)};
    find_unmet_needs(processing, run, unmet);
    const char **why = unmet->reasons;
    lf_chain chain = processing->chain;
    lf_chain_resolve_auto(&chain, given->detects);
    if (given->sink.path && !options_report(given) && !uses_regions(&chain))
        why[NEED_FILTER_ON_REGIONS] =
            "since no filter goes by the hits; add highlight or fill, or give a filter on=hits";
    if (processing_finds_kinds(processing))
        why[NEED_FILTER_ON_KINDS] = why[NEED_FILTER_ON_REGIONS];
    if (!run.filters)
        why[NEED_FILTERING] = "on reports; add -o for a filtered video";
    if (!given->sink.path)
        why[NEED_OUTPUT] = "without -o";
    else if (!strstr(given->sink.path, ENDING_MARK) && !lf_sink_holds_sound(&given->sink))
        why[NEED_SOUND_TRACK] = "on this output, which holds only pictures";
    if (!(given->kept & revealing_parts(given, hides_regions(&chain))))
        why[NEED_LEFT_OUT_PART] = "since the run hides no region, and copies them anyway";
    why[NEED_PLAYBACK] = "in an export";
}

static unmet_needs find_needs_of_run(const options *given)
{
    const lf_input_options *input = &given->processing.source.input;
    unmet_needs unmet = {0};
    const char **why = unmet.reasons;
    why[NEED_BENCH] = "outside bench; --hits and --stats write JSON";
    if (!input->path)
        why[NEED_INPUT] = "on the demo";
    if (!input->path || !lf_input_is_captured(input))
        why[NEED_CAPTURE] =
            "on this input; it is for a camera or the screen, and a file keeps its own sound";
    if (given->dropped & LF_PART_SOUND)
        why[NEED_SOUND] = "with --drop sound";
    if (!given->window)
        why[NEED_WINDOW] = "without a window";
    if (given->processing.tracking.disabled)
        why[NEED_FOLLOWING] = "with --no-follow";
    if (given->plays || (input->path && lf_is_video_device(input->path)))
        why[NEED_FILE_EXPORT] = "outside an export from a file";
    if (!given->plays)
        find_needs_of_export(given, &unmet);
    return unmet;
}

// Returns null if the option has an effect.
static const char *why_option_is_idle(const options *given, const option_spec *spec,
                                      const unmet_needs *unmet)
{
    if ((spec->traits & EVERYWHERE) ||
        (given->new_preset_path && (spec->traits & (IN_PRESET | SHAPES_PRESET))))
        return NULL;
    if (given->only_saves_preset)
        return "on a preset";
    if (given->command == COMMAND_BENCH)
        return spec->traits & ON_BENCH ? NULL : "on bench";
    if (given->command != COMMAND_RUN)
        return given->command == COMMAND_FILTERS && (spec->traits & ON_FILTER_LIST)
                   ? NULL
                   : "on a listing";
    const bool joins_intervals = given->intervals_path || given->report_path;
    return joins_intervals && (spec->traits & ON_INTERVALS) ? NULL : why_idle(spec, unmet);
}

void warn_of_idle_options(const options *given, lf_notifier notifier)
{
    const unmet_needs unmet = find_needs_of_run(given);
    const option_list all = all_options();
    for (int i = 0; i < all.count; i++)
        warn_if_idle(&given->processing.uses, all.items[i],
                     why_option_is_idle(given, all.items[i], &unmet), notifier);
}
