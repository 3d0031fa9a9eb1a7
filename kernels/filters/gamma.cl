FILTER(gamma, "Lighten or darken the middle tones", TABULATED | KEEPS_CHROMA,
       REAL(value, 1.5, 0.1, 10, "above 1 lightens"))
{
    const float span = (float)(at.levels.white - at.levels.black);
    const float tone = (float)(valid_luma(p.y, at.levels) - at.levels.black) / span;
    p.y = (sample)(at.levels.black + (int)(pow(tone, 1 / arg.value) * span + 0.5f));
    return p;
}
