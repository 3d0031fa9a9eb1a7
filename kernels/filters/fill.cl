FILTER(fill, "Paint over; the only way of hiding that nothing can undo", HIDES,
       COLOR(color, "black", "a name or #RRGGBB; auto gives each template its own"))
{
    return painted(arg.color.y < 0 ? at.box.color : arg.color);
}
