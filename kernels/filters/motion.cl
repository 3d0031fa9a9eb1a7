FILTER(motion, "What has changed since the last frame, in white on black",
       DISCARDS_CHROMA | READS_LAST_INPUT, REAL(gain, 4, 0, 7, "multiplies the difference of luma"))
{
    const sample change = gap_between(p.y, own_pixel_in(at.input.last_input, at).y);
    const sample black = (sample)at.levels.black;
    return without_color(add_scaled(black, change, arg.gain, black, at.levels.white), at.levels);
}
