// Line drawings for buttons, 16 units wide and high.
#pragma once

#include "window/draw/canvas.h"

typedef enum {
    ICON_NONE,
    ICON_CLOSE,
    ICON_UP,
    ICON_DOWN,
    ICON_FACE,
    ICON_TEXT,
    ICON_PLATE,
    ICON_SELECT,
    ICON_PERSON,
    ICON_LOOK,
    ICON_EXPORT,
    ICON_CAMERA,
    ICON_FOLDER,
    ICON_SLIDERS,
    ICON_HELP,
    ICON_RECORD,
    ICON_FIND,
    ICON_PAUSE,
    ICON_PLAY,
    ICON_SPLIT,
    ICON_PHOTO,
    ICON_BOXES,
    ICON_MUTE,
    ICON_FULL_SCREEN,
    ICON_SAVE,
    ICON_STEP_BACK,
    ICON_STEP_ON,
    ICON_UNDO,
    ICON_REDO,
    ICON_DOUBT,
    ICON_MARK_IN,
    ICON_MARK_OUT,
    ICON_PLUS,
    ICON_MINUS,
    ICON_EYE,
    ICON_CROSSED_EYE,
    ICON_FOLLOW,
    ICON_SCISSORS,
    ICON_BIN,
    ICON_TICK,
    ICON_TONE,
    ICON_COUNT
} icon;

void icon_draw(canvas *drawing, icon shape, SDL_FPoint middle, uint32_t color);
