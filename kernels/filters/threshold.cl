FILTER(threshold, "White where the gray level reaches a limit, black elsewhere", DISCARDS_CHROMA,
       NUMBER(level, 128, 0, 255, "the lowest gray level that turns white"))
{
    return white_if(p.y >= luma_reaching(arg.level, at.levels), at.levels);
}
