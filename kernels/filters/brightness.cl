FILTER(brightness, "Lighten or darken", KEEPS_CHROMA,
       NUMBER(amount, 32, -255, 255, "gray levels to add"))
{
    // Limiting the luma before the sum, and not after it, keeps all within a sample's width.
    const int change = luma_steps(arg.amount, at.levels);
    const sample low = (sample)between(at.levels.black - change, 0, 2 * at.levels.neutral - 1);
    const sample high = (sample)between(at.levels.white - change, 0, 2 * at.levels.neutral - 1);
    const sample raised = p.y < low ? low : p.y;
    p.y = (sample)((raised > high ? high : raised) + change);
    return p;
}
