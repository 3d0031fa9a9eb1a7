FILTER(sobel, "Edges in white on black: the length of the gradient",
       DISCARDS_CHROMA | READS_NEIGHBOURS, )
{
    const int falling = luma_near(at, 1, 1) - luma_near(at, -1, -1);
    const int rising = luma_near(at, 1, -1) - luma_near(at, -1, 1);
    const int across = falling + rising + 2 * (luma_near(at, 1, 0) - luma_near(at, -1, 0));
    const int down = falling - rising + 2 * (luma_near(at, 0, 1) - luma_near(at, 0, -1));
    // Anything longer than the span is white, so limiting each term keeps the sum in 32 bits.
    const sample span = (sample)(at.levels.white - at.levels.black);
    const unsigned x = (unsigned)between(across < 0 ? -across : across, 0, span);
    const unsigned y = (unsigned)between(down < 0 ? -down : down, 0, span);
    const unsigned room = (unsigned)span * span - x * x;
    const unsigned square = x * x + (y * y < room ? y * y : room);
    return without_color((sample)(at.levels.black + (int)whole_root(square)), at.levels);
}
