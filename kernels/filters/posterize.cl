FILTER(posterize, "Reduce to a few flat tones and colours", TABULATED,
       NUMBER(levels, 4, 2, 256, "how many gray levels remain"))
{
    const int black = at.levels.black, neutral = at.levels.neutral;
    int away[3] = {valid_luma(p.y, at.levels) - black, valid_chroma(p.u, at.levels) - neutral,
                   valid_chroma(p.v, at.levels) - neutral};
    for (int plane = 0; plane < 3; plane++) {
        // Real colours lie near neutral, so chroma gets finer steps than luma.
        const int span = plane ? neutral : at.levels.white - black;
        const int steps = (plane ? 2 : 1) * (arg.levels - 1), sign = away[plane] < 0 ? -1 : 1;
        const int nearest = (2 * sign * away[plane] * steps + span) / (2 * span);
        away[plane] = sign * ((2 * nearest * span + steps) / (2 * steps));
    }
    p.y = (sample)(black + away[0]);
    p.u = valid_chroma(neutral + away[1], at.levels);
    p.v = valid_chroma(neutral + away[2], at.levels);
    return p;
}
