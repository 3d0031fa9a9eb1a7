FILTER(gray, "Remove the colour", DISCARDS_CHROMA, )
{
    return without_color(p.y, at.levels);
}
