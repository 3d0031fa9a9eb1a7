FILTER(invert, "The negative", PER_PIXEL, )
{
    const sample black = (sample)at.levels.black, white = (sample)at.levels.white;
    const sample top = (sample)(2 * at.levels.neutral - 1);
    const sample raised = p.y < black ? black : p.y;
    p.y = (sample)(black + white - (raised > white ? white : raised));
    // Chroma turns around neutral, where 0 alone has no opposite.
    p.u = (sample)(p.u ? -p.u & top : top);
    p.v = (sample)(p.v ? -p.v & top : top);
    return p;
}
