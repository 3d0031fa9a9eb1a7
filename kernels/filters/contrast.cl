FILTER(contrast, "Spread the gray levels around the middle one, or draw them in", KEEPS_CHROMA,
       REAL(factor, 1.5, 0, 7, "1 changes nothing"))
{
    const sample middle = (sample)((at.levels.black + at.levels.white + 1) / 2);
    p.y = add_scaled(middle, p.y - middle, arg.factor, at.levels.black, at.levels.white);
    return p;
}
