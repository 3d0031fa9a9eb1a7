FILTER(threshold, "White where the gray level reaches a limit, black elsewhere", DISCARDS_CHROMA,
       NUMBER(level, 128, 0, 255, "the lowest gray level that turns white"))
{
    const sample white = (sample)at.levels.white, black = (sample)at.levels.black;
    return without_color(p.y >= luma_reaching(arg.level, at.levels) ? white : black, at.levels);
}
