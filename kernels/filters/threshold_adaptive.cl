FILTER(threshold_adaptive, "Threshold against the local mean, for uneven light",
       DISCARDS_CHROMA | READS_WINDOW,
       NUMBER(radius, 15, 1, 100, "of the square whose mean counts, in pixels")
           NUMBER(offset, 8, -255, 255, "how many gray levels under the mean black begins"))
{
    const unsigned count = (unsigned)((2 * arg.radius + 1) * (2 * arg.radius + 1));
    const int lifted = between(p.y + luma_steps(arg.offset, at.levels), 0, 65536);
    return white_if((unsigned)lifted * count > window_total(at), at.levels);
}
