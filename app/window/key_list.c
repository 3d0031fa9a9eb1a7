#include "window/key_list.h"

const key_help key_list[] = {
    {"Tab", "switch between CPU and GPU"},
    {"c  g", "use the CPU, use the GPU"},
    {"p", "edit the chain in a panel"},
    {"1  2  3", "gray, threshold, highlight on or off"},
    {"Up  Down", "raise or lower the threshold"},
    {"u", "fuse the filters, or run them one by one"},
    {"v", "split into before and after; drag the line"},
    {"Space  .", "pause; step one frame"},
    {"Left  Right", "seek by five seconds, or click the bar"},
    {"m", "sound off or on"},
    {"drag", "search for what is in the rectangle"},
    {"Shift-drag", "search for that as well"},
    {"drop a file", "play a video; add a template or a .cl"},
    {"Backspace", "remove the last template"},
    {"[  ]", "lower or raise the score limit"},
    {"e", "print the command that exports this"},
    {"w", "write the settings to a preset"},
    {"r", "start or stop recording"},
    {"s", "save the picture as a PNG"},
    {"f", "full screen"},
    {"o", "hide or show the overlay"},
    {"h  ?", "this list"},
    {"q  Esc", "quit"},
};

const int key_count = (int)(sizeof key_list / sizeof *key_list);
