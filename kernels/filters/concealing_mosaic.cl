FILTER(concealing_mosaic, "Paint what looks like a mosaic, from the two colours of each box",
       HIDES | CONCEALS, )
{
    return concealed(at, true);
}
