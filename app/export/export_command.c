// An export as the command line asks for it: of one input here, and of several as a batch.
#include "cli/commands.h"

#include "core/clock.h"
#include "export/batch.h"
#include "export/export.h"

static double seconds_of(const export_job *job)
{
    return (lf_now_ms() - job->started_ms) / 1000;
}

static void show(void *user, lf_progress progress)
{
    show_progress(progress.share, progress.frames, seconds_of(*(export_job **)user));
}

static exit_status summarise(const export_job *job)
{
    const char *partial = export_partial_file(job);
    if (job->is_cut_short)
        say("interrupted%s%s", partial ? "; what was done is kept in " : "",
            partial ? partial : "");
    char wrote[PATH_MAX + 16] = "";
    if (job->written[0] && strcmp(job->written, "-") != 0)
        snprintf(wrote, sizeof wrote, "; wrote %s", job->written);
    totals_say(&job->totals, job->setup.given, job->setup.hardware, seconds_of(job), "", wrote);
    findings_advise(&job->findings, &job->reports.doubts);
    return job->is_cut_short                               ? STATUS_INTERRUPTED
           : findings_meet_expectation(&job->findings, "") ? STATUS_DONE
                                                           : STATUS_UNEXPECTED;
}

static exit_status export_one(const options *given)
{
    lf_error error;
    lf_hardware hardware;
    export_job *job = NULL;
    const export_setup setup = {given, &hardware, warnings, .on_progress = show,
                                .user = (void *)&job};
    const exit_status status = open_export_hardware(&hardware, given, &error) &&
                                       (job = export_create(&setup, &error)) &&
                                       export_run(job, &error)
                                   ? summarise(job)
                                   : report_failure(&error);
    settle_status(status);
    export_destroy(&job);
    lf_hardware_close(&hardware);
    return status;
}

static exit_status export_only_item(const batch_plan *plan)
{
    const batch_item *item = plan->items.items;
    const options own = batch_item_options(plan, item);
    lf_error error;
    if (item->is_skipped)
        say("skipped %s, whose outputs exist", item->input);
    return item->is_skipped                    ? STATUS_DONE
           : make_output_folders(&own, &error) ? export_one(&own)
                                               : report_failure(&error);
}

exit_status run_export(const options *given)
{
    if (!options_need_batch_plan(given))
        return export_one(given);
    batch_plan plan;
    lf_error error;
    const exit_status status = !batch_plan_make(&plan, given, &error) ? report_failure(&error)
                               : options_name_several(given)          ? run_batch(&plan)
                                                                      : export_only_item(&plan);
    batch_plan_free(&plan);
    return status;
}
