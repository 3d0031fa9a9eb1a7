FILTER(lut, "Grade the colours by a table", MIXES_PLANES | OWN_LOOP,
       CUBE(file, "", "a .cube file, 1D or 3D") REAL(amount, 1, 0, 1, "0 changes nothing"))
{
    const pixel graded = through_cube(p, at, arg.file);
    const unsigned short share = (unsigned short)(arg.amount * 256 + 0.5f);
    p.y = mixed(p.y, graded.y, share);
    p.u = mixed(p.u, graded.u, share);
    p.v = mixed(p.v, graded.v, share);
    return p;
}
