FILTER(erase, "Fill in from the surroundings; for looks, and not for secrets",
       HIDES | FILLS_IN | READS_NEIGHBOURS | MIXES_PLANES, DEPTHS(depths))
{
    const int depth = depth_at(arg.depths, at, at.x, at.y);
    if (depth == 0)
        return p;
    // Along each of eight lines, the two nearest pixels outside are mixed by their distances. A
    // short line counts most, and so does one with like ends, since it runs along an edge.
    totals sums = {0, 0, 0, 0, 0};
    for (int line = 0; line < 8; line++) {
        const int right = line < 3   ? 2
                          : line < 7 ? 4 - line
                                     : -2,
                  down = line < 3   ? line
                         : line < 7 ? 2
                                    : 1;
        ray_end a = cast_ray(arg.depths, at, right, down),
                b = cast_ray(arg.depths, at, -right, -down);
        if (!a.is_in_frame && !b.is_in_frame)
            continue;
        a.found = a.is_in_frame ? a.found : b.found;
        b.found = b.is_in_frame ? b.found : a.found;
        const int steps = (a.steps + b.steps) * (a.is_in_frame && b.is_in_frame ? 1 : 2);
        const int stride = right * right + down * down;
        const int nearness = between(128 * depth / steps, 1, 64);
        const int gap = gap_between(a.found.y, b.found.y) >> extra_bits(at);
        const unsigned weight = (unsigned)(nearness * nearness * 32 / (stride * (8 + gap)) + 1);
        const unsigned short share = (unsigned short)(256 * a.steps / (a.steps + b.steps));
        sums.y += weight * mixed(a.found.y, b.found.y, share);
        sums.u += weight * mixed(a.found.u, b.found.u, share);
        sums.v += weight * mixed(a.found.v, b.found.v, share);
        sums.luma_count += weight;
    }
    sums.chroma_count = sums.luma_count;
    return sums.luma_count ? mean_of(sums) : white_if(false, at.levels);
}
