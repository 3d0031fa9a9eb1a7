#include "window/widgets/icons.h"

#include "core/text.h"

static const float stroke_width = 1.6f;

enum { CIRCLE_SIDES = 20 };

#define EYE "1,8 4,4.7 8,3.5 12,4.7 15,8 12,11.3 8,12.5 4,11.3 1,8;"

// A semicolon ends a stroke. That is a row of points, or `o` and a circle's middle and radius.
static const char *const strokes[ICON_COUNT] = {
    [ICON_NONE] = "",
    [ICON_CLOSE] = "4,4 12,12;4,12 12,4;",
    [ICON_UP] = "3.5,10.5 8,5.5 12.5,10.5;",
    [ICON_DOWN] = "3.5,5.5 8,10.5 12.5,5.5;",
    [ICON_FACE] = "o8,8 6.7;5.7,6.3 5.7,6.6;10.3,6.3 10.3,6.6;5.3,10 7,11.2 9,11.2 10.7,10;",
    [ICON_TEXT] = "3,5 3,2.5 13,2.5 13,5;8,2.5 8,13.5;5.5,13.5 10.5,13.5;",
    [ICON_PLATE] = "1,4 15,4 15,12 1,12 1,4;4.5,7 4.5,9;8,7 8,9;11.5,7 11.5,9;",
    [ICON_SELECT] =
        "2,5 2,2 5,2;11,2 14,2 14,5;14,11 14,14 11,14;5,14 2,14 2,11;8,6 8,10;6,8 10,8;",
    [ICON_PERSON] = "o8,6 2.6;3.5,14 4.5,11.5 8,10.7 11.5,11.5 12.5,14;1.5,5 4,2;14.5,5 12,2;",
    [ICON_LOOK] =
        "7,3 8.5,7.5 13,9 8.5,10.5 7,15 5.5,10.5 1,9 5.5,7.5 7,3;13,1.5 13,4.5;11.5,3 14.5,3;",
    [ICON_EXPORT] = "2,9.5 2,14 14,14 14,9.5;8,10 8,2;4.7,5.2 8,2 11.3,5.2;",
    [ICON_CAMERA] = "1,4 10.5,4 10.5,12 1,12 1,4;10.5,7 15,4.5 15,11.5 10.5,9;",
    [ICON_FOLDER] = "1.5,3 6,3 7.5,5 14.5,5 14.5,13 1.5,13 1.5,3;",
    [ICON_SLIDERS] = "2,4.5 14,4.5;2,11.5 14,11.5;5.5,2 5.5,7;10.5,9 10.5,14;",
    [ICON_HELP] = "4.7,5.3 5.7,3 8,2.2 10.5,3 11.2,5.3 10,7.2 8,8.3 8,10;8,13.4 8,13.6;",
    [ICON_RECORD] = "o8,8 6.5;o8,8 2.2;o8,8 0.8;",
    [ICON_FIND] = "o6.7,6.7 4.7;10.3,10.3 14,14;",
    [ICON_PAUSE] = "5.3,3 5.3,13;10.7,3 10.7,13;",
    [ICON_PLAY] = "4.5,2.5 13,8 4.5,13.5 4.5,2.5;",
    [ICON_SPLIT] = "1.5,3.5 14.5,3.5 14.5,12.5 1.5,12.5 1.5,3.5;8,1 8,15;",
    [ICON_PHOTO] =
        "1.5,2.5 14.5,2.5 14.5,13.5 1.5,13.5 1.5,2.5;1.5,12 6,7.5 11.5,13.5;o10.7,6 0.7;",
    [ICON_BOXES] = "2,2 10,2 10,10 2,10 2,2;10,6 14,6 14,14 6,14 6,10;",
    [ICON_MUTE] = "1.5,6 4,6 7.5,3 7.5,13 4,10 1.5,10 1.5,6;10.7,6 14.7,10;10.7,10 14.7,6;",
    [ICON_FULL_SCREEN] = "9.5,2 14,2 14,6.5;6.5,14 2,14 2,9.5;14,2 9.7,6.3;2,14 6.3,9.7;",
    [ICON_SAVE] = "2,2 11.5,2 14,4.5 14,14 2,14 2,2;5,14 5,9 11,9 11,14;5,2 5,5.3 9.5,5.3;",
    [ICON_STEP_BACK] = "4,3.5 4,12.5;12,3.5 7.3,8 12,12.5;",
    [ICON_STEP_ON] = "12,3.5 12,12.5;4,3.5 8.7,8 4,12.5;",
    [ICON_UNDO] = "5.5,2.5 2,6 5.5,9.5;2,6 10.5,6 13,7.2 14,9.7 13,12.3 10.5,13.5 7,13.5;",
    [ICON_REDO] = "10.5,2.5 14,6 10.5,9.5;14,6 5.5,6 3,7.2 2,9.7 3,12.3 5.5,13.5 9,13.5;",
    [ICON_DOUBT] = "8,2 15,14 1,14 8,2;8,6.7 8,9.3;8,11.6 8,11.7;",
    [ICON_MARK_IN] = "7.5,2.5 4,2.5 4,13.5 7.5,13.5;8,8 13,8;",
    [ICON_MARK_OUT] = "8.5,2.5 12,2.5 12,13.5 8.5,13.5;3,8 8,8;",
    [ICON_PLUS] = "3,8 13,8;8,3 8,13;",
    [ICON_MINUS] = "3,8 13,8;",
    [ICON_EYE] = (EYE "o8,8 1.6;"),
    [ICON_CROSSED_EYE] = (EYE "2.5,2 13.5,14;"),
    [ICON_FOLLOW] = "o8,8 4.7;8,1 8,5;8,11 8,15;1,8 5,8;11,8 15,8;",
    [ICON_SCISSORS] = "o4,4.3 2;o4,11.7 2;5.7,5.6 14,12.5;5.7,10.4 14,3.5;",
    [ICON_BIN] = "2,4 14,4;6,4 6,2 10,2 10,4;3.7,4 4.5,14 11.5,14 12.3,4;",
    [ICON_TICK] = "2.5,8.5 6.3,12.3 13.5,4;",
    [ICON_TONE] = "1,8 3,8 5.5,2.5 10.5,13.5 13,8 15,8;",
};

// Reads a number, and the one character after it.
static float read_number(const char **text)
{
    char *end = NULL;
    const float number = (float)lf_strtod(*text, &end);
    *text = end + 1;
    return number;
}

static SDL_FPoint read_point(const char **text, SDL_FPoint middle)
{
    const float x = read_number(text), y = read_number(text);
    return (SDL_FPoint){middle.x + x - 8, middle.y + y - 8};
}

static SDL_FPoint on_circle(SDL_FPoint centre, float radius, int corner)
{
    const float angle = 2 * (float)M_PI * (float)corner / CIRCLE_SIDES;
    return (SDL_FPoint){centre.x + radius * cosf(angle), centre.y + radius * sinf(angle)};
}

void icon_draw(canvas *drawing, icon shape, SDL_FPoint middle, uint32_t color)
{
    for (const char *text = strokes[shape]; *text;) {
        const bool is_circle = *text == 'o';
        text += is_circle;
        SDL_FPoint from = read_point(&text, middle);
        const float radius = is_circle ? read_number(&text) : 0;
        for (int i = 0; is_circle && i < CIRCLE_SIDES; i++)
            canvas_line(drawing, on_circle(from, radius, i), on_circle(from, radius, i + 1),
                        stroke_width, color);
        while (text[-1] != ';') {
            const SDL_FPoint to = read_point(&text, middle);
            canvas_line(drawing, from, to, stroke_width, color);
            from = to;
        }
    }
}
