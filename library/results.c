#include "results.h"

#include "failure.h"
#include "pictures.h"

// One block. The regions are followed by the pointers to them, and then by their names and texts.
typedef struct {
    lumafuse_result public;
    AVFrame *output;
    char *refusal; // why it may not leave, or null
    lumafuse_region regions[];
} owned_result;

static lumafuse_region describe(const lf_region *region, const char *name, double aspect)
{
    const lf_quad outline = lf_region_outline(region);
    const lf_point centre = lf_quad_centre(&outline);
    const lf_rect bounds = region->bounds;
    lumafuse_region own = {name,
                           lf_state_name(region->state),
                           region->id,
                           bounds.x,
                           bounds.y,
                           bounds.w,
                           bounds.h,
                           region->score,
                           region->scale,
                           lf_quad_angle(&outline, aspect),
                           .center = {centre.x, centre.y}};
    for (int i = 0; i < 4; i++) {
        own.corners[i][0] = outline.corners[i].x;
        own.corners[i][1] = outline.corners[i].y;
    }
    return own;
}

static const char *name_of(const lf_result *result, const lf_region *region)
{
    return result->timeline->labels.items[region->label].name;
}

static lf_said text_of(const lf_result *result, const lf_region *region, bool shows_text)
{
    return lf_what_is_said(shows_text ? &result->timeline->labels.items[region->label] : NULL,
                           result->entry, region);
}

lumafuse_result *copy_result(const lf_result *result, bool shows_text, lf_error *error)
{
    const lf_region *regions = result->entry->regions.items;
    const int count = result->entry->regions.count;
    const char *refusal = result->clearance->reason;
    size_t size = sizeof(owned_result) +
                  (size_t)count * (sizeof(lumafuse_region) + sizeof(void *)) + strlen(refusal) + 1;
    for (int i = 0; i < count; i++)
        size += strlen(name_of(result, &regions[i])) +
                strlen(text_of(result, &regions[i], shows_text).text) + 2;
    owned_result *self = lf_alloc(1, size, error);
    if (!self)
        return NULL;
    const AVFrame *pixels = result->source;
    const lumafuse_region **listed = (void *)&self->regions[count];
    char *text = (char *)&listed[count];
    self->public = (lumafuse_result){result->entry->frame.index, result->entry->frame.time,
                                     pixels->width, pixels->height, .regions = listed};
    for (int i = 0; i < count; i++) {
        self->regions[i] = describe(&regions[i], text, lf_pixel_aspect(pixels));
        text = stpcpy(text, name_of(result, &regions[i])) + 1;
        self->regions[i].text = text;
        text = stpcpy(text, text_of(result, &regions[i], shows_text).text) + 1;
        if (regions[i].is_marked)
            listed[self->public.region_count++] = &self->regions[i];
    }
    if (result->clearance->verdict != LF_CLEARED)
        self->refusal = memcpy(text, refusal, strlen(refusal) + 1);
    if (!result->output || (self->output = av_frame_clone(result->output)))
        return &self->public;
    free(self);
    (void)lf_fail_memory(error);
    return NULL;
}

void lumafuse_free_result(lumafuse_result *result)
{
    if (result)
        av_frame_free(&((owned_result *)result)->output);
    free(result);
}

static bool get_picture(const owned_result *self, const lumafuse_picture *target, lf_error *error)
{
    if (self && self->refusal)
        return lf_fail(error, "%s", self->refusal);
    if (!self || !self->output)
        return lf_fail_usage(error, "there is no filtered frame without filters");
    AVFrame *view = view_picture(target, error);
    const bool ok = view && export_frame(self->output, view, error);
    av_frame_free(&view);
    return ok;
}

bool lumafuse_get_picture(const lumafuse_result *result, const lumafuse_picture *target,
                          lumafuse_error *error)
{
    lf_error cause;
    return conclude(get_picture((const owned_result *)result, target, &cause), &cause, error);
}
