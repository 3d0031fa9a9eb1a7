#include "pipeline/setup.h"

#include "core/text.h"
#include "filter/table.h"

#include <libavutil/avstring.h>

bool lf_path_build(lf_path *path, const lf_renderer_options *options, const atomic_bool *cancel,
                   lf_error *error)
{
    const lf_workload *workload = &path->workload;
    if (!lf_detectors_prepare(workload->detectors, path->backend, error) ||
        (lf_chain_uses_matte(&workload->chain) &&
         !lf_detectors_prepare(workload->matte, path->backend, error)))
        return false;
    if (!path->renderer) {
        const lf_filter_plan plan = {.format = *lf_workload_format(workload),
                                     .chain = workload->chain,
                                     .unfused = workload->unfused};
        path->renderer = lf_renderer_create(options, path->backend, plan, cancel, error);
    }
    return path->renderer != NULL;
}

void lf_path_free(lf_path *path)
{
    lf_renderer_destroy(&path->renderer);
    lf_workload_free(&path->workload);
}

static lf_detectors *create_detectors(const lf_setup *self, const lf_detection_options *options,
                                      const lf_format *format, lf_notifier notifier,
                                      lf_error *error)
{
    const lf_detector_setup setup = {.options = options,
                                     .format = format,
                                     .hardware = self->options.rendering.hardware,
                                     .appearance = LF_PLAIN_APPEARANCE,
                                     .profile = self->options.rendering.profile,
                                     .looks_ahead = self->options.looks_ahead,
                                     .warms_up = self->options.warms_up,
                                     .is_real_time = self->options.is_real_time,
                                     .notifier = notifier};
    lf_detectors *detectors = lf_detectors_create(&setup, error);
    if (detectors && self->asked.detectors)
        lf_detectors_inherit(detectors, self->asked.detectors);
    return detectors;
}

// Detectors of the matte that suit the frames are kept even while no chain needs them, since they
// take long to prepare.
static bool add_matte(const lf_setup *self, lf_workload *workload, lf_notifier notifier,
                      lf_error *error)
{
    const lf_detection_options options = {.wants_matte = true};
    const lf_format *format = lf_workload_format(workload);
    lf_detectors *old = self->asked.matte;
    if (old && lf_format_equal(lf_detectors_setup(old)->format, format))
        workload->matte = lf_detectors_retain(old);
    return workload->matte || !lf_chain_uses_matte(&workload->chain) ||
           (workload->matte = create_detectors(self, &options, format, notifier, error));
}

static void take_settings(lf_setup *self, const lf_settings *settings, const lf_workload *workload)
{
    lf_workload_copy(&self->asked, workload);
    lf_record *old = self->settings.record;
    self->given_edition += old != settings->record;
    self->settings = *settings;
    lf_record_retain(settings->record);
    lf_record_release(&old);
    self->settings.detection.templates = (lf_templates){0};
    self->settings.boxes = NULL;
    lf_path_free(&self->own);
}

bool lf_setup_configure(lf_setup *setup, const lf_settings *settings, lf_error *error)
{
    lf_detectors *old = setup->asked.detectors;
    // The warnings about the first settings would come again with each change.
    const lf_notifier notifier = old ? (lf_notifier){0} : setup->options.rendering.notifier;
    const lf_format *format = &settings->format;
    lf_settings prepared = *settings;
    if (!lf_chain_prepare(&prepared.chain, lf_settings_give_regions(settings), &prepared.left_out,
                          error) ||
        (!old && !lf_chain_prepare_assets(&settings->chain, format, notifier, error)))
        return false;
    lf_workload workload = {
        .detectors = old && lf_detectors_suit(old, &settings->detection, format)
                         ? lf_detectors_retain(old)
                         : create_detectors(setup, &settings->detection, format, notifier, error),
        .chain = prepared.chain,
        .unfused = settings->unfused};
    const int edition = settings->boxes ? settings->boxes->edition : -1;
    const bool keeps_boxes =
        old && edition == setup->box_edition && lf_format_equal(format, &setup->settings.format);
    lf_box_schedule *boxes = NULL;
    const bool ok = workload.detectors && add_matte(setup, &workload, notifier, error) &&
                    (keeps_boxes || !settings->boxes ||
                     (boxes = lf_box_schedule_create(settings->boxes, lf_format_bounds(format),
                                                     notifier, error)));
    if (ok && !keeps_boxes) {
        lf_box_schedule_destroy(&setup->boxes);
        setup->boxes = boxes;
        setup->box_edition = edition;
        setup->given_edition++;
    }
    if (ok)
        take_settings(setup, &prepared, &workload);
    lf_workload_free(&workload);
    return ok;
}

void lf_setup_free(lf_setup *setup)
{
    lf_path_free(&setup->own);
    lf_workload_free(&setup->asked);
    lf_box_schedule_destroy(&setup->boxes);
    lf_record_release(&setup->settings.record);
}

bool lf_setup_wants_leads(const lf_setup *setup)
{
    const lf_settings *settings = &setup->settings;
    const lf_labels *labels = lf_detectors_labels(setup->asked.detectors);
    for (int i = 0; i < labels->count; i++)
        if (labels->items[i].is_pointed_at)
            return true;
    return !settings->tracking.disabled && settings->tracking.lead > 0 && labels->count > 0 &&
           (settings->all_boxes || lf_chain_covers_regions(&settings->chain));
}

bool lf_setup_adapt(lf_setup *setup, const AVFrame *frame, lf_error *error)
{
    if (lf_detectors_take(setup->asked.detectors, frame))
        return true;
    lf_detector_setup wanted = *lf_detectors_setup(setup->asked.detectors);
    wanted.appearance = lf_appearance_of(frame);
    lf_detectors *adapted = lf_detectors_create(&wanted, error);
    if (!adapted)
        return false;
    lf_detectors_inherit(adapted, setup->asked.detectors);
    lf_detectors_release(&setup->asked.detectors);
    setup->asked.detectors = adapted;
    return true;
}

bool lf_setup_build(lf_setup *setup, lf_error *error)
{
    lf_path *own = &setup->own;
    if (setup->options.replace_path ||
        (own->renderer && own->workload.detectors == setup->asked.detectors))
        return true;
    setup->path = own;
    lf_workload_copy(&own->workload, &setup->asked);
    own->backend = setup->device_failure.message[0] ? LF_BACKEND_CPU : setup->settings.backend;
    return lf_path_build(own, &setup->options.rendering, NULL, error) ||
           lf_setup_recover(setup, error);
}

bool lf_setup_recover(lf_setup *setup, lf_error *error)
{
    if (setup->options.replace_path)
        return setup->options.replace_path(setup->options.user, error);
    lf_path_free(&setup->own);
    if (setup->own.backend != LF_BACKEND_GPU || error->kind != LF_ERROR_DEVICE)
        return false;
    const lf_filter *own = lf_chain_find_trait(&setup->asked.chain, LF_FROM_USER);
    if (own) {
        av_strlcatf(error->message, sizeof error->message, "; the CPU path cannot take over %s",
                    own->name);
        return false;
    }
    lf_warn_of_failure(setup->options.rendering.notifier, "continuing on", "the CPU", error);
    setup->device_failure = *error;
    return lf_setup_build(setup, error);
}

// A warning has one line, so each further line of a compiler's log is a warning of its own.
void lf_warn_of_failure(lf_notifier notifier, const char *consequence, const char *name,
                        const lf_error *error)
{
    lf_error cause = *error;
    const char *breaks = lf_lines_of(error) == LF_MANY_LINES ? "\n" : "";
    char *rest = cause.message;
    lf_warn(notifier, "%s %s. %s", consequence, name, strsep(&rest, breaks));
    while (rest && *rest)
        lf_warn(notifier, "%s", strsep(&rest, breaks));
}
