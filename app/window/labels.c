#include "window/labels.h"

#include "core/embed.h"

#include <SDL_ttf.h>
#include <libavutil/avstring.h>

LF_EMBED_PATH(regular_font, LUMAFUSE_FONT);
LF_EMBED_PATH(bold_font, LUMAFUSE_BOLD_FONT);

typedef struct {
    label label;
    char text[LABEL_LENGTH];
    int size, max_width;
    bool bold;
    uint64_t last_use;
} entry;

struct labels {
    TTF_Font *fonts[2];
    uint64_t uses;
    entry entries[384];
};

static TTF_Font *open_font(const char *begin, const char *end)
{
    TTF_Font *font = TTF_OpenFontRW(SDL_RWFromConstMem(begin, (int)(end - begin)), 1, 12);
    if (font)
        TTF_SetFontHinting(font, TTF_HINTING_LIGHT_SUBPIXEL);
    return font;
}

labels *labels_create(lf_error *error)
{
    labels *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    TTF_Init();
    self->fonts[0] = open_font(regular_font, regular_font_end);
    self->fonts[1] = open_font(bold_font, bold_font_end);
    if (!self->fonts[0] || !self->fonts[1]) {
        (void)lf_fail(error, "cannot load the font: %s", TTF_GetError());
        labels_destroy(&self);
    }
    return self;
}

void labels_destroy(labels **store)
{
    labels *self = *store;
    if (!self)
        return;
    for (int i = 0; i < LF_COUNT(self->entries); i++)
        glDeleteTextures(1, &self->entries[i].label.texture);
    TTF_CloseFont(self->fonts[0]);
    TTF_CloseFont(self->fonts[1]);
    TTF_Quit();
    free(self);
    *store = NULL;
}

static void shorten(TTF_Font *font, char *text, int max_width)
{
    static const char ellipsis[] = "…";
    int width = 0;
    for (size_t length = strlen(text);
         length > 0 && TTF_SizeUTF8(font, text, &width, NULL) == 0 && width > max_width;) {
        length = FFMIN(length - 1, length * (size_t)max_width / (size_t)width);
        while (length > 0 && (text[length] & 0xc0) == 0x80)
            length--;
        memcpy(text + length, ellipsis, sizeof ellipsis);
    }
}

static void render(const labels *self, entry *target)
{
    TTF_Font *font = self->fonts[target->bold];
    TTF_SetFontSize(font, target->size);
    char text[LABEL_LENGTH + 4];
    av_strlcpy(text, target->text, sizeof text);
    if (target->max_width)
        shorten(font, text, target->max_width);
    SDL_Surface *surface = TTF_RenderUTF8_Blended(font, text, (SDL_Color){255, 255, 255, 255});
    label *result = &target->label;
    if (!result->texture)
        glGenTextures(1, &result->texture);
    *result = (label){result->texture, surface ? surface->w : 0, surface ? surface->h : 0,
                      TTF_FontAscent(font)};
    if (!surface)
        return;
    glBindTexture(GL_TEXTURE_2D, result->texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, surface->pitch / 4);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, surface->w, surface->h, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 surface->pixels);
    SDL_FreeSurface(surface);
}

const label *labels_get(labels *self, const char *text, int size, bool bold, int max_width)
{
    entry *oldest = self->entries;
    for (entry *item = self->entries; item < self->entries + LF_COUNT(self->entries); item++) {
        if (item->size == size && item->bold == bold && item->max_width == max_width &&
            strcmp(item->text, text) == 0) {
            item->last_use = ++self->uses;
            return &item->label;
        }
        oldest = item->last_use < oldest->last_use ? item : oldest;
    }
    *oldest = (entry){.label = oldest->label,
                      .size = size,
                      .bold = bold,
                      .max_width = max_width,
                      .last_use = ++self->uses};
    av_strlcpy(oldest->text, text, sizeof oldest->text);
    render(self, oldest);
    return &oldest->label;
}
