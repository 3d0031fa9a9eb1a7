FILTER(pixelate, "Replace squares by their mean colour", HIDES | READS_AREA,
       AUTO_NUMBER(size, 254, "of a square; auto conceals hits, and is 8 on a whole frame"))
{
    const int wanted = arg.size ? arg.size : between(at.box.shorter_side / 3, 8, 254);
    const int size = wanted + (wanted & (at.shift_x | at.shift_y));
    const int left = at.box.x + size * whole_quotient((unsigned)(at.x - at.box.x), (unsigned)size);
    const int top = at.y - (at.y - at.box.y) % size;
    return mean_of(totals_of(at, left, top, left + size, top + size));
}
