#include "studio/setting_steps.h"

const int palette[PALETTE_SIZE] = {LF_COLOR_AUTO, 0x000000, 0xffffff, 0xff0000, 0xff8000,
                                   0xffff00,      0x00ff00, 0x00ffff, 0x0000ff, 0xff00ff};

static double next_color(double value, int steps)
{
    int index = 0;
    for (int i = 0; i < PALETTE_SIZE; i++)
        index = palette[i] == value ? i : index;
    return palette[(index + PALETTE_SIZE + FFDIFFSIGN(steps, 0)) % PALETTE_SIZE];
}

double setting_step(const lf_parameter *setting, double value, int steps)
{
    if (setting->type == LF_PARAMETER_COLOR)
        return next_color(value, steps);
    if (setting->type == LF_PARAMETER_CHOICE)
        return av_clip((int)value + FFDIFFSIGN(steps, 0), 0, lf_choice_count(setting) - 1);
    value = lf_parameter_resolve(setting, value);
    // A power of ten that takes 40 to 400 steps through the range.
    const double per_unit = setting->type == LF_PARAMETER_REAL
                                ? pow(10, ceil(log10(40 / fmax(setting->max - setting->min, 1e-9))))
                                : 1;
    return av_clipd((round(value * per_unit) + steps) / per_unit, setting->min, setting->max);
}
