#include "frame/warp.h"

lf_warp lf_warp_compose(lf_warp first, lf_warp second)
{
    lf_warp both = {{0}};
    for (int i = 0; i < 9; i++)
        for (int inner = 0; inner < 3; inner++)
            both.m[i] += second.m[i / 3 * 3 + inner] * first.m[3 * inner + i % 3];
    return both;
}

lf_warp lf_warp_invert(lf_warp warp)
{
    const double *m = warp.m;
    lf_warp inverse;
    for (int i = 0; i < 9; i++) {
        const int row = (i % 3 + 1) % 3 * 3, next_row = (i % 3 + 2) % 3 * 3,
                  column = (i / 3 + 1) % 3, next_column = (i / 3 + 2) % 3;
        inverse.m[i] = m[row + column] * m[next_row + next_column] -
                       m[row + next_column] * m[next_row + column];
    }
    const double determinant = m[0] * inverse.m[0] + m[1] * inverse.m[3] + m[2] * inverse.m[6];
    for (int i = 0; i < 9; i++)
        inverse.m[i] /= determinant;
    return inverse;
}

lf_warp lf_warp_to_quad(const lf_quad *quad)
{
    const lf_point a = quad->corners[0], b = quad->corners[1], c = quad->corners[2],
                   d = quad->corners[3];
    const lf_point right = {b.x - c.x, b.y - c.y}, below = {d.x - c.x, d.y - c.y},
                   skew = {a.x - b.x + c.x - d.x, a.y - b.y + c.y - d.y};
    const double determinant = right.x * below.y - below.x * right.y;
    const double across = (skew.x * below.y - below.x * skew.y) / determinant,
                 down = (right.x * skew.y - skew.x * right.y) / determinant;
    return (lf_warp){{b.x * (1 + across) - a.x, d.x * (1 + down) - a.x, a.x,
                      b.y * (1 + across) - a.y, d.y * (1 + down) - a.y, a.y, across, down, 1}};
}

lf_quad lf_warp_quad(const lf_warp *warp, lf_quad quad)
{
    for (int i = 0; i < 4; i++)
        quad.corners[i] = lf_warp_apply(warp, quad.corners[i]);
    return quad;
}

double lf_warp_distance(const lf_warp *a, const lf_warp *b, const lf_quad *quad)
{
    double most = 0;
    for (const lf_point *corner = quad->corners; corner < quad->corners + 4; corner++)
        most = fmax(most, lf_distance(lf_warp_apply(a, *corner), lf_warp_apply(b, *corner)));
    return most;
}
