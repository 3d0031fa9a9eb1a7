FILTER(highlight, "Outline each place where a template is found", OUTLINES,
       COLOR(color, "auto", "a name or #RRGGBB; auto gives each template its own")
           NUMBER(width, 3, 1, 256, "thickness of the line in pixels"))
{
    return painted(arg.color.y < 0 ? at.box.color : arg.color);
}
