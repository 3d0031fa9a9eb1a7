// What only users' filters call, which need not be exact. What is only declared here is defined
// after them, so that few of our own names are in their way.

#define MARKS_PROGRESS

// Red, green and blue go from 0 to 1.
static inline float3 to_rgb(pixel p, place at)
{
    const float red_weight = at.input.red_weight, blue_weight = at.input.blue_weight;
    const float luma = (float)(p.y - at.levels.black) / (at.levels.white - at.levels.black);
    const float red =
        luma + (p.v - at.levels.neutral) * (2 - 2 * red_weight) / at.input.chroma_swing;
    const float blue =
        luma + (p.u - at.levels.neutral) * (2 - 2 * blue_weight) / at.input.chroma_swing;
    const float green =
        (luma - red_weight * red - blue_weight * blue) / (1 - red_weight - blue_weight);
    return (float3)(red, green, blue);
}

static inline pixel from_rgb(float3 rgb, place at)
{
    const float red_weight = at.input.red_weight, blue_weight = at.input.blue_weight;
    rgb = fmin(fmax(rgb, (float3)0), (float3)1);
    const float luma =
        red_weight * rgb.x + (1 - red_weight - blue_weight) * rgb.y + blue_weight * rgb.z;
    const float u =
        at.levels.neutral + (rgb.z - luma) / (2 - 2 * blue_weight) * at.input.chroma_swing;
    const float v =
        at.levels.neutral + (rgb.x - luma) / (2 - 2 * red_weight) * at.input.chroma_swing;
    const float y = at.levels.black + luma * (at.levels.white - at.levels.black);
    return (pixel){(sample)(y + 0.5f), valid_chroma((int)(u + 0.5f), at.levels),
                   valid_chroma((int)(v + 0.5f), at.levels)};
}

static inline pixel pixel_near_in(frame_planes frame, place at, int right, int down)
{
    const sample luma = frame_sample(frame, 0, between(at.x + right, 0, at.width - 1),
                                     between(at.y + down, 0, at.height - 1));
    return with_chroma_near(luma, frame, at, right, down);
}

static inline pixel pixel_at(place at, int x, int y)
{
    return pixel_near_in(at.input.now, at, x - at.x, y - at.y);
}

static inline pixel previous_input(place at, int right, int down)
{
    return pixel_near_in(at.input.last_input, at, right, down);
}

static inline pixel previous_output(place at, int right, int down)
{
    return pixel_near_in(at.input.last_output, at, right, down);
}

// Red, green, blue and alpha; all 0 outside the picture.
static inline float4 picture_at(place at, picture_parameter picture, int x, int y)
{
    if (x < 0 || y < 0 || x >= picture.width || y >= picture.height)
        return 0;
    return convert_float4(vload4(y * picture.width + x, at.input.assets + picture.offset)) / 255;
}

// The same between its pixels, which span 0 to 1 from the top left. The edges repeat.
static inline float4 picture_between(place at, picture_parameter picture, float2 position)
{
    const int2 last = (int2)(picture.width, picture.height) - 1;
    const float2 exact =
        fmin(fmax(position * convert_float2(last + 1) - 0.5f, (float2)0), convert_float2(last));
    const int2 a = convert_int2(exact), b = min(a + 1, last);
    const float2 share = exact - convert_float2(a);
    return mix(mix(picture_at(at, picture, a.x, a.y), picture_at(at, picture, b.x, a.y), share.x),
               mix(picture_at(at, picture, a.x, b.y), picture_at(at, picture, b.x, b.y), share.x),
               share.y);
}

static inline pixel through_cube(pixel p, place at, cube_parameter cube);

// For a whole kernel.
static inline void put_pixel(place at, int x, int y, pixel p);
static inline place kernel_place(place at, global const uchar *base, int8 layout, int4 step);
static inline global const int *kernel_arguments(place at);

// It stands for the head and the opening brace, since local memory needs the outermost scope.
#define WHOLE_KERNEL_HEAD(name, width, height)                                              \
    kernel __attribute__((reqd_work_group_size(width, height, 1))) void name##_kernel(      \
        PASS_PARAMETERS(lf_), int4 lf_step)                                                 \
    {                                                                                       \
        const place at = kernel_place(SURROUNDINGS(lf_), lf_base, lf_base_layout, lf_step); \
        const name##_arguments arg = *(global const name##_arguments *)kernel_arguments(at);
