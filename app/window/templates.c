// The window's templates: dragged, dropped and removed.
#include "window/player.h"

#include "cli/messages.h"
#include "media/scaler.h"

void player_remove_templates(player *self, bool all)
{
    lf_templates *templates = &self->recipe.templates;
    for (bool first = true; templates->count > 0 && (first || all); first = false) {
        lf_templates_remove_last(templates);
        av_frame_free(&self->cut_outs[templates->count]);
    }
    self->recipe.version++;
    self->recipe.templates_version++;
    player_revise(self);
}

bool player_templates_fit(const player *self, const lf_format *format, lf_error *error)
{
    lf_finder *finder =
        lf_finder_create(&self->recipe.templates, &self->recipe.search, format, &self->hardware,
                         self->recipe.input_version ? (lf_notifier){0} : warnings, error);
    const bool fit = finder != NULL;
    lf_finder_destroy(&finder);
    return fit;
}

// Call after adding a template at the end; it goes again if it cannot be searched for.
static void welcome_template(player *self, bool replaces)
{
    lf_templates *templates = &self->recipe.templates;
    const int last = templates->count - 1;
    lf_error error;
    if (!player_templates_fit(self, &self->recipe.plan.format, &error)) {
        player_tell(self, "%s", error.message);
        player_remove_templates(self, false);
        return;
    }
    player_tell(self, "searching for %d×%d pixels", templates->items[last].width,
                templates->items[last].height);
    if (replaces) {
        FFSWAP(lf_template, templates->items[0], templates->items[last]);
        FFSWAP(AVFrame *, self->cut_outs[0], self->cut_outs[last]);
        while (templates->count > 1)
            player_remove_templates(self, false);
    }
    self->recipe.version++;
    self->recipe.templates_version++;
    player_revise(self);
    if (!lf_chain_covers_boxes(&self->recipe.plan.chain))
        player_switch_filter(self, "highlight", true);
}

static AVFrame *cut_out(const AVFrame *frame, lf_rect area)
{
    // In 4:4:4, any corner can be cut at.
    lf_scaler scaler = {0};
    lf_error error;
    AVFrame *piece = lf_convert(&scaler, frame, AV_PIX_FMT_YUV444P, &error);
    lf_scaler_free(&scaler);
    if (!piece)
        return NULL;
    piece->colorspace = lf_format_of(frame).matrix;
    piece->color_trc = AVCOL_TRC_UNSPECIFIED; // the levels as they are, not tone-mapped
    av_buffer_unref(&piece->opaque_ref);
    for (int plane = 0; plane < 3; plane++)
        piece->data[plane] += (ptrdiff_t)area.y * piece->linesize[plane] + area.x;
    piece->width = area.w;
    piece->height = area.h;
    return piece;
}

void player_cut_template(player *self, lf_rect area, bool replaces)
{
    lf_templates *templates = &self->recipe.templates;
    lf_error error;
    if (!self->playback.frame || (area.w < 2 && area.h < 2))
        return;
    if (!lf_templates_cut(templates, "selection", self->playback.frame, area, &error)) {
        player_tell(self, "%s", error.message);
        return;
    }
    self->cut_outs[templates->count - 1] = cut_out(self->playback.frame, area);
    welcome_template(self, replaces);
}

void player_load_template(player *self, const char *path)
{
    lf_error error;
    if (lf_templates_load(&self->recipe.templates, path, NULL, 0, self->recipe.plan.format.matrix,
                          &error))
        welcome_template(self, false);
    else
        player_tell(self, "%s", error.message);
}
