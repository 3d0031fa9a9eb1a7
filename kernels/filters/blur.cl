FILTER(blur, "Blur, at the same cost for any radius", HIDES | READS_AREA | OWN_LOOP,
       AUTO_NUMBER(radius, 100, "in pixels; auto conceals hits, and is 8 on a whole frame"))
{
    const int r = radius_in_box(arg.radius, at);
    // A wide, a tall and a square window together fall off toward the edge, as one alone would not.
    const int narrow = r / 2, middle = 3 * r / 4;
    totals sums = totals_around(at, r, narrow);
    sums = add_totals(sums, totals_around(at, narrow, r));
    return mean_of(add_totals(sums, totals_around(at, middle, middle)));
}
