#include "window/draw/text_cache.h"

#include "core/embed.h"
#include "filter/caption.h"

#include <SDL_ttf.h>
#include <libavutil/avstring.h>

LF_EMBED_PATH(regular_font, LUMAFUSE_FONT);
LF_EMBED_PATH(bold_font, LUMAFUSE_BOLD_FONT);

typedef struct {
    rendered_line line;
    char text[MAX_LINE_BYTES];
    line_style style;
    uint64_t last_use;
} entry;

struct text_cache {
    TTF_Font *fonts[2];
    uint64_t uses;
    entry entries[512];
};

static TTF_Font *open_font(const char *begin, const char *end)
{
    TTF_Font *font = TTF_OpenFontRW(SDL_RWFromConstMem(begin, (int)(end - begin)), 1, 12);
    if (font)
        TTF_SetFontHinting(font, TTF_HINTING_LIGHT_SUBPIXEL);
    return font;
}

text_cache *text_cache_create(lf_error *error)
{
    text_cache *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    TTF_Init();
    self->fonts[0] = open_font(regular_font, regular_font_end);
    self->fonts[1] = open_font(bold_font, bold_font_end);
    if (!self->fonts[0] || !self->fonts[1]) {
        (void)lf_fail(error, "cannot load the font: %s", TTF_GetError());
        text_cache_destroy(&self);
    }
    return self;
}

void text_cache_destroy(text_cache **cache)
{
    text_cache *self = *cache;
    if (!self)
        return;
    for (int i = 0; i < LF_COUNT(self->entries); i++)
        glDeleteTextures(1, &self->entries[i].line.texture);
    TTF_CloseFont(self->fonts[0]);
    TTF_CloseFont(self->fonts[1]);
    TTF_Quit();
    free(self);
    *cache = NULL;
}

static bool has_glyphs(TTF_Font *font, const char *text)
{
    const uint8_t *next = (const uint8_t *)text, *end = next + strlen(text);
    for (int32_t letter = 0; next < end && av_utf8_decode(&letter, &next, end, 0) >= 0;)
        if (letter > 0x7f && !TTF_GlyphIsProvided32(font, (Uint32)letter))
            return false;
    return true;
}

// Null for a text that is empty or cannot be drawn.
static SDL_Surface *draw_in_any_font(const char *text, int size)
{
    lf_error ignored;
    lf_caption *caption = lf_caption_create(text, &ignored);
    const lf_caption_style style = {.size = size, .room = LF_MAX_SIDE, .color = 0xffffff};
    AVFrame *image = caption ? lf_caption_draw(caption, &style, &ignored) : NULL;
    // The margins that a caption has for its background are cut off.
    const int left = size * 2 / 5, top = size / 8;
    SDL_Surface *surface =
        image ? SDL_CreateRGBSurfaceWithFormat(0, image->width - 2 * left, image->height - top, 32,
                                               SDL_PIXELFORMAT_RGBA32)
              : NULL;
    if (surface)
        SDL_ConvertPixels(
            surface->w, surface->h, SDL_PIXELFORMAT_RGBA32,
            image->data[0] + (ptrdiff_t)top * image->linesize[0] + (ptrdiff_t)4 * left,
            image->linesize[0], SDL_PIXELFORMAT_RGBA32, surface->pixels, surface->pitch);
    av_frame_free(&image);
    lf_caption_destroy(&caption);
    return surface;
}

// The embedded font has only Latin, Greek and Cyrillic. Other scripts are drawn with the system's
// fonts, as the `text` filter draws them.
static SDL_Surface *draw_text(TTF_Font *font, const char *text, int size)
{
    SDL_Surface *surface = has_glyphs(font, text) ? NULL : draw_in_any_font(text, size);
    return surface ? surface : TTF_RenderUTF8_Blended(font, text, (SDL_Color){255, 255, 255, 255});
}

// Estimates how many bytes fit of a text that is `width` pixels wide and too long. Returns `length`
// unchanged if not even one character would be left.
static size_t shorter_length(const char *text, size_t length, int width, line_style style)
{
    size_t end = FFMIN(length - 1, length * (size_t)style.max_width / (size_t)width + 1);
    size_t space = end;
    while (style.wraps && space > 0 && text[space] != ' ')
        space--;
    end = space > 0 ? space : end;
    while (end > 0 && (text[end] & 0xc0) == 0x80)
        end--;
    return end > 0 ? end : length;
}

static void render(const text_cache *self, entry *target)
{
    const line_style style = target->style;
    TTF_Font *font = self->fonts[style.bold];
    TTF_SetFontSize(font, style.size);
    size_t length = strlen(target->text);
    SDL_Surface *surface = draw_text(font, target->text, style.size);
    while (surface && style.max_width > 0 && surface->w > style.max_width) {
        const size_t shorter = shorter_length(target->text, length, surface->w, style);
        if (shorter == length)
            break;
        length = shorter;
        char text[MAX_LINE_BYTES + 4];
        snprintf(text, sizeof text, "%.*s%s", (int)length, target->text, style.wraps ? "" : "…");
        SDL_FreeSurface(surface);
        surface = draw_text(font, text, style.size);
    }
    rendered_line *result = &target->line;
    if (!result->texture)
        glGenTextures(1, &result->texture);
    *result = (rendered_line){result->texture, surface ? surface->w : 0, surface ? surface->h : 0,
                              TTF_FontAscent(font), length};
    if (!surface)
        return;
    glBindTexture(GL_TEXTURE_2D, result->texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, surface->pitch / 4);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, surface->w, surface->h, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 surface->pixels);
    SDL_FreeSurface(surface);
}

static bool is_same_style(line_style a, line_style b)
{
    return a.size == b.size && a.max_width == b.max_width && a.bold == b.bold && a.wraps == b.wraps;
}

const rendered_line *text_cache_get(text_cache *self, const char *text, line_style style)
{
    entry *oldest = self->entries;
    for (entry *item = self->entries; item < self->entries + LF_COUNT(self->entries); item++) {
        if (is_same_style(item->style, style) &&
            strncmp(item->text, text, MAX_LINE_BYTES - 1) == 0) {
            item->last_use = ++self->uses;
            return &item->line;
        }
        oldest = item->last_use < oldest->last_use ? item : oldest;
    }
    *oldest = (entry){.line = oldest->line, .style = style, .last_use = ++self->uses};
    av_strlcpy(oldest->text, text, sizeof oldest->text);
    render(self, oldest);
    return &oldest->line;
}
