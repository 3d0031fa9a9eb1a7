#include "filter/table.h"

#include "filter/spans.h"

#include <stdio.h>
#include <time.h>

typedef enum { NO_TIME, VIDEO_TIME, TIME_OF_DAY } time_choice;

static lf_placement placement_of(const lf_step *step)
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
    const lf_placement placement = placement_of(step);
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

// Prepares the parameter at `index` for the frame at that time. The caller releases its data.
static bool prepare_asset(const lf_step *step, int index, const lf_format *format, double time,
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
        form.layer.placement = placement_of(step);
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
    const lf_rect spot = lf_place(placement_of(step), lf_rect_size(layer->content), frame);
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
            if (!prepare_asset(step, i, format, 0, &prepared, error))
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

static void write_float(int *slot, double value)
{
    memcpy(slot, &(float){(float)value}, sizeof *slot);
}

static lf_yuv color_argument(const lf_step *step, double value, const lf_format *format)
{
    if (value != LF_COLOR_AUTO)
        return lf_format_color(format, (uint32_t)value);
    // Outside the boxes there is no template to take a colour from.
    return lf_step_uses_regions(step) && step->on != LF_ON_REST ? (lf_yuv){.y = -1}
                                                                : lf_format_color(format, 0xffffff);
}

bool lf_table_add_asset(lf_table *table, int step, const int *argument, lf_prepared asset,
                        lf_error *error)
{
    const int slot = (int)(argument - table->items);
    memcpy(&table->items[slot + 1], asset.shape, sizeof asset.shape);
    const bool ok = lf_list_push(&table->assets, ((lf_table_asset){step, slot, asset.data}), error);
    if (!ok)
        av_buffer_unref(&asset.data);
    return ok;
}

// `asset` gets the last one that the step has; the table owns its data.
static bool write_arguments(lf_table *table, int index, const lf_step *step,
                            const lf_format *format, double time, lf_prepared *asset,
                            lf_error *error)
{
    int *argument = &table->items[TABLE_STEP(index) + STEP_ARGUMENTS];
    for (int i = 0; step->filter->parameters[i].name; i++) {
        const double value = step->values[i];
        const lf_parameter *parameter = &step->filter->parameters[i];
        if (lf_parameter_takes_asset(parameter)) {
            if (!prepare_asset(step, i, format, time, asset, error) ||
                !lf_table_add_asset(table, index, argument, *asset, error))
                return false;
            argument += 3;
        } else if (parameter->type == LF_PARAMETER_COLOR) {
            const lf_yuv color = color_argument(step, value, format);
            memcpy(argument, &color, sizeof color);
            argument += 3;
        } else if (parameter->type == LF_PARAMETER_REAL) {
            write_float(argument++, value);
        } else {
            *argument++ = (int)value;
        }
    }
    return true;
}

static bool append_curves(lf_table *table, int index, const lf_filter *filter,
                          const lf_format *format, lf_error *error)
{
    const int values = 1 << format->depth, size = values * format->sample_size / (int)sizeof(int);
    if (!lf_list_reserve(table, 2 * size, error))
        return false;
    int *record = &table->items[TABLE_STEP(index)];
    record[STEP_LUMA_CURVE] = table->count;
    record[STEP_CHROMA_CURVE] = filter->traits & LF_KEEPS_CHROMA ? 0 : table->count + size;
    uint8_t *curves = (uint8_t *)&table->items[table->count];
    table->count += 2 * size;
    for (int value = 0; value < values; value++) {
        const lf_yuv result = lf_filter_evaluate(filter, &record[STEP_ARGUMENTS], format, value);
        if (format->sample_size == 1) {
            curves[value] = (uint8_t)result.y;
            curves[values + value] = (uint8_t)result.u;
        } else {
            memcpy(&curves[2 * value], &(uint16_t){(uint16_t)result.y}, 2);
            memcpy(&curves[2 * (values + value)], &(uint16_t){(uint16_t)result.u}, 2);
        }
    }
    return true;
}

// Rounding the running total, and not each weight, keeps both their sum and their spread.
static bool append_weights(lf_table *table, int slot, double sigma, lf_error *error)
{
    const int radius = FFMIN((int)ceil(3 * sigma), WEIGHT_REACH);
    if (!lf_list_reserve(table, radius + 3, error))
        return false;
    double totals[WEIGHT_REACH + 1] = {0.5};
    for (int i = 1; i <= radius; i++)
        totals[i] = totals[i - 1] + exp(-i * i / (2 * sigma * sigma));
    table->items[slot] = table->count;
    table->items[table->count++] = radius;
    for (int i = 0, before = 0; i <= radius + 1; i++) {
        const int total =
            (int)lround(totals[FFMIN(i, radius)] / totals[radius] * (1 << (WEIGHT_BITS - 1)));
        table->items[table->count++] = total - before;
        before = total;
    }
    return true;
}

static bool has_pins(const lf_step *step, const lf_regions *regions)
{
    bool any = false;
    for (int i = 0; i < regions->count && !any; i++)
        any = lf_is_pinned(step, &regions->items[i]);
    return any;
}

// Some filters need an asset that is made from the regions.
static bool append_spans(lf_table *table, lf_span_request place, lf_error *error)
{
    const lf_step *step = &place.chain->steps[place.index];
    int *arguments = &table->items[TABLE_STEP(place.index) + STEP_ARGUMENTS];
    lf_prepared made = {0};
    lf_pin *pins = NULL;
    bool ok = true;
    if (step->filter->traits & LF_FILLS_IN) {
        ok = lf_depths_make(&place, &made, error) &&
             lf_table_add_asset(table, place.index, arguments, made, error);
        place.map = made.content;
    } else if (has_pins(step, place.regions)) {
        place.pins = pins = lf_alloc((size_t)place.regions->count, sizeof *pins, error);
        ok = pins && lf_pin_layer(&place, &made, pins, error);
        av_buffer_unref(&table->assets.items[--table->assets.count].data);
        ok = ok && lf_table_add_asset(table, place.index, arguments, made, error);
    }
    ok = ok && lf_spans_append(table, &place, error);
    free(pins);
    return ok;
}

static bool write_step(lf_table *table, lf_span_request place, double time, lf_error *error)
{
    const int index = place.index;
    const lf_step *step = &place.chain->steps[index];
    const lf_filter *filter = step->filter;
    lf_prepared asset = {0};
    if (!write_arguments(table, index, step, place.format, time, &asset, error))
        return false;
    if (filter->traits & LF_PLACED) {
        place.layer = &asset;
        place.placement = placement_of(step);
    }
    int *record = &table->items[TABLE_STEP(index)];
    const lf_rect area = !(filter->traits & LF_READS_AREA) ? (lf_rect){0}
                         : step->on == LF_ON_HITS          ? lf_spans_bounds(&place, AREA_REACH)
                                                           : lf_format_bounds(place.format);
    memcpy(&record[STEP_BOUNDS], &area, sizeof area);
    const int radius = lf_filter_find_parameter(filter, "radius");
    record[STEP_RADIUS] = radius < 0 ? -1 : (int)step->values[radius];
    record[STEP_ROWS] = lf_step_has_spans(step) ? table->count : 0;
    bool ok = (!lf_step_has_spans(step) || append_spans(table, place, error)) &&
              (!(filter->traits & LF_TABULATED) ||
               append_curves(table, index, filter, place.format, error));
    for (int halved = 0; ok && (filter->traits & LF_WEIGHTED) && halved < 2; halved++)
        ok = append_weights(table, TABLE_STEP(index) + STEP_WEIGHTS(halved),
                            lf_step_value(step, "sigma") / (1 + halved), error);
    return ok;
}

static void write_heading(int *table, const lf_format *format, double time)
{
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    table[TABLE_BLACK] = format->black;
    table[TABLE_WHITE] = format->white;
    table[TABLE_NEUTRAL] = format->neutral;
    write_float(&table[TABLE_TIME], time);
    write_float(&table[TABLE_RED_WEIGHT], red);
    write_float(&table[TABLE_BLUE_WEIGHT], blue);
    write_float(&table[TABLE_CHROMA_SWING], lf_chroma_swing(format));
}

static void release_assets(lf_table *table)
{
    while (table->assets.count > 0)
        av_buffer_unref(&table->assets.items[--table->assets.count].data);
}

bool lf_table_build(lf_table *table, const lf_chain *chain, const lf_format *format,
                    const lf_regions *regions, AVBufferRef *matte, double time, lf_error *error)
{
    release_assets(table);
    table->count = 0;
    if (!lf_list_reserve(table, TABLE_STEP(chain->count), error))
        return false;
    table->count = TABLE_STEP(chain->count);
    memset(table->items, 0, (size_t)table->count * sizeof *table->items);
    // A table that stays the same need not be uploaded again.
    write_heading(table->items, format, lf_chain_has_trait(chain, LF_FROM_USER) ? time : 0);
    bool ok = true;
    for (int i = 0; ok && i < chain->count; i++)
        ok = write_step(table, (lf_span_request){chain, i, format, regions, .matte = matte}, time,
                        error);
    return ok;
}

void lf_table_free(lf_table *table)
{
    release_assets(table);
    free(table->assets.items);
    free(table->items);
    *table = (lf_table){0};
}

const uint8_t *lf_table_asset_of(const lf_table *table, int step)
{
    for (int i = 0; i < table->assets.count; i++)
        if (table->assets.items[i].step == step)
            return table->assets.items[i].data->data;
    return NULL;
}
