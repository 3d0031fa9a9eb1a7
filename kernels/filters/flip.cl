FILTER(flip, "Mirror the picture", MOVES | READS_NEIGHBOURS | OWN_LOOP,
       CHOICE(direction, "horizontal", "horizontal|vertical|both",
              "horizontal swaps left and right"))
{
    EACH_PLANE(plane, at)
    {
        const plane_place own = in_plane(at, plane);
        const int x = flips_across(arg.direction) ? own.width - 1 - own.x : own.x;
        const int y = flips_down(arg.direction) ? own.height - 1 - own.y : own.y;
        p = with_sample(p, plane, plane_sample(at, plane, x, y));
    }
    return p;
}
