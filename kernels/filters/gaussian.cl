FILTER(gaussian, "A Gaussian blur: down the columns, and then along the rows",
       HIDES | PASSES(2) | WEIGHTED | OWN_LOOP,
       AUTO_REAL(sigma, 2, 0.1, 50,
                 "the standard deviation, in pixels; auto conceals hits, and is 2 elsewhere"))
{
    const int right = at.pass, down = 1 - at.pass;
    EACH_PLANE(plane, at)
    {
        const plane_place own = in_plane(at, plane);
        IN_GLOBAL_MEMORY const int *weights =
            &at.input.table[at.input.record[STEP_WEIGHTS(right ? own.shift_x : own.shift_y)]];
        int total = 1 << (WEIGHT_BITS - 1);
        for (int i = 0; i <= weights[0]; i++)
            total +=
                weights[1 + i] * (plane_sample(at, plane, own.x - i * right, own.y - i * down) +
                                  plane_sample(at, plane, own.x + i * right, own.y + i * down));
        p = with_sample(p, plane, total >> WEIGHT_BITS);
    }
    return p;
}
