#include "settings/presets.h"

#include "cli/messages.h"
#include "cli/records.h"
#include "filter/asset.h"

#include <errno.h>
#include <jansson.h>
#include <libavutil/avstring.h>
#include <unistd.h>

typedef struct {
    char folder[PATH_MAX + 1]; // the real one, with its slash
    bool failed;
    lf_error *error;
} writer;

// The real path of the folder that holds `path`, with its slash.
static bool find_folder(const char *path, char folder[PATH_MAX + 1])
{
    const char *slash = strrchr(path, '/');
    char typed[PATH_MAX];
    snprintf(typed, sizeof typed, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    if (!realpath(typed, folder))
        return false;
    av_strlcat(folder, folder[1] ? "/" : "", PATH_MAX + 1);
    return true;
}

// A link keeps its own name.
static json_t *relative_path(writer *self, const char *path, bool needs_slash)
{
    char folder[PATH_MAX + 1], relative[2 * PATH_MAX] = "";
    if (access(path, R_OK) != 0 || !find_folder(path, folder)) {
        self->failed = !lf_fail_av(self->error, AVERROR(errno), "cannot read %s", path);
        return NULL;
    }
    size_t shared = 0;
    for (size_t i = 0; folder[i] && folder[i] == self->folder[i]; i++)
        shared = folder[i] == '/' ? i + 1 : shared;
    for (const char *rest = self->folder + shared; (rest = strchr(rest, '/')); rest++)
        av_strlcat(relative, "../", sizeof relative);
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    av_strlcat(relative, folder + shared, sizeof relative);
    av_strlcatf(relative, sizeof relative, "%s%s",
                !relative[0] && (needs_slash || !name[0]) ? "./" : "", name);
    json_t *text = json_string(relative);
    if (!text)
        self->failed =
            !lf_fail(self->error, "a preset cannot hold %s, whose name is not UTF-8", path);
    return text;
}

static json_t *number(double value)
{
    return value == floor(value) ? json_integer((json_int_t)value) : json_real(value);
}

// Every parameter is written, which shows what can be edited.
static json_t *describe_step(writer *self, const lf_step *step)
{
    const lf_filter *filter = step->filter;
    json_t *entry =
        json_pack("{so?}", "filter",
                  filter->traits & LF_FROM_USER ? relative_path(self, filter->name, true)
                                                : json_string(filter->name));
    const lf_parameter *setting = NULL;
    for (int i = 0; (setting = lf_step_setting(step, i)); i++) {
        char buffer[LF_SETTING_LENGTH];
        const char *text = lf_step_text(step, i, buffer);
        const bool is_own = i < lf_filter_parameter_count(filter);
        // The slash keeps a picture from being taken for a colour of its name.
        const bool is_path = is_own && step->assets[i] && lf_asset_is_file(step->assets[i]);
        // See read_step for why a number will not do for these two values.
        const bool is_number =
            lf_parameter_is_numeric(setting) &&
            !(setting->usual > 0 &&
              lf_parameter_resolve(setting, lf_step_get(step, i)) == setting->usual);
        if (is_own || lf_step_get(step, i) != 0)
            json_object_set_new(entry, setting->name,
                                is_number ? number(lf_step_get(step, i))
                                : is_path ? relative_path(self, text, true)
                                          : json_string(text));
    }
    return entry;
}

static json_t *describe_range(const double range[2])
{
    return json_pack("[oo]", number(range[0]), number(range[1]));
}

// What was left open stays so, and goes on following the other settings.
static json_t *describe_search(const lf_search_options *search, const options *settings)
{
    const lf_tracking_options *tracking = &settings->tracking;
    const lf_face_options *faces = &search->faces;
    const lf_rect region = search->area;
    return json_pack("{ss ss* so* si so* so* so* so* sb ss* so* ss* so* so so sb sb}", "method",
                     lf_method_name(search->method), "search",
                     search->mode == LF_SEARCH_FAST ? "fast" : NULL, "min-score",
                     search->min_score > 0 ? number(search->min_score) : NULL, "max-hits",
                     search->max_hits, "region",
                     region.w ? json_pack("[iiii]", region.x, region.y, region.w, region.h) : NULL,
                     "scales", search->scales[0] > 0 ? describe_range(search->scales) : NULL,
                     "angles", search->angles.is_set ? describe_range(search->angles.range) : NULL,
                     "perspective", search->perspective ? json_true() : NULL, "match-color",
                     search->match_color, "find", faces->is_on ? "faces" : NULL, "face-score",
                     faces->min_score > 0 ? number(faces->min_score) : NULL, "face-shape",
                     faces->shape == LF_FACE_ELLIPSE ? "ellipse" : NULL, "keep-score",
                     search->keep_score > 0 ? number(lf_keep_score(search)) : NULL, "hold",
                     number(tracking->hold), "lead", number(tracking->lead), "no-follow",
                     tracking->disabled, "all-boxes", settings->all_boxes);
}

static json_t *describe_template(writer *self, const template_entry *entry, const options *settings)
{
    json_t *path = relative_path(self, entry->path, false);
    if (!path || !lf_own_options_any(&entry->own))
        return path;
    const lf_search_options own = lf_own_options_apply(&entry->own, &settings->search);
    json_t *all = describe_search(&own, settings), *object = json_pack("{so}", "file", path);
    for (int i = 0; i < LF_OWN_SETTINGS; i++) {
        // Of what has been given, only a switch that is off is left out.
        json_t *value = json_object_get(all, lf_own_settings[i].name);
        if (entry->own.has[i])
            json_object_set(object, lf_own_settings[i].name, value ? value : json_false());
    }
    json_decref(all);
    return object;
}

static json_t *describe(writer *self, const options *settings)
{
    json_t *filters = settings->chooses_chain ? json_array() : NULL, *templates = json_array();
    for (int i = 0; filters && i < settings->chain.count; i++)
        json_array_append_new(filters, describe_step(self, &settings->chain.steps[i]));
    for (int i = 0; i < settings->templates.count; i++)
        json_array_append_new(templates,
                              describe_template(self, &settings->templates.items[i], settings));
    return json_pack("{si so* so so}", "version", PRESET_VERSION, "filters", filters, "templates",
                     templates, "search", describe_search(&settings->search, settings));
}

bool preset_save(const options *settings, const char *path, lf_output_mode mode, lf_error *error)
{
    lf_output_file file;
    if (!lf_output_open(&file, path, mode, error))
        return false;
    if (settings->has_boxes)
        say("warning: a preset holds no boxes; give --box or --boxes again with it");
    writer state = {.error = error};
    char *text = NULL;
    if (find_folder(file.is_regular ? file.path : "", state.folder) ||
        lf_fail_av(error, AVERROR(errno), "cannot write %s", path)) {
        json_t *document = describe(&state, settings);
        text = state.failed ? NULL : json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
        json_decref(document);
        if (!text && !state.failed)
            (void)lf_fail_memory(error);
    }
    AVBPrint whole;
    av_bprint_init(&whole, 0, AV_BPRINT_SIZE_UNLIMITED);
    if (text)
        av_bprintf(&whole, "%s\n", text);
    const bool ok = text && write_text(&file, &whole, error);
    free(text);
    return lf_output_close(&file, ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, error) && ok;
}
