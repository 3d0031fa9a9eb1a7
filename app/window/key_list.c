#include "window/key_list.h"

// An action has room for about 34 letters.
const key_help key_list[] = {
    {"k, i", "choose a camera; open a file"},
    {"l", "list the looks"},
    {"F1-F8, 0", "try a look; take it off"},
    {"p", "edit the chain in a panel"},
    {"Tab", "switch between CPU and GPU"},
    {"c, g", "use the CPU, use the GPU"},
    {"1, 2, 3", "switch gray, threshold, highlight"},
    {"Up, Down", "raise or lower the threshold"},
    {"u", "fuse the filters, or run each alone"},
    {"v", "before and after; drag the line"},
    {"Space", "pause"},
    {".", "step one frame"},
    {"Left, Right", "seek five seconds; or click the bar"},
    {"m", "sound off or on"},
    {"drop a file", "video, template, preset, .cube, .cl"},
    {"drag", "search for what is in the rectangle"},
    {"Shift-drag", "search for that as well"},
    {"t", "see the picture unfiltered, to drag"},
    {"Backspace", "remove the last template"},
    {"[  ]", "lower or raise the score limit"},
    {"a", "find templates from any side"},
    {"b", "add, move and delete boxes"},
    {"e", "print the command to export this"},
    {"w", "write the settings to a preset"},
    {"r", "start or stop recording"},
    {"s", "save the picture as a PNG"},
    {"f", "full screen"},
    {"o", "overlay off or on; or a right click"},
    {"d", "full or compact timings"},
    {"h, ?", "this list"},
    {"Esc", "close, leave full screen, or quit"},
    {"q", "quit"},
};

const int key_count = (int)(sizeof key_list / sizeof *key_list);
