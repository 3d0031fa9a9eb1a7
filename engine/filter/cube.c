#include "filter/cube.h"

#include "core/memory.h"
#include "core/text.h"
#include "kernels/cube_layout.h"

#include <libavutil/avstring.h>

enum { MOST_MEBIBYTES = 64 };
static const char blanks[] = " \t";

typedef struct {
    const char *name;
    int line;
    const char *cursor;
    lf_cube *cube;
    double domain[2][3]; // for the first part
    int domain_line, rows;
    bool takes_video_range, gives_video_range;
    lf_error *error;
} reader;

#define fail_here(self, ...) lf_fail_at((self)->error, (self)->name, (self)->line, __VA_ARGS__)

static bool ends_line(reader *self)
{
    self->cursor += strspn(self->cursor, blanks);
    return !*self->cursor || strchr("#\r\n", *self->cursor);
}

static int word_length(const reader *self)
{
    return (int)FFMIN(strcspn(self->cursor, " \t#\r\n"), 40);
}

static bool take_word(reader *self, const char *word)
{
    const size_t length = (size_t)word_length(self);
    const bool found = strlen(word) == length && av_strncasecmp(self->cursor, word, length) == 0;
    self->cursor += found ? length : 0;
    return found;
}

// They must be all that is left of the line.
static bool read_numbers(reader *self, double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        if (ends_line(self))
            return fail_here(self, "expected %d number%s, not %d", count, count > 1 ? "s" : "", i);
        char *end = NULL;
        numbers[i] = lf_strtod(self->cursor, &end);
        if ((*end && !strchr(" \t#\r\n", *end)) || !(fabs(numbers[i]) < 1e30))
            return fail_here(self, "'%.*s' is not a number", word_length(self), self->cursor);
        self->cursor = end;
    }
    return ends_line(self) || fail_here(self, "unexpected '%.*s' at the end of the line",
                                        word_length(self), self->cursor);
}

static int rows_of(const lf_cube *cube)
{
    return cube->curves.points + cube->lattice.points * cube->lattice.points * cube->lattice.points;
}

static bool read_size(reader *self, lf_cube_part *part, int most, int dimensions)
{
    double points = 0;
    if (part->points)
        return fail_here(self, "this size is given twice");
    if (!read_numbers(self, &points, 1))
        return false;
    if (points < 2 || points > most || points != floor(points))
        return fail_here(self, "a %dD table has 2 to %d points, not %g", dimensions, most, points);
    part->points = (int)points;
    part->values = lf_alloc((size_t)pow(points, dimensions), sizeof *part->values, self->error);
    return part->values != NULL;
}

static bool check_range(const reader *self, double low, double high)
{
    return high - low > 1e-9 || fail_here(self, "the range must end above its beginning");
}

static bool read_range(reader *self, lf_cube_part *part)
{
    double range[2];
    if (!read_numbers(self, range, 2))
        return false;
    for (int i = 0; i < 3; i++) {
        part->low[i] = range[0];
        part->high[i] = range[1];
    }
    return check_range(self, range[0], range[1]);
}

static bool read_row(reader *self)
{
    const lf_cube *cube = self->cube;
    double row[3];
    if (rows_of(cube) == 0)
        return fail_here(self, "expected LUT_1D_SIZE or LUT_3D_SIZE before the values");
    if (self->rows == rows_of(cube))
        return fail_here(self, "there are more than the %d rows that the size calls for",
                         self->rows);
    if (!read_numbers(self, row, 3))
        return false;
    const int beyond = self->rows - cube->curves.points;
    float *values = beyond < 0 ? cube->curves.values[self->rows] : cube->lattice.values[beyond];
    for (int i = 0; i < 3; i++)
        values[i] = (float)row[i];
    self->rows++;
    return true;
}

static bool read_line(reader *self)
{
    lf_cube *cube = self->cube;
    if (ends_line(self) || take_word(self, "TITLE"))
        return true;
    if (av_isdigit(*self->cursor) || strchr("+-.", *self->cursor) || self->rows > 0)
        return read_row(self);
    if (take_word(self, "LUT_1D_SIZE"))
        return read_size(self, &cube->curves, LF_MAX_CURVE_POINTS, 1);
    if (take_word(self, "LUT_3D_SIZE"))
        return read_size(self, &cube->lattice, LF_MAX_CUBE_POINTS, 3);
    if (take_word(self, "LUT_1D_INPUT_RANGE"))
        return read_range(self, &cube->curves);
    if (take_word(self, "LUT_3D_INPUT_RANGE"))
        return read_range(self, &cube->lattice);
    const bool is_input = take_word(self, "LUT_IN_VIDEO_RANGE");
    if (is_input || take_word(self, "LUT_OUT_VIDEO_RANGE")) {
        *(is_input ? &self->takes_video_range : &self->gives_video_range) = true;
        return read_numbers(self, NULL, 0);
    }
    const bool is_low = take_word(self, "DOMAIN_MIN");
    if (is_low || take_word(self, "DOMAIN_MAX")) {
        self->domain_line = self->line;
        return read_numbers(self, self->domain[!is_low], 3);
    }
    return fail_here(self, "unknown keyword '%.*s'", word_length(self), self->cursor);
}

// In DaVinci Resolve's video range, black is 64 and white is 940, out of 1023.
static double from_video_range(double value)
{
    return (value * 1023 - 64) / (940 - 64);
}

// Both changes are linear, so they go into the first part's domain and the last part's values.
static void undo_video_ranges(const reader *self, lf_cube_part *first)
{
    const lf_cube *cube = self->cube;
    const lf_cube_part *last = cube->lattice.points ? &cube->lattice : &cube->curves;
    const int rows = self->rows - (cube->lattice.points ? cube->curves.points : 0);
    for (int i = 0; i < 3; i++) {
        if (self->takes_video_range) {
            first->low[i] = from_video_range(first->low[i]);
            first->high[i] = from_video_range(first->high[i]);
        }
        for (int row = 0; self->gives_video_range && row < rows; row++)
            last->values[row][i] = (float)from_video_range(last->values[row][i]);
    }
}

static bool finish_table(reader *self)
{
    lf_cube *cube = self->cube;
    if (rows_of(cube) == 0)
        return fail_here(self, "there is no LUT_1D_SIZE or LUT_3D_SIZE");
    if (self->rows < rows_of(cube))
        return fail_here(self, "the file ends after %d of its %d rows", self->rows, rows_of(cube));
    lf_cube_part *first = cube->curves.points ? &cube->curves : &cube->lattice;
    bool ok = true;
    self->line = self->domain_line;
    for (int i = 0; self->domain_line && i < 3; i++) {
        first->low[i] = self->domain[0][i];
        first->high[i] = self->domain[1][i];
        ok = ok && check_range(self, first->low[i], first->high[i]);
    }
    undo_video_ranges(self, first);
    return ok;
}

lf_cube *lf_cube_parse(const char *name, const char *text, lf_error *error)
{
    reader self = {.name = name,
                   .cursor = text,
                   .cube = lf_alloc(1, sizeof(lf_cube), error),
                   .domain = {{0, 0, 0}, {1, 1, 1}},
                   .error = error};
    bool ok = self.cube != NULL;
    if (ok)
        self.cube->curves = self.cube->lattice = (lf_cube_part){.high = {1, 1, 1}};
    while (ok && (*self.cursor || self.line == 0)) {
        self.line++;
        ok = read_line(&self);
        self.cursor += strcspn(self.cursor, "\r\n");
        self.cursor += av_strstart(self.cursor, "\r\n", NULL) ? 2 : *self.cursor != '\0';
    }
    if (!ok || !finish_table(&self))
        lf_cube_free(&self.cube);
    return self.cube;
}

lf_cube *lf_cube_load(const char *path, lf_error *error)
{
    char *text = lf_read_text(path, MOST_MEBIBYTES, error);
    lf_cube *cube = text ? lf_cube_parse(path, text, error) : NULL;
    free(text);
    return cube;
}

void lf_cube_free(lf_cube **cube)
{
    if (!*cube)
        return;
    free((*cube)->curves.values);
    free((*cube)->lattice.values);
    free(*cube);
    *cube = NULL;
}

static void write_factors(int *table, const lf_format *format, double red, double blue)
{
    const double one = 1 << CUBE_FACTOR_BITS, chroma = 2 * one / lf_chroma_swing(format);
    table[CUBE_LUMA_FACTOR] = (int)lround(one / (format->white - format->black));
    table[CUBE_RED_FROM_V] = (int)lround(chroma * (1 - red));
    table[CUBE_BLUE_FROM_U] = (int)lround(chroma * (1 - blue));
    table[CUBE_GREEN_FROM_U] = (int)-lround(chroma * (1 - blue) * blue / (1 - red - blue));
    table[CUBE_GREEN_FROM_V] = (int)-lround(chroma * (1 - red) * red / (1 - red - blue));
}

// Stretched to 16 bits.
static uint32_t point_sample(double value, const lf_format *format)
{
    return (uint32_t)(fmin(value, 2 * format->neutral - 1) * (1 << (16 - format->depth)) + 0.5);
}

// Colours become samples before they are mixed, which comes to the same while none is clipped.
static void write_points(uint32_t *points, const lf_cube_part *lattice, const lf_format *format,
                         double red, double blue)
{
    const int count = lattice->points * lattice->points * lattice->points;
    const double to_u = lf_chroma_swing(format) / (2 - 2 * blue),
                 to_v = lf_chroma_swing(format) / (2 - 2 * red);
    for (int i = 0; i < count; i++) {
        double rgb[3];
        for (int channel = 0; channel < 3; channel++)
            rgb[channel] = av_clipd(lattice->values[i][channel], 0, 1);
        const double luma = red * rgb[0] + (1 - red - blue) * rgb[1] + blue * rgb[2];
        points[i] = point_sample(format->black + luma * (format->white - format->black), format);
        points[count + i] = point_sample(format->neutral + to_u * (rgb[2] - luma), format) |
                            point_sample(format->neutral + to_v * (rgb[0] - luma), format) << 16;
    }
}

static bool is_beyond_range(const float rgb[3])
{
    return FFMIN3(rgb[0], rgb[1], rgb[2]) < 0 || FFMAX3(rgb[0], rgb[1], rgb[2]) > 1;
}

static void write_matrix(int *rows, const lf_format *format, double red, double blue)
{
    const double scale = (1 << (31 - format->depth)) / 65535.0;
    const double luma = scale * (format->white - format->black),
                 chroma = scale * lf_chroma_swing(format) / 2;
    // Of red, of blue, and of all three. Green takes the rest, so that gray stays neutral.
    const double factors[3][3] = {{luma * red, luma * blue, luma},
                                  {-chroma * red / (1 - blue), chroma, 0},
                                  {chroma, -chroma * blue / (1 - red), 0}};
    for (int i = 0; i < 3; i++, rows += CUBE_MATRIX_ROW) {
        rows[0] = (int)lround(factors[i][0]);
        rows[2] = (int)lround(factors[i][1]);
        rows[1] = (int)lround(factors[i][2]) - rows[0] - rows[2];
        rows[3] = (i ? format->neutral : format->black) << (31 - format->depth);
    }
}

static void write_unclipped(int *planes, const lf_cube_part *lattice)
{
    // With more, the sum of a cell's corners would not fit an int.
    const double most = 16383;
    const int row = lattice->points, layer = row * row, count = row * layer;
    for (int i = 0; i < count; i++) {
        for (int channel = 0; channel < 3; channel++)
            planes[channel * count + i] =
                (int)lround(65535 * av_clipd(lattice->values[i][channel], -most, most));
        // A point on one of the far faces begins no cell, so its mark is never read.
        for (int corner = 0; corner < 8 && i + 1 + row + layer < count; corner++)
            if (is_beyond_range(lattice->values[i + (corner & 1) + (corner >> 1 & 1) * row +
                                                (corner >> 2) * layer]))
                planes[3 * count + i] = -1;
    }
}

static double share_of_range(const lf_cube_part *part, int channel, double value)
{
    return av_clipd((value - part->low[channel]) / (part->high[channel] - part->low[channel]), 0,
                    1);
}

static double along_curve(const lf_cube_part *curves, int channel, double value)
{
    if (!curves->points)
        return value;
    const double position = share_of_range(curves, channel, value) * (curves->points - 1);
    const int index = FFMIN((int)position, curves->points - 2);
    const double before = curves->values[index][channel];
    return before + (curves->values[index + 1][channel] - before) * (position - index);
}

static void write_curves(int *curves, int bits, const lf_cube_part *given,
                         const lf_cube_part *lattice)
{
    const int count = 1 << bits;
    for (int channel = 0; channel < 3; channel++) {
        for (int i = 0; i < count; i++) {
            const double colour = along_curve(given, channel, (double)i / (count - 1));
            *curves++ = (int)lround(65535 * share_of_range(lattice, channel, colour));
        }
    }
}

bool lf_cube_prepare(const lf_cube *cube, const lf_format *format, lf_prepared *result,
                     lf_error *error)
{
    float corners[8][3];
    for (int i = 0; i < 8 * 3; i++)
        corners[i / 3][i % 3] = (float)(i / 3 >> i % 3 & 1);
    const lf_cube_part identity = {2, .high = {1, 1, 1}, corners};
    const lf_cube_part *lattice = cube->lattice.points ? &cube->lattice : &identity;
    bool has_curves = cube->curves.points > 0;
    for (int channel = 0; channel < 3; channel++)
        has_curves |= lattice->low[channel] != 0 || lattice->high[channel] != 1;
    const int bits = has_curves ? FFMIN(format->depth + 5, 16) : 0;
    const int count = lattice->points * lattice->points * lattice->points;
    bool goes_beyond = false;
    for (int i = 0; i < count; i++)
        goes_beyond |= is_beyond_range(lattice->values[i]);
    const int curves = CUBE_POINTS + 2 * count, unclipped = curves + (3 << bits);
    const int size = unclipped + (goes_beyond ? CUBE_PLANES + 4 * count : 0);
    *result = (lf_prepared){.data = av_buffer_allocz((size_t)size * sizeof(int)),
                            .shape = {lattice->points, bits}};
    if (!result->data)
        return lf_fail_memory(error);
    int *table = (int *)result->data->data;
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    write_factors(table, format, red, blue);
    write_points((uint32_t *)&table[CUBE_POINTS], lattice, format, red, blue);
    if (has_curves)
        write_curves(&table[curves], bits, &cube->curves, lattice);
    if (goes_beyond) {
        table[CUBE_UNCLIPPED] = unclipped;
        write_matrix(&table[unclipped], format, red, blue);
        write_unclipped(&table[unclipped + CUBE_PLANES], lattice);
    }
    return true;
}
