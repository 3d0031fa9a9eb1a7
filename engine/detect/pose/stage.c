#include "detect/pose/stage.h"

lf_warped_plane lf_fit_stage_plane(const lf_fit_stage *stage, const lf_warp *pose,
                                   bool of_directions)
{
    lf_pyramid *pyramid = stage->pyramid;
    const lf_pyramid_level *level = &pyramid->levels[stage->level];
    const lf_quad core = lf_warp_quad(pose, stage->model->core);
    // The edges of an outline lie around it.
    const lf_rect bounds = lf_rect_grow(lf_quad_bounds(&core), 4 << stage->level);
    lf_warped_plane plane = {level->planes[0], level->stride, .size = level->size};
    if (of_directions) {
        const lf_direction_plane *directions = &pyramid->directions[stage->level];
        lf_pyramid_need_directions(pyramid, stage->level, bounds);
        plane.data = lf_direction_at(directions, LF_DIRECTION_MARGIN, LF_DIRECTION_MARGIN);
        plane.stride = 2 * directions->stride;
    } else {
        lf_pyramid_need_pixels(pyramid, stage->level, bounds);
    }
    const double share = ldexp(1, -stage->level);
    const lf_warp warp = lf_warp_join(*pose, lf_warp_scaling(share, share, (lf_point){-0.5, -0.5}));
    for (int i = 0; i < 9; i++)
        plane.warp[i] = (float)(warp.m[i] / warp.m[8]);
    return plane;
}
