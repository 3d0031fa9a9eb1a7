FILTER(sharpen, "Add each pixel's difference from a 3x3 blur", KEEPS_CHROMA | READS_NEIGHBOURS,
       REAL(amount, 2, 0, 7, "0 changes nothing"))
{
    const int corners =
        luma_near(at, -1, -1) + luma_near(at, 1, -1) + luma_near(at, -1, 1) + luma_near(at, 1, 1);
    const int sides =
        luma_near(at, 0, -1) + luma_near(at, -1, 0) + luma_near(at, 1, 0) + luma_near(at, 0, 1);
    const int blurred = (corners + 2 * sides + 4 * p.y + 8) >> 4;
    p.y = add_scaled(p.y, p.y - blurred, arg.amount, at.levels.black, at.levels.white);
    return p;
}
