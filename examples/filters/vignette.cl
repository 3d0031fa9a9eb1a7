// A filter of one pixel: it fuses with whatever stands around it in the chain.
FILTER(vignette, "Darken the corners", PER_PIXEL,
       REAL(amount, 0.8, 0, 1, "how much of the light a corner loses"))
{
    const float2 middle = (float2)(at.width, at.height) / 2;
    const float2 away = ((float2)(at.x, at.y) - middle) / length(middle);
    return from_rgb(to_rgb(p, at) * (1 - arg.amount * dot(away, away)), at);
}
