// Times the backend that is not playing, on the same frames as the one that is.
#include "studio/state.h"

#include "cli/messages.h"
#include "core/clock.h"

// The idle backend is timed no more often than this, and once it has its first few samples it takes
// no more than one part in so many of the time.
static const double shortest_interval_ms = 250, idle_share = 20;

static slot_index other_than(slot_index index)
{
    return index == HOST_SLOT ? DEVICE_SLOT : HOST_SLOT;
}

// `work_ms` is what it took to get those times. If that `delays` frames, it is done half as often.
static void record_idle(studio *self, slot_index idle, const lf_stage_times *times, double work_ms,
                        bool delays)
{
    meter *own = &self->view.backends[idle].meter;
    meter_record(own, times);
    meter_sample(own, times);
    const double share = delays                                ? 2 * idle_share
                         : own->sample_count >= FEWEST_SAMPLES ? idle_share
                                                               : 1;
    self->comparison.idle_ms = work_ms;
    self->comparison.next_ms = lf_now_ms() + fmax(shortest_interval_ms, share * work_ms);
}

void comparison_collect(studio *self)
{
    comparison *schedule = &self->comparison;
    const cpu_timing *timing = self->cpu_timer ? cpu_timer_collect(self->cpu_timer) : NULL;
    if (!timing || !schedule->has_begun)
        return;
    schedule->has_failed = timing->has_failed;
    if (timing->has_failed)
        lf_warn_of_failure(warnings, "no comparison with", "the CPU", &timing->error);
    else
        record_idle(self, HOST_SLOT, &timing->times, timing->work_ms, false);
}

static bool time_between_frames(studio *self, const lf_request *request, const lf_result *result,
                                bool delays, lf_error *error)
{
    const slot_index idle = other_than(slot_of(result->backend));
    // A device may have passed over what the CPU would reuse, but not the other way round.
    const bool may_reuse = idle == HOST_SLOT || result->times.reused_positions > 0;
    const double start = lf_now_ms();
    lf_stage_times times = {0};
    if (!selector_time_idle(self->selector, &self->pipeline, *request, may_reuse, &times, error))
        return false;
    if (lf_total_ms(&times) > 0)
        record_idle(self, idle, &times, lf_now_ms() - start, delays);
    return true;
}

// Only the CPU is timed so, and only beside a GPU: another device would take its cores from it. A
// user's filter would need a process of its own there.
static bool times_in_background(const studio *self, slot_index active)
{
    return self->cpu_timer && active == DEVICE_SLOT &&
           !lf_chain_has_trait(&self->setup.settings.chain, LF_FROM_USER);
}

static bool begin(studio *self, lf_error *error)
{
    for (slot_index index = 0; index < SLOT_COUNT; index++)
        meter_forget_samples(&self->view.backends[index].meter);
    self->comparison.has_begun = true;
    const lf_settings running = running_settings(&self->setup.settings, &self->review.plan);
    return !self->cpu_timer || cpu_timer_configure(self->cpu_timer, &running, error);
}

bool comparison_take(studio *self, const lf_request *request, const lf_result *result,
                     lf_error *error)
{
    comparison *schedule = &self->comparison;
    const slot_index active = slot_of(result->backend);
    meter *own = &self->view.backends[active].meter;
    const bool in_background = times_in_background(self, active);
    const bool delays =
        !in_background && !playback_is_standing(&self->transport.playback) &&
        schedule->idle_ms + lf_total_ms(&own->typical) > 1000 * result->entry->frame.duration;
    schedule->is_on = self->options.given->window && self->view.shows.overlay &&
                      !(delays && schedule->idle_ms > 0 && outputs_are_live(&self->outputs));
    if (!schedule->is_on || schedule->has_failed || !selector_can_compare(self->selector)) {
        meter_sample(own, &result->times);
        return true;
    }
    if ((self->cpu_timer && cpu_timer_is_busy(self->cpu_timer)) || lf_now_ms() < schedule->next_ms)
        return true;
    if (!schedule->has_begun && !begin(self, error))
        return false;
    meter_sample(own, &result->times);
    return in_background
               ? cpu_timer_start(self->cpu_timer, self->selector->next_to_last, request, error)
               : time_between_frames(self, request, result, delays, error);
}
