// The studio's loop: takes each frame that is due through the live pipeline, and times the idle
// backend in the gaps.
#include "studio/state.h"

#include "cli/inputs.h"
#include "cli/messages.h"
#include "core/clock.h"
#include "device/texture.h"

// A paused frame is processed again this often, and the idle backend is timed no more often.
static const double repeat_ms = 250;

// The idle backend takes no more than one part in this many of the time.
static const double idle_share = 20;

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
        load_settings(given, hardware, &lf_source_describe(first.source)->format,
                      &self->setup.settings, error))
        return transport_switch(self, &first, error) &&
                       lf_live_init(
                           &self->pipeline,
                           &(lf_analysis_options){&self->selector->setup, .may_repeat = true},
                           error)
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
    const bool was_building = device->building;
    build_news news;
    if ((editable_chain_watch(chain, &self->store) && !studio_change(self, &self->setup, error)) ||
        !selector_update(self->selector, &news, error))
        return false;
    self->unprocessed |= news.changed;
    self->unpublished |= device->building != was_building;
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

static bool is_standing(const playback *input)
{
    return input->paused || !input->reader;
}

// While the two are compared, their figures come from the same frames.
static bool time_backends(studio *self, const lf_request *request, const lf_result *result,
                          lf_error *error)
{
    comparison *schedule = &self->comparison;
    const playback *input = &self->transport.playback;
    const slot_index active = slot_of(result->backend);
    meter *own = &self->view.backends[active].meter,
          *other = &self->view.backends[active == HOST_SLOT ? DEVICE_SLOT : HOST_SLOT].meter;
    const bool delays = !is_standing(input) && schedule->idle_ms + lf_total_ms(&own->typical) >
                                                   1000 * result->entry->frame.duration;
    schedule->is_on = self->options.given->window && self->view.shows.overlay &&
                      !(delays && schedule->idle_ms > 0 && outputs_are_live(&self->outputs));
    const bool compares = schedule->is_on && selector_can_compare(self->selector);
    if (compares && schedule->idle_ms > 0 && lf_now_ms() < schedule->next_ms)
        return true;
    if (compares && schedule->idle_ms == 0) {
        meter_forget_samples(own);
        meter_forget_samples(other);
    }
    meter_sample(own, &result->times);
    lf_stage_times times = {0};
    const double start = lf_now_ms();
    if (compares && !selector_time_idle(self->selector, &self->pipeline, *request,
                                        result->times.reused_positions > 0, &times, error))
        return false;
    if (lf_total_ms(&times) == 0)
        return true;
    meter_record(other, &times);
    meter_sample(other, &times);
    schedule->idle_ms = lf_now_ms() - start;
    schedule->next_ms =
        lf_now_ms() + fmax(repeat_ms, schedule->idle_ms * idle_share * (delays ? 2 : 1));
    return true;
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
    return time_backends(self, &request, result, error);
}

static bool take_turn(studio *self, lf_error *error)
{
    const playback *input = &self->transport.playback;
    if (!transport_advance(self, error) || !update_backends(self, error))
        return false;
    const path_selector *backends = self->selector;
    self->unprocessed |= self->transport.is_new ||
                         (is_standing(input) && lf_now_ms() > self->processed_ms + repeat_ms);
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
    lf_error later;
    ok &= outputs_close(&self->outputs, ok ? error : &later);
    self->ended = true;
    lf_unlock(&self->lock);
    return ok;
}
