#include "report/snapshot.h"

#include "filter/chain.h"

enum { SNAPSHOT_HEIGHT = SNAPSHOT_WIDTH * 9 / 16 };

bool snapshot_take(snapshot *self, const lf_result *result, lf_rect place, lf_error *error)
{
    const lf_format format = lf_format_of(result->output);
    const lf_chain *chain = &result->workload->chain;
    const double aspect = lf_pixel_aspect(result->output);
    place = lf_chain_move_rect(chain, chain->count, &format, place);
    const double zoom =
        fmax(1, 1.5 * fmax(place.w * aspect / SNAPSHOT_WIDTH, (double)place.h / SNAPSHOT_HEIGHT));
    const int width = (int)av_clipd(zoom * SNAPSHOT_WIDTH / aspect, 1, format.width),
              height = (int)fmin(zoom * SNAPSHOT_HEIGHT, format.height);
    const lf_rect around = {av_clip(place.x + (place.w - width) / 2, 0, format.width - width),
                            av_clip(place.y + (place.h - height) / 2, 0, format.height - height),
                            width, height};
    const lf_rect shown =
        lf_rect_intersect(lf_rect_to_grid(around, &format, false), lf_format_bounds(&format));
    const double shrinking =
        fmax(1, fmax(width * aspect / SNAPSHOT_WIDTH, (double)height / SNAPSHOT_HEIGHT));
    snapshot_free(self);
    *self = (snapshot){lf_jpeg_thumbnail(result->output, shown,
                                         (lf_size){(int)ceil(shown.w * aspect / shrinking),
                                                   (int)ceil(shown.h / shrinking)},
                                         error),
                       result->entry->frame.time, shown, place};
    return self->jpeg != NULL;
}

void snapshot_free(snapshot *self)
{
    av_packet_free(&self->jpeg);
}
