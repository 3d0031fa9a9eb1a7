// What only the built-in filters use, in the common subset of C and OpenCL C.

#define ANCHORS "top-left|top|top-right|left|center|right|bottom-left|bottom|bottom-right"

// For a body that computes each plane of its result in the same way. A GPU keeps `at` in registers
// only if the loop is unrolled, for which its end must be a constant.
#ifdef __OPENCL_VERSION__
#define EACH_PLANE(plane, at) \
    _Pragma("unroll") for (int plane = 0; plane < 3; plane++) if (plane < planes_to_make(at))
#else
#define EACH_PLANE(plane, at) for (int plane = 0; plane < planes_to_make(at); plane++)
#endif

static inline int planes_to_make(place at)
{
    return (at.x & at.shift_x) || (at.y & at.shift_y) ? 1 : at.input.planes;
}

static inline pixel with_sample(pixel p, int plane, int value)
{
    const pixel result = {plane == 0 ? (sample)value : p.y, plane == 1 ? (sample)value : p.u,
                          plane == 2 ? (sample)value : p.v};
    return result;
}

// A place and its frame, counted in the samples of one plane.
typedef struct {
    int x, y, width, height, shift_x, shift_y;
} plane_place;

static inline plane_place in_plane(place at, int plane)
{
    const int across = plane ? at.shift_x : 0, down = plane ? at.shift_y : 0;
    const plane_place result = {
        at.x >> across, at.y >> down, (at.width + across) >> across, (at.height + down) >> down,
        across,         down};
    return result;
}

// With the edges repeated.
static inline int plane_sample(place at, int plane, int x, int y)
{
    const plane_place own = in_plane(at, plane);
    return input_sample(at, plane, between(x, 0, own.width - 1), between(y, 0, own.height - 1));
}

static inline pixel own_pixel_in(frame_planes frame, place at)
{
    const int y = between(at.y, 0, at.height - 1);
    pixel result = without_color(frame_sample(frame, 0, at.x, y), at.levels);
    if (at.input.planes == 3) {
        result.u = frame_sample(frame, 1, at.input.chroma_x, y >> at.shift_y);
        result.v = frame_sample(frame, 2, at.input.chroma_x, y >> at.shift_y);
    }
    return result;
}

static inline int extra_bits(place at)
{
    return sizeof(sample) > 1 ? at.input.extra_bits : 0;
}

static inline sample gap_between(sample a, sample b)
{
    return (sample)((a > b ? a : b) - (a > b ? b : a));
}

// The casts keep products of 8-bit samples in 16 bits, which halves the vector instructions.
static inline sample whole_256ths(int product)
{
    return (sample)(sizeof(sample) > 1 ? product >> 8 : (unsigned short)product >> 8);
}

// `share` is from 0 to 256.
static inline sample mixed(sample from, sample to, unsigned short share)
{
    return whole_256ths(from * (unsigned short)(256 - share) + to * share + 128);
}

// The same, but rounded toward `from`, so that repeating it leaves nothing of `to`.
static inline sample drawn_toward(sample from, sample to, unsigned short share)
{
    const sample way = whole_256ths(gap_between(from, to) * share);
    return (sample)(to > from ? from + way : from - way);
}

// Draws `now` toward `last` by up to 7/8, and the less the further they are apart.
static inline sample steadied(sample now, sample last, int limit, place at)
{
    const sample gap = gap_between(now, last), reach = (sample)(limit << extra_bits(at));
    const sample closeness =
        (sample)((sample)(reach - (gap < reach ? gap : reach)) >> extra_bits(at));
    return drawn_toward(now, last, whole_256ths(closeness * (unsigned short)(224 * 256 / limit)));
}

// The reference holds frames of any depth in 16 bits, and says so here.
#ifndef LAYER_SAMPLE
#define LAYER_SAMPLE(data, index, at) ((IN_GLOBAL_MEMORY const sample *)(data))[index]
#endif

// A layer (filter/layer.h) has the planes Y and its alpha, and then U, V and their alpha. Its last
// row stands for all below it.
typedef struct {
    pixel paint;
    sample luma_alpha, chroma_alpha;
} layer_pixel;

static inline layer_pixel layer_at(picture_parameter layer, place at, int left, int top)
{
    IN_GLOBAL_MEMORY const unsigned char *data = at.input.assets + layer.offset;
    const int y = between(at.y - top, 0, layer.height - 1), size = layer.width * layer.height;
    const int columns = layer.width >> at.shift_x, chroma_size = size >> at.shift_x >> at.shift_y;
    const int luma = y * layer.width - left + at.x;
    const int chroma =
        2 * size + (y >> at.shift_y) * columns - (left >> at.shift_x) + at.input.chroma_x;
    const layer_pixel result = {{LAYER_SAMPLE(data, luma, at), LAYER_SAMPLE(data, chroma, at),
                                 LAYER_SAMPLE(data, chroma + chroma_size, at)},
                                LAYER_SAMPLE(data, luma + size, at),
                                LAYER_SAMPLE(data, chroma + 2 * chroma_size, at)};
    return result;
}

static inline sample under_paint(sample ground, sample paint, sample alpha)
{
    return mixed(ground, paint, (unsigned short)(alpha + (alpha >> 7)));
}

// For a PLACED filter, whose box begins where its layer does.
static inline pixel under_layer(pixel p, picture_parameter layer, place at)
{
    const layer_pixel over = layer_at(layer, at, at.box.x, at.box.y);
    const pixel result = {under_paint(p.y, over.paint.y, over.luma_alpha),
                          under_paint(p.u, over.paint.u, over.chroma_alpha),
                          under_paint(p.v, over.paint.v, over.chroma_alpha)};
    return result;
}

// For a filter that FILLS_IN, in place of parameters: the maps of lf_depths_make, which begin
// where its box does.
#define DEPTHS(name) picture_parameter name;

static inline int depth_at(picture_parameter map, place at, int x, int y)
{
    const int column = x - at.box.x, row = y - at.box.y;
    return column < 0 || row < 0 || column >= map.width || row >= map.height
               ? 0
               : (at.input.assets + map.offset)[row * map.width + column];
}

typedef struct {
    pixel found;
    int steps;
    bool is_in_frame;
} ray_end;

// To the first pixel without depth, in steps of half of `right` and `down`, the larger being 2.
static inline ray_end cast_ray(picture_parameter map, place at, int right, int down)
{
    int steps = 0, x = at.x, y = at.y;
    for (int depth = depth_at(map, at, x, y); depth > 0; depth = depth_at(map, at, x, y)) {
        steps += depth;
        x = at.x + steps * right / 2;
        y = at.y + steps * down / 2;
    }
    const ray_end end = {
        with_chroma_near((sample)plane_sample(at, 0, x, y), at.input.now, at, x - at.x, y - at.y),
        steps, x >= 0 && y >= 0 && x < at.width && y < at.height};
    return end;
}

// Along each of eight lines, the two nearest pixels outside are mixed by their distances. A short
// line counts most, and so does one with like ends, since it runs along an edge.
static inline pixel filled_in(pixel p, picture_parameter map, place at)
{
    const int depth = depth_at(map, at, at.x, at.y);
    if (depth == 0)
        return p;
    totals sums = {0, 0, 0, 0, 0};
    for (int line = 0; line < 8; line++) {
        const int right = between(4 - line, -2, 2),
                  down = between(line < 4 ? line : 8 - line, 0, 2);
        ray_end a = cast_ray(map, at, right, down), b = cast_ray(map, at, -right, -down);
        if (!a.is_in_frame && !b.is_in_frame)
            continue;
        a.found = a.is_in_frame ? a.found : b.found;
        b.found = b.is_in_frame ? b.found : a.found;
        const int steps = (a.steps + b.steps) * (a.is_in_frame && b.is_in_frame ? 1 : 2);
        const int stride = right * right + down * down;
        const int nearness = between(128 * depth / steps, 1, 64);
        const int gap = gap_between(a.found.y, b.found.y) >> extra_bits(at);
        const unsigned weight = (unsigned)(nearness * nearness * 32 / (stride * (8 + gap)) + 1);
        const unsigned short share = (unsigned short)(256 * a.steps / (a.steps + b.steps));
        sums.y += weight * mixed(a.found.y, b.found.y, share);
        sums.u += weight * mixed(a.found.u, b.found.u, share);
        sums.v += weight * mixed(a.found.v, b.found.v, share);
        sums.luma_count += weight;
    }
    sums.chroma_count = sums.luma_count;
    return sums.luma_count ? mean_of(sums) : white_if(false, at.levels);
}
