FILTER(fill, "Paint over in one colour", HIDES,
       COLOR(color, "black", "a name or #RRGGBB; auto gives each template its own"))
{
    return painted(arg.color.y < 0 ? at.box.color : arg.color);
}
