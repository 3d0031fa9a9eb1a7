FILTER(text, "Write a caption, in any script", PLACED,
       TEXT(string, "in quotes if it has a comma, a colon or an equals sign") NUMBER(
           x, 16, -16384, 16384, "pixels inward from the anchor") NUMBER(y, 16, -16384, 16384,
                                                                         "likewise")
           CHOICE(anchor, "top-left", ANCHORS,
                  "the side of the frame, or of each box, that it keeps to")
               AUTO_NUMBER(size, 500,
                           "of the font, in pixels; auto is an 18th of the frame's shorter side")
                   COLOR(color, "white", "a name or #RRGGBB")
                       REAL(backing, 0.5, 0, 1, "the opacity of a dark plate behind it")
                           CHOICE(time, "off", "off|video|clock",
                                  "appends the time in the video, or the time of day"))
{
    return under_layer(p, arg.string, at);
}
