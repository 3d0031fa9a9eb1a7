#include "settings/idle_options.h"

#include "media/camera/camera.h"
#include "settings/carried.h"

#include <libavutil/avstring.h>

#define MATCHING "method,search,min-score,scales,angles,perspective,match-color"
#define SEARCH MATCHING ",max-hits,region"
#define FOLLOWING "keep-score,hold,lead,no-follow,all-boxes"
#define ENCODING "output-size,codec,crf,encoder-option"
#define SOUND "microphone,silence,bleep"
#define WINDOW "mirror,overlay,overlay-scale,mute,no-sharing,gles"
#define ISOLATION "filter-timeout,isolate-filters"
#define FOR_BENCH                                                                 \
    "filters,template," SEARCH                                                    \
    ",preset,save-preset,start,duration,frames,stream,deinterlace,size,"          \
    "fps,input-format,backend,device,threads,simd,gpu-instructions,json,verbose," \
    "overwrite," ISOLATION

static bool uses_regions(const lf_chain *chain)
{
    bool any = false;
    for (int i = 0; i < chain->count; i++)
        any |= lf_step_uses_regions(&chain->steps[i]);
    return any;
}

static const char *idle_in_export(const options *given, const char *name)
{
    const bool reports = options_report(given);
    const bool filters = options_filter(given);
    const lf_backend_kind backend = given->hardware.backend;
    lf_chain chain = given->chain;
    lf_chain_resolve_auto(&chain, given->detects);
    const bool matches = given->templates.count > 0 || options_want_demo_template(given),
               finds_faces = given->search.faces.is_on;
    if (av_match_name(name, "face-score,face-shape") && !finds_faces)
        return "without --find faces";
    if (av_match_name(name, MATCHING ",keep-score") && finds_faces && !matches)
        return "on faces, which go by --face-score";
    if (av_match_name(name, "models") && !finds_faces && !(filters && lf_chain_uses_matte(&chain)))
        return "without --find faces, on=person or on=background";
    if (av_match_name(name, SEARCH "," FOLLOWING) && !given->searches &&
        !((given->intervals_path || given->report_path) && strcmp(name, "hold") == 0))
        return "without a template";
    if (av_match_name(name, "search") && given->search.mode == LF_SEARCH_EXACT &&
        (given->search.method == LF_SHAPE || lf_search_gives_corners(&given->search)))
        return "with --angles, --perspective or --method shape, which go from coarse to fine";
    if (av_match_name(name, finds_faces ? "template,find,box,boxes" : "template,box,boxes") &&
        given->sink.path && !reports && !uses_regions(&chain))
        return "since no filter goes by the hits; add highlight or fill, or give a filter on=hits";
    if (av_match_name(name, "lead") && !given->all_boxes &&
        !(filters && lf_chain_covers_regions(&chain)))
        return "since no filter covers the hits, and --all-boxes is not given";
    if (av_match_name(name, "filters,no-fuse") && !filters)
        return "on reports; add -o for a filtered video";
    if (av_match_name(name, ENCODING "," SOUND ",keep,drop") && !given->sink.path)
        return "without -o";
    if (av_match_name(name, SOUND ",keep,drop") && !lf_sink_holds_sound(&given->sink))
        return "on this output, which holds only pictures";
    if (av_match_name(name, "keep") &&
        !(given->kept & revealing_parts(given, hides_regions(&chain))))
        return "since the run hides no region, and copies them anyway";
    if (av_match_name(name, ISOLATION) && !(filters && lf_chain_has_trait(&chain, LF_FROM_USER)))
        return "since no filter file runs";
    if (av_match_name(name, "mute,no-sharing"))
        return "in an export";
    if (av_match_name(name, "device,gpu-instructions") &&
        (backend == LF_BACKEND_CPU || backend == LF_BACKEND_REFERENCE))
        return "with that --backend";
    return NULL;
}

// Why, or null if it has an effect. The studio can add templates and record at any time.
static const char *why_idle(const options *given, const option_spec *spec)
{
    const char *name = spec->name, *input = given->source.input.path;
    if (av_match_name(name, "verbose,save-preset,overwrite") ||
        (given->new_preset_path &&
         (spec->in_preset || av_match_name(name, "filters,template,preset"))))
        return NULL;
    if (given->only_saves_preset)
        return "on a preset";
    if (given->command == COMMAND_BENCH)
        return av_match_name(name, FOR_BENCH) ? NULL : "on bench";
    if (given->command != COMMAND_RUN)
        return given->command == COMMAND_FILTERS && av_match_name(name, "filters,preset")
                   ? NULL
                   : "on a listing";
    if (av_match_name(name, "json"))
        return "outside bench; --hits and --stats write JSON";
    if (av_match_name(name, "size,fps,input-format") && !input)
        return "on the demo";
    if (av_match_name(name, "microphone") && !(input && lf_input_is_captured(&given->source.input)))
        return "on this input; it is for a camera or the screen, and a file keeps its own sound";
    if (av_match_name(name, SOUND) && (given->dropped & LF_PART_SOUND))
        return "with --drop sound";
    if (av_match_name(name, WINDOW) && !given->window)
        return "without a window";
    if (av_match_name(name, "keep-score,hold,lead,all-boxes") && given->tracking.disabled &&
        !((given->intervals_path || given->report_path) && strcmp(name, "hold") == 0))
        return "with --no-follow";
    if (av_match_name(name, "lead") && (given->plays || (input && lf_is_video_device(input))))
        return "outside an export from a file";
    return given->plays ? NULL : idle_in_export(given, name);
}

void warn_of_idle_options(const options *given, lf_notifier notifier)
{
    for (int i = 0; i < option_count; i++) {
        const option_spec *spec = &option_specs[i];
        const char *reason = given->was_given[i] ? why_idle(given, spec) : NULL;
        if (reason)
            lf_warn(notifier, "--%s has no effect %s", spec->name, reason);
        else if (given->was_replaced[i])
            lf_warn(notifier, "only the last --%s counts%s%s", spec->name,
                    spec->if_repeated ? "; " : "", spec->if_repeated ? spec->if_repeated : "");
    }
}
