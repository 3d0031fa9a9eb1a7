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
    // Rounded down. A device's square root may be a little off either way.
    unsigned length = (unsigned)between((int)sqrt((float)square), 0, span);
    length -= length * length > square;
    length += square - length * length > 2 * length;
    return without_color((sample)(at.levels.black + (int)length), at.levels);
}
