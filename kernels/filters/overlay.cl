FILTER(overlay, "Lay a picture over the frame, with its transparency", COVERS | PLACED,
       PICTURE(file, "", "a PNG, a JPEG or another picture") NUMBER(x, 0, -16384, 16384,
                                                                    "pixels inward from the anchor")
           NUMBER(y, 0, -16384, 16384,
                  "likewise") CHOICE(anchor, "top-left", ANCHORS,
                                     "the side of the frame, or of each box, that it keeps to")
               AUTO_REAL(scale, 1, 0.01, 8,
                         "of the picture's own size; auto fits it to each hit, and is 1 elsewhere")
                   REAL(opacity, 1, 0, 1, "0 changes nothing"))
{
    return under_layer(p, arg.file, at);
}
