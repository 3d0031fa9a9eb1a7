// Small forward DFTs, in place, on vectors of independent complex numbers. The includer, in C or in
// OpenCL C, defines `floats` and INLINE.

typedef struct {
    floats re, im;
} element;

INLINE element add(element a, element b)
{
    return (element){a.re + b.re, a.im + b.im};
}

INLINE element subtract(element a, element b)
{
    return (element){a.re - b.re, a.im - b.im};
}

INLINE element scale(element a, float factor)
{
    return (element){a.re * factor, a.im * factor};
}

INLINE element turn(element a, float cosine, float sine)
{
    return (element){a.re * cosine - a.im * sine, a.re * sine + a.im * cosine};
}

// Sets the pair to a - i b and a + i b.
INLINE void add_turned(element *minus, element *plus, element a, element b)
{
    *minus = (element){a.re + b.im, a.im - b.re};
    *plus = (element){a.re - b.im, a.im + b.re};
}

INLINE void dft2(element *v)
{
    const element sum = add(v[0], v[1]);
    v[1] = subtract(v[0], v[1]);
    v[0] = sum;
}

INLINE void dft3(element *v)
{
    const element sum = add(v[1], v[2]);
    add_turned(&v[1], &v[2], subtract(v[0], scale(sum, 0.5f)),
               scale(subtract(v[1], v[2]), 0.86602540378f));
    v[0] = add(v[0], sum);
}

INLINE void dft4(element *v)
{
    const element even = add(v[0], v[2]), odd = add(v[1], v[3]);
    add_turned(&v[1], &v[3], subtract(v[0], v[2]), subtract(v[1], v[3]));
    v[0] = add(even, odd);
    v[2] = subtract(even, odd);
}

INLINE void dft5(element *v)
{
    const float cos1 = 0.30901699437f, cos2 = -0.80901699437f;
    const float sin1 = 0.95105651630f, sin2 = 0.58778525229f;
    const element sum1 = add(v[1], v[4]), sum2 = add(v[2], v[3]);
    const element difference1 = subtract(v[1], v[4]), difference2 = subtract(v[2], v[3]);
    add_turned(&v[1], &v[4], add(add(v[0], scale(sum1, cos1)), scale(sum2, cos2)),
               add(scale(difference1, sin1), scale(difference2, sin2)));
    add_turned(&v[2], &v[3], add(add(v[0], scale(sum1, cos2)), scale(sum2, cos1)),
               subtract(scale(difference1, sin2), scale(difference2, sin1)));
    v[0] = add(v[0], add(sum1, sum2));
}

INLINE void dft8(element *v)
{
    const float half_root = 0.70710678119f;
    element even[4] = {v[0], v[2], v[4], v[6]}, odd[4] = {v[1], v[3], v[5], v[7]};
    dft4(even);
    dft4(odd);
    const element first = scale((element){odd[1].re + odd[1].im, odd[1].im - odd[1].re}, half_root);
    const element third = scale((element){odd[3].re + odd[3].im, odd[3].im - odd[3].re}, half_root);
    v[0] = add(even[0], odd[0]);
    v[4] = subtract(even[0], odd[0]);
    v[1] = add(even[1], first);
    v[5] = subtract(even[1], first);
    add_turned(&v[2], &v[6], even[2], odd[2]);
    add_turned(&v[3], &v[7], even[3], third);
}

INLINE void dft(element *v, int radix)
{
    switch (radix) {
    case 2:
        dft2(v);
        break;
    case 3:
        dft3(v);
        break;
    case 4:
        dft4(v);
        break;
    case 5:
        dft5(v);
        break;
    default:
        dft8(v);
    }
}
