FILTER(saturation, "Strengthen or weaken the colours", KEEPS_LUMA,
       REAL(factor, 1.5, 0, 7, "0 is gray, and 1 changes nothing"))
{
    const sample neutral = (sample)at.levels.neutral;
    p.u = add_scaled(neutral, p.u - neutral, arg.factor, 0, 2 * neutral - 1);
    p.v = add_scaled(neutral, p.v - neutral, arg.factor, 0, 2 * neutral - 1);
    return p;
}
