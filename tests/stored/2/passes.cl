// What version 2 adds to a filter of pixels. `part` picks what it shows.
FILTER(passes, "Everything new", PASSES(2),
       CHOICE(part, "passes", "passes|input|output|frame|texel|between|cube|size", "what to show")
           PICTURE(stamp, "stamp.pam", "a picture") CUBE(look, "look.cube", "a colour table"))
{
    if (at.pass == 0)
        return arg.part == 0 ? pixel_at(at, at.x + 1, 0) : p;
    int level = 0;
    if (arg.part == 0)
        level = luma_near(at, 2, 1) / 2 + at.original.y / 2;
    if (arg.part == 1)
        level = previous_input(at, 1, -1).y;
    if (arg.part == 2)
        level = previous_output(at, 0, 0).y / 2 + 7;
    if (arg.part == 3)
        level = at.frame;
    if (arg.part == 4)
        level = (int)(255 * dot(picture_at(at, arg.stamp, at.x, at.y).xw, (float2)0.5f) + 0.25f);
    if (arg.part == 5)
        level = (int)(255 * picture_between(at, arg.stamp, (float2)(0.5f, 0.25f)).y + 0.5f);
    if (arg.part == 6)
        level = through_cube(p, at, arg.look).y;
    if (arg.part == 7)
        level = 10 * arg.stamp.width + arg.stamp.height;
    return without_color((sample)level, at.levels);
}
