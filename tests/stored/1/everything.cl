// Uses all that version 1 of the filter file offers. `part` chooses what is shown.
#define TWICE(x) (2 * (x))
constant int offsets[] = {3, -2};

static pixel level(int value, place at)
{
    return without_color(valid_luma(value, at.levels), at.levels);
}

FILTER(everything, "One part at a time", PER_PIXEL | HIDES,
       NUMBER(part, 0, 0, 11, "which") NUMBER(radius, 1, 1, 100, "of the window")
           REAL(gain, 0.5, 0, 2, "a factor") COLOR(tint, "#404040", "a colour"))
{
    const sample own = p.y;
    switch (arg.part) {
    case 0:
        return level(at.x + TWICE(at.y) + at.width - at.height + at.shift_x + at.shift_y, at);
    case 1:
        return level(at.levels.white - at.levels.black - at.levels.neutral + (int)at.time, at);
    case 2:
        return from_rgb(to_rgb(p, at).zyx * arg.gain, at);
    case 3:
        return level(gray_level(own, at.levels) + luma_steps(7, at.levels), at);
    case 4:
        return (pixel){own, valid_chroma(p.u, at.levels), p.v};
    case 5:
        return white_if(gray_level(own, at.levels) >= otsu_level(at), at.levels);
    case 6:
        return painted(arg.tint.y < 0 ? at.box.color : arg.tint);
    case 7:
        return level(luma_near(at, offsets[0], offsets[1]), at);
    case 8:
        return pixel_near(at, -1000, 1);
    case 9:
        return mean_of(totals_around(at, 1000 / at.width, 0));
    case 10:
        return level((int)window_total(at) / 9, at);
    default:
        return level(at.box.x + at.box.y + at.box.shorter_side, at);
    }
}
