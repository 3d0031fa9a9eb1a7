#include "project/as_options.h"

#include "cli/option_table.h"
#include "project/project.h"
#include "project/searches.h"
#include "settings/box_file.h"
#include "settings/presets.h"

#include <libavutil/avstring.h>

// They would be ignored, and so leave something unhidden, or mean other frames.
static bool check_options(const options *self, lf_error *error)
{
    const option_uses *uses = &self->processing.uses;
    for (int i = 0; i < uses->count; i++) {
        const option_use *use = &uses->items[i];
        if (((use->spec->traits & IN_PRESET) &&
             (self->plays || strcmp(use->spec->name, "all-boxes") != 0)) ||
            av_match_name(use->spec->name,
                          "template,preset,spare,stream,deinterlace,input-format,expect") ||
            (self->plays &&
             av_match_name(use->spec->name, "filters,box,boxes,start,duration,silence,bleep")))
            return lf_fail_usage(error,
                                 "%s does not go with a project, which has its own settings; "
                                 "change those in the window",
                                 option_label(use->spec).text);
    }
    return self->inputs.count <= 2 ||
           lf_fail_usage(error, "a project takes no other input than its video");
}

static bool take_tracks(options *self, const project *saved, lf_error *error)
{
    const layer *layers[MOST_SEARCHES];
    bool is_complete = saved->layers.count <= LF_COUNT(layers);
    for (int i = 0; is_complete && i < saved->layers.count; i++)
        is_complete = (layers[i] = &saved->layers.items[i])->is_complete;
    if (!is_complete)
        return lf_fail(
            error,
            "%s was saved before its search had ended; open it in the window, and save it again",
            self->project_path);
    project_outcome *all = outcome_create(&(outcome_parts){.layers = layers,
                                                           saved->layers.count,
                                                           saved->edits.items,
                                                           saved->edits.count,
                                                           saved->start,
                                                           saved->duration},
                                          error);
    const bool ok = all && lf_list_append(&self->sink.sound_edits, &all->sound, error);
    if (ok && all->gives_regions)
        self->processing.record = lf_record_retain(all->record);
    outcome_release(&all);
    return ok;
}

static bool take_for_export(options *self, project *saved, lf_notifier notifier, lf_error *error)
{
    processing_options *processing = &self->processing;
    // It needs neither the templates nor the models.
    json_object_del(saved->settings, "templates");
    json_object_del(saved->settings, "search");
    return project_check_video(saved, self->project_path, error) &&
           take_tracks(self, saved, error) &&
           preset_read(processing, self->project_path, saved->settings, error) &&
           (!saved->boxes ||
            box_file_parse(&processing->boxes, self->project_path, saved->boxes, notifier, error));
}

bool take_project(options *self, lf_notifier notifier, lf_error *error)
{
    if (self->command != COMMAND_RUN || self->inputs.count == 0 ||
        !is_project_name(self->inputs.items[0]))
        return true;
    self->project_path = self->inputs.items[0];
    lf_source_options *source = &self->processing.source;
    const lf_source_options given = *source;
    project saved = {0};
    bool ok = check_options(self, error) && project_load(&saved, self->project_path, error) &&
              project_find_video(&saved, self->project_path,
                                 self->inputs.count > 1 ? self->inputs.items[1] : NULL, error) &&
              (self->plays || take_for_export(self, &saved, notifier, error));
    project_choose_input(&saved, source);
    if (given.start > 0 || given.duration > 0) {
        ok = ok &&
             (given.start == saved.start || check_boxes_have_times(&self->processing.boxes, error));
        source->start = given.start;
        source->duration = given.duration;
    }
    self->inputs.count = 1;
    ok = ok && (self->inputs.items[0] = source->input.path = lf_filter_store_keep(
                    &self->processing.store, saved.video, strlen(saved.video), error));
    project_free(&saved);
    return ok;
}
