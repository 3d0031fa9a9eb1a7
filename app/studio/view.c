#include "studio/view.h"

double time_shown_in(const studio_view *view)
{
    return view->picture.source ? lf_frame_time(view->picture.source) : view->input.source.start;
}

const char *look_in(const editable_chain *chain)
{
    for (int i = 0; i < chain->count; i++)
        if (chain->entries[i].look)
            return chain->entries[i].look;
    return NULL;
}

const char *manner_name(hiding_manner manner)
{
    static const char *const names[MANNERS] = {"text", "thing", "follow"};
    return names[manner];
}

int find_background_filter(const editable_chain *chain)
{
    for (int i = 0; i < chain->count; i++) {
        const chain_entry *entry = &chain->entries[i];
        if (entry->on && entry->step.on == LF_ON_BACKGROUND &&
            (entry->step.filter->traits & LF_HIDES))
            return i;
    }
    return -1;
}

studio_view *studio_view_copy(const studio_view *view)
{
    studio_view *copy = malloc(sizeof *copy);
    if (!copy)
        return NULL;
    const picture_view *picture = &view->picture;
    *copy = *view;
    outcome_retain(copy->review.outcome);
    copy->picture.filtered = (lf_picture){0};
    copy->picture.source = picture->source ? av_frame_clone(picture->source) : NULL;
    lf_error ignored;
    if ((picture->source && !copy->picture.source) ||
        !lf_picture_copy(&copy->picture.filtered, &picture->filtered, &ignored))
        studio_view_free(&copy);
    return copy;
}

void studio_view_free(studio_view **view)
{
    if (!*view)
        return;
    av_frame_free(&(*view)->picture.source);
    lf_picture_free(&(*view)->picture.filtered);
    outcome_release(&(*view)->review.outcome);
    free(*view);
    *view = NULL;
}
