#include "render/isolated/watchdog.h"

#include "render/opencl/progress.h"

// A child that uses no processor time is given up after that many times its limit.
static const double compiler_ms = 60000, first_launch_ms = 5000, idle_factor = 20;

void lf_watchdog_start(lf_watchdog *watchdog, lf_awaited awaited)
{
    watchdog->awaited = awaited;
    watchdog->progress = 0;
    watchdog->waited_ms = 0;
    watchdog->expired = false;
}

static bool is_overdue(const lf_watchdog *self, double cpu_ms)
{
    if (self->on_gpu && self->awaited != LF_AWAITS_BUILD)
        return self->waited_ms >
               self->limit_ms + (self->awaited == LF_AWAITS_FIRST_FRAME ? first_launch_ms : 0);
    // Without marks no pass is running, and some drivers compile a kernel only at its launch.
    const double limit = self->progress ? self->limit_ms : fmax(self->limit_ms, compiler_ms);
    return self->waited_ms > limit &&
           (cpu_ms > limit || self->waited_ms > fmax(limit * idle_factor, compiler_ms));
}

bool lf_watchdog_tick(void *watchdog)
{
    lf_watchdog *self = watchdog;
    const uint32_t progress = lf_progress_digest(self->child->memory);
    const double cpu_ms = lf_child_cpu_ms(self->child);
    if (progress != self->progress || self->waited_ms == 0) {
        self->progress = progress;
        self->waited_ms = 0;
        self->cpu_ms_before = cpu_ms;
    }
    // Counting ticks leaves out the time for which the program was suspended.
    self->waited_ms += LF_CHANNEL_TICK_MS;
    self->expired = is_overdue(self, cpu_ms - self->cpu_ms_before);
    return !self->expired && !(self->cancel && *self->cancel);
}
