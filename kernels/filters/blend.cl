FILTER(blend, "Fade the step before into what it got, along the edge of the people",
       BLENDS | MIXES_PLANES, MATTE(matte))
{
    const int person = share_of_person(arg.matte, at);
    const unsigned short share = (unsigned short)(arg.matte.is_on_person ? person : 256 - person);
    const pixel unfiltered = own_pixel_in(at.input.last_input, at);
    p.y = mixed(unfiltered.y, p.y, share);
    p.u = mixed(unfiltered.u, p.u, share);
    p.v = mixed(unfiltered.v, p.v, share);
    return p;
}
