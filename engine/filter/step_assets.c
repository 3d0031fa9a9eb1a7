#include "filter/step_assets.h"

#include <stdio.h>
#include <time.h>

typedef enum { NO_TIME, VIDEO_TIME, TIME_OF_DAY } time_choice;

lf_placement lf_step_placement(const lf_step *step)
{
    return (lf_placement){(int)lf_step_value(step, "anchor"), (int)lf_step_value(step, "x"),
                          (int)lf_step_value(step, "y")};
}

static void write_time(char *text, size_t size, time_choice choice, double in_video)
{
    struct tm local = {0};
    // A frame whose time is a rounding error short of a second shows that second.
    const int seconds = (int)av_clipd(in_video + 1e-6, 0, INT_MAX);
    if (choice == VIDEO_TIME)
        snprintf(text, size, "%02d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    else if (choice == TIME_OF_DAY && localtime_r(&(time_t){time(NULL)}, &local))
        strftime(text, size, "%T", &local);
}

static lf_caption_style caption_style(const lf_step *step, const lf_format *format, double time)
{
    const lf_placement placement = lf_step_placement(step);
    const int size = (int)lf_step_value(step, "size");
    const double color = lf_step_value(step, "color");
    lf_caption_style style = {.size =
                                  size ? size : FFMAX(FFMIN(format->width, format->height) / 18, 8),
                              .room = format->width - FFMAX(placement.x, 0),
                              .side = placement.anchor % 3,
                              .color = color == LF_COLOR_AUTO ? 0xffffff : (uint32_t)color,
                              .backing = lf_step_value(step, "backing")};
    write_time(style.suffix, sizeof style.suffix, (time_choice)lf_step_value(step, "time"), time);
    return style;
}

bool lf_step_prepare_asset(const lf_step *step, int index, const lf_format *format, double time,
                           lf_prepared *result, lf_error *error)
{
    const unsigned traits = step->filter->traits;
    lf_asset_form form = {.format = *format, .layer = {.scale = 1, .opacity = 1}};
    form.layer.kind = traits & LF_FROM_USER ? LF_LAYER_RGBA
                      : traits & LF_PLACED  ? LF_LAYER_PLACED
                                            : LF_LAYER_BACKDROP;
    if (!step->assets[index])
        return lf_layer_of_color((uint32_t)step->values[index], format, form.layer.kind, result,
                                 error);
    if (traits & LF_PLACED)
        form.layer.placement = lf_step_placement(step);
    if (step->filter->parameters[index].type == LF_PARAMETER_TEXT) {
        form.caption = caption_style(step, format, time);
    } else if (traits & LF_PLACED) {
        form.layer.scale = lf_step_value(step, "scale");
        form.layer.opacity = lf_step_value(step, "opacity");
        form.layer.may_be_backdrop = step->on == LF_ON_BACKGROUND && form.layer.scale == 1 &&
                                     !form.layer.placement.x && !form.layer.placement.y;
    }
    return lf_asset_prepare(step->assets[index], &form, result, error);
}

static void check_place(const lf_step *step, const lf_prepared *layer, const lf_format *format,
                        lf_notifier notifier)
{
    const lf_rect frame = lf_format_bounds(format);
    const lf_rect spot = lf_place(lf_step_placement(step), lf_rect_size(layer->content), frame);
    if (lf_rect_area(lf_rect_intersect(spot, frame)) == 0)
        lf_warn(notifier, "%s lies outside the picture of %dx%d", step->filter->name, frame.w,
                frame.h);
    else if (!lf_asset_is_file(step->assets[0]) && !lf_rect_encloses(frame, spot))
        lf_warn(notifier, "the text is cut off by the edge of the picture");
}

bool lf_chain_prepare_assets(const lf_chain *chain, const lf_format *format, lf_notifier notifier,
                             lf_error *error)
{
    for (const lf_step *step = chain->steps; step < chain->steps + chain->count; step++) {
        for (int i = 0; i < LF_MAX_PARAMETERS; i++) {
            lf_prepared prepared = {0};
            if (!step->assets[i])
                continue;
            if (!lf_step_prepare_asset(step, i, format, 0, &prepared, error))
                return false;
            if (lf_asset_warning(step->assets[i]))
                lf_warn(notifier, "%s", lf_asset_warning(step->assets[i]));
            if ((step->filter->traits & LF_PLACED) && step->on != LF_ON_HITS)
                check_place(step, &prepared, format, notifier);
            av_buffer_unref(&prepared.data);
        }
    }
    return true;
}
