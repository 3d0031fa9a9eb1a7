// The window's keys, for its help and for the man page.
#pragma once

typedef struct {
    const char *keys, *action;
} key_help;

extern const key_help key_list[];
extern const int key_count;
