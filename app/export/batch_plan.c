#include "export/batch_plan.h"

#include "cli/file_set.h"
#include "cli/messages.h"
#include "cli/option_checks.h"
#include "settings/folders.h"
#include "settings/templates.h"

#include <libavutil/avstring.h>

#define VIDEO_ENDINGS                                                                             \
    "mp4,m4v,mov,mkv,webm,avi,ts,mts,m2ts,mpg,mpeg,vob,wmv,asf,flv,3gp,ogv,mxf,gif,y4m,ivf,h264," \
    "264,hevc,h265,265"

typedef struct {
    batch_plan *plan;
    name_list others; // that are neither videos nor photos
} survey;

static bool add_input(batch_plan *self, const char *path, bool is_in_folder, lf_error *error)
{
    struct stat status = {0};
    stat(lf_input_local_path(path), &status);
    if (!lf_list_push(
            &self->items,
            ((batch_item){.size = FFMAX(status.st_size, 1), .is_in_folder = is_in_folder}), error))
        return false;
    return (self->items.items[self->items.count - 1].input = av_strdup(path)) ||
           lf_fail_memory(error);
}

// Hidden files are mostly what a desktop keeps for itself. A resumed run meets its partial files.
static bool survey_file(void *user, const char *path, bool is_hidden, lf_error *error)
{
    survey *self = user;
    const char *name = av_basename(path);
    if (is_hidden || (self->plan->given->skips_existing && strstr(name, ".partial")))
        return true;
    if (is_image_name(name) || av_match_ext(name, VIDEO_ENDINGS))
        return add_input(self->plan, path, true, error);
    name_list_add(&self->others, path);
    return true;
}

static bool list_inputs(survey *self, lf_error *error)
{
    batch_plan *plan = self->plan;
    const options *given = plan->given;
    if (given->inputs.count == 0)
        return lf_fail_usage(error, "{name}, {ext} and --skip-existing need an input");
    for (int i = 0; i < given->inputs.count; i++) {
        const char *input = given->inputs.items[i];
        const int earlier = plan->items.count;
        if (!(is_folder(input) ? visit_files(input, survey_file, self, error)
                               : add_input(plan, input, false, error)))
            return false;
        if (plan->items.count == earlier)
            return lf_fail(error, "the folder %s has no videos or photos", input);
    }
    return true;
}

// The input's own ending if that can be written, or else the nearest that can.
static const char *ending_for(const char *name)
{
    const char *dot = strrchr(name, '.');
    char probe[NAME_MAX + 8];
    snprintf(probe, sizeof probe, "/%s", dot ? dot : "");
    if (dot &&
        lf_output_kind_of(probe, &(lf_encoder_options){0}, &(lf_output_kind){0}, &(lf_error){0}))
        return dot + 1;
    return av_match_ext(name, "heic,heif,hif,jfif,jpe") ? "jpg"
           : is_image_name(name)                        ? "png"
                                                        : "mp4";
}

static bool is_numbered(const char *pattern)
{
    return av_filename_number_test(av_basename(pattern));
}

// In the name of numbered pictures, a percent sign of the input's is doubled.
static char *expand(const char *pattern, const char *input, bool is_sequence)
{
    const char *name = av_basename(input), *dot = strrchr(name, '.'),
               *end = dot && dot > name ? dot : name + strlen(name);
    AVBPrint path;
    av_bprint_init(&path, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (const char *rest = pattern; *rest;) {
        const bool doubles = is_sequence && !strchr(rest, '/');
        if (av_strstart(rest, NAME_MARK, &rest))
            for (const char *own = name; own < end; own++)
                av_bprint_chars(&path, *own, *own == '%' && doubles ? 2 : 1);
        else if (av_strstart(rest, ENDING_MARK, &rest))
            av_bprintf(&path, "%s", ending_for(name));
        else
            av_bprint_chars(&path, *rest++, 1);
    }
    char *result = NULL;
    av_bprint_finalize(&path, &result);
    return result;
}

static bool name_outputs(batch_plan *self, batch_item *item, lf_error *error)
{
    for (output_role role = 0; role < OUTPUT_COUNT; role++) {
        const char *pattern = options_output(self->given, role);
        if (pattern && !(role == OUTPUT_REPORT && self->shares_page) &&
            !(item->outputs[role] =
                  expand(pattern, item->input, role == OUTPUT_VIDEO && is_numbered(pattern))))
            return lf_fail_memory(error);
    }
    return true;
}

options batch_item_options(const batch_plan *plan, const batch_item *item)
{
    options own = *plan->given;
    const char *pattern = own.sink.path;
    own.processing.source.input.path = item->input;
    for (output_role role = 0; role < OUTPUT_COUNT; role++)
        if (item->outputs[role])
            options_set_output(&own, role, item->outputs[role]);
    own.sink.is_plain_path = pattern && !is_numbered(pattern);
    // Where the videos and photos each keep their kind, the encoder's options are for the videos.
    if (pattern && strstr(pattern, ENDING_MARK) && is_image_name(own.sink.path))
        own.sink.encoder = (lf_encoder_options){0};
    return own;
}

static void free_item(batch_item *item)
{
    av_free(item->input);
    for (output_role role = 0; role < OUTPUT_COUNT; role++)
        av_free(item->outputs[role]);
}

static bool list_existing_outputs(const batch_plan *self, file_set *existing, lf_error *error)
{
    bool ok = true;
    for (int i = 0; i < self->items.count; i++) {
        const batch_item *item = &self->items.items[i];
        for (output_role role = 0; ok && role < OUTPUT_COUNT; role++)
            ok = !item->outputs[role] || lf_same_file(item->outputs[role], item->input) ||
                 file_set_add(existing, item->outputs[role], error);
    }
    file_set_sort(existing);
    return ok;
}

// No output may be another item's input. But a resumed run that replaces nothing may well find its
// earlier outputs in a folder, and leaves them out.
static bool keep_inputs_apart(batch_plan *self, lf_error *error)
{
    const bool resumes = self->given->skips_existing && !self->given->overwrite;
    file_set existing = {0};
    bool ok = list_existing_outputs(self, &existing, error);
    int kept = 0;
    for (int i = 0; i < self->items.count; i++) {
        batch_item item = self->items.items[i];
        const bool is_output = ok && file_set_has(&existing, lf_input_local_path(item.input));
        if (is_output && resumes && item.is_in_folder) {
            free_item(&item);
            continue;
        }
        if (is_output)
            ok = lf_fail_usage(error,
                               "%s is an input, and the output of another; write to another "
                               "folder",
                               item.input);
        self->items.items[kept++] = item;
    }
    self->items.count = kept;
    free(existing.items);
    return ok;
}

typedef struct {
    const char *output, *input;
    int place;
} claim;

static int by_output(const void *first, const void *second)
{
    const claim *a = first, *b = second;
    const int order = strcmp(a->output, b->output);
    return order ? order : a->place - b->place;
}

static bool check_names_differ(const batch_plan *self, lf_error *error)
{
    LF_LIST(claim) claims = {0};
    bool ok = true;
    for (int i = 0; i < self->items.count; i++) {
        const batch_item *item = &self->items.items[i];
        for (output_role role = 0; ok && role < OUTPUT_COUNT; role++)
            ok = !item->outputs[role] ||
                 lf_list_push(&claims, ((claim){item->outputs[role], item->input, i}), error);
    }
    if (claims.count > 1)
        qsort(claims.items, (size_t)claims.count, sizeof *claims.items, by_output);
    for (int i = 1; ok && i < claims.count; i++) {
        const claim *a = &claims.items[i - 1], *b = &claims.items[i];
        ok = strcmp(a->output, b->output) != 0 ||
             lf_fail_usage(error, "%s and %s would both be written to %s; %s", a->input, b->input,
                           a->output,
                           options_use_marks(self->given)
                               ? "rename one, or give each a run or an {ext} of its own"
                               : "put {name} into the output's name");
    }
    free(claims.items);
    return ok;
}

// An output has its name only when it is complete.
static bool is_done(const batch_item *item)
{
    int wanted = 0, found = 0;
    for (output_role role = 0; role < OUTPUT_COUNT; role++) {
        struct stat status;
        wanted += item->outputs[role] != NULL;
        found += item->outputs[role] && stat(item->outputs[role], &status) == 0 &&
                 S_ISREG(status.st_mode);
    }
    return wanted > 0 && found == wanted;
}

bool batch_plan_make(batch_plan *plan, const options *given, lf_error *error)
{
    *plan = (batch_plan){given, .shares_page = given->report_path && options_name_several(given) &&
                                               !strstr(given->report_path, NAME_MARK)};
    if (given->skips_existing && given->sink.path && is_numbered(given->sink.path))
        return lf_fail_usage(error,
                             "--skip-existing cannot tell whether numbered pictures are complete");
    survey found = {.plan = plan};
    bool ok = list_inputs(&found, error);
    for (int i = 0; ok && i < plan->items.count; i++)
        ok = name_outputs(plan, &plan->items.items[i], error);
    ok = ok && keep_inputs_apart(plan, error);
    for (int i = 0; ok && i < plan->items.count; i++) {
        batch_item *item = &plan->items.items[i];
        const options own = batch_item_options(plan, item);
        item->is_skipped = given->skips_existing && is_done(item);
        ok = check_outputs(&own, error);
    }
    ok = ok && check_names_differ(plan, error);
    if (ok && found.others.count)
        lf_warn(warnings, "not taken, since their names are not those of videos or photos: %s",
                found.others.text);
    return ok;
}

void batch_plan_free(batch_plan *plan)
{
    for (int i = 0; i < plan->items.count; i++)
        free_item(&plan->items.items[i]);
    free(plan->items.items);
}

bool make_output_folders(const options *given, lf_error *error)
{
    bool ok = true;
    for (output_role role = 0; ok && role < OUTPUT_COUNT; role++)
        ok = !options_output(given, role) ||
             lf_make_folders_for(options_output(given, role), 0777, error);
    return ok;
}
