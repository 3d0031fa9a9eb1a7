FILTER(zoom, "Enlarge a part of the picture", COVERS | MOVES | READS_NEIGHBOURS | OWN_LOOP,
       REAL(factor, 2, 1, 16, "1 changes nothing")
           REAL(x, 0.5, 0, 1, "the centre of the view, as a share of the width")
               REAL(y, 0.5, 0, 1, "and of the height"))
{
    const zoom_axis across = zoom_axis_of(arg.factor, arg.x, at.width);
    const zoom_axis down = zoom_axis_of(arg.factor, arg.y, at.height);
    EACH_PLANE(plane, at)
    {
        const plane_place own = in_plane(at, plane);
        const int x = zoom_position(across, own.shift_x, own.x, own.width);
        const int y = zoom_position(down, own.shift_y, own.y, own.height);
        int columns[2];
        for (int i = 0; i < 2; i++)
            columns[i] = zoom_mix(plane_sample(at, plane, (x >> 6) + i, y >> 6),
                                  plane_sample(at, plane, (x >> 6) + i, (y >> 6) + 1), y);
        p = with_sample(p, plane, zoom_mix(columns[0], columns[1], x));
    }
    return p;
}
