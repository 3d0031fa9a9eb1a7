#include "studio/verdict.h"

// Steady samples can differ by this much for reasons that are not the backends', such as a cache.
static const double least_ratio = 1.1;

verdict verdict_on(const backend_view backends[SLOT_COUNT], time_scope scope)
{
    const meter *cpu = &backends[HOST_SLOT].meter, *device = &backends[DEVICE_SLOT].meter;
    if (backends[HOST_SLOT].status || backends[DEVICE_SLOT].status)
        return (verdict){.kind = VERDICT_NONE};
    if (FFMIN(cpu->sample_count, device->sample_count) < FEWEST_SAMPLES)
        return (verdict){.kind = VERDICT_MEASURING};
    // A device copies the frame even then, if the window shares its texture.
    const double *stages = cpu->typical.ms;
    if (stages[LF_STAGE_SEARCH] + stages[LF_STAGE_MODEL] + stages[LF_STAGE_FILTER] == 0)
        return (verdict){.kind = VERDICT_NO_WORK};
    const bool device_wins = time_in(&device->typical, scope) < time_in(&cpu->typical, scope);
    const meter *fast = device_wins ? device : cpu, *slow = device_wins ? cpu : device;
    const double ratio = time_in(&slow->typical, scope) / time_in(&fast->typical, scope);
    if (!isfinite(ratio) || ratio < least_ratio ||
        fast->quartiles[scope].upper >= slow->quartiles[scope].lower)
        return (verdict){.kind = VERDICT_TIE};
    return (verdict){VERDICT_WINNER, device_wins ? DEVICE_SLOT : HOST_SLOT, ratio};
}
