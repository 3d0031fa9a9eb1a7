FILTER(chromakey, "Replace a green screen, or one of another colour", COVERS | MIXES_PLANES,
       COLOR(color, "0x00ff00",
             "of the screen") PICTURE(background, "black",
                                      "a picture, which is scaled to cover the frame, or a colour")
           REAL(tolerance, 0.6, 0, 1,
                "how much paler than the screen a colour may be, and still go")
               REAL(softness, 0.2, 0, 1, "the range beyond that, over which it fades back in")
                   REAL(spill, 1, 0, 1, "how much of the screen's tint is taken off what stays"))
{
    // The key's direction in 4096ths, and its strength in 16ths of a sample. A real screen is far
    // paler than a pure colour, so more than half of the largest chroma counts as half.
    const int neutral = at.levels.neutral, stretch = 32768 / neutral;
    const int far_u = (arg.color.u - neutral) * stretch, far_v = (arg.color.v - neutral) * stretch;
    const int length =
        between((int)whole_root((unsigned)(far_u * far_u) + (unsigned)(far_v * far_v)), 1, 65535);
    const int key_u = far_u * 4096 / length, key_v = far_v * 4096 / length;
    const int strength = between(length, 0, 16384) * neutral >> 11;
    const int gone =
        between(strength * (4096 - (int)(arg.tolerance * 4096 + 0.5f)) >> 12, 1, strength + 1);
    const int edge = between(strength * (int)(arg.softness * 4096 + 0.5f) >> 12, 1, gone);

    // Chroma along the key less that across it: this is positive within 45 degrees of its hue.
    const int u = p.u - neutral, v = p.v - neutral, across = u * key_v - v * key_u;
    const int likeness =
        between((u * key_u + v * key_v - (across < 0 ? -across : across)) >> 8, 0, gone);
    const unsigned short share =
        (unsigned short)(between(likeness - gone + edge, 0, edge) * ((1 << 30) / edge + 1) >> 22);
    const int tint = likeness * (int)(arg.spill * 256 + 0.5f) >> 8;
    const pixel behind = layer_at(arg.background, at, 0, 0).paint;
    p.y = mixed(p.y, behind.y, share);
    p.u = mixed(valid_chroma(p.u - ((tint * key_u + 32768) >> 16), at.levels), behind.u, share);
    p.v = mixed(valid_chroma(p.v - ((tint * key_v + 32768) >> 16), at.levels), behind.v, share);
    return p;
}
