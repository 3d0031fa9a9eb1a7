#include "window/draw/picture.h"

#include "core/embed.h"
#include "filter/chain.h"

LF_EMBED(vertex_source, "shaders/video.vert");
LF_EMBED(fragment_source, "shaders/video.frag");

// The column-major matrix that takes Y, U and V, less their values for black, to RGB from 0 to 1.
static void yuv_to_rgb_matrix(const lf_format *format, float matrix[9])
{
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    const double green = 1 - red - blue;
    const float luma = 1.0f / (float)(format->white - format->black);
    const double chroma = 2.0 / lf_chroma_swing(format);
    const double u = chroma * (1 - blue), v = chroma * (1 - red);
    const float columns[3][3] = {{luma, luma, luma},
                                 {0, (float)(-u * blue / green), (float)u},
                                 {(float)v, (float)(-v * red / green), 0}};
    memcpy(matrix, columns, sizeof columns);
}

static void set_colors(const picture *self)
{
    const lf_format *format = &self->format;
    float matrix[9];
    yuv_to_rgb_matrix(format, matrix);
    glUniformMatrix3fv(glGetUniformLocation(self->program, "to_rgb"), 1, GL_FALSE, matrix);
    glUniform3f(glGetUniformLocation(self->program, "zero"), (float)format->black,
                (float)format->neutral, (float)format->neutral);
}

static void set_geometry(const picture *self, enum AVChromaLocation siting)
{
    const lf_format *format = &self->format;
    const bool left = siting != AVCHROMA_LOC_CENTER && siting != AVCHROMA_LOC_TOP &&
                      siting != AVCHROMA_LOC_BOTTOM;
    const bool top = siting == AVCHROMA_LOC_TOPLEFT || siting == AVCHROMA_LOC_TOP;
    glUniform2f(glGetUniformLocation(self->program, "luma_size"), (float)format->width,
                (float)format->height);
    glUniform2f(glGetUniformLocation(self->program, "chroma_size"),
                (float)lf_plane_width(format, 1), (float)lf_plane_height(format, 1));
    glUniform1f(glGetUniformLocation(self->program, "v_left"),
                (float)lf_texture_plane(format, 2).x);
    glUniform4f(glGetUniformLocation(self->program, "chroma_place"), format->shift_x ? 0.5f : 1,
                format->shift_y ? 0.5f : 1, format->shift_x && left ? 0.25f : 0,
                format->shift_y && top ? 0.25f : 0);
}

static GLenum texel_format(const picture *self)
{
    return self->format.sample_size == 1 ? GL_RED : GL_RG;
}

static bool create_textures(picture *self, lf_error *error)
{
    const lf_format *format = &self->format;
    const lf_rect last = lf_texture_plane(format, format->planes - 1);
    const int width = last.x + last.w, height = last.y + last.h;
    GLint limit = 0;
    glGetIntegerv(GL_MAX_TEXTURE_SIZE, &limit);
    if (width > limit || height > limit)
        return lf_fail(error, "%dx%d is too large for this display's textures; export it with -o",
                       format->width, format->height);
    glGenTextures(TEXTURE_COUNT, self->textures);
    for (int i = 0; i < TEXTURE_COUNT; i++) {
        glBindTexture(GL_TEXTURE_2D, self->textures[i]);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
        glTexImage2D(GL_TEXTURE_2D, 0, format->sample_size == 1 ? GL_R8 : GL_RG8, width, height, 0,
                     texel_format(self), GL_UNSIGNED_BYTE, NULL);
    }
    return true;
}

bool picture_open(picture *self, const AVFrame *first, lf_device *device, bool mirrored,
                  lf_error *error)
{
    *self = (picture){
        .mirrored = mirrored, .format = lf_format_of(first), .aspect = display_aspect_ratio(first)};
    char definitions[128];
    snprintf(definitions, sizeof definitions,
             "#define DEEP %d\n#define GRAY %d\n#define HLG %d\n#define PQ %d\n",
             self->format.sample_size == 2, self->format.planes == 1,
             first->color_trc == AVCOL_TRC_ARIB_STD_B67, first->color_trc == AVCOL_TRC_SMPTE2084);
    self->program = display_program(definitions, vertex_source, fragment_source, error);
    if (!self->program || !create_textures(self, error))
        return false;
    glGenVertexArrays(1, &self->vertices);
    glUseProgram(self->program);
    glUniform1f(glGetUniformLocation(self->program, "facing"), mirrored ? -1 : 1);
    set_colors(self);
    set_geometry(self, first->chroma_location);
    lf_error ignored;
    glFinish();
    if (device)
        self->shared = lf_texture_share(device, self->textures[TEXTURE_FILTERED], &ignored);
    return true;
}

void picture_close(picture *self)
{
    if (!self->program)
        return;
    lf_texture_destroy(&self->shared);
    glDeleteTextures(TEXTURE_COUNT, self->textures);
    glDeleteVertexArrays(1, &self->vertices);
    glDeleteProgram(self->program);
    *self = (picture){0};
}

static void upload(picture *self, texture_role role, const AVFrame *frame)
{
    const lf_format *format = &self->format;
    glBindTexture(GL_TEXTURE_2D, self->textures[role]);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    for (int plane = 0; plane < format->planes; plane++) {
        const lf_rect place = lf_texture_plane(format, plane);
        glPixelStorei(GL_UNPACK_ROW_LENGTH, frame->linesize[plane] / format->sample_size);
        glTexSubImage2D(GL_TEXTURE_2D, 0, place.x, place.y, lf_plane_width(format, plane), place.h,
                        texel_format(self), GL_UNSIGNED_BYTE, frame->data[plane]);
    }
}

bool picture_fill(picture *self, const lf_picture *filtered, lf_error *error)
{
    bool ok = true;
    if (filtered->device && self->shared)
        ok = lf_texture_fill(self->shared, filtered->device, &self->format, error);
    else if (filtered->host)
        upload(self, TEXTURE_FILTERED, filtered->host);
    else
        return true;
    if (!ok)
        lf_texture_destroy(&self->shared);
    self->filled |= ok;
    return ok;
}

void picture_fill_original(picture *self, const AVFrame *frame)
{
    upload(self, TEXTURE_ORIGINAL, frame);
}

// The part of the source that a chain's flips and zooms leave visible, along one axis. After a
// flip, `begin` is greater than `end`.
typedef struct {
    float begin, end;
} extent;

static extent visible_extent(const lf_format *format, const lf_chain *chain, bool horizontal)
{
    int first = 0, last = (horizontal ? format->width : format->height) - 1;
    for (int i = chain->count - 1; i >= 0; i--) {
        if (!lf_step_moves_all(&chain->steps[i]))
            continue;
        first = lf_step_origin(&chain->steps[i], format, horizontal, first);
        last = lf_step_origin(&chain->steps[i], format, horizontal, last);
    }
    return (extent){(float)(first + (first > last)), (float)(last + (first <= last))};
}

// Left of `split` it draws the given extents of the original, and right of it the filtered picture.
static void draw(picture *self, const display *window, SDL_Rect room, float split, extent across,
                 extent down)
{
    const int width = FFMAX((int)lround(fmin(room.w, room.h * self->aspect)), 1);
    const int height = FFMAX((int)lround(fmin(room.h, room.w / self->aspect)), 1);
    self->area =
        (SDL_Rect){room.x + (room.w - width) / 2, room.y + (room.h - height) / 2, width, height};
    if (!self->filled)
        return;
    glViewport(self->area.x, window->height - self->area.y - height, width, height);
    glDisable(GL_BLEND);
    glUseProgram(self->program);
    glBindVertexArray(self->vertices);
    glEnable(GL_SCISSOR_TEST);
    const int line = self->area.x + (int)lroundf(split * (float)width);
    const GLint part = glGetUniformLocation(self->program, "part");
    for (int after = split <= 0; after < 2; after++) {
        glScissor(after ? line : 0, 0, after ? window->width - line : line, window->height);
        if (after)
            glUniform4f(part, 0, 0, (float)self->format.width, (float)self->format.height);
        else
            glUniform4f(part, across.begin, down.begin, across.end, down.end);
        glBindTexture(GL_TEXTURE_2D, self->textures[after ? TEXTURE_FILTERED : TEXTURE_ORIGINAL]);
        glDrawArrays(GL_TRIANGLES, 0, 3);
    }
    glDisable(GL_SCISSOR_TEST);
    glViewport(0, 0, window->width, window->height);
}

void picture_draw(picture *self, const display *window, SDL_Rect room, float split)
{
    draw(self, window, room, split, (extent){0, (float)self->format.width},
         (extent){0, (float)self->format.height});
}

void picture_draw_unfiltered(picture *self, const display *window, SDL_Rect room,
                             const lf_chain *chain)
{
    draw(self, window, room, 1, visible_extent(&self->format, chain, true),
         visible_extent(&self->format, chain, false));
}

SDL_FRect picture_area(const picture *self)
{
    const SDL_Rect area = self->area;
    return (SDL_FRect){(float)area.x, (float)area.y, (float)area.w, (float)area.h};
}

static lf_rect apply_mirror(const picture *self, lf_rect rect)
{
    rect.x = self->mirrored ? self->format.width - rect.x - rect.w : rect.x;
    return rect;
}

static SDL_FPoint pixel_size(const picture *self)
{
    return (SDL_FPoint){(float)self->area.w / (float)self->format.width,
                        (float)self->area.h / (float)self->format.height};
}

SDL_FRect picture_to_window(const picture *self, lf_rect rect)
{
    const SDL_FPoint pixel = pixel_size(self);
    rect = apply_mirror(self, rect);
    return (SDL_FRect){(float)self->area.x + (float)rect.x * pixel.x,
                       (float)self->area.y + (float)rect.y * pixel.y, (float)rect.w * pixel.x,
                       (float)rect.h * pixel.y};
}

static float edge_at(extent shown, float share)
{
    return shown.begin + av_clipf(share, 0, 1) * (shown.end - shown.begin);
}

lf_point picture_source_at(const picture *self, const lf_chain *chain, SDL_FPoint point)
{
    const SDL_FRect area = picture_area(self);
    extent across = visible_extent(&self->format, chain, true);
    if (self->mirrored)
        across = (extent){across.end, across.begin};
    return (lf_point){
        edge_at(across, (point.x - area.x) / area.w),
        edge_at(visible_extent(&self->format, chain, false), (point.y - area.y) / area.h)};
}

lf_rect picture_source_between(const picture *self, const lf_chain *chain, SDL_FPoint from,
                               SDL_FPoint to)
{
    const lf_point a = picture_source_at(self, chain, from), b = picture_source_at(self, chain, to);
    const int x[] = {(int)lround(a.x), (int)lround(b.x)},
              y[] = {(int)lround(a.y), (int)lround(b.y)};
    return (lf_rect){FFMIN(x[0], x[1]), FFMIN(y[0], y[1]), abs(x[1] - x[0]), abs(y[1] - y[0])};
}

uint32_t picture_mean_color(const AVFrame *frame, lf_rect area)
{
    const lf_format format = lf_format_of(frame);
    area = lf_rect_intersect(area, lf_format_bounds(&format));
    float matrix[9], sums[3] = {0};
    yuv_to_rgb_matrix(&format, matrix);
    for (int plane = 0; plane < format.planes; plane++) {
        for (int i = 0; i < area.w * area.h; i++) {
            const int x = (area.x + i % area.w) >> (plane ? format.shift_x : 0),
                      y = (area.y + i / area.w) >> (plane ? format.shift_y : 0);
            const int offset =
                lf_sample(frame, &format, plane, x, y) - (plane ? format.neutral : format.black);
            for (int channel = 0; channel < 3; channel++)
                sums[channel] +=
                    matrix[3 * plane + channel] * (float)offset / (float)(area.w * area.h);
        }
    }
    uint32_t color = 0;
    for (int channel = 0; channel < 3; channel++)
        color = color << 8 | av_clip_uint8((int)lroundf(255 * sums[channel]));
    return color;
}
