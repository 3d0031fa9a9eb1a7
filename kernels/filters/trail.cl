FILTER(trail, "Whatever moves leaves a fading trail", READS_LAST_OUTPUT,
       REAL(decay, 0.8, 0, 0.99, "the share of the last result that stays"))
{
    const pixel last = own_pixel_in(at.input.last_output, at);
    const unsigned short share = (unsigned short)(arg.decay * 256 + 0.5f);
    p.y = drawn_toward(p.y, last.y, share);
    p.u = drawn_toward(p.u, last.u, share);
    p.v = drawn_toward(p.v, last.v, share);
    return p;
}
