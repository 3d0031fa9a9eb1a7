#include "window/slider_scale.h"

slider_scale slider_scale_of(const lf_step *step, int index, const lf_format *format)
{
    const lf_parameter *setting = lf_step_setting(step, index);
    const bool is_x = strcmp(setting->name, "x") == 0, is_y = strcmp(setting->name, "y") == 0;
    if ((step->filter->traits & LF_PLACED) && (is_x || is_y)) {
        // From an anchor in the middle, the picture's edge is half of a side back.
        const double side = is_x ? format->width : format->height;
        return (slider_scale){SCALE_LINEAR, -side / 2, side};
    }
    return (slider_scale){setting->min > 0 && setting->max >= 16 * setting->min ? SCALE_LOGARITHMIC
                          : setting == &lf_placing[1]                           ? SCALE_CUBIC
                                                                                : SCALE_LINEAR,
                          setting->min, setting->max};
}

double slider_share(slider_scale scale, double value)
{
    if (scale.high <= scale.low)
        return 0;
    value = av_clipd(value, scale.low, scale.high);
    const double even = (value - scale.low) / (scale.high - scale.low);
    return scale.curve == SCALE_LOGARITHMIC ? log(value / scale.low) / log(scale.high / scale.low)
           : scale.curve == SCALE_CUBIC     ? cbrt(even)
                                            : even;
}

double slider_value(slider_scale scale, double share)
{
    share = av_clipd(share, 0, 1);
    if (scale.curve == SCALE_LOGARITHMIC)
        return scale.low * pow(scale.high / scale.low, share);
    return scale.low + (scale.high - scale.low) * pow(share, scale.curve == SCALE_CUBIC ? 3 : 1);
}
