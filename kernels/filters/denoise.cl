FILTER(denoise, "Calm a camera's noise over time, wherever little changes", READS_LAST_OUTPUT,
       NUMBER(strength, 20, 1, 100, "a change of this much, of 255, counts wholly as motion"))
{
    const pixel last = own_pixel_in(at.input.last_output, at);
    p.y = steadied(p.y, last.y, arg.strength, at);
    p.u = steadied(p.u, last.u, arg.strength, at);
    p.v = steadied(p.v, last.v, arg.strength, at);
    return p;
}
