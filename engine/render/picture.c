#include "render/picture.h"

bool lf_picture_copy(lf_picture *copy, const lf_picture *picture, lf_error *error)
{
    lf_picture_free(copy);
    return ((!picture->host || (copy->host = av_frame_clone(picture->host))) &&
            av_buffer_replace(&copy->device, picture->device) >= 0) ||
           lf_fail_memory(error);
}

void lf_picture_free(lf_picture *picture)
{
    av_frame_free(&picture->host);
    av_buffer_unref(&picture->device);
}

void lf_chain_history_free(lf_chain_history *history)
{
    for (int step = 0; step < LF_MAX_STEPS; step++)
        for (int side = 0; side < LF_HISTORY_SIDES; side++)
            lf_picture_free(&history->pictures[step][side]);
    history->frames = 0;
}
