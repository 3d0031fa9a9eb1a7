#include "report/hits.h"

#include "cli/records.h"

#include <libavutil/avstring.h>

static double to_thousandths(double value)
{
    return round(value * 1000) / 1000 + 0;
}

// A null label stands for the header.
bool hits_write(hits_file *self, const lf_timeline_entry *entry, const lf_label *label,
                const lf_region *region, lf_error *error)
{
    // A line without a shape is a box, or a quad if it has corners.
    const bool with_corners = self->shapes & 1u << LF_QUAD,
               with_shape =
                   self->shapes & 1u << LF_ELLIPSE || (with_corners && self->shapes & 1u << LF_BOX);
    const lf_quad outline = lf_region_outline(region);
    const lf_point centre = lf_quad_centre(&outline);
    char corners[256] = "";
    for (int i = 0; with_corners && i < 4; i++)
        av_strlcatf(corners, sizeof corners, "%s[%.3f,%.3f]%s", i ? "," : "[", outline.corners[i].x,
                    outline.corners[i].y, i == 3 ? "]" : "");
    const double angle = to_thousandths(lf_quad_angle(&outline, entry->pixel_aspect));
    const lf_said said = lf_what_is_said(self->shows_text ? label : NULL, entry, region);
    const field fields[] = {
        {"frame", FIELD_WHOLE, (double)entry->frame.index, NULL},
        {"time", FIELD_REAL, entry->frame.time, NULL},
        {"template", FIELD_TEXT, 0, label ? label->name : NULL},
        {"x", FIELD_WHOLE, region->bounds.x, NULL},
        {"y", FIELD_WHOLE, region->bounds.y, NULL},
        {"w", FIELD_WHOLE, region->bounds.w, NULL},
        {"h", FIELD_WHOLE, region->bounds.h, NULL},
        {"score", FIELD_REAL, region->score, NULL},
        {"scale", FIELD_REAL, region->scale, NULL},
        {"state", FIELD_TEXT, 0, lf_state_name(region->state)},
        {"id", FIELD_WHOLE, (double)region->id, NULL},
        {"shape", with_shape ? FIELD_TEXT : FIELD_NONE, 0, lf_shape_name(lf_shape_of(region))},
        {"spared", self->may_spare ? FIELD_JSON : FIELD_NONE, 0,
         region->is_spared ? "true" : "false"},
        {"text", self->shows_text ? FIELD_TEXT : FIELD_NONE, 0, said.text},
        {"angle", with_corners ? FIELD_REAL : FIELD_END, angle, NULL},
        {"cx", FIELD_REAL, to_thousandths(centre.x), NULL},
        {"cy", FIELD_REAL, to_thousandths(centre.y), NULL},
        {"corners", FIELD_JSON, 0, corners},
        {0},
    };
    return label ? write_record(&self->file, fields, error)
                 : write_header(&self->file, fields, error);
}

bool hits_write_header(hits_file *self, lf_error *error)
{
    return hits_write(self, &(lf_timeline_entry){.pixel_aspect = 1}, NULL,
                      &(lf_region){.bounds = {0, 0, 1, 1}}, error);
}
