#include "detect/text/ocr.h"

#include "core/embed.h"
#include "core/text.h"

#include <glib.h>

LF_EMBED(text_kernel_source, "kernels/text/outputs.cl");

// The detector's sides are multiples of GRID. Tiles overlap by twice CONTEXT. The host is fastest
// with tiles whose layers fit in its cache.
enum {
    GRID = 32,
    CONTEXT = 32,
    HOST_TILE_WIDTH = 1024,
    HOST_TILE_HEIGHT = 608,
    DEVICE_TILE = 2048
};

// Lines that are too high for the detector are found again in a smaller picture.
enum { COARSE_STEP = 4, LOWEST_COARSE_LINE = 16, SMALLEST_COARSE_SIDE = 48 };

// The recogniser takes lines of one height, and gives a step for each STEP columns. A long line is
// read in pieces, of which OVERLAP columns at each cut only give context.
enum { LINE_HEIGHT = 48, STEP = 8, WIDEST_PIECE = 1024, OVERLAP = 64 };

// A device reads one piece, or so many of either width.
enum { NARROW_PIECE = 256, FEW_PIECES = 8, MOST_NARROW_PIECES = 32 };

static const char output_name[] = "fetch_name_0";

// A line that is this many times as long as it is high may be upside down, if it is read with less
// confidence, or has fewer characters than squares would fit in it.
static const float upright_confidence = 0.85f, least_turned_aspect = 2.5f, fewest_in_square = 0.8f;

typedef struct {
    float number, probability;
} best_class;

typedef struct {
    int line;
    int left, width; // in columns of the whole line
    int begin, end;  // of the columns whose steps count
} piece;

typedef LF_LIST(best_class) steps;

struct lf_ocr {
    const lf_ocr_models *models;
    lf_hardware *hardware;
    lf_network *detector, *recogniser;
    lf_sampler sampler;
    lf_scratch_block map, result;
    steps lines[LF_MOST_OCR_LINES];
    LF_LIST(piece) pieces;
    const char *classes_name; // of the recogniser's value that is fetched

    // For a device:
    lf_commands commands;
    cl_kernel map_to_bytes, best_classes;
    lf_growing_buffer device_result;
};

static bool load_characters(lf_ocr_models *self, const char *folder, lf_error *error)
{
    char path[PATH_MAX];
    char *text = lf_model_file_find(path, folder, "text_characters.txt", "text", error) &&
                         lf_model_file_check(path, "text", error)
                     ? lf_read_text(path, 1, error)
                     : NULL;
    bool ok = text && lf_list_push(&self->characters, 0, error);
    for (char *rest = text; ok && rest && *rest;) {
        uint32_t code = g_utf8_get_char_validated(strsep(&rest, "\n"), -1);
        // The model mixes ASCII up with the wide forms that Chinese has of it.
        code = code >= 0xff01 && code <= 0xff5e ? code - 0xff01 + '!' : code;
        ok = lf_list_push(&self->characters, g_unichar_validate(code) && code ? code : ' ', error);
    }
    free(text);
    return ok && lf_list_push(&self->characters, ' ', error);
}

bool lf_ocr_models_load(lf_ocr_models *models, const lf_hardware *hardware, lf_error *error)
{
    return (models->detection = lf_model_get(hardware, "text_detection.onnx", "text", error)) &&
           (models->recognition = lf_model_get(hardware, "text_recognition.onnx", "text", error)) &&
           load_characters(models, hardware->models, error);
}

void lf_ocr_models_free(lf_ocr_models *models)
{
    free(models->characters.items);
}

static bool is_on_device(const lf_ocr *self)
{
    return self->sampler.commands != NULL;
}

lf_ocr *lf_ocr_create(const lf_ocr_models *models, lf_hardware *hardware, bool on_device,
                      lf_error *error)
{
    lf_ocr *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    lf_commands *commands = on_device ? &self->commands : NULL;
    *self = (lf_ocr){
        models, hardware,
        .sampler = {on_device ? NULL : hardware->workers, commands, .simd = hardware->simd},
        // A softmax over so many classes is faster in `best_classes` than as layers.
        .classes_name =
            on_device ? lf_onnx_input_before(&models->recognition->graph, "Softmax", output_name)
                      : output_name};
    if (!self->classes_name) {
        lf_set_error(error, LF_ERROR_DEVICE, "the model %s does not end with a softmax",
                     models->recognition->path);
        lf_ocr_destroy(&self);
        return NULL;
    }
    if (on_device) {
        lf_commands_open(commands, hardware->device, false);
        cl_program program = lf_cl_program(commands, (const char *[]){text_kernel_source, NULL});
        self->map_to_bytes = lf_cl_kernel_of(commands, program, "map_to_bytes");
        self->best_classes = lf_cl_kernel_of(commands, program, "best_classes");
    }
    if ((on_device && !lf_commands_ok(commands, error)) ||
        !(self->detector = lf_network_create(models->detection, commands, error)) ||
        !(self->recogniser = lf_network_create(models->recognition, commands, error)))
        lf_ocr_destroy(&self);
    return self;
}

void lf_ocr_destroy(lf_ocr **ocr)
{
    lf_ocr *self = *ocr;
    if (!self)
        return;
    lf_cl_wait(&self->commands, &(lf_error){0});
    lf_network_destroy(&self->detector);
    lf_network_destroy(&self->recogniser);
    lf_sampler_free(&self->sampler);
    lf_commands_close(&self->commands);
    for (int i = 0; i < LF_MOST_OCR_LINES; i++)
        free(self->lines[i].items);
    free(self->pieces.items);
    free(self->map.data);
    free(self->result.data);
    free(self);
    *ocr = NULL;
}

// `output` comes with its name and its shape.
static bool run(lf_ocr *self, lf_network *network, lf_ocr_frame frame,
                const lf_input_layout *layout, lf_tensor *output, lf_error *error)
{
    lf_tensor input = {.name = "x"};
    return lf_workers_may_go_on(self->hardware->workers, error) &&
           lf_sampler_run(&self->sampler, frame.pixels, frame.upload, layout, &input, error) &&
           lf_network_run(network, &input, 1, output, 1, error);
}

static bool download(lf_ocr *self, void *result, size_t size, lf_error *error)
{
    lf_cl_read(&self->commands, self->device_result.memory, 0, size, result);
    return lf_cl_wait(&self->commands, error);
}

// A device keeps a plan for each shape, so it gets only a few: this side times powers of a factor.
enum { SHORTEST_PADDED_SIDE = 128, PADDING_FACTOR = 4 };

static int padded_side(const lf_ocr *self, int side, int whole)
{
    int padded = SHORTEST_PADDED_SIDE;
    while (padded < side)
        padded *= PADDING_FACTOR;
    return lf_round_up(is_on_device(self) ? FFMIN(padded, whole) : side, GRID);
}

// Returns the probabilities of a picture that shows the frame from `origin` on.
static const uint8_t *map_tile(lf_ocr *self, lf_ocr_frame frame, lf_point origin, int step,
                               lf_size size, lf_error *error)
{
    const lf_view view = {
        .place = {0, 0, FFMIN(size.width, lf_divide_up(frame.pixels->width - (int)origin.x, step)),
                  FFMIN(size.height, lf_divide_up(frame.pixels->height - (int)origin.y, step))},
        .to_frame = lf_warp_scaling(step, origin)};
    const lf_input_layout layout = {
        LF_BGR, 1, 1, size, &view, 1, {0.485f, 0.456f, 0.406f}, {0.229f, 0.224f, 0.225f}};
    const int count = size.width * size.height;
    lf_tensor output = {output_name, .shape = {2, {size.height, size.width}}};
    uint8_t *levels = lf_scratch_fit(&self->result, (size_t)count, error);
    if (!levels || !run(self, self->detector, frame, &layout, &output, error))
        return NULL;
    if (!is_on_device(self)) {
        for (int i = 0; i < count; i++)
            levels[i] = (uint8_t)(output.values[i] * 255);
        return levels;
    }
    lf_cl_reserve(&self->commands, &self->device_result, (size_t)count);
    lf_cl_launch(&self->commands, self->map_to_bytes, (lf_extent){count, 1}, (lf_extent){256, 1},
                 LF_ARGUMENTS(LF_MEMORY(output.memory), LF_MEMORY(self->device_result.memory),
                              LF_INT(count)));
    return download(self, levels, (size_t)count, error) ? levels : NULL;
}

// The length of the parts into which a side is cut, so that each fits a tile with its context.
static int part_length(int side, int tile)
{
    return side <= tile ? side : lf_divide_up(side, lf_divide_up(side, tile - 2 * CONTEXT));
}

// Fills a part of the map from one tile, which lies within the frame if that is large enough.
static bool map_part(lf_ocr *self, lf_ocr_frame frame, const lf_text_map *map, lf_rect part,
                     lf_error *error)
{
    const int step = map->step, left = (int)map->origin.x / step, top = (int)map->origin.y / step;
    const lf_size whole = {lf_divide_up(frame.pixels->width, step),
                           lf_divide_up(frame.pixels->height, step)};
    const lf_rect wanted = lf_rect_intersect(lf_rect_grow(part, CONTEXT),
                                             (lf_rect){0, 0, map->size.width, map->size.height});
    const lf_size size = {padded_side(self, wanted.w, whole.width),
                          padded_side(self, wanted.h, whole.height)};
    const int x = FFMAX(FFMIN(left + wanted.x, whole.width - size.width), 0),
              y = FFMAX(FFMIN(top + wanted.y, whole.height - size.height), 0);
    const uint8_t *tile = map_tile(self, frame, (lf_point){x * step, y * step}, step, size, error);
    for (ptrdiff_t row = part.y; tile && row < part.y + part.h; row++)
        memcpy(&map->levels[row * map->size.width + part.x],
               &tile[(top + row - y) * size.width + left + part.x - x], (size_t)part.w);
    return tile != NULL;
}

static bool find_at_step(lf_ocr *self, lf_ocr_frame frame, lf_rect area, int step,
                         lf_line_boxes *boxes, lf_error *error)
{
    const lf_rect all = {0, 0, area.w / step, area.h / step};
    const lf_text_map map = {lf_scratch_fit(&self->map, (size_t)lf_rect_area(all), error),
                             lf_rect_size(all),
                             {area.x - area.x % step, area.y - area.y % step},
                             step};
    const int width = part_length(all.w, is_on_device(self) ? DEVICE_TILE : HOST_TILE_WIDTH),
              height = part_length(all.h, is_on_device(self) ? DEVICE_TILE : HOST_TILE_HEIGHT);
    bool ok = map.levels != NULL;
    for (int y = 0; y < all.h; y += height)
        for (int x = 0; ok && x < all.w; x += width)
            ok = map_part(self, frame, &map, lf_rect_intersect((lf_rect){x, y, width, height}, all),
                          error);
    return ok && lf_boxes_of_map(&map, boxes, error);
}

// A coarse line may be a paragraph of smaller lines, or the echo of one. Otherwise it replaces the
// finer ones that are its pieces.
static bool add_coarse(lf_line_boxes *boxes, int first, lf_line_box coarse, lf_error *error)
{
    double in_smaller = 0;
    for (const lf_line_box *fine = boxes->items + first; fine < boxes->items + boxes->count;
         fine++) {
        const double share = lf_line_share_within(&coarse, fine);
        in_smaller += 2 * fine->height < coarse.height ? share : 0;
        if (in_smaller > 0.25 || (share > 0.5 && fine->length > 0.9f * coarse.length))
            return true;
    }
    for (int i = boxes->count - 1; i >= first; i--)
        if (2 * boxes->items[i].height >= coarse.height &&
            lf_line_share_within(&boxes->items[i], &coarse) > 0.75)
            boxes->items[i] = boxes->items[--boxes->count];
    return lf_list_push(boxes, coarse, error);
}

static bool is_worth_a_look(lf_rect area, int step, const lf_line_boxes *finer, int first)
{
    const int side = FFMIN(area.w, area.h) / step;
    bool has_high_line = false;
    for (int i = first; i < finer->count; i++)
        has_high_line |= finer->items[i].height >= (float)(LOWEST_COARSE_LINE * step);
    return side >= (has_high_line ? LOWEST_COARSE_LINE : SMALLEST_COARSE_SIDE);
}

bool lf_ocr_find(lf_ocr *ocr, lf_ocr_frame frame, lf_rect area, lf_line_boxes *boxes,
                 lf_error *error)
{
    const int first = boxes->count;
    bool ok = find_at_step(ocr, frame, area, 1, boxes, error);
    for (int step = COARSE_STEP; ok && is_worth_a_look(area, step, boxes, first);
         step *= COARSE_STEP) {
        lf_line_boxes coarse = {0};
        ok = find_at_step(ocr, frame, area, step, &coarse, error);
        for (int i = 0; ok && i < coarse.count; i++)
            ok = coarse.items[i].height < (float)(LOWEST_COARSE_LINE * step) ||
                 add_coarse(boxes, first, coarse.items[i], error);
        free(coarse.items);
    }
    return ok;
}

int lf_ocr_batch(const lf_ocr *ocr)
{
    return is_on_device(ocr) ? LF_MOST_OCR_LINES : 1;
}

// Returns the best class of each step of the output.
static const best_class *classify(lf_ocr *self, const lf_tensor *output, lf_error *error)
{
    const int count = output->shape.sides[0], classes = output->shape.sides[1];
    const size_t size = (size_t)count * sizeof(best_class);
    best_class *results = lf_scratch_fit(&self->result, size, error);
    if (results && is_on_device(self)) {
        lf_cl_reserve(&self->commands, &self->device_result, size);
        lf_cl_launch_groups(&self->commands, self->best_classes, (lf_extent){count, 1}, 256,
                            LF_ARGUMENTS(LF_MEMORY(output->memory), LF_INT(classes),
                                         LF_MEMORY(self->device_result.memory)));
        if (!download(self, results, size, error))
            return NULL;
    }
    for (int i = 0; results && !is_on_device(self) && i < count; i++) {
        const float *own = &output->values[(ptrdiff_t)i * classes];
        int best = 0;
        // No later class can beat one that has more than half.
        for (int number = 1; number < classes && own[best] <= 0.5f; number++)
            best = own[number] > own[best] ? number : best;
        results[i] = (best_class){(float)best, own[best]};
    }
    for (int i = 0; results && i < count; i++)
        if (!(results[i].probability > 0)) {
            lf_set_error(error, is_on_device(self) ? LF_ERROR_DEVICE : LF_ERROR_FAILED,
                         "the model that reads text has failed: its output makes no sense");
            return NULL;
        }
    return results;
}

static int columns_of(const lf_line_box *box)
{
    return lf_round_up(FFMAX((int)(LINE_HEIGHT * box->length / box->height), 2 * STEP), STEP);
}

static bool read_pieces(lf_ocr *self, lf_ocr_frame frame, const lf_line_box *boxes,
                        const piece *pieces, int count, lf_error *error)
{
    lf_view views[MOST_NARROW_PIECES];
    int width = 0;
    for (int i = 0; i < count; i++) {
        const lf_line_box *box = &boxes[pieces[i].line];
        const double across = (double)box->length / columns_of(box),
                     down = (double)box->height / LINE_HEIGHT;
        const lf_point corner = lf_line_point(box, pieces[i].left * across, -box->height / 2);
        views[i] =
            (lf_view){i,
                      {0, 0, pieces[i].width, LINE_HEIGHT},
                      .to_frame = {{across * box->cosine, -down * box->sine, corner.x,
                                    across * box->sine, down * box->cosine, corner.y, 0, 0, 1}}};
        width = FFMAX(width, pieces[i].width);
    }
    const int pictures = count == 1 ? 1 : count <= FEW_PIECES ? FEW_PIECES : MOST_NARROW_PIECES;
    width = !is_on_device(self)     ? lf_round_up(width, GRID)
            : width <= NARROW_PIECE ? NARROW_PIECE
                                    : WIDEST_PIECE;
    const lf_input_layout layout = {LF_BGR, 1,     pictures,           {width, LINE_HEIGHT},
                                    views,  count, {0.5f, 0.5f, 0.5f}, {0.5f, 0.5f, 0.5f}};
    lf_tensor output = {self->classes_name,
                        .shape = {2, {pictures * width / STEP, self->models->characters.count}}};
    const best_class *results = run(self, self->recogniser, frame, &layout, &output, error)
                                    ? classify(self, &output, error)
                                    : NULL;
    for (int i = 0; results && i < count; i++)
        for (int column = pieces[i].begin; column < pieces[i].end; column += STEP)
            self->lines[pieces[i].line].items[column / STEP] =
                results[(i * width + column - pieces[i].left) / STEP];
    return results != NULL;
}

// CTC: the steps of one character follow each other, and a blank separates two equal ones.
static lf_reading *decode(const lf_ocr *self, const lf_line_box *box, const steps *line,
                          lf_error *error)
{
    lf_character *characters = lf_alloc((size_t)line->count, sizeof *characters, error);
    int count = 0;
    for (int first = 0, end = 0; characters && first < line->count; first = end) {
        const float number = line->items[first].number;
        float confidence = 0;
        for (; end < line->count && line->items[end].number == number; end++)
            confidence = fmaxf(confidence, line->items[end].probability);
        const uint32_t code = self->models->characters.items[(int)number];
        if (code && (code != ' ' || (count > 0 && characters[count - 1].code != ' ')))
            characters[count++] = (lf_character){
                code, box->length * (float)(first + end) / (float)(2 * line->count), confidence};
    }
    count -= count > 0 && characters[count - 1].code == ' ';
    lf_reading *reading = characters ? lf_reading_create(characters, count, error) : NULL;
    free(characters);
    return reading;
}

static bool cut_line(lf_ocr *self, int line, int columns, lf_error *error)
{
    const int parts =
                  columns <= WIDEST_PIECE ? 1 : lf_divide_up(columns, WIDEST_PIECE - 2 * OVERLAP),
              length = lf_round_up(lf_divide_up(columns, parts), STEP);
    self->lines[line].count = 0;
    bool ok = lf_list_reserve(&self->lines[line], columns / STEP, error);
    self->lines[line].count = columns / STEP;
    for (int begin = 0; ok && begin < columns; begin += length) {
        const int end = FFMIN(begin + length, columns), left = FFMAX(begin - OVERLAP, 0);
        ok = lf_list_push(&self->pieces,
                          ((piece){line, left, FFMIN(end + OVERLAP, columns) - left, begin, end}),
                          error);
    }
    return ok;
}

static int widest_first(const void *first, const void *second)
{
    const piece *a = first, *b = second;
    return a->width != b->width ? b->width - a->width
           : a->line != b->line ? a->line - b->line
                                : a->begin - b->begin;
}

static bool read_lines(lf_ocr *self, lf_ocr_frame frame, const lf_line_box *boxes,
                       lf_reading **readings, int count, lf_error *error)
{
    bool ok = true;
    self->pieces.count = 0;
    for (int i = 0; ok && i < count; i++)
        ok = cut_line(self, i, columns_of(&boxes[i]), error);
    if (self->pieces.count > 1)
        qsort(self->pieces.items, (size_t)self->pieces.count, sizeof(piece), widest_first);
    for (int first = 0, batch = 0; ok && first < self->pieces.count; first += batch) {
        const piece *pieces = &self->pieces.items[first];
        batch = !is_on_device(self)             ? 1
                : pieces->width <= NARROW_PIECE ? MOST_NARROW_PIECES
                                                : FEW_PIECES;
        ok = read_pieces(self, frame, boxes, pieces, FFMIN(batch, self->pieces.count - first),
                         error);
    }
    for (int i = 0; ok && i < count; i++)
        ok = (readings[i] = decode(self, &boxes[i], &self->lines[i], error)) != NULL;
    return ok;
}

static lf_line_box turned_round(const lf_line_box *box)
{
    const lf_point end = lf_line_point(box, box->length, 0);
    return (lf_line_box){(float)end.x, (float)end.y, -box->cosine,
                         -box->sine,   box->length,  box->height};
}

static float merit_of(const lf_reading *reading)
{
    return (float)reading->count * powf(reading->confidence, 4);
}

bool lf_ocr_read(lf_ocr *ocr, lf_ocr_frame frame, lf_line_box *boxes, lf_reading **readings,
                 int count, lf_error *error)
{
    if (!read_lines(ocr, frame, boxes, readings, count, error))
        return false;
    lf_line_box turned[LF_MOST_OCR_LINES] = {0};
    lf_reading *others[LF_MOST_OCR_LINES] = {0};
    int lines[LF_MOST_OCR_LINES], doubtful = 0;
    for (int i = 0; i < count; i++)
        if (boxes[i].length >= least_turned_aspect * boxes[i].height &&
            (readings[i]->confidence < upright_confidence ||
             (float)readings[i]->count * boxes[i].height < fewest_in_square * boxes[i].length ||
             boxes[i].cosine < 0.5f)) {
            turned[doubtful] = turned_round(&boxes[i]);
            lines[doubtful++] = i;
        }
    const bool ok = read_lines(ocr, frame, turned, others, doubtful, error);
    for (int i = 0; i < doubtful; i++) {
        if (ok && others[i]->confidence >= upright_confidence &&
            merit_of(others[i]) > merit_of(readings[lines[i]])) {
            FFSWAP(lf_reading *, others[i], readings[lines[i]]);
            boxes[lines[i]] = turned[i];
        }
        lf_reading_release(&others[i]);
    }
    return ok;
}

static bool warm_up_detector(lf_ocr *self, lf_ocr_frame frame, int step, lf_error *error)
{
    const lf_rect picture = lf_frame_bounds(frame.pixels);
    const int shortest = SHORTEST_PADDED_SIDE * step;
    lf_line_boxes boxes = {0};
    bool ok = true;
    for (int width = shortest; width < FFMAX(picture.w, shortest) * PADDING_FACTOR;
         width *= PADDING_FACTOR)
        for (int height = shortest; ok && height < FFMAX(picture.h, shortest) * PADDING_FACTOR;
             height *= PADDING_FACTOR)
            ok = find_at_step(self, frame,
                              lf_rect_intersect((lf_rect){0, 0, width, height}, picture), step,
                              &boxes, error);
    free(boxes.items);
    return ok;
}

static bool warm_up_recogniser(lf_ocr *self, lf_ocr_frame frame, int count, int columns,
                               lf_error *error)
{
    lf_line_box boxes[LF_MOST_OCR_LINES] = {0};
    lf_reading *readings[LF_MOST_OCR_LINES] = {0};
    for (int i = 0; i < count; i++)
        boxes[i] = (lf_line_box){.cosine = 1, .length = (float)columns, .height = LINE_HEIGHT};
    const bool ok = read_lines(self, frame, boxes, readings, count, error);
    for (int i = 0; i < count; i++)
        lf_reading_release(&readings[i]);
    return ok;
}

bool lf_ocr_warm_up(lf_ocr *ocr, const lf_format *format, lf_error *error)
{
    static const int batches[][2] = {{1, NARROW_PIECE},
                                     {1, WIDEST_PIECE},
                                     {FEW_PIECES, NARROW_PIECE},
                                     {FEW_PIECES, WIDEST_PIECE},
                                     {MOST_NARROW_PIECES, NARROW_PIECE}};
    AVFrame *blank = lf_zeroed_frame(format, error);
    lf_upload upload = {0};
    const lf_ocr_frame frame = {blank, &upload};
    const int side = FFMIN(format->width, format->height);
    bool ok = blank != NULL;
    for (int step = 1; ok && (step == 1 || side / step >= LOWEST_COARSE_LINE); step *= COARSE_STEP)
        ok = warm_up_detector(ocr, frame, step, error);
    for (int i = 0; ok && i < LF_COUNT(batches); i++)
        ok = warm_up_recogniser(ocr, frame, batches[i][0], batches[i][1], error);
    lf_upload_free(&upload);
    av_frame_free(&blank);
    return ok;
}
