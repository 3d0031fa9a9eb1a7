FILTER(blur, "Blur, at the same cost for any radius", HIDES | READS_AREA,
       NUMBER(radius, 0, 0, 100, "in pixels; 0 is half of a box's shorter side, or 8 at least"))
{
    const int r = arg.radius ? arg.radius : between(at.box.shorter_side / 2, 8, 100);
    // A wide, a tall and a square window together fall off toward the edge, as one alone would not.
    const int narrow = r / 2, middle = 3 * r / 4;
    totals sums = totals_around(at, r, narrow);
    sums = add_totals(sums, totals_around(at, narrow, r));
    return mean_of(add_totals(sums, totals_around(at, middle, middle)));
}
