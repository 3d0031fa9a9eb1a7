// Three passes. Each reads the result of the one before it, and `at.original` is the pixel as it
// was before the first.
FILTER(glow, "Bright things bleed light", PASSES(3),
       NUMBER(level, 180, 0, 255, "the gray level above which things glow")
           NUMBER(radius, 12, 1, 40, "in pixels") REAL(gain, 1, 0, 4, "of the added light"))
{
    if (at.pass == 0)
        return gray_level(p.y, at.levels) > arg.level ? p : white_if(false, at.levels);
    const int right = at.pass == 1, down = at.pass == 2;
    int total = 0;
    for (int i = -arg.radius; i <= arg.radius; i++)
        total += luma_near(at, i * right, i * down);
    p.y = (sample)(total / (2 * arg.radius + 1));
    if (at.pass == 1)
        return p;
    const int light = (int)((p.y - at.levels.black) * arg.gain);
    p = at.original;
    p.y = valid_luma(p.y + light, at.levels);
    return p;
}
