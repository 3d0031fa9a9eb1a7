// What `blur`, `gaussian` and `pixelate` paint over hits at their automatic size, in the common
// subset of C and OpenCL C. A true blur can be undone by trying candidates, so this reads no
// pixel. It blends the box's two colours from the middle to the rim, and adds a grain that depends
// only on the place within the box.

// Where a pixel lies along one side of its box, which is divided into cells.
typedef struct {
    int cell;       // the last one whose centre is not beyond the pixel, counted from 1
    int fraction;   // of the way from that centre to the next, in 256ths
    int off_centre; // from -256 at one end of the side to 256 at the other
} cell_place;

static inline cell_place place_in_cells(int offset, int length, int shorter_side, bool is_mosaic)
{
    const int unit = between(shorter_side, 1, length), across = between(unit / 6, 2, 5);
    const int cells = between((across * length + unit / 2) / unit, 1, 1024);
    const int exact = offset * ((cells << 20) / length) >> 12;
    const int position = is_mosaic ? (exact & ~255) + 128 : exact;
    const cell_place result = {(position + 128) >> 8, (position + 128) & 255,
                               (position * (131072 / cells) >> 16) - 256};
    return result;
}

// From 0 to 256, and level at both ends.
static inline int smooth_step(int share)
{
    return share * share * (768 - 2 * share) >> 16;
}

static inline int interpolated(int from, int to, int share)
{
    return (from * (256 - share) + to * share + 128) >> 8;
}

// From 0 to 255.
static inline int cell_noise(int column, int row)
{
    const unsigned mixed_bits = (unsigned)column * 0x9e3779b1u + (unsigned)row * 0x85ebca6bu;
    return (int)((mixed_bits ^ mixed_bits >> 15) * 0x2c1b3c6du >> 24);
}

static inline pixel concealed(place at, bool is_mosaic)
{
    // A mosaic's edges must fall between samples of chroma.
    const int right = (at.x - at.box.x) & ~(is_mosaic ? at.shift_x : 0),
              down = (at.y - at.box.y) & ~(is_mosaic ? at.shift_y : 0);
    const cell_place x = place_in_cells(right, at.box.width, at.box.shorter_side, is_mosaic),
                     y = place_in_cells(down, at.box.height, at.box.shorter_side, is_mosaic);
    const int outward = smooth_step(
        between((x.off_centre * x.off_centre + y.off_centre * y.off_centre) >> 8, 0, 256));
    const int along = smooth_step(x.fraction);
    const int noise = interpolated(
        interpolated(cell_noise(x.cell, y.cell), cell_noise(x.cell + 1, y.cell), along),
        interpolated(cell_noise(x.cell, y.cell + 1), cell_noise(x.cell + 1, y.cell + 1), along),
        smooth_step(y.fraction));
    const int grain = (noise - 128) * (at.levels.white - at.levels.black) >> (is_mosaic ? 11 : 12);
    const pixel result = {
        valid_luma(interpolated(at.box.middle.y, at.box.color.y, outward) + grain, at.levels),
        (sample)interpolated(at.box.middle.u, at.box.color.u, outward),
        (sample)interpolated(at.box.middle.v, at.box.color.v, outward)};
    return result;
}
