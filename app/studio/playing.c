// The studio's loop: takes each frame that is due through the live pipeline.
#include "studio/state.h"

#include "cli/inputs.h"
#include "cli/messages.h"
#include "core/clock.h"
#include "device/texture.h"

// A paused frame is processed again this often.
static const double repeat_ms = 250;

static void say_where_it_starts(const studio *self)
{
    const options *given = self->options.given;
    const lf_hardware *hardware = self->options.hardware;
    const lf_filter *own = lf_chain_find_trait(&given->processing.chain, LF_FROM_USER);
    if (own && !hardware->device)
        say("warning: %s is left out, since it needs an OpenCL device: %s", own->name,
            hardware->reason);
    else if (!own && given->processing.hardware.backend == LF_BACKEND_AUTO && hardware->reason[0])
        say("starting on the CPU: %s", hardware->reason);
}

static bool start_pipeline(studio *self, lf_error *error)
{
    if (!lf_live_init(&self->pipeline,
                      &(lf_analysis_options){&self->selector->setup, .may_repeat = true}, error))
        return false;
    const options *given = self->options.given;
    if (given->project_path) {
        lf_lock(&self->lock);
        const bool ok =
            open_project(self, given->project_path, given->processing.source.input.path, error);
        lf_unlock(&self->lock);
        return ok;
    }
    begin_work(self);
    // If the job's files are missing, a message says so and the demo plays without them.
    const studio_request heavy_job = {.words = (const char *const[]){"demo", "heavy", NULL}};
    if (studio_plays_plain_demo(self))
        json_decref(studio_command(self, &heavy_job, &(lf_error){0}));
    return true;
}

const lf_source_info *studio_open_input(studio *self, lf_error *error)
{
    const options *given = self->options.given;
    lf_hardware *hardware = self->options.hardware;
    const lf_renderer_options rendering = {
        .hardware = hardware,
        .profile = true,
        .makes_device_frames = hardware->device && lf_device_may_share(hardware->device),
        .notifier = warnings};
    lf_source_options source = input_options(given, hardware);
    source.want_chroma = true;
    self->transport.muted = given->mute;
    playback first;
    if (playback_open(&first, &source, error) &&
        (self->selector = selector_create(&rendering, given->window, error)) &&
        (!given->window || !hardware->device || !hardware->device->info.is_gpu ||
         (self->cpu_timer = cpu_timer_create(&rendering, host_backend(hardware), error))) &&
        load_settings(given, hardware, &lf_source_describe(first.source)->format, warnings,
                      &self->setup.settings, error))
        return transport_switch(self, &first, error) && start_pipeline(self, error)
                   ? &self->transport.info
                   : NULL;
    playback_close(&first);
    return NULL;
}

bool studio_open_outputs(studio *self, lf_error *error)
{
    const lf_sink_options *camera = &self->options.given->sink;
    lf_lock(&self->lock);
    const bool ok = !camera->path ||
                    live_output_open(&self->outputs.camera, *camera, &self->transport.info, error);
    lf_unlock(&self->lock);
    if (ok)
        say_where_it_starts(self);
    return ok;
}

static bool update_backends(studio *self, lf_error *error)
{
    editable_chain *chain = &self->setup.chain;
    const path_slot *device = &self->selector->slots[DEVICE_SLOT];
    const backend_view *shown = &self->view.backends[DEVICE_SLOT];
    build_news news;
    if ((editable_chain_watch(chain, &self->store) && !studio_change(self, &self->setup, error)) ||
        !selector_update(self->selector, &news, error))
        return false;
    self->unprocessed |= news.changed;
    self->unpublished |= shown->building != (device->building ? device->part : NULL);
    const watched_file *renewed = news.built ? editable_chain_confirm(chain, news.built) : NULL;
    if (renewed)
        studio_announce(self, "reloaded %s in %.2f s", renewed->filter->name,
                        (lf_now_ms() - renewed->watch.changed_ms) / 1000);
    const char *refusal = news.refused ? editable_chain_reject(chain, news.refused, news.compiled,
                                                               news.refusal, &self->store)
                                       : NULL;
    self->refusal = refusal ? refusal : self->refusal;
    return (!renewed && !news.refused) || studio_change(self, &self->setup, error);
}

static void suggest_fast_search(studio *self, const lf_result *result)
{
    const meter *own = &self->view.backends[slot_of(result->backend)].meter;
    const lf_detection_options *detection = &self->setup.settings.detection;
    if (self->has_suggested_fast || detection->templates.count == 0 ||
        detection->search.mode == LF_SEARCH_FAST || detection->search.method == LF_SHAPE ||
        lf_search_gives_corners(&detection->search) || own->sample_count < FEWEST_SAMPLES ||
        own->typical.ms[LF_STAGE_SEARCH] <= 1000 * result->entry->frame.duration)
        return;
    studio_tell(self, "the search cannot keep up; try --search fast");
    self->has_suggested_fast = true;
}

static void count_frame(studio *self, const lf_result *result)
{
    const playback *input = &self->transport.playback;
    stats *totals = self->options.stats;
    self->view.input.frames++;
    rate_meter_add(&self->view.input.fps, 1);
    if (!input->paused)
        self->view.picture.captured_ms =
            self->transport.info.captured_ms + 1000 * result->entry->frame.time;
    stats_add(totals, result, self->view.input.dropped);
    if (self->options.given->window)
        totals->route = result->preview.device ? "shared" : "upload";
    self->quits |= totals->frames == self->options.given->processing.source.max_frames;
}

static bool process(studio *self, lf_error *error)
{
    playback *input = &self->transport.playback;
    const bool is_new = self->transport.is_new, follows = !input->jumped && !input->resumed;
    lf_request request = {
        .pixels = input->frame,
        .index = input->frame_index,
        .succession = (is_new && input->jumped) || self->forgets_tracks ? LF_JUMP
                      : is_new                                          ? LF_NEXT
                                                                        : LF_AGAIN,
        .wants = {.preview = self->options.given->window, .preview_on_device = self->shares}};
    outputs_ask(&self->outputs, &request);
    const lf_result *result = NULL;
    if (!selector_begin_frame(self->selector, &request, error) ||
        !lf_live_send(&self->pipeline, &request, error) ||
        !lf_live_receive(&self->pipeline, &result, error) ||
        !outputs_take(self, result, is_new, follows, error) || !studio_show(self, result, error))
        return false;
    self->view.input.time = input->frame_time;
    sightings_add(&self->view.input.sightings, result->entry);
    if (is_new) {
        count_frame(self, result);
        suggest_fast_search(self, result);
        input->jumped = input->resumed = false;
    }
    self->transport.is_new = self->unprocessed = self->forgets_tracks = false;
    self->processed_ms = lf_now_ms();
    studio_publish(self);
    return comparison_take(self, &request, result, error);
}

static bool poll_background(studio *self, lf_error *error)
{
    if (!searcher_poll(&self->searcher, &self->review, &self->options.given->processing.hardware,
                       self->view.input.time, error) ||
        (self->review.is_stale && !studio_change(self, &self->setup, error)))
        return false;
    poll_export(self);
    poll_work(self);
    poll_download(self);
    return true;
}

static bool take_turn(studio *self, lf_error *error)
{
    const playback *input = &self->transport.playback;
    if (!transport_advance(self, error) || !poll_background(self, error) ||
        !update_backends(self, error))
        return false;
    comparison_collect(self);
    const path_selector *backends = self->selector;
    self->unprocessed |= self->transport.is_new || (playback_is_standing(input) &&
                                                    lf_now_ms() > self->processed_ms + repeat_ms);
    if (self->unprocessed && input->frame && !self->quits && selector_is_ready(backends) &&
        !process(self, error))
        return false;
    rate_meter_add(&self->view.input.fps, 0);
    if (!self->unprocessed && transport_is_settled(&self->transport) &&
        selector_is_settled(backends))
        self->commands_in_effect = self->commands;
    if (self->unpublished)
        studio_publish(self);
    return true;
}

bool studio_play(studio *self, lf_error *error)
{
    const sound_output *sound = &self->options.sound;
    bool ok = true;
    lf_lock(&self->lock);
    while (ok && !self->quits && !interrupted)
        ok = take_turn(self, error);
    if (sound->self)
        sound->close(sound->self);
    searcher_cancel(&self->searcher);
    self->download.task.cancel = true;
    task_stop(&self->hashing.task);
    end_export(self);
    flush_autosave(self);
    lf_error later;
    ok &= outputs_close(&self->outputs, ok ? error : &later);
    self->ended = true;
    lf_unlock(&self->lock);
    return ok;
}
