// It compares each frame with the one before it.
FILTER(moving, "Paints whatever moves", PER_PIXEL,
       NUMBER(limit, 12, 0, 255, "the least change that counts, in gray levels")
           COLOR(tint, "red", "of what moves"))
{
    const int now = gray_level(p.y, at.levels);
    const int before = gray_level(previous_input(at, 0, 0).y, at.levels);
    return abs(now - before) > arg.limit ? painted(arg.tint) : p;
}
