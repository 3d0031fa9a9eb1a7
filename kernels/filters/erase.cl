FILTER(erase, "Fill in from the surroundings; for looks, and not for secrets",
       HIDES | FILLS_IN | READS_NEIGHBOURS | MIXES_PLANES, DEPTHS(depths))
{
    picture_parameter chroma_depths = arg.depths;
    chroma_depths.offset += arg.depths.width * arg.depths.height;
    pixel result = filled_in(p, chroma_depths, at);
    result.y = filled_in(p, arg.depths, at).y;
    return result;
}
