// For users' filters, which need not be exact: red, green and blue from 0 to 1.

static inline float3 to_rgb(pixel p, place at)
{
    const float red_weight = at.input.red_weight, blue_weight = at.input.blue_weight;
    const float luma = (float)(p.y - at.levels.black) / (at.levels.white - at.levels.black);
    const float red =
        luma + (p.v - at.levels.neutral) * (2 - 2 * red_weight) / at.input.chroma_swing;
    const float blue =
        luma + (p.u - at.levels.neutral) * (2 - 2 * blue_weight) / at.input.chroma_swing;
    const float green =
        (luma - red_weight * red - blue_weight * blue) / (1 - red_weight - blue_weight);
    return (float3)(red, green, blue);
}

static inline pixel from_rgb(float3 rgb, place at)
{
    const float red_weight = at.input.red_weight, blue_weight = at.input.blue_weight;
    rgb = fmin(fmax(rgb, (float3)0), (float3)1);
    const float luma =
        red_weight * rgb.x + (1 - red_weight - blue_weight) * rgb.y + blue_weight * rgb.z;
    const float u =
        at.levels.neutral + (rgb.z - luma) / (2 - 2 * blue_weight) * at.input.chroma_swing;
    const float v =
        at.levels.neutral + (rgb.x - luma) / (2 - 2 * red_weight) * at.input.chroma_swing;
    const float y = at.levels.black + luma * (at.levels.white - at.levels.black);
    return (pixel){(sample)(y + 0.5f), valid_chroma((int)(u + 0.5f), at.levels),
                   valid_chroma((int)(v + 0.5f), at.levels)};
}
