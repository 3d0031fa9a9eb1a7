#include "window/draw/canvas.h"

#include "core/embed.h"
#include "window/draw/text_cache.h"

LF_EMBED(vertex_source, "shaders/canvas.vert");
LF_EMBED(fragment_source, "shaders/canvas.frag");

enum { MAX_VERTICES = 6 * 512 };

// shaders/canvas.frag knows them by their numbers.
typedef enum { QUAD_PLAIN, QUAD_TEXT, QUAD_IMAGE } quad_kind;

typedef struct {
    float corner[4], form[4], paint[4];
} vertex;

struct canvas {
    GLuint program, array, buffer;
    text_cache *texts;
    float scale; // pixels to a unit
    int count;
    vertex vertices[MAX_VERTICES];
};

canvas *canvas_create(lf_error *error)
{
    canvas *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->scale = 1;
    self->program = display_program("", vertex_source, fragment_source, error);
    self->texts = self->program ? text_cache_create(error) : NULL;
    glGenVertexArrays(1, &self->array);
    glGenBuffers(1, &self->buffer);
    glBindVertexArray(self->array);
    glBindBuffer(GL_ARRAY_BUFFER, self->buffer);
    for (GLuint i = 0; i < 3; i++) {
        glEnableVertexAttribArray(i);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes the offset as a pointer
        const void *offset = (const void *)(i * sizeof(float[4]));
        glVertexAttribPointer(i, 4, GL_FLOAT, GL_FALSE, sizeof(vertex), offset);
    }
    if (!self->texts)
        canvas_destroy(&self);
    return self;
}

void canvas_destroy(canvas **drawing)
{
    canvas *self = *drawing;
    if (!self)
        return;
    text_cache_destroy(&self->texts);
    glDeleteBuffers(1, &self->buffer);
    glDeleteVertexArrays(1, &self->array);
    glDeleteProgram(self->program);
    free(self);
    *drawing = NULL;
}

SDL_FPoint canvas_begin(canvas *self, const display *window, float scale)
{
    const float width = (float)window->width, height = (float)window->height;
    self->scale = scale;
    glUseProgram(self->program);
    glUniform2f(glGetUniformLocation(self->program, "screen"), width, height);
    glBindVertexArray(self->array);
    glBindBuffer(GL_ARRAY_BUFFER, self->buffer);
    glEnable(GL_BLEND);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    return (SDL_FPoint){width / self->scale, height / self->scale};
}

static void flush(canvas *self)
{
    if (self->count == 0)
        return;
    glBufferData(GL_ARRAY_BUFFER, self->count * (GLsizeiptr)sizeof(vertex), self->vertices,
                 GL_STREAM_DRAW);
    glDrawArrays(GL_TRIANGLES, 0, self->count);
    self->count = 0;
}

void canvas_end(canvas *self)
{
    flush(self);
}

SDL_FRect canvas_from_pixels(const canvas *self, SDL_FRect rect)
{
    return (SDL_FRect){rect.x / self->scale, rect.y / self->scale, rect.w / self->scale,
                       rect.h / self->scale};
}

SDL_FPoint canvas_to_pixels(const canvas *self, SDL_FPoint point)
{
    return (SDL_FPoint){point.x * self->scale, point.y * self->scale};
}

// All lengths are in pixels. Adds a rectangle around `centre`, with its width along the unit
// vector `along`.
static void add_quad(canvas *self, SDL_FPoint centre, SDL_FPoint along, SDL_FPoint half,
                     float radius, quad_kind kind, uint32_t color)
{
    const bool is_text = kind == QUAD_TEXT;
    static const float corners[6][2] = {{-1, -1}, {1, -1}, {-1, 1}, {1, -1}, {1, 1}, {-1, 1}};
    if (self->count == MAX_VERTICES)
        flush(self);
    const float fringe = is_text ? 0 : 1;
    for (int i = 0; i < 6; i++) {
        const float x = corners[i][0] * (half.x + fringe), y = corners[i][1] * (half.y + fringe);
        vertex *next = &self->vertices[self->count++];
        *next = (vertex){
            .corner = {centre.x + x * along.x - y * along.y, centre.y + x * along.y + y * along.x,
                       is_text ? x + half.x : x, is_text ? y + half.y : y},
            .form = {half.x, half.y, fminf(radius, fminf(half.x, half.y)), (float)kind}};
        for (int channel = 0; channel < 4; channel++)
            next->paint[channel] = (float)(color >> (24 - 8 * channel) & 255) / 255;
    }
}

static void add_rect(canvas *self, SDL_FRect rect, float radius, quad_kind kind, uint32_t color)
{
    const float scale = self->scale;
    const SDL_FPoint half = {fmaxf(roundf(rect.w * scale), 1) / 2,
                             fmaxf(roundf(rect.h * scale), 1) / 2};
    add_quad(self, (SDL_FPoint){roundf(rect.x * scale) + half.x, roundf(rect.y * scale) + half.y},
             (SDL_FPoint){1, 0}, half, radius * scale, kind, color);
}

void canvas_rect(canvas *self, SDL_FRect rect, float radius, uint32_t color)
{
    add_rect(self, rect, radius, QUAD_PLAIN, color);
}

void canvas_image(canvas *self, SDL_FRect rect, float radius, GLuint texture, uint32_t tint)
{
    add_rect(self, rect, radius, QUAD_IMAGE, tint);
    glBindTexture(GL_TEXTURE_2D, texture);
    flush(self);
}

void canvas_line(canvas *self, SDL_FPoint from, SDL_FPoint to, float thickness, uint32_t color)
{
    const float scale = self->scale, length = hypotf(to.x - from.x, to.y - from.y),
                radius = thickness * scale / 2;
    const SDL_FPoint along = length > 0
                                 ? (SDL_FPoint){(to.x - from.x) / length, (to.y - from.y) / length}
                                 : (SDL_FPoint){1, 0};
    add_quad(self, (SDL_FPoint){(from.x + to.x) * scale / 2, (from.y + to.y) * scale / 2}, along,
             (SDL_FPoint){length * scale / 2 + radius, radius}, radius, QUAD_PLAIN, color);
}

static const rendered_line *rendered(canvas *self, text_style style, bool wraps, const char *text)
{
    return text_cache_get(self->texts, text,
                          (line_style){FFMAX((int)lroundf(style.size * self->scale), 1),
                                       (int)(style.max_width * self->scale), style.bold, wraps});
}

float canvas_text_width(canvas *self, text_style style, const char *text)
{
    return (float)rendered(self, style, false, text)->width / self->scale;
}

static void draw_rendered(canvas *self, float x, float y, text_style style,
                          const rendered_line *drawn)
{
    if (drawn->width == 0)
        return;
    const SDL_FPoint half = {(float)drawn->width / 2, (float)drawn->height / 2};
    // Whole pixels keep the letters sharp.
    const float left = roundf(x * self->scale - half.x * (float)style.align),
                top = roundf(y * self->scale) - (float)drawn->ascent;
    add_quad(self, (SDL_FPoint){left + half.x, top + half.y}, (SDL_FPoint){1, 0}, half, 0,
             QUAD_TEXT, style.color);
    glBindTexture(GL_TEXTURE_2D, drawn->texture);
    flush(self);
}

void canvas_text(canvas *self, float x, float y, text_style style, const char *format, ...)
{
    char text[MAX_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    draw_rendered(self, x, y, style, rendered(self, style, false, text));
}

// Returns the first line of `text`, and moves `text` past it.
static const rendered_line *next_line(canvas *self, text_style style, bool wraps, const char **text)
{
    char line[MAX_LINE_BYTES];
    snprintf(line, sizeof line, "%.*s", (int)strcspn(*text, "\n"), *text);
    const rendered_line *result = rendered(self, style, wraps, line);
    *text += result->length;
    *text += **text == '\n' ? 1 : strspn(*text, " ");
    return result;
}

void canvas_paragraph(canvas *self, float x, float y, text_style style, float line_height,
                      int max_lines, const char *text)
{
    for (int line = 0; *text && line < max_lines; line++)
        draw_rendered(self, x, y + line_height * (float)line, style,
                      next_line(self, style, line + 1 < max_lines, &text));
}

int canvas_count_lines(canvas *self, text_style style, const char *text)
{
    int lines = 0;
    for (; *text; lines++)
        next_line(self, style, true, &text);
    return lines;
}

void canvas_outline(canvas *self, SDL_FRect area, float width, uint32_t color)
{
    const float right = area.x + area.w, bottom = area.y + area.h;
    const SDL_FPoint corners[] = {
        {area.x, area.y}, {right, area.y}, {right, bottom}, {area.x, bottom}};
    for (int i = 0; i < 4; i++)
        canvas_line(self, corners[i], corners[(i + 1) % 4], width, color);
}
