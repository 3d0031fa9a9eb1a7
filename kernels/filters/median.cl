FILTER(median, "The middle value of the square around each sample; removes specks",
       READS_NEIGHBOURS | OWN_LOOP,
       NUMBER(radius, 1, 1, 7, "of the square, in each plane's samples"))
{
    const int r = arg.radius;
    EACH_PLANE(plane, at)
    {
        const plane_place own = in_plane(at, plane);
        // Bit by bit, the highest value that no more than half of the others are below.
        int middle = 0;
        for (int bit = at.levels.neutral; bit > 0; bit >>= 1) {
            int below = 0;
            for (int y = own.y - r; y <= own.y + r; y++)
                for (int x = own.x - r; x <= own.x + r; x++)
                    below += plane_sample(at, plane, x, y) < middle + bit;
            middle += below <= 2 * r * (r + 1) ? bit : 0;
        }
        p = with_sample(p, plane, middle);
    }
    return p;
}
