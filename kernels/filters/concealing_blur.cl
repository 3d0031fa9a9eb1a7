FILTER(concealing_blur, "Paint what looks like a blur, from the two colours of each box",
       HIDES | CONCEALS, )
{
    return concealed(at, false);
}
