// It reads another pixel than its own, and so begins a new pass. `at.time` makes it move.
FILTER(ripple, "Waves that run down the picture", READS_NEIGHBOURS,
       NUMBER(amount, 8, 0, 100, "how far a row swings, in pixels")
           NUMBER(length, 120, 4, 2000, "of a wave, in pixels")
               REAL(speed, 1, -10, 10, "waves a second"))
{
    const float turns = (float)at.y / arg.length - at.time * arg.speed;
    return pixel_near(at, (int)round(arg.amount * sinpi(2 * turns)), 0);
}
