// Applies lumafuse's rules for private text to what another OCR program has read, and prints the
// boxes. Each line of its input is a word: "LINE LEFT TOP WIDTH HEIGHT CONFIDENCE TEXT", with the
// top and the height of its whole line.
#include "detect/text/matching.h"

#include <stdio.h>

typedef LF_LIST(lf_character) characters;

static bool end_line(lf_page *page, lf_line_box box, characters *line, lf_error *error)
{
    const int count = line->count - 1; // without the last space
    line->count = 0;
    lf_text_line own = {box,
                        .reading = count > 0 ? lf_reading_create(line->items, count, error) : NULL};
    return count <= 0 || (own.reading && lf_list_push(&page->lines, own, error));
}

static bool read_page(lf_page *page, lf_error *error)
{
    characters line = {0};
    lf_line_box box = {0};
    float last = -1;
    bool ok = true;
    for (char row[4096]; ok && fgets(row, sizeof row, stdin);) {
        char *rest = row;
        const float number = strtof(rest, &rest), left = strtof(rest, &rest),
                    top = strtof(rest, &rest), width = strtof(rest, &rest),
                    height = strtof(rest, &rest), confidence = strtof(rest, &rest);
        if (number != last) {
            ok = end_line(page, box, &line, error);
            box = (lf_line_box){left, top + height / 2, .cosine = 1, .height = 1.2f * height};
        }
        last = number;
        box.length = left + width - box.x;
        const int count = (int)strcspn(++rest, "\n");
        for (int i = 0; ok && i <= count; i++) {
            const uint32_t code = i == count ? ' ' : rest[i] > 0 ? (uint32_t)rest[i] : '?';
            const float place = left - box.x + width * ((float)i + 0.5f) / (float)count;
            ok = lf_list_push(&line, ((lf_character){code, place, confidence}), error);
        }
    }
    ok = ok && end_line(page, box, &line, error);
    free(line.items);
    return ok;
}

int main(void)
{
    static const lf_queries none;
    lf_error error;
    lf_text_matcher matcher = {0};
    lf_text_choice choice = {0};
    lf_page *page = lf_page_create(&error);
    const bool ok = page && read_page(page, &error) &&
                    lf_text_matcher_init(&matcher, (1u << LF_TEXT_WORD) - 1, &none, &error) &&
                    lf_match_page(&matcher, page, NULL, &choice, &error);
    for (int i = 0; ok && i < choice.matches.count; i++) {
        lf_region region = {0};
        lf_cover_span(&region, page, choice.matches.items[i].span);
        printf("%d %d %d %d\n", region.bounds.x, region.bounds.y, region.bounds.w, region.bounds.h);
    }
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    lf_text_choice_free(&choice);
    lf_text_matcher_free(&matcher);
    lf_page_release(&page);
    return !ok;
}
