FILTER(clear, "Mirror the background into the people, for the next step to read",
       CLEARS | READS_NEIGHBOURS | MIXES_PLANES, MATTE(ways))
{
    const int cell = (matte_place(arg.ways.down, at.y) >> MATTE_BITS) * arg.ways.across.length +
                     (matte_place(arg.ways.across, at.x) >> MATTE_BITS);
    IN_GLOBAL_MEMORY const short *way =
        (IN_GLOBAL_MEMORY const short *)(at.input.assets + arg.ways.offset) + 2 * cell;
    return with_chroma_near((sample)plane_sample(at, 0, at.x + way[0], at.y + way[1]), at.input.now,
                            at, way[0], way[1]);
}
